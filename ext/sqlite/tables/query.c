/* Takes a job from its arguments to the end of its input, from a table or from files. */
#include "sqlite/tables/query.h"

#include "sqlite/host/collator.h"
#include "sqlite/tables/module.h"

Query *query_new(Connection *connection, Use use) {
  Query *query = module_allocate(sizeof *query);
  if (!query) return NULL;
  session_open(&query->session, connection->db);
  query->connection = connection;
  query->use = use;
  return query;
}

bool query_parse(Query *query, const char *source, const char *options) {
  Context *context = &query->session.context;
  if (!options_parse(context, query->use, options, strlen(options), &query->options)) return false;
  if (query->options.run.temp && !query->connection->files)
    return fail(context, "temp= takes a path, and this connection has secsort without files");
  context_configure(context, &query->options.run);
  return use_reads_files(query->use) || table_source_parse(&query->session, source, &query->table);
}

/* A source may read secsort tables in turn, and even itself, which would overflow the stack. */
static bool enter_source(Query *query) {
  return ++query->connection->depth <= SOURCE_DEPTH_MAX ||
         fail(&query->session.context,
              "sources are nested more than %d deep; one probably reads itself", SOURCE_DEPTH_MAX);
}

static bool leave_source(Query *query, bool succeeded) {
  query->connection->depth--;
  return succeeded;
}

static bool open_files(Query *query, const char *path) {
  Context *context = &query->session.context;
  const char *const *protected_paths = session_protected_paths(&query->session);
  if (!protected_paths || !plan_header_names(context, &query->options)) return false;
  query->reader = reader_open(context, path, &query->options.file, protected_paths);
  if (!query->reader) return false;
  query->stream = reader_is_stream(query->reader);
  query->columns.columns = reader_columns(query->reader);
  query->columns.column_count = reader_column_count(query->reader);
  if (query->columns.column_count) return true;
  reader_close(query->reader);
  query->reader = NULL;
  return plan_stand_in_columns(context, &query->options, &query->columns);
}

static bool find_encoding(Session *session, bool *utf16) {
  sqlite3_stmt *letter = session_prepare(session, "SELECT CAST('a' AS BLOB)");
  if (!letter) return false;
  int code = sqlite3_step(letter);
  bool found = code == SQLITE_ROW || session_fail(session, code);
  *utf16 = found && sqlite3_column_bytes(letter, 0) > 1;
  sqlite3_finalize(letter);
  return found;
}

bool query_plan_columns(Query *query, const char *source) {
  Session *session = &query->session;
  bool described =
      use_reads_files(query->use)
          ? open_files(query, source)
          : leave_source(query, enter_source(query) &&
                                    table_source_describe(session, &query->table, &query->columns));
  return described && find_encoding(session, &query->columns.utf16) &&
         plan_job(&session->context, &query->options, &query->columns, &query->plan);
}

bool query_check_collations(Query *query) {
  return use_host_collations(&query->session, &query->plan.shape);
}

bool query_plan(Query *query, const char *source) {
  return query_plan_columns(query, source) && query_check_collations(query);
}

static bool load_files(Query *query) {
  bool loaded = !query->reader || job_add_file(query->job, query->reader, query->plan.wanted);
  reader_close(query->reader);
  query->reader = NULL;
  query->columns = (SourceColumns){0};
  return loaded;
}

bool query_load(Query *query, const KeyFilter *filter) {
  Session *session = &query->session;
  const Plan *plan = &query->plan;
  context_enter(&session->context);
  query->job = job_new(&session->context, &plan->shape, &plan->listing, filter);
  bool loaded =
      query->job &&
      (use_reads_files(query->use)
           ? load_files(query)
           : leave_source(query, enter_source(query) &&
                                     table_source_scan(session, &query->table, &query->columns,
                                                       plan, query->job)));
  /* Only now, so that it comes after any job inside its source. */
  stats_begin(query->connection, &session->context);
  return loaded;
}

void query_end_job(Query *query) {
  context_enter(&query->session.context);
  reader_close(query->reader);
  job_free(query->job);
  query->reader = NULL;
  query->job = NULL;
  stats_end(query->connection, &query->session.context);
}

void query_free(Query *query) {
  if (!query) return;
  query_end_job(query);
  options_free(&query->session.context, &query->options);
  session_close(&query->session);
  sqlite3_free(query);
}
