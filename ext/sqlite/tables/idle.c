/* Each idle job has a sentinel: a statement that names the source and reads nothing. SQLite
 * prepares it again after any change of schema, function, collation or authorizer, and so tells us
 * that the job's plan is out of date. */
#include "sqlite/tables/idle.h"

#include "sqlite/functions/aggregator.h"

/* Some hosts finalize every statement of a connection themselves before they close it. SQLite then
 * calls this, as the destructor of a pointer that is bound to the sentinel. */
static void lose_sentinel(void *results) { ((Results *)results)->sentinel = NULL; }

static void post_sentinel(Results *results) {
  Session *session = &results->query->session;
  Connection *connection = results->query->connection;
  const TableSource *table = &results->query->table;
  stats_keep_connected(connection, session);
  if (!spares_open(&session->context)) return;
  int own = table_parameter(table, 1);
  results->sentinel = session_keep(
      session, session_try(session, "%sSELECT CASE WHEN ?%d THEN (SELECT 1 FROM %s) END",
                           table->with, own, table->from));
  if (results->sentinel)
    sqlite3_bind_pointer(results->sentinel, own, results, "secsort_sentinel", lose_sentinel);
}

static bool plan_is_current(const Results *results) {
  if (!results->sentinel) return false;
  int code = sqlite3_step(results->sentinel);
  sqlite3_reset(results->sentinel);
  return code == SQLITE_ROW &&
         !sqlite3_stmt_status(results->sentinel, SQLITE_STMTSTATUS_REPREPARE, false);
}

static void free_idle_job(Results *results) {
  if (results && !results->sentinel) session_forget_statements(&results->query->session);
  results_free(results);
}

/* Removes the plan's entry, or else the oldest, and puts one without a job first. */
static IdleJob bring_to_front(Connection *connection, uint64_t serial) {
  size_t i = 0;
  while (i < IDLE_JOBS_MOST - 1 && connection->idle[i].serial != serial) i++;
  IdleJob removed = connection->idle[i];
  memmove(connection->idle + 1, connection->idle, i * sizeof(IdleJob));
  connection->idle[0] = (IdleJob){.serial = serial};
  return removed;
}

int idle_job_take(CreatedTable *table, const ScanPlan *scan, int given, sqlite3_value **argv,
                  Results **results) {
  if (use_reads_files(table->head.use)) return results_new(table, scan, given, argv, results);
  IdleJob idle = bring_to_front(table->head.connection, scan->serial);
  bool has_run_before = idle.serial == scan->serial;
  if (has_run_before && idle.results &&
      arguments_unchanged(&idle.results->arguments, CALL_VALUES, given, argv) &&
      plan_is_current(idle.results)) {
    *results = idle.results;
    Query *query = idle.results->query;
    session_renew(&query->session);
    context_configure(&query->session.context, &query->options.run);
    return SQLITE_OK;
  }
  free_idle_job(idle.results);
  int code = results_new(table, scan, given, argv, results);
  if (code == SQLITE_OK && has_run_before && !query_plan_ages((*results)->query))
    post_sentinel(*results);
  return code;
}

/* A statement that reads secsort_stats would keep it from being disconnected. */
void idle_job_leave(Connection *connection, Results *results) {
  if (!results) return;
  results_clear(results);
  if (!results->sentinel || failed(&results->query->session.context) ||
      !connection->stats_is_connected || connection->a_source_reads_stats) {
    results_free(results);
    return;
  }
  IdleJob removed = bring_to_front(connection, results->serial);
  connection->idle[0].results = results;
  free_idle_job(removed.results);
}

void idle_jobs_drop(Connection *connection) {
  connection->stats_is_connected = false;
  for (size_t i = 0; i < IDLE_JOBS_MOST; i++) {
    Results *results = connection->idle[i].results;
    connection->idle[i].results = NULL;
    free_idle_job(results);
  }
}

void release_connection(void *data) {
  Connection *connection = data;
  if (--connection->references) return;
  idle_aggregators_drop(connection);
  while (connection->known_tables) {
    KnownTable *known = connection->known_tables;
    connection->known_tables = known->next;
    module_release(known);
  }
  sqlite3_free(connection);
}
