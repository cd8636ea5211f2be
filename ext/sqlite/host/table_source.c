/* Finds out what a source is. A table or a view is asked for its columns without being read, so a
 * host's authorizer is only ever asked about the columns that a job uses. */
#include "sqlite/host/table_source.h"

#include "base/text.h"
#include "sqlite/host/sql_text.h"

#include <stdio.h>

/* Each check prepares the whole query, so the columns after these keep their types unchecked. */
enum { TYPES_CHECKED_MOST = 64 };

bool table_parse(Session *session, const char *text, TableSource *table) {
  table->session = session;
  if (sql_is_query(text)) {
    table->query = arena_string(&session->context, &session->arena, text, sql_statement_size(text));
    return table->query != NULL;
  }
  /* A dot is part of the name unless a schema stands before it. */
  const char *dot = strchr(text + quoted_size(text, strlen(text)), '.');
  if (dot) {
    const char *schema = sql_unquote(session, text, (size_t)(dot - text));
    if (!schema) return false;
    if (sqlite3_txn_state(session->db, schema) >= 0) table->schema = schema;
    if (table->schema) text = dot + 1;
  }
  table->name = sql_unquote(session, text, strlen(text));
  return table->name != NULL;
}

bool table_find_in_schema(TableSource *table) {
  Session *session = table->session;
  /* SQLite goes by an entry's SQL, whatever its other cells say. */
  sqlite3_stmt *listed = session_prepare(
      session,
      "SELECT iif(sql LIKE 'CREATE TABLE %%' OR sql LIKE 'CREATE VIEW %%', 'plain', 'virtual') "
      "FROM \"%w\".sqlite_schema WHERE type IN ('table', 'view') AND name = %Q COLLATE NOCASE",
      table->schema, table->name);
  const char *kind = session_first_text(session, listed);
  if (kind && *kind) {
    table->is_virtual = strcmp(kind, "plain") != 0;
    return true;
  }
  return fail(&session->context,
              "no such table: %s.%s; a stored table reads only its own database, so create any "
              "other in temp",
              table->schema, table->name);
}

/* A query's own names for its columns need not be usable, so they go by position. */
const char *table_column(const TableSource *table, size_t column) {
  if (table->query) return session_format(table->session, "s.c%u", (unsigned)column);
  return session_format(table->session, "s.\"%w\"", table->columns[column].name);
}

static Affinity affinity_in_comparisons(const char *declared_type) {
  Affinity affinity = affinity_of(declared_type);
  return affinity == AFFINITY_NONE || affinity == AFFINITY_TEXT ? affinity : AFFINITY_NUMERIC;
}

/* ANY means no affinity, but only in a STRICT table. */
static bool type_gives_affinity(const TableSource *table, size_t column) {
  const char *type = table->columns[column].declared_type;
  return table->is_table && (!type || sqlite3_stricmp(type, "ANY") != 0);
}

/* A subquery has the affinity of its last SELECT and the value of its first row. So it shows how
 * the column compares, and never gets as far as reading the source. */
Affinity table_affinity(const TableSource *table, size_t column) {
  if (type_gives_affinity(table, column))
    return affinity_in_comparisons(table->columns[column].declared_type);
  Session *session = table->session;
  const char *name = table_column(table, column);
  sqlite3_stmt *trial =
      session_try(session,
                  "%sSELECT CASE '1' WHEN (SELECT '01' UNION ALL SELECT %s FROM %s) THEN 'NUMERIC' "
                  "WHEN (SELECT 1 UNION ALL SELECT %s FROM %s) THEN 'TEXT' END",
                  table->with, name, table->from, name, table->from);
  return affinity_in_comparisons(session_first_text(session, trial));
}

/* SQLite leaves this call out if it was built with SQLITE_OMIT_DECLTYPE. */
static bool has_declared_types(void) { return !sqlite3_compileoption_used("OMIT_DECLTYPE"); }

