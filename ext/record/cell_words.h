/* Four cells at a time, as vectors of words. */
#pragma once

#include "base/simd/words.h"
#include "value/cell.h"

_Static_assert(sizeof(Cell) == 16 && offsetof(Cell, size) == 8, "a cell is two words");

/* A cell that is not TEXT has a size of 2^32 or more here. */
ALWAYS_INLINE Words cell_sizes(const Cell *cells) {
  return load_odd_words(cells) ^ (uint64_t)CELL_TEXT << 32;
}

/* The eight bytes at `offset` in each of four texts. */
ALWAYS_INLINE Words cell_words(const Cell *cells, size_t offset) {
  return (Words){load64(cells[0].bytes + offset), load64(cells[1].bytes + offset),
                 load64(cells[2].bytes + offset), load64(cells[3].bytes + offset)};
}

ALWAYS_INLINE void store_text_cells(Cell *cells, Words starts, Words sizes) {
  sizes |= (uint64_t)CELL_TEXT << 32;
  store_words(cells, (Words){starts[0], sizes[0], starts[1], sizes[1]});
  store_words(cells + 2, (Words){starts[2], sizes[2], starts[3], sizes[3]});
}

/* Takes first words less '0' in each byte. Gives 1 for each that starts with a minus, and makes
 * that a zero. */
ALWAYS_INLINE Words take_minus(Words *digits) {
  Words negative = (((*digits & 0xFF) ^ ('-' ^ '0')) - 1) >> 63;
  *digits &= ~(-negative & 0xFF);
  return negative;
}

/* Takes those words, and how many more digits each has before its point than the least. Sets the
 * top bit of each that has too few, or that starts with a zero which it does not need. */
ALWAYS_INLINE Words find_odd_wholes(Words digits, Words negative, Words more_digits) {
  return more_digits | (((digits >> 8 * negative & 0xFF) - 1) & -more_digits);
}

/* Sets the top bit of each byte that is above its byte of `most`, where that is below 128. */
ALWAYS_INLINE Words bytes_above(Words bytes, uint64_t most) {
  return (Words)((Bytes32)bytes | ((Bytes32)((Words){0} + most) - (Bytes32)bytes));
}
