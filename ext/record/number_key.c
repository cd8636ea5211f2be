/* The numbers that the short paths of number_key.h leave: long, oddly written, or REAL.
 *
 * A REAL compares by its exact value, which may have hundreds of digits. But no two REALs share
 * their first 19, so its key has just those, and then a mark that is above any digit. A number in
 * text that starts with the same digits takes its side of the mark:
 *
 *   '0.10000000000000000551'   0.1000000000000000055 1     below the REAL, so as it is
 *   0.1                        0.1000000000000000055 :     and so is any text that equals it
 *   '0.10000000000000000559'   0.1000000000000000055 ; 9   above it */
#include "record/number_key.h"

#include <math.h>

enum { EXPONENT_WIDTH = 19, MARK_REAL = '9' + 1, MARK_ABOVE_REAL };

#define EXPONENT_BIAS 3000000000000000000 /* past any 18-digit exponent and count of digits */

static uint8_t *put_zeros(uint8_t *to, size_t zero_count) {
  memset(to, '0', zero_count);
  return to + zero_count;
}

static uint8_t *put_significant(uint8_t *to, const Decimal *decimal) {
  memcpy(to, decimal->head, decimal->head_size);
  memmove(to + decimal->head_size, decimal->tail, decimal->tail_size);
  return to + decimal_digit_count(decimal);
}

/* Digits of one width that rise with the exponent. */
static uint8_t *put_exponent(uint8_t *to, int64_t exponent) {
  uint8_t text[NUMBER_TEXT_MAX];
  integer_text(EXPONENT_BIAS + exponent, text);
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

static uint8_t *pack_key_digits(uint8_t *key, const Decimal *decimal) {
  uint8_t *digits = key + 1, tag;
  uint64_t flip = -(uint64_t)decimal->negative;
  size_t digit_count = (size_t)(put_key_digits(digits, decimal, &tag) - digits);
  key[0] = (uint8_t)(tag ^ flip);
  for (size_t done = 0; done <= digit_count; done += 16)
    store64(digits + done / 2,
            pack_digits(load16(digits + done), lesser(digit_count - done, 16)) ^ flip);
  return key + 2 + digit_count / 2;
}

static uint8_t *pack_marked(uint8_t *key, const Decimal *decimal, uint8_t mark) {
  uint8_t head[NUMBER_TEXT_MAX];
  for (size_t i = 0; i < LEADING_DIGITS; i++) head[i] = (uint8_t)('0' + decimal_digit(decimal, i));
  head[LEADING_DIGITS] = mark;
  Decimal marked = {head, head, LEADING_DIGITS + 1, 0, decimal->exponent, decimal->negative};
  if (mark == MARK_ABOVE_REAL) {
    /* The other digits wait further on in the key's room, and move down from there. */
    uint8_t *rest = key + TEXT_KEY_ROOM / 2;
    marked.tail = rest + LEADING_DIGITS;
    marked.tail_size = (size_t)(put_significant(rest, decimal) - marked.tail);
  }
  return pack_key_digits(key, &marked);
}

/* The mark that a number's key has, or 0. */
static uint8_t mark_of(const Decimal *decimal) {
  int order = 0;
  if (decimal_digit_count(decimal) <= LEADING_DIGITS || !compare_with_like_real(decimal, &order))
    return 0;
  if (order == 0) return MARK_REAL;
  return (order > 0) != decimal->negative ? MARK_ABOVE_REAL : 0;
}

uint8_t *pack_decimal(uint8_t *key, const Decimal *decimal) {
  uint8_t mark = mark_of(decimal);
  return mark ? pack_marked(key, decimal, mark) : pack_key_digits(key, decimal);
}

/* Twenty half bytes of a key, from the top of the word down: each of 19 digits + 1, and a 0. */
ALWAYS_INLINE __uint128_t nineteen_half_bytes(uint64_t digits) {
  const uint64_t eight = 100000000;
  uint64_t low = eight_half_bytes(digits / eight % eight) << 32 | eight_half_bytes(digits % eight);
  uint64_t high = eight_half_bytes(digits / eight / eight);
  return ((__uint128_t)(high + 0x111) << 64 | (low + 0x1111111111111111U)) << 52;
}

/* Writes 16 bytes from the half byte at `position` on. */
ALWAYS_INLINE void put_half_bytes(uint8_t *digits, size_t position, __uint128_t half_bytes) {
  uint8_t *to = digits + position / 2;
  if (position % 2) half_bytes = half_bytes >> 4 | (__uint128_t)(*to & 0xF0) << 120;
  store_big64(to, (uint64_t)(half_bytes >> 64));
  store_big64(to + 8, (uint64_t)half_bytes);
}

/* The key that pack_decimal makes of the same digits, but with no text on the way. */
static uint8_t *pack_leading_digits(uint8_t *key, LeadingDigits leading) {
  const __uint128_t ones = ~(__uint128_t)0 / 15; /* a zero in every half byte */
  int exponent = leading.exponent;
  bool is_huge = exponent > PLAIN_DIGITS_MAX;
  size_t whole = exponent > 0 && !is_huge ? (size_t)exponent : 0;
  size_t start = exponent > 0 ? 0 : 1 + lesser((size_t)-exponent, PLAIN_DIGITS_MAX);
  key[0] = (uint8_t)(is_huge ? NUMBER_TAG_HUGE : NUMBER_TAG + greater(whole, 1));
  memset(key + 1, (uint8_t)ones, PLAIN_DIGITS_MAX);
  if (is_huge || -exponent >= PLAIN_DIGITS_MAX) {
    put_half_bytes(key + 1, start, nineteen_half_bytes((uint64_t)(EXPONENT_BIAS + exponent)));
    start += EXPONENT_WIDTH;
  }
  __uint128_t digits = nineteen_half_bytes(leading.digits) | ones >> 4 * LEADING_DIGITS;
  if (!leading.is_exact) digits += (__uint128_t)(MARK_REAL - '0') << 4 * (31 - LEADING_DIGITS);
  uint64_t high = (uint64_t)((digits ^ ones) >> 64), low = (uint64_t)(digits ^ ones);
  size_t end_zeros = (size_t)(low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high)) / 4;
  size_t digit_count = greater(32 - end_zeros, whole);
  put_half_bytes(key + 1, start, digits >> 4 * (32 - digit_count) << 4 * (32 - digit_count));
  key[1 + start / 2 + 16] = 0;
  return key + 2 + (start + digit_count) / 2;
}

