/* Writes many REALs, four at a time, in floating-point vectors.
 *
 * A REAL is m × 2^e, with m from 1 to 2. A table has 2^e times the power of ten that brings it just
 * past 10^7. So m × that, or ten times as much, has nine digits before the point, and the first
 * eight after it are the rest. For 49.47 the two are 494699999 and 99999998.86.
 *
 * That is good to a millionth of the last digit, as both factors are split into a head of 24 bits,
 * whose product is exact, and a small tail. The digits are rounded as real_text.c does it, and a
 * REAL that is close to going the other way is left to that.
 *
 * Prices and measurements need none of this. They are short decimals, which are written as such. */
#include "value/real.h"

#include "base/simd/vector.h"
#include "base/simd/words.h"
#include "value/real_layout.h"
#include "value/real_scale.h"

#include <float.h>
#include <math.h>

enum { REAL_LANES = 4, HEAD_BITS = 24, FRACTION_BITS = 52, EXPONENT_OF_ONE = 1023 };

/* Adding ROUNDER leaves the nearest whole number in the low bits. */
#define ROUNDER 0x1.8p52
#define NEAREST(lanes) ((lanes) + ROUNDER - ROUNDER)
#define WHERE(mask, lanes) ((Reals)((SignedWords)(mask) & (SignedWords)((Reals){0} + (lanes))))
#define MAGNITUDE(lanes) ((Reals)((SignedWords)(lanes)&INT64_MAX))
#define LOAD_REALS(from) ((Reals)load_words(from))

enum { FOURS_AT_ONCE = REALS_AT_ONCE / REAL_LANES };

#define TAIL_MASK ((INT64_C(1) << (FRACTION_BITS + 1 - HEAD_BITS)) - 1)

/* The bits of two doubles, and 0 until some thread has needed them. */
typedef struct {
  _Atomic int64_t head; /* its unused bits hold the decimal exponent, plus EXPONENT_OF_ONE */
  _Atomic int64_t tail;
} BinaryScale;

static BinaryScale binary_scales[2 * EXPONENT_OF_ONE + 2];

/* Zero, and any REAL as small as to have no exponent, is scaled to nothing. */
static int64_t fill_binary_scale(int biased) {
  int log2 = biased - EXPONENT_OF_ONE, log10 = biased ? log10_of_power_of_two(log2) : 0,
      k = 7 - log10;
  Wide power = biased ? power_of_ten_bits(k) : 0;
  int lowest = log2 + log2_of_power_of_ten(k) + 1 - HEAD_BITS;
  double head = ldexp((double)(uint64_t)(power >> (128 - HEAD_BITS)), lowest);
  double tail = ldexp((double)(uint64_t)(power >> (64 - HEAD_BITS)), lowest - 64);
  binary_scales[biased].tail = (int64_t)load64(&tail);
  int64_t head_bits = (int64_t)load64(&head) | (log10 + EXPONENT_OF_ONE);
  binary_scales[biased].head = head_bits;
  return head_bits;
}

/* Four magnitudes, each (high + low / 10^8) × 10^(power - 8). */
typedef struct {
  Reals high, low; /* `low` may be a little below 0 or above 10^8 */
  Reals reach;     /* halfway to the next REAL, in the units of `low` */
  Reals unit;      /* the last digit that the host works out, in those units */
  Reals whole;     /* the magnitude in that unit */
  SignedWords powers, is_power_of_two, is_unsure;
} FourReals;

