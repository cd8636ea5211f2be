/* secsort_stats: the counters of the connection's last job. */
#include "sqlite/functions/aggregator.h"
#include "sqlite/host/module.h"
#include "sqlite/tables/idle.h"
#include "sqlite/tables/tables.h"

enum { STATS_STAGE, STATS_NAME, STATS_VALUE };

typedef struct {
  Cursor at;
  uint64_t counters[COUNTER_COUNT];
} StatsCursor;

static int stats_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                         sqlite3_vtab **table, char **error) {
  (void)db, (void)argc, (void)argv;
  int code = module_connect_function(connection, "stage TEXT, name TEXT, value INTEGER",
                                     sizeof(StatsCursor), table, error);
  /* After a second load, SQLite lets go of the old module before it disconnects this table. */
  if (code == SQLITE_OK) ((Connection *)connection)->references++;
  return code;
}

static int stats_disconnect(sqlite3_vtab *table) {
  Connection *connection = ((Table *)table)->connection;
  idle_jobs_drop(connection);
  idle_aggregators_drop(connection);
  release_connection(connection);
  return module_free_table(table);
}

static int stats_best_index(sqlite3_vtab *table, sqlite3_index_info *index) {
  Connection *connection = ((Table *)table)->connection;
  connection->stats_is_connected = true;
  connection->a_source_reads_stats |= connection->depth > 0;
  index->estimatedCost = COUNTER_COUNT;
  index->estimatedRows = COUNTER_COUNT;
  return SQLITE_OK;
}

static int stats_filter(sqlite3_vtab_cursor *base, int given, const char *plan, int argc,
                        sqlite3_value **argv) {
  (void)given, (void)plan, (void)argc, (void)argv;
  StatsCursor *cursor = (StatsCursor *)base;
  Connection *connection = ((Table *)base->pVtab)->connection;
  cursor->at.rowid = 1;
  cursor->at.has_row = connection->has_run;
  stats_copy(connection);
  memcpy(cursor->counters, connection->counters, sizeof cursor->counters);
  return SQLITE_OK;
}

static int stats_next(sqlite3_vtab_cursor *base) {
  Cursor *cursor = (Cursor *)base;
  cursor->has_row = cursor->rowid++ < COUNTER_COUNT;
  return SQLITE_OK;
}

#define COUNTER_LABELS(identifier, stage, name) {stage, name},

static int stats_column(sqlite3_vtab_cursor *base, sqlite3_context *call, int column) {
  static const char *const labels[][2] = {COUNTERS(COUNTER_LABELS)};
  const StatsCursor *cursor = (StatsCursor *)base;
  if (column == STATS_VALUE)
    sqlite3_result_int64(call, (sqlite3_int64)cursor->counters[cursor->at.rowid - 1]);
  else
    sqlite3_result_text(call, labels[cursor->at.rowid - 1][column], -1, SQLITE_STATIC);
  return SQLITE_OK;
}

const sqlite3_module stats_table_module = {
    .xConnect = stats_connect,
    .xBestIndex = stats_best_index,
    MODULE_DEFAULTS(stats_disconnect),
    .xClose = module_free_cursor,
    .xFilter = stats_filter,
    .xNext = stats_next,
    .xColumn = stats_column,
};
