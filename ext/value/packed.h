/* Cells laid end to end as bytes: the form in which rows wait in buffers and spools. */
#pragma once

#include "base/hash.h"
#include "base/memory.h"
#include "value/cell.h"

/* A cell's first byte is the size of a short TEXT, or PACKED_TYPE plus its type. */
enum { PACKED_TYPE = 248, PACKED_LONG_HEADER = 5, PACKED_OVERHEAD = 9 };

/* Writes at most PACKED_OVERHEAD + cell->size bytes, and returns their end. */
ALWAYS_INLINE uint8_t *pack_cell(uint8_t *to, const Cell *cell) {
  Cell copy = {.integer = cell->integer, .size = cell->size, .type = cell->type};
  if (copy.type == CELL_TEXT && copy.size < PACKED_TYPE) {
    *to++ = (uint8_t)copy.size;
  } else {
    *to++ = (uint8_t)(PACKED_TYPE + copy.type);
    if (copy.type == CELL_NULL) return to;
    if (copy.type < CELL_TEXT) {
      store64(to, (uint64_t)copy.integer);
      return to + 8;
    }
    store32(to, copy.size);
    to += 4;
  }
  copy_exactly(to, copy.bytes, copy.size);
  return to + copy.size;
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

ALWAYS_INLINE bool pack_cells(Context *context, Buffer *to, const Cell *cells, size_t cell_count) {
  size_t room = cell_count * PACKED_OVERHEAD;
  for (size_t i = 0; i < cell_count; i++) room += cells[i].size;
  if (!buffer_reserve(context, to, room)) return false;
  uint8_t *end = buffer_end(to);
  for (size_t i = 0; i < cell_count; i++) end = pack_cell(end, &cells[i]);
  buffer_end_at(to, end);
  return true;
}

static inline const uint8_t *unpack_cells(const uint8_t *from, Cell *cells, size_t cell_count) {
  for (size_t i = 0; i < cell_count; i++) from = unpack_cell(from, &cells[i]);
  return from;
}

/* Equal just for cells of the same types and bytes. */
static inline uint64_t hash_cells(const Cell *cells, size_t cell_count, uint64_t hash) {
  for (const Cell *cell = cells; cell < cells + cell_count; cell++) {
    int64_t bits = cell->type == CELL_NULL ? 0 : cell->integer;
    hash = cell->type >= CELL_TEXT ? hash_bytes(cell->bytes, cell->size, hash + cell->type)
                                   : hash_bytes(&bits, sizeof bits, hash + cell->type);
  }
  return hash;
}
