/* Reads one cell, and compares and converts what it means. */
#include "value/value.h"

#include "value/number.h"
#include "value/time.h"

#include <math.h>

/* For what only decimal_parse reads: 12. and numbers with very many digits. */
static bool read_long_number(const Cell *cell, Value *value, Clues *clues) {
  Decimal decimal;
  int64_t integer;
  if (!decimal_parse(cell->bytes, cell->size, &decimal)) return false;
  bool whole = decimal_to_integer(&decimal, &integer);
  *value = whole ? fixed_value(integer, 0) : decimal_value(cell->bytes, cell->size);
  const uint8_t *point = memchr(cell->bytes, '.', cell->size - 1);
  *clues = point && is_digit(point[1]) ? CLUE_DECIMAL_POINT : 0;
  return true;
}

static bool read_number_or_time(const Cell *cell, Convention convention, uint8_t *digits,
                                Value *value, Clues *clues) {
  uint8_t start[3] = {0};
  for (size_t i = 0; i < lesser(cell->size, sizeof start); i++) start[i] = cell->bytes[i];
  if (!may_start_value(start)) return false;
  TidyText text;
  if (tidy_text(cell->bytes, cell->size, &text)) {
    if (parse_number(&text, convention.decimal, digits, value, clues)) return true;
    if (parse_time(&text, convention, value, clues)) return true;
  }
  return read_long_number(cell, value, clues);
}

Clues read_value(const Cell *cell, Convention convention, uint8_t digits[VALUE_DIGITS_MAX],
                 Value *value) {
  Clues clues;
  if (!has_text(cell)) {
    *value = value_without_text(cell);
    return 0;
  }
  if (read_number_or_time(cell, convention, digits, value, &clues)) return clues;
  *value = bare_value(VALUE_TEXT);
  return 0;
}

/* ---- Conversions */

/* The digits of `units` / 10^scale, which may be as many as a time has. */
static Decimal scaled_decimal(__int128 units, unsigned scale, uint8_t digits[REAL_DIGITS_MAX]) {
  enum { WIDEST = 40 };
  unsigned __int128 magnitude = (unsigned __int128)(units < 0 ? -units : units);
  uint8_t *start = digits + WIDEST;
  for (; magnitude > UINT64_MAX; magnitude /= 10) *--start = (uint8_t)('0' + magnitude % 10);
  for (uint64_t rest = (uint64_t)magnitude; rest; rest /= 10) *--start = (uint8_t)('0' + rest % 10);
  size_t size = (size_t)(digits + WIDEST - start);
  Decimal decimal = {start, start, size, 0, size ? (int64_t)size - scale : 0, units < 0};
  while (decimal.head_size && start[decimal.head_size - 1] == '0') decimal.head_size--;
  return decimal;
}

Decimal value_as_decimal(const Value *value, uint8_t digits[REAL_DIGITS_MAX]) {
  Decimal decimal;
  switch (value_type(value)) {
  case VALUE_FIXED: return scaled_decimal(value->units, value_scale(value), digits);
  case VALUE_REAL: return decimal_from_real(value->real, digits);
  case VALUE_TIME: {
    __int128 units = (__int128)value->seconds * ATTOSECONDS_A_SECOND + value_attoseconds(value);
    return scaled_decimal(units, VALUE_SCALE_MAX, digits);
  }
  default: decimal_parse(value->digits, value_size(value), &decimal); return decimal;
  }
}

/* The quotient has ten bits more than a double, and its last also says whether anything remained.
 * So the one rounding is the right one. */
static double divide_long_units(int64_t units, uint64_t divisor) {
  uint64_t magnitude = units < 0 ? -(uint64_t)units : (uint64_t)units;
  unsigned shift = 63 + bit_length(divisor) - bit_length(magnitude);
  unsigned __int128 dividend = (unsigned __int128)magnitude << shift;
  uint64_t quotient = (uint64_t)(dividend / divisor);
  quotient |= quotient * divisor != (uint64_t)dividend;
  return copysign(ldexp((double)quotient, -(int)shift), (double)units);
}

