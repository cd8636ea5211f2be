/* A quote that opens a cell is data if it is not closed at the end of a cell, or if closing it
 * would spoil rows that are sound as they stand. So these stay two rows, with | for a tab:
 *
 *   a|"big
 *   b|12"
 *
 * Only rows with such a quote are split, so text without any costs one memchr. */
#include "source/csv/guess/quotes.h"

enum { QUOTED_LINES_BYTES_MAX = 256 * KB }; /* how far a closing quote is looked for */

static bool spoils_sound_rows(Dialect dialect, size_t width, const uint8_t *start, const Row *row) {
  if (row->cell_count == width && next_line(start, row->next) == row->next) return false;
  size_t line_count = 0, sound_count = 0;
  dialect.quote = false;
  for (Row line = {.next = start}; line.next < row->next;) {
    line = split_row(&dialect, line.next, row->next, NULL, 0);
    line_count += line.kind == ROW_CELLS;
    sound_count += line.kind == ROW_CELLS && line.cell_count == width;
  }
  return row->cell_count == width ? sound_count == line_count : sound_count > 0;
}

static bool has_lone_opening(Dialect dialect, size_t width, const uint8_t *start, const Row *row) {
  if (row->kind != ROW_CELLS) return true;
  if (row->next - start > QUOTED_LINES_BYTES_MAX && next_line(start, row->next) != row->next)
    return true;
  return spoils_sound_rows(dialect, width, start, row);
}

QuoteUse find_quote_use(Dialect dialect, size_t width, Sample text) {
  QuoteUse use = {0};
  dialect.quote = true;
  for (const uint8_t *at = text.text; (at = memchr(at, '"', (size_t)(text.end - at)));) {
    const uint8_t *start = at++;
    if (start[-1] != '\t' && !is_line_end(start[-1])) continue;
    while (!is_line_end(start[-1])) start--;
    Row row = split_row(&dialect, start, text.end, NULL, 0);
    at = row.next;
    bool may_close = !text.is_last && text.end - start <= QUOTED_LINES_BYTES_MAX;
    if (row.kind == ROW_EMPTY || (row.kind == ROW_OPEN_QUOTE && may_close)) continue;
    if (has_lone_opening(dialect, width, start, &row)) {
      use.lone_row = start;
      break;
    }
    use.has_quoted_cell = true;
  }
  return use;
}
