/* 64 bytes to a bit mask: all that a scanner needs to know of an instruction set. Write the loop
 * once, over MaskOps, in a function that is defined WITH_MASKS. */
#pragma once

#include "base/simd/vector.h"
#include "base/sizes.h"

enum { MASK_BYTES = 64 };

typedef struct {
  /* Bit i is set if block[i] is `a` or `b`. */
  uint64_t (*match)(const uint8_t *block, uint8_t a, uint8_t b);
  /* Writes `base` plus the place of each bit, and may spoil the rest of 64 entries. */
  void (*list)(uint16_t *to, uint64_t bits, unsigned base);
  /* Bit i becomes the parity of bits 0 to i: set from an opening quote up to its closing one. */
  uint64_t (*running_parity)(uint64_t bits);
  bool lists_by_table; /* which takes as long for a few bits as for many */
} MaskOps;

/* As VECTORISED, but it is also compiled with AVX-512, and the body has `masks` as a parameter. */
#define WITH_MASKS(Type, name, parameters, arguments)                                              \
  ALWAYS_INLINE Type name##_body(MaskOps masks, UNWRAPPED parameters);                             \
  TARGET_AVX2 static Type name##_avx2 parameters {                                                 \
    return name##_body(MASKS_AVX2, UNWRAPPED arguments);                                           \
  }                                                                                                \
  TARGET_AVX512 static Type name##_avx512 parameters {                                             \
    return name##_body(MASKS_AVX512, UNWRAPPED arguments);                                         \
  }                                                                                                \
  static Type name parameters {                                                                    \
    if (cpu_has_avx512()) return name##_avx512 arguments;                                          \
    if (cpu_has_avx2()) return name##_avx2 arguments;                                              \
    return name##_body(MASKS_BASELINE, UNWRAPPED arguments);                                       \
  }                                                                                                \
  ALWAYS_INLINE Type name##_body(MaskOps masks, UNWRAPPED parameters)

#define UNWRAPPED(...) __VA_ARGS__

#define MASKS_BASELINE                                                                             \
  ((MaskOps){match_mask_baseline, list_bits_baseline, running_parity_baseline, true})

/* For each byte, the places of its bits (0x0401 for binary 10010), and how many it has. */
extern const uint64_t places_of_bits[256];
extern const uint8_t bit_counts[256];

/* It has no branch, as a loop that stopped at the last bit would be mispredicted in every block. */
static inline void list_bits_baseline(uint16_t *to, uint64_t bits, unsigned base) {
  typedef uint16_t Places __attribute__((vector_size(16)));
  Places bases = (Places){0} + (uint16_t)base;
#pragma GCC unroll 8
  for (int byte = 0; byte < 8; byte++, bits >>= 8, bases += 8) {
    store16(to, (Bytes16)((Places)widen_bytes(places_of_bits[bits & 0xFF]) + bases));
    to += bit_counts[bits & 0xFF];
  }
}

static inline uint64_t running_parity_baseline(uint64_t bits) {
#pragma GCC unroll 6
  for (unsigned shift = 1; shift < MASK_BYTES; shift *= 2) bits ^= bits << shift;
  return bits;
}

ALWAYS_INLINE Bytes16 match16(const uint8_t *from, uint8_t a, uint8_t b) {
  Bytes16 bytes = load16(from);
  return (Bytes16)((bytes == a) | (bytes == b));
}

#if defined(__aarch64__)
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
#else
ALWAYS_INLINE uint64_t match_bits16(const uint8_t *from, uint8_t a, uint8_t b) {
  return lane_bits(match16(from, a, b));
}

static inline uint64_t match_mask_baseline(const uint8_t *block, uint8_t a, uint8_t b) {
  return match_bits16(block, a, b) | match_bits16(block + 16, a, b) << 16 |
         match_bits16(block + 32, a, b) << 32 | match_bits16(block + 48, a, b) << 48;
}
#endif

#if defined(__x86_64__)
#include <immintrin.h>

TARGET_AVX2 ALWAYS_INLINE uint64_t match_bits32(const uint8_t *from, uint8_t a, uint8_t b) {
  typedef uint8_t Bytes32 __attribute__((vector_size(32)));
  Bytes32 bytes;
  memcpy(&bytes, from, sizeof bytes);
  return (uint32_t)_mm256_movemask_epi8((__m256i)((bytes == a) | (bytes == b)));
}

TARGET_AVX2 static inline uint64_t match_mask_avx2(const uint8_t *block, uint8_t a, uint8_t b) {
  return match_bits32(block, a, b) | match_bits32(block + 32, a, b) << 32;
}

/* To multiply by all ones, without carries, adds each bit to all that are above it. */
TARGET_AVX2 static inline uint64_t running_parity_avx2(uint64_t bits) {
  __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)bits), _mm_set1_epi8(-1), 0);
  return (uint64_t)_mm_cvtsi128_si64(product);
}

#define MASKS_AVX2 ((MaskOps){match_mask_avx2, list_bits_baseline, running_parity_avx2, true})

#define TARGET_AVX512 TARGET_AVX2_AND(",avx512f,avx512bw,avx512vbmi2")

/* The tiny build leaves it out, so that the tests run the AVX2 code as well. */
static inline bool cpu_has_avx512(void) { return SIZE_OR_TINY(cpu_has(CPU_AVX512), false); }

TARGET_AVX512 static inline uint64_t match_mask_avx512(const uint8_t *block, uint8_t a, uint8_t b) {
  __m512i bytes = _mm512_loadu_si512(block);
  return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8((char)a)) |
         _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8((char)b));
}

TARGET_AVX512 static inline void list_bits_avx512(uint16_t *to, uint64_t bits, unsigned base) {
  const __m512i lanes = _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928,
                                         0x2726252423222120, 0x1f1e1d1c1b1a1918, 0x1716151413121110,
                                         0x0f0e0d0c0b0a0908, 0x0706050403020100);
  __m512i places = _mm512_maskz_compress_epi8(bits, lanes), bases = _mm512_set1_epi16((short)base);
  _mm512_storeu_si512(
      to, _mm512_add_epi16(_mm512_cvtepu8_epi16(_mm512_castsi512_si256(places)), bases));
  if (LIKELY(__builtin_popcountll(bits) <= 32)) return;
  __m256i rest = _mm512_extracti64x4_epi64(places, 1);
  _mm512_storeu_si512(to + 32, _mm512_add_epi16(_mm512_cvtepu8_epi16(rest), bases));
}

#define MASKS_AVX512 ((MaskOps){match_mask_avx512, list_bits_avx512, running_parity_avx2, false})
#else
#define MASKS_AVX2 MASKS_BASELINE
#define MASKS_AVX512 MASKS_BASELINE
#define TARGET_AVX512

static inline bool cpu_has_avx512(void) { return false; }
#endif
