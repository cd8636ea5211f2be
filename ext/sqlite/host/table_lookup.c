/* A lookup gives the job whole groups, or all the rows of a group that can be listed, and the job
 * then does what it always does. Ties keep the table's own order, but an index gives rows in its
 * own. So each key's rows are gathered, put in the order of their rowids, and only then handed on.
 *
 * A view or a query has no rowids. Its rows are put in the order of a hash of what they show, and
 * the caller runs the job again with that order reversed. If the results agree, no tie mattered.
 *
 * Where an index has a key's rows in the job's own order, ties and all, no job is needed: they are
 * listed as they come.
 *
 * To take the top rows of every key, or only the first few keys, a walk goes from each key in the
 * index to the next. */
#include "sqlite/host/table_lookup.h"

#include "base/sizes.h"
#include "sqlite/host/explain.h"
#include "value/packed.h"

#include <stdlib.h>

/* Work is counted in the rows that a whole job would get through in the same time. */
enum { WORK_OF_A_KEY = 40, STEPS_IN_A_ROW = 3, UNCHECKED_WORK = 4096, WORK_OF_A_FETCH = 6 };
enum { GATHERED_ROWS_MOST = 16384, KEYS_BETWEEN_CHECKS = 64 };

typedef struct {
  int64_t rank;
  size_t offset;
} GatheredRow;

static Session *lookup_session(const Lookup *lookup) { return lookup->plan.scan->table->session; }

static bool is_served_in_order(const Lookup *lookup, KeySpan span, Question question, int terms) {
  IndexUse use =
      explain_index_use(lookup_session(lookup), lookup_sql(&lookup->plan, span, question));
  return use.terms >= terms && !use.sorts;
}

/* A view may search indexes as it is, so the conditions must add to that. */
static bool is_searched(const Lookup *lookup, KeySpan span) {
  const TableSource *table = lookup->plan.scan->table;
  Session *session = table->session;
  const char *select = session_format(session, "%sSELECT %s FROM ", table->with,
                                      table->is_table ? table->own_order : "*");
  const char *whole = session_format(session, "%s%s", select, table->from);
  const char *part =
      session_format(session, "%s%s", select, lookup_sql(&lookup->plan, span, GATHER_ROWS));
  int terms = explain_index_use(session, part).terms;
  if (terms <= 0 || table->is_table) return terms > 0;
  return terms > explain_index_use(session, whole).terms && explain_is_repeatable(session, whole);
}

static void find_presorted_order(Lookup *lookup) {
  LookupPlan *plan = &lookup->plan;
  const TableSource *table = plan->scan->table;
  Session *session = table->session;
  if (plan->has_keys && !plan->key_test && !plan->top &&
      sqlite3_stricmp(plan->key_collation, "BINARY") == 0) {
    IndexUse use = explain_index_use(session, lookup_sql(plan, ANY_KEY, PRESORTED_TOP));
    lookup->presorts_all_keys =
        use.terms >= lookup->searches && !use.sorts && (lookup->searches || !use.fetches);
    lookup->presorting_fetches = use.fetches;
  }
  /* A whole table is read by an index only for its top rows, as the engine sorts faster than SQLite
   * fetches. */
  if (!plan->has_keys ? !plan->top : !lookup->walks && !(plan->key_test && lookup->searches))
    return;
  KeySpan span = plan->has_keys ? ONE_KEY : ANY_KEY;
  lookup->presorts_one_key = is_served_in_order(lookup, span, PRESORTED_TOP, plan->has_keys);
  bool has_plain_ties =
      plan->order && (plan->numbers_only || sqlite3_stricmp(plan->order_collation, "BINARY") == 0);
  if (lookup->presorts_one_key || lookup->presorts_all_keys || !table->rowid || !has_plain_ties)
    return;
  plan->ties_are_reversed = true;
  lookup->presorts_one_key = is_served_in_order(lookup, span, PRESORTED_TOP, plan->has_keys);
}

/* A host's authorizer may refuse the rowid, or turn it to NULL. */
static bool own_order_is_readable(const TableSource *table) {
  if (!table->rowid) return true;
  const char *sql =
      session_format(table->session, "SELECT 1 FROM %s WHERE %s = 1", table->from, table->rowid);
  return explain_index_use(table->session, sql).terms > 0;
}

