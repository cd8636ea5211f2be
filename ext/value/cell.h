/* One SQL value, as every stage passes it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  CELL_NULL,
  CELL_INTEGER,
  CELL_REAL,
  CELL_TEXT,
  CELL_BLOB,
  CELL_JSON /* only an item of secsort_group: it sorts as its text, and nests in a JSON list */
} CellType;

typedef struct {
  union {
    const uint8_t *bytes; /* TEXT (UTF-8) and BLOB: borrowed, not terminated, never NULL */
    int64_t integer;
    double real; /* never NaN */
  };
  uint32_t size; /* of `bytes`; 0 for the other types */
  CellType type;
} Cell;

static inline Cell text_cell(const void *bytes, uint64_t size) {
  return (Cell){.bytes = bytes, .size = (uint32_t)size, .type = CELL_TEXT};
}

/* Its bytes, or if it has none, some that may be read in their place. A column with gaps would
 * defeat a branch, so this has none. */
static inline const uint8_t *readable_bytes(const Cell *cell) {
  static const uint8_t zeros[16];
  const uint8_t *const choices[] = {zeros, cell->bytes};
  return choices[cell->size != 0];
}

/* NULL or empty text. */
static inline bool is_empty_cell(const Cell *cell) {
  return cell->type == CELL_NULL || (cell->type == CELL_TEXT && !cell->size);
}

static inline bool sorts_as_text(const Cell *cell) {
  return cell->type == CELL_TEXT || cell->type == CELL_JSON;
}

/* Whether an INTEGER could equal it. */
static inline bool is_whole_real(double real) {
  return real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real;
}
