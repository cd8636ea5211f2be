/* A number is fixed (units and a scale) or a double. A scale of 0 is SQL's INTEGER, so 7 / 2 is 3.
 * Any other scale is a REAL to SQL, but stays exact through +, - and *: 0.1 + 0.2 is 3 tenths. What
 * overflows is done again in doubles, as SQLite does it. */
#include "expr/arithmetic.h"

#include <math.h>

static bool is_fixed(const Value *value) { return value_type(value) == VALUE_FIXED; }
static bool is_fixed_integer(const Value *value) { return is_fixed(value) && !value_scale(value); }

static bool scale_up(int64_t units, unsigned digits, int64_t *scaled) {
  return !__builtin_mul_overflow(units, (int64_t)powers_of_ten[digits], scaled);
}

Value as_plain_number(const Value *quantity) {
  if (is_fixed(quantity)) return *quantity;
  if (value_type(quantity) != VALUE_TIME) return real_value(value_as_real(quantity));
  uint64_t fraction = value_attoseconds(quantity);
  if (!fraction) return fixed_value(quantity->seconds, 0);
  unsigned scale = VALUE_SCALE_MAX;
  for (; fraction % 10 == 0; scale--) fraction /= 10;
  int64_t units = 0;
  if (!scale_up(quantity->seconds, scale, &units) ||
      __builtin_add_overflow(units, (int64_t)fraction, &units))
    return real_value(value_as_real(quantity));
  return fixed_value(units, scale);
}

/* As CAST does it: towards zero, and no further than the ends of the range. */
static int64_t truncated(const Value *number) {
  if (is_fixed(number)) return number->units / (int64_t)powers_of_ten[value_scale(number)];
  if (number->real >= 0x1p63) return INT64_MAX;
  return number->real <= -0x1p63 ? INT64_MIN : (int64_t)number->real;
}

static int64_t shifted(int64_t bits, int64_t distance, bool leftwards) {
  if (distance < 0) return shifted(bits, distance > -64 ? -distance : 64, !leftwards);
  if (distance >= 64) return bits < 0 && !leftwards ? -1 : 0;
  return leftwards ? (int64_t)((uint64_t)bits << distance) : bits >> distance;
}

static Value remainder_of(const Value *a, const Value *b) {
  int64_t divisor = truncated(b);
  if (!divisor) return bare_value(VALUE_EMPTY);
  int64_t rest = divisor == -1 ? 0 : truncated(a) % divisor;
  bool is_whole = is_fixed_integer(a) && is_fixed_integer(b);
  return is_whole ? fixed_value(rest, 0) : real_value((double)rest);
}

/* For +, -, * and / on two fixed numbers. False if the result is not exact, or does not fit. */
ALWAYS_INLINE bool calculate_exactly(ExprKind kind, const Value *a, const Value *b, Value *result) {
  unsigned a_scale = value_scale(a), b_scale = value_scale(b);
  int64_t x = a->units, y = b->units, units = 0;
  if (kind == EXPR_DIVIDE) {
    if (a_scale || b_scale || !y || (x == INT64_MIN && y == -1)) return false;
    *result = fixed_value(x / y, 0);
    return true;
  }
  if (kind == EXPR_MULTIPLY) {
    if (a_scale + b_scale > VALUE_SCALE_MAX || __builtin_mul_overflow(x, y, &units)) return false;
    *result = fixed_value(units, a_scale + b_scale);
    return true;
  }
  if (a_scale < b_scale && !scale_up(x, b_scale - a_scale, &x)) return false;
  if (a_scale > b_scale && !scale_up(y, a_scale - b_scale, &y)) return false;
  bool overflows = kind == EXPR_ADD ? __builtin_add_overflow(x, y, &units)
                                    : __builtin_sub_overflow(x, y, &units);
  *result = fixed_value(units, (unsigned)greater(a_scale, b_scale));
  return !overflows;
}

static Value calculate_in_doubles(ExprKind kind, double x, double y) {
  double result = NAN;
  if (kind == EXPR_ADD) result = x + y;
  if (kind == EXPR_SUBTRACT) result = x - y;
  if (kind == EXPR_MULTIPLY) result = x * y;
  if (kind == EXPR_DIVIDE && y != 0) result = x / y;
  return isnan(result) ? bare_value(VALUE_EMPTY) : real_value(result);
}

static Value calculate(ExprKind kind, Value a, Value b) {
  switch (kind) {
  case EXPR_NEGATE: return calculate(EXPR_SUBTRACT, fixed_value(0, 0), a);
  case EXPR_REMAINDER: return remainder_of(&a, &b);
  case EXPR_BIT_NOT: return fixed_value(~truncated(&a), 0);
  case EXPR_BIT_AND: return fixed_value(truncated(&a) & truncated(&b), 0);
  case EXPR_BIT_OR: return fixed_value(truncated(&a) | truncated(&b), 0);
  case EXPR_SHIFT_LEFT: return fixed_value(shifted(truncated(&a), truncated(&b), true), 0);
  case EXPR_SHIFT_RIGHT: return fixed_value(shifted(truncated(&a), truncated(&b), false), 0);
  default: break;
  }
  Value result;
  if (is_fixed(&a) && is_fixed(&b) && calculate_exactly(kind, &a, &b, &result)) return result;
  return calculate_in_doubles(kind, value_as_real(&a), value_as_real(&b));
}

