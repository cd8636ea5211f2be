/* Numbers with grouped thousands, a decimal comma, a unit, or an accountant's minus. */
#include "source/csv/spelled.h"

enum { NUMERAL_DIGITS_MAX = RESPELLED_MAX - 12, NUMERAL_EXPONENT_DIGITS = 4 };

/* Digits in runs, with a mark between each two. */
typedef struct {
  uint8_t digits[NUMERAL_DIGITS_MAX];
  uint8_t runs[NUMERAL_DIGITS_MAX + 1], marks[NUMERAL_DIGITS_MAX];
  size_t digit_count, mark_count;
  int exponent, signs, open_brackets;
  bool negative, has_unit;
} Numeral;

static bool take_currency(CellText *text) {
  static const char *const signs[] = {"$",   "€",   "£",   "¥",   "￥",  "₹",   "₩",   "₽", "₺",
                                      "₪",   "元",  "円",  "r$",  "us$", "ca$", "a$",  "c$",  "hk$",
                                      "usd", "eur", "gbp", "chf", "jpy", "cny", "cad", "aud", "inr",
                                      "sek", "nok", "dkk", "pln", "kr.", "kr",  "zł",  "kč"};
  if (*text->at != '$' && *text->at < 'A') return false;
  for (size_t i = 0; i < COUNT_OF(signs); i++)
    if (take_word(text, signs[i])) return true;
  return false;
}

static bool take_minus(CellText *text) { return take_word(text, "-") || take_word(text, "−"); }

/* Reads whatever may stand before the digits, or after them. */
static void take_affixes(CellText *text, Numeral *numeral, bool before) {
  while (text->at < text->end && !is_digit(*text->at)) {
    bool opens = before && take_word(text, "(");
    if (opens || take_minus(text)) {
      numeral->open_brackets += opens;
      numeral->negative = true;
      numeral->signs++;
    } else if (take_word(text, before ? "+" : ")")) {
      numeral->signs += before;
      numeral->open_brackets -= !before;
    } else if (!before && !numeral->has_unit && take_word(text, "%")) {
      numeral->has_unit = true;
      numeral->exponent -= 2;
    } else if (!take_space(text)) {
      if (numeral->has_unit || !take_currency(text)) return;
      numeral->has_unit = true;
    }
  }
}

/* The mark that comes next, if a digit follows it. */
static uint8_t take_mark(CellText *text) {
  CellText rest = *text;
  uint8_t mark = *rest.at;
  if (mark == '.' || mark == ',' || mark == '\'')
    rest.at++;
  else if (take_space(&rest))
    mark = ' ';
  else if (!take_word(&rest, "’"))
    return 0;
  if (rest.at == rest.end || !is_digit(*rest.at)) return 0;
  *text = rest;
  return mark;
}

static bool take_digit_runs(CellText *text, Numeral *numeral) {
  size_t digit_count = 0, mark_count = 0, run_start = 0;
  while (text->at < text->end) {
    if (digit_count == NUMERAL_DIGITS_MAX) return false;
    if (is_digit(*text->at)) {
      numeral->digits[digit_count++] = *text->at++;
      continue;
    }
    uint8_t mark = take_mark(text);
    if (!mark) break;
    numeral->runs[mark_count] = (uint8_t)(digit_count - run_start);
    numeral->marks[mark_count++] = mark;
    run_start = digit_count;
  }
  numeral->runs[mark_count] = (uint8_t)(digit_count - run_start);
  numeral->digit_count = digit_count;
  numeral->mark_count = mark_count;
  return digit_count > 0;
}

static void take_exponent(CellText *text, Numeral *numeral) {
  CellText rest = *text;
  if (!take_word(&rest, "e")) return;
  bool negative = !take_word(&rest, "+") && take_minus(&rest);
  int value = 0, digits = 0;
  for (; rest.at < rest.end && is_digit(*rest.at) && digits < NUMERAL_EXPONENT_DIGITS; digits++)
    value = value * 10 + *rest.at++ - '0';
  if (!digits) return;
  numeral->exponent = negative ? -value : value;
  *text = rest;
}

