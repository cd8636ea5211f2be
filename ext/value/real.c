/* A REAL is m × 2^e, and its exact decimal form may have 767 digits. The first twenty or so are the
 * whole part of m × 2^e × 10^k, for a k that brings it just past 10^18. For 0.1, k is 20 and the
 * product is 10000000000000000555.11. With the first 128 bits of 10^k, that takes a few
 * multiplications, and errs by less than 2^-58, always downwards. */
#include "value/real.h"

#include <math.h>

typedef __uint128_t Wide;

enum { POWER_STEP = 27, POWER_LEAST = -351, EXACT_POWER_MAX = 2 * POWER_STEP - 1 };

#define TEN_TO_19 10000000000000000000U

static uint64_t small_power(uint64_t base, int exponent) {
  uint64_t power = 1;
  for (; exponent; exponent /= 2) {
    power *= exponent % 2 ? base : 1;
    base *= base;
  }
  return power;
}

/* The first 128 bits of 10^k, from its highest set bit on. */
static Wide power_of_ten_bits(int k) {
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
  uint64_t fives = small_power(5, (k - POWER_LEAST) % POWER_STEP);
  fives <<= __builtin_clzll(fives);
  Wide low = (Wide)step[1] * fives, high = (Wide)step[0] * fives + (low >> 64);
  return high >> 127 ? high : high << 1 | (uint64_t)low >> 63;
}

/* A magnitude is (whole + a fraction) × 10^exponent. */
typedef struct {
  Wide whole; /* from 10^18 to below 2 × 10^19 */
  int exponent;
  bool is_exact;    /* there is no fraction */
  bool is_doubtful; /* `whole` was rounded up from a fraction that is within the error of 1 */
} ScaledReal;

static ScaledReal scale_real(double real) {
  uint64_t bits = load64(&real), mantissa = bits & ((1ULL << 52) - 1);
  int biased = (int)(bits >> 52 & 0x7FF);
  if (biased) mantissa |= 1ULL << 52;
  int unused = __builtin_clzll(mantissa), log2 = (biased ? biased : 1) - 1012 - unused;
  mantissa <<= unused;
  int k = 18 - (log2 * 78913 >> 18);           /* the factor is log10(2) */
  int shift = 126 - log2 - (k * 217706 >> 16); /* and this one log2(10) */
  Wide power = power_of_ten_bits(k), low = (Wide)(uint64_t)power * mantissa;
  Wide product = (power >> 64) * mantissa + (low >> 64);
  uint64_t fraction = (uint64_t)(product << (128 - shift) >> 64);
  bool power_is_exact = k >= 0 && k <= EXACT_POWER_MAX;
  bool is_doubtful = !power_is_exact && fraction >= UINT64_MAX - 63;
  return (ScaledReal){.whole = (product >> shift) + is_doubtful,
                      .exponent = -k,
                      .is_exact = power_is_exact && !(product << (128 - shift)) && !(uint64_t)low,
                      .is_doubtful = is_doubtful};
}

static uint64_t tenth_of(Wide whole) { return (uint64_t)(whole / 2) / 5; }

/* The value digits × 10^exponent, which must not be 0. */
static Decimal decimal_from_digits(uint64_t digits, int exponent, uint8_t text[NUMBER_TEXT_MAX]) {
  const uint64_t eight = 100000000;
  store64(text, eight_digits(digits / eight / eight));
  store64(text + 8, eight_digits(digits / eight % eight));
  store64(text + 16, eight_digits(digits % eight));
  size_t start = 4, end = 24;
  while (text[start] == '0') start++;
  while (load64(text + end - 8) == ASCII_ZEROS) end -= 8;
  end -= (size_t)__builtin_clzll(load64(text + end - 8) ^ ASCII_ZEROS) / 8;
  return (Decimal){.head = text + start,
                   .tail = text,
                   .head_size = end - start,
                   .exponent = exponent + 24 - (int)start};
}

