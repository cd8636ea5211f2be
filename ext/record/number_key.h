/* Numbers as byte keys, exact at any length.
 *
 * A key starts with a tag: NUMBER_TAG plus the count of digits before the point, so that longer
 * numbers sort later. Each digit + 1 follows in a half byte, and a half byte of 0 ends the key, so
 * that 12 sorts before 12.5. A negative number is its magnitude with every bit flipped:
 *
 *   -7 is 7E 7F     0.05 is 81 11 60     7 is 81 80     12.5 is 82 23 60     100 is 83 21 10
 *
 * The digits stay decimal, so text becomes a key, and a key text, without arithmetic.
 *
 * `flip` is all ones for a descending term, and 0 otherwise. */
#pragma once

#include "base/simd/vector.h"
#include "value/real.h"
#include "value/value.h"
#include "value/words.h"

enum {
  NUMBER_TAG = 0x80,
  PLAIN_DIGITS_MAX = 32, /* before the point, and zeros after it; past that a key has an exponent */
  NUMBER_TAG_HUGE = NUMBER_TAG + PLAIN_DIGITS_MAX + 1,
  NUMBER_TAG_INFINITY,
  TEXT_KEY_ROOM = 192, /* bytes that packing needs beyond the size of the text */
  NUMBER_KEY_ROOM = REAL_DIGITS_MAX + TEXT_KEY_ROOM /* and that formatting may, for a REAL */
};

static inline bool is_number_tag(uint8_t tag) {
  return tag <= NUMBER_TAG_INFINITY && tag >= (uint8_t)~NUMBER_TAG_INFINITY;
}

typedef uint8_t Bytes8 __attribute__((vector_size(8)));
typedef uint16_t Pairs8 __attribute__((vector_size(16)));

ALWAYS_INLINE size_t first_non_digit(Bytes16 text) { return first_clear(digit_lanes(text)); }

/* Sixteen bytes of four bits each, as eight bytes in the same order, and back. */
ALWAYS_INLINE uint64_t pack_half_bytes(Bytes16 bytes) {
  Pairs8 pairs = (Pairs8)bytes;
  return (uint64_t) __builtin_convertvector(pairs << 4 | pairs >> 8, Bytes8);
}

ALWAYS_INLINE Bytes16 unpack_half_bytes(uint64_t packed) {
  Pairs8 pairs = (Pairs8)widen_bytes(packed);
  return (Bytes16)((pairs >> 4 | pairs << 8) & 0x0F0F);
}

ALWAYS_INLINE uint64_t pack_digits(Bytes16 text, size_t digit_count) {
  return pack_half_bytes((text - ('0' - 1)) & first_lanes(digit_count));
}

ALWAYS_INLINE Bytes16 unpack_digits(uint64_t packed) {
  return unpack_half_bytes(packed) + ('0' - 1);
}

/* The count of digits in a packed word that holds the closing 0, or else 16. */
ALWAYS_INLINE unsigned packed_digit_count(uint64_t packed) {
  uint64_t filled = packed | packed >> 2;
  uint64_t empty = __builtin_bswap64(~(filled | filled >> 1) & 0x1111111111111111U);
  return empty ? (unsigned)__builtin_clzll(empty) / 4 : 16;
}

ALWAYS_INLINE uint8_t *put_short_number(uint8_t *key, Bytes16 digits, size_t whole,
                                        size_t digit_count, uint64_t flip) {
  key[0] = (uint8_t)((NUMBER_TAG + whole) ^ flip);
  store64(key + 1, pack_digits(digits, digit_count) ^ flip);
  return key + 2 + digit_count / 2;
}

/* Sixteen bytes of the text, without the one at `point`. */
ALWAYS_INLINE Bytes16 drop_point(const uint8_t *text, size_t point) {
  Bytes16 before = first_lanes(lesser(point, 16));
  return (load16(text) & before) | (load16(text + 1) & ~before);
}

enum { LONG_NUMBER_MOST = 31 }; /* bytes */

/* For the 17 digits or so that programs write of a REAL. It takes text of 16 bytes or more after
 * any minus, and only in its plain form. */
