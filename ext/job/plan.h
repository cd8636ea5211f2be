/* Options applied to a source's columns: what the engine is to read, sort by and list. */
#pragma once

#include "job/options.h"
#include "record/shape.h"

/* It lives in the options' arena. */
typedef struct {
  Shape shape;
  Listing listing;
  const WantedColumn *wanted; /* the source column behind each of the batch's `shape.width` */
} Plan;

typedef struct {
  const ColumnSpec *columns;
  size_t column_count;
  bool utf16; /* BINARY is then not the order of UTF-8 bytes */
} SourceColumns;

/* For a job that only sorts. */
extern const Listing every_row;

bool plan_job(Context *context, Options *options, const SourceColumns *source, Plan *plan);

/* For secsort_group, whose batch is the value and then the sort keys. */
bool plan_group(Context *context, Options *options, size_t sort_key_count, bool utf16, Plan *plan);

/* Sets the names in `options->file` that only a header can give. Call it before reader_open. */
bool plan_header_names(Context *context, Options *options);

/* For an empty file, which has no columns: c1, c2 and any that the options name. */
bool plan_stand_in_columns(Context *context, Options *options, SourceColumns *source);

/* The source column behind a result's cell: the keys, then the values. */
uint32_t plan_result_column(const Plan *plan, size_t cell);

/* Whether a key term gives the order of a bare ORDER BY in its direction. */
bool term_orders_as_sql(const TermSpec *term);

/* Whether a job over just some of the keys gives those keys the same results as the whole job. */
bool plan_keys_are_independent(const Plan *plan);

/* N if no row after the first N that a group lists, and their ties, can change a result; else 0. */
uint64_t plan_rows_that_count(const Plan *plan);
