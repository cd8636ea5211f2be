/* A lookup must give every group whose result can pass the constraints, and give it whole.
 *
 * Collations. A condition uses the key's own, so that it takes or leaves whole groups, and that
 * must let through whatever the constraint's does. A BINARY key's groups are whole under any
 * collation.
 *
 * Affinities. SQLite does not say whether a comparison converts its sides. Against a column of
 * integers, the text key '07' equals 7 and is less than '2024-01-01', though an index on the key
 * has it elsewhere. So where that could matter, the index is first asked whether any key is text
 * that looks like a number. */
#include "sqlite/tables/narrowing.h"

#include "base/sizes.h"
#include "sqlite/host/explain.h"

#include <stdlib.h>

/* A larger LIMIT is served as well by the whole job. */
enum { WALKED_ROWS_MOST = 4096, TEXT_SEARCHES_MOST = 64, SEARCHED_PREFIX_MOST = 64 };

static Session *narrowing_session(const Narrowing *narrowing) { return &narrowing->query->session; }

static bool is_binary(const char *collation) {
  return !collation || sqlite3_stricmp(collation, "BINARY") == 0;
}

/* The collation under which SQL groups and orders as the term does, or NULL. */
static const char *collation_in_sql(const Term *term) {
  if (term->collation == COLLATE_BINARY) return "BINARY";
  return term->host_name;
}

/* NULL if none will do. */
static const char *condition_collation(const Term *key, const Constraint *constraint) {
  const char *own = collation_in_sql(key),
             *asked = constraint->collation ? constraint->collation : "BINARY";
  if (!own) return NULL;
  if (key->collation == COLLATE_BINARY) own = asked;
  /* The keys of a list must be told apart by their hashes. */
  if (constraint->comparison == COMPARE_IN && (constraint->column || !is_binary(own))) return NULL;
  return sqlite3_stricmp(own, asked) == 0 || (is_binary(asked) && !is_range(constraint)) ? own
                                                                                         : NULL;
}

static const char *comparison_sql(Comparison comparison) {
  switch (comparison) {
  case COMPARE_IS: return "IS";
  case COMPARE_GREATER: return ">";
  case COMPARE_AT_LEAST: return ">=";
  case COMPARE_LESS: return "<";
  case COMPARE_AT_MOST: return "<=";
  default: return "=";
  }
}

static bool is_upper_bound(const Constraint *constraint) {
  return constraint->comparison == COMPARE_LESS || constraint->comparison == COMPARE_AT_MOST;
}

/* ---- Values */

static bool prepare_text_search(Narrowing *narrowing, Condition *condition) {
  Session *session = narrowing_session(narrowing);
  const TableSource *table = &narrowing->query->table;
  const char *column = session_format(session, "%s COLLATE BINARY", condition->column);
  /* Whatever a number can start with comes before the colon. */
  const char *sql =
      session_format(session, "%sSELECT %s FROM %s WHERE %s >= ?%d AND %s < ':' ORDER BY 1 LIMIT 1",
                     table->with, column, table->from, column, table_parameter(table, 1), column);
  if (explain_index_use(session, sql).terms < 2) return false;
  condition->find_text = session_keep(session, session_prepare(session, "%s", sql));
  return condition->find_text != NULL;
}

/* Whether the column may hold text from `least` on that looks like a number. Each search passes
 * over all the texts that start as its find does: after '2024-01-05', the next is from '2024.'. */
static bool may_hold_number_as_text(Narrowing *narrowing, Condition *condition, Cell least) {
  Session *session = narrowing_session(narrowing);
  const TableSource *table = &narrowing->query->table;
  if (!condition->can_find_text)
    condition->can_find_text = prepare_text_search(narrowing, condition) ? CHOICE_YES : CHOICE_NO;
  sqlite3_stmt *search = condition->find_text;
  if (!search || !table_bind_values(table, search)) return true;
  uint8_t prefix[SEARCHED_PREFIX_MOST];
  for (int i = 0; i < TEXT_SEARCHES_MOST; i++) {
    int code = sqlite3_bind_text64(search, table_parameter(table, 1), (const char *)least.bytes,
                                   least.size, SQLITE_TRANSIENT, SQLITE_UTF8);
    if (code != SQLITE_OK) return !session_fail(session, code);
    Cell found = {.type = CELL_NULL};
    bool has_row = session_step(session, search);
    if (has_row && !cell_from_value(sqlite3_column_value(search, 0), &found))
      session_out_of_memory(session);
    bool is_text = found.type == CELL_TEXT && !failed(&session->context);
    size_t size = is_text ? number_like_size(&found) : 0;
    bool passes = is_text && size < sizeof prefix && (size < found.size || !size);
    if (passes) {
      memcpy(prefix, found.bytes, size);
      prefix[size] = (uint8_t)(found.size ? lesser(found.bytes[size], 'e') + 1 : 1);
      least = text_cell(prefix, size + 1);
    }
    sqlite3_reset(search);
    if (!passes) return has_row || failed(&session->context);
  }
  return true;
}

