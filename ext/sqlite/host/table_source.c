/* Reads a source through SQL. Rows arrive as the arguments of an aggregate, which costs half as
 * much as stepping to each, and keeps the order of a source that has an ORDER BY. */
#include "sqlite/host/table_source.h"

#include "base/text.h"
#include "source/row_feed.h"
#include "sqlite/host/sql_text.h"

#include <stdio.h>

#define ROW_SINK_TYPE "secsort_row_sink"

bool table_source_parse(Session *session, const char *text, TableSource *source) {
  *source = (TableSource){0};
  if (sql_is_query(text)) {
    source->query =
        arena_string(&session->context, &session->arena, text, sql_statement_size(text));
    return source->query != NULL;
  }
  /* A dot is part of the name unless a schema stands before it. */
  const char *dot = strchr(text + quoted_size(text, strlen(text)), '.');
  if (dot) {
    const char *schema = sql_unquote(session, text, (size_t)(dot - text));
    if (!schema) return false;
    if (sqlite3_txn_state(session->db, schema) >= 0) source->schema = schema;
    if (source->schema) text = dot + 1;
  }
  source->name = sql_unquote(session, text, strlen(text));
  return source->name != NULL;
}

bool table_source_is_in_schema(Session *session, const TableSource *source) {
  sqlite3_stmt *listed = session_prepare(session,
                                         "SELECT 1 FROM \"%w\".sqlite_schema WHERE type IN "
                                         "('table', 'view') AND name = %Q COLLATE NOCASE",
                                         source->schema, source->name);
  const char *found = session_first_text(session, listed);
  if (found && *found) return true;
  return fail(
      &session->context,
      "no such table: %s.%s; a stored table reads only its own database, so create any other "
      "in temp",
      source->schema, source->name);
}

/* Inside FROM, nothing but a query parses. A table is read in its own order, whichever index
 * covers the wanted columns, as ties keep that order. */
static void append_source_query(sqlite3_str *sql, const TableSource *source) {
  sqlite3_str_appendall(sql, "SELECT * FROM ");
  if (source->query) sqlite3_str_appendf(sql, "(%s\n)", source->query);
  if (source->schema) sqlite3_str_appendf(sql, "\"%w\".", source->schema);
  if (source->own_index)
    sqlite3_str_appendf(sql, "\"%w\" INDEXED BY \"%w\"", source->name, source->own_index);
  else if (source->name)
    sqlite3_str_appendf(sql, "\"%w\" NOT INDEXED", source->name);
}

static sqlite3_stmt *prepare_built_sql(Session *session, sqlite3_str *sql) {
  const char *text = session_finish_text(session, sql);
  return text ? session_prepare(session, "%s", text) : NULL;
}

static bool copy_column_specs(Session *session, sqlite3_stmt *query, Source *columns) {
  Context *context = &session->context;
  int column_count = sqlite3_column_count(query);
  ColumnSpec *specs = arena_zeroed(context, &session->arena, (size_t)column_count * sizeof *specs);
  for (int i = 0; specs && i < column_count; i++) {
    const char *name = sqlite3_column_name(query, i);
    const char *type = sqlite3_column_decltype(query, i);
    if (!name) return session_out_of_memory(session);
    specs[i].name = arena_string(context, &session->arena, name, strlen(name));
    if (type) specs[i].declared_type = arena_string(context, &session->arena, type, strlen(type));
  }
  columns->columns = specs;
  columns->column_count = (size_t)column_count;
  return !failed(context);
}

/* With a NULL column, whether it is a table at all. */
static bool table_has_column(sqlite3 *db, const TableSource *source, const char *column) {
  return sqlite3_table_column_metadata(db, source->schema, source->name, column, NULL, NULL, NULL,
                                       NULL, NULL) == SQLITE_OK;
}

/* NOT INDEXED does not bind a WITHOUT ROWID table. */
static bool find_own_index(Session *session, TableSource *source) {
  if (!source->name || table_has_column(session->db, source, "_rowid_") ||
      !table_has_column(session->db, source, NULL))
    return true;
  sqlite3_stmt *key = session_prepare(
      session, "SELECT name FROM temp.pragma_index_list(%Q, %Q) WHERE origin = 'pk'", source->name,
      source->schema);
  const char *name = session_first_text(session, key);
  if (name && *name) source->own_index = name;
  return name != NULL;
}

/* Adds what a name that no table has was probably meant as. */
static bool advise_on_name(Session *session, const char *name) {
  char *message = session->context.message;
  if (!name || strncmp(message, "no such table", strlen("no such table")) != 0) return false;
  const char *advice = strpbrk(name, " \t\n(;") ? "; give a table, a view or one whole SELECT"
                       : strpbrk(name, "./")    ? "; a file is read by secsort_file"
                                                : "";
  size_t size = strlen(message);
  snprintf(message + size, sizeof session->context.message - size, "%s", advice);
  return false;
}

