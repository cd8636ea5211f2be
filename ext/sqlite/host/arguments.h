/* The arguments of a table-valued function, which SQLite passes as constraints on hidden columns.
 */
#pragma once

#include "sqlite/host/session.h"

/* A call may end with values for its source's parameters. SQLite would take one argument too many
 * as a filter on the next hidden column, so there is a column for one more. */
enum { SOURCE_VALUES_MOST = 26, ARGUMENTS_MAX = 3 + SOURCE_VALUES_MOST + 1 };

/* Zero-initialised is none. */
typedef struct {
  sqlite3_value *values[ARGUMENTS_MAX]; /* copies; NULL for one that was left out */
  int given;                            /* idxNum */
} Arguments;

/* Lists the hidden columns for those values. */
void declare_source_values(sqlite3_str *columns);

/* xBestIndex for the arguments in `argument_count` columns from `first`. They come first in
 * xFilter's `argv`, and bit i of idxNum says that argument i is among them. */
int plan_arguments(sqlite3_index_info *index, int first, int argument_count);

/* The constraint that gives the argument in this column, or -1. */
int argument_constraint(const sqlite3_index_info *index, int column);

/* These take xFilter's idxNum and `argv`. The first compares the first `count` arguments. The
 * second copies any that have changed, and is false if SQLite ran out of memory. */
bool arguments_unchanged(const Arguments *arguments, int count, int given, sqlite3_value **argv);
bool arguments_take(Arguments *arguments, int given, sqlite3_value **argv);
void arguments_free(Arguments *arguments);

/* How many values there are, from the argument `first` on. -1 on failure. */
int count_source_values(Session *session, const Arguments *arguments, int first);

/* The text of an argument, which lasts as long as the session. One that is NULL or left out is
 * empty if `name` is NULL, and otherwise an error that says `name`. */
const char *argument_text(Session *session, sqlite3_value *argument, const char *name);

static inline void argument_echo(sqlite3_context *call, sqlite3_value *argument) {
  if (argument) sqlite3_result_value(call, argument);
}

/* How many of xFilter's `argv` are arguments. */
static inline int count_arguments(int given) {
  return __builtin_popcount((unsigned)given & ((1U << ARGUMENTS_MAX) - 1));
}
