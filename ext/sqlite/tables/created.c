/* Connects tables and plans their scans, under the rule that a stored table is a stranger's. */
#include "sqlite/tables/created.h"

#include "sqlite/host/calculator.h"
#include "sqlite/host/sql_text.h"
#include "sqlite/tables/known.h"

/* A module that is also a function must use one callback for xCreate and xConnect. Only the first
 * is called by a running CREATE VIRTUAL TABLE, but that may connect the tables of its source. */
static bool is_being_created(const CreatedTable *table) {
  sqlite3 *db = table->head.connection->db;
  if (table->head.connection->depth) return false;
  for (sqlite3_stmt *each = sqlite3_next_stmt(db, NULL); each; each = sqlite3_next_stmt(db, each))
    if (sqlite3_stmt_busy(each) && sqlite3_sql(each) &&
        sql_creates_virtual_table(sqlite3_sql(each)))
      return true;
  return false;
}

static bool refuse_stored(const CreatedTable *table, Context *context, const char *what) {
  return fail(context,
              "a table that %s cannot be stored in a database; create it in temp: "
              "CREATE VIRTUAL TABLE temp.%s USING %s(...)",
              what, table->name, use_name(table->head.use));
}

static bool refuse_second_read(const CreatedTable *table, Context *context) {
  return fail(context, "%s was read already, and a pipe cannot be read twice; copy it to a table",
              table->source);
}

static bool confine_to_own_schema(const CreatedTable *table, Query *query, bool creating) {
  Context *context = &query->session.context;
  if (query->table.query) return refuse_stored(table, context, "runs a SELECT");
  if (query->options.run.temp) return refuse_stored(table, context, "has temp=");
  if (query->options.run.progress >= PROGRESS_YES)
    return refuse_stored(table, context, "has progress");
  use_calculator(&query->session, true);
  /* A database may later be attached under any name, so only `main` can stand for it. */
  const char *schema = query->table.schema;
  bool main_is_another = sqlite3_stricmp(table->own_schema, "main") != 0 && creating;
  if (schema && (sqlite3_stricmp(schema, "main") != 0 || main_is_another))
    return fail(context,
                "a stored table reads only its own database; name its source without '%s.', or "
                "create it in temp",
                schema);
  query->table.schema = table->own_schema;
  return table_find_in_schema(&query->table);
}

/* Returns the list of columns, or NULL on failure. */
static const char *plan_created_table(const CreatedTable *table, Query *query, bool creating,
                                      Declaration *declared) {
  query->table.shows_types = true;
  if (!query_parse(query, table->source, table->options)) return NULL;
  if (table->own_schema && !confine_to_own_schema(table, query, creating)) return NULL;
  if (!query_plan_columns(query, table->source)) return NULL;
  return declare_planned_query(query, declared);
}

static bool copy_text(Session *session, char **copy, const char *text) {
  *copy = text ? sqlite3_mprintf("%s", text) : NULL;
  return *copy || session_out_of_memory(session);
}

/* Options may also stand in one quoted text, as they do in the function form. */
static const char *join_options(Session *session, int argc, const char *const *argv) {
  sqlite3_str *joined = sqlite3_str_new(NULL);
  for (int i = MODULE_OPTIONS; i < argc; i++) {
    const char *option = sql_unquote(session, argv[i], strlen(argv[i]));
    if (option && *option)
      sqlite3_str_appendf(joined, "%s%s", sqlite3_str_length(joined) ? "," : "", option);
  }
  return session_finish_text(session, joined);
}

static bool take_arguments(CreatedTable *table, Session *session, int argc,
                           const char *const *argv) {
  bool stored = sqlite3_stricmp(argv[MODULE_SCHEMA], "temp") != 0;
  if (!copy_text(session, &table->name, argv[MODULE_TABLE])) return false;
  if (stored && !copy_text(session, &table->own_schema, argv[MODULE_SCHEMA])) return false;
  if (stored && use_reads_files(table->head.use))
    return refuse_stored(table, &session->context, "reads a file");
  if (argc <= MODULE_SOURCE)
    return fail(&session->context, "what to read comes first: USING %s(source, options...)",
                argv[MODULE_NAME]);
  const char *source = sql_unquote(session, argv[MODULE_SOURCE], strlen(argv[MODULE_SOURCE]));
  return copy_text(session, &table->source, source) &&
         copy_text(session, &table->options, join_options(session, argc, argv));
}

/* Returns the list of columns, or NULL on failure. */
static const char *define_table(CreatedTable *table, Query *query, bool creating) {
  Context *context = &query->session.context;
  /* SQLite connects again when it reloads the schema, and by then a pipe has lost its start. */
  if (use_reads_files(table->head.use) && !creating && path_is_stream(context, table->source))
    refuse_second_read(table, context);
  if (failed(context)) return NULL;
  const char *columns = plan_created_table(table, query, creating, &table->declared);
  if (!copy_text(&query->session, &table->columns, columns)) return NULL;
  /* A host may register its collations after it has opened the database. */
  if (creating && !query_check_collations(query)) return NULL;
  table->read_once = query->read_once;
  /* Our own statement would lend its rights to a virtual table, which might read a file. */
  table->is_innocuous = table->own_schema && !query->table.is_virtual;
  if (table->head.use == USE_TABLE && !known_table_note(table))
    session_out_of_memory(&query->session);
  return failed(context) ? NULL : columns;
}