bool lookup_open(Lookup *lookup, const LookupPlan *plan) {
  *lookup = (Lookup){.plan = *plan};
  const TableSource *table = plan->scan->table;
  /* An ORDER BY cannot be trusted with a table whose own order SQL cannot name. */
  if (table->is_table && !table->own_order) return false;
  bool has_conditions = *plan->near_key_bounds || *plan->far_key_bounds || *plan->conditions;
  if (plan->key_test || has_conditions)
    lookup->searches = is_searched(lookup, plan->key_test ? ONE_KEY : ANY_KEY);
  if (!table->is_table) {
    lookup->plan.top = 0;
    return lookup->searches;
  }
  if (plan->key && !plan->key_test && (plan->top || plan->may_stop_early))
    lookup->walks =
        is_served_in_order(lookup, AFTER_KEY, FIRST_KEY, 1) && is_searched(lookup, ONE_KEY);
  bool reads_key_by_key = !plan->has_keys || lookup->walks || (plan->key_test && lookup->searches);
  if (!reads_key_by_key ||
      (plan->top && !is_served_in_order(lookup, plan->key ? ONE_KEY : ANY_KEY, TOP_BOUND, 0)))
    lookup->plan.top = 0;
  lookup->finds_top = lookup->plan.top != 0;
  if (plan->may_be_presorted && (lookup->finds_top || !plan->top)) find_presorted_order(lookup);
  bool is_useful = lookup->searches || lookup->finds_top || lookup->presorts_all_keys ||
                   (lookup->walks && plan->may_stop_early);
  return is_useful && own_order_is_readable(table);
}

static bool lookup_is_a_walk(const Lookup *lookup) {
  return lookup->walks && (lookup->plan.top || lookup->first_key || lookup->enough != UINT64_MAX);
}

/* The keys of a list need not come in the job's order. */
bool lookup_can_presort(const Lookup *lookup) {
  if (lookup->key_is_list && (!lookup->list_rises || lookup->plan.keys_descend)) return false;
  bool reads_key_by_key =
      !lookup->plan.has_keys || lookup->plan.key_test || lookup_is_a_walk(lookup);
  return reads_key_by_key ? lookup->presorts_one_key : lookup->presorts_all_keys;
}

static bool bind_own_value(Lookup *lookup, sqlite3_stmt *statement, int own, sqlite3_value *value) {
  int parameter = table_parameter(lookup->plan.scan->table, own);
  if (!value || parameter > sqlite3_bind_parameter_count(statement)) return true;
  int code = sqlite3_bind_value(statement, parameter, value);
  return code == SQLITE_OK || session_fail(lookup_session(lookup), code);
}

/* With its values bound. NULL on failure. */
static sqlite3_stmt *lookup_statement(Lookup *lookup, KeySpan span, Question question,
                                      sqlite3_value *key) {
  Session *session = lookup_session(lookup);
  sqlite3_stmt **statement = &lookup->statements[span][question];
  if (!*statement) {
    const char *sql = lookup_sql(&lookup->plan, span, question);
    const char *rank = question <= GATHER_TOP_ROWS ? lookup->plan.scan->table->rowid : NULL;
    *statement = question <= PRESORTED_ROWS
                     ? table_scan_prepare(lookup->plan.scan, sql, rank)
                     : session_keep(session, session_prepare(session, "%s", sql));
    if (!*statement) return NULL;
  }
  bind_own_value(lookup, *statement, PARAMETER_KEY, key);
  for (int i = 0; i < lookup->value_count; i++)
    bind_own_value(lookup, *statement, PARAMETER_VALUES + i, lookup->values[i]);
  return failed(&session->context) ? NULL : *statement;
}

static void count_lookup_work(Lookup *lookup, sqlite3_stmt *statement) {
  if (statement)
    lookup->work +=
        (unsigned)sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true) / STEPS_IN_A_ROW;
}

/* 0 on failure. */
static uint64_t ask_for_count(Lookup *lookup, KeySpan span, Question question, sqlite3_value *key) {
  sqlite3_stmt *statement = lookup_statement(lookup, span, question, key);
  int64_t answer =
      session_step(lookup_session(lookup), statement) ? sqlite3_column_int64(statement, 0) : 0;
  sqlite3_reset(statement);
  return (uint64_t)answer;
}

