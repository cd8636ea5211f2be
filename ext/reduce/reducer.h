/* A reducer makes one result from the rows of a group, in three steps:
 *
 *   partial   some rows are folded into a state, which can be saved as bytes
 *   merge     saved states are added together, in the order of their rows
 *   finish    the result is read off
 *
 * The first two belong to its accumulators (fold/accumulator.h), which reducers may share, and the
 * third is its own. To add a reducer, give it a row in reducer.c and a name in expr/tree.h. */
#pragma once

#include "expr/tree.h"
#include "reduce/fold/result.h"

/* How it takes the rows of a group. */
typedef enum { IN_ANY_ORDER, IN_ORDER, LISTS_IN_ORDER } ReducerOrder;

typedef struct {
  const AccumulatorKind *accumulators[2]; /* the second is NULL but for stddev */
  Finisher *finish;
  const char *type;    /* that a module declares for its result */
  ResultForm argument; /* what it needs of each row */
  ReducerOrder order;
} Reducer;

/* For an EXPR_REDUCER. */
const Reducer *reducer_called(const Expr *call);

/* For a column in value= that calls none. */
extern const Reducer plain_list;

extern const Reducer count_of_rows;
