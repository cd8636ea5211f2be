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

/* Appends a record for each row. The batch has no selection. */
bool encode_batch(Context *context, Codec *codec, Encoder *encoder, const Batch *batch);

void encoder_free(Context *context, Encoder *encoder);