static bool source_has_rows(Lookup *lookup, uint64_t row_count) {
  const TableSource *table = lookup->plan.scan->table;
  Session *session = table->session;
  int own = table_parameter(table, 1);
  if (!lookup->size_check)
    lookup->size_check =
        session_keep(session, session_prepare(session, "%sSELECT 1 FROM %s LIMIT 1 OFFSET ?%d",
                                              table->with, table->from, own));
  if (!lookup->size_check || !table_bind_values(table, lookup->size_check)) return false;
  sqlite3_bind_int64(lookup->size_check, own, (int64_t)row_count);
  bool has_rows = session_step(session, lookup->size_check);
  sqlite3_reset(lookup->size_check);
  return has_rows;
}

/* Counting rows takes time too, so the source is counted only as far as the work has come, and only
 * when that has grown threefold. */
bool lookups_pay(Lookup *lookup, uint64_t key_count) {
  lookup->work += key_count * WORK_OF_A_KEY;
  if (lookup->work <= greater(3 * lookup->checked_work, UNCHECKED_WORK)) return true;
  if (!source_has_rows(lookup, lookup->work)) return false;
  lookup->checked_work = lookup->work;
  return true;
}

static int64_t hash_of_shown_cells(const Lookup *lookup, const Cell *row) {
  uint64_t hash = 0;
  for (size_t i = 0; i < lookup->plan.scan->feed.width; i++) {
    if (!(lookup->plan.shown_columns >> lesser(i, 63) & 1)) continue;
    hash = hash_cells(&row[i], 1, hash);
  }
  return (int64_t)(lookup->reverses ? ~hash : hash);
}

static bool gather_row(void *self, const Cell *row) {
  Lookup *lookup = self;
  Context *context = &lookup_session(lookup)->context;
  size_t width = lookup->plan.scan->feed.width;
  if (lookup->entries.size == GATHERED_ROWS_MOST * sizeof(GatheredRow) ||
      lookup->gathered.size > side_share(context))
    return false;
  GatheredRow entry = {.offset = lookup->gathered.size};
  entry.rank =
      lookup->plan.scan->table->rowid ? row[width].integer : hash_of_shown_cells(lookup, row);
  return buffer_append(context, &lookup->entries, &entry, sizeof entry) &&
         pack_cells(context, &lookup->gathered, row, width);
}

static int compare_ranks(const void *a, const void *b) {
  int64_t first = ((const GatheredRow *)a)->rank, second = ((const GatheredRow *)b)->rank;
  return (first > second) - (first < second);
}

static bool hand_on_gathered_rows(Lookup *lookup) {
  TableScan *scan = lookup->plan.scan;
  GatheredRow *entries = ITEMS(lookup->entries, GatheredRow);
  size_t entry_count = ITEM_COUNT(lookup->entries, GatheredRow), in_order = 1;
  while (in_order < entry_count && entries[in_order - 1].rank <= entries[in_order].rank) in_order++;
  if (in_order < entry_count) qsort(entries, entry_count, sizeof *entries, compare_ranks);
  lookup->rows_read += entry_count;
  for (size_t i = 0; i < entry_count; i++) {
    unpack_cells(lookup->gathered.bytes + entries[i].offset, scan->cells, scan->feed.width);
    if (!row_feed_add(&scan->feed, scan->cells)) return false;
  }
  return true;
}

/* `bound` is NULL for the questions that have none. */
static bool run_row_statement(Lookup *lookup, KeySpan span, Question question, sqlite3_value *key,
                              sqlite3_value *bound) {
  sqlite3_stmt *rows = lookup_statement(lookup, span, question, key);
  if (!rows || !bind_own_value(lookup, rows, PARAMETER_BOUND, bound)) return false;
  bool ended =
      table_scan_run(lookup->plan.scan, rows, question <= GATHER_TOP_ROWS ? gather_row : NULL);
  count_lookup_work(lookup, rows);
  return ended;
}

/* Fetching much of a table by an index is slower than reading it through. */
static bool fetching_pays(Lookup *lookup, KeySpan span, sqlite3_value *key) {
  return source_has_rows(lookup, WORK_OF_A_FETCH * ask_for_count(lookup, span, ROW_COUNT, key));
}