/* Whether the condition, with this value, lets through every key that the constraint may. */
static bool value_is_safe(Narrowing *narrowing, Condition *condition, const Constraint *constraint,
                          sqlite3_value *value) {
  Cell cell;
  if (!cell_from_value(value, &cell)) return session_out_of_memory(narrowing_session(narrowing));
  if (cell.type == CELL_NULL || cell.type == CELL_BLOB) return true;
  if (condition->affinity == AFFINITY_NUMERIC) {
    /* The source reads '5' as a number. A result without that affinity has it after all numbers. */
    bool is_converted = cell.type == CELL_TEXT && number_like_size(&cell) == cell.size;
    return !is_converted || !is_range(constraint) || condition->result_is_numeric;
  }
  if (cell.type != CELL_TEXT) {
    if (condition->affinity == AFFINITY_TEXT && is_range(constraint)) return false;
    return !may_hold_number_as_text(narrowing, condition, text_cell("", 0));
  }
  if (!is_upper_bound(constraint) || constraint->is_constant) return true;
  bool orders_ascii =
      is_binary(condition->collation) || sqlite3_stricmp(condition->collation, "NOCASE") == 0;
  if (orders_ascii && cell.size && cell.bytes[0] >= ':' && cell.bytes[0] < 0x80) return true;
  return !may_hold_number_as_text(narrowing, condition,
                                  is_binary(condition->collation) ? cell : text_cell("", 0));
}

static int compare_hashes(const void *a, const void *b) {
  uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
  return (first > second) - (first < second);
}

/* Each value is looked up by itself, so no two may find the same key, as 1 and '1' could. */
static bool list_is_safe(Narrowing *narrowing, const Constraint *constraint, bool is_binary_list,
                         Buffer *hashes) {
  Session *session = narrowing_session(narrowing);
  Condition *condition = narrowing->conditions;
  bool has_number = false;
  int64_t previous = INT64_MIN;
  narrowing->lookup.list_rises = condition->affinity != AFFINITY_TEXT;
  sqlite3_value *value = NULL;
  int code = sqlite3_vtab_in_first(constraint->value, &value);
  for (; code == SQLITE_OK; code = sqlite3_vtab_in_next(constraint->value, &value)) {
    Cell cell;
    uint64_t hash = 0;
    if (!cell_from_value(value, &cell)) return session_out_of_memory(session);
    bool is_number = cell.type == CELL_INTEGER || cell.type == CELL_REAL;
    if (cell.type == CELL_TEXT && !is_binary_list) return false;
    if (is_number && !has_number && !value_is_safe(narrowing, condition, constraint, value))
      return false;
    has_number |= is_number;
    narrowing->lookup.list_rises &= cell.type == CELL_INTEGER && cell.integer > previous;
    if (cell.type == CELL_INTEGER) previous = cell.integer;
    if (!matcher_hash(narrowing->matcher, &cell, condition->affinity == AFFINITY_TEXT, &hash))
      return false;
    if (!lookups_pay(&narrowing->lookup, 1) || hashes->size > side_share(&session->context) + KB)
      return false;
    if (!buffer_append(&session->context, hashes, &hash, sizeof hash)) return false;
  }
  if (code != SQLITE_DONE) return session_fail(session, code);
  uint64_t *sorted = ITEMS(*hashes, uint64_t);
  if (hashes->size) qsort(sorted, ITEM_COUNT(*hashes, uint64_t), sizeof *sorted, compare_hashes);
  for (size_t i = 1; i < ITEM_COUNT(*hashes, uint64_t); i++)
    if (sorted[i] == sorted[i - 1]) return false;
  return true;
}

/* ---- The plan */

/* Adds the constraint to the plan if it can be a condition. Returns whether it then leaves its key
 * column one group. */
