/* Quick ways to know that a cell with text and slack is no number or time, for column.c. They need
 * not know all such text, only the kinds that fill whole columns. */
#pragma once

#include "value/column_digits.h"

/* Words alone, such as "May Street". Of those, only inf and "USD -" are values. */
ALWAYS_INLINE bool has_only_words(const Cell *cell) {
  if (!is_letter(cell->bytes[0]) || (cell->bytes[0] | 0x20) == 'i') return false;
  for (size_t done = 0; done < cell->size; done += 16) {
    Bytes16 bytes = load16(cell->bytes + done);
    size_t other = first_set(digit_lanes(bytes) | (Bytes16)((bytes == '-') | (bytes >= 0x80)));
    if (other < 16) return done + other >= cell->size;
  }
  return true;
}

/* Letters between two digits, as in a UUID or a hash. But for 14MAR24, only e and T stand there in
 * a value, so those do not count. Adding a run's first bit to the run carries to the byte after it.
 */
ALWAYS_INLINE bool has_letters_between_digits(const uint8_t *at, size_t size, uint32_t digits) {
  uint32_t letters = letter_bits(at, size);
  letters &= ~(byte_bits(at, size, 'e') | byte_bits(at, size, 'E'));
  letters &= ~(byte_bits(at, size, 't') | byte_bits(at, size, 'T'));
  /* The remark in brackets that may end a time can hold anything. */
  uint32_t brackets =
      byte_bits(at, size, '(') | byte_bits(at, size, '[') | byte_bits(at, size, FULL_WIDTH_LEAD);
  uint32_t before_remark = ~brackets & (brackets - 1);
  uint32_t run_starts = letters & digits << 1 & before_remark;
  return (letters + run_starts) & digits;
}

/* For digits with dots between: an IP address or a long version, unless it could be 1.234.567.890
 * or the date and clock 4.3.2024.9.05. */
ALWAYS_INLINE bool is_dotted_address(const uint8_t *at, size_t size, uint32_t dots) {
  uint32_t from_second = dots & (dots - 1), from_third = from_second & (from_second - 1);
  if (size > 15 || !from_third) return false;
  uint32_t digits = ~dots & low_bits(size), pairs = digits & digits << 1;
  bool has_fourth_dot = from_third & (from_third - 1), may_have_year = pairs & pairs << 2;
  if (has_fourth_dot && may_have_year) return false;
  bool grouped = dots == 0x1111U >> (16 - size), small = true;
  for (size_t end = size; grouped && end >= 3 && end <= size; end -= 4)
    small &= (at[end - 3] - '0') * 100U + two_digits(at + end - 2) <= 255;
  return small;
}

/* For a cell that starts as a value may. */
ALWAYS_INLINE bool has_shape_of_text(const Cell *cell) {
  const uint8_t *at = cell->bytes;
  size_t size = lesser(cell->size, 31);
  uint32_t digits = digit_bits(at, size) & low_bits(size), others = ~digits & low_bits(size);
  if (!digits) return has_only_words(cell);
  if (size == cell->size && digits & 1 && digits >> (size - 1)) {
    if (!(others & ~byte_bits(at, size, '.'))) return is_dotted_address(at, size, others);
    /* A telephone number or the like. */
    if (!(others & ~byte_bits(at, size, '-'))) return size > sizeof "2024-03-14" - 1;
  }
  bool may_be_gapless_date = (digits & 0x7F) == 0x63; /* as 14MAR24 starts */
  return !may_be_gapless_date && has_letters_between_digits(at, size, digits);
}

ALWAYS_INLINE bool is_surely_text(const Cell *cell) {
  return !may_start_value(cell->bytes) || has_shape_of_text(cell);
}
