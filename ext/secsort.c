/* The entry points, and the tables of everything that they register. */
#include "secsort.h"

#include "sqlite/functions/functions.h"
#include "sqlite/host/calculator.h"
#include "sqlite/host/collations.h"
#include "sqlite/host/connection.h"
#include "sqlite/host/table_scan.h"
#include "sqlite/tables/idle.h"
#include "sqlite/tables/tables.h"

SQLITE_EXTENSION_INIT1

enum {
  OLDEST_SQLITE = 3040000,
  PURE_FUNCTION = SQLITE_INNOCUOUS | SQLITE_DETERMINISTIC,
  LIST_FUNCTION = PURE_FUNCTION | SQLITE_SUBTYPE | SQLITE_RESULT_SUBTYPE
};

static const struct {
  const char *name;
  int flags;
  const Function *function;
} registered_functions[] = {
    /* SQLite picks the one for the database's encoding, which tells it what BINARY means. */
    {"secsort_group", SQLITE_UTF8 | LIST_FUNCTION, &group_function},
    {"secsort_group", SQLITE_UTF16 | LIST_FUNCTION, &group_function_utf16},
    {"secsort_number", SQLITE_UTF8 | PURE_FUNCTION, &number_function},
    {"secsort_time", SQLITE_UTF8 | PURE_FUNCTION, &time_function},
    {"secsort_partition", SQLITE_UTF8 | PURE_FUNCTION, &partition_function},
    {"secsort_version", SQLITE_UTF8 | PURE_FUNCTION, &version_function},
    {SINK_FUNCTION, SQLITE_UTF8 | SQLITE_DIRECTONLY, &sink_function},
    {RESULT_FUNCTION, SQLITE_UTF8 | SQLITE_DIRECTONLY, &result_function},
};

static const struct {
  const char *name;
  SqlCollation *compare;
} registered_collations[] = {
    {"secsort_numeric", numeric_collation},
    {"secsort_natural", natural_collation},
    {"secsort_natural_nocase", natural_nocase_collation},
};

static const struct {
  const char *name;
  const sqlite3_module *module;
  bool takes_paths;
} registered_modules[] = {
    {"secsort", &job_table_module, false},
    {"secsort_file", &job_table_module, true},
    {"secsort_write", &write_table_module, true},
    {"secsort_file_write", &write_table_module, true},
    {"secsort_read", &read_table_module, true},
    {"secsort_stats", &stats_table_module, false},
    {"secsort_describe", &describe_table_module, true},
    {TEXTS_TABLE, &texts_table_module, false},
    {INPUTS_TABLE, &inputs_table_module, false},
};

/* SQLite will not replace a function or a collation while a statement runs, as one does under a
 * second load_extension(). Those of the first load then stay, and serve as well. */
static int unless_loaded_before(int code) { return code == SQLITE_BUSY ? SQLITE_OK : code; }

static int register_function(Connection *connection, const char *name, int flags,
                             const Function *function) {
  sqlite3 *db = connection->db;
  if (function->scalar)
    return sqlite3_create_function(db, name, -1, flags, NULL, function->scalar, NULL, NULL);
  connection->references++;
  return sqlite3_create_window_function(db, name, -1, flags, connection, function->step,
                                        function->final, function->value, function->inverse,
                                        release_connection);
}

static int register_functions(Connection *connection) {
  sqlite3 *db = connection->db;
  int code = SQLITE_OK;
  for (size_t i = 0; i < COUNT_OF(registered_functions) && code == SQLITE_OK; i++)
    code = unless_loaded_before(register_function(connection, registered_functions[i].name,
                                                  registered_functions[i].flags,
                                                  registered_functions[i].function));
  for (size_t i = 0; i < COUNT_OF(registered_collations) && code == SQLITE_OK; i++)
    code = unless_loaded_before(sqlite3_create_collation(
        db, registered_collations[i].name, SQLITE_UTF8, NULL, registered_collations[i].compare));
  return code;
}

static int register_modules(Connection *connection) {
  sqlite3 *db = connection->db;
  int code = SQLITE_OK;
  for (size_t i = 0; i < COUNT_OF(registered_modules) && code == SQLITE_OK; i++) {
    if (registered_modules[i].takes_paths && !connection->files) continue;
    connection->references++;
    code = sqlite3_create_module_v2(db, registered_modules[i].name, registered_modules[i].module,
                                    connection, release_connection);
  }
  return code;
}

static int register_all(sqlite3 *db, char **error, const sqlite3_api_routines *api, bool files) {
#ifdef SQLITE_CORE
  (void)api;
#else
  /* Set once: other threads may be reading it, and another SQLite's would break their calls. */
  sqlite3_mutex *lock = api->mutex_alloc ? api->mutex_alloc(SQLITE_MUTEX_STATIC_MAIN) : NULL;
  if (lock) api->mutex_enter(lock);
  if (!sqlite3_api) sqlite3_api = api;
  if (lock) api->mutex_leave(lock);
  if (sqlite3_api != api) {
    if (error)
      *error = api->mprintf("secsort: another copy of SQLite in this process has loaded this file; "
                            "load a copy of the file");
    return SQLITE_ERROR;
  }
#endif
  if (sqlite3_libversion_number() < OLDEST_SQLITE) {
    if (error)
      *error = sqlite3_mprintf("secsort: needs SQLite 3.40 or later, not %s", sqlite3_libversion());
    return SQLITE_ERROR;
  }
  Connection *connection = sqlite3_malloc64(sizeof *connection);
  if (!connection) return SQLITE_NOMEM;
  *connection = (Connection){.db = db, .references = 1, .files = files};
  int code = register_functions(connection);
  if (code == SQLITE_OK) code = register_modules(connection);
  release_connection(connection);
  if (code != SQLITE_OK && error) *error = sqlite3_mprintf("secsort: %s", sqlite3_errstr(code));
  return code;
}

#define ENTRY_POINT __attribute__((visibility("default")))

ENTRY_POINT int sqlite3_secsort_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
  return register_all(db, error, api, true);
}

ENTRY_POINT int sqlite3_secsort_nofiles_init(sqlite3 *db, char **error,
                                             const sqlite3_api_routines *api) {
  return register_all(db, error, api, false);
}
