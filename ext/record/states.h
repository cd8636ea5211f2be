/* The states of a group's accumulators, on their way through the sort.
 *
 * The sort's batches end in a column of saved states, as bytes. But most states are only a few
 * numbers: a count of 2 and a sum of 3.75 are the words 2, 66 and 375. Those may come as INTEGER
 * columns after the first, which is then empty, so that the row can be a tuple. A record always has
 * the bytes. */
#pragma once

#include "record/shape.h"
#include "value/batch.h"

/* A saved word is its count of bytes and then those bytes. These functions use the slack. */
enum { SAVED_WORD_MAX = 9 };

ALWAYS_INLINE uint8_t *save_word(uint8_t *to, uint64_t word) {
  size_t size = (size_t)(71 - __builtin_clzll(word | 1)) / 8;
  *to = (uint8_t)size;
  store64(to + 1, word);
  return to + 1 + size;
}

/* Takes SAVED_WORD_MAX bytes, so that what follows can be written first. */
ALWAYS_INLINE void save_long_word(uint8_t *to, uint64_t word) {
  *to = sizeof word;
  store64(to + 1, word);
}

ALWAYS_INLINE const uint8_t *load_word(const uint8_t *from, uint64_t *word) {
  *word = load64(from + 1) & UINT64_MAX >> (64 - 8 * *from);
  return from + 1 + *from;
}

/* The sign goes to the lowest bit, so that a small negative number is short too. */
ALWAYS_INLINE uint8_t *save_signed(uint8_t *to, int64_t integer) {
  return save_word(to, (uint64_t)integer << 1 ^ (uint64_t)(integer >> 63));
}

ALWAYS_INLINE const uint8_t *load_signed(const uint8_t *from, int64_t *integer) {
  uint64_t word;
  from = load_word(from, &word);
  *integer = (int64_t)(word >> 1 ^ -(word & 1));
  return from;
}

/* Saves a row's states from their words, and returns the end. */
ALWAYS_INLINE uint8_t *save_state_words(uint8_t *to, const Shape *shape, const Column *columns,
                                        size_t row) {
  const Column *word = columns + shape->width + 1, *end = word + shape->state_word_count;
  for (; word < end; word++) to = save_signed(to, word->cells[row].integer);
  return to;
}
