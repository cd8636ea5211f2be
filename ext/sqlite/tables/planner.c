/* What secsort's tables tell SQLite's planner. SQLite still checks every constraint but the
 * arguments, and applies LIMIT and OFFSET itself, so a plan only ever saves work. */
#include "sqlite/tables/planner.h"

#include <stdlib.h>

/* In idxNum, above the arguments' bits. xFilter gets the arguments, the sought values in column
 * order, the limit and the offset. idxStr holds the used values and the sought columns. */
enum {
  PLAN_ARGUMENTS = (1 << ARGUMENTS_MAX) - 1,
  PLAN_CONSTANT_KEY = 1 << ARGUMENTS_MAX,
  PLAN_LIMIT = PLAN_CONSTANT_KEY << 1,
  PLAN_OFFSET = PLAN_LIMIT << 1
};

static void pass_constraint(sqlite3_index_info *index, int constraint, int *passed) {
  index->aConstraintUsage[constraint].argvIndex = ++*passed;
}

/* IN is left to SQLite: one scan serves it best, and its collation is not always shown. */
static int equality_on(sqlite3_index_info *index, int column) {
  for (int i = 0; i < index->nConstraint; i++) {
    const struct sqlite3_index_constraint *constraint = &index->aConstraint[i];
    if (constraint->usable && constraint->iColumn == column &&
        (constraint->op == SQLITE_INDEX_CONSTRAINT_EQ ||
         constraint->op == SQLITE_INDEX_CONSTRAINT_IS) &&
        !sqlite3_vtab_in(index, i, -1) &&
        sqlite3_stricmp(sqlite3_vtab_collation(index, i), "BINARY") == 0)
      return i;
  }
  return -1;
}

static int column_of_bit(const CreatedTable *table, int bit) {
  if (bit == SOUGHT_N) return table->declared.n_column;
  if (bit == SOUGHT_ROWID) return ROWID_COLUMN;
  return bit < table->declared.visible_count ? bit : NO_SUCH_COLUMN;
}

/* Returns the sought columns. A constant costs nearly what a whole scan does, as the input must be
 * read anyway; any other value likely comes from a join, whose later scans cost little. */
static uint64_t plan_equalities(const CreatedTable *table, sqlite3_index_info *index, int *passed) {
  uint64_t columns = 0;
  bool all_constant = true;
  for (int bit = 0; bit <= SOUGHT_ROWID; bit++) {
    int constraint = equality_on(index, column_of_bit(table, bit));
    if (constraint < 0) continue;
    pass_constraint(index, constraint, passed);
    columns |= 1ULL << bit;
    sqlite3_value *constant = NULL;
    all_constant &= sqlite3_vtab_rhs_value(index, constraint, &constant) == SQLITE_OK;
  }
  /* A job that leaves keys out does not know its rowids. */
  if (columns & 1 && all_constant && !(columns >> SOUGHT_ROWID)) index->idxNum |= PLAN_CONSTANT_KEY;
  if (columns) index->estimatedCost *= all_constant ? 0.75 : 1e-5;
  index->estimatedRows = columns ? 10 : 100000;
  return columns;
}

static bool orders_by(const sqlite3_index_info *index, int term, int column, bool descending) {
  return index->aOrderBy[term].iColumn == column && !!index->aOrderBy[term].desc == descending;
}

/* Results come by part, then by key, then by n. */
static bool results_are_in_order(const CreatedTable *table, const Options *options,
                                 const sqlite3_index_info *index) {
  static const TermSpec first_column = {0};
  const TermSpec *keys = options->keys.given ? options->keys.terms : &first_column;
  int key_count = options->keys.given ? (int)options->keys.count : 1;
  int term = orders_by(index, 0, table->declared.part_column, false);
  bool parts_follow_keys = options->partitioner == PARTITION_RANGE && key_count;
  if (!term && options->parts > 1 && !parts_follow_keys) return false;
  for (int key = 0; key < key_count; key++, term++) {
    if (term == index->nOrderBy) return true;
    if ((table->declared.packed && key_count > 1) || !term_orders_as_sql(&keys[key]) ||
        !orders_by(index, term, key, keys[key].descending == CHOICE_YES))
      return false;
  }
  if (term == index->nOrderBy) return true;
  /* Once the terms so far tell all rows apart, the rest decide nothing. */
  return !options->listing.gap &&
         (!options->listing.rows || orders_by(index, term, table->declared.n_column, false));
}

