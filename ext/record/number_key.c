/* The numbers that the short paths of number_key.h leave: long, oddly written, or REAL. */
#include "record/number_key.h"

#include <math.h>

enum { EXPONENT_WIDTH = 19 };

static uint8_t *put_zeros(uint8_t *to, size_t zero_count) {
  memset(to, '0', zero_count);
  return to + zero_count;
}

static uint8_t *put_significant(uint8_t *to, const Decimal *decimal) {
  memcpy(to, decimal->head, decimal->head_size);
  memcpy(to + decimal->head_size, decimal->tail, decimal->tail_size);
  return to + decimal_digit_count(decimal);
}

/* Digits of one width that rise with the exponent. */
static uint8_t *put_exponent(uint8_t *to, int64_t exponent) {
  const int64_t bias = 3000000000000000000; /* past any 18-digit exponent and count of digits */
  uint8_t text[NUMBER_TEXT_MAX];
  integer_text(bias + exponent, text);
  memcpy(to, text, EXPONENT_WIDTH);
  return to + EXPONENT_WIDTH;
}

/* Writes the key's digits as text, and returns their end. */
static uint8_t *put_key_digits(uint8_t *to, const Decimal *decimal, uint8_t *tag) {
  int64_t exponent = decimal->exponent;
  if (exponent > PLAIN_DIGITS_MAX) {
    *tag = NUMBER_TAG_HUGE;
    return put_significant(put_exponent(to, exponent), decimal);
  }
  if (exponent > 0) {
    *tag = (uint8_t)(NUMBER_TAG + exponent);
    put_zeros(to, (size_t)exponent);
    put_significant(to, decimal);
    return to + greater(decimal_digit_count(decimal), (size_t)exponent);
  }
  *tag = NUMBER_TAG + 1;
  to = put_zeros(to, 1 + lesser((size_t)-exponent, PLAIN_DIGITS_MAX));
  if (-exponent >= PLAIN_DIGITS_MAX) to = put_exponent(to, exponent);
  return put_significant(to, decimal);
}

uint8_t *pack_decimal(uint8_t *key, const Decimal *decimal) {
  uint8_t *digits = key + 1, tag;
  uint64_t flip = -(uint64_t)decimal->negative;
  size_t digit_count = (size_t)(put_key_digits(digits, decimal, &tag) - digits);
  key[0] = (uint8_t)(tag ^ flip);
  for (size_t done = 0; done <= digit_count; done += 16)
    store64(digits + done / 2,
            pack_digits(load16(digits + done), lesser(digit_count - done, 16)) ^ flip);
  return key + 2 + digit_count / 2;
}

uint8_t *pack_real(uint8_t *key, double real) {
  if (isinf(real)) {
    key[0] = real < 0 ? (uint8_t)~NUMBER_TAG_INFINITY : NUMBER_TAG_INFINITY;
    key[1] = real < 0 ? UINT8_MAX : 0;
    return key + 2;
  }
  uint8_t digits[REAL_DIGITS_MAX];
  Decimal decimal = decimal_from_real(real, digits);
  return pack_decimal(key, &decimal);
}

bool is_plain_form(const Decimal *decimal, const uint8_t *text, size_t size) {
  int64_t exponent = decimal->exponent, digit_count = (int64_t)decimal_digit_count(decimal);
  if (exponent > PLAIN_DIGITS_MAX || -exponent >= PLAIN_DIGITS_MAX) return false;
  size_t whole = exponent > 0 ? (size_t)exponent : 1;
  size_t fraction = digit_count > exponent ? (size_t)(digit_count - exponent) : 0;
  size_t point = decimal->negative + whole;
  if (size != point + (fraction ? 1 + fraction : 0)) return false;
  for (size_t i = decimal->negative; i < size; i++)
    if (i == point ? text[i] != '.' : !is_digit(text[i])) return false;
  return true;
}

/* A key with an exponent comes out as its bare digits: the same for equal numbers, and no more. */
uint8_t *format_long_magnitude(uint8_t *text, const uint8_t *key) {
  uint64_t undo = magnitude_flip(key);
  size_t whole = (uint8_t)(key[0] ^ undo) - NUMBER_TAG, digit_count = number_key_digit_count(key);
  for (size_t done = 0; done < digit_count; done += 16)
    store16(text + done, unpack_digits(load64(key + 1 + done / 2) ^ undo));
  if (digit_count <= whole) return text + digit_count;
  memmove(text + whole + 1, text + whole, digit_count - whole);
  text[whole] = '.';
  return text + digit_count + 1;
}
