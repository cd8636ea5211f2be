/* secsort_write and secsort_file_write: run a job into files, and return one row of counts. */
#include "sqlite/host/arguments.h"
#include "sqlite/host/module.h"
#include "sqlite/tables/query.h"
#include "sqlite/tables/tables.h"

#define WRITTEN_COLUMNS "rows_read, bad_rows, groups, rows_written, bytes_written"

static const Counter written_counters[] = {COUNT_ROWS_READ, COUNT_BAD_ROWS, COUNT_GROUPS,
                                           COUNT_LINES_WRITTEN, COUNT_BYTES_WRITTEN};

enum { WRITTEN_COUNT = COUNT_OF(written_counters) };
enum { WRITE_SOURCE, WRITE_DEST, WRITE_OPTIONS, WRITE_VALUES };

typedef struct {
  Cursor at;
  Arguments arguments;
  bool written;
  uint64_t counts[WRITTEN_COUNT];
} WriteCursor;

static int write_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                         sqlite3_vtab **base, char **error) {
  (void)db;
  Use use = use_of_module(argv);
  sqlite3_str *list = sqlite3_str_new(NULL);
  sqlite3_str_appendf(list, WRITTEN_COLUMNS ", %s HIDDEN, dest HIDDEN, options HIDDEN",
                      source_argument_name(use));
  declare_source_values(list);
  char *columns = sqlite3_str_finish(list);
  int code = columns
                 ? module_connect_function(connection, columns, sizeof(WriteCursor), base, error)
                 : SQLITE_NOMEM;
  sqlite3_free(columns);
  /* A stored table, which could lend an innocent name to a writer, gets no use. */
  if (code == SQLITE_OK && module_is_function(argc, argv)) ((Table *)*base)->use = use;
  return code;
}

static int write_best_index(sqlite3_vtab *table, sqlite3_index_info *index) {
  (void)table;
  index->estimatedRows = 1;
  return plan_arguments(index, WRITTEN_COUNT, ARGUMENTS_MAX);
}

static int write_close(sqlite3_vtab_cursor *base) {
  arguments_free(&((WriteCursor *)base)->arguments);
  return module_free_cursor(base);
}

static bool write_planned_job(Query *query, Destination *destination) {
  Session *session = &query->session;
  size_t cell_count = query_cell_count(query);
  const char **names =
      arena_zeroed(&session->context, &session->arena, (cell_count + 1) * sizeof *names);
  if (!names) return false;
  for (size_t i = 0; i < cell_count; i++) names[i] = query_result_column(query, i)->name;
  return query_load(query, NULL) && job_write(query->job, destination, names) &&
         destination_commit(destination);
}

static bool write_job(Query *query, sqlite3_value *const *arguments) {
  Session *session = &query->session;
  const char *source =
      argument_text(session, arguments[WRITE_SOURCE], source_argument_name(query->use));
  const char *path = argument_text(session, arguments[WRITE_DEST], "destination");
  const char *options = argument_text(session, arguments[WRITE_OPTIONS], NULL);
  const char *const *protected_paths = session_protected_paths(session);
  if (failed(&session->context) || !query_parse(query, source, options)) return false;
  if (!options_settle_output(&session->context, &query->options, path)) return false;
  DestinationOptions where = {path, query->options.parts, query->options.overwrite, protected_paths,
                              query->options.output};
  Destination *destination = destination_open(&session->context, &where);
  bool written = destination && query_plan(query, source) && write_planned_job(query, destination);
  query_end_job(query); /* its threads may still be writing */
  destination_close(destination);
  return written;
}

static int write_filter(sqlite3_vtab_cursor *base, int given, const char *plan, int argc,
                        sqlite3_value **argv) {
  (void)plan, (void)argc;
  WriteCursor *cursor = (WriteCursor *)base;
  const Table *table = (Table *)base->pVtab;
  if (!table->use) return module_fail(base->pVtab, "secsort: a writer cannot be a stored table");
  cursor->at.has_row = true;
  cursor->at.rowid = 1;
  /* A join asks again for each outer row. */
  if (cursor->written && arguments_unchanged(&cursor->arguments, ARGUMENTS_MAX, given, argv))
    return SQLITE_OK;
  cursor->written = false;
  if (!arguments_take(&cursor->arguments, given, argv)) return SQLITE_NOMEM;
  Query *query = query_new(table->connection, table->use);
  if (!query) return SQLITE_NOMEM;
  cursor->written = query_bind(query, &cursor->arguments, WRITE_VALUES) &&
                    write_job(query, cursor->arguments.values);
  int code = cursor->written ? SQLITE_OK : session_report(&query->session, &base->pVtab->zErrMsg);
  for (size_t i = 0; i < WRITTEN_COUNT; i++)
    cursor->counts[i] = query->session.context.counters[written_counters[i]];
  query_free(query);
  return code;
}

static int write_next(sqlite3_vtab_cursor *base) {
  ((Cursor *)base)->has_row = false;
  return SQLITE_OK;
}

static int write_column(sqlite3_vtab_cursor *base, sqlite3_context *call, int column) {
  const WriteCursor *cursor = (WriteCursor *)base;
  if (column < WRITTEN_COUNT)
    sqlite3_result_int64(call, (sqlite3_int64)cursor->counts[column]);
  else
    argument_echo(call, cursor->arguments.values[column - WRITTEN_COUNT]);
  return SQLITE_OK;
}

const sqlite3_module write_table_module = {
    .xConnect = write_connect,
    .xBestIndex = write_best_index,
    MODULE_DEFAULTS(module_free_table),
    .xClose = write_close,
    .xFilter = write_filter,
    .xNext = write_next,
    .xColumn = write_column,
};
