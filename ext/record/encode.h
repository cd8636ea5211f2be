/* Rows to records. */
#ifndef SECSORT_RECORD_ENCODE_H
#define SECSORT_RECORD_ENCODE_H

#include "record/codec.h"
#include "record/records.h"
#include "value/batch.h"

/* One thread's means of encoding. Zero-initialised is ready. */
typedef struct {
  Records records;
  Buffer drafts, inexact;
  Buffer cells, key_cells, key_texts, scratch;
} Encoder;

bool encode_batch(Context *context, Codec *codec, Encoder *encoder, const Batch *batch);

/* For packed rows, and if the codec is ranked their packed ranks. */
bool encode_packed(Context *context, Codec *codec, Encoder *encoder, const Buffer *rows,
                   const Buffer *ranks, size_t row_count);

/* Packs rows that must wait for their ranks. The respeller will be gone by then, so each row is
 * followed by what its numeric terms sort as. */
bool pack_batch(Context *context, const Codec *codec, Buffer *rows, const Batch *batch);

void encoder_free(Context *context, Encoder *encoder);

/* Writes the row's part at `body`, before the key terms that are already there. */
bool put_part(Context *context, const Codec *codec, Encoder *encoder, const Cell *row,
              uint8_t *body);

#endif
