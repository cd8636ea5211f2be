/* The one sort: stable, by sort key, on as many records as fit in cache. */
#pragma once

#include "record/record.h"

/* Records that are laid end to end. */
typedef struct {
  const uint8_t *start, *end;
} Slice;

/* One stretch of the sorted order, still unsorted. Zero-initialised is empty; buffers are reused.
 */
typedef struct {
  Buffer slices;  /* Slice, in input order */
  size_t shared;  /* bytes that all their sort keys start with */
  bool in_place;  /* the records are not to be copied */
  Buffer copies;  /* the records, unless they lie side by side elsewhere */
  Buffer entries; /* Entry: the result */
  Buffer spare, ranges;
} SortTask;

static inline bool task_add_slice(Context *context, SortTask *task, Slice slice) {
  return slice.start == slice.end || buffer_append(context, &task->slices, &slice, sizeof slice);
}

/* Fills `entries` from the slices, in order, and forgets the slices. */
bool task_sort(Context *context, SortTask *task);
void task_free(Context *context, SortTask *task);
