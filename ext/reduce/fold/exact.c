/* Schoolbook arithmetic on 64-bit limbs. Two numbers are added at the lower of their powers. */
#include "reduce/fold/exact.h"

#include <math.h>

__extension__ typedef unsigned __int128 Uint128;

enum { FIVES_IN_A_LIMB = 27 };

static int32_t lower_power(int32_t a, int32_t b) { return a < b ? a : b; }

static uint64_t power_of_five(int32_t exponent) {
  uint64_t power = 1;
  while (exponent-- > 0) power *= 5;
  return power;
}

static Uint128 magnitude_of(Int128 units) { return units < 0 ? -(Uint128)units : (Uint128)units; }

/* Spells the same number with lower powers. */
static bool lower_scaled(Scaled *number, int32_t twos, int32_t fives) {
  int32_t more_twos = number->twos - twos, more_fives = number->fives - fives;
  int32_t spare_bits = 126 - more_twos - 3 * more_fives;
  if (more_fives > FIVES_IN_A_LIMB || spare_bits < 0 || magnitude_of(number->units) >> spare_bits)
    return false;
  Uint128 units = (Uint128)number->units * power_of_five(more_fives) << more_twos;
  *number = (Scaled){(Int128)units, twos, fives};
  return true;
}

bool scaled_add(Scaled *sum, Scaled term) {
  if (!sum->units) {
    *sum = term;
    return true;
  }
  if (!term.units) return true;
  Scaled total = *sum;
  int32_t twos = lower_power(total.twos, term.twos), fives = lower_power(total.fives, term.fives);
  if (!lower_scaled(&total, twos, fives) || !lower_scaled(&term, twos, fives)) return false;
  total.units += term.units;
  *sum = total;
  return true;
}

static void trim_limbs(Exact *number) {
  while (number->limb_count && !number->limbs[number->limb_count - 1]) number->limb_count--;
}

const uint8_t *exact_load(Exact *number, const uint8_t *from) {
  memcpy(number, from, offsetof(Exact, limbs));
  memcpy(number, from, exact_size(number));
  return from + exact_size(number);
}

void exact_set(Exact *number, Scaled scaled) {
  Uint128 magnitude = magnitude_of(scaled.units);
  number->twos = scaled.twos;
  number->fives = scaled.fives;
  number->negative = scaled.units < 0;
  number->limbs[0] = (uint64_t)magnitude;
  number->limbs[1] = (uint64_t)(magnitude >> 64);
  number->limb_count = 2;
  trim_limbs(number);
}

/* The limbs become limbs × factor + carry. */
static void multiply_and_add(Exact *number, uint64_t factor, uint64_t carry) {
  for (size_t i = 0; i < number->limb_count; i++) {
    Uint128 product = (Uint128)number->limbs[i] * factor + carry;
    number->limbs[i] = (uint64_t)product;
    carry = (uint64_t)(product >> 64);
  }
  if (carry) number->limbs[number->limb_count++] = carry;
}

/* Returns the remainder. */
static uint64_t divide_limbs(Exact *number, uint64_t divisor) {
  uint64_t remainder = 0;
  for (size_t i = number->limb_count; i--;) {
    Uint128 dividend = (Uint128)remainder << 64 | number->limbs[i];
    number->limbs[i] = (uint64_t)(dividend / divisor);
    remainder = (uint64_t)dividend - number->limbs[i] * divisor;
  }
  trim_limbs(number);
  return remainder;
}

bool decimal_fits_exact(const Decimal *decimal) {
  int64_t places = (int64_t)decimal_digit_count(decimal) - decimal->exponent;
  return decimal->exponent <= EXACT_PLACES_MAX && places <= EXACT_PLACES_MAX;
}

void exact_set_decimal(Exact *number, const Decimal *decimal) {
  size_t digit_count = decimal_digit_count(decimal);
  int32_t exponent = digit_count ? (int32_t)(decimal->exponent - (int64_t)digit_count) : 0;
  exact_set(number, (Scaled){0, exponent, exponent});
  number->negative = decimal->negative;
  for (size_t i = 0; i < digit_count; i++) multiply_and_add(number, 10, decimal_digit(decimal, i));
}

/* Spells the same number with powers that are no higher than these. */
static void lower_exact(Exact *number, int32_t twos, int32_t fives) {
  while (number->fives > fives) {
    int32_t step = lower_power(number->fives - fives, FIVES_IN_A_LIMB);
    multiply_and_add(number, power_of_five(step), 0);
    number->fives -= step;
  }
  if (number->twos <= twos) return;
  uint32_t bits = (uint32_t)(number->twos - twos), whole_limbs = bits / 64;
  number->twos = twos;
  if (!number->limb_count) return;
  multiply_and_add(number, UINT64_C(1) << bits % 64, 0);
  memmove(number->limbs + whole_limbs, number->limbs, number->limb_count * sizeof(uint64_t));
  memset(number->limbs, 0, whole_limbs * sizeof(uint64_t));
  number->limb_count += whole_limbs;
}

static bool has_smaller_limbs(const Exact *a, const Exact *b) {
  if (a->limb_count != b->limb_count) return a->limb_count < b->limb_count;
  for (size_t i = a->limb_count; i--;)
    if (a->limbs[i] != b->limbs[i]) return a->limbs[i] < b->limbs[i];
  return false;
}

