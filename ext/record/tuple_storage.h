/* Tuples as they wait to be sorted. The lowest bytes of a tuple are often unused, and fresh memory
 * is dear, so those are left out: a tuple of 44 bits is stored in 6 bytes. */
#pragma once

#include "record/tuple.h"

/* Each of these three may touch up to 7 bytes past the stored tuple. */
ALWAYS_INLINE uint64_t stored_word(const uint8_t *stored, size_t word, size_t unused) {
  return word ? load64(stored + 8 * word - unused) : load64(stored) << 8 * unused;
}

ALWAYS_INLINE void load_tuple(uint64_t *tuple, const uint8_t *stored, size_t unused,
                              size_t word_count) {
#pragma GCC unroll 4
  for (size_t word = 0; word < word_count; word++) tuple[word] = stored_word(stored, word, unused);
}

ALWAYS_INLINE void store_tuple(uint8_t *stored, const uint64_t *tuple, size_t unused,
                               size_t word_count) {
  store64(stored, tuple[0] >> 8 * unused);
#pragma GCC unroll 4
  for (size_t word = 1; word < word_count; word++) store64(stored + 8 * word - unused, tuple[word]);
}

static inline size_t unused_bytes(const TupleScheme *scheme) {
  return tuple_size(scheme) - scheme->stored_size;
}

/* The stored ones have SLACK. */
void store_tuples(const TupleScheme *scheme, uint8_t *stored, const uint64_t *tuples,
                  size_t tuple_count);
void load_tuples(const TupleScheme *scheme, uint64_t *tuples, const uint8_t *stored,
                 size_t tuple_count);