/* NULL if they are not known before the statement runs. */
static const char *options_at_plan_time(const CreatedTable *table, sqlite3_index_info *index,
                                        Session *session) {
  if (!table->declared.packed) return table->options;
  int constraint = argument_constraint(index, FUNCTION_OPTIONS);
  sqlite3_value *value = NULL;
  if (constraint >= 0 && sqlite3_vtab_rhs_value(index, constraint, &value) != SQLITE_OK)
    return NULL;
  return argument_text(session, value, NULL);
}

/* Faults in the options wait for xFilter. */
static bool order_by_holds(const CreatedTable *table, sqlite3_index_info *index) {
  Session session;
  session_open(&session, table->head.connection->db);
  Options options = {0};
  const char *text = options_at_plan_time(table, index, &session);
  bool holds = text &&
               options_parse(&session.context, table->head.use, text, strlen(text), &options) &&
               results_are_in_order(table, &options, index);
  options_free(&session.context, &options);
  session_close(&session);
  return holds;
}

static int constraint_of_kind(const sqlite3_index_info *index, int op) {
  for (int i = 0; i < index->nConstraint; i++)
    if (index->aConstraint[i].op == op) return i;
  return -1;
}

/* A limit counts our rows only if SQLite neither drops nor reorders any. */
static void plan_limit(sqlite3_index_info *index, int *passed) {
  int limit = constraint_of_kind(index, SQLITE_INDEX_CONSTRAINT_LIMIT);
  int offset = constraint_of_kind(index, SQLITE_INDEX_CONSTRAINT_OFFSET);
  if (limit < 0 || (index->nOrderBy && !index->orderByConsumed)) return;
  for (int i = 0; i < index->nConstraint; i++) {
    bool bounds = i == limit || i == offset;
    if (bounds ? !index->aConstraint[i].usable : !index->aConstraintUsage[i].omit) return;
  }
  pass_constraint(index, limit, passed);
  if (offset >= 0) pass_constraint(index, offset, passed);
  index->idxNum |= offset >= 0 ? PLAN_LIMIT | PLAN_OFFSET : PLAN_LIMIT;
}

/* SQLite's last bit stands for every column from there on. */
static uint64_t used_values(const CreatedTable *table, uint64_t used_columns) {
  if (table->declared.packed) return used_columns >> FUNCTION_VALUE & 1 ? UINT64_MAX : 0;
  size_t shift = lesser((size_t)table->declared.key_count, 63);
  return used_columns >> shift | (used_columns >> 63 ? UINT64_MAX << (63 - shift) : 0);
}

int plan_job_scan(sqlite3_vtab *base, sqlite3_index_info *index) {
  const CreatedTable *table = (CreatedTable *)base;
  index->estimatedCost = 1e6;
  int code = table->declared.packed ? plan_arguments(index, FUNCTION_SOURCE, 3) : SQLITE_OK;
  if (code != SQLITE_OK) return code;
  int passed = __builtin_popcount((unsigned)index->idxNum);
  uint64_t sought_columns = plan_equalities(table, index, &passed);
  index->orderByConsumed = index->nOrderBy && order_by_holds(table, index);
  plan_limit(index, &passed);
  index->idxStr = sqlite3_mprintf("%llx %llx", (sqlite3_uint64)used_values(table, index->colUsed),
                                  (sqlite3_uint64)sought_columns);
  index->needToFreeIdxStr = true;
  return index->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

ScanPlan read_scan_plan(int flags, const char *text, sqlite3_value **argv) {
  char *rest = NULL;
  ScanPlan plan = {
      .shortcuts = {.used_values = strtoull(text, &rest, 16), .row_limit = UINT64_MAX}};
  plan.sought_columns = strtoull(rest, NULL, 16);
  if (!argv) return plan;
  plan.sought_values = argv + __builtin_popcount((unsigned)flags & PLAN_ARGUMENTS);
  if (flags & PLAN_CONSTANT_KEY) plan.shortcuts.first_key = *plan.sought_values;
  sqlite3_value **bounds = plan.sought_values + __builtin_popcountll(plan.sought_columns);
  sqlite3_int64 limit = flags & PLAN_LIMIT ? sqlite3_value_int64(bounds[0]) : -1;
  sqlite3_int64 offset = flags & PLAN_OFFSET ? sqlite3_value_int64(bounds[1]) : 0;
  if (limit >= 0) plan.shortcuts.row_limit = (uint64_t)limit + (uint64_t)(offset > 0 ? offset : 0);
  return plan;
}