uint8_t *pack_real(uint8_t *key, double real) {
  if (isinf(real)) {
    key[0] = real < 0 ? (uint8_t)~NUMBER_TAG_INFINITY : NUMBER_TAG_INFINITY;
    key[1] = real < 0 ? UINT8_MAX : 0;
    return key + 2;
  }
  if (real == 0) return pack_short_fixed(key, 0, 0, 0);
  uint8_t *end = pack_leading_digits(key, leading_real_digits(real));
  for (; real < 0 && key < end; key += 16) store16(key, ~load16(key));
  return end;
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
  return mark_of(decimal) != MARK_REAL; /* whose text is far longer than its key */
}

/* Gives the digits that the key would have without a mark, and returns their count. */
static size_t remove_mark(uint8_t *digits, size_t digit_count, size_t whole) {
  size_t mark = LEADING_DIGITS;
  while (mark < digit_count && is_digit(digits[mark])) mark++;
  if (mark >= digit_count) return digit_count;
  if (digits[mark] == MARK_ABOVE_REAL) {
    memmove(digits + mark, digits + mark + 1, digit_count - mark - 1);
    digits[digit_count - 1] = '0';
    return digit_count - (digit_count > whole || whole > PLAIN_DIGITS_MAX);
  }
  size_t start = mark - LEADING_DIGITS;
  Decimal decimal = {digits + start, digits, LEADING_DIGITS, 0, (int64_t)whole - (int64_t)start,
                     false};
  if (whole > PLAIN_DIGITS_MAX || start > PLAIN_DIGITS_MAX) {
    Decimal exponent = {.head = decimal.head - EXPONENT_WIDTH, .head_size = EXPONENT_WIDTH};
    decimal.exponent = (int64_t)decimal_leading_digits(&exponent, EXPONENT_WIDTH) - EXPONENT_BIAS;
  }
  uint8_t all[REAL_DIGITS_MAX], tag;
  decimal = decimal_from_real(decimal_to_real(&decimal), all);
  return (size_t)(put_key_digits(digits, &decimal, &tag) - digits);
}

/* A key with an exponent comes out as its bare digits: the same for equal numbers, and no more. */
uint8_t *format_long_magnitude(uint8_t *text, const uint8_t *key) {
  uint64_t undo = magnitude_flip(key);
  size_t whole = (uint8_t)(key[0] ^ undo) - NUMBER_TAG, digit_count = number_key_digit_count(key);
  for (size_t done = 0; done < digit_count; done += 16)
    store16(text + done, unpack_digits(load64(key + 1 + done / 2) ^ undo));
  digit_count = remove_mark(text, digit_count, whole);
  if (digit_count <= whole) return text + digit_count;
  memmove(text + whole + 1, text + whole, digit_count - whole);
  text[whole] = '.';
  return text + digit_count + 1;
}
