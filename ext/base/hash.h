/* xxHash, compiled in from its header. */
#pragma once

#include "base/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

ALWAYS_INLINE uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes, size, seed);
}

/* For tables that take the highest bits. */
ALWAYS_INLINE uint64_t hash_word(uint64_t word, uint64_t seed) {
  word = (word ^ seed) * 0x9E3779B97F4A7C15U;
  return (word ^ word >> 32) * 0x9E3779B97F4A7C15U;
}

static inline void make_two_seeds(uint64_t seeds[2], uint64_t random) {
  seeds[0] = hash_word(random, 0) | 1;
  seeds[1] = hash_word(seeds[0], 0) | 1;
}

/* The high half of the sum depends on every bit, so it becomes the low half of the next factor. */
ALWAYS_INLINE uint32_t hash_two_words(const uint64_t seeds[2], uint64_t low, uint64_t high) {
  uint64_t sum = low * seeds[0] + high * seeds[1];
  return (uint32_t)((sum >> 32 | sum << 32) * 0x9E3779B97F4A7C15U >> 32);
}

/* Good enough for picking a sample. The bound is less than 2^32. */
static inline size_t random_below(uint64_t *state, size_t bound) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (size_t)((*state >> 32) * bound >> 32);
}
