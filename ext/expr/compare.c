/* By value, numbers and times compare with each other, a time as its Unix seconds, and other text
 * with text. A number and a word have no order, so price > 100 is unknown for NA. They are unequal,
 * unless the word marks a missing value: chromosome <> 1 holds for X, and is unknown for NA. */
#include "expr/compare.h"

#include "base/simd/vector.h"
#include "expr/arithmetic.h"

static bool is_equality(ExprKind kind) { return kind == EXPR_EQUAL || kind == EXPR_IS; }

static bool is_wordy_literal(const Expr *expr) {
  return expr->kind == EXPR_LITERAL && !is_quantity(&expr->value);
}

ComparisonRule comparison_between(ExprKind kind, const Expr *a, const Expr *b) {
  bool by_value = is_equality(kind) ? gives_number(a) || gives_number(b)
                                    : !is_wordy_literal(a) && !is_wordy_literal(b);
  return (ComparisonRule){kind, by_value, &a->notation};
}

ComparisonRule comparison_in(const Expr *node, size_t operand) {
  ExprKind kind = node->kind;
  if (kind == EXPR_IN || kind == EXPR_CASE_OF) kind = EXPR_EQUAL;
  if (kind == EXPR_BETWEEN) kind = operand == 1 ? EXPR_AT_LEAST : EXPR_AT_MOST;
  return comparison_between(kind, node->operands[0], node->operands[operand]);
}

/* The truths for an order of -1, 0 and 1. */
static const Truth *truths_by_order(ExprKind kind) {
  static const Truth truths[][3] = {[EXPR_IS] = {TRUTH_FALSE, TRUTH_TRUE, TRUTH_FALSE},
                                    [EXPR_EQUAL] = {TRUTH_FALSE, TRUTH_TRUE, TRUTH_FALSE},
                                    [EXPR_LESS] = {TRUTH_TRUE, TRUTH_FALSE, TRUTH_FALSE},
                                    [EXPR_AT_MOST] = {TRUTH_TRUE, TRUTH_TRUE, TRUTH_FALSE},
                                    [EXPR_GREATER] = {TRUTH_FALSE, TRUTH_FALSE, TRUTH_TRUE},
                                    [EXPR_AT_LEAST] = {TRUTH_FALSE, TRUTH_TRUE, TRUTH_TRUE}};
  return &truths[kind][1];
}

static Truth truth_of_order(ExprKind kind, int order) {
  return truths_by_order(kind)[(order > 0) - (order < 0)];
}

/* Beside a REAL, a number with a point is the nearest REAL, so that a stored 0.1 equals 0.1. */
static Value beside_real(Value number) {
  if (value_type(&number) == VALUE_FIXED && !value_scale(&number)) return number;
  return real_value(value_as_real(&number));
}

static int order_of_quantities(Value a, Value b) {
  if (value_type(&a) == VALUE_TIME && value_type(&b) != VALUE_TIME) a = as_plain_number(&a);
  if (value_type(&b) == VALUE_TIME && value_type(&a) != VALUE_TIME) b = as_plain_number(&b);
  if (value_type(&a) == VALUE_REAL || value_type(&b) == VALUE_REAL) {
    a = beside_real(a);
    b = beside_real(b);
  }
  return compare_values(&a, &b);
}

/* Whether it is NULL or empty text, whichever way a source gives an empty cell. */
static bool is_empty_in_row(const Operand *operand, size_t row) {
  const Cell *cell = operand_cell(operand, row);
  return cell->type == CELL_NULL || (cell->type == CELL_TEXT && !cell->size && operand->row_mask);
}

static Value value_of_cell(const Cell *cell, const Notation *notation,
                           uint8_t digits[VALUE_DIGITS_MAX]) {
  if (cell->type == CELL_INTEGER) return fixed_value(cell->integer, 0);
  if (cell->type == CELL_REAL) return real_value(cell->real);
  Value value;
  read_value(cell, choose_convention(notation, 0), digits, &value);
  return value;
}

/* SQLite's order of two cells that are not NULL: numbers, then text, then BLOBs. */
static int order_of_cells(const Cell *a, const Cell *b) {
  if (is_stored_number(a) && is_stored_number(b))
    return order_of_quantities(value_of_cell(a, NULL, NULL), value_of_cell(b, NULL, NULL));
  if (a->type != b->type) return a->type < b->type ? -1 : 1;
  return compare_bytes(a->bytes, a->size, b->bytes, b->size);
}

