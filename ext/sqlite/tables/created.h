/* The life cycle of secsort, secsort_file and secsort_read as tables.
 *
 * SQLite fixes a table's columns when it connects, so the source is opened once for those and again
 * for each scan, which checks that they still hold. A pipe is opened only once: its first scan
 * takes the query that found its columns. A table that exists already must connect even if its
 * source cannot be read, or it could not be dropped: it then has the columns that this connection
 * last knew it by, or else one column and no rows to give. */
#pragma once

#include "sqlite/host/module.h"
#include "sqlite/tables/declaration.h"

typedef struct {
  Table head;
  Declaration declared;
  sqlite3_vtab_cursor *opening; /* the newest cursor, until any is filtered or closed */

  /* The function form has none of these. The texts are from sqlite3_malloc. */
  char *name, *source, *options, *columns;
  char *own_schema;  /* the only one that a stored table may read; NULL in temp */
  char *refusal;     /* why it could not be read when it connected */
  bool is_innocuous; /* it is stored, and reads no virtual table, so a stored view may use it */
  bool read_once;
  Query *unread; /* of a pipe, until a scan takes it */
} CreatedTable;

/* xCreate and xConnect; xDisconnect; xDestroy. */
int created_table_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                          sqlite3_vtab **base, char **error);
int created_table_disconnect(sqlite3_vtab *base);
int created_table_destroy(sqlite3_vtab *base);

/* Gives a planned query, or else sets the table's error and returns its code. `call` is for the
 * function form, and must outlive the query. */
int created_table_query(CreatedTable *table, const Arguments *call, Query **query);
