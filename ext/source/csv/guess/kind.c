/* A cell is a number or a time if any convention reads it as one. */
#include "source/csv/guess/kind.h"

#include "source/csv/convention.h"

TextKind kind_of_text(const Cell *cell, const FileOptions *options) {
  unsigned clues = 0;
  uint8_t plain[RESPELLED_MAX];
  CellKind kind = cell_kind(cell, options, &clues);
  if (kind == KIND_MISSING) return TEXT_MISSING;
  if (kind != KIND_VALUE) return kind == KIND_WORD ? TEXT_WORD : TEXT_OTHER;
  bool is_time = is_iso_date(cell) || read_spelled_date(cell, DATES_MDY, false, plain).size;
  return is_time ? TEXT_TIME : TEXT_NUMBER;
}
