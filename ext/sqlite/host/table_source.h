/* A table, a view or a SELECT that a job reads: its columns, and how SQL names it. */
#pragma once

#include "source/file_options.h"
#include "source/source.h"
#include "sqlite/host/session.h"
#include "value/affinity.h"

/* Its texts last as long as the session. */
typedef struct {
  Session *session;
  const char *query;            /* NULL for a table or a view */
  const char *schema, *name;    /* `schema` is NULL if none was given */
  bool shows_types;             /* its declared types will become those of a table's columns */
  sqlite3_value *const *values; /* for the query's parameters */
  int value_count;
  bool is_virtual;

  /* Set by table_describe. A statement that reads it is `with`, and then `SELECT ... FROM from`. */
  ColumnSpec *columns;
  size_t column_count;
  const char *with, *from;
  const char *in_own_order; /* after `from`, it keeps SQLite from reading an index instead */
  bool is_table;
  const char *rowid;     /* as SQL; NULL if there is none that SQL can name */
  const char *own_order; /* terms for ORDER BY; NULL but for a table */
} TableSource;

bool table_parse(Session *session, const char *text, TableSource *table);

/* Fails unless the schema lists it, since SQLite would take the name of any table-valued function
 * too. Sets `is_virtual`. */
bool table_find_in_schema(TableSource *table);

bool table_describe(TableSource *table);

/* The column as SQL. */
const char *table_column(const TableSource *table, size_t column);

/* What SQL converts a value to before comparing it with the column: none, TEXT or NUMERIC. */
Affinity table_affinity(const TableSource *table, size_t column);

/* A statement's own parameters are numbered from 1 after the query's. */
static inline int table_parameter(const TableSource *table, int own) {
  return table->value_count + own;
}

/* Binds the query's parameters. */
bool table_bind_values(const TableSource *table, sqlite3_stmt *statement);