ALWAYS_INLINE void scale_four_reals(FourReals *four, const double *reals) {
  SignedWords bits, heads, tails;
  memcpy(&bits, reals, sizeof bits);
#pragma GCC unroll 4
  for (size_t i = 0; i < REAL_LANES; i++) {
    int biased = (int)(load64(reals + i) << 1 >> (FRACTION_BITS + 1));
    int64_t head = atomic_load_explicit(&binary_scales[biased].head, memory_order_acquire);
    heads[i] = LIKELY(head) ? head : fill_binary_scale(biased);
    tails[i] = atomic_load_explicit(&binary_scales[biased].tail, memory_order_relaxed);
  }
  SignedWords fraction = bits & ((INT64_C(1) << FRACTION_BITS) - 1);
  Reals m = (Reals)(fraction | (int64_t)EXPONENT_OF_ONE << FRACTION_BITS);
  Reals m_head = (Reals)((SignedWords)m & ~TAIL_MASK), head = (Reals)(heads & ~TAIL_MASK);
  Reals exact = m_head * head, rest = (m - m_head) * head + m * (Reals)tails;
  SignedWords is_long = exact + rest >= 1e8;
  Reals factor = 10 - WHERE(is_long, 9);
  four->whole = exact * 1e11;
  exact *= factor;
  rest *= factor;
  four->high = NEAREST(exact + rest - 0.5);
  four->low = (exact - four->high + rest) * 1e8;
  four->reach = head * factor * (1e8 * 0x1p-53);
  four->unit = factor * 1e-3;
  four->powers = (heads & TAIL_MASK) - EXPONENT_OF_ONE - is_long;
  four->is_power_of_two = fraction == 0;
}

ALWAYS_INLINE void round_four_to_15(FourReals *four) {
  Reals rounded = NEAREST(four->low * 0.01) * 100;
  Reals error = four->whole * (0x1p-58 + WHERE(four->powers > 98, 0x1p-53)) + 2;
  four->is_unsure = 50 - MAGNITUDE(four->low - rounded) <= error * four->unit;
  four->low = rounded;
}

/* The host scales a REAL of these magnitudes by a power of ten that fits a word, and so exactly. */
enum { HOST_EXACT_LEAST = -8, HOST_EXACT_MOST = 16 };
#define HOST_ERROR 0x1.2p-63 /* as a share of any other REAL */
#define OWN_ERROR 1e-5       /* in the units of `low` */

ALWAYS_INLINE void round_four_to_17(FourReals *four) {
  Reals early = four->low + 5 * four->unit, rounded = NEAREST(early);
  SignedWords is_inexact = (four->powers < HOST_EXACT_LEAST) | (four->powers > HOST_EXACT_MOST);
  Reals error = WHERE(is_inexact, four->whole * HOST_ERROR * four->unit) + OWN_ERROR;
  SignedWords is_near_half = 0.5 - MAGNITUDE(early - rounded) <= error;

  Reals shorter = NEAREST(four->low * 1e-3) * 1e3, excess = four->low - shorter;
  Reals past = early - shorter;
  SignedWords has_nines = (past < 0) & (past >= -10);
  SignedWords has_zeros = (past >= 0) & ((past < 10) | (four->powers >= 17)) &
                          (NEAREST(four->low * 1e-4) * 1e4 == shorter);
  Reals reach = four->reach - WHERE(four->is_power_of_two & (excess > 0), four->reach * 0.5);
  Reals spare = reach - MAGNITUDE(excess), margin = 3 * four->unit;
  SignedWords shortens = (has_nines | has_zeros) & (spare > 0);
  SignedWords is_near_edge =
      (MAGNITUDE(spare) < margin) | ((MAGNITUDE(MAGNITUDE(past) - 10) < margin) & (spare > 0));
  four->is_unsure = (is_near_half & ~shortens) | is_near_edge;
  four->low = rounded + WHERE(shortens, shorter - rounded);
}

/* Cuts each whole number below 10^8 into two of four digits, one in each half of its word. */
ALWAYS_INLINE Words split_in_fours(Reals numbers) {
  Reals high = NEAREST((numbers - 4999.5) * 1e-4), low = numbers - high * 1e4;
  return ((Words)(high + ROUNDER) & 0xFFFF) | (Words)(low + ROUNDER) << 32;
}

/* Turns those to eight digits, by halving every lane at once. */
ALWAYS_INLINE Words fours_as_digits(Words split) {
  Quarters fours = (Quarters)split, hundreds = fours / 100;
  Quarters pairs = hundreds | (Quarters)((Halves)(fours - hundreds * 100) << 16);
  Quarters tens = pairs * 103 >> 10;
  return (Words)(tens | (pairs - tens * 10) << 8 | 0x3030);
}

