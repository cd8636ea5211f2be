/* The words that numbers and times can hold, and the text that their grammars read.
 *
 * A function named take_something looks at the text at `*at`. If that thing comes next, it moves
 * `*at` past it and returns true. Otherwise it leaves `*at` where it was. */
#pragma once

#include "base/simd/vector.h"
#include "base/text.h"

/* A cell as the grammars read it. It has no blanks or quotes around it and ends in a NUL. No-break
 * spaces, the minus sign and full-width forms have become ASCII. */
enum { TIDY_SIZE_MAX = 80 };
typedef struct {
  uint8_t bytes[TIDY_SIZE_MAX + 16];
} TidyText;

/* False if it is longer than any spelling, or holds a NUL. */
bool tidy_text(const uint8_t *text, size_t size, TidyText *tidy);

ALWAYS_INLINE Bytes16 digit_lanes(Bytes16 bytes) { return (Bytes16)(bytes - '0' <= 9); }
ALWAYS_INLINE Bytes16 letter_lanes(Bytes16 bytes) { return (Bytes16)((bytes | 0x20) - 'a' <= 25); }

ALWAYS_INLINE bool take_byte(const uint8_t **at, char byte) {
  bool found = **at == (uint8_t)byte;
  *at += found;
  return found;
}

ALWAYS_INLINE void pass_spaces(const uint8_t **at) {
  while (**at == ' ') ++*at;
}

/* `word` is in lower case, and the text in any. */
ALWAYS_INLINE bool take_text(const uint8_t **at, const char *word) {
  const uint8_t *next = *at;
  for (; *word; word++, next++)
    if (lower_ascii(*next) != (uint8_t)*word) return false;
  *at = next;
  return true;
}

static inline size_t count_figures(const uint8_t *at) {
  size_t size = 0;
  while (is_digit(at[size])) size++;
  return size;
}

/* Moves past that many digits, which the caller has counted. */
static inline unsigned read_figures(const uint8_t **at, size_t digit_count) {
  unsigned value = 0;
  while (digit_count--) value = value * 10 + (unsigned)(*(*at)++ - '0');
  return value;
}

/* A whole run of digits, if it has from `least` to `most`. */
static inline bool take_run(const uint8_t **at, size_t least, size_t most, unsigned *value) {
  size_t digit_count = count_figures(*at);
  if (digit_count < least || digit_count > most) return false;
  *value = read_figures(at, digit_count);
  return true;
}

/* Signs that stand for the same money, such as € and EUR, give the same number. */
bool take_currency_sign(const uint8_t **at, unsigned *currency);
bool take_infinity(const uint8_t **at);

/* Each of these two takes the first three or more letters of a name. Months count from 1. */
bool take_weekday(const uint8_t **at);
bool take_month(const uint8_t **at, unsigned *month, bool *english);

typedef enum { HALF_DAY_NONE, HALF_DAY_AM, HALF_DAY_PM } HalfDay;
bool take_half_day_word(const uint8_t **at, HalfDay *half_day);

/* `*offset` is in seconds east of Greenwich. A name that is not known has none, and sets
 * `*unknown_zone` as units.h says. */
bool take_zone_name(const uint8_t **at, int *offset, uint8_t *unknown_zone);

/* Each name is in lower case and padded with NULs, so that a vector can be compared with it. */
typedef char CalendarName[16];
enum { MONTH_LANGUAGES = 9, MONTHS_A_YEAR = 12, DAYS_A_WEEK = 7 };
extern const CalendarName month_names[MONTH_LANGUAGES][MONTHS_A_YEAR]; /* English is first */
extern const CalendarName weekday_names[DAYS_A_WEEK];

/* The ways in which a number or a time can start are dealt among 64 buckets. For each of a cell's
 * first three bytes, this has a bit for the buckets that allow that byte there. */
extern uint64_t value_start_buckets[3][256];

/* False only of text that is no number or time, and of most such text. Reads three bytes. */
ALWAYS_INLINE bool may_start_value(const uint8_t *text) {
  return value_start_buckets[0][text[0]] & value_start_buckets[1][text[1]] &
         value_start_buckets[2][text[2]];
}
