/* Names and types a table's columns. Names are quoted, and a type is only ever an affinity, since
 * both may come from a stranger's file. */
#include "sqlite/tables/declaration.h"

#include "value/json.h"

const char *declare_function(Query *query, Declaration *declared) {
  bool files = use_reads_files(query->use);
  *declared = (Declaration){.packed = true,
                            .text_columns = files,
                            .visible_count = FUNCTION_SOURCE,
                            .n_column = FUNCTION_N,
                            .part_column = FUNCTION_PART};
  sqlite3_str *list = sqlite3_str_new(NULL);
  sqlite3_str_appendf(list, "key %s, value, %s HIDDEN, options HIDDEN", files ? "TEXT" : "",
                      source_argument_name(query->use));
  declare_source_values(list);
  sqlite3_str_appendall(list, ", n INTEGER HIDDEN, part INTEGER HIDDEN");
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
  size_t most = (size_t)sqlite3_limit(query->connection->db, SQLITE_LIMIT_COLUMN, -1);
  for (size_t i = 0; i < source->column_count; i++) {
    const ColumnSpec *column = &source->columns[i];
    if (column->is_hidden && i == most) break;
    sqlite3_str_appendf(list, "%s\"%w\" %s%s", i ? ", " : "", column->name,
                        affinity_name(query, column), column->is_hidden ? " HIDDEN" : "");
  }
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
    bool is_list = plan_result_is_list(plan, cell);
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

static bool is_json_list(const Plan *plan, size_t cell) {
  return plan->listing.format == FORMAT_JSON && plan_result_is_list(plan, cell);
}

static bool pack_as_json(Query *query, Buffer *json, const Result *row, size_t first,
                         size_t cell_count, Cell *array) {
  Context *context = &query->session.context;
  const Cell *cells = row->cells + first;
  json->size = 0;
  for (size_t i = 0; i < cell_count; i++) {
    bool verbatim = cells[i].type == CELL_TEXT && is_json_list(&query->plan, first + i);
    if (!buffer_append(context, json, i ? "," : "[", 1)) return false;
    bool added = verbatim ? buffer_append(context, json, cells[i].bytes, cells[i].size)
                          : json_append(context, json, &cells[i]);
    if (!added) return false;
  }
  if (!buffer_append(context, json, "]", 1)) return false;
  *array = text_cell(json->bytes, json->size);
  return json->size <= context->host->max_length ||
         fail_as(context, STATUS_TOO_BIG,
                 "a row's columns are too long to pack in one JSON array; CREATE VIRTUAL TABLE "
                 "gives each its own column");
}

bool declared_cell(Query *query, const Declaration *declared, const Result *row, size_t column,
                   Buffer *json, Cell *cell, bool *is_json) {
  const Plan *plan = &query->plan;
  size_t key_count = plan->shape.key_count;
  size_t first = column;
  size_t cell_count = 1;
  if (declared->packed) {
    bool is_value = column == 1;
    first = is_value ? key_count : 0;
    cell_count = is_value ? query_cell_count(query) - key_count : key_count;
  }
  *is_json = cell_count > 1 || (cell_count && is_json_list(plan, first));
  if (cell_count <= 1) {
    *cell = cell_count ? row->cells[first] : (Cell){.type = CELL_NULL};
    return true;
  }
  return pack_as_json(query, json, row, first, cell_count, cell);
}
