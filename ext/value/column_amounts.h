/* The quick reader of amounts, for column.c: $1,234.50, (12), 7% or 1.234,5 €. Like those of plain
 * numbers, it returns false or just what read_value would. */
#pragma once

#include "value/column_numbers.h"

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

ALWAYS_INLINE bool read_any_amount(const Cell *cell, Convention convention, AffixCache *cache,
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
  if (!read_grouped_digits(at, size, marks, (uint8_t)convention.decimal, affixes, value, clues) &&
      !read_ungrouped_digits(at, size, marks, convention, affixes, value, clues))
    return false;
  *clues |= affixes->currency;
  return true;
}

/* Most amounts differ from an earlier one only in their digits, as $1,234.50 does from $9,876.00.
 * All but those digits is then known. */
typedef struct {
  Bytes16 text; /* with 0 for each digit, and zeros after its end */
  uint32_t key; /* a bit for each digit, one for the end, and one if the first digit is 0 */
  uint8_t start, whole_size, fraction_size, scale;
  uint32_t clues; /* those of numbers fit */
  int32_t sign;
} AmountShape;

enum { AMOUNT_SHAPE_BITS = 5 };

typedef struct {
  AffixCache affixes;
  AmountShape shapes[1 << AMOUNT_SHAPE_BITS];
} AmountCache;

/* Of a cell whose whole part is in groups of three, or is one such group. */
ALWAYS_INLINE int64_t units_of_shape(const uint8_t *text, const AmountShape *shape) {
  const uint8_t *at = text + shape->start;
  uint64_t magnitude =
      value_of_two_groups(at, shape->whole_size) * powers_of_ten[shape->fraction_size];
  magnitude +=
      value_of_eight_digits(align_digits(at + shape->whole_size + 1, shape->fraction_size));
  return (int64_t)magnitude * shape->sign;
}

/* Fills in a shape that has its key. False unless units_of_shape suits it. */
static bool learn_amount_shape(const Cell *cell, char decimal, const Value *value, Clues clues,
                               AmountShape *shape) {
  uint32_t digits = shape->key & low_bits(cell->size);
  size_t start = (size_t)__builtin_ctz(digits), end = 32 - (size_t)__builtin_clz(digits);
  size_t point = start;
  while (point < end && cell->bytes[point] != (uint8_t)decimal) point++;
  size_t whole_size = point - start, fraction_size = end - point - (point < end);
  if (whole_size > 8 || fraction_size > 8 || value->units == 0) return false;
  if (whole_size > 3 && is_digit(cell->bytes[point - 4])) return false;
  shape->start = (uint8_t)start;
  shape->whole_size = (uint8_t)whole_size;
  shape->fraction_size = (uint8_t)fraction_size;
  shape->scale = (uint8_t)value_scale(value);
  shape->clues = (uint32_t)clues;
  shape->sign = value->units < 0 ? -1 : 1;
  return units_of_shape(cell->bytes, shape) == value->units; /* which $5K does not */
}

ALWAYS_INLINE bool read_amount_cell(const Cell *cell, Convention convention, AmountCache *cache,
                                    Value *value, Clues *clues) {
  const Bytes16 places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  if (cell->size > 16) return read_any_amount(cell, convention, &cache->affixes, value, clues);
  Bytes16 bytes = load16(cell->bytes) & (Bytes16)(places < (uint8_t)cell->size);
  Bytes16 digits = digit_lanes(bytes), text = bytes & ~(digits & 0x0F);
  uint32_t key = lane_bits(digits);
  bool starts_with_zero = lane_bits((Bytes16)(bytes == '0')) & key & -key;
  key |= 1U << cell->size | (uint32_t)starts_with_zero << 31;

  AmountShape *shape = &cache->shapes[key * 0x9E3779B1U >> (32 - AMOUNT_SHAPE_BITS)];
  if (LIKELY(shape->key == key && first_clear((Bytes16)(shape->text == text)) == 16)) {
    *value = fixed_value(units_of_shape(cell->bytes, shape), shape->scale);
    *clues = shape->clues;
    return true;
  }
  if (!read_any_amount(cell, convention, &cache->affixes, value, clues)) return false;
  Value read = *value;
  AmountShape learnt = {.text = text, .key = key};
  if (learn_amount_shape(cell, convention.decimal, &read, *clues, &learnt)) *shape = learnt;
  return true;
}
