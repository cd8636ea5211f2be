/* A job's results, kept for a statement that scans them again and again. A scan that looks for
 * values in some columns gets a hash index on those, so that a join is not quadratic. */
#pragma once

#include "job/result_store.h"
#include "sqlite/tables/matcher.h"
#include "sqlite/tables/planner.h"

enum { KEPT_INDEXES_MOST = 3 };

/* Sets of columns. */
typedef struct {
  uint64_t columns;
  uint64_t
      folded; /* those under NOCASE or RTRIM, whose texts are hashed without case or end blanks */
} IndexedColumns;

typedef struct {
  IndexedColumns on;
  bool usable;
  HashIndex index;
} KeptIndex;

/* Set the first members, and zero the rest. */
typedef struct {
  Query *query;
  const Declaration *declared;
  Matcher *matcher;

  ResultStore store;
  KeptIndex indexes[KEPT_INDEXES_MOST];
  Buffer json, folded;
  Choice folds; /* NOCASE and RTRIM are SQLite's own */
} KeptResults;

/* Begins a scan of the store that may pass over the rows that fail the constraints.
 * `lists_are_binary` says that the collation of an IN can be trusted. */
bool kept_search(KeptResults *kept, const ScanPlan *scan, bool lists_are_binary);

/* Leaves it empty, and ready for results. */
void kept_clear(KeptResults *kept);

void kept_free(KeptResults *kept);
