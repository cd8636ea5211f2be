/* Cells and line numbers come straight from the scanner's index, with no branch on the text. */
#include "source/csv/regular_rows.h"

#include "base/simd/words.h"

/* The second word of a cell: its size, and TEXT unless that is 0. It also takes vectors. */
#define SIZE_AND_TYPE(size) ((size) | (-(size) & (uint64_t)CELL_TEXT << 32))
_Static_assert(offsetof(Cell, size) == 8 && offsetof(Cell, type) == 12 && CELL_NULL == 0,
               "cells are written as two words");

ALWAYS_INLINE void fill_column(const RegularRows *rows, size_t position, Cell *cells,
                               bool has_quotes) {
  const uint8_t *window = rows->window;
  const uint16_t *starts = rows->starts + position;
  size_t stride = rows->stride, row_count = rows->row_count, row = 0;
  /* Without AVX2, compilers pass these lanes through memory, which is slower than no vectors. */
  size_t vector_rows = cpu_has_avx2() ? row_count : 0;
  for (; row + 4 <= vector_rows; row += 4, starts += 4 * stride) {
    /* A cell's start and the next one's come in one load. In this order, no lane has to cross. */
    const uint16_t *a = starts, *b = starts + 2 * stride, *c = starts + stride, *d = b + stride;
    Words ends = {load32(a), load32(b), load32(c), load32(d)};
    Words start = ends & 0xFFFF, size = (ends >> 16) - start - 1, quoted = {0};
    if (has_quotes) {
      Words leads = {load64(window + *a), load64(window + *b), load64(window + *c),
                     load64(window + *d)};
      quoted = (((leads & 0xFF) ^ '"') - 1) >> 63;
    }
    Words first = start + (uintptr_t)window + quoted, second = SIZE_AND_TYPE(size) - 2 * quoted;
    store_words(cells + row, (Words){first[0], second[0], first[2], second[2]});
    store_words(cells + row + 2, (Words){first[1], second[1], first[3], second[3]});
  }
  for (; row < row_count; row++, starts += stride) {
    uint64_t size = (uint64_t)starts[1] - starts[0] - 1;
    uint64_t quoted = has_quotes & (window[*starts] == '"');
    cells[row].bytes = window + *starts + quoted;
    store64((uint8_t *)&cells[row] + 8, SIZE_AND_TYPE(size) - 2 * quoted);
  }
}

/* The line ends in a window, kept so that those before any byte can be counted without a branch. */
typedef struct {
  uint64_t masks[WINDOW_BYTES / MASK_BYTES];
  uint16_t before[WINDOW_BYTES / MASK_BYTES]; /* each block */
} LineEnds;

ALWAYS_INLINE uint32_t lines_before(const LineEnds *ends, size_t offset) {
  uint64_t earlier = ends->masks[offset / MASK_BYTES] & bit_mask(offset % MASK_BYTES);
  return ends->before[offset / MASK_BYTES] + (uint32_t)__builtin_popcountll(earlier);
}

/* For rows whose cells may hold line ends. */
WITH_MASKS(size_t, number_rows, (const RegularRows *rows, uint32_t first_line, uint32_t *lines),
           (rows, first_line, lines)) {
  const uint16_t *starts = rows->starts;
  size_t first = starts[0], size = starts[rows->row_count * rows->stride] - first, line_count = 0;
  LineEnds ends = {0};
  for (size_t at = 0; at < size; at += MASK_BYTES) {
    uint64_t mask = line_end_mask(masks, rows->window + first + at, size - at);
    ends.masks[at / MASK_BYTES] = mask;
    ends.before[at / MASK_BYTES] = (uint16_t)line_count;
    line_count += (size_t)__builtin_popcountll(mask);
  }
  for (size_t row = 0; row < rows->row_count; row++)
    lines[row] = first_line + lines_before(&ends, starts[row * rows->stride] - first);
  return line_count;
}

VECTORISED(size_t, fill_rows,
           (const RegularRows *rows, const uint32_t *sources, const Parser *parser),
           (rows, sources, parser)) {
  for (size_t i = 0; i < parser->builder.column_count; i++) {
    Cell *cells = builder_cells(&parser->builder, i) + parser->row_count;
    if (rows->index->has_quotes)
      fill_column(rows, sources[i], cells, true);
    else
      fill_column(rows, sources[i], cells, false);
  }
  uint32_t *lines = parser->row_lines + parser->row_count, line = (uint32_t)parser->line_count;
  if (rows->index->has_quoted_lines) return number_rows(rows, line, lines);
  size_t row_count = rows->row_count;
  Halves eight = line + (Halves){0, 1, 2, 3, 4, 5, 6, 7};
  for (size_t i = 0; i < row_count; i += 8, eight += 8) store_words(lines + i, (Words)eight);
  return row_count;
}

size_t fill_regular_rows(const RegularRows *rows, const uint32_t *sources, const Parser *parser) {
  return fill_rows(rows, sources, parser);
}
