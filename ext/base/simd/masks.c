/* Two tables of a byte's bits, which the compiler works out. */
#include "base/simd/masks.h"

#define FROM_4(ENTRY, n) ENTRY(n), ENTRY((n) + 1), ENTRY((n) + 2), ENTRY((n) + 3)
#define FROM_16(ENTRY, n)                                                                          \
  FROM_4(ENTRY, n), FROM_4(ENTRY, (n) + 4), FROM_4(ENTRY, (n) + 8), FROM_4(ENTRY, (n) + 12)
#define FROM_64(ENTRY, n)                                                                          \
  FROM_16(ENTRY, n), FROM_16(ENTRY, (n) + 16), FROM_16(ENTRY, (n) + 32), FROM_16(ENTRY, (n) + 48)
#define FOR_ALL_BYTES(ENTRY)                                                                       \
  FROM_64(ENTRY, 0), FROM_64(ENTRY, 64), FROM_64(ENTRY, 128), FROM_64(ENTRY, 192)

/* A bit that is set has its place listed after those of the bits below it. */
#define PLACE_OF(byte, bit)                                                                        \
  ((uint64_t)((byte) >> (bit)&1) * (bit) << 8 * __builtin_popcount((byte) % (1 << (bit))))
#define PLACES_OF(byte)                                                                            \
  (PLACE_OF(byte, 1) | PLACE_OF(byte, 2) | PLACE_OF(byte, 3) | PLACE_OF(byte, 4) |                 \
   PLACE_OF(byte, 5) | PLACE_OF(byte, 6) | PLACE_OF(byte, 7))

const uint64_t places_of_bits[256] = {FOR_ALL_BYTES(PLACES_OF)};
const uint8_t bit_counts[256] = {FOR_ALL_BYTES(__builtin_popcount)};
