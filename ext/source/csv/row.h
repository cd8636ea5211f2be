/* The grammar of a row, for any dialect. The scanner hands over whatever is not a regular row. */
#pragma once

#include "source/io/lines.h"
#include "value/cell.h"

enum { ROW_CELLS_MAX = 100000 };

typedef struct {
  const char *delimiter;
  size_t delimiter_size; /* 0 for runs of blanks */
  const char *comment;   /* NULL for none */
  bool quote;
  bool escape;    /* a backslash makes data of the next character, as in MySQL and PostgreSQL */
  bool padded;    /* spaces around a cell are not part of it */
  bool constants; /* a quoted cell such as ="007" is that text, as a spreadsheet would show it */
} Dialect;

/* Whether the bytes that part cells are only those of one fixed delimiter of one byte. */
static inline bool has_plain_delimiter(const Dialect *dialect) {
  return dialect->delimiter_size == 1 && !dialect->padded;
}

typedef enum {
  ROW_CELLS,
  ROW_EMPTY, /* also a comment, or only delimiters */
  ROW_TEXT_AFTER_QUOTE,
  ROW_OPEN_QUOTE /* or its last line end is escaped */
} RowKind;

typedef struct {
  RowKind kind;
  size_t cell_count;
  const uint8_t *next; /* past its line end */
  bool has_quotes;     /* some cell is quoted */
} Row;

/* Reads the row at `text`, and stores the first `room` of its cells. A quoted cell comes without
 * its outer quotes but still escaped, and an unquoted empty one is NULL. All the text that these
 * functions take is followed by SLACK, and here a line end comes just before `end`. */
Row split_row(const Dialect *dialect, const uint8_t *text, const uint8_t *end, Cell *cells,
              size_t room);

/* A line end stands before all text, so any cell can look back. */
ALWAYS_INLINE bool is_quoted_cell(const Cell *cell) { return cell->bytes[-1] == '"'; }

/* Undoes a cell's doubled quotes and backslash escapes in place, and returns its new size. */
size_t unescape_text(const Dialect *dialect, bool quoted, uint8_t *text, size_t size);

/* Whether a backslash stands before a delimiter, quote or line end. Only then does it move the
 * bounds of a cell. */
bool has_escaped_separator(const Dialect *dialect, const uint8_t *text, size_t size);

/* Bytes up to the last line end that ends a row. `text` starts a row. */
size_t whole_rows_size(const Dialect *dialect, const uint8_t *text, size_t size);
