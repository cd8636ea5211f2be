/* Sorted runs on disk, all in one temporary file, and their merge.
 *
 * The merge has no heap, and does not compare row with row. Each run offers its next few
 * pages, and the lowest of their last keys is the ceiling. What lies under it, from every run,
 * becomes one task, which the usual sort puts in order on any thread:
 *
 *   run 1 offers  a c f | k ...     The ceiling is f, so the task is a c f b d.
 *   run 2 offers  b d h | m ...     h waits for the next task. */
#pragma once

#include "base/spool.h"
#include "sort/pages.h"

/* A run is a series of pages. */
typedef struct {
  uint64_t start, end; /* in the file */
  size_t widest;       /* bytes in a record */
  unsigned level;      /* how many merges its rows have been through */
} Run;

/* Zero-initialised is empty. */
typedef struct {
  const Spool *file;
  const TupleScheme *widest;
  Buffer readers;
  Buffer floor, ceiling; /* of the last task, as sort keys */
} Merge;

/* The runs are in input order. `widest` is as for read_page. */
bool merge_open(Context *context, Merge *merge, const Spool *file, const TupleScheme *widest,
                const Run *runs, size_t run_count);

/* Gives the task the next rows in order. False at the end or on failure. */
bool merge_claim(Context *context, Merge *merge, SortTask *task);

/* Leaves it empty. */
void merge_free(Context *context, Merge *merge);
