/* A row of units has nothing that could be data. Its only text stands over columns that otherwise
 * hold numbers or times alone. Since ND, ERR or TRUE may stand there too, a unit must be known:
 *
 *   site,time,depth
 *   ,UTC,m
 *   north,9:05,12 */
#include "source/csv/guess/subheader.h"

#include "base/text.h"
#include "source/csv/guess/evidence.h"
#include "source/csv/guess/kind.h"
#include "source/csv/guess/vocabulary.h"

enum { ROWS_COMPARED_MAX = 100, VALUES_LEAST = 2 };

static bool column_has_only_values(const Dialect *dialect, Sample rows, size_t column,
                                   const FileOptions *options) {
  Cell cells[WEIGHED_COLUMNS_MAX];
  size_t values = 0;
  for (size_t i = 0; i < ROWS_COMPARED_MAX && rows.text < rows.end; i++) {
    Row row = split_row(dialect, rows.text, rows.end, cells, column + 1);
    rows.text = row.next;
    if (row.kind != ROW_CELLS || row.cell_count <= column) continue;
    TextKind kind = kind_of_text(&cells[column], options);
    if (kind != TEXT_MISSING && !is_number_or_time(kind)) return false;
    values += kind != TEXT_MISSING;
  }
  return values >= VALUES_LEAST;
}

static const uint8_t *pass_units(const Dialect *dialect, Sample rest, const FileOptions *options) {
  Cell cells[WEIGHED_COLUMNS_MAX];
  Row row = split_row(dialect, rest.text, rest.end, cells, WEIGHED_COLUMNS_MAX);
  if (row.kind != ROW_CELLS || row.cell_count < 2 || row.cell_count > WEIGHED_COLUMNS_MAX)
    return rest.text;
  Sample below = {.text = row.next, .end = rest.end};
  bool has_unit = false;
  for (size_t i = 0; i < row.cell_count; i++) {
    TextKind kind = kind_of_text(&cells[i], options);
    if (kind == TEXT_MISSING) continue;
    /* 12* and <5 are measures with a mark. */
    bool has_figure =
        is_digit(cells[i].bytes[0]) || (cells[i].size > 1 && cells[i].bytes[0] == '<');
    if (is_number_or_time(kind) || has_figure || is_placeholder_word(&cells[i])) return rest.text;
    if (!column_has_only_values(dialect, below, i, options)) return rest.text;
    /* A word in the first column alone may be a rare key. */
    has_unit |= i > 0 && starts_with_unit(&cells[i]);
  }
  return has_unit ? row.next : rest.text;
}

/* Markdown and the shells of databases draw a line under the header, such as ---|---. */
static const uint8_t *pass_underline(const uint8_t *line, const uint8_t *end) {
  const uint8_t *at = line;
  bool has_dashes = false;
  for (; at < end && *at && strchr("-+:|,; \t", *at); at++) has_dashes |= line_begins(at, "---");
  return has_dashes && is_line_end(*at) ? pass_line_end(at, end) : line;
}

const uint8_t *pass_subheader(const Dialect *dialect, Sample rest, const FileOptions *options) {
  if (rest.text < rest.end) rest.text = pass_units(dialect, rest, options);
  return rest.text < rest.end ? pass_underline(rest.text, rest.end) : rest.text;
}
