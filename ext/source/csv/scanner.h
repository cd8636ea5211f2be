/* Finds the delimiters and line ends in a window of text, 64 bytes at a time. */
#pragma once

#include "base/simd/masks.h"
#include "source/csv/row.h"

enum { WINDOW_BYTES = 8192 }; /* with its index and its cells, it stays in the first-level cache */

/* Cell i of a window runs from starts[i] up to the separator at starts[i + 1] - 1. A separator is
 * an unquoted delimiter, CR or LF. */
typedef struct {
  size_t separator_count;
  size_t line_end_count; /* of the separators, those that are CR or LF */
  size_t escaped_count;
  bool has_quotes, has_backslashes, has_quoted_lines;
  bool unsound; /* it has something that only split_row reads rightly */
  uint16_t starts[1 + WINDOW_BYTES + MASK_BYTES];
  uint16_t
      escaped[WINDOW_BYTES / 4]; /* the cells with a doubled quote; each takes 5 bytes or more */
} WindowIndex;

/* `text` starts a row, and SLACK follows it. The delimiter is one byte, or blanks. */
void scan_window(const Dialect *dialect, const uint8_t *text, size_t size, WindowIndex *index);
