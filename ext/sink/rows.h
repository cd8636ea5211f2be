/* The sink for SQL: results as rows of cells, read one at a time. */
#pragma once

#include "sink/sink.h"

/* A list, or with `rows` a row. */
typedef struct {
  const Cell *cells; /* the key columns, then the value columns */
  uint64_t n;
  uint32_t part;
} Result;

/* Zero-initialised is stopped. */
typedef struct {
  Sink sink;
  /* The next output, which lasts until the next call. NULL at the end or on failure. */
  Output *(*next_output)(void *self);
  void *self;
  Output *output;
  bool rows_are_next;      /* the output's own rows, after the joined row */
  const uint8_t *at, *end; /* packed rows that are still to be read */
  Cell *cells;
  Result result;
} ResultReader;

/* Set the sink's job, `next_output` and `self` first, and zero the rest. */
bool result_reader_start(ResultReader *reader);

/* It lasts until the next call. NULL at the end or on failure. */
const Result *read_result(ResultReader *reader);

void result_reader_stop(ResultReader *reader);
