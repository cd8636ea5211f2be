/* Arithmetic that never rounds, for sums that must not depend on the order of their terms.
 *
 * A number is an integer times a power of two and a power of five. That covers both decimal text
 * (0.3 is 3 × 2^-1 × 5^-1) and REALs (0.375 is 3 × 2^-3), and their sums and products. */
#pragma once

#include "value/value.h"

__extension__ typedef __int128 Int128;

/* Such a number whose integer fits in two words, as nearly all do. */
typedef struct {
  Int128 units;
  int32_t twos, fives;
} Scaled;

enum { DOUBLE_BITS = 53, DOUBLE_LEAST_POWER = -1074 };

static inline Scaled scaled_units(Int128 units, unsigned scale) {
  return (Scaled){units, -(int32_t)scale, -(int32_t)scale};
}

/* The double is finite. */
ALWAYS_INLINE Scaled scaled_real(double real) {
  uint64_t bits = load64(&real), implied = UINT64_C(1) << (DOUBLE_BITS - 1);
  int32_t biased = (int32_t)(bits / implied % 2048);
  int64_t units = (int64_t)(bits % implied + (biased ? implied : 0)), sign = (int64_t)bits >> 63;
  return (Scaled){(units ^ sign) - sign, DOUBLE_LEAST_POWER + biased - !!biased, 0};
}

/* False, with `sum` unchanged, if the result does not fit. */
bool scaled_add(Scaled *sum, Scaled term);

/* A term has at most EXACT_PLACES_MAX digits on either side of its point. The limbs then hold the
 * sum of the squares of 2^64 terms, with room to divide it. */
enum { EXACT_PLACES_MAX = 1000, EXACT_LIMBS_MAX = 224 };

typedef struct {
  int32_t twos, fives;
  uint32_t limb_count; /* the highest limb is not 0, so zero has none */
  uint32_t negative;
  uint64_t limbs[EXACT_LIMBS_MAX]; /* lowest first */
} Exact;

/* The bytes at its start that are in use. Copying those copies it. */
static inline size_t exact_size(const Exact *number) {
  return offsetof(Exact, limbs) + number->limb_count * sizeof *number->limbs;
}

/* Reads such a copy, which need not be aligned, and returns its end. */
const uint8_t *exact_load(Exact *number, const uint8_t *from);

void exact_set(Exact *number, Scaled scaled);

bool decimal_fits_exact(const Decimal *decimal);
void exact_set_decimal(Exact *number, const Decimal *decimal);

/* It uses `term` as scratch. */
void exact_add(Exact *sum, Exact *term);
void exact_multiply(Exact *product, const Exact *a, const Exact *b);

/* These use `number` as scratch. The first gives the nearest double to number / divisor. The second
 * gives the square root of number / (divisor × other), rounded before and after the root. */
double exact_quotient(Exact *number, uint64_t divisor);
double exact_root_of_quotient(Exact *number, uint64_t divisor, uint64_t other);

/* Every digit of a sum of decimal terms, without zeros at the end of a fraction. It uses `number`
 * as scratch, and the text lies somewhere in `room`. */
enum { EXACT_TEXT_MAX = 2 * EXACT_PLACES_MAX + 64 };
Cell exact_text(Exact *number, uint8_t room[EXACT_TEXT_MAX]);
