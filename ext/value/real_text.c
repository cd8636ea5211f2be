/* Writes REALs as SQLite does. One REAL is a long chain of multiplications, so a list is taken
 * through a few short loops, in which the processor works on several at once. For 49.47:
 *
 *   round    4947000000000000000, with 2 digits before the point
 *   convert  0000 4947 0000 0000 0000 0000, four digits from each 16-bit lane
 *   lay out  49.47 */
#include "value/real.h"

#include "base/simd/vector.h"
#include "value/real_scale.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* A magnitude on its way to text: 0.digits × 10^exponent. */
typedef struct {
  uint64_t digits; /* LEADING_DIGITS of them, or 0 */
  uint64_t whole;  /* the low word of the scaled magnitude, which has a digit more if `is_long` */
  uint64_t reach;  /* halfway to the next REAL, in those units */
  int exponent;
  bool is_long, is_power_of_two;
  bool is_close; /* to where the host's own error decides which digits it prints */
} PrintedReal;

/* The versions of SQLite that print more than 15 digits first round to 18, or to 19 if long. */
ALWAYS_INLINE uint64_t early_rounding(int wanted) { return wanted > PORTABLE_DIGITS ? 5 : 0; }

ALWAYS_INLINE PrintedReal start_printing(double real, int wanted, PowerOfTen *power) {
  if (UNLIKELY(real == 0)) return (PrintedReal){.exponent = 1};
  ScaledReal scaled = scale_real(real, power);
  Wide whole = scaled.whole + early_rounding(wanted);
  bool is_long = whole >= TEN_TO_19;
  return (PrintedReal){.digits = tenth_of(whole) * (is_long ? 1 : 10),
                       .whole = (uint64_t)scaled.whole,
                       .reach = scaled.half_step,
                       .exponent = scaled.exponent + LEADING_DIGITS + is_long,
                       .is_long = is_long,
                       .is_power_of_two = scaled.mantissa == 1ULL << 52};
}

/* How far the magnitude is above these digits, in the units of `whole`. */
ALWAYS_INLINE int64_t excess_over(const PrintedReal *printed, uint64_t digits) {
  return (int64_t)(printed->whole - digits * (printed->is_long ? 10 : 1));
}

/* At 17 digits, SQLite gives 49.47 for 49.469999999999999: it drops a closing run of nines or zeros
 * if that is nearer to this REAL than to the next. */
ALWAYS_INLINE bool shorten_real(PrintedReal *printed) {
  uint64_t shorter = (printed->digits + 1000) / 100000 * 100000;
  bool has_nines = shorter > printed->digits;
  uint64_t rest = printed->digits - printed->digits / 1000000 * 1000000; /* from the 14th on */
  if (!has_nines & (rest >= (printed->exponent >= 18 ? 99000 : 1000))) return false;
  int64_t excess = excess_over(printed, shorter);
  /* The REAL below a power of two is half as far. */
  int64_t reach = (int64_t)(printed->reach >> (printed->is_power_of_two & (excess > 0)));
  printed->is_close = llabs(llabs(excess) - reach) <= 2;
  if (llabs(excess) > reach) return false;
  printed->digits = shorter;
  return true;
}

ALWAYS_INLINE void round_real(PrintedReal *printed, int wanted) {
  if (UNLIKELY(!printed->digits)) return;
  if (wanted == DBL_DECIMAL_DIG && shorten_real(printed)) return;
  if (wanted >= LEADING_DIGITS - 1 + printed->is_long) {
    printed->is_close = true;
    return;
  }
  uint64_t unit = wanted == DBL_DECIMAL_DIG   ? 100
                  : wanted == PORTABLE_DIGITS ? 10000
                                              : powers_of_ten[LEADING_DIGITS - wanted];
  /* Older versions err more, and most of all past 1e100. */
  int error_bits = wanted > PORTABLE_DIGITS                    ? 61
                   : printed->exponent - printed->is_long > 99 ? 53
                                                               : 58;
  uint64_t error = (printed->is_long ? printed->digits / 8 * 10 >> (error_bits - 3)
                                     : printed->digits >> error_bits) +
                   1;
  uint64_t lower = printed->digits / unit * unit;
  int64_t from_half = excess_over(printed, lower + unit / 2) + (int64_t)early_rounding(wanted);
  printed->is_close |= (uint64_t)llabs(from_half) <= error;
  printed->digits = lower + (unit & ~(uint64_t)(from_half >> 63));
}

/* A REAL's digits are five fours, and a four of zeros stands before and after them. */
enum { FOURS_OF_REAL = 6, DIGITS_OF_REAL = 4 * FOURS_OF_REAL, FOURS_AT_ONCE = 8 };

typedef struct {
  PrintedReal reals[REALS_AT_ONCE];
  uint16_t fours[REALS_AT_ONCE * FOURS_OF_REAL + 2 * FOURS_AT_ONCE];
  uint8_t digits[REALS_AT_ONCE * DIGITS_OF_REAL + 8 * FOURS_AT_ONCE];
} PrintedReals;

