/* Rows that come one at a time, as from SQL, made into chunks and batches for a Consumer. */
#pragma once

#include "base/pipeline.h"
#include "source/source.h"

/* Set the first members, and zero the rest. It is for the caller's thread. */
typedef struct {
  Context *context;
  const Consumer *consumer;
  size_t width; /* cells in a row */

  Pipeline *pipeline;
  struct RowChunk *filling;
  Buffer *rows;      /* of that chunk, while it takes packed rows; else NULL */
  size_t row_count;  /* of those */
  size_t chunk_size; /* bytes */
} RowFeed;

/* Copies the row. */
bool row_feed_add(RowFeed *feed, const Cell *row);

/* Rows may also come many at once, as a block of bytes that the feed's threads decode. */
typedef struct {
  const uint8_t *at;
  size_t row; /* for the reader's own use; 0 at first */
} BlockPosition;

/* Puts the next rows in the builder's cells, and moves past them. Any thread. */
typedef bool BlockReader(void *self, BlockPosition *position, BatchBuilder *builder,
                         size_t row_count);

/* An empty block, to be filled and submitted before any other call. NULL on failure. */
Buffer *row_feed_open_block(RowFeed *feed);
void row_feed_submit_block(RowFeed *feed, size_t row_count, BlockReader *read, void *self);

/* For cells that pack_cells laid end to end. */
bool read_packed_rows(void *unused, BlockPosition *position, BatchBuilder *builder,
                      size_t row_count);

/* Submits the packed rows that are waiting, if any. */
void row_feed_flush(RowFeed *feed);

/* row_feed_add in two steps, for a caller that packs the cells itself, if the consumer has no
 * preview. The first gives the buffer to append them to, or NULL on failure. */
static inline Buffer *row_feed_begin_row(RowFeed *feed) {
  if (UNLIKELY(!feed->rows)) feed->rows = row_feed_open_block(feed);
  return feed->rows;
}

static inline void row_feed_end_row(RowFeed *feed) {
  if (UNLIKELY(feed->rows->size + ++feed->row_count >= feed->chunk_size)) row_feed_flush(feed);
}

/* Afterwards the consumer has had every row, and the feed is stopped. */
bool row_feed_finish(RowFeed *feed);

/* Joins its threads. */
void row_feed_stop(RowFeed *feed);
