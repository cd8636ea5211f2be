/* The callbacks and steps that all of secsort's virtual tables share. */
#include "sqlite/host/module.h"

Use use_of_module(const char *const *argv) {
  Use use = USE_TABLE;
  while (sqlite3_stricmp(argv[MODULE_NAME], use_name(use)) != 0) use <<= 1;
  return use;
}

bool module_is_function(int argc, const char *const *argv) {
  return argc == MODULE_SOURCE && sqlite3_stricmp(argv[MODULE_TABLE], argv[MODULE_NAME]) == 0;
}

int module_declare(sqlite3 *db, const char *columns, bool is_innocuous) {
  char *sql = sqlite3_mprintf("CREATE TABLE x(%s)", columns);
  int code = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
  sqlite3_free(sql);
  /* SQLite gives an interrupt here the code of a lasting error. */
  if (code == SQLITE_ERROR && strcmp(sqlite3_errmsg(db), sqlite3_errstr(SQLITE_INTERRUPT)) == 0)
    return SQLITE_INTERRUPT;
  if (code != SQLITE_OK) return code;
  return sqlite3_vtab_config(db, is_innocuous ? SQLITE_VTAB_INNOCUOUS : SQLITE_VTAB_DIRECTONLY);
}

int module_fail(sqlite3_vtab *table, const char *message) {
  sqlite3_free(table->zErrMsg);
  table->zErrMsg = sqlite3_mprintf("%s", message);
  return table->zErrMsg ? SQLITE_ERROR : SQLITE_NOMEM;
}

/* The byte before the block says how far it is from the start of SQLite's. */
void *module_allocate(size_t size) {
  enum { ALIGNMENT = 16 };
  uint8_t *start = sqlite3_malloc64(size + ALIGNMENT);
  if (!start) return NULL;
  uint8_t *block = start + ALIGNMENT - (uintptr_t)start % ALIGNMENT;
  block[-1] = (uint8_t)(block - start);
  return memset(block, 0, size);
}

void module_release(void *block) {
  uint8_t *bytes = block;
  if (bytes) sqlite3_free(bytes - bytes[-1]);
}

int module_connect_function(Connection *connection, const char *columns, size_t cursor_size,
                            sqlite3_vtab **table, char **error) {
  int code = module_declare(connection->db, columns, false);
  /* An interrupt can land here, and SQLite would say only that the constructor failed. */
  if (code == SQLITE_ERROR || code == SQLITE_INTERRUPT)
    *error = sqlite3_mprintf("secsort: %s", sqlite3_errmsg(connection->db));
  if (code != SQLITE_OK) return code;
  Table *function = module_allocate(sizeof *function);
  if (!function) return SQLITE_NOMEM;
  *function = (Table){.connection = connection, .cursor_size = cursor_size};
  *table = &function->base;
  return SQLITE_OK;
}

int module_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
  *cursor = module_allocate(((Table *)table)->cursor_size);
  return *cursor ? SQLITE_OK : SQLITE_NOMEM;
}

int module_eof(sqlite3_vtab_cursor *cursor) { return !((Cursor *)cursor)->has_row; }

int module_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
  *rowid = ((Cursor *)cursor)->rowid;
  return SQLITE_OK;
}

int module_free_table(sqlite3_vtab *table) {
  sqlite3_free(table->zErrMsg);
  module_release(table);
  return SQLITE_OK;
}

int module_free_cursor(sqlite3_vtab_cursor *cursor) {
  module_release(cursor);
  return SQLITE_OK;
}
