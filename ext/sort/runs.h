/* Sorted runs on disk, all in one temporary file, and their merge.
 *
 * The merge does not compare record with record. It cuts every run at the same sort key and gives
 * the slices to a task, which the usual sort puts in order on any thread. */
#ifndef SECSORT_SORT_RUNS_H
#define SECSORT_SORT_RUNS_H

#include "base/spool.h"
#include "sort/radix.h"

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
  Buffer floor; /* the sort key that the last task ended at */
} Merge;

/* The runs are in input order. */
bool merge_open(Context *context, Merge *merge, const Spool *file, const Run *runs,
                size_t run_count);

/* Gives the task the next records in order. False at the end or on failure. */
bool merge_claim(Context *context, Merge *merge, SortTask *task);

/* Leaves it empty. */
void merge_free(Context *context, Merge *merge);

#endif