static bool read_rows(Lookup *lookup, KeySpan span, sqlite3_value *key, sqlite3_value *bound) {
  const TableSource *table = lookup->plan.scan->table;
  Question ordered = bound ? ORDERED_TOP_ROWS : ORDERED_ROWS;
  if (table->is_table && !table->rowid) {
    lookup->rows_read++;
    return run_row_statement(lookup, span, ordered, key, bound);
  }
  lookup->gathered.size = lookup->entries.size = 0;
  if (run_row_statement(lookup, span, bound ? GATHER_TOP_ROWS : GATHER_ROWS, key, bound))
    return hand_on_gathered_rows(lookup);
  lookup->rows_read += ITEM_COUNT(lookup->entries, GatheredRow);
  lookup->gave_up = !table->is_table;
  if (lookup->gave_up || failed(&table->session->context)) return false;
  if (!bound && !fetching_pays(lookup, span, key)) ordered = FILTERED_ROWS;
  return run_row_statement(lookup, span, ordered, key, bound);
}

/* Leaves the statement at the bound, if there is one. The caller resets it. */
static sqlite3_value *find_top_bound(Lookup *lookup, KeySpan span, sqlite3_value *key) {
  sqlite3_stmt *top = lookup_statement(lookup, span, TOP_BOUND, key);
  if (!top) return NULL;
  sqlite3_bind_int64(top, table_parameter(lookup->plan.scan->table, PARAMETER_BOUND),
                     (int64_t)lesser(lookup->plan.top - 1, INT64_MAX));
  bool has_bound = session_step(lookup_session(lookup), top);
  count_lookup_work(lookup, top);
  return has_bound ? sqlite3_column_value(top, 0) : NULL;
}

static bool take_presorted_row(void *self, const Cell *row) {
  Lookup *lookup = self;
  Presorted *presorted = lookup->presorted;
  if (UNLIKELY(presorted->row_total == GATHERED_ROWS_MOST) && presorted->keys_change &&
      lookup->presorting_fetches) {
    presorted->refused = !fetching_pays(lookup, ANY_KEY, NULL);
    if (presorted->refused) return false;
  }
  return presorted_add(presorted, row);
}

static bool list_presorted_rows(Lookup *lookup, KeySpan span, sqlite3_value *key) {
  const LookupPlan *plan = &lookup->plan;
  Presorted *presorted = lookup->presorted;
  uint64_t rows_before = presorted->row_total;
  presorted->ties_are_reversed = plan->ties_are_reversed;
  presorted->keys_change = span == ANY_KEY && plan->has_keys;
  sqlite3_stmt *rows =
      lookup_statement(lookup, span, plan->top ? PRESORTED_TOP : PRESORTED_ROWS, key);
  bool ended = (plan->top ? table_scan_step : table_scan_run)(plan->scan, rows, take_presorted_row);
  count_lookup_work(lookup, rows);
  lookup->rows_read += presorted->row_total - rows_before;
  /* The rows that were left unread could hold text or NULLs that belong first. */
  if (!ended && !presorted->refused &&
      (plan->order_descends ? plan->nulls_are_first : plan->numbers_only)) {
    presorted->refused = !find_top_bound(lookup, span, key);
    sqlite3_reset(lookup->statements[span][TOP_BOUND]);
  }
  lookup->gave_up = presorted->refused;
  return !lookup->gave_up && !failed(presorted->context) && presorted_end_group(presorted);
}

static bool read_one_group(Lookup *lookup, KeySpan span, sqlite3_value *key) {
  if (lookup->gave_up) return false;
  if (lookup->presorted) return list_presorted_rows(lookup, span, key);
  sqlite3_value *bound = lookup->plan.top ? find_top_bound(lookup, span, key) : NULL;
  bool read = read_rows(lookup, span, key, bound);
  sqlite3_reset(lookup->statements[span][TOP_BOUND]);
  return read;
}

/* The keys from here on have too few rows each for a walk to pay. */
static void read_remaining_keys(Lookup *lookup, sqlite3_value *key) {
  if (lookup->presorted)
    lookup->gave_up = true;
  else if (key)
    read_rows(lookup, FROM_KEY, key, NULL);
  else
    table_scan_every_row(lookup->plan.scan);
}

