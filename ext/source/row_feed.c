/* SQLite keeps the caller's thread busy, so that thread only copies rows. The others turn them into
 * batches and run the consumer. */
#include "source/row_feed.h"

#include "base/sizes.h"
#include "value/packed.h"

typedef struct RowChunk {
  Buffer rows;
  size_t row_count;
  BlockReader *read;
  void *reader;
  BatchBuilder builder;
  _Alignas(16) uint8_t state[]; /* the consumer's */
} RowChunk;

bool read_packed_rows(void *unused, BlockPosition *position, BatchBuilder *builder,
                      size_t row_count) {
  (void)unused;
  position->at = batch_from_rows(builder, position->at, row_count);
  return true;
}

static bool hand_on_rows(void *owner, void *slot) {
  const RowFeed *feed = owner;
  const Consumer *consumer = feed->consumer;
  RowChunk *chunk = slot;
  size_t capacity = lesser(batch_capacity(feed->width), chunk->row_count);
  if (!batch_reserve(feed->context, &chunk->builder, feed->width, capacity)) return false;
  for (BlockPosition position = {.at = chunk->rows.bytes}; chunk->row_count;) {
    Batch batch = builder_batch(&chunk->builder, lesser(chunk->row_count, capacity));
    if (!chunk->read(chunk->reader, &position, &chunk->builder, batch.row_count)) return false;
    chunk->row_count -= batch.row_count;
    if (!consumer->take(consumer->self, chunk->state, &batch)) return false;
  }
  chunk->rows.size = 0;
  return consumer_flush(consumer, chunk->state);
}

static bool end_row_chunk(void *owner, void *slot) {
  const Consumer *consumer = ((RowFeed *)owner)->consumer;
  return consumer->end_chunk(consumer->self, ((RowChunk *)slot)->state, &(ChunkOrigin){0});
}

static void free_row_chunk(void *owner, void *slot) {
  const RowFeed *feed = owner;
  RowChunk *chunk = slot;
  buffer_free(feed->context, &chunk->rows);
  buffer_free(feed->context, &chunk->builder.memory);
  feed->consumer->free_state(feed->consumer->self, chunk->state);
}

static bool begin_row_chunk(RowFeed *feed) {
  if (!feed->pipeline) {
    PipelineSpec spec = {
        .owner = feed,
        .slot_size = sizeof(RowChunk) + feed->consumer->state_size,
        .free_slot = free_row_chunk,
        .stages = {{.run = hand_on_rows}, {.run = end_row_chunk, .in_order = true}}};
    feed->chunk_size = chunk_size(feed->context);
    feed->pipeline = pipeline_new(feed->context, &spec);
    if (!feed->pipeline) return false;
  }
  while (!(feed->filling = pipeline_vacant(feed->pipeline)))
    if (!pipeline_next(feed->pipeline)) return false;
  return true;
}

void row_feed_submit_block(RowFeed *feed, size_t row_count, BlockReader *read, void *self) {
  RowChunk *chunk = feed->filling;
  chunk->row_count = row_count;
  chunk->read = read;
  chunk->reader = self;
  count(feed->context, COUNT_ROWS_READ, row_count);
  pipeline_submit(feed->pipeline);
  feed->filling = NULL;
}

void row_feed_flush(RowFeed *feed) {
  if (feed->rows) row_feed_submit_block(feed, feed->row_count, read_packed_rows, NULL);
  feed->rows = NULL;
  feed->row_count = 0;
}

Buffer *row_feed_open_block(RowFeed *feed) {
  row_feed_flush(feed);
  return begin_row_chunk(feed) ? &feed->filling->rows : NULL;
}

bool row_feed_add(RowFeed *feed, const Cell *row) {
  if (feed->consumer->preview) feed->consumer->preview(feed->consumer->self, row);
  Buffer *rows = row_feed_begin_row(feed);
  if (!rows || !pack_cells(feed->context, rows, row, feed->width)) return false;
  row_feed_end_row(feed);
  return true;
}

bool row_feed_finish(RowFeed *feed) {
  row_feed_flush(feed);
  if (feed->pipeline) pipeline_drain(feed->pipeline);
  row_feed_stop(feed);
  return !failed(feed->context);
}

void row_feed_stop(RowFeed *feed) {
  pipeline_free(feed->pipeline);
  feed->pipeline = NULL;
  feed->rows = NULL;
  feed->row_count = 0;
  feed->filling = NULL;
}
