/* secsort_describe: a row for each column of a file, and the options that say how it is read. */
#include "source/describe.h"
#include "sqlite/host/arguments.h"
#include "sqlite/host/module.h"
#include "sqlite/tables/query.h"
#include "sqlite/tables/tables.h"

enum { DESCRIBED_NAME, DESCRIBED_KIND, DESCRIBED_EXAMPLE, DESCRIBED_OPTIONS, DESCRIBED_COUNT };
enum { DESCRIBE_PATH, DESCRIBE_GIVEN, DESCRIBE_ARGUMENT_COUNT };

typedef struct {
  Cursor at;
  Arguments arguments;
  Query *query; /* its arena holds the description */
  Description description;
} DescribeCursor;

static int describe_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                            sqlite3_vtab **base, char **error) {
  (void)db;
  const char *columns =
      "name TEXT, kind TEXT, example TEXT, options TEXT, path HIDDEN, given HIDDEN";
  int code = module_connect_function(connection, columns, sizeof(DescribeCursor), base, error);
  /* A stored table, which could lend an innocent name to a reader of files, gets no use. */
  if (code == SQLITE_OK && module_is_function(argc, argv)) ((Table *)*base)->use = USE_FILE;
  return code;
}

static int describe_best_index(sqlite3_vtab *table, sqlite3_index_info *index) {
  (void)table;
  return plan_arguments(index, DESCRIBED_COUNT, DESCRIBE_ARGUMENT_COUNT);
}

static int describe_close(sqlite3_vtab_cursor *base) {
  DescribeCursor *cursor = (DescribeCursor *)base;
  query_free(cursor->query);
  arguments_free(&cursor->arguments);
  return module_free_cursor(base);
}

static bool describe_arguments(DescribeCursor *cursor) {
  Query *query = cursor->query;
  Session *session = &query->session;
  Context *context = &session->context;
  const char *path = argument_text(session, cursor->arguments.values[DESCRIBE_PATH], "path");
  const char *given = argument_text(session, cursor->arguments.values[DESCRIBE_GIVEN], NULL);
  const char *const *protected_paths = session_protected_paths(session);
  if (failed(context) || !query_parse(query, path, given)) return false;
  if (!plan_header_names(context, &query->options)) return false;
  context_configure(context, &(RunOptions){.threads = 1, .memory = MEMORY_LEAST});
  Source *reader = reader_open(context, path, &query->options.file, protected_paths);
  if (reader)
    describe_file(context, &session->arena, reader, &query->options.file, given,
                  &cursor->description);
  source_free(reader);
  return !failed(context);
}

static int describe_next(sqlite3_vtab_cursor *base) {
  DescribeCursor *cursor = (DescribeCursor *)base;
  cursor->at.has_row = (size_t)cursor->at.rowid++ < cursor->description.column_count;
  return SQLITE_OK;
}

static int describe_filter(sqlite3_vtab_cursor *base, int given, const char *plan, int argc,
                           sqlite3_value **argv) {
  (void)plan, (void)argc;
  DescribeCursor *cursor = (DescribeCursor *)base;
  const Table *table = (Table *)base->pVtab;
  if (!table->use)
    return module_fail(base->pVtab, "secsort: secsort_describe cannot be a stored table");
  query_free(cursor->query);
  cursor->description.column_count = 0;
  cursor->at.rowid = 0;
  cursor->query = query_new(table->connection, table->use);
  if (!cursor->query || !arguments_take(&cursor->arguments, given, argv)) return SQLITE_NOMEM;
  if (describe_arguments(cursor)) return describe_next(base);
  return session_report(&cursor->query->session, &base->pVtab->zErrMsg);
}

static int describe_column(sqlite3_vtab_cursor *base, sqlite3_context *call, int column) {
  const DescribeCursor *cursor = (DescribeCursor *)base;
  const DescribedColumn *row = &cursor->description.columns[cursor->at.rowid - 1];
  const char *texts[] = {row->name, row->kind, row->example, row->options};
  if (column < DESCRIBED_COUNT)
    sqlite3_result_text(call, texts[column], -1, SQLITE_TRANSIENT);
  else
    argument_echo(call, cursor->arguments.values[column - DESCRIBED_COUNT]);
  return SQLITE_OK;
}

const sqlite3_module describe_table_module = {
    .xConnect = describe_connect,
    .xBestIndex = describe_best_index,
    MODULE_DEFAULTS(module_free_table),
    .xClose = describe_close,
    .xFilter = describe_filter,
    .xNext = describe_next,
    .xColumn = describe_column,
};
