/* secsort_write and secsort_file_write: run a job into files, and return one row of counts. */
#include "sqlite/host/arguments.h"
#include "sqlite/host/module.h"
#include "sqlite/tables/query.h"
#include "sqlite/tables/tables.h"

#define WRITTEN_COLUMNS "rows_read, bad_rows, groups, rows_written, bytes_written"

static const Counter written_counters[] = {COUNT_ROWS_READ, COUNT_BAD_ROWS, COUNT_GROUPS,
                                           COUNT_LINES_WRITTEN, COUNT_BYTES_WRITTEN};

enum { WRITTEN_COUNT = COUNT_OF(written_counters) };
enum { WRITE_SOURCE, WRITE_DEST, WRITE_OPTIONS, WRITE_ARGUMENT_COUNT };

typedef struct {
  FunctionTable function;
  Use use;
  bool impostor; /* a stored table, which could lend an innocent name to a writer */
} WriteTable;

typedef struct {
  sqlite3_vtab_cursor base;
  Arguments arguments;
  bool written, ended;
  uint64_t counts[WRITTEN_COUNT];
} WriteCursor;

static int write_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                         sqlite3_vtab **base, char **error) {
  (void)db;
  bool files = sqlite3_stricmp(argv[0], use_name(USE_FILE_WRITE)) == 0;
  int code = module_connect_function(
      connection,
      files ? WRITTEN_COLUMNS ", path HIDDEN, dest HIDDEN, options HIDDEN"
            : WRITTEN_COLUMNS ", source HIDDEN, dest HIDDEN, options HIDDEN",
      sizeof(WriteTable), base, error);
  if (code != SQLITE_OK) return code;
  WriteTable *table = (WriteTable *)*base;
  table->use = files ? USE_FILE_WRITE : USE_TABLE_WRITE;
  table->impostor = !module_is_function(argc, argv);
  return SQLITE_OK;
}

static int write_best_index(sqlite3_vtab *table, sqlite3_index_info *index) {
  (void)table;
  index->estimatedRows = 1;
  return plan_arguments(index, WRITTEN_COUNT, WRITE_ARGUMENT_COUNT);
}

static int write_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
  (void)table;
  return (*cursor = module_allocate(sizeof(WriteCursor))) ? SQLITE_OK : SQLITE_NOMEM;
}

static int write_close(sqlite3_vtab_cursor *base) {
  arguments_free(&((WriteCursor *)base)->arguments);
  return module_free_cursor(base);
}

/* Copies of the result's column names. NULL on failure. */
static const char *const *header_names(Query *query) {
  Session *session = &query->session;
  size_t cell_count = query_cell_count(query);
  const char **names =
      arena_zeroed(&session->context, &session->arena, (cell_count + 1) * sizeof *names);
  for (size_t i = 0; names && i < cell_count; i++) {
    const char *name = query_result_column(query, i)->name;
    names[i] = arena_string(&session->context, &session->arena, name, strlen(name));
  }
  return failed(&session->context) ? NULL : names;
}

static bool write_planned_job(Query *query, const char *source, Destination *destination) {
  if (!query_plan(query, source)) return false;
  const char *const *header = NULL;
  if (query->options.write_header && !(header = header_names(query))) return false;
  return query_load(query, NULL) && job_write(query->job, destination, header) &&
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
  DestinationOptions where = {path, query->options.parts, query->options.overwrite,
                              protected_paths};
  Destination *destination = destination_open(&session->context, &where);
  bool written = destination && write_planned_job(query, source, destination);
  query_end_job(query); /* its threads may still be writing */
  destination_close(destination);
  return written;
}

static int write_filter(sqlite3_vtab_cursor *base, int given, const char *plan, int argc,
                        sqlite3_value **argv) {
  (void)plan, (void)argc;
  WriteCursor *cursor = (WriteCursor *)base;
  WriteTable *table = (WriteTable *)base->pVtab;
  if (table->impostor)
    return module_fail(base->pVtab, "secsort: a writer cannot be a stored table");
  cursor->ended = false;
  /* A join asks again for each outer row. */
  if (cursor->written && arguments_unchanged(&cursor->arguments, given, argv)) return SQLITE_OK;
  cursor->written = false;
  if (!arguments_take(&cursor->arguments, given, argv)) return SQLITE_NOMEM;
  Query *query = query_new(table->function.connection, table->use);
  if (!query) return SQLITE_NOMEM;
  cursor->written = write_job(query, cursor->arguments.values);
  int code = cursor->written ? SQLITE_OK : session_report(&query->session, &base->pVtab->zErrMsg);
  for (size_t i = 0; i < WRITTEN_COUNT; i++)
    cursor->counts[i] = query->session.context.counters[written_counters[i]];
  query_free(query);
  return code;
}

static int write_next(sqlite3_vtab_cursor *base) {
  ((WriteCursor *)base)->ended = true;
  return SQLITE_OK;
}

static int write_eof(sqlite3_vtab_cursor *base) { return ((WriteCursor *)base)->ended; }

static int write_column(sqlite3_vtab_cursor *base, sqlite3_context *call, int column) {
  const WriteCursor *cursor = (WriteCursor *)base;
  if (column < WRITTEN_COUNT)
    sqlite3_result_int64(call, (sqlite3_int64)cursor->counts[column]);
  else
    argument_echo(call, cursor->arguments.values[column - WRITTEN_COUNT]);
  return SQLITE_OK;
}

static int write_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  (void)base;
  *rowid = 1;
  return SQLITE_OK;
}

const sqlite3_module write_table_module = {
    .xConnect = write_connect,
    .xBestIndex = write_best_index,
    .xDisconnect = module_free_table,
    .xDestroy = module_free_table,
    .xOpen = write_open,
    .xClose = write_close,
    .xFilter = write_filter,
    .xNext = write_next,
    .xEof = write_eof,
    .xColumn = write_column,
    .xRowid = write_rowid,
};
