/* secsort and secsort_file, each as a table-valued function and as a module. */
#include "sqlite/tables/planner.h"
#include "sqlite/tables/tables.h"

typedef struct {
  sqlite3_vtab_cursor base;
  Arguments arguments;
  Results *results;
  sqlite3_int64 changes; /* that the connection had made when the job ran */
} JobCursor;

static int job_table_open(sqlite3_vtab *base, sqlite3_vtab_cursor **opened) {
  JobCursor *cursor = module_allocate(sizeof *cursor);
  if (!cursor) return SQLITE_NOMEM;
  ((CreatedTable *)base)->opening = &cursor->base;
  *opened = &cursor->base;
  return SQLITE_OK;
}

/* For each run of a correlated subquery, and each branch of an OR, SQLite opens a new cursor and
 * then closes the old. The results pass from one to the other, unless the database has changed. */
static int job_table_close(sqlite3_vtab_cursor *base) {
  JobCursor *cursor = (JobCursor *)base;
  CreatedTable *table = (CreatedTable *)base->pVtab;
  JobCursor *heir = (JobCursor *)table->opening;
  table->opening = NULL;
  if (heir && heir != cursor &&
      cursor->changes == sqlite3_total_changes64(table->head.connection->db)) {
    *heir = *cursor;
  } else {
    results_free(cursor->results);
    arguments_free(&cursor->arguments);
  }
  return module_free_cursor(base);
}

static int report_cursor_failure(JobCursor *cursor) {
  cursor->results->row = NULL;
  return session_report(&cursor->results->query->session, &cursor->base.pVtab->zErrMsg);
}

static int run_job(JobCursor *cursor, const Shortcuts *shortcuts) {
  CreatedTable *table = (CreatedTable *)cursor->base.pVtab;
  results_free(cursor->results);
  cursor->results = NULL;
  Query *query = NULL;
  int code = table->declared.packed ? function_query(table, &cursor->arguments, &query)
                                    : created_table_query(table, &query);
  if (code != SQLITE_OK) return code;
  cursor->results = results_new(query, &table->declared);
  if (!cursor->results) return SQLITE_NOMEM;
  cursor->changes = sqlite3_total_changes64(query->session.db);
  return results_load(cursor->results, shortcuts) ? SQLITE_OK : report_cursor_failure(cursor);
}

static int job_table_filter(sqlite3_vtab_cursor *base, int flags, const char *text, int argc,
                            sqlite3_value **argv) {
  JobCursor *cursor = (JobCursor *)base;
  CreatedTable *table = (CreatedTable *)base->pVtab;
  table->opening = NULL;
  ScanPlan plan = read_scan_plan(flags, text, argc ? argv : NULL);
  bool same_job = cursor->results && arguments_unchanged(&cursor->arguments, flags, argv);
  if (!same_job || !results_suffice(cursor->results, &plan.shortcuts)) {
    if (same_job) plan.shortcuts.first_key = NULL; /* one key was not enough */
    if (!arguments_take(&cursor->arguments, flags, argv)) return SQLITE_NOMEM;
    int code = run_job(cursor, &plan.shortcuts);
    if (code != SQLITE_OK) return code;
  }
  return results_start(cursor->results, plan.sought_columns, plan.sought_values)
             ? SQLITE_OK
             : report_cursor_failure(cursor);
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
  const JobCursor *cursor = (JobCursor *)base;
  const CreatedTable *table = (CreatedTable *)base->pVtab;
  Results *results = cursor->results;
  Cell cell;
  bool is_json = false;
  if (column == table->declared.n_column) {
    sqlite3_result_int64(call, (sqlite3_int64)results->row->n);
  } else if (column == table->declared.part_column) {
    sqlite3_result_int64(call, results->row->part);
  } else if (column >= table->declared.visible_count) {
    argument_echo(call, cursor->arguments.values[column - FUNCTION_SOURCE]);
  } else if (results_cell(results, (size_t)column, &cell, &is_json)) {
    result_cell(call, &cell);
    if (is_json) sqlite3_result_subtype(call, SUBTYPE_JSON);
  } else {
    return session_report(&results->query->session, &base->pVtab->zErrMsg);
  }
  return SQLITE_OK;
}

/* A rowid is the row's number among all results, which a job that left keys out does not know.
 * SQLite gives no warning that it will ask, and seldom does: the whole job is then run up to this
 * row. */
static int move_to_whole_job(JobCursor *cursor) {
  SoughtKey sought = cursor->results->sought;
  uint64_t remaining = cursor->results->rowid;
  int code = run_job(cursor, &(Shortcuts){cursor->results->used_values, UINT64_MAX, NULL});
  if (code != SQLITE_OK) return code;
  Results *results = cursor->results;
  bool going = results_start(results, 0, NULL);
  while (going && results->row) {
    if (may_be_sought_key(&sought, results->row->cells)) remaining--;
    if (!remaining) break;
    going = results_next(results);
  }
  if (going && !results->row)
    going = fail(&results->query->session.context, "the source changed while it was being read");
  return going ? SQLITE_OK : report_cursor_failure(cursor);
}

static int job_table_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  JobCursor *cursor = (JobCursor *)base;
  int code = cursor->results->filtered ? move_to_whole_job(cursor) : SQLITE_OK;
  *rowid = code == SQLITE_OK ? (sqlite3_int64)cursor->results->rowid : 0;
  return code;
}

const sqlite3_module job_table_module = {
    .xCreate = created_table_connect,
    .xConnect = created_table_connect,
    .xBestIndex = plan_job_scan,
    .xDisconnect = created_table_disconnect,
    .xDestroy = created_table_disconnect,
    .xOpen = job_table_open,
    .xClose = job_table_close,
    .xFilter = job_table_filter,
    .xNext = job_table_next,
    .xEof = job_table_eof,
    .xColumn = job_table_column,
    .xRowid = job_table_rowid,
};
