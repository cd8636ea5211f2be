/* Numbers written as text: a sign, digits with a point, an exponent, and blanks around. */
#pragma once

#include "base/context.h"
#include "base/text.h"
#include "value/cell.h"

#define ASCII_ZEROS 0x3030303030303030U

/* 10^index. */
extern const uint64_t powers_of_ten[19];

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

/* The first digits, 19 at most, as a whole number. */
uint64_t decimal_leading_digits(const Decimal *decimal, size_t digit_count);

/* False if the value has a fraction or is out of range. */
bool decimal_to_integer(const Decimal *decimal, int64_t *integer);

/* Correctly rounded, in any locale. */
double decimal_to_real(const Decimal *decimal);

/* Eight ASCII digits, the highest in the lowest byte: each step halves every lane at once. */
ALWAYS_INLINE uint64_t eight_digits(uint64_t value) {
  uint64_t fours = value / 10000 | value % 10000 << 32;
  uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007FU;
  uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
  uint64_t tens = pairs * 103 >> 10 & 0x000F000F000F000FU;
  return (tens | (pairs - tens * 10) << 8) | ASCII_ZEROS;
}

/* How many of those come before the first that is needed. */
ALWAYS_INLINE unsigned leading_zero_digits(uint64_t digits) {
  return (unsigned)__builtin_ctzll((digits ^ ASCII_ZEROS) | 1ULL << 56) / 8;
}

size_t integer_text(int64_t integer, uint8_t text[NUMBER_TEXT_MAX]);