/* SQLite gives a compound query the types of one of its parts, which need not be how it compares.
 */
static void check_declared_types(TableSource *table) {
  for (size_t i = 0; i < lesser(table->column_count, TYPES_CHECKED_MOST); i++) {
    const char **type = &table->columns[i].declared_type;
    bool is_unknown = table->query && !has_declared_types();
    if (!is_unknown && (!*type || type_gives_affinity(table, i))) continue;
    Affinity actual = table_affinity(table, i);
    if (is_unknown && actual != AFFINITY_NONE) *type = actual == AFFINITY_TEXT ? "TEXT" : "NUMERIC";
    if (affinity_in_comparisons(*type) != actual) *type = NULL;
  }
}

static void add_table_column(Session *session, Buffer *columns, const char *name,
                             const char *type) {
  ColumnSpec column = {.name = session_format(session, "%s", name)};
  if (type && *type) column.declared_type = session_format(session, "%s", type);
  buffer_append(&session->context, columns, &column, sizeof column);
}

static void list_columns_by_pragma(const TableSource *table, const char *schema, Buffer *columns) {
  enum { NAME = 1, TYPE = 2, HIDDEN = 6 };
  Session *session = table->session;
  sqlite3_stmt *list = session_try(session, "PRAGMA %stable_xinfo(%Q)", schema, table->name);
  while (session_step(session, list))
    if (sqlite3_column_int(list, HIDDEN) != 1) /* 2 and 3 are generated columns */
      add_table_column(session, columns, session_column_text(session, list, NAME),
                       session_column_text(session, list, TYPE));
  sqlite3_finalize(list);
}

/* Adds what a name that no table has was probably meant as. */
static void advise_on_name(Session *session, const char *name) {
  char *message = session->context.message;
  if (strncmp(message, "no such table", strlen("no such table")) != 0) return;
  const char *advice = "";
  if (strpbrk(name, "./")) advice = "; a file is read by secsort_file";
  if (strpbrk(name, " \t\n(;")) advice = "; give a table, a view or one whole SELECT";
  size_t size = strlen(message);
  snprintf(message + size, sizeof session->context.message - size, "%s", advice);
}

/* Returns the number of parameters. */
static int list_columns_by_select(const TableSource *table, Buffer *columns) {
  Session *session = table->session;
  sqlite3_stmt *select = session_prepare(session, "SELECT * FROM %s", table->from);
  if (!select && table->name) advise_on_name(session, table->name);
  bool has_types = has_declared_types();
  for (int i = 0; i < sqlite3_column_count(select); i++) {
    const char *name = sqlite3_column_name(select, i);
    if (!name) session_out_of_memory(session);
    add_table_column(session, columns, name, has_types ? sqlite3_column_decltype(select, i) : NULL);
  }
  int parameter_count = sqlite3_bind_parameter_count(select);
  sqlite3_finalize(select);
  return parameter_count;
}

static bool check_value_count(const TableSource *table, int parameter_count) {
  Context *context = &table->session->context;
  if (parameter_count == table->value_count) return true;
  if (!parameter_count)
    return fail(context, "the options go in one text, as in secsort(source, 'desc, limit=3'); what "
                         "follows them is for the source's ? parameters, and it has none");
  if (!table->value_count)
    return fail(context, "the source has a parameter; give its value after the options, as in "
                         "secsort(source, '', value)");
  return fail(context, "the source has %d parameter%s, but the call gives %d value%s",
              parameter_count, parameter_count == 1 ? "" : "s", table->value_count,
              table->value_count == 1 ? "" : "s");
}

static void name_query_columns(TableSource *table) {
  sqlite3_str *with = sqlite3_str_new(NULL);
  sqlite3_str_appendall(with, "WITH \"secsort source\"(c0");
  for (unsigned i = 1; i < table->column_count; i++) sqlite3_str_appendf(with, ",c%u", i);
  sqlite3_str_appendf(with, ") AS (SELECT * FROM %s) ", table->from);
  table->with = session_finish_text(table->session, with);
  table->from = "\"secsort source\" AS s";
}

