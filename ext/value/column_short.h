/* Reads four short numbers at once, for column.c: up to eight digits, perhaps with a minus before
 * them and the decimal mark among them. Most numbers in most files are such.
 *
 * Each cell has one word of a vector, and nothing branches. A comparison gives a word of all ones
 * where it holds. For -12.5, with the text's first byte at the left:
 *
 *   last     0 0 0 0 1 2 . 5    the last eight bytes, as digits, with zeros before them
 *   earlier  0 0 0 0 0 1 2 .    the same, but ending one byte sooner
 *   digits   0 0 0 0 0 1 2 5    `last` after the mark, and `earlier` up to it */
#pragma once

#include "base/simd/words.h"
#include "value/number.h"

typedef struct {
  Words refused;           /* this time: the cells that are no short numbers */
  Words doubtful, decimal; /* at any time: those like 1.234, and those like 1.5 */
} ShortFindings;

ALWAYS_INLINE bool any_lane_set(const Words *words) {
  return lane_bits(load16(words) | load16((const uint8_t *)words + 16));
}

/* Any cell that is not text stands as one that will be refused. */
ALWAYS_INLINE const uint8_t *short_text(const Cell *cell) {
  static const uint8_t no_text[16];
  return cell->type == CELL_TEXT ? cell->bytes : no_text;
}

/* As value_of_eight_digits. Each step joins every two neighbours. */
ALWAYS_INLINE void join_eight_digits(const Words *digits, Words *value) {
  Halves pairs = (Halves)((Quarters)*digits * (10 << 8 | 1) >> 8);
  Halves fours = pairs * (100 << 16 | 1) >> 16;
  Words halves = (Words)(fours * (Halves){10000, 1, 10000, 1, 10000, 1, 10000, 1});
  *value = (halves & UINT32_MAX) + (halves >> 32);
}

/* `parts` are the scales of numbers, or the attoseconds of times. */
ALWAYS_INLINE void store_four_values(Value *values, ValueType type, const Words *units,
                                     const Words *parts) {
  _Static_assert(sizeof(Value) == 16, "the layout of a Value");
  Words details = *parts << VALUE_TYPE_BITS | (uint64_t)type;
  Words first = {(*units)[0], details[0], (*units)[1], details[1]};
  Words second = {(*units)[2], details[2], (*units)[3], details[3]};
  memcpy(values, &first, sizeof first);
  memcpy(values + 2, &second, sizeof second);
}

/* How many bytes the cell's text lacks of eight. Any other cell lacks a great many. */
ALWAYS_INLINE uint64_t lacking_of_eight(const Cell *cell) {
  _Static_assert(offsetof(Cell, type) == offsetof(Cell, size) + 4, "the layout of a Cell");
  return ((uint64_t)CELL_TEXT << 32 | 8) - load64((const uint8_t *)cell + offsetof(Cell, size));
}

ALWAYS_INLINE uint64_t last_eight_digits(const Cell *cell, uint64_t lacking) {
  return (load64(cell->bytes) ^ ASCII_ZEROS) << 8 * lacking;
}

/* False, with no value set, unless all four are text of one to eight digits and nothing else. */
ALWAYS_INLINE bool read_four_counts(const Cell *cells, Value *values) {
  uint64_t a = lacking_of_eight(cells), b = lacking_of_eight(cells + 1);
  uint64_t c = lacking_of_eight(cells + 2), d = lacking_of_eight(cells + 3);
  if (UNLIKELY((a | b | c | d) >= 8)) return false;
  Words digits = {last_eight_digits(cells, a), last_eight_digits(cells + 1, b),
                  last_eight_digits(cells + 2, c), last_eight_digits(cells + 3, d)};
  Words bad_digits = (Words)((Bytes32)digits > 9), units;
  if (UNLIKELY(any_lane_set(&bad_digits))) return false;
  join_eight_digits(&digits, &units);
  store_four_values(values, VALUE_FIXED, &units, &(Words){0});
  return true;
}

/* Spoils the values of the cells that it refuses. */
ALWAYS_INLINE void read_four_short_numbers(const Cell *cells, uint8_t mark, Value *values,
                                           ShortFindings *found) {
  const uint8_t *a = short_text(cells), *b = short_text(cells + 1);
  const uint8_t *c = short_text(cells + 2), *d = short_text(cells + 3);
  Words head = {load64(a), load64(b), load64(c), load64(d)};
  Words tail = {load64(a + 2), load64(b + 2), load64(c + 2), load64(d + 2)};
  SignedWords size = {cells[0].size, cells[1].size, cells[2].size, cells[3].size};

  /* From here on, the text starts after its minus. `second` starts a byte later still. */
  Words negative = (Words)((head & 0xFF) == '-');
  Words middle = head >> 8 | tail << 8;
  Words first = ((head & ~negative) | (middle & negative)) ^ ASCII_ZEROS;
  Words second = ((middle & ~negative) | (tail & negative)) ^ ASCII_ZEROS;
  size += (SignedWords)negative;
  Words nine = (Words)(size == 9);
  Words last = (second & nine) | (first << (Words)(-size * 8 & 63) & ~nine);
  Words earlier = last << 8 | (first & 0xFF & nine);

  Words marks = (Words)((Bytes32)last == (uint8_t)(mark ^ '0'));
  Words whole = (Words)(marks == 0), fraction = -((marks & -marks) << 8);
  Words kept = fraction | whole;
  Words digits = (last & kept) | (earlier & ~kept);
  Words bad_digits = (Words)((Words)((Bytes32)digits > 9) != 0);
  Words bad_size = (Words)((size < 1) | (size > 9)) | (nine & whole);
  found->refused = bad_digits | bad_size | (Words)(kept == 0);

  Words magnitude;
  join_eight_digits(&digits, &magnitude);
  /* Multiplying adds up the four bytes of each half. */
  Words counts = (Words)(((Halves)fraction & 0x01010101) * 0x01010101 >> 24);
  Words scale = (counts & UINT32_MAX) + (counts >> 32);
  Words units = (magnitude ^ negative) - negative;
  store_four_values(values, VALUE_FIXED, &units, &scale);

  Words marked = ~(whole | found->refused);
  Words could_group = (Words)((scale == 3) & (size > 4) & (size < 8) & ((first & 0xFF) != 0));
  found->doubtful |= marked & could_group;
  found->decimal |= marked & ~could_group;
}

ALWAYS_INLINE Clues clues_of_short_numbers(const ShortFindings *found, uint8_t mark) {
  Clues clues = any_lane_set(&found->decimal) ? clue_of_decimal_mark(mark) : 0;
  if (!any_lane_set(&found->doubtful)) return clues;
  return clues | (mark == '.' ? CLUE_DOUBTFUL_POINT : CLUE_DOUBTFUL_COMMA);
}
