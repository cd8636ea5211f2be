/* Numbers as byte keys, in a term that mostly holds REALs.
 *
 * A key is the eight bytes of the nearest REAL, changed so that they sort as it does, and a byte
 * for the side of it that the number lies on. So a REAL costs no decimal digits, whatever its
 * exponent. A number that is no REAL goes on with its key from number_key.h, which keeps the order
 * exact:
 *
 *   '0.1'   BF B9 99 99 99 99 99 9A   below   81 12 00
 *   0.1     BF B9 99 99 99 99 99 9A   equal
 *
 * `flip` is all ones for a descending term, and 0 otherwise. */
#pragma once

#include "record/number_key.h"

enum { SIDE_BELOW, SIDE_EQUAL, SIDE_ABOVE, REAL_KEY_SIZE = 9 };

#define REAL_SIGN_BIT (UINT64_C(1) << 63)

/* It has the key of 0.0. */
ALWAYS_INLINE bool is_negative_zero(double real) { return load64(&real) == REAL_SIGN_BIT; }

ALWAYS_INLINE uint8_t *pack_binary_real(uint8_t *key, double real, uint64_t flip) {
  uint64_t bits = is_negative_zero(real) ? 0 : load64(&real);
  store_big64(key, bits ^ ((uint64_t)((int64_t)bits >> 63) | REAL_SIGN_BIT) ^ flip);
  key[REAL_KEY_SIZE - 1] = (uint8_t)(SIDE_EQUAL ^ flip);
  return key + REAL_KEY_SIZE;
}

ALWAYS_INLINE double unpack_binary_real(const uint8_t *key, uint64_t flip) {
  uint64_t bits = load_big64(key) ^ flip;
  bits ^= (uint64_t)((int64_t)~bits >> 63) | REAL_SIGN_BIT;
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

ALWAYS_INLINE const uint8_t *skip_binary_real(const uint8_t *key, uint64_t flip) {
  const uint8_t *end = key + REAL_KEY_SIZE;
  return end[-1] == (uint8_t)(SIDE_EQUAL ^ flip) ? end : skip_number_key(end);
}

/* Ascending. */
static inline uint8_t *pack_beside_real(uint8_t *key, const Decimal *decimal) {
  double nearest = decimal_to_real(decimal);
  uint8_t *digits = pack_binary_real(key, nearest, 0), *end = pack_decimal(digits, decimal);
  uint8_t other[TEXT_KEY_ROOM], *other_end = pack_real(other, nearest);
  int order = compare_bytes(digits, (size_t)(end - digits), other, (size_t)(other_end - other));
  if (!order) return digits;
  digits[-1] = order < 0 ? SIDE_BELOW : SIDE_ABOVE;
  return end;
}