ALWAYS_INLINE uint8_t *pack_long_number(uint8_t *key, const uint8_t *text, size_t size,
                                        uint64_t flip) {
  if (size > LONG_NUMBER_MOST) return NULL;
  Bytes16 head = load16(text), tail = load16(text + 16);
  uint32_t others = ~(lane_bits(digit_lanes(head)) | lane_bits(digit_lanes(tail)) << 16);
  others &= (1U << size) - 1;
  size_t whole = (size_t)__builtin_ctz(others | 1U << size), digit_count = size;
  if (text[0] == '0' && whole > 1) return NULL;
  if (others) {
    bool is_plain = whole && whole + 1 < size && text[whole] == '.' && text[size - 1] != '0';
    if (!is_plain || others & (others - 1)) return NULL;
    head = drop_point(text, whole);
    tail = drop_point(text + 16, whole - lesser(whole, 16));
    digit_count--;
  }
  size_t zeros = first_clear((Bytes16)(head == '0')), head_count = lesser(digit_count, 16);
  if (digit_count > zeros + LEADING_DIGITS) return NULL; /* its key may need a mark */
  put_short_number(key, head, whole, head_count, flip);
  store64(key + 9, pack_digits(tail, digit_count - head_count) ^ flip);
  return key + 2 + digit_count / 2;
}

/* Packs the commonest forms: a minus, digits, a point. Returns NULL for other text.
 * Clears `*plain` if formatting the key would not give this text back. */
ALWAYS_INLINE uint8_t *pack_short_number(uint8_t *key, const uint8_t *text, size_t size,
                                         uint64_t flip, bool *plain) {
  bool negative = text[0] == '-';
  text += negative;
  size_t digit_count = size - negative;
  flip ^= -(uint64_t)negative;
  if (digit_count - 1 >= 15)
    return digit_count ? pack_long_number(key, text, digit_count, flip) : NULL;
  Bytes16 digits = load16(text);
  size_t whole = digit_count;
  if (UNLIKELY(first_non_digit(digits) < digit_count)) {
    whole = first_non_digit(digits);
    if (whole == 0 || text[whole] != '.') return NULL;
    digits = drop_point(text, whole);
    if (first_non_digit(digits) < --digit_count) return NULL;
    size_t given = digit_count;
    while (text[digit_count] == '0') digit_count--;
    if (digit_count < given || given == whole) *plain = false;
  }
  if (UNLIKELY(text[0] == '0') && (whole > 1 || (negative && digit_count == 1))) return NULL;
  return put_short_number(key, digits, whole, digit_count, flip);
}

/* A number below 10^8 with each digit in a half byte, so that 1234 is 0x1234. Each half of the word
 * does four digits: a ten is worth 6 more in hexadecimal, a hundred 96 and a thousand 1536. */
ALWAYS_INLINE uint64_t eight_half_bytes(uint64_t number) {
  uint64_t upper = number * 109951163 >> 40, fours = upper << 32 | (number - upper * 10000);
  uint64_t tens = fours * 6554 >> 16 & 0x3FF000003FF, hundreds = fours * 5243 >> 19 & 0x7F0000007F;
  uint64_t thousands = fours * 8389 >> 23 & 0xF0000000F;
  fours += 6 * tens + 96 * hundreds + 1536 * thousands;
  return (uint32_t)(fours >> 16 | fours);
}

/* Packs units / 10^scale, or returns NULL if that has more than 15 digits. */
ALWAYS_INLINE uint8_t *pack_short_fixed(uint8_t *key, int64_t units, unsigned scale,
                                        uint64_t flip) {
  const uint64_t eight = 100000000;
  uint64_t magnitude = units < 0 ? -(uint64_t)units : (uint64_t)units;
  if (magnitude >= eight * eight / 10 || scale >= 15) return NULL;
  uint64_t digits = magnitude < eight ? eight_half_bytes(magnitude)
                                      : eight_half_bytes(magnitude / eight) << 32 |
                                            eight_half_bytes(magnitude % eight);
  size_t digit_count = greater(16 - (size_t)__builtin_clzll(digits | 1) / 4, scale + 1);
  size_t end_zeros = (size_t)__builtin_ctzll(digits | 1ULL << 4 * scale) / 4;
  digits += 0x1111111111111111U;
  flip ^= (uint64_t)(units >> 63);
  key[0] = (uint8_t)((NUMBER_TAG + digit_count - scale) ^ flip);
  digit_count -= end_zeros;
  store_big64(key + 1, digits >> 4 * end_zeros << 4 * (16 - digit_count) ^ flip);
  return key + 2 + digit_count / 2;
}

/* These two are always ascending. */
uint8_t *pack_decimal(uint8_t *key, const Decimal *decimal);
uint8_t *pack_real(uint8_t *key, double real);

/* Whether formatting the key of `decimal` gives back the text that it was parsed from. */
bool is_plain_form(const Decimal *decimal, const uint8_t *text, size_t size);

