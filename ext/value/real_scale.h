/* A REAL is m × 2^e, and its exact decimal form may have 767 digits. The first twenty or so are the
 * whole part of m × 2^e × 10^k, for a k that brings it just past 10^18. For 0.1, k is 20 and the
 * product is 10000000000000000555.11. With the first 128 bits of 10^k, that takes a few
 * multiplications, and errs by less than 2^-58, always downwards. */
#pragma once

#include "value/decimal.h"

typedef __uint128_t Wide;

enum { POWER_STEP = 27, POWER_LEAST = -351, EXACT_POWER_MAX = 2 * POWER_STEP - 1 };

#define TEN_TO_19 10000000000000000000U

/* Both round down, for any exponent that a REAL has. */
ALWAYS_INLINE int log10_of_power_of_two(int exponent) { return exponent * 78913 >> 18; }
ALWAYS_INLINE int log2_of_power_of_ten(int exponent) { return exponent * 217706 >> 16; }

/* The first 128 bits of 10^k, from its highest set bit on. */
ALWAYS_INLINE Wide power_of_ten_bits(int k) {
  static const uint64_t steps[][2] = {
      {0x8049A4AC0C5811AE, 0x205B896D777D6278}, {0xCF42894A5DCE35EA, 0x52064CAC828675B9},
      {0xA76C582338ED2621, 0xAF2AF2B80AF6F24E}, {0x873E4F75E2224E68, 0x5A7744A6E804A291},
      {0xDA7F5BF590966848, 0xAF39A475506A899E}, {0xB080392CC4349DEC, 0xBD8D794D96AACFB3},
      {0x8E938662882AF53E, 0x547EB47B7282EE9C}, {0xE65829B3046B0AFA, 0x0CB4A5A3112A5112},
      {0xBA121A4650E4DDEB, 0x92F34D62616CE413}, {0x964E858C91BA2655, 0x3A6A07F8D510F86F},
      {0xF2D56790AB41C2A2, 0xFAE27299423FB9C3}, {0xC428D05AA4751E4C, 0xAA97E14C3C26B886},
      {0x9E74D1B791E07E48, 0x775EA264CF55347D}, {0x8000000000000000, 0x0000000000000000},
      {0xCECB8F27F4200F3A, 0x0000000000000000}, {0xA70C3C40A64E6C51, 0x999090B65F67D924},
      {0x86F0AC99B4E8DAFD, 0x69A028BB3DED71A3}, {0xDA01EE641A708DE9, 0xE80E6F4820CC9495},
      {0xB01AE745B101E9E4, 0x5EC05DCFF72E7F8F}, {0x8E41ADE9FBEBC27D, 0x14588F13BE847307},
      {0xE5D3EF282A242E81, 0x8F1668C8A86DA5FA}, {0xB9A74A0637CE2EE1, 0x6D953E2BD7173692},
      {0x95F83D0A1FB69CD9, 0x4ABDAF101564F98E}, {0xF24A01A73CF2DCCF, 0xBC633B39673C8CEC},
      {0xC3B8358109E84F07, 0x0A862F80EC4700C8}, {0x9E19DB92B4E31BA9, 0x6C07A2C26A8346D1},
  };
  const uint64_t *step = steps[(k - POWER_LEAST) / POWER_STEP];
  /* 10^n / 2^n is 5^n, which has the same bits and fits a word. */
  int rest = (k - POWER_LEAST) % POWER_STEP, half = rest / 2;
  uint64_t fives = (powers_of_ten[half] >> half) * (powers_of_ten[rest - half] >> (rest - half));
  fives <<= __builtin_clzll(fives);
  Wide low = (Wide)step[1] * fives, high = (Wide)step[0] * fives + (low >> 64);
  return high >> 127 ? high : high << 1 | (uint64_t)low >> 63;
}

/* A magnitude is (whole + a fraction) × 10^exponent. */
typedef struct {
  Wide whole; /* from 10^18 to below 2 × 10^19 */
  int exponent;
  uint64_t mantissa; /* m; the next REAL is about whole / m away */
  bool is_exact;     /* there is no fraction */
  bool is_doubtful;  /* `whole` was rounded up from a fraction that is within the error of 1 */
} ScaledReal;

ALWAYS_INLINE ScaledReal scale_real(double real) {
  uint64_t bits = load64(&real), mantissa = bits & ((1ULL << 52) - 1);
  int biased = (int)(bits >> 52 & 0x7FF);
  if (biased) mantissa |= 1ULL << 52;
  int unused = __builtin_clzll(mantissa), log2 = (biased ? biased : 1) - 1012 - unused;
  int k = 18 - log10_of_power_of_two(log2), shift = 126 - log2 - log2_of_power_of_ten(k);
  Wide power = power_of_ten_bits(k), low = (Wide)(uint64_t)power * (mantissa << unused);
  Wide product = (power >> 64) * (mantissa << unused) + (low >> 64);
  Wide whole = product >> shift;
  uint64_t fraction = (uint64_t)(product << (128 - shift) >> 64);
  bool power_is_exact = k >= 0 && k <= EXACT_POWER_MAX;
  bool is_doubtful = !power_is_exact && fraction >= UINT64_MAX - 63;
  return (ScaledReal){.whole = whole + is_doubtful,
                      .exponent = -k,
                      .mantissa = mantissa,
                      .is_exact = power_is_exact && !(product << (128 - shift)) && !(uint64_t)low,
                      .is_doubtful = is_doubtful};
}

ALWAYS_INLINE uint64_t tenth_of(Wide whole) { return (uint64_t)(whole / 2) / 5; }