/* A REAL's 17 digits start at FIRST_DIGIT_AT, between zeros. */
enum { FIRST_DIGIT_AT = 7, WORDS_OF_REAL = 4 };

typedef struct {
  _Alignas(Words) uint64_t digits[REALS_AT_ONCE + 1][WORDS_OF_REAL];
  FourReals fours[FOURS_AT_ONCE];
} RoundedReals;

ALWAYS_INLINE void round_four_reals(FourReals *four, const double *reals, int wanted) {
  if (wanted == PORTABLE_DIGITS)
    round_four_to_15(four);
  else
    round_four_to_17(four);
  Reals carry = WHERE(four->low >= 1e8, 1) - WHERE(four->low < 0, 1);
  four->high += carry;
  four->low -= carry * 1e8;
  four->is_unsure |= (four->high < 1e8) | (four->high >= 1e9);
  four->is_unsure &= LOAD_REALS(reals) != 0;
}

ALWAYS_INLINE void split_four_reals(const FourReals *four, Words parts[3]) {
  Reals top = NEAREST((four->high - 49999999.5) * 1e-8), middle = four->high - top * 1e8;
  parts[0] = (Words)(top + ROUNDER) << 56 | ASCII_ZEROS;
  parts[1] = split_in_fours(middle);
  parts[2] = split_in_fours(four->low);
}

ALWAYS_INLINE void write_four_reals(const Words parts[3], uint64_t (*digits)[WORDS_OF_REAL]) {
  Words middle = fours_as_digits(parts[1]), last = fours_as_digits(parts[2]);
#pragma GCC unroll 4
  for (size_t i = 0; i < REAL_LANES; i++)
    store_words(digits[i], (Words){parts[0][i], middle[i], last[i], ASCII_ZEROS});
}

/* Each step has a loop of its own. In one loop they would be a chain too long for the processor to
 * overlap with the next. */
ALWAYS_INLINE void find_digits(RoundedReals *all, const double *reals, size_t four_count,
                               int wanted) {
  Words parts[FOURS_AT_ONCE][3];
  for (size_t i = 0; i < four_count; i++) scale_four_reals(&all->fours[i], reals + i * REAL_LANES);
  for (size_t i = 0; i < four_count; i++)
    round_four_reals(&all->fours[i], reals + i * REAL_LANES, wanted);
  for (size_t i = 0; i < four_count; i++) split_four_reals(&all->fours[i], parts[i]);
  for (size_t i = 0; i < four_count; i++) write_four_reals(parts[i], all->digits + i * REAL_LANES);
}

static size_t format_one_real(const Host *host, double real, uint8_t *to) {
  return cell_as_text(host, &(Cell){.real = real, .type = CELL_REAL}, to).size;
}

/* Leaves the sign to the caller. */
ALWAYS_INLINE uint8_t *put_rounded_real(const RoundedReals *all, size_t index, int wanted,
                                        uint8_t *to) {
  const uint8_t *digits = (const uint8_t *)all->digits[index] + FIRST_DIGIT_AT;
  uint32_t needed = lane_bits((Bytes16)(load16(digits + 1) != '0'));
  int power = (int)all->fours[index / REAL_LANES].powers[index % REAL_LANES];
  return put_real_digits(to, digits, 32 - __builtin_clz(needed << 1 | 1), power, wanted);
}

/* Eight digits on either side of each point. */
typedef struct {
  uint64_t wholes[REALS_AT_ONCE], fractions[REALS_AT_ONCE];
} ShortDecimals;

/* False unless each is 0, or the nearest REAL to a number from 0.001 with at most seven digits
 * before its point and six after it. Such a REAL is within one unit of the number's 16th digit, so
 * every host prints just the number. */
