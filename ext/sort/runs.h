/* Sorted runs on disk, all in one temporary file, and their merge.
 *
 * The merge has no heap, and does not compare record with record. Each run offers its next few
 * pages, and the lowest of their last keys is the ceiling. What lies under it, from every run,
 * becomes one task, which the usual sort puts in order on any thread:
 *
 *   run 1 offers  a c f | k ...     The ceiling is f, so the task is a c f b d.
 *   run 2 offers  b d h | m ...     h waits for the next task. */
#pragma once

#include "base/spool.h"
#include "sort/task.h"

/* A run is a series of pages: a 32-bit size, then that many bytes of whole records. */
typedef struct {
  uint64_t start, end; /* in the file */
  size_t widest;       /* bytes in a record */
  unsigned level;      /* how many merges its records have been through */
} Run;

/* Lays sorted records out as pages. */
bool pages_from_entries(Context *context, Buffer *pages, const Entry *entries, size_t entry_count);

/* Zero-initialised is empty. */
typedef struct {
  const Spool *file;
  Buffer readers;
  Buffer floor; /* the last task's ceiling, a sort key */
} Merge;

/* The runs are in input order. */
bool merge_open(Context *context, Merge *merge, const Spool *file, const Run *runs,
                size_t run_count);

/* Gives the task the next records in order. False at the end or on failure. */
bool merge_claim(Context *context, Merge *merge, SortTask *task);

/* Leaves it empty. */
void merge_free(Context *context, Merge *merge);
