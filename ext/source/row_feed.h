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
  size_t chunk_size; /* bytes */
} RowFeed;

/* Copies the row. */
bool row_feed_add(RowFeed *feed, const Cell *row);

/* Afterwards the consumer has had every row, and the feed is stopped. */
bool row_feed_finish(RowFeed *feed);

/* Joins its threads. */
void row_feed_stop(RowFeed *feed);
