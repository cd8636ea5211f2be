/* The grammar of numbers. value.c and the column readers use it; all others use value.h. */
#pragma once

#include "value/value.h"
#include "value/words.h"

/* False if the text is no number. A VALUE_DECIMAL borrows from `digits`. */
bool parse_number(const TidyText *text, char decimal, uint8_t digits[VALUE_DIGITS_MAX],
                  Value *value, Clues *clues);

/* The meaning of all that stands before and after a number's digits. */
typedef struct {
  int exponent; /* -2 for %, 3 for K */
  bool negative;
  uint32_t comma_doubt; /* the clue that 1,234 would leave between them */
  uint32_t currency;    /* its clue, or 0 */
} Affixes;

/* For text with the one digit 1 in place of a number, such as "($1)". False for any other. */
bool parse_affixes(const TidyText *text, Affixes *affixes);

ALWAYS_INLINE Clues clue_of_decimal_mark(uint8_t mark) {
  return mark == '.' ? CLUE_DECIMAL_POINT : CLUE_DECIMAL_COMMA;
}

/* The clue of digits with one `mark`, a point or a comma, between them. It could group thousands
 * only after one to three digits that do not start with 0, and before just three. */
ALWAYS_INLINE Clues clue_of_one_mark(uint8_t mark, uint8_t first_digit, size_t digits_before,
                                     size_t digits_after, Clues comma_doubt) {
  bool doubtful = (digits_before - 1 < 3) & (digits_after == 3) & (first_digit != '0');
  Clues point_doubt = CLUE_DOUBTFUL_POINT |
                      (comma_doubt == CLUE_COMMA_BEFORE_CURRENCY) * CLUE_POINT_BEFORE_CURRENCY;
  Clues doubt = mark == '.' ? point_doubt : comma_doubt;
  return doubtful ? doubt : clue_of_decimal_mark(mark);
}

/* ±magnitude × 10^exponent as a VALUE_FIXED. False if it is too large or too fine for one. */
ALWAYS_INLINE bool make_fixed(bool negative, uint64_t magnitude, int exponent, Value *value) {
  if (exponent < -VALUE_SCALE_MAX || exponent > VALUE_SCALE_MAX) return false;
  if (exponent > 0 && __builtin_mul_overflow(magnitude, powers_of_ten[exponent], &magnitude))
    return false;
  if (magnitude > (uint64_t)INT64_MAX + negative) return false;
  uint64_t sign = -(uint64_t)negative;
  *value =
      fixed_value((int64_t)((magnitude ^ sign) - sign), exponent < 0 ? (unsigned)-exponent : 0);
  return true;
}
