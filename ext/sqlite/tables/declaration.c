/* Names and types a table's columns. Names are quoted, and a type is only ever an affinity, since
 * both may come from a stranger's file. */
#include "sqlite/tables/declaration.h"

const char *declare_function(Query *query, Declaration *declared) {
  bool files = use_reads_files(query->use);
  *declared = (Declaration){.packed = true,
                            .text_columns = files,
                            .visible_count = FUNCTION_SOURCE,
                            .n_column = FUNCTION_N,
                            .part_column = FUNCTION_PART};
  sqlite3_str *list = sqlite3_str_new(NULL);
  sqlite3_str_appendf(list,
                      "key %s, value, %s HIDDEN, options HIDDEN, \"surplus argument\" HIDDEN, "
                      "n INTEGER HIDDEN, part INTEGER HIDDEN",
                      files ? "TEXT" : "", source_argument_name(query->use));
  return session_finish_text(&query->session, list);
}

static const char *affinity_name(const Query *query, const ColumnSpec *column) {
  static const char *const names[] = {[AFFINITY_NONE] = "",
                                      [AFFINITY_TEXT] = "TEXT",
                                      [AFFINITY_NUMERIC] = "NUMERIC",
                                      [AFFINITY_INTEGER] = "INTEGER",
                                      [AFFINITY_REAL] = "REAL"};
  if (!column->declared_type && use_reads_files(query->use)) return "TEXT";
  return names[affinity_of(column->declared_type)];
}

/* A table needs a column even if its file is empty. */
static void list_file_columns(const Query *query, sqlite3_str *list) {
  const Source *source = query->source;
  for (size_t i = 0; i < source->column_count; i++)
    sqlite3_str_appendf(list, "%s\"%w\" %s", i ? ", " : "", source->columns[i].name,
                        affinity_name(query, &source->columns[i]));
  if (!source->column_count) sqlite3_str_appendall(list, "c1 TEXT");
}

/* Among the first `cell_count` of a result's cells. */
static unsigned count_namesakes(const Query *query, size_t cell_count, const char *name) {
  unsigned namesakes = 0;
  for (size_t i = 0; i < cell_count; i++)
    namesakes += sqlite3_stricmp(query_result_column(query, i)->name, name) == 0;
  return namesakes;
}

/* Returns the hidden column's number, unless a visible one has its name. */
static int list_hidden_column(const Query *query, sqlite3_str *list, const char *name, int *next) {
  if (count_namesakes(query, query_cell_count(query), name)) return NO_SUCH_COLUMN;
  sqlite3_str_appendf(list, ", %s INTEGER HIDDEN", name);
  return (*next)++;
}

static void list_result_columns(Query *query, sqlite3_str *list, Declaration *declared) {
  const Plan *plan = &query->plan;
  int next = (int)query_cell_count(query);
  *declared = (Declaration){.key_count = (int)plan->shape.key_count, .visible_count = next};
  if (!next)
    fail(&query->session.context, "key=() and value=() leave the table no columns; name some");
  for (size_t cell = 0; cell < query_cell_count(query); cell++) {
    const ColumnSpec *column = query_result_column(query, cell);
    bool is_list = cell >= plan->shape.key_count && !plan->listing.rows;
    const char *affinity = is_list ? "TEXT" : affinity_name(query, column);
    unsigned namesakes = count_namesakes(query, cell, column->name);
    sqlite3_str_appendf(list, "%s\"%w", cell ? ", " : "", column->name);
    if (namesakes) sqlite3_str_appendf(list, ":%u", namesakes);
    sqlite3_str_appendf(list, "\" %s", affinity);
    if (cell < SOUGHT_COLUMNS_MAX && strcmp(affinity, "TEXT") == 0)
      declared->text_columns |= 1ULL << cell;
  }
  declared->n_column = list_hidden_column(query, list, "n", &next);
  declared->part_column = list_hidden_column(query, list, "part", &next);
}

const char *declare_planned_query(Query *query, Declaration *declared) {
  sqlite3_str *list = sqlite3_str_new(NULL);
  if (query->use == USE_READ)
    list_file_columns(query, list);
  else
    list_result_columns(query, list, declared);
  return session_finish_text(&query->session, list);
}
