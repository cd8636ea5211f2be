/* The life cycle of secsort, secsort_file and secsort_read as tables.
 *
 * SQLite fixes a table's columns when it connects, so the source is opened once for those and again
 * for each scan, which checks that they still hold. A pipe is opened only once: its first scan
 * takes the query that found its columns. A table that exists already must connect even if its
 * source cannot be read, or it could not be dropped: it then has one column, and refuses scans. */
#pragma once

#include "sqlite/host/arguments.h"
#include "sqlite/host/module.h"
#include "sqlite/tables/declaration.h"

typedef struct {
  Table head;
  Declaration declared;
  sqlite3_vtab_cursor *opening; /* the newest cursor, until any is filtered or closed */

  /* The function form has none of these. The texts are from sqlite3_malloc. */
  char *name, *source, *options, *columns;
  char *own_schema; /* the only one that a stored table may read; NULL in temp */
  char *refusal;    /* why it could not be read when it connected */
  bool read_once;
  Query *unread; /* of a pipe, until a scan takes it */
} CreatedTable;

/* xCreate and xConnect; xDisconnect and xDestroy. */
int created_table_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                          sqlite3_vtab **base, char **error);
int created_table_disconnect(sqlite3_vtab *base);

/* Each gives a planned query for one scan, or else sets the table's error and returns its code. */
int created_table_query(CreatedTable *table, Query **query);
int function_query(CreatedTable *table, const Arguments *arguments, Query **query);