static int connect_table(CreatedTable *table, Query *query, int argc, const char *const *argv,
                         char **error) {
  Session *session = &query->session;
  bool creating = is_being_created(table);
  const char *columns = NULL;
  if (module_is_function(argc, argv))
    columns = declare_function(query, &table->declared);
  else if (take_arguments(table, session, argc, argv))
    columns = define_table(table, query, creating);
  int code = columns ? module_declare(session->db, columns, table->is_innocuous) : SQLITE_ERROR;
  if (code == SQLITE_OK) return code;
  session_fail(session, code);
  code = session_report(session, error);
  /* A lock, an interrupt or a lack of memory may pass, so it must not stay with the table. */
  if (code != SQLITE_ERROR || creating) return code;
  table->refusal = *error;
  *error = NULL;
  sqlite3_free(table->columns);
  table->columns = NULL;
  /* A stored view may as well have the true reason, as such a table gives no rows. */
  table->is_innocuous = table->head.use == USE_TABLE;
  if (table->head.use == USE_TABLE && table->options && !known_table_recall(table))
    return SQLITE_NOMEM;
  return module_declare(session->db, table->columns ? table->columns : "unavailable",
                        table->is_innocuous);
}

int created_table_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                          sqlite3_vtab **base, char **error) {
  (void)db;
  CreatedTable *table = module_allocate(sizeof *table);
  if (!table) return SQLITE_NOMEM;
  table->head.connection = connection;
  table->head.use = use_of_module(argv);
  Query *query = query_new(connection, table->head.use);
  int code = query ? connect_table(table, query, argc, argv, error) : SQLITE_NOMEM;
  if (table->read_once && !table->refusal)
    table->unread = query;
  else
    query_free(query);
  if (code == SQLITE_OK)
    *base = &table->head.base;
  else
    created_table_disconnect(&table->head.base);
  return code;
}

int created_table_disconnect(sqlite3_vtab *base) {
  CreatedTable *table = (CreatedTable *)base;
  query_free(table->unread);
  char *texts[] = {table->name,    table->source,     table->options,
                   table->columns, table->own_schema, table->refusal};
  for (size_t i = 0; i < COUNT_OF(texts); i++) sqlite3_free(texts[i]);
  return module_free_table(base);
}

int created_table_destroy(sqlite3_vtab *base) {
  known_table_forget((CreatedTable *)base);
  return created_table_disconnect(base);
}

static bool plan_table_again(const CreatedTable *table, Query *query) {
  Context *context = &query->session.context;
  if (table->read_once) return refuse_second_read(table, context);
  const char *columns = plan_created_table(table, query, false, &(Declaration){0});
  if (!columns || !query_check_collations(query)) return false;
  if (!table->columns)
    return fail(context,
                "%s was first used while %s could not be read; open the database again, or drop it "
                "and create it again",
                table->name, table->source);
  bool is_empty_file = table->head.use == USE_READ && !query->source->column_count;
  bool became_virtual = table->is_innocuous && query->table.is_virtual;
  if (is_empty_file || (strcmp(columns, table->columns) == 0 && !became_virtual)) return true;
  return fail(context, "the columns of %s have changed; drop %s and create it again", table->source,
              table->name);
}

static bool plan_function_call(Query *query, const Arguments *arguments) {
  Session *session = &query->session;
  const char *source =
      argument_text(session, arguments->values[CALL_SOURCE], source_argument_name(query->use));
  const char *options = argument_text(session, arguments->values[CALL_OPTIONS], NULL);
  if (!source || !options || !query_bind(query, arguments, CALL_VALUES)) return false;
  return query_parse(query, source, options) && query_plan(query, source);
}

static int report_failed_query(CreatedTable *table, Query **query) {
  int code = session_report(&(*query)->session, &table->head.base.zErrMsg);
  query_free(*query);
  *query = NULL;
  return code;
}

int created_table_query(CreatedTable *table, const Arguments *call, Query **query) {
  /* A table's source may be back by now, and planning says if it is not. */
  if (table->refusal && (use_reads_files(table->head.use) || !table->options))
    return module_fail(&table->head.base, table->refusal);
  *query = table->unread;
  table->unread = NULL;
  if (*query) return SQLITE_OK;
  *query = query_new(table->head.connection, table->head.use);
  if (!*query) return SQLITE_NOMEM;
  bool planned =
      table->declared.packed ? plan_function_call(*query, call) : plan_table_again(table, *query);
  return planned ? SQLITE_OK : report_failed_query(table, query);
}
