/* Writes one REAL as SQLite does, from its exact digits. */
#include "value/real.h"

#include "value/real_layout.h"
#include "value/real_scale.h"

#include <float.h>
#include <math.h>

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
  uint64_t unit = is_long ? 100000 : 10000;
  uint64_t rest = is_long ? printed->digits % 100000 : printed->digits % 10000;
  /* Here the host's error decides whether there is such a run. */
  printed->is_close =
      llabs((int64_t)(rest < unit / 2 ? rest : unit - rest) - (int64_t)unit / 100) <= 1;
  if (late % 100 != 99 && late > (printed->exponent >= 18 ? 98 : 0)) return false;
  uint64_t shorter = printed->digits - rest + (late % 100 == 99 ? unit : 0);
  int64_t distance = (int64_t)(shorter * 10 - (uint64_t)scaled.whole);
  /* The REAL below a power of two is half as far. */
  uint64_t step = scaled.mantissa << (distance < 0 && scaled.mantissa == 1ULL << 52 ? 2 : 1);
  Wide reach = (Wide)(uint64_t)llabs(distance) * step;
  printed->is_close |=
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

  to = put_real_digits(to, digits + start, digit_count, printed.exponent - 1, host->real_digits);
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
