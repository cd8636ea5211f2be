/* A task: one stretch of the sorted order, with as many rows as fit in cache. */
#pragma once

#include "record/tuple_decode.h"

/* Rows that are laid end to end. */
typedef struct {
  const uint8_t *start, *end;
} Slice;

/* Zero-initialised is empty; buffers are reused. */
typedef struct {
  Buffer slices; /* the unsorted rows, in input order */
  size_t shared; /* bytes that all their records' sort keys start with */
  bool in_place; /* the records are not to be copied */

  /* The result is tuples if there is a scheme, and else entries. */
  const TupleScheme *scheme;
  Buffer tuples, entries;

  Buffer copies;         /* the records, unless they lie side by side elsewhere */
  Buffer spare, scratch; /* for the sorts */
  TupleDecoder decoder;
  Encoder encoder; /* has the records that tuples became */
} SortTask;

/* The rows are stored tuples, or records if the scheme is NULL. */
bool task_add_rows(Context *context, SortTask *task, Slice slice, const TupleScheme *scheme);

static inline bool task_add_slice(Context *context, SortTask *task, Slice records) {
  return task_add_rows(context, task, records, NULL);
}

static inline bool task_add_record(Context *context, SortTask *task, const uint8_t *record) {
  return task_add_slice(context, task, (Slice){record, record + record_size(record)});
}

/* Before the sort of a task that has rows of both forms, lists each row's stored tuple in input
 * order, or NULL for a record. The sort leaves their records in that order in the encoder. For any
 * other task the list is empty. */
bool task_list_origins(Context *context, const SortTask *task, Buffer *origins);

/* Both sort the slices, stably, and forget them. The first always gives entries. The second gives
 * tuples if all the rows are of one scheme. */
bool task_sort(Context *context, SortTask *task);
bool task_sort_as_stored(Context *context, SortTask *task);

/* Turns sorted tuples into entries. */
bool task_make_entries(Context *context, SortTask *task);

static inline size_t task_row_count(const SortTask *task) {
  return task->scheme ? task->tuples.size / tuple_size(task->scheme)
                      : ITEM_COUNT(task->entries, Entry);
}

static inline uint64_t *task_tuple(const SortTask *task, size_t row) {
  return ITEMS(task->tuples, uint64_t) + row * task->scheme->word_count;
}

/* Appends a record for each tuple to the task's encoder. */
static inline bool task_expand(Context *context, SortTask *task, const TupleScheme *scheme,
                               const void *tuples, size_t tuple_count) {
  return expand_tuples(context, scheme, &task->decoder, tuples, tuple_count, &task->encoder);
}

void task_free(Context *context, SortTask *task);