Truth truth_of_no_number(const Operand *operand, size_t row) {
  ValueType type = value_type(operand_value(operand, row));
  if (type == VALUE_EMPTY) return TRUTH_UNKNOWN;
  bool is_missing = type == VALUE_TEXT && is_missing_mark(operand_cell(operand, row));
  return is_missing ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

/* Beside a time, the literal '2025' is the start of that year, as it is in text order. */
static Value beside_time(const Operand *operand, const Value *value) {
  if (operand->row_mask || operand->cells->type != CELL_TEXT || operand->cells->size != 4)
    return *value;
  char date[] = "YYYY-01-01";
  memcpy(date, operand->cells->bytes, 4);
  Cell cell = text_cell(date, strlen(date));
  uint8_t digits[VALUE_DIGITS_MAX];
  Value start = value_of_cell(&cell, &(Notation){0}, digits);
  return value_type(&start) == VALUE_TIME ? start : *value;
}

static Truth compare_by_value(ExprKind kind, const Operand *a, const Operand *b, size_t row) {
  Value x = *operand_value(a, row), y = *operand_value(b, row);
  if (is_quantity(&x) && is_quantity(&y)) {
    if (value_type(&x) == VALUE_TIME) y = beside_time(b, &y);
    if (value_type(&y) == VALUE_TIME) x = beside_time(a, &x);
    return truth_of_order(kind, order_of_quantities(x, y));
  }
  if (value_type(&x) == VALUE_EMPTY || value_type(&y) == VALUE_EMPTY) return TRUTH_UNKNOWN;
  if (!is_quantity(&x) && !is_quantity(&y))
    return truth_of_order(kind, order_of_cells(operand_cell(a, row), operand_cell(b, row)));
  if (!is_equality(kind)) return TRUTH_UNKNOWN;
  return truth_of_no_number(is_quantity(&x) ? b : a, row);
}

/* A column or a call can turn out to be a number in some rows. Equality is then by value too. */
static Truth equate_number_and_text(const Cell *a, const Cell *b, const Notation *notation) {
  uint8_t digits[VALUE_DIGITS_MAX];
  Value x = value_of_cell(a, notation, digits), y = value_of_cell(b, notation, digits);
  Operand left = {a, &x, ALL_ROWS}, right = {b, &y, ALL_ROWS};
  return compare_by_value(EXPR_EQUAL, &left, &right, 0);
}

static Truth compare_as_they_stand(const ComparisonRule *comparison, const Operand *a,
                                   const Operand *b, size_t row) {
  const Cell *x = operand_cell(a, row), *y = operand_cell(b, row);
  if (x->type == CELL_NULL || y->type == CELL_NULL) return TRUTH_UNKNOWN;
  if (!is_equality(comparison->kind)) {
    if (is_empty_in_row(a, row) || is_empty_in_row(b, row)) return TRUTH_UNKNOWN;
  } else if (is_stored_number(x) != is_stored_number(y)) {
    /* The literal in `code <> 'NA'` is a word like any other, and no missing value. */
    bool text_is_literal = !(is_stored_number(x) ? b : a)->row_mask;
    Truth truth = equate_number_and_text(x, y, comparison->notation);
    return text_is_literal ? truth_of(truth == TRUTH_TRUE) : truth;
  }
  return truth_of_order(comparison->kind, order_of_cells(x, y));
}

Truth compare_row(const ComparisonRule *comparison, const Operand *a, const Operand *b,
                  size_t row) {
  Truth truth = comparison->by_value ? compare_by_value(comparison->kind, a, b, row)
                                     : compare_as_they_stand(comparison, a, b, row);
  if (comparison->kind != EXPR_IS || truth != TRUTH_UNKNOWN) return truth;
  return truth_of(operand_cell(a, row)->type == CELL_NULL &&
                  operand_cell(b, row)->type == CELL_NULL);
}

/* Two words that order as the values do, for two times or for two fixed numbers. */
ALWAYS_INLINE bool align_quantities(const Value *a, const Value *b, int64_t *x, int64_t *y) {
  *x = a->units;
  *y = b->units;
  ValueType type = value_type(a);
  if (LIKELY(a->detail == b->detail)) return type == VALUE_FIXED || type == VALUE_TIME;
  if (type != value_type(b)) return false;
  if (type == VALUE_TIME) return *x != *y;
  if (type != VALUE_FIXED) return false;
  return !__builtin_mul_overflow(*x, (int64_t)powers_of_ten[value_scale(b)], x) &&
         !__builtin_mul_overflow(*y, (int64_t)powers_of_ten[value_scale(a)], y);
}

static void compare_quantities(const ComparisonRule *comparison, Operand a, Operand b, Rows rows,
                               Truth *truths) {
  const Truth *by_order = truths_by_order(comparison->kind);
  for (size_t i = 0; i < rows.count; i++) {
    size_t row = rows.at[i];
    int64_t x = 0, y = 0;
    if (LIKELY(align_quantities(operand_value(&a, row), operand_value(&b, row), &x, &y)))
      truths[row] = by_order[(x > y) - (x < y)];
    else
      truths[row] = compare_row(comparison, &a, &b, row);
  }
}

static void equate_texts(const ComparisonRule *comparison, Operand a, Operand b, Rows rows,
                         Truth *truths) {
  for (size_t i = 0; i < rows.count; i++) {
    size_t row = rows.at[i];
    const Cell *x = operand_cell(&a, row), *y = operand_cell(&b, row);
    if (LIKELY(x->type == CELL_TEXT && y->type == CELL_TEXT))
      truths[row] =
          truth_of((x->size == y->size) & same_bytes(x->bytes, y->bytes, lesser(x->size, y->size)));
    else
      truths[row] = compare_row(comparison, &a, &b, row);
  }
}

static void find_nulls(const Cell *cells, Rows rows, Truth *truths) {
  for (size_t i = 0; i < rows.count; i++)
    truths[rows.at[i]] = truth_of(cells[rows.at[i]].type == CELL_NULL);
}

void compare_rows(const ComparisonRule *comparison, const Operand *a, const Operand *b, Rows rows,
                  Truth *truths) {
  if (comparison->kind == EXPR_IS && a->row_mask && !b->row_mask && b->cells->type == CELL_NULL)
    find_nulls(a->cells, rows, truths);
  else if (comparison->by_value)
    compare_quantities(comparison, *a, *b, rows, truths);
  else if (is_equality(comparison->kind))
    equate_texts(comparison, *a, *b, rows, truths);
  else
    for (size_t i = 0; i < rows.count; i++)
      truths[rows.at[i]] = compare_row(comparison, a, b, rows.at[i]);
}
