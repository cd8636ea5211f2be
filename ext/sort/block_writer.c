/* Encodes a strip of rows at a time, and looks for the misfits by halving a strip that has any. */
#include "sort/block_writer.h"

#include "record/tuple_encode.h"
#include "record/tuple_layout.h"
#include "record/tuple_scheme.h"
#include "record/tuple_storage.h"

enum { GENERATIONS_MAX = 100 };

/* A misfit costs as much time as encoding the first of these many rows again. Past one misfit in
 * the second, nearly every task has one. */
enum { ROWS_WORTH_A_MISFIT = 1 << 18, ROWS_A_MISFIT_LEAST = 1 << 13 };

typedef struct {
  Storage *storage;
  BlockWriter *writer;
  Codec *codec;
  const Batch *batch;
  bool is_fresh; /* else its rows were written before */
} BatchWrite;

/* Makes a block of the rows that the writer has encoded. */
static bool finish_block(const BatchWrite *write) {
  Storage *storage = write->storage;
  BlockWriter *writer = write->writer;
  Context *context = storage->context;
  Records *records = &writer->encoder.records;
  writer->has_unlisted |= records->has_unlisted;
  Cutoffs *cutoffs = write->is_fresh ? cutoffs_borrow(&storage->cutoffs) : NULL;
  if (cutoffs && writer->tuples.size) cut_off_tuples(cutoffs, writer->scheme, &writer->tuples);
  if (cutoffs && records->count)
    records = cut_off_records(context, cutoffs, records, &writer->passed);
  cutoffs_return(context, cutoffs);
  Segments *segments = &storage->segments;
  bool added = records && blocks_add_records(context, segments, &writer->blocks, records) &&
               blocks_add_tuples(context, segments, &writer->blocks, writer->scheme,
                                 &writer->tuples, writer->expanded_size);
  records_clear(&writer->encoder.records);
  writer->tuples.size = writer->expanded_size = 0;
  return added;
}

static bool write_as_records(const BatchWrite *write, RowRange rows) {
  BlockWriter *writer = write->writer;
  if (writer->tuples.size && !finish_block(write)) return false;
  return encode_part_of_batch(write->storage->context, write->codec, &writer->encoder, write->batch,
                              rows.first, rows.count);
}

/* False on failure too. */
static bool write_as_tuples(const BatchWrite *write, const TupleScheme *scheme, RowRange rows) {
  BlockWriter *writer = write->writer;
  Buffer *tuples = &writer->tuples;
  if (tuples->size && writer->scheme != scheme && !finish_block(write)) return false;
  size_t size = rows.count * tuple_size(scheme);
  if (!buffer_reserve(write->storage->context, tuples, size)) return false;
  if (!encode_tuples(scheme, rows, (uint64_t *)(void *)buffer_end(tuples))) return false;
  if (writer->encoder.records.count && !finish_block(write)) return false;
  writer->scheme = scheme;
  writer->has_unlisted |= scheme->has_unlisted;
  writer->expanded_size += size_as_records(scheme, rows);
  tuples->size += size;
  return true;
}

static uint64_t rows_so_far(const BatchWrite *write) {
  return write->storage->row_count + write->writer->row_count;
}

/* For rows of which one at least does not fit. */
static bool write_misfits(const BatchWrite *write, const TupleScheme *scheme, RowRange rows) {
  Storage *storage = write->storage;
  if (rows.count == 1) {
    storage->recent_misfits++;
    if (++storage->misfits > 8 + rows_so_far(write) / ROWS_A_MISFIT_LEAST) storage->gave_up = true;
  }
  if (rows.count == 1 || storage->gave_up) return write_as_records(write, rows);
  RowRange halves[] = {{rows.columns, rows.first, rows.count / 2},
                       {rows.columns, rows.first + rows.count / 2, rows.count - rows.count / 2}};
  for (size_t i = 0; i < COUNT_OF(halves); i++)
    if (!write_as_tuples(write, scheme, halves[i]) && !write_misfits(write, scheme, halves[i]))
      return false;
  return true;
}

/* Another thread may have replaced `old` first, and then its scheme stands. */
static void offer_scheme(Storage *storage, TupleScheme *old, TupleScheme *offered) {
  if (!offered) return;
  if (atomic_compare_exchange_strong(&storage->scheme, &old, offered))
    storage->recent_misfits = 0;
  else
    tuple_scheme_free(storage->context, offered);
}

