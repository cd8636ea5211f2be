/* What secsort's tables tell SQLite's planner. SQLite still checks every constraint but the
 * arguments, and applies LIMIT and OFFSET itself, so a plan only ever saves work. */
#include "sqlite/tables/planner.h"

#include "sqlite/host/explain.h"

/* idxNum is the arguments'. xFilter gets the arguments, a value for each constraint, the limit and
 * the offset. idxStr tells the rest, as in "7 1 l =0k =2x;nocase": in hexadecimal, the plan's
 * serial number and the used values; the kind of limit; each constraint's operator and column, then
 * `k` for a constant and `x` for one that is not BINARY; and after the semicolon the collation of
 * those. */
enum { NO_LIMIT = '-', EXACT_LIMIT = 'L', LIKELY_LIMIT = 'l' };
enum { IS_CONSTANT = 'k', IS_COLLATED = 'x' };

/* SQLite says which of its first 32 constraints are IN, and no others. */
enum { CONSTRAINTS_SEEN = 32 };

/* Without statistics SQLite takes any table for a million rows. This outweighs a lookup for each.
 */
enum { INDEX_FORGONE = 100 };

typedef struct {
  CreatedTable *table;
  sqlite3_index_info *index;
  int passed, constraint_count;
  sqlite3_str *constraints;
  const char *collation;
  bool has_equality, has_list, has_variable;
} ScanPlanner;

static int bit_of_column(const Declaration *declared, int column) {
  if (column == ROWID_COLUMN) return SOUGHT_ROWID;
  if (column == declared->n_column) return SOUGHT_N;
  return column < declared->visible_count && column < SOUGHT_COLUMNS_MAX ? column : -1;
}

static Comparison comparison_of(sqlite3_index_info *index, int constraint) {
  switch (index->aConstraint[constraint].op) {
  case SQLITE_INDEX_CONSTRAINT_EQ:
    return sqlite3_vtab_in(index, constraint, -1) ? COMPARE_IN : COMPARE_EQUAL;
  case SQLITE_INDEX_CONSTRAINT_IS: return COMPARE_IS;
  case SQLITE_INDEX_CONSTRAINT_GT: return COMPARE_GREATER;
  case SQLITE_INDEX_CONSTRAINT_GE: return COMPARE_AT_LEAST;
  case SQLITE_INDEX_CONSTRAINT_LT: return COMPARE_LESS;
  case SQLITE_INDEX_CONSTRAINT_LE: return COMPARE_AT_MOST;
  default: return COMPARE_NONE;
  }
}

static bool is_literal(sqlite3_index_info *index, int constraint) {
  sqlite3_value *value = NULL;
  return sqlite3_vtab_rhs_value(index, constraint, &value) == SQLITE_OK;
}

/* False if the plan has no room for it, or for its collation. */
static bool pass_constraint(ScanPlanner *planner, int constraint, Comparison comparison, int bit) {
  sqlite3_index_info *index = planner->index;
  const char *collation = sqlite3_vtab_collation(index, constraint);
  bool collated = sqlite3_stricmp(collation, "BINARY") != 0;
  if (planner->constraint_count == SCAN_CONSTRAINTS_MOST) return false;
  if (collated && planner->collation && sqlite3_stricmp(collation, planner->collation) != 0)
    return false;
  if (collated) planner->collation = collation;
  planner->constraint_count++;
  index->aConstraintUsage[constraint].argvIndex = ++planner->passed;
  if (comparison == COMPARE_IN) sqlite3_vtab_in(index, constraint, true);
  sqlite3_str_appendf(planner->constraints, " %c%x", comparison, bit);
  if (is_literal(index, constraint)) sqlite3_str_appendchar(planner->constraints, 1, IS_CONSTANT);
  if (collated) sqlite3_str_appendchar(planner->constraints, 1, IS_COLLATED);
  return true;
}

/* Passes the first usable constraint on the column that is one of these two. Returns it, or -1. */
static int pass_first(ScanPlanner *planner, int bit, Comparison one, Comparison other) {
  sqlite3_index_info *index = planner->index;
  for (int i = 0; i < index->nConstraint && i < CONSTRAINTS_SEEN; i++) {
    if (!index->aConstraint[i].usable) continue;
    if (bit_of_column(&planner->table->declared, index->aConstraint[i].iColumn) != bit) continue;
    Comparison comparison = comparison_of(index, i);
    if ((comparison == one || comparison == other) && pass_constraint(planner, i, comparison, bit))
      return i;
  }
  return -1;
}

