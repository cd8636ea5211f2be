/* The rows in a copy of one of a table's leaf pages: https://sqlite.org/fileformat2.html.
 *
 * Nothing here calls SQLite, so any thread may. No byte of a page is trusted, and each page is
 * followed by another or by SLACK. */
#pragma once

#include "source/row_feed.h"

enum { NO_COLUMN = -1 };

/* One of the fields that the table stores for each row. */
typedef struct {
  int column;       /* of the batch, or NO_COLUMN */
  bool is_real;     /* SQLite stores its whole numbers as INTEGERs */
  bool has_default; /* which a row that is older than the column stands for */
} StoredField;

typedef struct {
  Context *context;
  size_t page_size;
  Buffer fields; /* a StoredField for each, up to the last that is wanted */
  int rowid_column;
  bool has_defaults;
  _Atomic bool is_malformed; /* read_leaf_pages failed for that reason */
} LeafFormat;

enum { PAGE_OF_CHILDREN = 5, PAGE_OF_ROWS = 13 }; /* the first byte of a table's page */

ALWAYS_INLINE size_t load_big16(const uint8_t *from) { return (size_t)from[0] << 8 | from[1]; }

/* Its rows, or all but the last of its children. */
static inline size_t page_cell_count(const uint8_t *page) { return load_big16(page + 3); }

/* SQLite refuses a page with no cell, or with more than would fit at six bytes each. */
static inline bool cell_count_is_sound(const uint8_t *page, size_t page_size) {
  return page_cell_count(page) - 1 < (page_size - 8) / 6;
}

/* Whether it is a leaf, and holds all the wanted cells of its rows. A long cell goes on in other
 * pages, and only SQLite knows a default. `scratch` has room for one row. */
bool leaf_is_complete(const LeafFormat *format, const uint8_t *page, Cell *scratch);

void leaf_drop_first_rows(uint8_t *page, size_t row_count);

/* A BlockReader for complete pages that lie end to end. `self` is their LeafFormat. */
bool read_leaf_pages(void *self, BlockPosition *position, BatchBuilder *builder, size_t row_count);
