/* What the virtual tables have in common: CREATE VIRTUAL TABLE's arguments, the rules for a table
 * that a database stores, and declaring columns. `argc` and `argv` are xConnect's. */
#ifndef SECSORT_SQLITE_TABLES_MODULE_H
#define SECSORT_SQLITE_TABLES_MODULE_H

#include "job/options.h"
#include "sqlite/host/connection.h"
#include "sqlite/host/session.h"

extern const sqlite3_module job_table_module;   /* secsort, secsort_file */
extern const sqlite3_module write_table_module; /* secsort_write, secsort_file_write */
extern const sqlite3_module read_table_module;
extern const sqlite3_module stats_table_module;
extern const sqlite3_module texts_table_module; /* feeds texts to SQLite's sorter */

#define TEXTS_TABLE "secsort_internal_texts"

/* The first argument without its quotes, and the others as one text for options_parse. Both last
 * as long as the session. */
bool module_arguments(Session *session, int argc, const char *const *argv, const char **source,
                      const char **options);

/* Whether the table is outside `temp`, so that a stranger may have written its arguments. */
bool module_is_stored(const char *const *argv);

/* Whether this is xCreate, as near as can be told. */
bool module_is_being_created(Session *session, const char *const *argv);

/* Fails for a stored table, saying that one which does `what` ("reads a file") belongs in temp. */
bool module_require_temp(Session *session, const char *const *argv, const char *what);

/* Whether this is the module's own table-valued function, not a table that someone created. */
bool module_is_function(int argc, const char *const *argv);

/* Fails for a pipe that a table has begun to read before. */
bool module_refuse_second_read(Session *session, const char *path);

/* The column's affinity as a type name that is safe to declare: "" for none. */
const char *affinity_name(const char *declared_type);

/* Declares the table, as direct-only. Takes `columns`, a list such as `"a" TEXT, b HIDDEN`. */
bool module_declare(Session *session, sqlite3_str *columns);

/* What xCreate or xConnect returns once its session has failed. CREATE VIRTUAL TABLE gets the
 * error. A table that exists already must connect, or it could not be dropped: it gets one column,
 * the result is SQLITE_OK, and `*refusal` is the message for xFilter to give. Free that with
 * sqlite3_free. */
int module_refuse(Session *session, const char *const *argv, char **refusal, char **error);

/* Gives a copy of such a message as the table's error. */
int module_repeat_refusal(sqlite3_vtab *table, const char *refusal);

/* Zeroed, from sqlite3_malloc. */
void *module_allocate(size_t size);

/* xConnect for a table that is only a function. `*table` is `size` bytes, and starts as a
 * FunctionTable. */
typedef struct {
  sqlite3_vtab base;
  Connection *connection;
} FunctionTable;

int module_connect_function(Connection *connection, const char *columns, size_t size,
                            sqlite3_vtab **table, char **error);

/* xDisconnect and xClose for what holds nothing of its own. */
int module_free_table(sqlite3_vtab *table);
int module_free_cursor(sqlite3_vtab_cursor *cursor);

#endif