/* A range is of use only on the first column, where it may reach the source. */
static void plan_constraints(ScanPlanner *planner) {
  uint64_t constrained = 0;
  for (int i = 0; i < planner->index->nConstraint; i++) {
    int bit = bit_of_column(&planner->table->declared, planner->index->aConstraint[i].iColumn);
    if (bit >= 0) constrained |= 1ULL << bit;
  }
  for (; constrained; constrained &= constrained - 1) {
    int bit = __builtin_ctzll(constrained);
    int constraint = pass_first(planner, bit, COMPARE_EQUAL, COMPARE_IS);
    if (constraint >= 0) planner->has_variable |= !is_literal(planner->index, constraint);
    if (constraint < 0 && !planner->has_list) {
      constraint = pass_first(planner, bit, COMPARE_IN, COMPARE_IN);
      planner->has_list = constraint >= 0;
    }
    planner->has_equality |= constraint >= 0;
    if (constraint >= 0 || bit != 0) continue;
    pass_first(planner, bit, COMPARE_GREATER, COMPARE_AT_LEAST);
    pass_first(planner, bit, COMPARE_LESS, COMPARE_AT_MOST);
  }
}

static bool is_variable_equality(sqlite3_index_info *index, int constraint) {
  return index->aConstraint[constraint].usable &&
         comparison_of(index, constraint) == COMPARE_EQUAL && !is_literal(index, constraint);
}

/* SQLite offers `(a, b) IN (SELECT ...)` as two equalities, just as it does a join on two columns.
 * If we take either, it compares without the subquery's affinities and collations, and loses rows.
 * Only their places tell the two apart: the parts of a row value are neighbours, in the order
 * written, and come after the IN itself and after any arguments. */
static bool may_be_row_value(const CreatedTable *table, sqlite3_index_info *index) {
  int first = table->declared.packed ? argument_constraint(index, FUNCTION_SOURCE) + 1 : 0;
  for (int i = first; i + 1 < index->nConstraint; i++) {
    const struct sqlite3_index_constraint *pair = &index->aConstraint[i];
    if (!pair[0].iTermOffset || pair[1].iTermOffset != pair[0].iTermOffset + 1) continue;
    /* Left out are the arguments, and `a.key = b.key AND b.n = a.n + 1`, which comes as n and key.
     */
    int bit = bit_of_column(&table->declared, pair[0].iColumn);
    if (bit < 0 || bit == SOUGHT_N) continue;
    if (is_variable_equality(index, i) && is_variable_equality(index, i + 1)) return true;
  }
  return false;
}

/* A function's arguments, as far as they are known before the statement runs. They are borrowed. */
static bool find_literal_call(sqlite3_index_info *index, Arguments *call) {
  for (int i = 0; i < FUNCTION_N - FUNCTION_SOURCE; i++) {
    int constraint = argument_constraint(index, FUNCTION_SOURCE + i);
    if (constraint < 0 || sqlite3_vtab_rhs_value(index, constraint, &call->values[i]) == SQLITE_OK)
      continue;
    if (i < CALL_VALUES) return false;
    call->values[i] = call->values[CALL_SOURCE]; /* any value will do for planning */
  }
  return true;
}

/* Whether a join could look its keys up in an index of the source, if it had this table inside.
 * Faults wait for xFilter. */
static bool join_could_use_index(CreatedTable *table, sqlite3_index_info *index) {
  bool joins_on_key = false;
  for (int i = 0; i < index->nConstraint; i++)
    joins_on_key |= index->aConstraint[i].iColumn == 0 && !index->aConstraint[i].usable &&
                    index->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ;
  if (!joins_on_key || use_reads_files(table->head.use) || table->head.connection->depth)
    return false;
  Arguments call = {0};
  if (table->declared.packed && !find_literal_call(index, &call)) return false;
  Query *query = NULL;
  created_table_query(table, &call, &query);
  sqlite3_free(table->head.base.zErrMsg);
  table->head.base.zErrMsg = NULL;
  int key = query && query->plan.shape.key_count
                ? query_source_column(query, query->plan.shape.keys->column)
                : -1;
  bool is_indexed = false;
  if (key >= 0) {
    const TableSource *source = &query->table;
    const char *sql = session_format(&query->session, "%sSELECT 1 FROM %s WHERE %s = ?",
                                     source->with, source->from, table_column(source, (size_t)key));
    query->connection->depth++;
    is_indexed = explain_index_use(&query->session, sql).terms > 0;
    query->connection->depth--;
  }
  query_free(query);
  return is_indexed;
}

/* A value that is not a constant likely comes from a join, whose later scans cost little. A
 * constant is priced near a whole scan, which it is without an index, and so asks for the outer
 * loop. */
