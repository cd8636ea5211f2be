/* 64 bytes to a bit mask: all that a scanner needs to know of an instruction set.
 *
 * Write the loop once, inline, over a MatchMask. Call it from a TARGET_AVX2 function with
 * match_mask_avx2, and from a plain one with match_mask_baseline. */
#ifndef SECSORT_BASE_MASKS_H
#define SECSORT_BASE_MASKS_H

#include "base/vector.h"

enum { MASK_BYTES = 64 };

/* Bit i is set if block[i] is `a` or `b`. */
typedef uint64_t (*MatchMask)(const uint8_t *block, uint8_t a, uint8_t b);

ALWAYS_INLINE Bytes16 match16(const uint8_t *from, uint8_t a, uint8_t b) {
  Bytes16 bytes = load16(from);
  return (Bytes16)((bytes == a) | (bytes == b));
}

#if defined(__x86_64__)
#include <immintrin.h>

ALWAYS_INLINE uint64_t match_bits16(const uint8_t *from, uint8_t a, uint8_t b) {
  return (uint32_t)_mm_movemask_epi8((__m128i)match16(from, a, b));
}

static inline uint64_t match_mask_baseline(const uint8_t *block, uint8_t a, uint8_t b) {
  return match_bits16(block, a, b) | match_bits16(block + 16, a, b) << 16 |
         match_bits16(block + 32, a, b) << 32 | match_bits16(block + 48, a, b) << 48;
}

TARGET_AVX2 ALWAYS_INLINE uint64_t match_bits32(const uint8_t *from, uint8_t a, uint8_t b) {
  typedef uint8_t Bytes32 __attribute__((vector_size(32)));
  Bytes32 bytes;
  memcpy(&bytes, from, sizeof bytes);
  return (uint32_t)_mm256_movemask_epi8((__m256i)((bytes == a) | (bytes == b)));
}

TARGET_AVX2 static inline uint64_t match_mask_avx2(const uint8_t *block, uint8_t a, uint8_t b) {
  return match_bits32(block, a, b) | match_bits32(block + 32, a, b) << 32;
}
#else
/* NEON cannot gather a bit from each lane, so each lane keeps its own bit and neighbours add up. */
ALWAYS_INLINE uint8x16_t weighted_match16(const uint8_t *from, uint8_t a, uint8_t b) {
  const Bytes16 weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  return (uint8x16_t)(match16(from, a, b) & weights);
}

static inline uint64_t match_mask_baseline(const uint8_t *block, uint8_t a, uint8_t b) {
  uint8x16_t low = vpaddq_u8(weighted_match16(block, a, b), weighted_match16(block + 16, a, b));
  uint8x16_t high =
      vpaddq_u8(weighted_match16(block + 32, a, b), weighted_match16(block + 48, a, b));
  uint8x16_t all = vpaddq_u8(low, high);
  return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(all, all)), 0);
}

#define match_mask_avx2 match_mask_baseline
#endif

/* Bit i becomes the parity of bits 0 to i: set from an opening quote up to its closing one. */
ALWAYS_INLINE uint64_t running_parity(uint64_t bits) {
  bits ^= bits << 1;
  bits ^= bits << 2;
  bits ^= bits << 4;
  bits ^= bits << 8;
  bits ^= bits << 16;
  return bits ^ bits << 32;
}

/* 64 if no bit is set. */
ALWAYS_INLINE unsigned lowest_bit(uint64_t bits) {
  return (unsigned)(bits ? __builtin_ctzll(bits) : 64);
}

#endif