static bool has_fraction(const Numeral *numeral, uint8_t decimal) {
  return numeral->mark_count && numeral->marks[numeral->mark_count - 1] == decimal;
}

/* Whether all marks but a last `decimal` group thousands: 1,234,567 or India's 12,34,567. */
static bool fits_decimal_mark(const Numeral *numeral, uint8_t decimal) {
  size_t groups = numeral->mark_count - has_fraction(numeral, decimal);
  if (groups == 0) return true;
  uint8_t mark = numeral->marks[0];
  size_t width = mark == ',' && numeral->runs[1] == 2 ? 2 : 3;
  if (mark == decimal || numeral->runs[0] == 0 || numeral->runs[0] > width ||
      numeral->digits[0] == '0' || numeral->runs[groups] != 3)
    return false;
  for (size_t i = 1; i < groups; i++)
    if (numeral->marks[i] != mark || numeral->runs[i] != width) return false;
  return true;
}

/* 192.168.100.200 is no number. */
static bool is_ip_address(const Numeral *numeral) {
  if (numeral->mark_count != 3 || memcmp(numeral->marks, "...", 3) != 0) return false;
  for (size_t end = numeral->digit_count; end >= 3; end -= 3)
    if (memcmp(numeral->digits + end - 3, "255", 3) > 0) return false;
  return true;
}

static size_t write_numeral(const Numeral *numeral, uint8_t decimal, uint8_t *plain) {
  size_t fraction = has_fraction(numeral, decimal) ? numeral->runs[numeral->mark_count] : 0;
  uint8_t *to = plain;
  if (numeral->negative) *to++ = '-';
  for (size_t i = 0; i < numeral->digit_count; i++) {
    if (numeral->digit_count - i == fraction) *to++ = '.';
    *to++ = numeral->digits[i];
  }
  if (numeral->exponent) {
    int size = numeral->exponent < 0 ? -numeral->exponent : numeral->exponent;
    *to++ = 'e';
    *to++ = numeral->exponent < 0 ? '-' : '+';
    for (int unit = 10000; unit; unit /= 10) *to++ = (uint8_t)('0' + size / unit % 10);
  }
  return (size_t)(to - plain);
}

Reading read_spelled_number(const Cell *cell, char decimal, uint8_t plain[RESPELLED_MAX]) {
  CellText text = unwrapped_text(cell);
  Numeral numeral = {0};
  take_affixes(&text, &numeral, true);
  /* The accounting format shows zero as a dash beside the currency. */
  if (text.at == text.end && numeral.has_unit && numeral.negative && numeral.signs == 1 &&
      !numeral.open_brackets) {
    *plain = '0';
    return (Reading){.size = 1, .has_unit = true};
  }
  if (!take_digit_runs(&text, &numeral)) return (Reading){0};
  take_exponent(&text, &numeral);
  take_affixes(&text, &numeral, false);
  if (text.at != text.end || numeral.signs > 1 || numeral.open_brackets) return (Reading){0};

  bool point = fits_decimal_mark(&numeral, '.'), comma = fits_decimal_mark(&numeral, ',');
  if (!point && (!comma || is_ip_address(&numeral))) return (Reading){0};
  Reading reading = {.has_unit = numeral.has_unit};
  if (point != comma) {
    decimal = point ? '.' : ',';
    reading.clues = clue_bit(point ? CLUE_NOT_COMMA : CLUE_NOT_POINT);
  } else if (has_fraction(&numeral, '.')) {
    reading.clues = clue_bit(CLUE_DOUBTFUL_POINT);
  } else if (has_fraction(&numeral, ',')) {
    reading.clues = clue_bit(CLUE_DOUBTFUL_COMMA);
  }
  reading.size = write_numeral(&numeral, (uint8_t)decimal, plain);
  return reading;
}
