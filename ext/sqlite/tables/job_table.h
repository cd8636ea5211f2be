/* The table behind secsort and secsort_file, as job_table.c and its planner both see it. */
#ifndef SECSORT_SQLITE_TABLES_JOB_TABLE_H
#define SECSORT_SQLITE_TABLES_JOB_TABLE_H

#include "sqlite/tables/results.h"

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

typedef struct {
  sqlite3_vtab base;
  Connection *connection;
  Use use;
  ResultLayout layout; /* packed in the function form */
  int key_columns, visible_columns;
  int n_column, part_column;

  /* Of a table that was created; all from sqlite3_malloc. */
  char *name, *source, *options;
  char *own_schema; /* the only one that a stored table may read; NULL in temp */
  char *declaration;
  char *refusal; /* why it cannot be read */
  bool stream;   /* its input can be read once, by `unread`, which had to open it for its columns */
  Query *unread;

  struct JobCursor *opening; /* the newest cursor, until any is filtered or closed */
} JobTable;

/* What xBestIndex settled, and the values that go with it. */
typedef struct {
  Shortcuts shortcuts;
  uint64_t sought_columns; /* bits */
  sqlite3_value **sought_values;
} ScanPlan;

int job_table_best_index(sqlite3_vtab *base, sqlite3_index_info *index);

/* Takes xFilter's idxNum, idxStr and `argv`. */
ScanPlan read_scan_plan(int flags, const char *text, sqlite3_value **argv);

#endif
