/* secsort and secsort_file, each as a table-valued function and as a module. */
#include "sqlite/tables/job_table.h"

#include "sqlite/tables/arguments.h"
#include "sqlite/tables/module.h"

typedef struct JobCursor {
  sqlite3_vtab_cursor base;
  Arguments arguments;
  Results *results;
  sqlite3_int64 changes; /* that the connection had made when the job ran */
} JobCursor;

static bool confine_to_own_schema(const JobTable *table, Query *query) {
  const char *argv[] = {use_name(table->use), table->own_schema, table->name};
  const RunOptions *run = &query->options.run;
  if (query->table.query) return module_require_temp(&query->session, argv, "runs a SELECT");
  if (run->temp || run->progress)
    return module_require_temp(&query->session, argv, run->temp ? "has temp=" : "has progress");
  /* A database may later be attached under any name, so only `main` can stand for it. */
  const char *schema = query->table.schema;
  if (schema &&
      (sqlite3_stricmp(schema, "main") != 0 || (sqlite3_stricmp(table->own_schema, "main") != 0 &&
                                                module_is_being_created(&query->session, argv))))
    return fail(&query->session.context,
                "a stored table reads only its own database; name its source without '%s.', or "
                "create it in temp",
                schema);
  query->table.schema = table->own_schema;
  return table_source_is_in_schema(&query->session, &query->table);
}

static bool plan_created_table(const JobTable *table, Query *query) {
  return query_parse(query, table->source, table->options) &&
         (!table->own_schema || confine_to_own_schema(table, query)) &&
         query_plan_columns(query, table->source);
}

/* Among the first `cell_count` of a result's cells. */
static size_t count_namesakes(const Query *query, size_t cell_count, const char *name) {
  size_t namesakes = 0;
  for (size_t i = 0; i < cell_count; i++)
    namesakes += sqlite3_stricmp(query_result_column(query, i)->name, name) == 0;
  return namesakes;
}

static const char *result_affinity(const Query *query, size_t cell) {
  if (cell >= query->plan.shape.key_count && !query->plan.listing.rows) return "TEXT";
  const char *type = query_result_column(query, cell)->declared_type;
  return !type && query->use == USE_FILE ? "TEXT" : affinity_name(type);
}

/* The hidden column's place, unless a visible one has its name. */
static int declare_hidden(const Query *query, sqlite3_str *columns, const char *name, int *place) {
  if (count_namesakes(query, query_cell_count(query), name)) return NO_SUCH_COLUMN;
  sqlite3_str_appendf(columns, "%s%s INTEGER HIDDEN", *place ? ", " : "", name);
  return (*place)++;
}

/* The list for CREATE TABLE, from sqlite3_malloc. Also sets where the table's columns are. */
static char *lay_out_columns(JobTable *table, const Query *query) {
  sqlite3_str *columns = sqlite3_str_new(NULL);
  int place = 0;
  for (size_t cell = 0; cell < query_cell_count(query); cell++, place++) {
    const char *name = query_result_column(query, cell)->name;
    const char *affinity = result_affinity(query, cell);
    unsigned namesakes = (unsigned)count_namesakes(query, cell, name);
    sqlite3_str_appendf(columns, "%s\"%w", place ? ", " : "", name);
    if (namesakes) sqlite3_str_appendf(columns, ":%u", namesakes);
    sqlite3_str_appendf(columns, "\" %s", affinity);
    if (cell < SOUGHT_COLUMNS_MAX && strcmp(affinity, "TEXT") == 0)
      table->layout.text_columns |= 1ULL << cell;
  }
  table->key_columns = (int)query->plan.shape.key_count;
  table->visible_columns = place;
  table->n_column = declare_hidden(query, columns, "n", &place);
  table->part_column = declare_hidden(query, columns, "part", &place);
  return sqlite3_str_finish(columns);
}

static bool declare_columns(Session *session, const char *declaration) {
  if (!declaration) return session_out_of_memory(session);
  sqlite3_str *columns = sqlite3_str_new(NULL);
  sqlite3_str_appendall(columns, declaration);
  return module_declare(session, columns);
}

