/* Rows to records. */
#pragma once

#include "record/codec.h"
#include "record/records.h"
#include "value/batch.h"

/* One thread's means of encoding. Zero-initialised is ready. */
typedef struct {
  Records records;
  Buffer slots, inexact;                /* of Bodies */
  Buffer key_cells, key_texts, scratch; /* for hashing a key */
} Encoder;

/* The first batch to arrive fits the codec's terms, and any other waits for that. */
void codec_learn_once(Codec *codec, const Batch *batch);

/* These two append a record for each row. The batch has no selection. */
bool encode_part_of_batch(Context *context, Codec *codec, Encoder *encoder, const Batch *batch,
                          size_t first, size_t row_count);

static inline bool encode_batch(Context *context, Codec *codec, Encoder *encoder,
                                const Batch *batch) {
  return encode_part_of_batch(context, codec, encoder, batch, 0, batch->row_count);
}

void encoder_free(Context *context, Encoder *encoder);