bool leading_real_digits(double real, uint8_t digits[NUMBER_TEXT_MAX], Decimal *decimal) {
  *decimal = (Decimal){.head = digits, .tail = digits};
  if (real == 0) return true;
  ScaledReal scaled = scale_real(real);
  if (UNLIKELY(scaled.is_doubtful)) {
    uint8_t all[REAL_DIGITS_MAX];
    Decimal exact = decimal_from_real(real, all);
    scaled = (ScaledReal){.whole = decimal_leading_digits(&exact, LEADING_DIGITS),
                          .exponent = (int)exact.exponent - LEADING_DIGITS,
                          .is_exact = decimal_digit_count(&exact) <= LEADING_DIGITS};
  }
  if (scaled.whole >= TEN_TO_19) {
    uint64_t tenth = tenth_of(scaled.whole);
    scaled.is_exact &= (Wide)tenth * 10 == scaled.whole;
    scaled.whole = tenth;
    scaled.exponent++;
  }
  *decimal = decimal_from_digits((uint64_t)scaled.whole, scaled.exponent, digits);
  decimal->negative = real < 0;
  return scaled.is_exact;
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

/* Rounds half up. */
static Decimal first_digits_of(Decimal decimal, size_t digit_count, uint8_t text[NUMBER_TEXT_MAX]) {
  uint64_t digits = decimal_leading_digits(&decimal, digit_count);
  digits += decimal_digit(&decimal, digit_count) >= 5;
  return decimal_from_digits(digits, (int)decimal.exponent - (int)digit_count, text);
}

/* At 17 digits, SQLite gives 49.47 for 49.469999999999999: it drops a closing run of nines or zeros
 * if the REAL still comes back. */
static bool has_short_form(double magnitude, Decimal decimal) {
  uint64_t late = decimal_digit(&decimal, 14) * 10 + decimal_digit(&decimal, 15);
  bool ends_in_zeros = !decimal_digit(&decimal, 13) && (late == 0 || decimal.exponent >= 18);
  if (late != 99 && !ends_in_zeros) return false;
  uint8_t text[NUMBER_TEXT_MAX];
  Decimal shorter = first_digits_of(decimal, 14, text);
  return decimal_to_real(&shorter) == magnitude;
}

/* The versions of SQLite that print more than 15 digits first round to 18 or 19. */
static unsigned first_rounding(int digit_count) { return digit_count > PORTABLE_DIGITS ? 5 : 0; }

/* Whether the digits to be dropped are so near a half that SQLite's own error may decide which way
 * it rounds. Before 3.52 that error is larger, and most of all past 1e100. */
static bool is_close_to_half(ScaledReal scaled, int digit_count) {
  int dropped = LEADING_DIGITS + (scaled.whole >= TEN_TO_19) - digit_count;
  int error_bits = 61;
  if (digit_count <= PORTABLE_DIGITS) error_bits = scaled.exponent > 80 ? 53 : 58;
  uint64_t error = (uint64_t)(scaled.whole >> error_bits) + 1, unit = small_power(10, dropped);
  Wide least = scaled.whole + first_rounding(digit_count) + error - unit / 2;
  return (uint64_t)(least >= TEN_TO_19 ? least - TEN_TO_19 : least) % unit <= 2 * error;
}

static Decimal printed_digits(double magnitude, ScaledReal scaled, int digit_count,
                              uint8_t text[NUMBER_TEXT_MAX]) {
  uint64_t digits = tenth_of(scaled.whole + first_rounding(digit_count));
  Decimal decimal = decimal_from_digits(digits, scaled.exponent + 1, text);
  if (decimal.head_size <= 14 && digit_count >= 14) return decimal;
  if (digit_count == 17 && has_short_form(magnitude, decimal)) digit_count = 14;
  if (decimal.head_size <= (size_t)digit_count) return decimal;
  return first_digits_of(decimal, (size_t)digit_count, text);
}

/* Writes the digits with a point after the first `whole`, and at least one digit on either side. */
static uint8_t *put_with_point(uint8_t *to, const Decimal *decimal, int64_t whole) {
  if (whole <= 0) *to++ = '0';
  for (int64_t i = 0; i < whole; i++) *to++ = (uint8_t)('0' + decimal_digit(decimal, (size_t)i));
  *to++ = '.';
  for (; whole < 0; whole++) *to++ = '0';
  size_t fraction = decimal->head_size - lesser((size_t)whole, decimal->head_size);
  *to = '0';
  copy_exactly(to, decimal->head + decimal->head_size - fraction, fraction);
  return to + greater(fraction, 1);
}

static size_t format_real(const Host *host, double real, uint8_t text[NUMBER_TEXT_MAX]) {
  int digit_count = host->real_digits;
  uint8_t digits[NUMBER_TEXT_MAX], *to = text + (real < 0);
  text[0] = '-';
  if (real == 0 || isinf(real)) {
    memcpy(to, real == 0 ? "0.0" : "Inf", sizeof "Inf");
    return (size_t)(to + 3 - text);
  }
  ScaledReal scaled = scale_real(real);
  if (host->format_close_real && is_close_to_half(scaled, digit_count))
    return host->format_close_real(real, digit_count, (char *)text);
  Decimal decimal = printed_digits(fabs(real), scaled, digit_count, digits);
  int64_t power = decimal.exponent - 1, magnitude = power < 0 ? -power : power;
  if (power >= -4 && power < digit_count)
    return (size_t)(put_with_point(to, &decimal, decimal.exponent) - text);
  to = put_with_point(to, &decimal, 1);
  *to++ = 'e';
  *to++ = power < 0 ? '-' : '+';
  if (magnitude >= 100) *to++ = (uint8_t)('0' + magnitude / 100);
  *to++ = (uint8_t)('0' + magnitude / 10 % 10);
  *to++ = (uint8_t)('0' + magnitude % 10);
  return (size_t)(to - text);
}

Cell cell_as_text(const Host *host, const Cell *cell, uint8_t text[NUMBER_TEXT_MAX]) {
  switch (cell->type) {
  case CELL_NULL: return text_cell(text, 0);
  case CELL_INTEGER: return text_cell(text, integer_text(cell->integer, text));
  case CELL_REAL: return text_cell(text, format_real(host, cell->real, text));
  default: return text_cell(cell->bytes, cell->size);
  }
}
