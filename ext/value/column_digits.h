/* Finds and converts digits a word or a vector at a time. All of it reads into a cell's slack. */
#pragma once

#include "value/value.h"
#include "value/words.h"

enum { WORD_DIGITS_MAX = 19 }; /* what a uint64_t always holds */

/* For a size below 32. */
ALWAYS_INLINE uint32_t low_bits(size_t size) { return (1U << size) - 1; }

/* Each of these three has a bit for each such byte of the first `size`, which is at most 32. The
 * bits above those mean nothing. */
ALWAYS_INLINE uint32_t digit_bits(const uint8_t *at, size_t size) {
  uint32_t bits = lane_bits(digit_lanes(load16(at)));
  return LIKELY(size <= 16) ? bits : bits | lane_bits(digit_lanes(load16(at + 16))) << 16;
}

ALWAYS_INLINE uint32_t byte_bits(const uint8_t *at, size_t size, uint8_t byte) {
  uint32_t bits = lane_bits((Bytes16)(load16(at) == byte));
  return LIKELY(size <= 16) ? bits : bits | lane_bits((Bytes16)(load16(at + 16) == byte)) << 16;
}

ALWAYS_INLINE uint32_t letter_bits(const uint8_t *at, size_t size) {
  uint32_t bits = lane_bits(letter_lanes(load16(at)));
  return LIKELY(size <= 16) ? bits : bits | lane_bits(letter_lanes(load16(at + 16))) << 16;
}

/* Zero if there are none. Adding 0x76 carries into a byte's top bit just if it is 10 or more. */
ALWAYS_INLINE uint64_t bytes_above_nine(uint64_t word) {
  return ((word + UINT64_C(0x7676767676767676)) | word) & UINT64_C(0x8080808080808080);
}

/* The plus and the minus stand at either side of the comma in ASCII. */
ALWAYS_INLINE bool is_sign(uint8_t byte) { return ((byte - '+') & ~2) == 0; }
ALWAYS_INLINE int sign_of(uint8_t sign) { return ',' - sign; }

ALWAYS_INLINE unsigned two_digits(const uint8_t *at) { return at[0] * 10U + at[1] - '0' * 11U; }

/* Zero to eight digits as the bytes 0 to 9, with zeros before them to fill the word. */
ALWAYS_INLINE uint64_t align_digits(const uint8_t *at, size_t size) {
  size_t half_shift = 32 - 4 * size;
  return (load64(at) & UINT64_C(0x0F0F0F0F0F0F0F0F)) << half_shift << half_shift;
}

/* The value of each half of such a word. Each step joins every two neighbours at once. */
ALWAYS_INLINE uint64_t values_of_four_digits(uint64_t digits) {
  uint64_t pairs = digits * (10 << 8 | 1) >> 8 & UINT64_C(0x00FF00FF00FF00FF);
  return pairs * (100 << 16 | 1) >> 16 & UINT64_C(0x0000FFFF0000FFFF);
}

ALWAYS_INLINE uint64_t value_of_eight_digits(uint64_t digits) {
  return values_of_four_digits(digits) * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* For up to WORD_DIGITS_MAX digits. */
ALWAYS_INLINE uint64_t value_of_digits(const uint8_t *at, size_t size) {
  if (LIKELY(size <= 8)) return value_of_eight_digits(align_digits(at, size));
  size_t head = (size - 1) % 8 + 1;
  uint64_t value = value_of_eight_digits(align_digits(at, head));
  for (size_t done = head; done < size; done += 8)
    value = value * 100000000 + value_of_eight_digits(align_digits(at + done, 8));
  return value;
}
