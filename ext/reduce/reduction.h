/* The reducers of a job that has any: what the map stage folds, and what each group gives.
 *
 * Finished groups are batches with these columns, which the expressions here are bound to:
 *
 *   the keys | n | part | each reducer call
 */
#pragma once

#include "reduce/reducer.h"

typedef struct {
  const Reducer *reducer;
  uint32_t accumulators[2]; /* for a plain list, the first is its value column */
  double fraction;          /* for a quantile */
  /* If it is only handed on as a result, its place among the values. Otherwise CALL_IS_READ. */
  uint32_t value;
  uint32_t cells_from; /* the earlier column that it only gives values to, or CELLS_ARE_OWN */
} ReducerCall;

enum { CALL_IS_READ = INT32_MAX, CALL_IS_UNUSED = INT32_MAX - 1, CELLS_ARE_OWN = INT32_MAX };

/* A sort of finished groups, as rows that carry the results, n and part. */
typedef struct {
  Shape shape;
  Listing listing;
} GroupSort;

enum { GROUP_SORTS_MAX = 2 };

typedef struct Reduction {
  /* The first counts rows. The late ones come first, and fold the shape's arguments after the sort.
   * The early ones fold before it, and their states travel in the last columns of its batches. */
  const AccumulatorSpec *accumulators;
  size_t accumulator_count, late_count;
  bool combines; /* nothing needs a group's rows one by one, or in their order */
  /* For each key, whether SQLite stores a whole REAL there as an INTEGER, so 1 never meets 1.0. */
  const bool *integer_keys;
  const AccumulatorSpec *lists; /* one for each value column of the sort */
  uint64_t limit;               /* of every list */
  const ReducerCall *calls;
  size_t call_count;
  const Expr *having; /* may be NULL */
  /* The columns that are handed on: the results, n, part, and any that order the groups. */
  const Expr *const *outputs;
  size_t output_count;
  size_t value_count;      /* the results that are not keys */
  const ColumnKind *kinds; /* of all the results */
  GroupSort *sorts;
  size_t sort_count;
  bool may_skip_key_sort; /* the first of those puts the groups in order whatever order they come in
                           */
} Reduction;

static inline bool has_collections(const Reduction *reduction) {
  for (size_t i = 0; i < reduction->accumulator_count; i++)
    if (reduction->accumulators[i].kind->weight) return true;
  return false;
}

/* Where those columns are, counted from the last key. */
enum { GROUP_N, GROUP_PART, GROUP_CALLS };

/* The columns of a job's results after the keys, whether or not it has reducers. */
static inline size_t result_value_count(const Shape *shape, const Listing *listing) {
  return listing->reduction ? listing->reduction->value_count : shape->value_count;
}
