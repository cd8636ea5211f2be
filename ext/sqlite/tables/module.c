/* Creating and connecting virtual tables, under the rule that a stored one is a stranger's. */
#include "sqlite/tables/module.h"

#include "sqlite/host/sql_text.h"

enum { MODULE_NAME, MODULE_SCHEMA, MODULE_TABLE, MODULE_SOURCE, MODULE_OPTIONS };

bool module_arguments(Session *session, int argc, const char *const *argv, const char **source,
                      const char **options) {
  if (argc <= MODULE_SOURCE)
    return fail(&session->context, "what to read comes first: USING %s(source, options...)",
                argv[MODULE_NAME]);
  size_t size = 1;
  for (int i = MODULE_OPTIONS; i < argc; i++) size += strlen(argv[i]) + 1;
  char *joined = arena_zeroed(&session->context, &session->arena, size);
  *source = sql_unquote(session, argv[MODULE_SOURCE], strlen(argv[MODULE_SOURCE]));
  *options = joined;
  if (!joined || !*source) return false;
  for (int i = MODULE_OPTIONS; i < argc; i++) {
    /* Options may also stand in one quoted text, as they do in the function form. */
    const char *option = sql_unquote(session, argv[i], strlen(argv[i]));
    if (!option) return false;
    if (joined != *options && *option) *joined++ = ',';
    joined = stpcpy(joined, option);
  }
  return true;
}

bool module_is_stored(const char *const *argv) {
  return sqlite3_stricmp(argv[MODULE_SCHEMA], "temp") != 0;
}

bool module_require_temp(Session *session, const char *const *argv, const char *what) {
  return !module_is_stored(argv) ||
         fail(&session->context,
              "a table that %s cannot be stored in a database; create it in temp: "
              "CREATE VIRTUAL TABLE temp.%s USING %s(...)",
              what, argv[MODULE_TABLE], argv[MODULE_NAME]);
}

bool module_is_function(int argc, const char *const *argv) {
  return argc == MODULE_SOURCE && sqlite3_stricmp(argv[MODULE_TABLE], argv[MODULE_NAME]) == 0;
}

bool module_refuse_second_read(Session *session, const char *path) {
  return fail(&session->context,
              "%s was read already, and a pipe cannot be read twice; copy it to a table", path);
}

const char *affinity_name(const char *declared_type) {
  static const char *const names[] = {[AFFINITY_NONE] = "",
                                      [AFFINITY_TEXT] = "TEXT",
                                      [AFFINITY_NUMERIC] = "NUMERIC",
                                      [AFFINITY_INTEGER] = "INTEGER",
                                      [AFFINITY_REAL] = "REAL"};
  return names[affinity_of(declared_type)];
}

static int declare_direct_only(sqlite3 *db, const char *columns) {
  char *sql = columns ? sqlite3_mprintf("CREATE TABLE x(%s)", columns) : NULL;
  int code = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
  sqlite3_free(sql);
  return code == SQLITE_OK ? sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY) : code;
}

bool module_declare(Session *session, sqlite3_str *columns) {
  char *text = sqlite3_str_finish(columns);
  int code = declare_direct_only(session->db, text);
  sqlite3_free(text);
  return code == SQLITE_OK || session_fail(session, code);
}

/* A module that is also a function must use one callback for xCreate and xConnect. The first is
 * called by a running statement that writes the schema; the second while one is prepared. */
bool module_is_being_created(Session *session, const char *const *argv) {
  sqlite3 *db = session->db;
  if (sqlite3_txn_state(db, argv[MODULE_SCHEMA]) != SQLITE_TXN_WRITE) return false;
  for (sqlite3_stmt *each = sqlite3_next_stmt(db, NULL); each; each = sqlite3_next_stmt(db, each))
    if (sqlite3_stmt_busy(each) && !sqlite3_stmt_readonly(each)) return true;
  return false;
}

int module_refuse(Session *session, const char *const *argv, char **refusal, char **error) {
  int code = session_report(session, error);
  /* A lock or a lack of memory may pass, so it must not stay with the table. */
  if (code != SQLITE_ERROR || module_is_being_created(session, argv)) return code;
  code = declare_direct_only(session->db, "unavailable");
  if (code != SQLITE_OK) return code;
  *refusal = *error;
  *error = NULL;
  return SQLITE_OK;
}

int module_repeat_refusal(sqlite3_vtab *table, const char *refusal) {
  sqlite3_free(table->zErrMsg);
  table->zErrMsg = sqlite3_mprintf("%s", refusal);
  return table->zErrMsg ? SQLITE_ERROR : SQLITE_NOMEM;
}

void *module_allocate(size_t size) {
  void *block = sqlite3_malloc64(size);
  return block ? memset(block, 0, size) : NULL;
}

int module_connect_function(Connection *connection, const char *columns, size_t size,
                            sqlite3_vtab **table, char **error) {
  int code = declare_direct_only(connection->db, columns);
  /* An interrupt can land here, and SQLite would say only that the constructor failed. */
  if (code == SQLITE_ERROR || code == SQLITE_INTERRUPT)
    *error = sqlite3_mprintf("secsort: %s", sqlite3_errmsg(connection->db));
  if (code != SQLITE_OK) return code;
  FunctionTable *function = module_allocate(size);
  if (!function) return SQLITE_NOMEM;
  function->connection = connection;
  *table = &function->base;
  return SQLITE_OK;
}

int module_free_table(sqlite3_vtab *table) {
  sqlite3_free(table->zErrMsg);
  sqlite3_free(table);
  return SQLITE_OK;
}

int module_free_cursor(sqlite3_vtab_cursor *cursor) {
  sqlite3_free(cursor);
  return SQLITE_OK;
}