/* Text or a BLOB that is no mark for a missing value. As a result of arithmetic it has no cell, so
 * it carries its bytes as a VALUE_DECIMAL does. */
static bool find_stray_text(const Operand *operand, size_t row, Value *stray) {
  *stray = *operand_value(operand, row);
  ValueType type = value_type(stray);
  if (type != VALUE_TEXT && type != VALUE_BLOB) return false;
  if (!operand->cells) return true;
  const Cell *cell = operand_cell(operand, row);
  *stray = (Value){.digits = cell->bytes, .detail = (uint64_t)cell->size << VALUE_TYPE_BITS | type};
  return type == VALUE_BLOB || !is_missing_mark(cell);
}

static Value calculate_row(const Expr *node, const Operand *a, const Operand *b, size_t row) {
  const Value *x = operand_value(a, row), *y = operand_value(b, row);
  if (is_quantity(x) && is_quantity(y))
    return calculate(node->kind, as_plain_number(x), as_plain_number(y));
  Value stray;
  if (node->needs & NEED_STRAY_TEXT &&
      (find_stray_text(a, row, &stray) || find_stray_text(b, row, &stray)))
    return stray;
  return bare_value(VALUE_EMPTY);
}

/* Adds or subtracts two columns for as long as their numbers are fixed at one scale, as those of
 * most columns are. Returns how many of the rows that was. */
ALWAYS_INLINE size_t add_at_one_scale(ExprKind kind, const Value *a, const Value *b, Rows rows,
                                      Value *results) {
  if (!rows.count || !is_fixed(&a[rows.at[0]])) return 0;
  uint64_t detail = a[rows.at[0]].detail;
  for (size_t i = 0; i < rows.count; i++) {
    size_t row = rows.at[i];
    int64_t x = a[row].units, y = b[row].units, units = 0;
    if (UNLIKELY(a[row].detail != detail || b[row].detail != detail)) return i;
    bool overflows = kind == EXPR_ADD ? __builtin_add_overflow(x, y, &units)
                                      : __builtin_sub_overflow(x, y, &units);
    if (UNLIKELY(overflows)) return i;
    results[row] = (Value){.units = units, .detail = detail};
  }
  return rows.count;
}

/* Compiled once for each `kind`, so that the usual row takes a few instructions. */
ALWAYS_INLINE void calculate_mostly_fixed(ExprKind kind, const Expr *node, Operand a, Operand b,
                                          Rows rows, Value *results) {
  bool adds_columns = (kind == EXPR_ADD || kind == EXPR_SUBTRACT) && a.row_mask && b.row_mask;
  size_t done = adds_columns ? add_at_one_scale(kind, a.values, b.values, rows, results) : 0;
  for (size_t i = done; i < rows.count; i++) {
    size_t row = rows.at[i];
    const Value *x = operand_value(&a, row), *y = operand_value(&b, row);
    if (UNLIKELY(!is_fixed(x) || !is_fixed(y) || !calculate_exactly(kind, x, y, &results[row])))
      results[row] = calculate_row(node, &a, &b, row);
  }
}

void calculate_rows(const Expr *node, const Operand *a, const Operand *b, Rows rows,
                    Value *results) {
  switch (node->kind) {
  case EXPR_ADD: calculate_mostly_fixed(EXPR_ADD, node, *a, *b, rows, results); break;
  case EXPR_SUBTRACT: calculate_mostly_fixed(EXPR_SUBTRACT, node, *a, *b, rows, results); break;
  case EXPR_MULTIPLY: calculate_mostly_fixed(EXPR_MULTIPLY, node, *a, *b, rows, results); break;
  case EXPR_DIVIDE: calculate_mostly_fixed(EXPR_DIVIDE, node, *a, *b, rows, results); break;
  default:
    for (size_t i = 0; i < rows.count; i++)
      results[rows.at[i]] = calculate_row(node, a, b, rows.at[i]);
  }
}

ALWAYS_INLINE Cell cell_of_result(const Value *result) {
  if (LIKELY(is_fixed_integer(result)))
    return (Cell){.integer = result->units, .type = CELL_INTEGER};
  if (value_is_number(result)) return (Cell){.real = value_as_real(result), .type = CELL_REAL};
  if (value_type(result) == VALUE_EMPTY) return (Cell){.type = CELL_NULL};
  Cell stray = text_cell(result->digits, value_size(result));
  if (value_type(result) == VALUE_BLOB) stray.type = CELL_BLOB;
  return stray;
}

void cells_of_results(const Value *results, Rows rows, Cell *cells) {
  for (size_t i = 0; i < rows.count; i++) cells[rows.at[i]] = cell_of_result(&results[rows.at[i]]);
}
