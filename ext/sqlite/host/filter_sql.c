/* The job still applies the filter, so the SQL need only let the right rows through. But it must
 * let them all through, and SQL does not read text by value. So `price < 10` becomes
 *
 *   price BETWEEN -9e999 AND 10 OR price > 9e999
 *
 * where the second half is all of the column's text, which may hold '$5'. If the column has an
 * index of its own, that is first asked what text there is. Often there is none, or only ISO dates,
 * whose order in the index is nearly that of their times. */
#include "sqlite/host/filter_sql.h"

#include "expr/compare.h"
#include "expr/tokens.h"
#include "sqlite/host/explain.h"

#include <math.h>

enum { FILTER_PARTS_MAX = 64, FILTER_DEPTH_MAX = 3, TEXT_PROBES_MAX = 2000 };
enum { MONTH_PREFIX = sizeof "2025-03-" - 1, DAY_PREFIX = ISO_DATE_SIZE };

/* No zone's offset, nor a clock such as 24:00, moves a time further than this from its date. */
enum { DAY_SECONDS = 86400, DATE_MARGIN = 2 * DAY_SECONDS };

typedef struct {
  const TableSource *table;
  Session *session;
  bool utf16;
} FilterWriter;

/* The numbers and times that comparisons leave for a column. Both ends count. */
typedef struct {
  const Expr *column;
  double least, most;
} ValueRange;

/* ---- What text a column has */

/* The start of the text from `first` up to that of `end`. Both are empty if there is none. */
typedef struct {
  char first[DAY_PREFIX + 1], end[DAY_PREFIX + 1];
} DateSpan;

static Value value_of_text(const ValueRange *range, const void *bytes, size_t size) {
  Cell cell = text_cell(bytes, size);
  uint8_t digits[VALUE_DIGITS_MAX];
  Value value;
  read_value(&cell, choose_convention(&range->column->notation, 0), digits, &value);
  return value;
}

/* If the text starts with an ISO date, copies as much of that as decides whether it may be in the
 * range: the month, or near an end of the range the day. */
static bool find_date_prefix(const ValueRange *range, const Cell *text, char prefix[DAY_PREFIX + 1],
                             bool *may_be_in_range) {
  if (!starts_like_iso_date(text->bytes, text->size)) return false;
  Value day = value_of_text(range, text->bytes, DAY_PREFIX);
  if (value_type(&day) != VALUE_TIME) return false;

  double start = (double)day.seconds, month = 31.0 * DAY_SECONDS + DATE_MARGIN;
  bool is_near_an_end = fabs(start - range->least) <= month || fabs(start - range->most) <= month;
  size_t size = is_near_an_end ? DAY_PREFIX : MONTH_PREFIX;
  memcpy(prefix, text->bytes, size);
  prefix[size] = '\0';
  *may_be_in_range = start + DATE_MARGIN >= range->least && start - DATE_MARGIN <= range->most;
  return true;
}

/* Takes one text from the index into the span, and binds where the next probe starts. False if the
 * text is a number or a time in any other spelling. */
static bool pass_text(const FilterWriter *writer, const ValueRange *range, sqlite3_stmt *probe,
                      const Cell *text, DateSpan *span) {
  char prefix[DAY_PREFIX + 1];
  bool may_be_in_range = false;
  char *next = NULL;
  if (find_date_prefix(range, text, prefix, &may_be_in_range)) {
    if (may_be_in_range && !*span->first) memcpy(span->first, prefix, sizeof prefix);
    prefix[strlen(prefix) - 1]++;
    if (may_be_in_range) memcpy(span->end, prefix, sizeof prefix);
    next = sqlite3_mprintf("%s", prefix);
  } else {
    Value value = value_of_text(range, text->bytes, text->size);
    if (is_quantity(&value)) return false;
    next = sqlite3_mprintf("%.*s\1", (int)text->size, text->bytes);
  }
  sqlite3_reset(probe);
  if (!next) return session_out_of_memory(writer->session);
  return sqlite3_bind_text(probe, 1, next, -1, sqlite3_free) == SQLITE_OK;
}

/* Skips through the column's index, a month or a day at a time. False if it has none, or if more
 * than a span of ISO dates may be in the range. */
static bool find_date_span(const FilterWriter *writer, const ValueRange *range, DateSpan *span) {
  Session *session = writer->session;
  const char *column = table_column(writer->table, range->column->column);
  const char *sql = session_format(
      session, "SELECT %s FROM %s WHERE %s >= ?1 COLLATE BINARY ORDER BY %s COLLATE BINARY LIMIT 1",
      column, writer->table->from, column, column);
  IndexUse use = explain_index_use(session, sql);
  if (writer->utf16 || use.terms < 1 || use.sorts) return false;
  sqlite3_stmt *probe = session_try(session, "%s", sql);
  bool known = probe && sqlite3_bind_text(probe, 1, "", 0, SQLITE_STATIC) == SQLITE_OK;
  for (int probes = 0; known && session_step(session, probe); probes++) {
    Cell text;
    known = cell_from_value(sqlite3_column_value(probe, 0), &text);
    if (text.type == CELL_BLOB) break;
    known = known && probes < TEXT_PROBES_MAX && pass_text(writer, range, probe, &text, span);
  }
  sqlite3_finalize(probe);
  return known;
}

