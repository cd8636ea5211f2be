/* Numbers as programs, spreadsheets and accountants write them.
 *
 * A number is affixes, runs of digits with marks between them, an exponent, and more affixes. In
 * "($1,234.50)" the runs are 1, 234 and 50, and the marks a comma and a point. Only a last mark can
 * be decimal; the others must group thousands. If that works with just one of point and comma as
 * the decimal mark, the cell has one meaning, and shows which mark its column uses. */
#include "value/number.h"

#include <math.h>

/* Longer exponents are left to decimal_parse. */
enum { SPELLED_EXPONENT_DIGITS_MAX = 4 };

_Static_assert(1 + TIDY_SIZE_MAX + sizeof "e-99999" <= VALUE_DIGITS_MAX, "a number must fit");

typedef struct {
  uint8_t digits[TIDY_SIZE_MAX];
  uint8_t runs[TIDY_SIZE_MAX]; /* the count of digits before each mark, and after the last */
  uint8_t marks[TIDY_SIZE_MAX];
  size_t digit_count, mark_count;
} DigitRuns;

/* All of a number but its digits, as far as it has been read. */
typedef struct {
  Affixes meaning;
  unsigned signs;
  int open_brackets;
  bool has_percent, has_multiple, has_exponent;
} Surroundings;

/* ---- Around the digits */

static bool take_sign_or_currency(const uint8_t **at, Surroundings *around, uint32_t comma_doubt) {
  if (take_byte(at, '-')) {
    around->meaning.negative = true;
    around->signs++;
    return true;
  }
  unsigned currency;
  if (around->meaning.currency || !take_currency_sign(at, &currency)) return take_byte(at, ' ');
  around->meaning.currency = (uint32_t)clue_of_currency(currency);
  around->meaning.comma_doubt = comma_doubt;
  return true;
}

static void take_prefixes(const uint8_t **at, Surroundings *around) {
  *around = (Surroundings){.meaning.comma_doubt = CLUE_DOUBTFUL_COMMA};
  while (!is_digit(**at)) {
    if (take_byte(at, '(')) {
      around->meaning.negative = true;
      around->open_brackets++;
      around->signs++;
    } else if (take_byte(at, '+')) {
      around->signs++;
    } else if (!take_sign_or_currency(at, around, CLUE_COMMA_AFTER_CURRENCY)) {
      return;
    }
  }
}

/* The K of $138K. A word comes before any shorter one that it starts with. */
static bool take_multiple(const uint8_t **at, Surroundings *around) {
  static const struct {
    char word[9];
    uint8_t exponent;
  } multiples[] = {{"k", 3}, {"million", 6},   {"m", 6},   {"billion", 9}, {"bn", 9},
                   {"b", 9}, {"trillion", 12}, {"tn", 12}, {"t", 12}};
  for (size_t i = 0; i < COUNT_OF(multiples) && !around->has_multiple; i++) {
    if (!take_text(at, multiples[i].word)) continue;
    around->meaning.exponent += multiples[i].exponent;
    around->has_multiple = true;
    return true;
  }
  return false;
}

/* Reads to the end of the text, and checks that all the affixes go together. */
static bool read_suffixes(const uint8_t *at, Surroundings *around) {
  while (*at) {
    if (take_byte(&at, ')')) {
      around->open_brackets--;
    } else if (!around->has_percent && take_byte(&at, '%')) {
      around->has_percent = true;
      around->meaning.exponent -= 2;
    } else if (!take_sign_or_currency(&at, around, CLUE_COMMA_BEFORE_CURRENCY) &&
               !take_multiple(&at, around)) {
      return false;
    }
  }
  if (around->signs > 1 || around->open_brackets) return false;
  return around->meaning.currency ? !around->has_percent : !around->has_multiple;
}

/* Fortran writes 1.5D+03. */
static void take_power_of_ten(const uint8_t **at, bool has_mark, Surroundings *around) {
  const uint8_t *rest = *at;
  bool is_fortran = lower_ascii(*rest) == 'd' && (rest[1] == '+' || rest[1] == '-');
  if (!take_text(&rest, "e") && !(is_fortran && has_mark && take_text(&rest, "d"))) return;
  bool negative = !take_byte(&rest, '+') && take_byte(&rest, '-');
  if (!is_digit(*rest)) return;
  int exponent = 0;
  for (int i = 0; i < SPELLED_EXPONENT_DIGITS_MAX && is_digit(*rest); i++)
    exponent = exponent * 10 + (*rest++ - '0');
  around->meaning.exponent += negative ? -exponent : exponent;
  around->has_exponent = true;
  *at = rest;
}

bool parse_affixes(const TidyText *text, Affixes *affixes) {
  const uint8_t *at = text->bytes;
  Surroundings around;
  take_prefixes(&at, &around);
  if (!take_byte(&at, '1') || !read_suffixes(at, &around)) return false;
  *affixes = around.meaning;
  return true;
}

/* ---- The digits */

static bool is_digit_mark(uint8_t byte) {
  return byte == '.' || byte == ',' || byte == '\'' || byte == ' ';
}