double value_as_real(const Value *value) {
  const int64_t exact_max = INT64_C(1) << 53;
  ValueType type = value_type(value);
  if (type == VALUE_REAL) return value->real;
  if (type == VALUE_TIME && !value_attoseconds(value)) return (double)value->seconds;
  /* Both operands are exact, so the one rounding is the right one. */
  if (type == VALUE_FIXED && value->units >= -exact_max && value->units <= exact_max)
    return (double)value->units / (double)powers_of_ten[value_scale(value)];
  if (type == VALUE_FIXED)
    return divide_long_units(value->units, powers_of_ten[value_scale(value)]);
  uint8_t digits[REAL_DIGITS_MAX];
  Decimal decimal = value_as_decimal(value, digits);
  return decimal_to_real(&decimal);
}

static bool value_as_integer(const Value *value, int64_t *integer) {
  if (value_type(value) == VALUE_FIXED) {
    int64_t unit = (int64_t)powers_of_ten[value_scale(value)];
    *integer = value->units / unit;
    return value->units % unit == 0;
  }
  if (value_type(value) == VALUE_TIME) {
    *integer = value->seconds;
    return value_attoseconds(value) == 0;
  }
  uint8_t digits[REAL_DIGITS_MAX];
  Decimal decimal = value_as_decimal(value, digits);
  return decimal_to_integer(&decimal, integer);
}

Cell value_as_cell(const Value *value) {
  int64_t integer;
  if (value_type(value) > VALUE_TIME) return (Cell){.type = CELL_NULL};
  if (value_type(value) == VALUE_REAL) return (Cell){.real = value->real, .type = CELL_REAL};
  if (value_as_integer(value, &integer)) return (Cell){.integer = integer, .type = CELL_INTEGER};
  /* SQLite keeps -2^63 as a REAL here, since it may have been rounded from below. */
  double real = value_as_real(value);
  if (is_whole_real(real) && real != -0x1p63)
    return (Cell){.integer = (int64_t)real, .type = CELL_INTEGER};
  return (Cell){.real = real, .type = CELL_REAL};
}

/* ---- Order */

#define COMPARE_SCALARS(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_times(const Value *a, const Value *b) {
  if (value_type(a) != value_type(b)) return COMPARE_SCALARS(value_type(a), value_type(b));
  if (a->seconds != b->seconds) return COMPARE_SCALARS(a->seconds, b->seconds);
  return COMPARE_SCALARS(a->detail, b->detail);
}

static int compare_fixed(const Value *a, const Value *b) {
  __int128 a_units = (__int128)a->units * (int64_t)powers_of_ten[value_scale(b)];
  __int128 b_units = (__int128)b->units * (int64_t)powers_of_ten[value_scale(a)];
  return COMPARE_SCALARS(a_units, b_units);
}

/* 1 for infinity, -1 for its negative, and 0 for any other number, however large. */
static int sign_of_infinity(const Value *value) {
  if (value_type(value) != VALUE_REAL || !isinf(value->real)) return 0;
  return value->real > 0 ? 1 : -1;
}

int compare_values(const Value *a, const Value *b) {
  if (value_type(a) == VALUE_FIXED && value_type(b) == VALUE_FIXED) return compare_fixed(a, b);
  if (value_type(a) == VALUE_TIME || value_type(b) == VALUE_TIME) return compare_times(a, b);
  if (value_type(a) == VALUE_REAL || value_type(b) == VALUE_REAL) {
    /* Rounding keeps the order, so all the digits of a REAL are needed only for a tie. */
    double a_real = value_as_real(a), b_real = value_as_real(b);
    if (a_real != b_real || value_type(a) == value_type(b)) return COMPARE_SCALARS(a_real, b_real);
    int infinities = sign_of_infinity(a) - sign_of_infinity(b);
    if (infinities) return infinities;
  }
  uint8_t a_digits[REAL_DIGITS_MAX], b_digits[REAL_DIGITS_MAX];
  Decimal a_decimal = value_as_decimal(a, a_digits), b_decimal = value_as_decimal(b, b_digits);
  return decimal_compare(&a_decimal, &b_decimal);
}
