/* Turns rows that all have the same count of separators into a batch's cells, a column at a time.
 */
#pragma once

#include "source/csv/scanner.h"
#include "source/format.h"

typedef struct {
  const uint8_t *window;
  const WindowIndex *index;
  const uint16_t *starts; /* in the index, at the first row */
  size_t stride;          /* separators in each row */
  size_t row_count;
} RegularRows;

/* Writes their cells and lines after the parser's own, but does not count them in. `sources` has
 * each column's position in the row. Cells lose their outer quotes, and keep their escapes. Returns
 * how many lines the rows have. */
size_t fill_regular_rows(const RegularRows *rows, const uint32_t *sources, const Parser *parser);
