/* Where the point and the exponent stand in the text of a REAL. */
#pragma once

#include "base/bytes.h"

#include <stdlib.h>

/* Writes the digits with a point after the first `whole`, and at least one digit on either side. */
ALWAYS_INLINE uint8_t *put_with_point(uint8_t *to, const uint8_t *digits, int digit_count,
                                      int whole) {
  enum { MOVED = 24 };
  size_t before = whole > 0 ? (size_t)whole : 1;
  memcpy(to, digits + whole - before, MOVED);
  to[before] = '.';
  memcpy(to + before + 1, digits + whole, MOVED);
  return to + before + 1 + (digit_count > whole ? digit_count - whole : 1);
}

ALWAYS_INLINE uint8_t *put_power(uint8_t *to, int power) {
  uint32_t magnitude = (uint32_t)abs(power), size = 2 + (magnitude >= 100);
  uint32_t digits = magnitude / 100 | magnitude / 10 % 10 << 8 | magnitude % 10 << 16;
  to[0] = 'e';
  to[1] = power < 0 ? '-' : '+';
  store32(to + 2, (digits | 0x303030) >> 8 * (3 - size));
  return to + 2 + size;
}

/* Writes d.ddd × 10^power as %g does at `wanted` digits. Zeros stand before and after the digits.
 */
ALWAYS_INLINE uint8_t *put_real_digits(uint8_t *to, const uint8_t *digits, int digit_count,
                                       int power, int wanted) {
  if (power >= -4 && power < wanted) return put_with_point(to, digits, digit_count, power + 1);
  return put_power(put_with_point(to, digits, digit_count, 1), power);
}