static bool describe_table(Session *session, TableSource *source, Source *columns) {
  sqlite3_str *sql = sqlite3_str_new(NULL);
  append_source_query(sql, source);
  sqlite3_stmt *query = prepare_built_sql(session, sql);
  if (!query) return advise_on_name(session, source->name);
  bool described = sqlite3_bind_parameter_count(query)
                       ? fail(&session->context, "the source has a parameter, which nothing can "
                                                 "bind; put its value in the text with quote()")
                       : copy_column_specs(session, query, columns);
  sqlite3_finalize(query);
  return described && find_own_index(session, source);
}

/* It reaches the aggregate as a bound pointer, which no other SQL can supply. */
typedef struct {
  Source source;
  Session *session;
  const TableSource *table;
  const WantedColumn *wanted;
  RowFeed feed;
  Cell *cells; /* one row */
} TableScan;

static void sink_step(sqlite3_context *call, int argc, sqlite3_value **argv) {
  TableScan **held = sqlite3_aggregate_context(call, sizeof(TableScan *));
  if (UNLIKELY(!held)) {
    sqlite3_result_error_nomem(call);
    return;
  }
  if (UNLIKELY(!*held) && !(argc && (*held = sqlite3_value_pointer(argv[0], ROW_SINK_TYPE)))) {
    sqlite3_result_error(call, "secsort: " SINK_FUNCTION " is for secsort's own use", -1);
    return;
  }
  TableScan *sink = *held;
  bool taken = true;
  for (int i = 1; i < argc; i++) taken &= cell_from_value(argv[i], &sink->cells[i - 1]);
  if (UNLIKELY(!taken)) session_out_of_memory(sink->session);
  if (UNLIKELY(!taken || !row_feed_add(&sink->feed, sink->cells)))
    sqlite3_result_error_code(call, SQLITE_ERROR);
}

static void sink_final(sqlite3_context *call) { (void)call; }

const Function sink_function = {.step = sink_step, .final = sink_final};

/* Columns go by position, as a query's own names for them need not be usable. */
static sqlite3_stmt *prepare_scan(const TableScan *scan, bool into_sink) {
  sqlite3_str *sql = sqlite3_str_new(NULL);
  sqlite3_str_appendall(sql, "WITH \"secsort source\"(c0");
  for (unsigned i = 1; i < scan->source.column_count; i++) sqlite3_str_appendf(sql, ",c%u", i);
  sqlite3_str_appendall(sql, ") AS (");
  append_source_query(sql, scan->table);
  sqlite3_str_appendall(sql, into_sink ? ") SELECT " SINK_FUNCTION "(?1," : ") SELECT ");
  for (size_t i = 0; i < scan->feed.width; i++)
    sqlite3_str_appendf(sql, i ? ",c%u" : "c%u", scan->wanted[i].source);
  sqlite3_str_appendf(sql, "%s FROM \"secsort source\"", into_sink ? ")" : "");
  return prepare_built_sql(scan->session, sql);
}

static bool sink_present_row(TableScan *sink, sqlite3_stmt *scan) {
  for (int i = 0; i < sqlite3_column_count(scan); i++)
    if (!cell_from_value(sqlite3_column_value(scan, i), &sink->cells[i]))
      return session_out_of_memory(sink->session);
  return row_feed_add(&sink->feed, sink->cells);
}

static bool start_table_scan(Source *source, const WantedColumn *wanted, size_t wanted_count,
                             const Consumer *consumer) {
  TableScan *scan = (TableScan *)source;
  Context *context = &scan->session->context;
  scan->wanted = wanted;
  scan->feed = (RowFeed){.context = context, .consumer = consumer, .width = wanted_count};
  scan->cells = arena_zeroed(context, &scan->session->arena, wanted_count * sizeof(Cell));
  progress_begin(&context->progress, "map", 0);
  return scan->cells != NULL;
}

/* SQLite runs an aggregate to its end in one step, so this hands on every row. */
static bool advance_table_scan(Source *source) {
  TableScan *scan = (TableScan *)source;
  /* Rows wider than a function's arguments are stepped through instead. */
  int most_arguments = sqlite3_limit(scan->session->db, SQLITE_LIMIT_FUNCTION_ARG, -1);
  bool into_sink = scan->feed.width < (size_t)most_arguments;
  sqlite3_stmt *rows = prepare_scan(scan, into_sink);
  if (!rows) return false;
  if (into_sink) sqlite3_bind_pointer(rows, 1, scan, ROW_SINK_TYPE, NULL);
  int code = sqlite3_step(rows);
  while (code == SQLITE_ROW && (into_sink || sink_present_row(scan, rows)))
    code = sqlite3_step(rows);
  if (code != SQLITE_DONE) session_fail(scan->session, code);
  sqlite3_finalize(rows);
  row_feed_finish(&scan->feed);
  return false;
}

static void stop_table_scan(Source *source) { row_feed_stop(&((TableScan *)source)->feed); }

Source *table_source_open(Session *session, TableSource *table) {
  TableScan *scan = arena_zeroed(&session->context, &session->arena, sizeof *scan);
  if (!scan) return NULL;
  scan->source = (Source){.start = start_table_scan,
                          .advance = advance_table_scan,
                          .stop = stop_table_scan,
                          .free = stop_table_scan};
  scan->session = session;
  scan->table = table;
  return describe_table(session, table, &scan->source) ? &scan->source : NULL;
}
