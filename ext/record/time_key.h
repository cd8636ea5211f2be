/* Times as byte keys.
 *
 * A time is five big-endian bytes of seconds. Their last bit says that four bytes of nanoseconds
 * follow, and the last bit of those that four bytes of attoseconds do. So a whole second is short,
 * and sorts before its fractions. */
#pragma once

#include "value/value.h"

enum { SECONDS_KEY_SIZE = 5, FRACTION_KEY_SIZE = 4, BILLION = 1000000000 };

#define SECONDS_KEY_BIAS (INT64_C(1) << 37) /* from before the year 0 to after 9999 */

ALWAYS_INLINE uint8_t *pack_time(uint8_t *key, const Value *time, uint64_t flip) {
  uint64_t nanoseconds = value_attoseconds(time) / BILLION,
           rest = value_attoseconds(time) % BILLION;
  bool has_fraction = value_attoseconds(time) != 0, has_rest = rest != 0;
  uint64_t seconds = (uint64_t)(time->seconds + SECONDS_KEY_BIAS) << 1 | has_fraction;
  store_big64(key, seconds << 8 * (8 - SECONDS_KEY_SIZE) ^ flip);
  store_big64(key + SECONDS_KEY_SIZE, ((nanoseconds << 1 | has_rest) << 32 | rest) ^ flip);
  return key + SECONDS_KEY_SIZE + FRACTION_KEY_SIZE * ((size_t)has_fraction + has_rest);
}

/* Returns the key's end. */
ALWAYS_INLINE const uint8_t *unpack_time(const uint8_t *key, uint64_t flip, Value *time) {
  uint64_t seconds = (load_big64(key) ^ flip) >> 8 * (8 - SECONDS_KEY_SIZE);
  uint64_t fraction = seconds & 1 ? load_big64(key + SECONDS_KEY_SIZE) ^ flip : 0;
  uint64_t has_rest = fraction >> 32 & 1, rest = has_rest ? (uint32_t)fraction : 0;
  *time = time_value((int64_t)(seconds >> 1) - SECONDS_KEY_BIAS, (fraction >> 33) * BILLION + rest);
  return key + SECONDS_KEY_SIZE + FRACTION_KEY_SIZE * ((seconds & 1) + has_rest);
}
