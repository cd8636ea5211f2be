/* The list of a few rows, sorted as cells. Records and their sort would cost more to set up than
 * such a list does to make. */
#pragma once

#include "record/shape.h"
#include "reduce/list.h"

enum { FEW_ROWS_MAX = 32, FEW_CELLS_MAX = 4 * FEW_ROWS_MAX };

/* The shape has one value column and no key. */
typedef struct {
  Context *context;
  const Shape *shape;
  const Listing *listing;
  Cell cells[FEW_CELLS_MAX];
  Value values[FEW_CELLS_MAX]; /* of the cells that sort by them */
  uint8_t rows[FEW_ROWS_MAX];  /* the first cell of each that is listed */
  size_t row_count;
} FewRows;

/* Takes rows that pack_cells laid end to end, with SLACK after them. False if their order needs
 * more than comparing cells: an order term that mixes kinds, or text that may be read in more than
 * one way. */
bool few_rows_take(FewRows *few, const uint8_t *packed, size_t row_count);

/* Sorts them, and appends their items. Leaves the count of those in `row_count`. */
bool few_rows_list(FewRows *few, const ListStyle *style, Buffer *list);
