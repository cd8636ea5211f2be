/* Sixteen bytes at a time, in the instructions that every processor of a family has (SSE2, NEON,
 * WebAssembly's SIMD), and the run-time choice of AVX2 for the loops that gain from more. */
#pragma once

#include "base/bytes.h"
#include "base/simd/cpu.h"

typedef uint8_t Bytes16 __attribute__((vector_size(16)));
typedef uint32_t Quad __attribute__((vector_size(16)));

#if defined(__x86_64__)
#include <emmintrin.h>

/* Mark a function with this, and call it only if cpu_has_avx2(). */
#define TARGET_AVX2 TARGET_AVX2_AND("")
#define TARGET_AVX2_AND(more)                                                                      \
  __attribute__((target("avx2,bmi,bmi2,lzcnt,movbe,pclmul,popcnt" more)))

static inline bool cpu_has_avx2(void) { return cpu_has(CPU_AVX2); }

static inline bool cpu_extracts_bits(void) { return cpu_has(CPU_QUICK_PEXT); }

/* The bits of `word` that `mask` has, side by side. Only if cpu_extracts_bits(). */
ALWAYS_INLINE uint64_t extract_bits(uint64_t word, uint64_t mask) {
  __asm__("pextq %2, %1, %0" : "=r"(word) : "r"(word), "r"(mask));
  return word;
}

/* 2 × node + (a < b): a step down a search tree, in two instructions where compilers use four. */
ALWAYS_INLINE size_t descend(size_t node, uint64_t a, const uint64_t *b) {
  __asm__("cmpq %2, %1; adcq %0, %0" : "+r"(node) : "r"(a), "m"(*b) : "cc");
  return node;
}

/* The index of the first lane that a comparison set, or that it cleared; 16 if there is none. */
ALWAYS_INLINE size_t first_set(Bytes16 lanes) {
  return (size_t)__builtin_ctzll((unsigned)_mm_movemask_epi8((__m128i)lanes) | 1ULL << 16);
}

ALWAYS_INLINE size_t first_clear(Bytes16 lanes) {
  return (size_t)__builtin_ctzll(~(uint64_t)(unsigned)_mm_movemask_epi8((__m128i)lanes));
}

/* A bit for each lane that a comparison set. */
ALWAYS_INLINE uint32_t lane_bits(Bytes16 lanes) {
  return (uint32_t)_mm_movemask_epi8((__m128i)lanes);
}

/* A bit for each 32-bit lane that a comparison set. */
ALWAYS_INLINE unsigned quad_bits(Bytes16 lanes) { return (unsigned)_mm_movemask_ps((__m128)lanes); }

/* Each byte of the word in a 16-bit lane. */
ALWAYS_INLINE Bytes16 widen_bytes(uint64_t word) {
  return (Bytes16)_mm_unpacklo_epi8(_mm_cvtsi64_si128((long long)word), _mm_setzero_si128());
}
#elif defined(__aarch64__)
#include <arm_neon.h>

ALWAYS_INLINE size_t first_set(Bytes16 lanes) {
  uint64_t nibbles = (uint64_t)vshrn_n_u16((uint16x8_t)lanes, 4);
  return nibbles ? (size_t)__builtin_ctzll(nibbles) / 4 : 16;
}

ALWAYS_INLINE size_t first_clear(Bytes16 lanes) { return first_set(~lanes); }

ALWAYS_INLINE uint32_t lane_bits(Bytes16 lanes) {
  const Bytes16 weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  uint8x16_t bits = (uint8x16_t)(lanes & weights);
  return vaddv_u8(vget_low_u8(bits)) | (uint32_t)vaddv_u8(vget_high_u8(bits)) << 8;
}

ALWAYS_INLINE unsigned quad_bits(Bytes16 lanes) {
  return vaddvq_u32((uint32x4_t)lanes & (uint32x4_t){1, 2, 4, 8});
}

