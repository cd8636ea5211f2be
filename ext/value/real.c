/* A REAL is m × 2^e, and its exact decimal form may have 767 digits. The first twenty or so are the
 * whole part of m × 2^e × 10^k, for a k that brings it just past 10^18. For 0.1, k is 20 and the
 * product is 10000000000000000555.11. With the first 128 bits of 10^k, that takes a few
 * multiplications, and errs by less than 2^-58, always downwards. */
#include "value/real.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef __uint128_t Wide;

enum { POWER_STEP = 27, POWER_LEAST = -351, EXACT_POWER_MAX = 2 * POWER_STEP - 1 };

#define TEN_TO_19 10000000000000000000U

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
  int k = 18 - (log2 * 78913 >> 18);           /* the factor is log10(2) */
  int shift = 126 - log2 - (k * 217706 >> 16); /* and this one log2(10) */
  Wide power = power_of_ten_bits(k), low = (Wide)(uint64_t)power * (mantissa << unused);
  Wide product = (power >> 64) * (mantissa << unused) + (low >> 64);
  uint64_t fraction = (uint64_t)(product << (128 - shift) >> 64);
  bool power_is_exact = k >= 0 && k <= EXACT_POWER_MAX;
  bool is_doubtful = !power_is_exact && fraction >= UINT64_MAX - 63;
  return (ScaledReal){.whole = (product >> shift) + is_doubtful,
                      .exponent = -k,
                      .mantissa = mantissa,
                      .is_exact = power_is_exact && !(product << (128 - shift)) && !(uint64_t)low,
                      .is_doubtful = is_doubtful};
}

static uint64_t tenth_of(Wide whole) { return (uint64_t)(whole / 2) / 5; }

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

/* A REAL on its way to text: 0.digits × 10^exponent. */
typedef struct {
  uint64_t digits;
  int digit_count; /* 18 or 19 */
  int exponent;
  bool is_close; /* to where the host's own error decides which digits it prints */
} PrintedReal;

/* At 17 digits, SQLite gives 49.47 for 49.469999999999999: it drops a closing run of nines or zeros
 * if that is nearer to this REAL than to the next. */
ALWAYS_INLINE bool shorten_real(PrintedReal *printed, ScaledReal scaled) {
  bool is_long = printed->digit_count == LEADING_DIGITS;
  uint64_t late =
      (is_long ? printed->digits / 10 : printed->digits) / 100 % 1000; /* 14th to 16th */
  if (late % 100 != 99 && late > (printed->exponent >= 18 ? 98 : 0)) return false;
  uint64_t unit = is_long ? 100000 : 10000;
  uint64_t rest = is_long ? printed->digits % 100000 : printed->digits % 10000;
  uint64_t shorter = printed->digits - rest + (late % 100 == 99 ? unit : 0);
  int64_t distance = (int64_t)(shorter * 10 - (uint64_t)scaled.whole);
  /* The REAL below a power of two is half as far. */
  uint64_t step = scaled.mantissa << (distance < 0 && scaled.mantissa == 1ULL << 52 ? 2 : 1);
  Wide reach = (Wide)(uint64_t)llabs(distance) * step;
  printed->is_close =
      reach + 2 * (Wide)step > scaled.whole && reach < scaled.whole + 2 * (Wide)step;
  if (reach >= scaled.whole) return false;
  printed->digits = shorter;
  return true;
}

ALWAYS_INLINE PrintedReal round_real(double real, int wanted) {
  ScaledReal scaled = scale_real(real);
  /* The versions of SQLite that print more than 15 digits first round to 18 or 19. */
  bool is_recent = wanted > PORTABLE_DIGITS;
  Wide whole = scaled.whole + (is_recent ? 5 : 0);
  PrintedReal printed = {.digits = tenth_of(whole), .digit_count = 18 + (whole >= TEN_TO_19)};
  printed.exponent = scaled.exponent + 1 + printed.digit_count;
  if (wanted == 17 && shorten_real(&printed, scaled)) return printed;
  if (wanted >= printed.digit_count) {
    printed.is_close = true;
    return printed;
  }
  uint64_t unit = powers_of_ten[printed.digit_count - wanted], rest = printed.digits % unit;
  /* Older versions err more, and most of all past 1e100. */
  int error_bits = is_recent ? 61 : scaled.exponent > 80 ? 53 : 58;
  int64_t from_half = (int64_t)(rest * 10 + ((uint64_t)whole - printed.digits * 10) - unit * 5);
  printed.is_close |= llabs(from_half) <= (int64_t)(whole >> error_bits) + 1;
  printed.digits += (from_half >= 0 ? unit : 0) - rest;
  return printed;
}

