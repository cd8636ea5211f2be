/* What a job with reducers makes of each group: its results, and whether and where it comes. */
#pragma once

#include "job/plan_reducers.h"

/* Whether value= calls a reducer, or another option needs whole groups. False on failure too. */
bool options_reduce(const ColumnScope *scope);

/* Set the first members, and zero the rest. */
typedef struct {
  ReducerScope reducers;
  const uint32_t *default_values; /* the columns that are listed if value= is not given */
  size_t default_value_count;
  Term *group_orders; /* one for each term of order_groups=, whose column is still to be set */

  size_t result_count; /* the keys and the values */
  ColumnSpec *results;
  ColumnKind *kinds;
  const Expr **meanings; /* of each result, in terms of reducers and group columns */
  Reduction *reduction;
} GroupPlanner;

/* Plans the results, having= and order_groups=, and makes the plain lists the shape's values.
 * Returns the `*listed_count` columns of all lists, those first. All is in the options' arena. */
uint32_t *plan_group_results(GroupPlanner *planner, Shape *shape, size_t *listed_count);

/* Whether any result depends on the order of a group's rows. */
bool order_matters(const GroupPlanner *planner);

/* Completes the reduction, once its accumulators have the batch's columns, and the shape is final.
 */
bool plan_reduction(GroupPlanner *planner, Shape *shape, Listing *listing);