/* XOR with this turns any key into that of its magnitude, ascending. */
ALWAYS_INLINE uint64_t magnitude_flip(const uint8_t *key) {
  return ~(uint64_t)((int64_t)(int8_t)key[0] >> 7);
}

/* Takes the key of any cell. Returns the count of digits if it is a whole number that has at most
 * 15, and more than 15 otherwise. */
ALWAYS_INLINE size_t small_integer_digits(const uint8_t *key) {
  uint64_t undo = magnitude_flip(key), whole = (uint8_t)(key[0] ^ undo ^ NUMBER_TAG);
  if (whole > 15) return whole;
  return (load_big64(key + 1) ^ undo) << 4 * whole >> 60 ? 16 : whole;
}

/* Writes a minus if there is one, and 16 bytes that start with the first digits. Returns where
 * those are. */
ALWAYS_INLINE uint8_t *format_first_digits(uint8_t *text, const uint8_t *key, uint64_t flip) {
  uint64_t undo = magnitude_flip(key);
  *text = '-';
  text -= (ptrdiff_t)(undo ^ flip);
  store16(text, unpack_digits(load64(key + 1) ^ undo));
  return text;
}

ALWAYS_INLINE size_t number_key_digit_count(const uint8_t *key) {
  size_t total = 0;
  while (total % 16 == 0) {
    unsigned found = packed_digit_count(load64(key + 1 + total / 2) ^ magnitude_flip(key));
    total += found;
    if (LIKELY(found < 16)) break;
  }
  return total;
}

ALWAYS_INLINE const uint8_t *skip_number_key(const uint8_t *key) {
  return key + 2 + number_key_digit_count(key) / 2;
}

uint8_t *format_long_magnitude(uint8_t *text, const uint8_t *key);

/* Writes the number in its plain form, and returns its end. */
ALWAYS_INLINE uint8_t *format_number_key(uint8_t *text, const uint8_t *key, uint64_t flip) {
  uint64_t undo = magnitude_flip(key), packed = load64(key + 1) ^ undo;
  unsigned whole = (uint8_t)(key[0] ^ undo) - NUMBER_TAG, digit_count = packed_digit_count(packed);
  text = format_first_digits(text, key, flip);
  uint64_t tail = load64(key + 9) ^ undo;
  if (UNLIKELY(digit_count == 16)) {
    digit_count += packed_digit_count(tail);
    if (digit_count > LEADING_DIGITS || (whole > 15 && digit_count > whole))
      return format_long_magnitude(text, key);
    store16(text + 16, unpack_digits(tail));
  }
  if (digit_count <= whole) return text + digit_count;
  text[whole] = '.';
  store16(text + whole + 1,
          unpack_digits(__builtin_bswap64(__builtin_bswap64(packed) << 4 * whole)));
  if (UNLIKELY(digit_count >= 16)) store16(text + 17, unpack_digits(tail));
  return text + digit_count + 1;
}

/* The way back from pack_short_fixed. False for a longer number. */
ALWAYS_INLINE bool unpack_short_fixed(const uint8_t *key, uint64_t flip, Value *value) {
  uint64_t undo = magnitude_flip(key), packed = load64(key + 1) ^ undo;
  unsigned whole = (uint8_t)(key[0] ^ undo) - NUMBER_TAG, digit_count = packed_digit_count(packed);
  if (digit_count == 16 || whole > 15) return false;
  /* Neighbouring digits are joined into pairs, fours, eights and then all. */
  uint64_t units = (__builtin_bswap64(packed) >> 4 * (16 - digit_count)) -
                   (0x1111111111111111U >> 4 * (16 - digit_count));
  units -= (units >> 4 & 0x0F0F0F0F0F0F0F0FU) * (16 - 10);
  units -= (units >> 8 & 0x00FF00FF00FF00FFU) * (256 - 100);
  units -= (units >> 16 & 0x0000FFFF0000FFFFU) * (65536 - 10000);
  units -= (units >> 32) * ((1ULL << 32) - 100000000);
  *value = fixed_value(undo == flip ? (int64_t)units : -(int64_t)units, digit_count - whole);
  return true;
}

/* A number is less than 10^32 if its key is so. It has an exponent only if it is next to nothing.
 */
static inline bool is_plain_number_key(const uint8_t *key) {
  return is_number_tag(*key) && (uint8_t)(*key ^ magnitude_flip(key)) < NUMBER_TAG_HUGE;
}
