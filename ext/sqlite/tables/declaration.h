/* The columns that a table shows to SQL. */
#pragma once

#include "sqlite/tables/query.h"

/* The function form's columns. Its arguments are those from FUNCTION_SOURCE up to FUNCTION_N. */
enum {
  FUNCTION_KEY,
  FUNCTION_VALUE,
  FUNCTION_SOURCE,
  FUNCTION_OPTIONS,
  FUNCTION_N = FUNCTION_OPTIONS + SOURCE_VALUES_MOST + 2,
  FUNCTION_PART
};
enum { CALL_SOURCE, CALL_OPTIONS, CALL_VALUES };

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

/* A visible column of a result. One that packs several cells is left in `json`. */
bool declared_cell(Query *query, const Declaration *declared, const Result *row, size_t column,
                   Buffer *json, Cell *cell, bool *is_json);
