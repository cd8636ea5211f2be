/* The SQL functions and collations that secsort.c registers. */
#ifndef SECSORT_SQLITE_FUNCTIONS_FUNCTIONS_H
#define SECSORT_SQLITE_FUNCTIONS_FUNCTIONS_H

#include "sqlite/host/api.h"

typedef void RowCallback(sqlite3_context *call, int argc, sqlite3_value **argv);
typedef void ResultCallback(sqlite3_context *call);

/* A scalar, an aggregate or a window function. Each checks its own number of arguments. */
typedef struct {
  RowCallback *scalar, *step, *inverse;
  ResultCallback *final, *value;
} Function;

extern const Function group_function, group_function_utf16;
extern const Function partition_function, version_function;
extern const Function sink_function; /* takes a source's rows */

#define SINK_FUNCTION "secsort_internal_sink"

typedef int SqlCollation(void *unused, int a_size, const void *a, int b_size, const void *b);

SqlCollation numeric_collation, natural_collation, natural_nocase_collation;

#endif