/* ---- Comparisons by value */

/* A little further out, since SQLite may not read back the very double that it printed. */
static const char *bound_sql(Session *session, double bound, double outwards) {
  double widened = bound + outwards * (fabs(bound) * 1e-12 + 1e-300);
  if (isfinite(widened)) return session_format(session, "%!.17g", widened);
  return outwards < 0 ? "-9e999" : "9e999";
}

/* `numbers` is the test for stored numbers, after the column's name, or NULL for the range. */
static const char *range_sql(const FilterWriter *writer, const ValueRange *range,
                             const char *numbers) {
  Session *session = writer->session;
  const char *column = table_column(writer->table, range->column->column);
  bool holds_only_text = table_affinity(writer->table, range->column->column) == AFFINITY_TEXT;
  if (!numbers)
    numbers = session_format(session, "BETWEEN %s AND %s", bound_sql(session, range->least, -1),
                             bound_sql(session, range->most, 1));
  DateSpan span = {0};
  const char *texts = NULL;
  if (find_date_span(writer, range, &span))
    texts = session_format(session, "%s >= %Q COLLATE BINARY AND %s < %Q COLLATE BINARY", column,
                           span.first, column, span.end);
  if (holds_only_text) return texts;
  if (texts && !*span.first) return session_format(session, "%s %s", column, numbers);
  if (!texts) texts = session_format(session, "%s > 9e999", column);
  /* SQLite takes a range to be a large part of the table, and would not search for two. */
  return session_format(session, "(likelihood(%s %s, 0.0001) OR likelihood(%s, 0.0001))", column,
                        numbers, texts);
}

/* Beside a time, a literal such as '2025' means something else than it does beside a number. */
static bool is_plain_quantity(const Expr *expr) {
  return expr->kind == EXPR_LITERAL && is_quantity(&expr->value) &&
         !(expr->cell.type == CELL_TEXT && expr->cell.size == 4);
}

static ExprKind mirrored(ExprKind kind) {
  switch (kind) {
  case EXPR_LESS: return EXPR_GREATER;
  case EXPR_AT_MOST: return EXPR_AT_LEAST;
  case EXPR_GREATER: return EXPR_LESS;
  case EXPR_AT_LEAST: return EXPR_AT_MOST;
  default: return kind;
  }
}

/* One comparison of a node, as `column kind literal`. */
typedef struct {
  const Expr *column, *literal;
  ExprKind kind;
  bool by_value;
} ColumnTest;

static bool find_column_test(const Expr *node, size_t operand, ColumnTest *test) {
  ComparisonRule comparison = comparison_in(node, operand);
  const Expr *a = node->operands[0], *b = node->operands[operand];
  *test = a->kind == EXPR_COLUMN
              ? (ColumnTest){a, b, comparison.kind, comparison.by_value}
              : (ColumnTest){b, a, mirrored(comparison.kind), comparison.by_value};
  return test->column->kind == EXPR_COLUMN && test->literal->kind == EXPR_LITERAL;
}

static void narrow_range(ValueRange *range, const ColumnTest *test) {
  double bound = value_as_real(&test->literal->value);
  if (test->kind != EXPR_LESS && test->kind != EXPR_AT_MOST)
    range->least = fmax(range->least, bound);
  if (test->kind != EXPR_GREATER && test->kind != EXPR_AT_LEAST)
    range->most = fmin(range->most, bound);
}

/* ---- Comparisons of cells as they stand */

/* Text that equals a stored number, as '200' does, is safe only where no number is stored. */
static bool is_safe_text(const FilterWriter *writer, const ColumnTest *test) {
  const Cell *cell = &test->literal->cell;
  if (cell->type != CELL_TEXT || memchr(cell->bytes, '\0', cell->size)) return false;
  return !value_is_number(&test->literal->value) ||
         table_affinity(writer->table, test->column->column) == AFFINITY_TEXT;
}

static const char *literal_sql(const FilterWriter *writer, const ColumnTest *test) {
  Session *session = writer->session;
  const Expr *literal = test->literal;
  if (literal->cell.type == CELL_INTEGER)
    return session_format(session, "%lld", (long long)literal->cell.integer);
  const char *text = session_format(session, "%.*Q", (int)literal->cell.size, literal->cell.bytes);
  /* A time also equals its Unix seconds. */
  if (value_type(&literal->value) != VALUE_TIME) return text;
  return session_format(session, "%s,%!.17g", text, value_as_real(&literal->value));
}