static bool add_condition(Narrowing *narrowing, LookupPlan *plan, const ScanPlan *scan,
                          size_t which) {
  Query *query = narrowing->query;
  Session *session = &query->session;
  const Constraint *constraint = &scan->constraints[which];
  const Term *key = &query->plan.shape.keys[constraint->column];
  int column = query_source_column(query, key->column);
  const char *collation = condition_collation(key, constraint);
  if (column < 0 || !collation) return false;
  Condition *condition = &narrowing->conditions[narrowing->condition_count];
  Affinity shown = narrowing->declared->packed
                       ? AFFINITY_NONE
                       : affinity_of(query_result_column(query, constraint->column)->declared_type);
  *condition = (Condition){.constraint = which,
                           .column = table_column(&query->table, (size_t)column),
                           .collation = session_format(session, "%s", collation),
                           .affinity = table_affinity(&query->table, (size_t)column),
                           .result_is_numeric = shown != AFFINITY_NONE && shown != AFFINITY_TEXT};
  /* The first key column can do without the help of the others. */
  if (constraint->column && !value_is_safe(narrowing, condition, constraint, constraint->value))
    return false;
  int parameter =
      table_parameter(&query->table, PARAMETER_VALUES + (int)narrowing->condition_count++);
  narrowing->is_constant &= constraint->is_constant;
  const char *test = comparison_sql(constraint->comparison);
  if (!constraint->column && !is_range(constraint)) {
    plan->key_test = test;
    plan->key_collation = condition->collation;
  } else {
    const char **part = &plan->conditions;
    if (!constraint->column)
      part = is_upper_bound(constraint) == plan->keys_descend ? &plan->near_key_bounds
                                                              : &plan->far_key_bounds;
    *part = session_format(session, "%s AND %s %s ?%d COLLATE \"%w\"", *part, condition->column,
                           test, parameter, collation);
  }
  bool is_keys_own = sqlite3_stricmp(collation, collation_in_sql(key)) == 0;
  if (is_range(constraint) && !is_keys_own) plan->key = NULL; /* no one index has both orders */
  return is_keys_own && !is_range(constraint);
}

/* For a lookup whose every statement is about one group. */
static void plan_group_order(Query *query, LookupPlan *plan) {
  const Shape *shape = &query->plan.shape;
  const TableSource *table = &query->table;
  bool only_lists = plan_only_lists(&query->plan) && table->is_table &&
                    table_scan_want(&query->scan, query->plan.wanted, shape->width);
  plan->may_be_presorted =
      only_lists && !shape->order_count && query->plan.listing.limit == UINT64_MAX;
  int column = shape->order_count ? query_source_column(query, shape->orders->column) : -1;
  if (column < 0 || !table->is_table) return;
  const Term *order = shape->orders;
  plan->order = table_column(table, (size_t)column);
  plan->order_collation = collation_in_sql(order);
  plan->order_descends = order->descending;
  plan->nulls_are_first = !order->nulls_last;
  plan->numbers_only = collates_numbers(order->collation);
  if (plan->numbers_only ? table_affinity(table, (size_t)column) == AFFINITY_TEXT
                         : !plan->order_collation)
    return;
  if (!query->plan.listing.keep_nulls && shape->values[0] != order->column) {
    int value = query_source_column(query, shape->values[0]);
    if (value < 0) return;
    plan->listed =
        session_format(table->session, " AND %s IS NOT NULL", table_column(table, (size_t)value));
  }
  plan->top = plan_rows_that_count(&query->plan);
  plan->may_be_presorted = only_lists && shape->order_count == 1;
}

static uint64_t shown_columns(const Query *query) {
  const Shape *shape = &query->plan.shape;
  if (query->plan.listing.reduction) return UINT64_MAX;
  uint64_t shown = 0;
  for (uint32_t i = 0; i < shape->width; i++)
    if (query_source_column(query, i) < 0) return UINT64_MAX;
  for (size_t i = 0; i < shape->value_count; i++) shown |= 1ULL << lesser(shape->values[i], 63);
  return shown;
}

static bool plan_lookup(Narrowing *narrowing, const ScanPlan *scan) {
  Query *query = narrowing->query;
  const Shape *shape = &query->plan.shape;
  if (use_reads_files(query->use) || !plan_keys_are_independent(&query->plan)) return false;
  if (!scan->constraint_count && !scan->has_limit && !plan_rows_that_count(&query->plan) &&
      !plan_only_lists(&query->plan))
    return false;
  if (query_parts_need_every_row(query)) return false;
  LookupPlan plan = {.scan = &query->scan,
                     .has_keys = shape->key_count > 0,
                     .near_key_bounds = "",
                     .far_key_bounds = "",
                     .conditions = query_filter_conditions(query),
                     .listed = "",
                     .may_stop_early = scan->has_limit && shape->partitioning.parts == 1,
                     .shown_columns = shown_columns(query)};
  int first_key = shape->key_count ? query_source_column(query, shape->keys->column) : -1;
  if (first_key >= 0 && collation_in_sql(shape->keys)) {
    plan.key = table_column(&query->table, (size_t)first_key);
    plan.key_collation = collation_in_sql(shape->keys);
    plan.keys_descend = shape->keys->descending;
    plan.null_key_is_last = shape->keys->nulls_last;
  }
  /* A function's one key column is the job's only if the job has just one. */
  size_t key_columns = narrowing->declared->packed && shape->key_count > 1 ? 0 : shape->key_count;
  size_t pinned = 0;
  narrowing->is_constant = true;
  for (size_t i = 0; i < scan->constraint_count; i++) {
    if (scan->constraints[i].column == SOUGHT_ROWID)
      return false; /* only the whole job has rowids */
    if (scan->constraints[i].column < lesser(key_columns, SOUGHT_COLUMNS_MAX))
      pinned += add_condition(narrowing, &plan, scan, i);
  }
  /* A walk pins the first key column itself. */
  if (pinned + (plan.key && !plan.key_test) == shape->key_count) plan_group_order(query, &plan);
  /* A group of a view shows the key of its first row, and that must not depend on their order. */
  for (size_t i = 0; !query->table.is_table && i < shape->key_count; i++)
    if (shape->keys[i].collation != COLLATE_BINARY) return false;
  return lookup_open(&narrowing->lookup, &plan);
}

