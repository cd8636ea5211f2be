/* Source: where a job's rows come from.
 *
 * A source cuts its input into chunks, and works on several at once. It hands each chunk's rows to
 * a Consumer as finished batches, on whichever thread read them, and then ends the chunks one by
 * one in input order. Rows only flow forwards: a consumer never calls the source. */
#pragma once

#include "value/batch.h"

typedef struct {
  const char *name;
  const char *declared_type; /* as written; NULL if none */
  bool is_padding;     /* past the header's last name, and empty: no value unless it is asked for */
  bool is_hidden;      /* padding that SELECT * leaves out too */
  size_t written_size; /* unless 0, the file has this much of the name: T of T_5, which follows t */
} ColumnSpec;

/* A column that the batches are to hold. */
typedef struct {
  uint32_t source; /* its place among the source's columns, from 0 */
  /* These are for source/values.h. Other sources take no notice of them. */
  bool by_value;     /* it sorts in `auto` order, so it has Values unless all its cells are plain */
  bool needs_values; /* it always has Values */
  bool in_expression; /* which reads those */
} WantedColumn;

/* Where a chunk starts, for messages. */
typedef struct {
  const char *file; /* NULL if its rows are not from a file */
  uint64_t line;    /* from 1 */
} ChunkOrigin;

/* The source keeps a zero-initialised state for each chunk in flight, which it reuses and may move.
 * A call that returns false has failed the context. */
typedef struct {
  void *self;
  size_t state_size;
  /* Any thread. One chunk's batches come in order. */
  bool (*take)(void *self, void *state, const Batch *batch);
  /* May be NULL. Any thread, after a chunk's last batch. It does work that would otherwise be left
   * for `end_chunk`, so leaving it out only costs time. */
  bool (*flush)(void *self, void *state);
  /* One chunk at a time, in input order, on any thread. It leaves the state ready for another. */
  bool (*end_chunk)(void *self, void *state, const ChunkOrigin *origin);
  void (*free_state)(void *self, void *state);
  /* May be NULL. A source whose columns can mix types shows each row here first, in input order. */
  void (*preview)(void *self, const Cell *row);
} Consumer;

static inline bool consumer_flush(const Consumer *consumer, void *state) {
  return !consumer->flush || consumer->flush(consumer->self, state);
}

/* Each kind of source starts with this. All of it is for the caller's thread. */
typedef struct Source Source;

struct Source {
  const ColumnSpec *columns;
  size_t column_count; /* 0 if the input is empty and nothing names its columns */
  char delimiter;      /* between its cells, if any: a hint of how it writes numbers */
  bool is_untyped;     /* its cells are still to be given their columns' declared types */
  bool read_once;      /* it is a pipe or the like */

  /* `wanted` rises by `source`, and may be empty. It and the consumer last until `stop`. */
  bool (*start)(Source *source, const WantedColumn *wanted, size_t wanted_count,
                const Consumer *consumer);
  /* Hands on more rows. False when all have been, or on failure. A source of files ends just one
   * chunk in each call, on this thread, so that a cursor can follow it. */
  bool (*advance)(Source *source);
  /* Joins its threads, and frees the consumer's states. */
  void (*stop)(Source *source);
  void (*free)(Source *source);
};

/* Hands every row to the consumer. */
static inline bool source_scan(Context *context, Source *source, const WantedColumn *wanted,
                               size_t wanted_count, const Consumer *consumer) {
  if (source->start(source, wanted, wanted_count, consumer))
    while (source->advance(source)) continue;
  source->stop(source);
  return !failed(context);
}

/* Accepts NULL. */
static inline void source_free(Source *source) {
  if (source) source->free(source);
}