static bool connect_created_table(JobTable *table, Query *query, int argc,
                                  const char *const *argv) {
  Session *session = &query->session;
  const char *source = NULL;
  const char *options = NULL;
  if ((table->use == USE_FILE && !module_require_temp(session, argv, "reads a file")) ||
      !module_arguments(session, argc, argv, &source, &options))
    return false;
  table->name = sqlite3_mprintf("%s", argv[2]);
  table->source = sqlite3_mprintf("%s", source);
  table->options = sqlite3_mprintf("%s", options);
  if (!table->name || !table->source || !table->options ||
      (module_is_stored(argv) && !(table->own_schema = sqlite3_mprintf("%s", argv[1]))))
    return session_out_of_memory(session);
  /* SQLite connects again when it reloads the schema, and by then a pipe has lost its start. */
  if (table->use == USE_FILE && !module_is_being_created(session, argv) &&
      path_is_stream(&session->context, source))
    return module_refuse_second_read(session, source);
  if (failed(&session->context) || !plan_created_table(table, query)) return false;
  /* A host may register its collations after it has opened the database. */
  if (module_is_being_created(session, argv) && !query_check_collations(query)) return false;
  if (!query_cell_count(query))
    return fail(&session->context, "key=() and value=() leave the table no columns; name some");
  table->stream = query->stream;
  table->declaration = lay_out_columns(table, query);
  return declare_columns(session, table->declaration);
}

static bool connect_function(JobTable *table, Session *session) {
  bool files = table->use == USE_FILE;
  table->layout = (ResultLayout){.packed = true, .text_columns = files};
  table->visible_columns = FUNCTION_SOURCE;
  table->n_column = FUNCTION_N;
  table->part_column = FUNCTION_PART;
  sqlite3_str *columns = sqlite3_str_new(NULL);
  sqlite3_str_appendf(columns,
                      "key %s, value, %s HIDDEN, options HIDDEN, \"surplus argument\" HIDDEN, "
                      "n INTEGER HIDDEN, part INTEGER HIDDEN",
                      files ? "TEXT" : "", source_argument_name(table->use));
  return module_declare(session, columns);
}

static int job_table_disconnect(sqlite3_vtab *base) {
  JobTable *table = (JobTable *)base;
  query_free(table->unread);
  char *texts[] = {table->name,       table->source,      table->options,
                   table->own_schema, table->declaration, table->refusal};
  for (size_t i = 0; i < COUNT_OF(texts); i++) sqlite3_free(texts[i]);
  return module_free_table(base);
}

static int job_table_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                             sqlite3_vtab **base, char **error) {
  (void)db;
  JobTable *table = module_allocate(sizeof *table);
  if (!table) return SQLITE_NOMEM;
  table->connection = connection;
  table->use = sqlite3_stricmp(argv[0], use_name(USE_FILE)) == 0 ? USE_FILE : USE_TABLE;
  Query *query = query_new(connection, table->use);
  int code = query ? SQLITE_OK : SQLITE_NOMEM;
  if (query && !(module_is_function(argc, argv) ? connect_function(table, &query->session)
                                                : connect_created_table(table, query, argc, argv)))
    code = module_refuse(&query->session, argv, &table->refusal, error);
  if (table->stream && !table->refusal)
    table->unread = query;
  else
    query_free(query);
  if (code == SQLITE_OK)
    *base = &table->base;
  else
    job_table_disconnect(&table->base);
  return code;
}

static int job_table_open(sqlite3_vtab *base, sqlite3_vtab_cursor **opened) {
  JobCursor *cursor = module_allocate(sizeof *cursor);
  if (!cursor) return SQLITE_NOMEM;
  ((JobTable *)base)->opening = cursor;
  *opened = &cursor->base;
  return SQLITE_OK;
}

/* For each run of a correlated subquery, and each branch of an OR, SQLite opens a new cursor and
 * then closes the old. The results pass from one to the other, unless the database has changed. */
