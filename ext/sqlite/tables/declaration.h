/* The columns that a table shows to SQL. */
#pragma once

#include "sqlite/tables/query.h"

/* The function form's columns. SQLite would take a third argument as a filter on the next hidden
 * column, so one is there to catch it. */
enum {
  FUNCTION_KEY,
  FUNCTION_VALUE,
  FUNCTION_SOURCE,
  FUNCTION_OPTIONS,
  FUNCTION_SURPLUS,
  FUNCTION_N,
  FUNCTION_PART
};

enum { ROWID_COLUMN = -1, NO_SUCH_COLUMN = -2 };

/* A set of columns is a word with a bit for each of the first visible ones, and then these two. */
enum { SOUGHT_COLUMNS_MAX = 61, SOUGHT_N = SOUGHT_COLUMNS_MAX, SOUGHT_ROWID };

typedef struct {
  bool packed; /* the function form: all the keys in one column, all the values in another */
  uint64_t text_columns; /* bits, for those of TEXT affinity */
  int key_count, visible_count;
  int n_column, part_column;
} Declaration;

/* Each returns the list for CREATE TABLE, which lasts as long as the query. NULL on failure. */
const char *declare_function(Query *query, Declaration *declared);
const char *declare_planned_query(Query *query, Declaration *declared);
