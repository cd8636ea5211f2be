/* One allocation holds the texts of all the rows. */
#include "expr/concatenate.h"

#include "base/simd/vector.h"
#include "value/real.h"

static size_t room_for_texts(const Operand *operand, Rows rows) {
  size_t room = 0;
  for (size_t i = 0; i < rows.count; i++) {
    const Cell *cell = operand_cell(operand, rows.at[i]);
    room += is_stored_number(cell) ? NUMBER_TEXT_MAX : cell->size;
  }
  return room;
}

ALWAYS_INLINE uint8_t *append_as_text(const Host *host, uint8_t *end, const Cell *cell) {
  if (LIKELY(!is_stored_number(cell))) return copy_short(end, cell->bytes, cell->size);
  uint8_t digits[NUMBER_TEXT_MAX];
  Cell text = cell_as_text(host, cell, digits);
  memcpy(end, text.bytes, text.size);
  return end + text.size;
}

bool concatenate_rows(Context *context, Arena *texts, const Operand halves[2], Rows rows,
                      Cell *results) {
  size_t room = room_for_texts(&halves[0], rows) + room_for_texts(&halves[1], rows);
  /* Copying in whole vectors writes past the last text. */
  uint8_t *end = arena_zeroed(context, texts, room + sizeof(Bytes16));
  if (!end) return false;
  for (size_t i = 0; i < rows.count; i++) {
    size_t row = rows.at[i];
    const Cell *left = operand_cell(&halves[0], row), *right = operand_cell(&halves[1], row);
    results[row] = (Cell){.type = CELL_NULL};
    if (left->type == CELL_NULL || right->type == CELL_NULL) continue;
    const uint8_t *start = end;
    end = append_as_text(context->host, end, left);
    end = append_as_text(context->host, end, right);
    if ((size_t)(end - start) > context->host->max_length)
      return fail_as(context, STATUS_TOO_BIG, "|| makes a text longer than SQLite's limit");
    results[row] = text_cell(start, (size_t)(end - start));
  }
  return true;
}