/* Replaces `*key` with a copy of the span's first, or with NULL if there is none or on failure. */
static void find_first_key(Lookup *lookup, KeySpan span, sqlite3_value **key) {
  sqlite3_stmt *first = lookup_statement(lookup, span, FIRST_KEY, *key);
  sqlite3_value_free(*key);
  *key = NULL;
  if (session_step(lookup_session(lookup), first)) {
    *key = sqlite3_value_dup(sqlite3_column_value(first, 0));
    if (!*key) session_out_of_memory(lookup_session(lookup));
  }
  sqlite3_reset(first);
}

static void walk_keys(Lookup *lookup) {
  const LookupPlan *plan = &lookup->plan;
  Context *context = &lookup_session(lookup)->context;
  bool has_null_key = !*plan->near_key_bounds && !*plan->far_key_bounds;
  bool may_stop = lookup->enough != UINT64_MAX;
  sqlite3_value *key = lookup->first_key ? sqlite3_value_dup(lookup->first_key) : NULL;
  if (lookup->first_key && !key) session_out_of_memory(lookup_session(lookup));
  if (!key && !may_stop && has_null_key && !lookup->searches &&
      ask_for_count(lookup, ANY_KEY, KEYS_AHEAD, NULL) > KEYS_AHEAD_MOST) {
    read_remaining_keys(lookup, NULL);
    return;
  }
  if (!key && has_null_key && !plan->null_key_is_last) read_one_group(lookup, NULL_KEY, NULL);
  lookup->rows_read = 0;
  if (!key) find_first_key(lookup, ANY_KEY, &key);
  for (uint64_t key_count = 0; key && !lookup->gave_up && keep_going(context); key_count++) {
    if ((lookup->counts_rows ? lookup->rows_read : key_count) >= lookup->enough) {
      lookup->next_key = key;
      return;
    }
    bool checks = !may_stop && key_count % KEYS_BETWEEN_CHECKS == KEYS_BETWEEN_CHECKS - 1;
    if (checks && ask_for_count(lookup, FROM_KEY, KEYS_AHEAD, key) > KEYS_AHEAD_MOST) {
      read_remaining_keys(lookup, key);
      break;
    }
    if (read_one_group(lookup, ONE_KEY, key)) find_first_key(lookup, AFTER_KEY, &key);
  }
  sqlite3_value_free(key);
  if (has_null_key && plan->null_key_is_last) read_one_group(lookup, NULL_KEY, NULL);
}

static void read_listed_keys(Lookup *lookup) {
  Session *session = lookup_session(lookup);
  sqlite3_value *key = NULL;
  int code = sqlite3_vtab_in_first(lookup->key, &key);
  for (; code == SQLITE_OK; code = sqlite3_vtab_in_next(lookup->key, &key))
    if (!keep_going(&session->context) || !read_one_group(lookup, ONE_KEY, key)) return;
  if (code != SQLITE_DONE) session_fail(session, code);
}

void lookup_read(void *self) {
  Lookup *lookup = self;
  sqlite3_value_free(lookup->next_key);
  lookup->next_key = NULL;
  lookup->gave_up = false;
  if (lookup->key_is_list)
    read_listed_keys(lookup);
  else if (lookup->plan.key_test)
    read_one_group(lookup, ONE_KEY, lookup->key);
  else if (lookup_is_a_walk(lookup))
    walk_keys(lookup);
  else if (lookup->searches || lookup->plan.top || lookup->presorted)
    read_one_group(lookup, ANY_KEY, NULL);
  else
    table_scan_every_row(lookup->plan.scan);
}

void lookup_close(Lookup *lookup) {
  if (!lookup->plan.scan) return;
  buffer_free(&lookup_session(lookup)->context, &lookup->gathered);
  buffer_free(&lookup_session(lookup)->context, &lookup->entries);
}

void lookup_renew(Lookup *lookup) {
  lookup->work = lookup->checked_work = 0;
  if (lookup->gathered.capacity + lookup->entries.capacity > SMALL_BUFFERS_MOST)
    lookup_close(lookup);
}
