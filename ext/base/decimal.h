/* Numbers spelled in text: a sign, digits with a point, an exponent, and blanks around. */
#ifndef SECSORT_BASE_DECIMAL_H
#define SECSORT_BASE_DECIMAL_H

#include "base/context.h"

#define ASCII_ZEROS 0x3030303030303030U

/* The exact value ±0.DIGITS × 10^exponent. The digits are `head` then `tail`, borrowed from either
 * side of the point, with no zero at either end. Zero has no digits and is not negative. */
typedef struct {
  const uint8_t *head, *tail;
  size_t head_size, tail_size;
  int64_t exponent;
  bool negative;
} Decimal;

static inline size_t decimal_digit_count(const Decimal *decimal) {
  return decimal->head_size + decimal->tail_size;
}

/* 0 to 9; 0 past the last digit. */
static inline unsigned decimal_digit(const Decimal *decimal, size_t index) {
  if (index < decimal->head_size) return decimal->head[index] - (unsigned)'0';
  index -= decimal->head_size;
  return index < decimal->tail_size ? decimal->tail[index] - (unsigned)'0' : 0;
}

/* False if the text is no number. An exponent has 18 digits at most. */
bool decimal_parse(const uint8_t *text, size_t size, Decimal *decimal);

/* Every digit of a finite double. The result borrows from `digits`. */
enum { REAL_DIGITS_MAX = 800 };
Decimal decimal_from_real(double real, uint8_t digits[REAL_DIGITS_MAX]);

int decimal_compare(const Decimal *a, const Decimal *b);

/* False if the value has a fraction or is out of range. */
bool decimal_to_integer(const Decimal *decimal, int64_t *integer);

/* Correctly rounded, in any locale. */
double decimal_to_real(const Decimal *decimal);

size_t integer_text(int64_t integer, uint8_t text[NUMBER_TEXT_MAX]);

/* The cell as TEXT: a number is spelled into `text`, and NULL is empty. */
Cell cell_as_text(const Host *host, const Cell *cell, uint8_t text[NUMBER_TEXT_MAX]);

#endif
