/* The arguments of a table-valued function, which SQLite passes as constraints on hidden columns.
 */
#pragma once

#include "sqlite/host/session.h"

enum { ARGUMENTS_MAX = 3 };

/* Zero-initialised is none. */
typedef struct {
  sqlite3_value *values[ARGUMENTS_MAX]; /* copies; NULL for one that was left out */
} Arguments;

/* xBestIndex for the arguments in `argument_count` columns from `first`. They come first in
 * xFilter's `argv`, and bit i of idxNum says that argument i is among them. */
int plan_arguments(sqlite3_index_info *index, int first, int argument_count);

/* The constraint that gives the argument in this column, or -1. */
int argument_constraint(const sqlite3_index_info *index, int column);

/* These take xFilter's idxNum and `argv`. */
bool arguments_unchanged(const Arguments *arguments, int given, sqlite3_value **argv);
/* False if SQLite ran out of memory. */
bool arguments_take(Arguments *arguments, int given, sqlite3_value **argv);
void arguments_free(Arguments *arguments);

/* The text of an argument, which lasts as long as the session. One that is NULL or left out is
 * empty if `name` is NULL, and otherwise an error that says `name`. */
const char *argument_text(Session *session, sqlite3_value *argument, const char *name);

static inline void argument_echo(sqlite3_context *call, sqlite3_value *argument) {
  if (argument) sqlite3_result_value(call, argument);
}
