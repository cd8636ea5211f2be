/* Reads and writes numbers as decimal digits, exactly and without the locale. */
#include "value/decimal.h"

#include <stdlib.h>

const uint64_t powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                  1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

enum { EXPONENT_DIGITS_MAX = 18, LIMB_DIGITS = 9, LIMB = 1000000000 };

static const uint8_t *skip_digits(const uint8_t *at, const uint8_t *end) {
  while (at < end && is_digit(*at)) at++;
  return at;
}

static const uint8_t *skip_sign(const uint8_t *at, const uint8_t *end, bool *negative) {
  *negative = at < end && *at == '-';
  return at + (at < end && (*at == '-' || *at == '+'));
}

/* What follows the digits: nothing, or e, a sign and digits. */
static bool parse_exponent(const uint8_t *at, const uint8_t *end, int64_t *exponent) {
  bool negative;
  *exponent = 0;
  if (at == end) return true;
  if ((*at | 0x20) != 'e') return false;
  at = skip_sign(at + 1, end, &negative);
  if (at == end || skip_digits(at, end) != end) return false;
  while (at < end && *at == '0') at++;
  if (end - at > EXPONENT_DIGITS_MAX) return false;
  for (; at < end; at++) *exponent = *exponent * 10 + (*at - '0');
  if (negative) *exponent = -*exponent;
  return true;
}

/* On entry, `exponent` is that of the point between head and tail. */
static void drop_outer_zeros(Decimal *decimal) {
  for (; decimal->head_size && *decimal->head == '0'; decimal->head_size--) decimal->head++;
  decimal->exponent += (int64_t)decimal->head_size;
  for (; !decimal->head_size && decimal->tail_size && *decimal->tail == '0'; decimal->tail_size--) {
    decimal->tail++;
    decimal->exponent--;
  }
  while (decimal->tail_size && decimal->tail[decimal->tail_size - 1] == '0') decimal->tail_size--;
  while (!decimal->tail_size && decimal->head_size && decimal->head[decimal->head_size - 1] == '0')
    decimal->head_size--;
  if (!decimal_digit_count(decimal))
    *decimal = (Decimal){.head = decimal->head, .tail = decimal->tail};
}

bool decimal_parse(const uint8_t *text, size_t size, Decimal *decimal) {
  const uint8_t *end = text + size;
  while (text < end && is_blank(*text)) text++;
  while (text < end && is_blank(end[-1])) end--;
  decimal->head = skip_sign(text, end, &decimal->negative);
  text = skip_digits(decimal->head, end);
  decimal->head_size = (size_t)(text - decimal->head);
  decimal->tail = text + (text < end && *text == '.');
  text = skip_digits(decimal->tail, end);
  decimal->tail_size = (size_t)(text - decimal->tail);
  if (!decimal_digit_count(decimal) || !parse_exponent(text, end, &decimal->exponent)) return false;
  drop_outer_zeros(decimal);
  return true;
}

/* Limbs hold nine digits each, the lowest first. Returns their new count. */
static size_t multiply_limbs(uint32_t *limbs, size_t limb_count, uint64_t factor) {
  uint64_t carry = 0;
  size_t i = 0;
  for (; i < limb_count || carry; i++) {
    if (i < limb_count) carry += limbs[i] * factor;
    limbs[i] = (uint32_t)(carry % LIMB);
    carry /= LIMB;
  }
  return i;
}

/* A double is m × 2^e. For a negative e that is m × 5^-e with the point moved e places. */
Decimal decimal_from_real(double real, uint8_t digits[REAL_DIGITS_MAX]) {
  static const uint32_t powers_of_five[] = {1,       5,        25,        125,       625,
                                            3125,    15625,    78125,     390625,    1953125,
                                            9765625, 48828125, 244140625, 1220703125};
  uint64_t bits = load64(&real), mantissa = bits & ((1ULL << 52) - 1);
  int biased = (int)(bits >> 52 & 0x7FF), power = (biased ? biased : 1) - 1075;
  if (biased) mantissa |= 1ULL << 52;
  if (!mantissa) return (Decimal){.head = digits, .tail = digits};
  power += __builtin_ctzll(mantissa);
  mantissa >>= __builtin_ctzll(mantissa);

  uint32_t limbs[REAL_DIGITS_MAX / LIMB_DIGITS];
  limbs[0] = (uint32_t)(mantissa % LIMB);
  limbs[1] = (uint32_t)(mantissa / LIMB);
  size_t limb_count = limbs[1] ? 2 : 1;
  for (size_t left = (size_t)abs(power), step; left; left -= step) {
    step = lesser(left, power > 0 ? 30 : COUNT_OF(powers_of_five) - 1);
    limb_count = multiply_limbs(limbs, limb_count, power > 0 ? 1U << step : powers_of_five[step]);
  }

  size_t size = limb_count * LIMB_DIGITS;
  for (size_t i = 0, at = size; i < limb_count; i++)
    for (uint32_t limb = limbs[i], digit = 0; digit < LIMB_DIGITS; digit++, limb /= 10)
      digits[--at] = (uint8_t)('0' + limb % 10);
  Decimal decimal = {digits, digits, size, 0, power < 0 ? power : 0, real < 0};
  drop_outer_zeros(&decimal);
  return decimal;
}