static bool write_strip(const BatchWrite *write, RowRange rows) {
  Storage *storage = write->storage;
  for (;;) {
    TupleScheme *scheme = storage->scheme;
    if (write_as_tuples(write, scheme, rows)) return true;
    if (failed(storage->context)) return false;
    bool pays = (storage->recent_misfits + 1) * ROWS_WORTH_A_MISFIT >= rows_so_far(write);
    if (pays && scheme->generation < GENERATIONS_MAX)
      offer_scheme(storage, scheme, tuple_scheme_widen(storage->context, scheme, rows));
    if (storage->scheme == scheme) return write_misfits(write, scheme, rows);
  }
}

static RowRange strip_from(const Batch *batch, size_t first) {
  return (RowRange){batch->columns, first, lesser(batch->row_count - first, TUPLE_STRIP)};
}

/* A scheme does not pay for a job whose first batch is small, as that is probably its last. And
 * very small tasks have no room to decode tuples in. */
static void find_first_scheme(Storage *storage, Codec *codec, const Batch *batch) {
  bool pays = batch->row_count >= SIZE_OR_TINY(48, 1) &&
              task_size(storage->context) >= SIZE_OR_TINY(32 * KB, 1);
  if (pays && codec->options.allows_tuples) {
    codec_learn_once(codec, batch);
    offer_scheme(storage, NULL, tuple_scheme_new(storage->context, codec, strip_from(batch, 0)));
  }
  if (!storage->scheme) storage->gave_up = true;
}

bool write_blocks(Storage *storage, BlockWriter *writer, Codec *codec, const Batch *batch) {
  BatchWrite write = {storage, writer, codec, batch, .is_fresh = true};
  writer->row_count += batch->row_count;
  if (!storage->scheme && !storage->gave_up) find_first_scheme(storage, codec, batch);
  size_t first = 0;
  for (; first < batch->row_count && !storage->gave_up; first += TUPLE_STRIP)
    if (!write_strip(&write, strip_from(batch, first))) return false;
  if (first < batch->row_count &&
      !write_as_records(&write, (RowRange){batch->columns, first, batch->row_count - first}))
    return false;
  /* Each block costs a few steps that threads must take in turn, so tuples wait until they are
   * many.
   */
  bool waits = writer->tuples.size && writer->tuples.size < chunk_size(storage->context) / 4;
  return waits || finish_block(&write);
}

bool flush_block_writer(Storage *storage, BlockWriter *writer) {
  return !writer->tuples.size || finish_block(&(BatchWrite){storage, writer, .is_fresh = true});
}

bool rewrite_block(Storage *storage, BlockWriter *writer, TupleDecoder *decoder, const Block *block,
                   const TupleScheme *scheme) {
  if (!tuple_decoder_prepare(storage->context, decoder, block->scheme)) return false;
  Batch batch;
  BatchWrite write = {storage, writer, block->scheme->codec, .batch = &batch};
  for (size_t done = 0; done < block->count; done += TUPLE_STRIP) {
    uint64_t tuples[TUPLE_STRIP * TUPLE_WORDS_MAX];
    size_t total = lesser(block->count - done, TUPLE_STRIP);
    load_tuples(block->scheme, tuples, block->bytes + done * block->scheme->stored_size, total);
    batch = decode_tuples(block->scheme, decoder, tuples, total);
    RowRange rows = strip_from(&batch, 0);
    if (scheme && write_as_tuples(&write, scheme, rows)) continue;
    if (!write_as_records(&write, rows)) return false;
  }
  return finish_block(&write);
}

void block_writer_free(Context *context, BlockWriter *writer) {
  blocks_free(context, &writer->blocks);
  buffer_free(context, &writer->tuples);
  encoder_free(context, &writer->encoder);
  records_free(context, &writer->passed);
}

void storage_free(Storage *storage) {
  segments_trim(storage->context, &storage->segments);
  cutoffs_replace(storage->context, &storage->cutoffs, NULL);
  for (TupleScheme *scheme = storage->scheme, *narrower; scheme; scheme = narrower) {
    narrower = scheme->narrower;
    tuple_scheme_free(storage->context, scheme);
  }
}
