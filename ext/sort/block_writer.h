/* Turns batches into blocks on the thread that read them: as tuples where the rows fit the job's
 * scheme, and else as records.
 *
 * A row that does not fit either widens the scheme or stays a record. Widening means that all
 * earlier tuples are encoded again. A record means that one task is sorted the slower way. So late
 * in a job a few such rows are let be, and if many cannot be made to fit, the job gives tuples up.
 */
#pragma once

#include "record/tuple_decode.h"
#include "sort/blocks.h"
#include "sort/cutoffs.h"

/* What a sorter's threads share. Set the context, and zero the rest. */
typedef struct {
  Context *context;
  Segments segments;
  SharedCutoffs cutoffs;
  TupleScheme *_Atomic scheme; /* the widest; NULL before the first batch */
  _Atomic bool gave_up;
  _Atomic uint64_t row_count;               /* committed */
  _Atomic uint64_t misfits, recent_misfits; /* rows: in all, and since the last widening */
} Storage;

/* One thread's, or one chunk's. Zero-initialised is empty. */
typedef struct {
  Blocks blocks;
  uint64_t row_count; /* with those that cutoffs dropped */
  bool has_unlisted;

  /* The rows of the next block: tuples or records, never both. */
  const TupleScheme *scheme;
  Buffer tuples;
  size_t expanded_size; /* see Block */
  Encoder encoder;
  Records passed;
} BlockWriter;

/* The batch has no selection. Its last tuples may wait for more, until the flush. */
bool write_blocks(Storage *storage, BlockWriter *writer, Codec *codec, const Batch *batch);
bool flush_block_writer(Storage *storage, BlockWriter *writer);

/* Writes a block's tuples again in a wider scheme, or as records if that is NULL. */
bool rewrite_block(Storage *storage, BlockWriter *writer, TupleDecoder *decoder, const Block *block,
                   const TupleScheme *scheme);

void block_writer_free(Context *context, BlockWriter *writer);

/* No tuple of its schemes may be read afterwards. */
void storage_free(Storage *storage);
