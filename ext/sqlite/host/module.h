/* What every virtual table needs: declaring columns, and allocating tables and cursors. */
#pragma once

#include "job/options.h"
#include "sqlite/host/connection.h"

/* The places in xConnect's `argv`. */
enum { MODULE_NAME, MODULE_SCHEMA, MODULE_TABLE, MODULE_SOURCE, MODULE_OPTIONS };

/* Every table starts with this. */
typedef struct {
  sqlite3_vtab base;
  Connection *connection;
  Use use;
  size_t cursor_size;
} Table;

/* Every cursor starts with this. */
typedef struct {
  sqlite3_vtab_cursor base;
  sqlite3_int64 rowid;
  bool has_row;
} Cursor;

/* The way in that xConnect's module is. */
Use use_of_module(const char *const *argv);

/* Whether this is the module's own table-valued function, not a table that someone created. */
bool module_is_function(int argc, const char *const *argv);

/* Declares the table from a list such as `"a" TEXT, b HIDDEN`. Unless it is innocuous, a stored
 * view or trigger may not use it. */
int module_declare(sqlite3 *db, const char *columns, bool is_innocuous);

/* xConnect for a table that is only a function. */
int module_connect_function(Connection *connection, const char *columns, size_t cursor_size,
                            sqlite3_vtab **table, char **error);

/* Gives a copy of the message as the table's error, and returns the result code. */
int module_fail(sqlite3_vtab *table, const char *message);

/* Zeroed memory of SQLite's, aligned for vectors, whereas SQLite promises only 8 bytes. */
void *module_allocate(size_t size);
/* Accepts NULL. */
void module_release(void *block);

int module_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor);
int module_eof(sqlite3_vtab_cursor *cursor);
int module_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid);

/* The members of a sqlite3_module that most tables share. */
#define MODULE_DEFAULTS(disconnect)                                                                \
  .xDisconnect = (disconnect), .xDestroy = (disconnect), .xOpen = module_open, .xEof = module_eof, \
  .xRowid = module_rowid

/* xDisconnect and xClose for what holds nothing of its own. */
int module_free_table(sqlite3_vtab *table);
int module_free_cursor(sqlite3_vtab_cursor *cursor);
