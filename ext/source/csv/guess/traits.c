#include "source/csv/guess/traits.h"

#include "base/hash.h"
#include "base/text.h"

static unsigned class_of_byte(uint8_t byte, bool is_first) {
  if (byte >= 0x80) return is_first ? STARTS_FOREIGN : HAS_SMALL;
  if (is_digit(byte)) return HAS_DIGIT;
  if (lower_ascii(byte) != byte) return is_first ? STARTS_CAPITAL : HAS_CAPITAL;
  if (is_letter(byte)) return HAS_SMALL;
  if (is_blank(byte)) return HAS_SPACE;
  if (byte == '_') return HAS_UNDERSCORE;
  if (byte == '.') return HAS_POINT;
  return byte == '-' ? HAS_HYPHEN : HAS_OTHER_MARK;
}

uint64_t shape_of(const Cell *cell) {
  unsigned shape = 0;
  for (size_t i = 0; i < lesser(cell->size, 2 * NAME_SIZE_MAX); i++)
    shape |= class_of_byte(cell->bytes[i], i == 0);
  return shape;
}

uint64_t length_of(const Cell *cell) { return cell->size; }
uint64_t text_of(const Cell *cell) { return hash_bytes(cell->bytes, cell->size, 0); }

uint64_t stem_of(const Cell *cell) {
  size_t size = 0;
  while (size < cell->size && !is_digit(cell->bytes[size])) size++;
  return hash_bytes(cell->bytes, size, 0);
}

uint64_t is_unlike_a_name(const Cell *cell) {
  return shape_of(cell) & (HAS_DIGIT | HAS_OTHER_MARK) || cell->size > NAME_SIZE_MAX;
}

uint64_t is_position_name(const Cell *cell) {
  if (cell->size < 2 || cell->size > 4 || cell->bytes[0] != 'c') return false;
  for (size_t i = 1; i < cell->size; i++)
    if (!is_digit(cell->bytes[i])) return false;
  return cell->bytes[1] != '0';
}