/* With a NULL column, whether it is a table at all. */
static bool table_has_column(const TableSource *table, const char *column) {
  int code = sqlite3_table_column_metadata(table->session->db, table->schema, table->name, column,
                                           NULL, NULL, NULL, NULL, NULL);
  if (code == SQLITE_NOMEM) session_out_of_memory(table->session);
  return code == SQLITE_OK;
}

/* NULL if columns have taken all its names. */
static const char *unused_rowid_name(const TableSource *table) {
  static const char *const names[] = {"_rowid_", "rowid", "oid"};
  for (size_t name = 0; name < COUNT_OF(names); name++) {
    size_t i = 0;
    while (i < table->column_count && sqlite3_stricmp(table->columns[i].name, names[name]) != 0)
      i++;
    if (i == table->column_count) return names[name];
  }
  return NULL;
}

/* A WITHOUT ROWID table lies in the index of its primary key, and NOT INDEXED does not bind it. */
static void follow_primary_key(TableSource *table) {
  Session *session = table->session;
  sqlite3_stmt *key = session_prepare(
      session,
      "SELECT printf(' INDEXED BY \"%%w\"', list.name), group_concat(printf("
      "'s.\"%%w\" COLLATE \"%%w\" %%s', term.name, term.coll, iif(term.\"desc\", 'DESC', ''))) "
      "FROM temp.pragma_index_list(%Q, %Q) AS list, temp.pragma_index_xinfo(list.name, %Q) AS term "
      "WHERE list.origin = 'pk' AND term.\"key\" GROUP BY list.name",
      table->name, table->schema, table->schema);
  if (session_step(session, key)) {
    table->in_own_order = session_format(session, "%s", session_column_text(session, key, 0));
    table->own_order = session_format(session, "%s", session_column_text(session, key, 1));
  }
  sqlite3_finalize(key);
}

/* Ties keep a table's own order, whichever index covers the wanted columns. */
static void find_own_order(TableSource *table) {
  table->in_own_order = " NOT INDEXED";
  table->is_table = table_has_column(table, NULL);
  const char *rowid = table->is_table ? unused_rowid_name(table) : NULL;
  if (!rowid) return;
  if (table_has_column(table, rowid))
    table->own_order = table->rowid = session_format(table->session, "s.%s", rowid);
  else
    follow_primary_key(table);
}

bool table_describe(TableSource *table) {
  Session *session = table->session;
  Context *context = &session->context;
  const char *schema = table->schema ? session_format(session, "\"%w\".", table->schema) : "";
  table->with = table->in_own_order = "";
  /* Inside FROM, nothing but a query parses. */
  table->from = table->query ? session_format(session, "(%s\n)", table->query)
                             : session_format(session, "%s\"%w\" AS s", schema, table->name);
  Buffer columns = {0};
  if (table->name) list_columns_by_pragma(table, schema, &columns);
  int parameter_count = columns.size ? 0 : list_columns_by_select(table, &columns);
  table->column_count = ITEM_COUNT(columns, ColumnSpec);
  table->columns = arena_zeroed(context, &session->arena, columns.size);
  if (table->columns && columns.size) memcpy(table->columns, columns.bytes, columns.size);
  buffer_free(context, &columns);
  if (!table->columns || failed(context) || !check_value_count(table, parameter_count))
    return false;
  if (table->query)
    name_query_columns(table);
  else
    find_own_order(table);
  if (table->shows_types && !failed(context)) check_declared_types(table);
  return !failed(context);
}

bool table_bind_values(const TableSource *table, sqlite3_stmt *statement) {
  for (int i = 0; i < table->value_count; i++) {
    int code = sqlite3_bind_value(statement, i + 1, table->values[i]);
    if (code != SQLITE_OK) return session_fail(table->session, code);
  }
  return true;
}