static bool take_runs(const uint8_t **at, DigitRuns *runs) {
  size_t digit_count = 0, mark_count = 0;
  for (;;) {
    size_t start = digit_count;
    while (is_digit(**at)) runs->digits[digit_count++] = *(*at)++;
    runs->runs[mark_count] = (uint8_t)(digit_count - start);
    if (!is_digit_mark(**at) || !is_digit((*at)[1])) break;
    runs->marks[mark_count++] = *(*at)++;
  }
  /* A dash may stand for no cents, as in 1.200,- or 12.- */
  if (digit_count && (**at == ',' || **at == '.') && (*at)[1] == '-') {
    runs->marks[mark_count++] = **at;
    runs->runs[mark_count] = 1;
    runs->digits[digit_count++] = '0';
    *at += 2;
  }
  runs->digit_count = digit_count;
  runs->mark_count = mark_count;
  return digit_count > 0;
}

static bool ends_in_fraction(const DigitRuns *runs, char decimal) {
  return runs->mark_count && runs->marks[runs->mark_count - 1] == (uint8_t)decimal;
}

/* Whether all marks but a last `decimal` group thousands, as in 1,234,567 or India's 12,34,567. */
static bool suits_decimal_mark(const DigitRuns *runs, char decimal) {
  size_t groups = runs->mark_count - ends_in_fraction(runs, decimal);
  if (groups == 0) return true;
  uint8_t mark = runs->marks[0];
  size_t width = mark == ',' && runs->runs[1] == 2 ? 2 : 3;
  if (mark == (uint8_t)decimal || runs->digits[0] == '0') return false;
  if (runs->runs[0] == 0 || runs->runs[0] > width || runs->runs[groups] != 3) return false;
  for (size_t i = 1; i < groups; i++)
    if (runs->marks[i] != mark || runs->runs[i] != width) return false;
  return true;
}

/* For digits in groups of three: 192.168.100.200 is no number. */
static bool is_dotted_quad(const DigitRuns *runs) {
  if (runs->mark_count != 3 || memcmp(runs->marks, "...", 3) != 0) return false;
  for (size_t end = runs->digit_count; end >= 3; end -= 3)
    if (memcmp(runs->digits + end - 3, "255", 3) > 0) return false;
  return true;
}

/* `*decimal` comes as the convention's mark, and stays so unless the cell shows its own. */
static bool find_decimal_mark(const DigitRuns *runs, const Surroundings *around, char *decimal,
                              Clues *clues) {
  *clues = 0;
  if (runs->mark_count == 1 && (runs->marks[0] == '.' || runs->marks[0] == ',')) {
    /* Nobody groups the thousands of 1.234e5. */
    size_t digits_after = around->has_exponent ? 0 : runs->runs[1];
    *clues = clue_of_one_mark(runs->marks[0], runs->digits[0], runs->runs[0], digits_after,
                              around->meaning.comma_doubt);
    if (!(*clues & CLUES_OF_DOUBT)) *decimal = (char)runs->marks[0];
    return true;
  }
  bool point = suits_decimal_mark(runs, '.'), comma = suits_decimal_mark(runs, ',');
  if (point == comma) return point;
  *decimal = point ? '.' : ',';
  *clues = clue_of_decimal_mark((uint8_t)*decimal);
  return point || !is_dotted_quad(runs);
}

static bool runs_as_fixed(const DigitRuns *runs, bool negative, int exponent, Value *value) {
  uint64_t magnitude = 0;
  for (size_t i = 0; i < runs->digit_count; i++) {
    if (magnitude > INT64_MAX / 10) return false;
    magnitude = magnitude * 10 + (uint64_t)(runs->digits[i] - '0');
  }
  return make_fixed(negative, magnitude, exponent, value);
}

static Value runs_as_decimal(const DigitRuns *runs, bool negative, int exponent, uint8_t *digits) {
  uint8_t exponent_text[NUMBER_TEXT_MAX];
  size_t exponent_size = integer_text(exponent, exponent_text), size = 0;
  if (negative) digits[size++] = '-';
  memcpy(digits + size, runs->digits, runs->digit_count);
  size += runs->digit_count;
  digits[size++] = 'e';
  memcpy(digits + size, exponent_text, exponent_size);
  return decimal_value(digits, size + exponent_size);
}

/* Infinity, or the dash that the accounting format shows beside a currency for zero. */
static bool read_number_without_digits(const uint8_t *at, const Surroundings *around,
                                       Value *value) {
  if (around->signs > 1 || around->open_brackets) return false;
  if (around->meaning.currency) {
    *value = fixed_value(0, 0);
    return around->meaning.negative && !*at;
  }
  *value = real_value(around->meaning.negative ? -INFINITY : INFINITY);
  return take_infinity(&at) && !*at;
}

bool parse_number(const TidyText *text, char decimal, uint8_t digits[VALUE_DIGITS_MAX],
                  Value *value, Clues *clues) {
  const uint8_t *at = text->bytes;
  Surroundings around;
  DigitRuns runs;
  *clues = 0;
  take_prefixes(&at, &around);
  if (!take_runs(&at, &runs)) return read_number_without_digits(at, &around, value);
  take_power_of_ten(&at, runs.mark_count, &around);
  if (!read_suffixes(at, &around) || !find_decimal_mark(&runs, &around, &decimal, clues))
    return false;

  *clues |= around.meaning.currency;
  int exponent = around.meaning.exponent;
  if (ends_in_fraction(&runs, decimal)) exponent -= runs.runs[runs.mark_count];
  if (!runs_as_fixed(&runs, around.meaning.negative, exponent, value))
    *value = runs_as_decimal(&runs, around.meaning.negative, exponent, digits);
  return true;
}