ALWAYS_INLINE void split_into_fours(uint16_t *fours, uint64_t digits) {
  uint64_t sixteen = digits / 1000;
  uint32_t high = (uint32_t)(sixteen / 100000000), low = (uint32_t)(sixteen % 100000000);
  fours[0] = 0;
  fours[1] = (uint16_t)(high / 10000);
  fours[2] = (uint16_t)(high % 10000);
  fours[3] = (uint16_t)(low / 10000);
  fours[4] = (uint16_t)(low % 10000);
  fours[5] = (uint16_t)(digits % 1000 * 10);
}

ALWAYS_INLINE void round_reals(PrintedReals *all, const double *reals, size_t real_count,
                               int wanted) {
  PowerOfTen power = {0};
  for (size_t i = 0; i < real_count; i++) all->reals[i] = start_printing(reals[i], wanted, &power);
  for (size_t i = 0; i < real_count; i++) round_real(&all->reals[i], wanted);
}

ALWAYS_INLINE void split_reals(PrintedReals *all, size_t real_count) {
  for (size_t i = 0; i < real_count; i++) {
    PrintedReal *printed = &all->reals[i];
    if (UNLIKELY(printed->digits == TEN_TO_19)) { /* it rounded up to 1 */
      printed->digits /= 10;
      printed->exponent++;
    }
    split_into_fours(all->fours + i * FOURS_OF_REAL, printed->digits);
  }
  memset(all->fours + real_count * FOURS_OF_REAL, 0, 2 * sizeof(Bytes16));
}

typedef uint16_t Fours __attribute__((vector_size(16)));
typedef uint32_t FourDigits __attribute__((vector_size(32)));

/* Two digits in each lane, the higher in its first byte. */
ALWAYS_INLINE Fours convert_pairs(Fours pairs) {
  Fours tens = pairs * 103 >> 10;
  return tens | (pairs - tens * 10) << 8 | 0x3030;
}

ALWAYS_INLINE void convert_fours(PrintedReals *all, size_t real_count) {
  for (size_t i = 0; i < real_count * FOURS_OF_REAL + FOURS_AT_ONCE; i += FOURS_AT_ONCE) {
    Fours fours = (Fours)load16(all->fours + i), hundreds = fours / 100;
    Fours high = convert_pairs(hundreds), low = convert_pairs(fours - hundreds * 100);
    FourDigits digits =
        __builtin_convertvector(high, FourDigits) | __builtin_convertvector(low, FourDigits) << 16;
    memcpy(all->digits + 4 * i, &digits, sizeof digits);
  }
}

/* Writes the digits with a point after the first `whole`, and at least one digit on either side. */
ALWAYS_INLINE uint8_t *put_with_point(uint8_t *to, const uint8_t *digits, int whole) {
  uint32_t needed = lane_bits((Bytes16)(load16(digits) != '0')) |
                    lane_bits((Bytes16)(load16(digits + 4) != '0')) << 4;
  int digit_count = 32 - __builtin_clz(needed | 1);
  size_t before = whole > 0 ? (size_t)whole : 1;
  memcpy(to, digits + whole - before, DIGITS_OF_REAL);
  to[before] = '.';
  memcpy(to + before + 1, digits + whole, DIGITS_OF_REAL);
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

VECTORISED(uint8_t *, format_finite_reals,
           (const Host *host, const double *reals, size_t real_count, uint8_t separator,
            uint8_t *to),
           (host, reals, real_count, separator, to)) {
  PrintedReals all;
  int wanted = host->real_digits;
  /* The usual counts have loops of their own, which divide by constants. */
  switch (wanted) {
  case PORTABLE_DIGITS: round_reals(&all, reals, real_count, PORTABLE_DIGITS); break;
  case DBL_DECIMAL_DIG: round_reals(&all, reals, real_count, DBL_DECIMAL_DIG); break;
  default: round_reals(&all, reals, real_count, wanted); break;
  }
  split_reals(&all, real_count);
  convert_fours(&all, real_count);
  for (size_t i = 0; i < real_count; i++) {
    if (UNLIKELY(all.reals[i].is_close) && host->format_close_real) {
      to += host->format_close_real(reals[i], wanted, (char *)to);
    } else {
      int power = all.reals[i].exponent - 1;
      bool has_power = power < -4 || power >= wanted;
      *to = '-';
      to += reals[i] < 0;
      to = put_with_point(to, all.digits + i * DIGITS_OF_REAL + 4, has_power ? 1 : power + 1);
      if (has_power) to = put_power(to, power);
    }
    *to++ = separator;
  }
  return to - 1;
}

uint8_t *format_reals(const Host *host, const double *reals, size_t real_count, uint8_t separator,
                      uint8_t *to) {
  return format_finite_reals(host, reals, real_count, separator, to);
}

static size_t format_real(const Host *host, double real, uint8_t text[NUMBER_TEXT_MAX]) {
  uint8_t made[2 * NUMBER_TEXT_MAX] = "-Inf";
  if (isinf(real)) {
    memcpy(text, made + (real > 0), sizeof "Inf");
    return strlen("Inf") + (real < 0);
  }
  size_t size = (size_t)(format_reals(host, &real, 1, 0, made) - made);
  memcpy(text, made, NUMBER_TEXT_MAX);
  return size;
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
