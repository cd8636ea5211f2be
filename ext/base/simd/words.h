/* Four 64-bit words at a time, in the compiler's own vectors: one register under AVX2, and two
 * elsewhere. Compilers split arithmetic well but not comparisons, so tests are sums here, and their
 * answer is the top bit of a lane. */
#pragma once

#include "base/bytes.h"

/* No such vector is passed between files, so it does not matter how that would be done. */
#pragma GCC diagnostic ignored "-Wpsabi"

enum { WORD_LANES = 4 };

typedef uint64_t Words __attribute__((vector_size(32)));
typedef int64_t SignedWords __attribute__((vector_size(32)));
typedef double Reals __attribute__((vector_size(32)));
typedef uint32_t Halves __attribute__((vector_size(32)));
typedef uint16_t Quarters __attribute__((vector_size(32)));
typedef uint8_t Bytes32 __attribute__((vector_size(32)));
typedef int8_t SignedBytes32 __attribute__((vector_size(32)));

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

ALWAYS_INLINE Words load_words(const void *from) {
  Words words;
  memcpy(&words, from, sizeof words);
  return words;
}

ALWAYS_INLINE void store_words(void *to, Words words) { memcpy(to, &words, sizeof words); }

/* Words that lie `stride` bytes apart. */
ALWAYS_INLINE Words load_apart(const void *first, size_t stride) {
  const uint8_t *at = first;
  return (Words){load64(at), load64(at + stride), load64(at + 2 * stride), load64(at + 3 * stride)};
}

ALWAYS_INLINE void store_apart(uint8_t *at, size_t stride, Words words) {
#pragma GCC unroll 4
  for (size_t lane = 0; lane < WORD_LANES; lane++) store64(at + lane * stride, words[lane]);
}

/* The second of each of four pairs. Each load puts one of them in its own lane. */
ALWAYS_INLINE Words load_odd_words(const void *pairs) {
  const uint64_t *words = pairs, all = UINT64_MAX;
  return (load_words(words + 1) & (Words){all, 0, 0, 0}) |
         (load_words(words + 2) & (Words){0, all, 0, 0}) |
         (load_words(words + 3) & (Words){0, 0, all, 0}) |
         (load_words(words + 4) & (Words){0, 0, 0, all});
}

ALWAYS_INLINE uint64_t any_lane(Words words) { return words[0] | words[1] | words[2] | words[3]; }

/* All ones in each word, or in each byte, whose top bit is set. */
ALWAYS_INLINE Words top_bit_words(Words words) { return -(words >> 63); }
ALWAYS_INLINE Words top_bit_bytes(Bytes32 bytes) { return (Words)((SignedBytes32)bytes >> 7); }

/* Sets the top bit of each lane that is above the limit. The lanes may be words or bytes. */
#define ABOVE(lanes, limit)                                                                        \
  (((lanes) & ((limit) - (lanes))) | (((lanes) | ((limit) - (lanes))) & ~(limit)))

ALWAYS_INLINE Words choose_words(Words mask, Words set, Words clear) {
  return (mask & set) | (~mask & clear);
}

/* Joins the eight bytes of each word, which have `bits` bits each. The first ends up highest. */
ALWAYS_INLINE Words squeeze_bytes(Words bytes, int bits) {
  Quarters twos = ((Quarters)bytes & 0xFF) << bits | (Quarters)bytes >> 8;
  Halves fours = ((Halves)twos & 0xFFFF) << 2 * bits | (Halves)twos >> 16;
  return ((Words)fours & UINT32_MAX) << 4 * bits | (Words)fours >> 32;
}

/* The way back. */
ALWAYS_INLINE Words spread_bytes(Words code, int bits) {
  Halves fours = (Halves)(code >> 4 * bits | (code & ((UINT64_C(1) << 4 * bits) - 1)) << 32);
  Quarters twos = (Quarters)(fours >> 2 * bits | (fours & ((1U << 2 * bits) - 1)) << 16);
  return (Words)(twos >> bits | (twos & (uint16_t)((1U << bits) - 1)) << 8);
}

/* The place of the highest bit, from 0, of words from 1 to 2^52. It is their exponent as REALs. */
ALWAYS_INLINE Words highest_bits(Words words) {
  return ((Words)((Reals)(words | UINT64_C(0x433) << 52) - 0x1p52) >> 52) - 1023;
}

/* As copy_short, for text that is often longer. It reads, and writes, up to 32 bytes past `size`.
 */
ALWAYS_INLINE uint8_t *copy_long(uint8_t *to, const uint8_t *from, size_t size) {
  store_words(to, load_words(from));
  for (size_t done = sizeof(Words); done < size; done += sizeof(Words))
    store_words(to + done, load_words(from + done));
  return to + size;
}
