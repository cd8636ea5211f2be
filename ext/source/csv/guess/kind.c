/* A cell is a number or a time if any convention reads it as one. */
#include "source/csv/guess/kind.h"

#include "base/text.h"

TextKind kind_of_text(const Cell *cell, const FileOptions *options) {
  if (!cell->size || is_named_null(cell, options) || is_missing_mark(cell)) return TEXT_MISSING;
  uint8_t digits[VALUE_DIGITS_MAX];
  Value value;
  read_value(cell, choose_convention(&options->notation, 0), digits, &value);
  if (value_is_number(&value)) return TEXT_NUMBER;
  if (value_type(&value) == VALUE_TIME) return TEXT_TIME;
  for (const uint8_t *at = cell->bytes; at < cell->bytes + cell->size; at++)
    if (is_letter(*at) || *at >= 0x80 || *at == '#' || *at == '%') return TEXT_WORD;
  return TEXT_OTHER;
}

TextKind kind_of_first_item(const Cell *cell, const FileOptions *options) {
  const uint8_t *comma = memchr(cell->bytes, ',', cell->size);
  Cell item = text_cell(cell->bytes, comma ? (size_t)(comma - cell->bytes) : cell->size);
  return kind_of_text(&item, options);
}
