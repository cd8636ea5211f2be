/* What every virtual table needs: declaring columns, and allocating tables and cursors. */
#pragma once

#include "sqlite/host/connection.h"

/* The places in xConnect's `argv`. */
enum { MODULE_NAME, MODULE_SCHEMA, MODULE_TABLE, MODULE_SOURCE, MODULE_OPTIONS };

/* Every table starts with this. */
typedef struct {
  sqlite3_vtab base;
  Connection *connection;
} FunctionTable;

/* Whether this is the module's own table-valued function, not a table that someone created. */
bool module_is_function(int argc, const char *const *argv);

/* Declares the table, as direct-only, from a list such as `"a" TEXT, b HIDDEN`. */
int module_declare(sqlite3 *db, const char *columns);

/* xConnect for a table that is only a function. `*table` is `size` bytes. */
int module_connect_function(Connection *connection, const char *columns, size_t size,
                            sqlite3_vtab **table, char **error);

/* Gives a copy of the message as the table's error, and returns the result code. */
int module_fail(sqlite3_vtab *table, const char *message);

/* Zeroed, from sqlite3_malloc. */
void *module_allocate(size_t size);

/* xDisconnect and xClose for what holds nothing of its own. */
int module_free_table(sqlite3_vtab *table);
int module_free_cursor(sqlite3_vtab_cursor *cursor);