static int decimal_sign(const Decimal *decimal) {
  return decimal->negative ? -1 : decimal_digit_count(decimal) != 0;
}

int decimal_compare(const Decimal *a, const Decimal *b) {
  int sign = decimal_sign(a);
  if (sign != decimal_sign(b)) return sign < decimal_sign(b) ? -1 : 1;
  if (a->exponent != b->exponent) return a->exponent < b->exponent ? -sign : sign;
  for (size_t i = 0; i < greater(decimal_digit_count(a), decimal_digit_count(b)); i++)
    if (decimal_digit(a, i) != decimal_digit(b, i))
      return decimal_digit(a, i) < decimal_digit(b, i) ? -sign : sign;
  return 0;
}

uint64_t decimal_leading_digits(const Decimal *decimal, size_t digit_count) {
  uint64_t value = 0;
  for (size_t i = 0; i < digit_count; i++) value = value * 10 + decimal_digit(decimal, i);
  return value;
}

bool decimal_to_integer(const Decimal *decimal, int64_t *integer) {
  if (decimal->exponent > 19 || decimal->exponent < (int64_t)decimal_digit_count(decimal))
    return false;
  uint64_t magnitude = decimal_leading_digits(decimal, (size_t)decimal->exponent);
  if (magnitude > (uint64_t)INT64_MAX + decimal->negative) return false;
  *integer = (int64_t)(decimal->negative ? -magnitude : magnitude);
  return true;
}

/* Digits and an exponent with no point mean the same in every locale. */
static double magnitude_by_strtod(const Decimal *decimal) {
  uint8_t text[REAL_DIGITS_MAX + NUMBER_TEXT_MAX + 4] = {'0'};
  size_t digit_count = lesser(decimal_digit_count(decimal), REAL_DIGITS_MAX), size = 1;
  for (size_t i = 0; i < digit_count; i++)
    text[size++] = (uint8_t)('0' + decimal_digit(decimal, i));
  if (digit_count < decimal_digit_count(decimal)) text[size++] = '1'; /* only to break a tie */
  text[size] = 'e';
  integer_text(decimal->exponent - (int64_t)(size - 1), text + size + 1);
  return strtod((const char *)text, NULL);
}

double decimal_to_real(const Decimal *decimal) {
  static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  size_t digit_count = decimal_digit_count(decimal);
  int64_t scale = decimal->exponent - (int64_t)digit_count;
  double magnitude;
  if (digit_count <= 15 && llabs(scale) < (int64_t)COUNT_OF(powers)) {
    /* Both operands are exact, so the one rounding is the right one. */
    magnitude = (double)decimal_leading_digits(decimal, digit_count);
    magnitude = scale < 0 ? magnitude / powers[-scale] : magnitude * powers[scale];
  } else {
    magnitude = magnitude_by_strtod(decimal);
  }
  return decimal->negative ? -magnitude : magnitude;
}

size_t integer_text(int64_t integer, uint8_t text[NUMBER_TEXT_MAX]) {
  const uint64_t eight = 100000000;
  uint64_t top = integer < 0 ? -(uint64_t)integer : (uint64_t)integer, lower[2];
  size_t lower_count = 0, size = integer < 0;
  for (; top >= eight; top /= eight) lower[lower_count++] = top % eight;
  uint64_t digits = eight_digits(top);
  unsigned zeros = leading_zero_digits(digits);
  text[0] = '-';
  store64(text + size, digits >> 8 * zeros);
  for (size += 8 - zeros; lower_count; size += 8)
    store64(text + size, eight_digits(lower[--lower_count]));
  return size;
}
