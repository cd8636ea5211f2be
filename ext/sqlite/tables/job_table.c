/* secsort and secsort_file, each as a table-valued function and as a module. */
#include "sqlite/host/explain.h"
#include "sqlite/tables/idle.h"
#include "sqlite/tables/tables.h"

typedef struct {
  sqlite3_vtab_cursor base;
  Results *results;
  bool inherited; /* the results came from another cursor, and no scan has checked them */
} JobCursor;

static int job_table_open(sqlite3_vtab *base, sqlite3_vtab_cursor **opened) {
  *opened = ((CreatedTable *)base)->opening = module_allocate(sizeof(JobCursor));
  return *opened ? SQLITE_OK : SQLITE_NOMEM;
}

/* For each run of a correlated subquery, and each branch of an OR, SQLite opens a new cursor and
 * then closes the old. The results pass from one to the other. */
static int job_table_close(sqlite3_vtab_cursor *base) {
  JobCursor *cursor = (JobCursor *)base;
  CreatedTable *table = (CreatedTable *)base->pVtab;
  JobCursor *heir = (JobCursor *)table->opening;
  table->opening = NULL;
  if (heir && heir != cursor) {
    heir->results = cursor->results;
    heir->inherited = true;
  } else {
    idle_job_leave(table->head.connection, cursor->results);
  }
  return module_free_cursor(base);
}

/* The old cursor may have been another statement's, which the host happened to reset just then. Its
 * results do no harm unless the database has changed since. A statement that writes changes the
 * database itself, and must go on seeing the same results. */
static bool inheritance_holds(const Results *results, const ScanPlan *scan) {
  sqlite3 *db = results->query->session.db;
  if (scan->serial == results->serial) return true;
  if (scan->used_values & ~results->used_values) return false;
  return results->changes == sqlite3_total_changes64(db) || writer_is_running(db);
}

static int report_cursor_failure(JobCursor *cursor) {
  cursor->results->row = NULL;
  return session_report(&cursor->results->query->session, &cursor->base.pVtab->zErrMsg);
}

/* Leaves the cursor with a job that is planned for this call, and has its values. */
static int find_job_for_call(JobCursor *cursor, const ScanPlan *scan, int given,
                             sqlite3_value **argv) {
  CreatedTable *table = (CreatedTable *)cursor->base.pVtab;
  Results *results = cursor->results;
  if (results && (failed(&results->query->session.context) ||
                  (cursor->inherited && !inheritance_holds(results, scan)) ||
                  !arguments_unchanged(&results->arguments, CALL_VALUES, given, argv) ||
                  given != results->arguments.given)) {
    results_free(results);
    cursor->results = NULL;
  }
  cursor->inherited = false;
  int code =
      cursor->results ? SQLITE_OK : idle_job_take(table, scan, given, argv, &cursor->results);
  results = cursor->results;
  if (code != SQLITE_OK || !results->query->table.value_count) return code;
  if (arguments_unchanged(&results->arguments, ARGUMENTS_MAX, given, argv)) return SQLITE_OK;
  results_clear(results);
  if (!arguments_take(&results->arguments, given, argv))
    session_out_of_memory(&results->query->session);
  return query_bind(results->query, &results->arguments, CALL_VALUES)
             ? SQLITE_OK
             : report_cursor_failure(cursor);
}

static int job_table_filter(sqlite3_vtab_cursor *base, int given, const char *text, int argc,
                            sqlite3_value **argv) {
  JobCursor *cursor = (JobCursor *)base;
  ((CreatedTable *)base->pVtab)->opening = NULL;
  ScanPlan scan;
  read_scan_plan(&scan, given, text, argc, argv);
  int code = find_job_for_call(cursor, &scan, given, argv);
  if (code != SQLITE_OK) return code;
  return results_start(cursor->results, &scan) ? SQLITE_OK : report_cursor_failure(cursor);
}

static int job_table_next(sqlite3_vtab_cursor *base) {
  JobCursor *cursor = (JobCursor *)base;
  return results_next(cursor->results) ? SQLITE_OK : report_cursor_failure(cursor);
}

static int job_table_eof(sqlite3_vtab_cursor *base) {
  const Results *results = ((JobCursor *)base)->results;
  return !results || !results->row;
}

static int job_table_column(sqlite3_vtab_cursor *base, sqlite3_context *call, int column) {
  Results *results = ((JobCursor *)base)->results;
  const Declaration *declared = &results->declared;
  Cell cell;
  bool is_json = false;
  if (column == declared->n_column) {
    sqlite3_result_int64(call, (sqlite3_int64)results->row->n);
  } else if (column == declared->part_column) {
    sqlite3_result_int64(call, results->row->part);
  } else if (column >= declared->visible_count) {
    argument_echo(call, results->arguments.values[column - FUNCTION_SOURCE]);
  } else if (declared_cell(results->query, declared, results->row, (size_t)column, &results->json,
                           &cell, &is_json)) {
    result_cell(call, &cell);
    if (is_json) sqlite3_result_subtype(call, SUBTYPE_JSON);
  } else {
    return session_report(&results->query->session, &base->pVtab->zErrMsg);
  }
  return SQLITE_OK;
}

static int job_table_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  JobCursor *cursor = (JobCursor *)base;
  uint64_t number = 0;
  if (!results_rowid(cursor->results, &number)) return report_cursor_failure(cursor);
  *rowid = (sqlite3_int64)number;
  return SQLITE_OK;
}

const sqlite3_module job_table_module = {
    .xCreate = created_table_connect,
    .xConnect = created_table_connect,
    .xBestIndex = plan_job_scan,
    .xDisconnect = created_table_disconnect,
    .xDestroy = created_table_destroy,
    .xOpen = job_table_open,
    .xClose = job_table_close,
    .xFilter = job_table_filter,
    .xNext = job_table_next,
    .xEof = job_table_eof,
    .xColumn = job_table_column,
    .xRowid = job_table_rowid,
};