/* For = and IN, with all integers or all texts. */
static const char *equality_sql(const FilterWriter *writer, const Expr *node) {
  ValueRange range = {.least = INFINITY, .most = -INFINITY};
  size_t integer_count = 0, safe_count = 0, literal_count = node->operand_count - 1;
  sqlite3_str *list = sqlite3_str_new(NULL);
  ColumnTest test;
  for (size_t i = 1; i <= literal_count && find_column_test(node, i, &test); i++) {
    if (literal_count > 1 && test.column != node->operands[0]) break;
    const Cell *cell = &test.literal->cell;
    if (cell->type != CELL_INTEGER && !is_safe_text(writer, &test)) break;
    sqlite3_str_appendf(list, "%s%s", safe_count++ ? "," : "", literal_sql(writer, &test));
    range.column = test.column;
    if (cell->type != CELL_INTEGER) continue;
    integer_count++;
    range.least = fmin(range.least, (double)cell->integer);
    range.most = fmax(range.most, (double)cell->integer);
  }
  const char *items = session_finish_text(writer->session, list);
  if (!items || !range.column || safe_count < literal_count) return NULL;
  const char *in = session_format(writer->session, "IN (%s)", items);
  if (integer_count) return integer_count == literal_count ? range_sql(writer, &range, in) : NULL;
  return session_format(writer->session, "%s %s", table_column(writer->table, range.column->column),
                        in);
}

static const char *text_order_sql(const FilterWriter *writer, const ColumnTest *test) {
  if (writer->utf16 || !is_safe_text(writer, test)) return NULL;
  const char *column = table_column(writer->table, test->column->column);
  bool is_upper_bound = test->kind == EXPR_LESS || test->kind == EXPR_AT_MOST;
  return session_format(writer->session, "%s %s %s COLLATE BINARY", column,
                        is_upper_bound ? "<=" : ">=", literal_sql(writer, test));
}

/* ---- AND and OR */

/* The parts of an AND. Those that compare one column by value are joined into one range. */
typedef struct {
  const char *sql; /* NULL while there is none */
  ValueRange ranges[FILTER_PARTS_MAX];
  size_t range_count, part_count;
} Conjunction;

static const char *condition_sql(const FilterWriter *writer, const Expr *condition, int depth);

static void add_sql(const FilterWriter *writer, Conjunction *all, const char *sql) {
  if (sql) all->sql = all->sql ? session_format(writer->session, "%s AND %s", all->sql, sql) : sql;
}

static void add_to_range(Conjunction *all, const ColumnTest *test) {
  ValueRange *range = all->ranges, *end = all->ranges + all->range_count;
  while (range < end && range->column->column != test->column->column) range++;
  if (range == end)
    all->ranges[all->range_count++] = (ValueRange){test->column, -INFINITY, INFINITY};
  narrow_range(range, test);
}

static void add_comparison(const FilterWriter *writer, Conjunction *all, const Expr *node) {
  const char *equality = NULL;
  if (node->kind == EXPR_IN || node->kind == EXPR_EQUAL || node->kind == EXPR_IS)
    add_sql(writer, all, equality = equality_sql(writer, node));
  if (equality || node->kind == EXPR_IN) return;
  for (size_t i = 1; i < node->operand_count; i++) {
    ColumnTest test;
    if (!find_column_test(node, i, &test) || all->range_count == FILTER_PARTS_MAX) continue;
    const char *column = table_column(writer->table, test.column->column);
    if (test.kind == EXPR_IS && test.literal->cell.type == CELL_NULL)
      add_sql(writer, all, session_format(writer->session, "%s IS NULL", column));
    else if (test.by_value && is_plain_quantity(test.literal))
      add_to_range(all, &test);
    else if (!test.by_value && test.kind != EXPR_IS && test.kind != EXPR_EQUAL)
      add_sql(writer, all, text_order_sql(writer, &test));
  }
}

static const char *alternatives_sql(const FilterWriter *writer, const Expr *any, int depth) {
  if (depth == FILTER_DEPTH_MAX || any->operand_count > FILTER_PARTS_MAX) return NULL;
  const char *sql = "";
  for (size_t i = 0; i < any->operand_count; i++) {
    const char *part = condition_sql(writer, any->operands[i], depth + 1);
    if (!part) return NULL;
    sql = session_format(writer->session, "%s%s%s", sql, i ? " OR " : "(", part);
  }
  return session_format(writer->session, "%s)", sql);
}

static void add_condition_part(const FilterWriter *writer, Conjunction *all, const Expr *part,
                               int depth) {
  if (part->kind == EXPR_AND) {
    for (size_t i = 0; i < part->operand_count; i++)
      add_condition_part(writer, all, part->operands[i], depth);
  } else if (all->part_count++ < FILTER_PARTS_MAX) {
    if (part->kind == EXPR_OR) add_sql(writer, all, alternatives_sql(writer, part, depth));
    if (is_comparison(part->kind)) add_comparison(writer, all, part);
  }
}

static const char *condition_sql(const FilterWriter *writer, const Expr *condition, int depth) {
  Conjunction all = {0};
  add_condition_part(writer, &all, condition, depth);
  for (size_t i = 0; i < all.range_count; i++)
    add_sql(writer, &all, range_sql(writer, &all.ranges[i], NULL));
  return all.sql;
}

const char *filter_as_sql(const TableSource *table, const Expr *filter, bool utf16) {
  FilterWriter writer = {table, table->session, utf16};
  const char *sql = condition_sql(&writer, filter, 0);
  return failed(&table->session->context) ? NULL : sql;
}