void exact_add(Exact *sum, Exact *term) {
  if (!term->limb_count) return;
  if (!sum->limb_count) {
    memcpy(sum, term, exact_size(term));
    return;
  }
  lower_exact(sum, term->twos, term->fives);
  lower_exact(term, sum->twos, sum->fives);
  const Exact *large = has_smaller_limbs(sum, term) ? term : sum;
  const Exact *small = large == sum ? term : sum;
  bool subtracts = sum->negative != term->negative;
  Int128 carry = 0;
  for (size_t i = 0; i < large->limb_count; i++) {
    Int128 limb = i < small->limb_count ? small->limbs[i] : 0;
    carry += large->limbs[i] + (subtracts ? -limb : limb);
    sum->limbs[i] = (uint64_t)carry;
    carry >>= 64;
  }
  sum->negative = large->negative;
  sum->limb_count = large->limb_count;
  sum->limbs[sum->limb_count++] = (uint64_t)carry;
  trim_limbs(sum);
}

void exact_multiply(Exact *product, const Exact *a, const Exact *b) {
  product->twos = a->twos + b->twos;
  product->fives = a->fives + b->fives;
  product->negative = a->negative != b->negative;
  product->limb_count = a->limb_count + b->limb_count;
  memset(product->limbs, 0, product->limb_count * sizeof(uint64_t));
  for (size_t i = 0; i < a->limb_count; i++) {
    uint64_t carry = 0;
    for (size_t j = 0; j < b->limb_count; j++) {
      Uint128 partial = (Uint128)a->limbs[i] * b->limbs[j] + product->limbs[i + j] + carry;
      product->limbs[i + j] = (uint64_t)partial;
      carry = (uint64_t)(partial >> 64);
    }
    product->limbs[i + b->limb_count] = carry;
  }
  trim_limbs(product);
}

/* The leading 64 bits of a quotient that is not zero, which is about those × 2^*twos. The lowest
 * is set if anything follows, so they round as the whole quotient would. */
static uint64_t leading_quotient(Exact *number, uint64_t divisor, uint64_t other, int32_t *twos) {
  lower_exact(number, number->twos, 0);
  /* The divisors take at most this many limbs away, and two must be left. */
  int32_t needed = 4 + (FIVES_IN_A_LIMB - 1 - number->fives) / FIVES_IN_A_LIMB;
  lower_exact(number, number->twos - 64 * (needed - (int32_t)number->limb_count), number->fives);
  uint64_t rest = divide_limbs(number, divisor);
  rest |= divide_limbs(number, other);
  for (int32_t left = -number->fives; left > 0; left -= FIVES_IN_A_LIMB)
    rest |= divide_limbs(number, power_of_five(lower_power(left, FIVES_IN_A_LIMB)));

  size_t top = number->limb_count - 1;
  int zeros = __builtin_clzll(number->limbs[top]);
  Uint128 leading = ((Uint128)number->limbs[top] << 64 | number->limbs[top - 1]) << zeros;
  rest |= (uint64_t)leading;
  for (size_t i = 0; i + 1 < top; i++) rest |= number->limbs[i];
  *twos = number->twos + 64 * (int32_t)top - zeros;
  return (uint64_t)(leading >> 64) | (rest != 0);
}

double exact_quotient(Exact *number, uint64_t divisor) {
  if (!number->limb_count) return 0;
  int32_t twos;
  uint64_t bits = leading_quotient(number, divisor, 1, &twos);
  /* A subnormal result has fewer bits. Rounding to those here keeps ldexp from rounding again. */
  int32_t dropped = -lower_power(DOUBLE_BITS - 64, twos - DOUBLE_LEAST_POWER);
  if (dropped > 64) return 0;
  Uint128 odd = (Uint128)bits >> dropped & 1;
  Uint128 kept = (bits + ((Uint128)1 << (dropped - 1)) - 1 + odd) >> dropped;
  double magnitude = ldexp((double)(uint64_t)kept, twos + dropped);
  return number->negative ? -magnitude : magnitude;
}

/* The power of two is halved apart, since the quotient may be out of range where its root is not.
 */
double exact_root_of_quotient(Exact *number, uint64_t divisor, uint64_t other) {
  if (!number->limb_count) return 0;
  int32_t twos;
  double leading = (double)leading_quotient(number, divisor, other, &twos);
  int32_t odd = twos & 1;
  return ldexp(sqrt(ldexp(leading, odd)), (twos - odd) / 2);
}

Cell exact_text(Exact *number, uint8_t room[EXACT_TEXT_MAX]) {
  int32_t places = -lower_power(0, lower_power(number->twos, number->fives));
  bool negative = number->negative && number->limb_count;
  lower_exact(number, -places, -places);
  uint8_t *end = room + EXACT_TEXT_MAX, *start = end;
  for (int32_t place = -places; place <= 0 || number->limb_count; place++) {
    uint64_t digit = divide_limbs(number, 10);
    if (place == 0 && start < end) *--start = '.';
    if (digit || place >= 0 || start < end) *--start = (uint8_t)('0' + digit);
  }
  if (negative) *--start = '-';
  return text_cell(start, (size_t)(end - start));
}
