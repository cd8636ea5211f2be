/* Whether the quotes in tab-separated text wrap cells, as a spreadsheet writes them, or are data.
 */
#pragma once

#include "source/csv/row.h"

typedef struct {
  bool has_quoted_cell;    /* a sound one, before any lone quote */
  const uint8_t *lone_row; /* the first in which a cell opens with a quote that is data; or NULL */
} QuoteUse;

/* The text starts a row, of a table that has `width` cells in each. */
QuoteUse find_quote_use(Dialect dialect, size_t width, Sample text);