/* ---- One scan */

/* Later lookups would see what was written, where the statement must see one result of the job. */
static bool source_may_change(Narrowing *narrowing) {
  Session *session = narrowing_session(narrowing);
  const TableSource *table = &narrowing->query->table;
  if (!writer_is_running(session->db)) return false;
  if (!narrowing->writers_may_change) {
    const char *sql = session_format(session, "%sSELECT %s FROM %s%s", table->with,
                                     table->is_table ? "1" : "*", table->from, table->in_own_order);
    narrowing->writers_may_change = writers_may_change(session, sql) ? CHOICE_YES : CHOICE_NO;
  }
  return narrowing->writers_may_change == CHOICE_YES;
}

static bool take_scan_values(Narrowing *narrowing, const ScanPlan *scan, bool lists_are_binary) {
  Lookup *lookup = &narrowing->lookup;
  Session *session = narrowing_session(narrowing);
  for (size_t i = 0; i < narrowing->condition_count; i++) {
    Condition *condition = &narrowing->conditions[i];
    const Constraint *constraint = &scan->constraints[condition->constraint];
    bool is_key = lookup->plan.key_test && i == 0;
    lookup->values[i] = is_key ? NULL : constraint->value;
    if (is_key) lookup->key = constraint->value;
    if (constraint->comparison == COMPARE_IN) {
      Buffer hashes = {0};
      lookup->key_is_list = list_is_safe(narrowing, constraint, lists_are_binary, &hashes);
      buffer_free(&session->context, &hashes);
      if (!lookup->key_is_list) return false;
    } else if (!value_is_safe(narrowing, condition, constraint, constraint->value)) {
      return false;
    }
    if (lookup->enough == UINT64_MAX) continue;
    lookup->values[i] = narrowing->copies[i] = sqlite3_value_dup(constraint->value);
    if (!lookup->values[i]) return session_out_of_memory(session);
  }
  lookup->value_count = (int)narrowing->condition_count;
  return true;
}

bool narrowing_begin(Narrowing *narrowing, const ScanPlan *scan, bool lists_are_binary) {
  Lookup *lookup = &narrowing->lookup;
  if (!narrowing->is_possible)
    narrowing->is_possible = plan_lookup(narrowing, scan) ? CHOICE_YES : CHOICE_NO;
  if (narrowing->is_possible == CHOICE_NO) return false;
  narrowing_end(narrowing);
  bool stops =
      lookup->walks && lookup->plan.may_stop_early && scan->likely_rows <= WALKED_ROWS_MOST;
  if ((stops || !narrowing->is_constant) && source_may_change(narrowing)) {
    if (!narrowing->is_constant) return false;
    stops = false;
  }
  if (lookup->finds_top) lookup->plan.top = plan_rows_that_count(&narrowing->query->plan);
  lookup->enough = stops ? greater(scan->likely_rows, 1) : UINT64_MAX;
  lookup->counts_rows =
      narrowing->query->plan.listing.rows && narrowing->query->plan.listing.limit == UINT64_MAX;
  return take_scan_values(narrowing, scan, lists_are_binary) && lookups_pay(lookup, 1);
}

bool narrowing_go_on(Narrowing *narrowing) {
  Lookup *lookup = &narrowing->lookup;
  if (!lookup->next_key) return false;
  sqlite3_value_free(narrowing->copies[SCAN_CONSTRAINTS_MOST]);
  lookup->first_key = narrowing->copies[SCAN_CONSTRAINTS_MOST] = lookup->next_key;
  lookup->next_key = NULL;
  lookup->enough = lookup->enough < WALKED_ROWS_MOST ? 4 * lookup->enough : UINT64_MAX;
  return true;
}

void narrowing_end(Narrowing *narrowing) {
  Lookup *lookup = &narrowing->lookup;
  if (!lookup->walks) return;
  for (size_t i = 0; i < COUNT_OF(narrowing->copies); i++) {
    sqlite3_value_free(narrowing->copies[i]);
    narrowing->copies[i] = NULL;
  }
  sqlite3_value_free(lookup->next_key);
  lookup->first_key = lookup->next_key = NULL;
}
