/* Takes a job from its arguments to the end of its input, from a table or from files. */
#include "sqlite/tables/query.h"

#include "job/plan_groups.h"
#include "job/readings.h"
#include "source/values.h"
#include "sqlite/host/calculator.h"
#include "sqlite/host/collator.h"
#include "sqlite/host/explain.h"
#include "sqlite/host/filter_sql.h"
#include "sqlite/host/module.h"

/* SQLite takes the rows of secsort_read on one thread, and one more keeps it fed. */
enum { READ_THREADS_MOST = 2, READ_MEMORY_MOST = 16 * MB };

Query *query_new(Connection *connection, Use use) {
  Query *query = module_allocate(sizeof *query);
  if (!query) return NULL;
  session_open(&query->session, connection->db);
  query->connection = connection;
  query->use = use;
  use_calculator(&query->session, false);
  return query;
}

bool query_parse(Query *query, const char *source, const char *options) {
  Context *context = &query->session.context;
  if (!options_parse(context, query->use, options, strlen(options), &query->options)) return false;
  if (query->options.run.temp && !query->connection->files)
    return fail(context, "temp= takes a path, and this connection has secsort without files");
  RunOptions run = query->options.run;
  if (query->use == USE_READ && !run.threads)
    run.threads = (unsigned)lesser(os_usable_cpus(), READ_THREADS_MOST);
  if (query->use == USE_READ && !run.memory) run.memory = READ_MEMORY_MOST;
  context_configure(context, &run);
  return use_reads_files(query->use) || table_parse(&query->session, source, &query->table);
}

bool query_bind(Query *query, const Arguments *arguments, int first) {
  query->table.values = arguments->values + first;
  query->table.value_count = count_source_values(&query->session, arguments, first);
  if (query->table.value_count <= 0 || !use_reads_files(query->use))
    return query->table.value_count >= 0;
  return fail(&query->session.context,
              "the options go in one text, as in %s(path, %s'desc, limit=3')", use_name(query->use),
              query->use == USE_FILE_WRITE ? "dest, " : "");
}

/* A source may read secsort tables in turn, and even itself, which would overflow the stack. */
static bool enter_source(Query *query) {
  return ++query->connection->depth <= SOURCE_DEPTH_MAX ||
         fail(&query->session.context,
              "sources are nested more than %d deep; one probably reads itself", SOURCE_DEPTH_MAX);
}

static Source *open_files(Query *query, const char *path) {
  Context *context = &query->session.context;
  const char *const *protected_paths = session_protected_paths(&query->session);
  if (!protected_paths || !plan_header_names(context, &query->options)) return NULL;
  return reader_open(context, path, &query->options.file, protected_paths);
}

static bool open_source(Query *query, const char *text) {
  Source *rows = NULL;
  if (enter_source(query))
    rows = use_reads_files(query->use) ? open_files(query, text)
                                       : table_scan_open(&query->scan, &query->table);
  query->connection->depth--;
  query->source = value_source(&query->session.context, rows, query->options.file.notation,
                               query->use == USE_READ ? DOUBT_FAILS : DOUBT_IS_COMPARED);
  if (!query->source) return false;
  query->values = query->source;
  query->columns.notation = query->options.file.notation;
  query->columns.notation.delimiter = query->source->delimiter;
  query->read_once = query->source->read_once;
  query->columns.columns = query->source->columns;
  query->columns.column_count = query->source->column_count;
  if (query->columns.column_count) return true;
  return plan_stand_in_columns(&query->session.context, &query->options, &query->columns);
}

/* Only reducers gain from knowing, so no other job pays for the question. */
static bool reduces_stored_table(Query *query) {
  Session *session = &query->session;
  ColumnScope scope = {
      .context = &session->context, .options = &query->options, .source = &query->columns};
  if (!query->table.is_table || !options_reduce(&scope)) return false;
  return explain_opens_stored_table(session, query->table.from);
}

bool query_plan_columns(Query *query, const char *source) {
  Session *session = &query->session;
  if (!open_source(query, source)) return false;
  if (query->use == USE_READ) return true;
  const char *sql = "SELECT length(CAST('a' AS BLOB))";
  const char *letter_size = session_first_text(session, session_prepare(session, sql));
  if (!letter_size) return false;
  query->columns.utf16 = *letter_size == '2';
  query->columns.is_stored = reduces_stored_table(query);
  if (!plan_job(&session->context, &query->options, &query->columns, &query->plan)) return false;
  query->source = map_source(&session->context, query->source, &query->plan.mapping);
  return query->source != NULL;
}

