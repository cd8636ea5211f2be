/* Quick readers of plain numbers, for column.c. Each reads one cell that has text and slack.
 * It returns false for any spelling but its own, and otherwise just what read_value would. */
#pragma once

#include "value/column_digits.h"
#include "value/number.h"

/* Up to eight digits and no minus: counts and ids. */
ALWAYS_INLINE bool read_count_cell(const Cell *cell, Value *value) {
  if (cell->size > 8) return false;
  uint64_t digits = (load64(cell->bytes) ^ ASCII_ZEROS) << (64 - 8 * cell->size);
  *value = fixed_value((int64_t)value_of_eight_digits(digits), 0);
  return !bytes_above_nine(digits);
}

/* Up to sixteen digits. */
ALWAYS_INLINE bool read_long_integer_cell(const Cell *cell, Value *value) {
  bool negative = cell->bytes[0] == '-';
  const uint8_t *at = cell->bytes + negative;
  size_t size = cell->size - negative;
  if (size - 1 >= first_clear(digit_lanes(load16(at)))) return false;
  size_t low = lesser(size, 8), high = size - low;
  uint64_t magnitude = value_of_eight_digits(align_digits(at, high)) * 100000000;
  magnitude += value_of_eight_digits(align_digits(at + high, low));
  return make_fixed(negative, magnitude, 0, value);
}

/* The clue of digits with a fraction, which may be empty, after the convention's mark. */
ALWAYS_INLINE Clues clue_of_fraction(const uint8_t *at, size_t whole_size, size_t fraction_size,
                                     Convention convention, Clues comma_doubt) {
  uint8_t mark = (uint8_t)convention.decimal;
  if (UNLIKELY(fraction_size == 3)) return clue_of_one_mark(mark, *at, whole_size, 3, comma_doubt);
  return clue_of_decimal_mark(mark) * (fraction_size != 0);
}

/* Up to WORD_DIGITS_MAX digits in `size` bytes, perhaps with the decimal mark among them. `marks`
 * has a bit for each byte that is no digit. */
ALWAYS_INLINE bool read_ungrouped_digits(const uint8_t *at, size_t size, uint32_t marks,
                                         Convention convention, const Affixes *affixes,
                                         Value *value, Clues *clues) {
  size_t whole_size = (size_t)__builtin_ctz(marks | 1U << size);
  size_t fraction_size = size - whole_size - (marks != 0);
  bool good_mark = (at[whole_size] == (uint8_t)convention.decimal) & (fraction_size != 0);
  if (marks & (marks - 1) || (marks != 0) > good_mark) return false;
  if (whole_size == 0 || whole_size + fraction_size > WORD_DIGITS_MAX) return false;
  uint64_t magnitude = value_of_digits(at, whole_size) * powers_of_ten[fraction_size];
  magnitude += value_of_digits(at + whole_size + 1, fraction_size);
  *clues = clue_of_fraction(at, whole_size, fraction_size, convention, affixes->comma_doubt);
  return make_fixed(affixes->negative, magnitude, affixes->exponent - (int)fraction_size, value);
}

/* What a program prints of a double: many digits, and perhaps an exponent such as e-05. */
ALWAYS_INLINE bool read_long_decimal_cell(const Cell *cell, Convention convention, Value *value,
                                          Clues *clues) {
  Affixes affixes = {.negative = cell->bytes[0] == '-', .comma_doubt = CLUE_DOUBTFUL_COMMA};
  const uint8_t *at = cell->bytes + affixes.negative;
  size_t size = cell->size - affixes.negative;
  if (size >= 32) return false;
  uint32_t marks = ~digit_bits(at, size) & low_bits(size);
  bool has_exponent = size > 4 && marks >> (size - 4) == 3 && (at[size - 4] | 0x20) == 'e';
  if (has_exponent) {
    size -= 4;
    marks &= low_bits(size);
    if (!is_sign(at[size + 1])) return false;
    affixes.exponent = sign_of(at[size + 1]) * (int)two_digits(at + size + 2);
  }
  if (!read_ungrouped_digits(at, size, marks, convention, &affixes, value, clues)) return false;
  if (has_exponent && marks) *clues = clue_of_decimal_mark((uint8_t)convention.decimal);
  return true;
}