static void estimate_scan(const ScanPlanner *planner) {
  sqlite3_index_info *index = planner->index;
  index->estimatedRows = planner->has_equality ? 10 : 100000;
  if (may_be_row_value(planner->table, index)) {
    /* SQLite then prefers the plan without them, in which a join has this table outermost. */
    index->estimatedCost *= 2 * INDEX_FORGONE;
    index->estimatedRows = 100000;
  } else if (join_could_use_index(planner->table, index)) {
    index->estimatedCost *= INDEX_FORGONE;
  } else if (planner->has_variable) {
    index->estimatedCost *= 1e-5;
  } else if (planner->has_list) {
    index->estimatedCost *= 1e-3;
  } else if (planner->constraint_count) {
    index->estimatedCost *= 0.75;
  }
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
  if (options->group_orders.count) return term == index->nOrderBy;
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

/* A limit counts our rows exactly if SQLite drops none of them. Otherwise it may well be enough. */
static char plan_limit(sqlite3_index_info *index, int *passed) {
  int limit = constraint_of_kind(index, SQLITE_INDEX_CONSTRAINT_LIMIT);
  int offset = constraint_of_kind(index, SQLITE_INDEX_CONSTRAINT_OFFSET);
  if (limit < 0 || !index->aConstraint[limit].usable) return NO_LIMIT;
  if (offset >= 0 && !index->aConstraint[offset].usable) return NO_LIMIT;
  if (index->nOrderBy && !index->orderByConsumed) return NO_LIMIT;
  char kind = EXACT_LIMIT;
  for (int i = 0; i < index->nConstraint; i++) {
    if (i == limit || i == offset || index->aConstraintUsage[i].omit) continue;
    if (!index->aConstraintUsage[i].argvIndex) return NO_LIMIT; /* as SQLite would insist */
    kind = LIKELY_LIMIT;
  }
  index->aConstraintUsage[limit].argvIndex = ++*passed;
  if (offset >= 0) index->aConstraintUsage[offset].argvIndex = ++*passed;
  return kind;
}

/* SQLite's last bit stands for every column from there on. */
static uint64_t used_values(const CreatedTable *table, uint64_t used_columns) {
  if (table->declared.packed) return used_columns >> FUNCTION_VALUE & 1 ? UINT64_MAX : 0;
  size_t shift = lesser((size_t)table->declared.key_count, 63);
  return used_columns >> shift | (used_columns >> 63 ? UINT64_MAX << (63 - shift) : 0);
}

int plan_job_scan(sqlite3_vtab *base, sqlite3_index_info *index) {
  CreatedTable *table = (CreatedTable *)base;
  index->estimatedCost = 1e6;
  int code = table->declared.packed
                 ? plan_arguments(index, FUNCTION_SOURCE, FUNCTION_N - FUNCTION_SOURCE)
                 : SQLITE_OK;
  if (code != SQLITE_OK) return code;
  ScanPlanner planner = {.table = table,
                         .index = index,
                         .passed = count_arguments(index->idxNum),
                         .constraints = sqlite3_str_new(NULL)};
  plan_constraints(&planner);
  estimate_scan(&planner);
  index->orderByConsumed = index->nOrderBy && order_by_holds(table, index);
  char limit = plan_limit(index, &planner.passed);
  if (sqlite3_str_errcode(planner.constraints) == SQLITE_OK)
    index->idxStr =
        sqlite3_mprintf("%llx %llx %c%s;%s", (sqlite3_uint64)++table->head.connection->plan_count,
                        (sqlite3_uint64)used_values(table, index->colUsed), limit,
                        sqlite3_str_value(planner.constraints), planner.collation);
  index->needToFreeIdxStr = true;
  sqlite3_free(sqlite3_str_finish(planner.constraints));
  return index->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

/* A join reads its plan for every row, and strtoull would be a tenth of that row's time. */
static uint64_t take_hex_number(const char **text) {
  uint64_t number = 0;
  for (; is_digit(**text) || (**text >= 'a' && **text <= 'f'); ++*text)
    number = number << 4 | (uint64_t)(is_digit(**text) ? **text - '0' : **text - 'a' + 10);
  return number;
}

static bool takes_mark(const char **text, char mark) {
  bool found = **text == mark;
  *text += found;
  return found;
}

void read_scan_plan(ScanPlan *plan, int given, const char *text, int argc, sqlite3_value **argv) {
  const char *at = text;
  plan->serial = take_hex_number(&at);
  takes_mark(&at, ' ');
  plan->used_values = take_hex_number(&at);
  char limit_kind = at[1];
  at += 2;
  const char *collation = strchr(at, ';') + 1;
  int next = count_arguments(given);
  for (plan->constraint_count = 0; takes_mark(&at, ' '); plan->constraint_count++) {
    Constraint *constraint = &plan->constraints[plan->constraint_count];
    constraint->comparison = (Comparison)*at++;
    constraint->column = (unsigned)take_hex_number(&at);
    constraint->is_constant = takes_mark(&at, IS_CONSTANT);
    constraint->collation = takes_mark(&at, IS_COLLATED) ? collation : NULL;
    constraint->value = argv[next++];
  }
  plan->has_limit = limit_kind != NO_LIMIT;
  sqlite3_int64 limit = plan->has_limit ? sqlite3_value_int64(argv[next]) : -1;
  sqlite3_int64 offset = next + 1 < argc ? sqlite3_value_int64(argv[next + 1]) : 0;
  plan->likely_rows =
      limit < 0 ? UINT64_MAX : (uint64_t)limit + (uint64_t)(offset > 0 ? offset : 0);
  plan->most_rows = limit_kind == EXACT_LIMIT ? plan->likely_rows : UINT64_MAX;
}