static int job_table_close(sqlite3_vtab_cursor *base) {
  JobCursor *cursor = (JobCursor *)base;
  JobTable *table = (JobTable *)base->pVtab;
  JobCursor *heir = table->opening;
  table->opening = NULL;
  if (heir && heir != cursor && cursor->changes == sqlite3_total_changes64(table->connection->db)) {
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

static bool plan_function_call(Query *query, const Arguments *arguments) {
  Session *session = &query->session;
  const char *source =
      argument_text(session, arguments->values[0], source_argument_name(query->use));
  const char *options = argument_text(session, arguments->values[1], NULL);
  if (arguments->values[2])
    return fail(&session->context, "the options go in one text, as in %s(%s, 'desc, limit=3')",
                use_name(query->use), source_argument_name(query->use));
  return source && options && query_parse(query, source, options) && query_plan(query, source);
}

/* SQLite keeps the columns that the table had when it connected. */
static bool plan_table_again(const JobTable *table, Query *query) {
  Context *context = &query->session.context;
  if (table->stream) return module_refuse_second_read(&query->session, table->source);
  if (!plan_created_table(table, query) || !query_check_collations(query)) return false;
  if (table->refusal)
    return fail(context,
                "%s was first used while %s could not be read; open the database again, or drop it "
                "and create it again",
                table->name, table->source);
  JobTable present = {0};
  char *declaration = lay_out_columns(&present, query);
  if (!declaration) return session_out_of_memory(&query->session);
  bool same = strcmp(declaration, table->declaration) == 0;
  sqlite3_free(declaration);
  return same || fail(context, "the columns of %s have changed; drop %s and create it again",
                      table->source, table->name);
}

static int run_job(JobCursor *cursor, const Shortcuts *shortcuts) {
  JobTable *table = (JobTable *)cursor->base.pVtab;
  results_free(cursor->results);
  Query *query = table->unread ? table->unread : query_new(table->connection, table->use);
  bool planned = query == table->unread;
  table->unread = NULL;
  cursor->results = query ? results_new(query, table->layout) : NULL;
  if (!cursor->results) return SQLITE_NOMEM;
  cursor->changes = sqlite3_total_changes64(table->connection->db);
  planned = planned || (table->layout.packed ? plan_function_call(query, &cursor->arguments)
                                             : plan_table_again(table, query));
  return planned && results_load(cursor->results, shortcuts) ? SQLITE_OK
                                                             : report_cursor_failure(cursor);
}

static int job_table_filter(sqlite3_vtab_cursor *base, int flags, const char *text, int argc,
                            sqlite3_value **argv) {
  JobCursor *cursor = (JobCursor *)base;
  JobTable *table = (JobTable *)base->pVtab;
  table->opening = NULL;
  /* The source of a table may be back by now, and planning says if it is not. */
  if (table->refusal && (table->use == USE_FILE || !table->options))
    return module_repeat_refusal(&table->base, table->refusal);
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
  const JobTable *table = (JobTable *)base->pVtab;
  Results *results = cursor->results;
  Cell cell;
  bool is_json = false;
  if (column == table->n_column) {
    sqlite3_result_int64(call, (sqlite3_int64)results->row->n);
  } else if (column == table->part_column) {
    sqlite3_result_int64(call, results->row->part);
  } else if (column >= table->visible_columns) {
    argument_echo(call, cursor->arguments.values[column - FUNCTION_SOURCE]);
  } else if (results_cell(results, (size_t)column, &cell, &is_json)) {
    result_cell(call, &cell);
    if (is_json) sqlite3_result_subtype(call, SUBTYPE_JSON);
  } else {
    return session_report(&results->query->session, &base->pVtab->zErrMsg);
  }
  return SQLITE_OK;
}

/* A rowid is the row's place among all results, which a job that left keys out does not know.
 * SQLite gives no warning that it will ask, and seldom does: the whole job is then run up to this
 * row. */
static int move_to_whole_job(JobCursor *cursor) {
  SoughtKey sought = cursor->results->sought;
  uint64_t place = cursor->results->place;
  int code = run_job(cursor, &(Shortcuts){cursor->results->used_values, UINT64_MAX, NULL});
  if (code != SQLITE_OK) return code;
  Results *results = cursor->results;
  bool going = results_start(results, 0, NULL);
  while (going && results->row && (!may_be_sought_key(&sought, results->row->cells) || --place))
    going = results_next(results);
  if (going && !results->row)
    going = fail(&results->query->session.context, "the source changed while it was being read");
  return going ? SQLITE_OK : report_cursor_failure(cursor);
}

static int job_table_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  JobCursor *cursor = (JobCursor *)base;
  int code = cursor->results->filtered ? move_to_whole_job(cursor) : SQLITE_OK;
  *rowid = code == SQLITE_OK ? (sqlite3_int64)cursor->results->place : 0;
  return code;
}

const sqlite3_module job_table_module = {
    .xCreate = job_table_connect,
    .xConnect = job_table_connect,
    .xBestIndex = job_table_best_index,
    .xDisconnect = job_table_disconnect,
    .xDestroy = job_table_disconnect,
    .xOpen = job_table_open,
    .xClose = job_table_close,
    .xFilter = job_table_filter,
    .xNext = job_table_next,
    .xEof = job_table_eof,
    .xColumn = job_table_column,
    .xRowid = job_table_rowid,
};
