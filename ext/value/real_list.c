/* Writes many REALs, four at a time, in floating-point vectors.
 *
 * A REAL is m × 2^e, with m from 1 to 2. A table has 2^e times the power of ten that brings it just
 * past 10^7. So m × that, or ten times as much, has nine digits before the point, and the first
 * eight after it are the rest. For 49.47 the two are 494699999 and 99999998.86.
 *
 * That is good to a millionth of the last digit, as both factors are split into a head of 24 bits,
 * whose product is exact, and a small tail. The digits are rounded as real_text.c does it, and a
 * REAL that is close to going the other way is left to that. */
#include "value/real.h"

#include "base/simd/vector.h"
#include "base/simd/words.h"
#include "value/real_layout.h"
#include "value/real_scale.h"

#include <float.h>
#include <math.h>

enum { REAL_LANES = 4, HEAD_BITS = 24, FRACTION_BITS = 52, EXPONENT_OF_ONE = 1023 };

/* Macros, as a vector this wide is passed differently with AVX2 and without. Adding ROUNDER leaves
 * the nearest whole number in the low bits. */
#define ROUNDER 0x1.8p52
#define NEAREST(lanes) ((lanes) + ROUNDER - ROUNDER)
#define WHERE(mask, lanes) ((Reals)((SignedWords)(mask) & (SignedWords)((Reals){0} + (lanes))))
#define MAGNITUDE(lanes) ((Reals)((SignedWords)(lanes)&INT64_MAX))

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

ALWAYS_INLINE void round_four_to_17(FourReals *four) {
  Reals early = four->low + 5 * four->unit, rounded = NEAREST(early);
  Reals error = (four->whole * 0x1p-61 + 0.5) * four->unit;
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

/* Turns each whole number below 10^8 to its eight digits, by halving every lane at once. */
ALWAYS_INLINE void convert_to_digits(const Reals *numbers, SignedWords *digits) {
  Reals high = NEAREST((*numbers - 4999.5) * 1e-4), low = *numbers - high * 1e4;
  Quarters fours = (Quarters)(((SignedWords)(high + ROUNDER) & 0xFFFF) |
                              ((SignedWords)(low + ROUNDER) & 0xFFFF) << 32);
  Quarters hundreds = fours / 100;
  Quarters pairs = hundreds | (Quarters)((Halves)(fours - hundreds * 100) << 16);
  Quarters tens = pairs * 103 >> 10;
  *digits = (SignedWords)(tens | (pairs - tens * 10) << 8 | 0x3030);
}

/* A REAL's 17 digits start at FIRST_DIGIT_AT, between zeros. */
enum { FIRST_DIGIT_AT = 7, WORDS_OF_REAL = 4 };

typedef struct {
  uint64_t digits[REALS_AT_ONCE + 1][WORDS_OF_REAL];
  int64_t powers[REALS_AT_ONCE], is_unsure[REALS_AT_ONCE];
} RoundedReals;

ALWAYS_INLINE void round_four_reals(RoundedReals *all, size_t first, const double *reals,
                                    int wanted) {
  FourReals four;
  Reals given;
  memcpy(&given, reals, sizeof given);
  scale_four_reals(&four, reals);
  if (wanted == PORTABLE_DIGITS)
    round_four_to_15(&four);
  else
    round_four_to_17(&four);
  Reals carry = WHERE(four.low >= 1e8, 1) - WHERE(four.low < 0, 1);
  four.high += carry;
  four.low -= carry * 1e8;
  four.is_unsure = (four.is_unsure | (four.high < 1e8) | (four.high >= 1e9)) & (given != 0);

  Reals top = NEAREST((four.high - 49999999.5) * 1e-8), middle = four.high - top * 1e8;
  SignedWords words[] = {
      ((SignedWords)(top + ROUNDER) & 0xF) << 56 | (int64_t)ASCII_ZEROS, {0}, {0}};
  convert_to_digits(&middle, &words[1]);
  convert_to_digits(&four.low, &words[2]);
#pragma GCC unroll 4
  for (size_t i = 0; i < REAL_LANES; i++) {
    SignedWords digits = {words[0][i], words[1][i], words[2][i], (int64_t)ASCII_ZEROS};
    memcpy(all->digits[first + i], &digits, sizeof digits);
  }
  memcpy(all->powers + first, &four.powers, sizeof four.powers);
  memcpy(all->is_unsure + first, &four.is_unsure, sizeof four.is_unsure);
}

static size_t format_one_real(const Host *host, double real, uint8_t *to) {
  return cell_as_text(host, &(Cell){.real = real, .type = CELL_REAL}, to).size;
}

VECTORISED(uint8_t *, format_usual_reals,
           (const Host *host, const double *reals, size_t real_count, uint8_t separator,
            uint8_t *to, Cell *texts),
           (host, reals, real_count, separator, to, texts)) {
  RoundedReals all;
  double last[REAL_LANES] = {0};
  size_t whole_count = real_count - real_count % REAL_LANES;
  int wanted = host->real_digits;
  for (size_t i = whole_count; i < real_count; i++) last[i % REAL_LANES] = reals[i];
  for (size_t first = 0; first < real_count; first += REAL_LANES)
    round_four_reals(&all, first, first < whole_count ? reals + first : last, wanted);
  for (size_t i = 0; i < real_count; i++) {
    const uint8_t *start = to;
    if (UNLIKELY(all.is_unsure[i])) {
      to += format_one_real(host, reals[i], to);
    } else {
      const uint8_t *digits = (const uint8_t *)all.digits[i] + FIRST_DIGIT_AT;
      uint32_t needed = lane_bits((Bytes16)(load16(digits + 1) != '0'));
      *to = '-';
      to = put_real_digits(to + (reals[i] < 0), digits, 32 - __builtin_clz(needed << 1 | 1),
                           (int)all.powers[i], wanted);
    }
    if (texts) texts[i] = text_cell(start, (size_t)(to - start));
    *to++ = separator;
  }
  return to - 1;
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
