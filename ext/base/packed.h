/* Cells laid end to end as bytes: the form in which rows wait in buffers and spools. */
#ifndef SECSORT_BASE_PACKED_H
#define SECSORT_BASE_PACKED_H

#include "base/memory.h"

/* A cell's first byte is the size of a short TEXT, or PACKED_TYPE plus its type. */
enum { PACKED_TYPE = 248, PACKED_OVERHEAD = 9 };

/* Writes at most PACKED_OVERHEAD + cell->size bytes, and returns their end. */
ALWAYS_INLINE uint8_t *pack_cell(uint8_t *to, const Cell *cell) {
  if (cell->type == CELL_TEXT && cell->size < PACKED_TYPE) {
    *to++ = (uint8_t)cell->size;
  } else {
    *to++ = (uint8_t)(PACKED_TYPE + cell->type);
    if (cell->type == CELL_NULL) return to;
    if (cell->type < CELL_TEXT) {
      store64(to, (uint64_t)cell->integer);
      return to + 8;
    }
    store32(to, cell->size);
    to += 4;
  }
  memcpy(to, cell->bytes, cell->size);
  return to + cell->size;
}

/* The cell borrows its bytes from `from`. Returns the start of the next. */
ALWAYS_INLINE const uint8_t *unpack_cell(const uint8_t *from, Cell *cell) {
  unsigned first = *from++;
  if (first < PACKED_TYPE) {
    *cell = text_cell(from, first);
    return from + first;
  }
  *cell = (Cell){.type = (CellType)(first - PACKED_TYPE)};
  if (cell->type == CELL_NULL) return from;
  if (cell->type < CELL_TEXT) {
    cell->integer = (int64_t)load64(from);
    return from + 8;
  }
  cell->size = load32(from);
  cell->bytes = from + 4;
  return cell->bytes + cell->size;
}

static inline bool pack_cells(Context *context, Buffer *to, const Cell *cells, size_t cell_count) {
  for (size_t i = 0; i < cell_count; i++) {
    if (!buffer_reserve(context, to, PACKED_OVERHEAD + (size_t)cells[i].size)) return false;
    buffer_end_at(to, pack_cell(buffer_end(to), &cells[i]));
  }
  return true;
}

static inline const uint8_t *unpack_cells(const uint8_t *from, Cell *cells, size_t cell_count) {
  for (size_t i = 0; i < cell_count; i++) from = unpack_cell(from, &cells[i]);
  return from;
}

#endif
