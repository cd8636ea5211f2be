/* The exact digits of a REAL, for its place among other numbers. */
#include "value/real.h"

#include "value/real_scale.h"

#include <math.h>

LeadingDigits leading_real_digits(double real) {
  ScaledReal scaled = scale_real(real);
  if (UNLIKELY(scaled.is_doubtful)) {
    uint8_t all[REAL_DIGITS_MAX];
    Decimal exact = decimal_from_real(real, all);
    return (LeadingDigits){decimal_leading_digits(&exact, LEADING_DIGITS), (int)exact.exponent,
                           decimal_digit_count(&exact) <= LEADING_DIGITS};
  }
  int exponent = scaled.exponent + LEADING_DIGITS;
  if (scaled.whole < TEN_TO_19)
    return (LeadingDigits){(uint64_t)scaled.whole, exponent, scaled.is_exact};
  uint64_t tenth = tenth_of(scaled.whole);
  return (LeadingDigits){tenth, exponent + 1, scaled.is_exact && (Wide)tenth * 10 == scaled.whole};
}

/* Rules out 99 numbers in 100. Of a REAL's first 64 bits the last 11 are zero, and the numbers that
 * start with the same 19 digits are less than 19 apart there. */
static bool may_start_a_real(uint64_t digits, int64_t exponent) {
  if (exponent < -323 || exponent > 309) return false;
  Wide power = power_of_ten_bits((int)exponent - LEADING_DIGITS);
  Wide product = (power >> 64) * (digits << __builtin_clzll(digits));
  uint64_t bits = (uint64_t)(product >> (63 + (int)(product >> 127)));
  return (bits + 24) % 2048 <= 24;
}

bool compare_with_like_real(const Decimal *decimal, int *order) {
  uint64_t digits = decimal_leading_digits(decimal, LEADING_DIGITS);
  if (LIKELY(!may_start_a_real(digits, decimal->exponent))) return false;
  double nearest = decimal_to_real(decimal);
  if (isinf(nearest)) return false;
  uint8_t all[REAL_DIGITS_MAX];
  Decimal real = decimal_from_real(nearest, all);
  *order = decimal_compare(decimal, &real);
  return decimal_digit_count(&real) > LEADING_DIGITS && real.exponent == decimal->exponent &&
         decimal_leading_digits(&real, LEADING_DIGITS) == digits;
}