bool query_check_collations(Query *query) {
  const Reduction *reduction = query->plan.listing.reduction;
  if (reduction && reduction->sort_count &&
      !use_host_collations(&query->session, &reduction->sorts->shape))
    return false;
  return use_host_collations(&query->session, &query->plan.shape);
}

bool query_plan(Query *query, const char *source) {
  return query_plan_columns(query, source) && query_check_collations(query);
}

bool query_parts_need_every_row(const Query *query) {
  const Shape *shape = &query->plan.shape;
  for (size_t i = 0; shape->partitioning.parts > 1 && i < shape->key_count; i++) {
    int column = query_source_column(query, shape->keys[i].column);
    if (column < 0 || !query->table.is_table ||
        table_affinity(&query->table, (size_t)column) == AFFINITY_NONE)
      return true;
  }
  return false;
}

/* Conditions that no index serves are left out, since fewer cells would then settle a doubt. */
const char *query_filter_conditions(Query *query) {
  if (query->filter_conditions) return query->filter_conditions;
  query->filter_conditions = "";
  const Expr *filter = query->plan.mapping.filter;
  if (!filter || !query->table.is_table || query_parts_need_every_row(query)) return "";
  const char *sql = filter_as_sql(&query->table, filter, query->columns.utf16);
  if (!sql) return "";
  LookupPlan plan = {.scan = &query->scan,
                     .near_key_bounds = "",
                     .far_key_bounds = "",
                     .conditions = session_format(&query->session, " AND %s", sql)};
  if (lookup_open(&query->filter_lookup, &plan)) query->filter_conditions = plan.conditions;
  return query->filter_conditions;
}

static Job *load_query_job(void *self) {
  Query *query = self;
  const Plan *plan = &query->plan;
  context_fit_threads(&query->session.context, plan_memory_per_thread(plan));
  Job *job = job_new(&query->session.context, &plan->shape, &plan->listing, query->filter);
  if (job && job_add_source(job, query->source, plan->wanted)) return job;
  job_free(job);
  return NULL;
}

/* NULL on failure, and if the rows that the index passes over could settle a doubt of these. */
static Job *load_by_filter_index(Query *query) {
  Context *context = &query->session.context;
  uint64_t rows_before = context->counters[COUNT_ROWS_READ];
  query->scan.read_part = lookup_read;
  query->scan.part = &query->filter_lookup;
  Job *job = load_query_job(query);
  query->scan.read_part = NULL;
  if (!job || value_source_is_settled(query->values)) return job;
  job_free(job);
  context->counters[COUNT_ROWS_READ] = rows_before;
  return NULL;
}

static Job *load_rows_that_count(Query *query) {
  Context *context = &query->session.context;
  bool has_index = !query->scan.read_part && *query_filter_conditions(query);
  Job *job = has_index ? load_by_filter_index(query) : NULL;
  if (job || failed(context)) return job;
  bool is_written = query->use & (USE_TABLE_WRITE | USE_FILE_WRITE);
  JobLoader loader = {load_query_job, query, &query->plan, query->source, is_written};
  return load_in_every_reading(context, query->values, &loader);
}

bool query_load(Query *query, const KeyFilter *filter) {
  Session *session = &query->session;
  context_enter(&session->context);
  job_free(query->job);
  query->job = NULL;
  query->filter = filter;
  if (enter_source(query)) query->job = load_rows_that_count(query);
  query->connection->depth--;
  /* Only now, so that it comes after any job inside its source. */
  stats_begin(query->connection, &session->context);
  return !failed(&session->context);
}

bool query_load_part(Query *query) {
  query_end_job(query);
  query->filter = NULL;
  if (!spares_open(&query->session.context)) return false;
  if (enter_source(query)) query->job = load_query_job(query);
  query->connection->depth--;
  stats_begin(query->connection, &query->session.context);
  return query->job && value_source_is_settled(query->values);
}

void query_end_job(Query *query) {
  context_enter(&query->session.context);
  job_free(query->job);
  query->job = NULL;
  stats_end(query->connection, &query->session.context);
}

void query_free(Query *query) {
  if (!query) return;
  query_end_job(query);
  source_free(query->source);
  lookup_close(&query->filter_lookup);
  options_free(&query->session.context, &query->options);
  session_close(&query->session);
  module_release(query);
}