ALWAYS_INLINE Bytes16 widen_bytes(uint64_t word) { return (Bytes16)vmovl_u8(vcreate_u8(word)); }
#elif defined(__wasm_simd128__)
#include <wasm_simd128.h>

ALWAYS_INLINE uint32_t lane_bits(Bytes16 lanes) { return wasm_i8x16_bitmask((v128_t)lanes); }
ALWAYS_INLINE unsigned quad_bits(Bytes16 lanes) { return wasm_i32x4_bitmask((v128_t)lanes); }

ALWAYS_INLINE size_t first_set(Bytes16 lanes) {
  return (size_t)__builtin_ctz(lane_bits(lanes) | 1U << 16);
}

ALWAYS_INLINE size_t first_clear(Bytes16 lanes) { return (size_t)__builtin_ctz(~lane_bits(lanes)); }

ALWAYS_INLINE Bytes16 widen_bytes(uint64_t word) {
  return (Bytes16)wasm_u16x8_extend_low_u8x16(wasm_u64x2_splat(word));
}
#else
#error "secsort has vector code for x86-64, AArch64 and WebAssembly with -msimd128"
#endif

/* What only x86-64 has instructions for. */
#if !defined(__x86_64__)
#define TARGET_AVX2

static inline bool cpu_has_avx2(void) { return false; }
static inline bool cpu_extracts_bits(void) { return false; }

ALWAYS_INLINE uint64_t extract_bits(uint64_t word, uint64_t mask) {
  (void)word, (void)mask;
  __builtin_unreachable();
}

ALWAYS_INLINE size_t descend(size_t node, uint64_t a, const uint64_t *b) {
  return 2 * node + (a < *b);
}
#endif

/* Opens the definition of a static function that is compiled both with AVX2 and without. */
#define VECTORISED(Type, name, parameters, arguments)                                              \
  ALWAYS_INLINE Type name##_body parameters;                                                       \
  TARGET_AVX2 static Type name##_avx2 parameters { return name##_body arguments; }                 \
  static Type name parameters {                                                                    \
    return cpu_has_avx2() ? name##_avx2 arguments : name##_body arguments;                         \
  }                                                                                                \
  ALWAYS_INLINE Type name##_body parameters

ALWAYS_INLINE Bytes16 load16(const void *from) {
  Bytes16 bytes;
  memcpy(&bytes, from, sizeof bytes);
  return bytes;
}

/* All ones in the first `lane_count` lanes, 16 at most. */
ALWAYS_INLINE Bytes16 first_lanes(size_t lane_count) {
  static const uint64_t window[] = {~0ULL, ~0ULL, 0, 0};
  return load16((const uint8_t *)window + 16 - lane_count);
}

ALWAYS_INLINE void store16(void *to, Bytes16 bytes) { memcpy(to, &bytes, sizeof bytes); }

/* The rest read, and write, up to 16 bytes past `size`. */

ALWAYS_INLINE uint8_t *copy_short(uint8_t *to, const uint8_t *from, size_t size) {
  store16(to, load16(from));
  for (size_t done = 16; done < size; done += 16) store16(to + done, load16(from + done));
  return to + size;
}

ALWAYS_INLINE size_t first_difference(const uint8_t *a, const uint8_t *b) {
  return first_clear((Bytes16)(load16(a) == load16(b)));
}

/* How many of the first `size` bytes are equal before one differs. */
ALWAYS_INLINE size_t shared_prefix(const uint8_t *a, const uint8_t *b, size_t size) {
  for (size_t done = 0;; done += 16) {
    size_t same = first_difference(a + done, b + done);
    if (same < 16 || done + 16 >= size) return lesser(done + same, size);
  }
}

/* Branches on the size alone, which is easier to predict than the answer. */
ALWAYS_INLINE bool same_bytes(const uint8_t *a, const uint8_t *b, size_t size) {
  if (LIKELY(size <= 16)) return first_difference(a, b) >= size;
  bool same = true;
  for (; size > 16; size -= 16, a += 16, b += 16) same &= first_difference(a, b) == 16;
  return same & (first_difference(a, b) >= size);
}
