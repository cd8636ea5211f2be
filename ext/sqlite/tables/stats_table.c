/* secsort_stats: the counters of the connection's last job. */
#include "sqlite/host/module.h"
#include "sqlite/tables/tables.h"

enum { STATS_STAGE, STATS_NAME, STATS_VALUE };

typedef struct {
  sqlite3_vtab_cursor base;
  size_t row;
  uint64_t counters[COUNTER_COUNT];
} StatsCursor;

static int stats_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                         sqlite3_vtab **table, char **error) {
  (void)db, (void)argc, (void)argv;
  return module_connect_function(connection, "stage TEXT, name TEXT, value INTEGER",
                                 sizeof(FunctionTable), table, error);
}

static int stats_best_index(sqlite3_vtab *table, sqlite3_index_info *index) {
  (void)table;
  index->estimatedCost = COUNTER_COUNT;
  index->estimatedRows = COUNTER_COUNT;
  return SQLITE_OK;
}

static int stats_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
  (void)table;
  return (*cursor = module_allocate(sizeof(StatsCursor))) ? SQLITE_OK : SQLITE_NOMEM;
}

static int stats_filter(sqlite3_vtab_cursor *base, int given, const char *plan, int argc,
                        sqlite3_value **argv) {
  (void)given, (void)plan, (void)argc, (void)argv;
  StatsCursor *cursor = (StatsCursor *)base;
  Connection *connection = ((FunctionTable *)base->pVtab)->connection;
  cursor->row = connection->has_run ? 0 : COUNTER_COUNT;
  stats_copy(connection);
  memcpy(cursor->counters, connection->counters, sizeof cursor->counters);
  return SQLITE_OK;
}

static int stats_next(sqlite3_vtab_cursor *base) {
  ((StatsCursor *)base)->row++;
  return SQLITE_OK;
}

static int stats_eof(sqlite3_vtab_cursor *base) {
  return ((StatsCursor *)base)->row == COUNTER_COUNT;
}

#define COUNTER_LABELS(identifier, stage, name) {stage, name},

static int stats_column(sqlite3_vtab_cursor *base, sqlite3_context *call, int column) {
  static const char *const labels[][2] = {COUNTERS(COUNTER_LABELS)};
  const StatsCursor *cursor = (StatsCursor *)base;
  if (column == STATS_VALUE)
    sqlite3_result_int64(call, (sqlite3_int64)cursor->counters[cursor->row]);
  else
    sqlite3_result_text(call, labels[cursor->row][column], -1, SQLITE_STATIC);
  return SQLITE_OK;
}

static int stats_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = (sqlite3_int64)((StatsCursor *)base)->row + 1;
  return SQLITE_OK;
}

const sqlite3_module stats_table_module = {
    .xConnect = stats_connect,
    .xBestIndex = stats_best_index,
    .xDisconnect = module_free_table,
    .xDestroy = module_free_table,
    .xOpen = stats_open,
    .xClose = module_free_cursor,
    .xFilter = stats_filter,
    .xNext = stats_next,
    .xEof = stats_eof,
    .xColumn = stats_column,
    .xRowid = stats_rowid,
};
