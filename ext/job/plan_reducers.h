/* From the reducers that options call to the accumulators that they need. */
#pragma once

#include "job/plan_columns.h"
#include "record/shape.h"
#include "reduce/reduction.h"

/* Columns here are the scope's. Set the first members, and zero the rest. */
typedef struct {
  ColumnScope *scope;
  const Term *keys;
  size_t key_count;

  Buffer accumulators; /* AccumulatorSpec */
  Buffer needs_values; /* a bool for each of those */
  Buffer calls;        /* ReducerCall */
  Buffer lists;        /* uint32_t: the column of each plain list */
  /* What orders the rows unless order= does: a uint32_t column for each list(DISTINCT). */
  Buffer distinct_lists;
} ReducerScope;

/* Adds the accumulator that counts rows. */
bool reducer_scope_begin(ReducerScope *reducers);
void reducer_scope_free(ReducerScope *reducers);

/* An expression that stands for one column of the finished groups: see reduction.h. */
const Expr *group_column(const ReducerScope *reducers, size_t column, const char *name);

/* Adds a plain list of this column, and returns the expression that stands for it. */
const Expr *plan_list(ReducerScope *reducers, uint32_t column, const char *name);

/* Binds an expression of reducers and group columns. If it is the result for `value` in value= and
 * just one call, nothing else reads that call. Otherwise pass CALL_IS_READ. */
const Expr *bind_group_expr(ReducerScope *reducers, const char *option, const Expr *expr,
                            ResultForm form, uint32_t value);
const Expr *bind_group_condition(ReducerScope *reducers, const char *option, const Expr *expr);
