/* Numbers as results: to their text, and back. */
#include "reduce/fold/result.h"

#include <math.h>

bool give_real(const Outcome *outcome, double real) {
  if (isnan(real)) return true;
  *outcome->cell = (Cell){.real = real, .type = CELL_REAL};
  *outcome->value = real_value(real);
  return true;
}

/* For up to eight digits on either side of the point. No byte is loaded that was just stored, which
 * would be slow. */
static Cell short_fixed_text(bool negative, uint64_t magnitude, size_t scale, uint8_t *text) {
  uint64_t whole, fraction;
  if (magnitude < powers_of_ten[8] && scale < 8) {
    fraction = eight_digits(magnitude);
    whole = fraction << 8 * scale | ASCII_ZEROS;
  } else {
    fraction = eight_digits(magnitude % powers_of_ten[scale]);
    whole = eight_digits(magnitude / powers_of_ten[scale]);
  }
  unsigned zeros = leading_zero_digits(whole);
  uint8_t *point = text + negative + 8 - zeros;
  *text = '-';
  store64(text + negative, whole >> 8 * zeros);
  *point = '.';
  store64(point + 1, fraction >> 8 * (8 - scale));
  return text_cell(text, (size_t)(point + 1 - text) + scale);
}

/* The scale is not 0. */
static Cell fixed_text(int64_t units, size_t scale, uint8_t text[NUMBER_TEXT_ROOM]) {
  bool negative = units < 0;
  uint64_t left = negative ? -(uint64_t)units : (uint64_t)units;
  if (scale <= 8 && left < powers_of_ten[scale + 8])
    return short_fixed_text(negative, left, scale, text);
  uint8_t digits[2 * NUMBER_TEXT_MAX], *end = digits + NUMBER_TEXT_MAX, *start = end;
  while (left || (size_t)(end - start) <= scale) {
    start -= 8;
    store64(start, eight_digits(left % 100000000));
    left /= 100000000;
  }
  uint8_t *point = end - scale;
  start += lesser(leading_zero_digits(load64(start)), (size_t)(point - start) - 1);
  size_t whole_size = negative + (size_t)(point - start);
  *text = '-';
  memcpy(text + negative, start, 24);
  text[whole_size] = '.';
  memcpy(text + whole_size + 1, point, 24);
  return text_cell(text, whole_size + 1 + scale);
}

bool give_fixed(const Outcome *outcome, int64_t units, unsigned scale) {
  if (!scale) return give_integer(outcome, units);
  *outcome->value = fixed_value(units, scale);
  *outcome->cell =
      outcome->is_written ? fixed_text(units, scale, outcome->text) : value_as_cell(outcome->value);
  return true;
}

typedef struct {
  const uint8_t *at, *end;
  uint64_t units;
  bool overflowed;
} PlainNumber;

static bool take_plain_mark(PlainNumber *number, uint8_t mark) {
  bool found = number->at < number->end && *number->at == mark;
  number->at += found;
  return found;
}

/* Returns how many there are. */
static size_t take_plain_digits(PlainNumber *number) {
  const uint8_t *start = number->at;
  for (; number->at < number->end && is_digit(*number->at); number->at++) {
    number->overflowed |= number->units > INT64_MAX / 10;
    number->units = number->units * 10 + (uint64_t)(*number->at - '0');
  }
  return (size_t)(number->at - start);
}

Value plain_number_value(const Cell *text) {
  PlainNumber number = {.at = text->bytes, .end = text->bytes + text->size};
  bool negative = take_plain_mark(&number, '-');
  if (!take_plain_mark(&number, '0') && !take_plain_digits(&number)) return bare_value(VALUE_TEXT);
  size_t scale = 0;
  if (take_plain_mark(&number, '.')) {
    scale = take_plain_digits(&number);
    if (!scale) return bare_value(VALUE_TEXT);
  }
  bool fits = !number.overflowed && number.units - negative <= INT64_MAX;
  if (number.at == number.end && fits && scale <= VALUE_SCALE_MAX)
    return fixed_value((int64_t)(negative ? -number.units : number.units), (unsigned)scale);
  Decimal decimal;
  bool has_exponent = take_plain_mark(&number, 'e') || take_plain_mark(&number, 'E');
  bool ends_well = has_exponent ? is_digit(number.end[-1]) : number.at == number.end;
  if (!ends_well || !decimal_parse(text->bytes, text->size, &decimal))
    return bare_value(VALUE_TEXT);
  return decimal_value(text->bytes, text->size);
}