ALWAYS_INLINE bool find_short_decimals(ShortDecimals *all, const double *reals, size_t real_count) {
  SignedWords misfits = {0};
  for (size_t i = 0; i < real_count; i += REAL_LANES) {
    Reals given = MAGNITUDE(LOAD_REALS(reals + i)), millionths = NEAREST(given * 1e6);
    misfits |= (millionths / 1e6 != given) | (given >= 1e7) | ((given < 0.001) & (given != 0));
    if (!i && any_lane((Words)misfits)) return false;
    Reals whole = NEAREST((millionths - 499999.5) * 1e-6);
    store_words(all->wholes + i, split_in_fours(whole));
    store_words(all->fractions + i, split_in_fours((millionths - whole * 1e6) * 100));
  }
  if (any_lane((Words)misfits)) return false;
  for (size_t i = 0; i < real_count; i += REAL_LANES) {
    store_words(all->wholes + i, fours_as_digits(load_words(all->wholes + i)));
    store_words(all->fractions + i, fours_as_digits(load_words(all->fractions + i)));
  }
  return true;
}

/* Leaves the sign to the caller. */
ALWAYS_INLINE uint8_t *put_short_decimal(const ShortDecimals *all, size_t index, uint8_t *to) {
  uint64_t whole = all->wholes[index], fraction = all->fractions[index];
  unsigned zeros = leading_zero_digits(whole);
  store64(to, whole >> 8 * zeros);
  to += 8 - zeros;
  *to++ = '.';
  store64(to, fraction);
  return to + 8 - __builtin_clzll((fraction ^ ASCII_ZEROS) | 1) / 8;
}

/* One of the first two is NULL. */
ALWAYS_INLINE uint8_t *put_reals(const ShortDecimals *decimals, const RoundedReals *rounded,
                                 const Host *host, const double *reals, size_t real_count,
                                 uint8_t separator, uint8_t *to, Cell *texts) {
  int wanted = host->real_digits;
  for (size_t i = 0; i < real_count; i++) {
    const uint8_t *start = to;
    *to = '-';
    if (decimals)
      to = put_short_decimal(decimals, i, to + (reals[i] < 0));
    else if (UNLIKELY(rounded->fours[i / REAL_LANES].is_unsure[i % REAL_LANES]))
      to += format_one_real(host, reals[i], to);
    else
      to = put_rounded_real(rounded, i, wanted, to + (reals[i] < 0));
    if (texts) texts[i] = text_cell(start, (size_t)(to - start));
    *to++ = separator;
  }
  return to - 1;
}

VECTORISED(uint8_t *, format_usual_reals,
           (const Host *host, const double *reals, size_t real_count, uint8_t separator,
            uint8_t *to, Cell *texts),
           (host, reals, real_count, separator, to, texts)) {
  double padded[REALS_AT_ONCE];
  size_t four_count = round_up(real_count, REAL_LANES) / REAL_LANES;
  if (real_count % REAL_LANES) {
    memset(padded + (four_count - 1) * REAL_LANES, 0, sizeof(Reals));
    reals = memcpy(padded, reals, real_count * sizeof *reals);
  }
  ShortDecimals decimals;
  if (find_short_decimals(&decimals, reals, real_count))
    return put_reals(&decimals, NULL, host, reals, real_count, separator, to, texts);
  RoundedReals rounded;
  find_digits(&rounded, reals, four_count, host->real_digits);
  return put_reals(NULL, &rounded, host, reals, real_count, separator, to, texts);
}

uint8_t *format_reals(const Host *host, const double *reals, size_t real_count, uint8_t separator,
                      uint8_t *to, Cell *texts) {
  if (host->real_digits == PORTABLE_DIGITS || host->real_digits == DBL_DECIMAL_DIG)
    return format_usual_reals(host, reals, real_count, separator, to, texts);
  for (size_t i = 0; i < real_count; i++) {
    size_t size = format_one_real(host, reals[i], to);
    if (texts) texts[i] = text_cell(to, size);
    to += size;
    *to++ = separator;
  }
  return to - 1;
}
