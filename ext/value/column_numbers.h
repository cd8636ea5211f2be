/* Quick readers of the usual numbers, for column.c. Each reads one cell that has text and slack.
 * It returns false for any spelling but its own, and otherwise just what read_value would. */
#pragma once

#include "value/column_digits.h"
#include "value/number.h"

/* Up to eight digits, perhaps after a minus. */
ALWAYS_INLINE bool read_short_integer_cell(const Cell *cell, Value *value) {
  bool negative = cell->bytes[0] == '-';
  size_t size = cell->size - negative;
  if (size - 1 >= 8) return false;
  uint64_t digits = (load64(cell->bytes + negative) ^ ASCII_ZEROS) << (64 - 8 * size);
  if (!all_bytes_below_ten(digits)) return false;
  return make_fixed(negative, value_of_eight_digits(digits), 0, value);
}

/* Digits with at most one point or comma between them, perhaps after a minus. */
typedef struct {
  const uint8_t *digits;
  size_t whole_size, fraction_size;
  bool negative;
  Clues clues;
} SimpleNumber;

/* For `size` bytes that start with a digit. `marks` has a bit for each that is none. */
ALWAYS_INLINE bool split_simple_number(const uint8_t *at, size_t size, uint32_t marks,
                                       Clues comma_doubt, SimpleNumber *number) {
  size_t whole_size = (size_t)__builtin_ctz(marks | 1U << size);
  size_t fraction_size = size - whole_size - (marks != 0);
  /* Columns mix 80 and 9.5 at random, so this does not branch on whether there is a mark. */
  uint8_t mark = at[whole_size];
  bool good_mark = ((mark == '.') | (mark == ',')) & (fraction_size != 0);
  if ((marks & (marks - 1)) | (whole_size == 0) | ((marks != 0) & !good_mark)) return false;
  Clues clue = clue_of_one_mark(mark, at[0], whole_size, fraction_size, comma_doubt);
  number->digits = at;
  number->whole_size = whole_size;
  number->fraction_size = fraction_size;
  number->clues = clue & -(Clues)(marks != 0);
  return true;
}

ALWAYS_INLINE bool find_simple_number(const Cell *cell, SimpleNumber *number) {
  number->negative = cell->bytes[0] == '-';
  const uint8_t *at = cell->bytes + number->negative;
  size_t size = cell->size - number->negative;
  if (size >= 32) return false;
  uint32_t marks = ~digit_bits(at, size) & low_bits(size);
  return split_simple_number(at, size, marks, CLUE_DOUBTFUL_COMMA, number);
}

/* Whether the number's mark groups thousands. */
ALWAYS_INLINE bool mark_groups(const SimpleNumber *number, Convention convention) {
  bool doubtful = number->clues & CLUES_OF_DOUBT;
  return doubtful & (number->digits[number->whole_size] != (uint8_t)convention.decimal);
}

ALWAYS_INLINE bool value_of_simple_number(const SimpleNumber *number, Convention convention,
                                          int exponent, Value *value) {
  if (number->whole_size + number->fraction_size > WORD_DIGITS_MAX) return false;
  const uint8_t *fraction = number->digits + number->whole_size + 1;
  uint64_t magnitude = value_of_digits(number->digits, number->whole_size);
  magnitude *= powers_of_ten[number->fraction_size];
  magnitude += value_of_digits(fraction, number->fraction_size);
  int scale = (int)number->fraction_size & -(int)!mark_groups(number, convention);
  return make_fixed(number->negative, magnitude, exponent - scale, value);
}

ALWAYS_INLINE bool read_simple_number_cell(const Cell *cell, Convention convention, Value *value,
                                           Clues *clues) {
  SimpleNumber number;
  if (!find_simple_number(cell, &number)) return false;
  *clues = number.clues;
  return value_of_simple_number(&number, convention, 0, value);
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

  /* Two marks prove which is decimal. One alone is read as the convention says. */
  size_t first_mark = (size_t)__builtin_ctz(marks | 1U << size);
  Clues of_one = clue_of_one_mark(at[first_mark], at[0], first_mark, size - first_mark - 1,
                                  affixes->comma_doubt);
  Clues of_two = decimal == '.' ? CLUE_DECIMAL_POINT : CLUE_DECIMAL_COMMA;
  *clues = (marks & (marks - 1) ? of_two : of_one) & -(Clues)(marks != 0);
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
  SimpleNumber number = {.negative = affixes->negative};
  if (!split_simple_number(at, size, marks, affixes->comma_doubt, &number)) return false;
  *clues = number.clues;
  return value_of_simple_number(&number, convention, affixes->exponent, value);
}
