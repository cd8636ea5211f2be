/* Quick readers of the usual numbers, for column.c. Each reads one cell that has text and slack.
 * It returns false for any spelling but its own, and otherwise just what read_value would. */
#pragma once

#include "value/column_digits.h"
#include "value/number.h"

/* ---- Plain numbers */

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

/* ---- Amounts: $1,234.50, (12), 7%, 1.234,5 € */

/* A column has few kinds of affix, so the grammar is asked once about each. */
typedef struct {
  uint64_t before, after; /* the bytes at either side of the digits, with a 1 bit above them */
  Affixes meaning;
  bool valid;
} KnownAffixes;

enum { KNOWN_AFFIX_BITS = 4, AFFIX_SIZE_MAX = 7 };

typedef struct {
  KnownAffixes slots[1 << KNOWN_AFFIX_BITS];
} AffixCache;

static bool ask_about_affixes(const Cell *cell, size_t before, size_t after, Affixes *meaning) {
  uint8_t stand_in[2 * AFFIX_SIZE_MAX + 1];
  memcpy(stand_in, cell->bytes, before);
  stand_in[before] = '1';
  memcpy(stand_in + before + 1, cell->bytes + cell->size - after, after);
  TidyText text;
  return tidy_text(stand_in, before + 1 + after, &text) && parse_affixes(&text, meaning);
}

ALWAYS_INLINE uint64_t affix_word(const uint8_t *at, size_t size) {
  uint64_t above = UINT64_C(1) << 8 * size;
  return (load64(at) & (above - 1)) | above;
}

/* The meaning of the first `before` and last `after` bytes of the cell, or NULL. */
ALWAYS_INLINE const Affixes *look_up_affixes(AffixCache *cache, const Cell *cell, size_t before,
                                             size_t after) {
  if ((before | after) > AFFIX_SIZE_MAX) return NULL;
  uint64_t first = affix_word(cell->bytes, before);
  uint64_t last = affix_word(cell->bytes + cell->size - after, after);
  uint64_t hash = (first + 31 * last) * UINT64_C(0x9E3779B97F4A7C15);
  KnownAffixes *known = &cache->slots[hash >> (64 - KNOWN_AFFIX_BITS)];
  if (UNLIKELY(known->before != first || known->after != last)) {
    known->before = first;
    known->after = last;
    known->valid = ask_about_affixes(cell, before, after, &known->meaning);
  }
  return known->valid ? &known->meaning : NULL;
}

/* Up to eight bytes of digits whose every fourth from the end is a mark, as in 12,345. The marks
 * count as zeros, so the halves of the word are worth 1000 and 1. */
ALWAYS_INLINE uint64_t value_of_two_groups(const uint8_t *at, size_t size) {
  uint64_t digits = align_digits(at, size) & UINT64_C(0x0F0F0F000F0F0F00);
  uint64_t fours = values_of_four_digits(digits);
  return (fours & UINT32_MAX) * 1000 + (fours >> 32);
}

/* Up to 15 bytes of whole digits in groups of three, then perhaps a fraction. This takes numbers
 * below 1000 too, without a branch, since a column of prices has them at random. */
ALWAYS_INLINE bool read_grouped_digits(const uint8_t *at, size_t size, uint32_t marks,
                                       uint8_t decimal, const Affixes *affixes, Value *value,
                                       Clues *clues) {
  uint8_t group_mark = decimal ^ '.' ^ ',';
  uint32_t points = byte_bits(at, size, decimal) & marks;
  uint32_t groups = byte_bits(at, size, group_mark) & marks;
  size_t whole_size = (size_t)__builtin_ctz(points | 1U << size);
  size_t fraction_size = size - whole_size - (points != 0);
  if (whole_size > 15 || fraction_size > 4) return false;
  bool well_grouped = (groups == 0x1111U >> (16 - whole_size)) & !(groups & 1);
  bool has_leading_zero = (groups != 0) & (at[0] == '0');
  if (!well_grouped | has_leading_zero | (marks != (groups | (points & -points)))) return false;
  /* 1.234.567.890 may be an address. */
  if (UNLIKELY(whole_size > 12 && group_mark == '.')) return false;

  uint64_t magnitude;
  if (LIKELY(whole_size <= 8)) {
    magnitude = value_of_two_groups(at, whole_size);
  } else {
    magnitude = value_of_two_groups(at, whole_size - 8) * 1000000;
    magnitude += value_of_two_groups(at + whole_size - 8, 8);
  }
  magnitude *= powers_of_ten[fraction_size];
  magnitude += value_of_eight_digits(align_digits(at + whole_size + 1, fraction_size));

  /* A mark before the last three digits is in doubt if it is the only one. */
  *clues = clue_of_decimal_mark(decimal) * (marks != 0);
  if (UNLIKELY(marks << 4 == 1U << size))
    *clues = clue_of_one_mark(at[size - 4], at[0], size - 4, 3, affixes->comma_doubt);
  return make_fixed(affixes->negative, magnitude, affixes->exponent - (int)fraction_size, value);
}

ALWAYS_INLINE bool read_amount_cell(const Cell *cell, Convention convention, AffixCache *cache,
                                    Value *value, Clues *clues) {
  if (cell->size >= 32) return false;
  uint32_t digits = digit_bits(cell->bytes, cell->size) & low_bits(cell->size);
  if (!digits) return false;
  size_t start = (size_t)__builtin_ctz(digits), end = 32 - (size_t)__builtin_clz(digits);
  const Affixes *affixes = look_up_affixes(cache, cell, start, cell->size - end);
  if (!affixes) return false;

  const uint8_t *at = cell->bytes + start;
  size_t size = end - start;
  uint32_t marks = ~digits >> start & low_bits(size);
  if (read_grouped_digits(at, size, marks, (uint8_t)convention.decimal, affixes, value, clues))
    return true;
  return read_ungrouped_digits(at, size, marks, convention, affixes, value, clues);
}
