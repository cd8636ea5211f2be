/* Tuples back to the columns of a batch, and from there to records. */
#pragma once

#include "record/encode.h"
#include "record/tuple.h"

/* One thread's. Zero-initialised is empty. */
typedef struct {
  BatchBuilder builder;
  Buffer texts;
} TupleDecoder;

/* Gives the builder a column for each of the job's, with room for TUPLE_STRIP rows. */
bool tuple_decoder_prepare(Context *context, TupleDecoder *decoder, const TupleScheme *scheme);

/* Each of these two takes up to TUPLE_STRIP tuples. The cells last until the same field is decoded
 * again. */
Cell *decode_field(const TupleScheme *scheme, TupleDecoder *decoder, const TupleField *field,
                   const uint64_t *tuples, size_t tuple_count);
Batch decode_tuples(const TupleScheme *scheme, TupleDecoder *decoder, const uint64_t *tuples,
                    size_t tuple_count);

/* Appends a record to the encoder's for each tuple. */
bool expand_tuples(Context *context, const TupleScheme *scheme, TupleDecoder *decoder,
                   const uint64_t *tuples, size_t tuple_count, Encoder *encoder);

void tuple_decoder_free(Context *context, TupleDecoder *decoder);
