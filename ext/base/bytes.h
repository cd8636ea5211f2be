/* Unaligned loads and stores, and the slack that lets hot loops move whole words and vectors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "secsort needs a little-endian machine");

/* This many bytes past the end of any allocation may be read and written. */
enum { SLACK = 64 };

enum { CACHE_LINE = 64 };

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Limits, row counts and file offsets keep their 64 bits where size_t has only 32. */
ALWAYS_INLINE uint64_t lesser(uint64_t a, uint64_t b) { return a < b ? a : b; }
ALWAYS_INLINE uint64_t greater(uint64_t a, uint64_t b) { return a > b ? a : b; }
ALWAYS_INLINE uint64_t clamp(uint64_t value, uint64_t least, uint64_t most) {
  return lesser(greater(value, least), most);
}

ALWAYS_INLINE uint64_t round_up(uint64_t size, uint64_t unit) {
  return (size + unit - 1) / unit * unit;
}

ALWAYS_INLINE unsigned bit_length(uint64_t word) {
  return word ? 64 - (unsigned)__builtin_clzll(word) : 0;
}

/* The lowest `bit_count` bits, or all 64. */
ALWAYS_INLINE uint64_t bit_mask(size_t bit_count) {
  return bit_count < 64 ? (UINT64_C(1) << bit_count) - 1 : UINT64_MAX;
}

ALWAYS_INLINE bool is_digit(int byte) { return (unsigned)(byte - '0') < 10; }

ALWAYS_INLINE uint32_t load32(const void *from) {
  uint32_t word;
  memcpy(&word, from, sizeof word);
  return word;
}

ALWAYS_INLINE uint64_t load64(const void *from) {
  uint64_t word;
  memcpy(&word, from, sizeof word);
  return word;
}

ALWAYS_INLINE void store32(void *to, uint32_t word) { memcpy(to, &word, sizeof word); }
ALWAYS_INLINE void store64(void *to, uint64_t word) { memcpy(to, &word, sizeof word); }

/* Without the empty statement, GCC drops any call to a function that does nothing but prefetch. */
ALWAYS_INLINE void prefetch(const void *address) {
  __builtin_prefetch(address);
  __asm__ volatile("");
}

/* Big-endian words compare as their bytes do. */
ALWAYS_INLINE uint64_t load_big64(const void *from) { return __builtin_bswap64(load64(from)); }
ALWAYS_INLINE void store_big64(void *to, uint64_t word) { store64(to, __builtin_bswap64(word)); }

/* The first `size` bytes, 8 at most, as a word that compares as they do. */
ALWAYS_INLINE uint64_t leading_word(const uint8_t *bytes, size_t size) {
  static const uint64_t masks[] = {0,           ~0ULL << 56, ~0ULL << 48, ~0ULL << 40, ~0ULL << 32,
                                   ~0ULL << 24, ~0ULL << 16, ~0ULL << 8,  ~0ULL};
  return load_big64(bytes) & masks[lesser(size, 8)];
}

/* A double's bits to a signed word that compares as it does, and back. */
ALWAYS_INLINE uint64_t turn_real_bits(uint64_t bits) { return bits ^ -(bits >> 63) >> 1; }

/* memcpy, without the call for the short texts that most cells are. Touches no slack. */
ALWAYS_INLINE void copy_exactly(uint8_t *to, const uint8_t *from, size_t size) {
  if (size >= 8 && size <= 16) {
    store64(to, load64(from));
    store64(to + size - 8, load64(from + size - 8));
  } else if (size >= 4 && size < 8) {
    store32(to, load32(from));
    store32(to + size - 4, load32(from + size - 4));
  } else {
    memcpy(to, from, size);
  }
}

/* Orders by bytes, then by size. */
static inline int compare_bytes(const void *a, size_t a_size, const void *b, size_t b_size) {
  size_t shared = lesser(a_size, b_size);
  int order = shared ? memcmp(a, b, shared) : 0;
  return order ? order : (a_size > b_size) - (a_size < b_size);
}
