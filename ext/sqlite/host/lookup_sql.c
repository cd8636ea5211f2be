/* For `key=post, order=at, desc, limit=3` and one post, the two statements come to:
 *
 *   SELECT at FROM t WHERE post = ?2 AND at <= 9e999 ORDER BY at DESC LIMIT 1 OFFSET 2
 *   SELECT post, at, body, rowid FROM t WHERE post = ?2 AND at >= ?3
 *
 * The first finds the third greatest number. No row with a lesser one can be listed, so the second
 * leaves those out. It still gives every tie, and all text, which SQL puts after the numbers but
 * which may spell one. */
#include "sqlite/host/lookup_sql.h"

static const char *key_condition(const LookupPlan *plan, KeySpan span) {
  Session *session = plan->scan->table->session;
  int key = table_parameter(plan->scan->table, PARAMETER_KEY);
  if (span == ANY_KEY)
    return session_format(session, "%s%s", plan->near_key_bounds, plan->far_key_bounds);
  if (span == NULL_KEY) return session_format(session, " AND %s IS NULL", plan->key);
  if (span != ONE_KEY)
    return session_format(session, " AND %s %s%s ?%d COLLATE \"%w\"%s", plan->key,
                          plan->keys_descend ? "<" : ">", span == FROM_KEY ? "=" : "", key,
                          plan->key_collation, plan->far_key_bounds);
  const char *test = session_format(session, " AND %s %s ?%d", plan->key,
                                    plan->key_test ? plan->key_test : "=", key);
  /* Texts with the same bytes are equal under the column's own collation too, so its index serves.
   */
  bool is_binary = sqlite3_stricmp(plan->key_collation, "BINARY") == 0;
  return session_format(session, "%s%s COLLATE \"%w\"", is_binary ? test : "", test,
                        plan->key_collation);
}

static const char *order_term_sql(const LookupPlan *plan) {
  if (!plan->order_collation) return plan->order;
  return session_format(plan->scan->table->session, "%s COLLATE \"%w\"", plan->order,
                        plan->order_collation);
}

/* There is no bound, and the whole key is read, if rows beyond it could be listed first: NULLs,
 * or in rising order text. */
static const char *top_bound_sql(const LookupPlan *plan, const char *rows) {
  Session *session = plan->scan->table->session;
  const char *term = order_term_sql(plan);
  const char *counted = plan->numbers_only ? "<= 9e999" : "IS NOT NULL";
  const char *unless = "";
  if (plan->nulls_are_first)
    unless =
        session_format(session, " AND NOT EXISTS (SELECT 1 FROM %s AND %s IS NULL)", rows, term);
  if (plan->numbers_only && !plan->order_descends)
    unless = session_format(session, "%s AND NOT EXISTS (SELECT 1 FROM %s AND %s > 9e999)", unless,
                            rows, term);
  return session_format(session, "SELECT %s FROM %s AND %s %s%s%s ORDER BY %s%s LIMIT 1 OFFSET ?%d",
                        plan->order, rows, plan->order, counted, plan->listed, unless, term,
                        plan->order_descends ? " DESC" : "",
                        table_parameter(plan->scan->table, PARAMETER_BOUND));
}

static const char *keys_in_order_sql(const LookupPlan *plan, KeySpan span, uint64_t limit) {
  const TableSource *table = plan->scan->table;
  const char *condition = key_condition(plan, span);
  if (!*condition) condition = session_format(table->session, " AND %s IS NOT NULL", plan->key);
  return session_format(table->session,
                        "SELECT %s AS k FROM %s WHERE 1%s ORDER BY %s COLLATE \"%w\"%s LIMIT %llu",
                        plan->key, table->from, condition, plan->key, plan->key_collation,
                        plan->keys_descend ? " DESC" : "", (unsigned long long)limit);
}

static const char *presorted_sql(const LookupPlan *plan, KeySpan span, const char *rows) {
  const TableSource *table = plan->scan->table;
  Session *session = table->session;
  const char *terms = "";
  if (span == ANY_KEY && plan->has_keys)
    terms = session_format(session, "%s COLLATE BINARY%s NULLS %s, ", plan->key,
                           plan->keys_descend ? " DESC" : "",
                           plan->null_key_is_last ? "LAST" : "FIRST");
  if (plan->order)
    terms = session_format(session, "%s%s%s, ", terms, order_term_sql(plan),
                           plan->order_descends ? " DESC" : "");
  return session_format(session, "SELECT %s FROM %s ORDER BY %s%s%s", plan->scan->wanted, rows,
                        terms, table->own_order, plan->ties_are_reversed ? " DESC" : "");
}

const char *lookup_sql(const LookupPlan *plan, KeySpan span, Question question) {
  const TableSource *table = plan->scan->table;
  Session *session = table->session;
  const char *rows = session_format(session, "%s%s WHERE 1%s%s", table->from,
                                    question == FILTERED_ROWS ? table->in_own_order : "",
                                    key_condition(plan, span), plan->conditions);
  if (question == GATHER_TOP_ROWS || question == ORDERED_TOP_ROWS)
    rows =
        session_format(session, "%s AND %s %s ?%d", rows, order_term_sql(plan),
                       plan->order_descends ? ">=" : "<=", table_parameter(table, PARAMETER_BOUND));
  switch (question) {
  case ORDERED_ROWS:
  case ORDERED_TOP_ROWS:
    return session_format(session, "(SELECT %s FROM %s ORDER BY %s) AS s", plan->scan->wanted, rows,
                          table->own_order);
  case PRESORTED_ROWS: return session_format(session, "(%s) AS s", presorted_sql(plan, span, rows));
  case PRESORTED_TOP: return presorted_sql(plan, span, rows);
  case ROW_COUNT: return session_format(session, "SELECT count(*) FROM %s", rows);
  case TOP_BOUND: return top_bound_sql(plan, rows);
  case FIRST_KEY: return keys_in_order_sql(plan, span, 1);
  case KEYS_AHEAD:
    /* Finding a key's top rows costs about what reading this many rows would. */
    return session_format(
        session, "SELECT count(DISTINCT k) FROM (%s)",
        keys_in_order_sql(plan, span, KEYS_AHEAD_MOST * (12 + 2 * lesser(plan->top, INT32_MAX))));
  default: return rows;
  }
}