/* Writes the digits with a point after the first `whole`, and at least one digit on either side.
 * Zeros stand before and after them. */
ALWAYS_INLINE uint8_t *put_with_point(uint8_t *to, const uint8_t *digits, int digit_count,
                                      int whole) {
  enum { MOVED = 24 };
  size_t before = whole > 0 ? (size_t)whole : 1;
  memcpy(to, digits + whole - before, MOVED);
  to[before] = '.';
  memcpy(to + before + 1, digits + whole, MOVED);
  return to + before + 1 + (digit_count > whole ? digit_count - whole : 1);
}

static uint8_t *put_power(uint8_t *to, int power) {
  *to++ = 'e';
  *to++ = power < 0 ? '-' : '+';
  size_t size = abs(power) < 100 ? 2 : 3;
  store64(to, eight_digits((uint64_t)abs(power)) >> 8 * (8 - size));
  return to + size;
}

static size_t format_real(const Host *host, double real, uint8_t text[NUMBER_TEXT_MAX]) {
  uint8_t digits[2 * NUMBER_TEXT_MAX], made[2 * NUMBER_TEXT_MAX], *to = made + (real < 0);
  made[0] = '-';
  if (real == 0 || isinf(real)) {
    memcpy(to, real == 0 ? "0.0" : "Inf", sizeof "Inf");
    memcpy(text, made, (size_t)(to + 3 - made));
    return (size_t)(to + 3 - made);
  }
  PrintedReal printed = round_real(real, host->real_digits);
  if (printed.is_close && host->format_close_real)
    return host->format_close_real(real, host->real_digits, (char *)text);
  if (printed.digit_count == 18 && printed.digits == powers_of_ten[18]) { /* it rounded up to 1 */
    printed.digit_count++;
    printed.exponent++;
  }

  const uint64_t eight = 100000000;
  uint64_t words[] = {eight_digits(printed.digits / eight / eight),
                      eight_digits(printed.digits / eight % eight),
                      eight_digits(printed.digits % eight)};
  size_t last = words[2] != ASCII_ZEROS ? 2 : words[1] != ASCII_ZEROS;
  int start = (int)sizeof words - printed.digit_count;
  int digit_count = 8 * (int)last + 8 - __builtin_clzll(words[last] ^ ASCII_ZEROS) / 8 - start;
  memset(digits, '0', sizeof digits);
  memcpy(digits, words, sizeof words);

  int power = printed.exponent - 1;
  bool has_power = power < -4 || power >= host->real_digits;
  to = put_with_point(to, digits + start, digit_count, has_power ? 1 : printed.exponent);
  if (has_power) to = put_power(to, power);
  memcpy(text, made, NUMBER_TEXT_MAX);
  return (size_t)(to - made);
}

Cell cell_as_text(const Host *host, const Cell *cell, uint8_t text[NUMBER_TEXT_MAX]) {
  switch (cell->type) {
  case CELL_NULL: return text_cell(text, 0);
  case CELL_INTEGER: return text_cell(text, integer_text(cell->integer, text));
  case CELL_REAL: return text_cell(text, format_real(host, cell->real, text));
  default: return text_cell(cell->bytes, cell->size);
  }
}

Cell exact_real_text(double real, uint8_t text[NUMBER_TEXT_MAX]) {
  for (Host host = {.real_digits = PORTABLE_DIGITS};; host.real_digits++) {
    size_t size = format_real(&host, real, text);
    if (host.real_digits == DBL_DECIMAL_DIG) return text_cell(text, size);
    Decimal decimal;
    decimal_parse(text, size, &decimal);
    if (decimal_to_real(&decimal) == real) return text_cell(text, size);
  }
}
