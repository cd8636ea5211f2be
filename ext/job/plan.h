/* Options applied to a source's columns: what the engine is to read, sort by and list. */
#pragma once

#include "job/plan_columns.h"
#include "reduce/reduction.h"

/* It lives in the options' arena. */
typedef struct {
  Shape shape;
  Listing listing;
  Mapping mapping;
  const WantedColumn *wanted; /* the mapping's column behind each of the batch's `shape.width` */
  const ColumnSpec *results;  /* the name and type of each key, and then of each value */
} Plan;

/* For a job that only sorts. */
extern const Listing every_row;

bool plan_job(Context *context, Options *options, const SourceColumns *source, Plan *plan);

/* For secsort_group, whose batch is the value and then the sort keys. */
bool plan_group(Context *context, Options *options, size_t sort_key_count, bool utf16, Plan *plan);

/* The least that each of the job's threads needs of the budget. */
size_t plan_memory_per_thread(const Plan *plan);

/* Whether a cell of the results, counted from the first key, is a list. */
bool plan_result_is_list(const Plan *plan, size_t cell);

/* Whether a key term gives the order of a bare ORDER BY in its direction. */
bool term_orders_as_sql(const TermSpec *term);

/* Whether a job over just some of the keys gives those keys the same results as the whole job. */
bool plan_keys_are_independent(const Plan *plan);

/* N if no row after the first N that a group lists, and their ties, can change a result; else 0. */
uint64_t plan_rows_that_count(const Plan *plan);

/* Whether the job only lists each group's rows, up to any limit, in one part. */
bool plan_only_lists(const Plan *plan);
