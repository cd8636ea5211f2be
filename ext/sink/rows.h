/* Selected tasks as rows of cells, for SQL to read. */
#ifndef SECSORT_SINK_ROWS_H
#define SECSORT_SINK_ROWS_H

#include "reduce/list.h"
#include "reduce/select.h"

/* A list, or with `rows` a row. */
typedef struct {
  const Cell *cells; /* the key columns, then the value columns */
  uint64_t n;
  uint32_t part;
} Result;

/* Replaces `packed` with the task's results. Any thread. */
bool pack_results(Lister *lister, const GroupedTask *grouped, Buffer *packed);

/* Reads packed results, and joins a list that spans tasks. Set the first members, zero the rest. */
typedef struct {
  Context *context;
  const Shape *shape;
  const Listing *listing;
  void *self;
  /* The next task's packed results, until the next call. NULL at the end or on failure. */
  const Buffer *(*next_task)(void *self);

  const uint8_t *at, *end;
  Result result;
  Cell *cells;   /* the result's, then those of a piece that goes on from it */
  Buffer *lists; /* copies of the cells of a result that outlives its task */
} ResultReader;

/* It lasts until the next call. NULL at the end or on failure. */
const Result *read_result(ResultReader *reader);

bool check_list_length(Context *context, size_t size);

/* It may then read again. */
void result_reader_free(ResultReader *reader);

#endif
