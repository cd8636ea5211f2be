/* The grammar of a row, for any dialect. The scanner hands over whatever is not a regular row. */
#ifndef SECSORT_SOURCE_CSV_ROW_H
#define SECSORT_SOURCE_CSV_ROW_H

#include "base/bytes.h"
#include "value/cell.h"

enum { ROW_MEGABYTES_MAX = 64, ROW_BYTES_MAX = ROW_MEGABYTES_MAX << 20, ROW_CELLS_MAX = 100000 };
#define ROW_TOO_LONG "the row is longer than %d MB, or a quote in it is never closed"

typedef struct {
  const char *delimiter;
  size_t delimiter_size; /* 0 for runs of blanks */
  const char *comment;
  size_t comment_size; /* 0 for none */
  bool quote;
  bool padded; /* spaces around a cell are not part of it */
} Dialect;

/* Whether the bytes that part cells are only those of one fixed delimiter of one byte. */
static inline bool has_plain_delimiter(const Dialect *dialect) {
  return dialect->delimiter_size == 1 && !dialect->padded;
}

typedef enum {
  ROW_CELLS,
  ROW_EMPTY, /* also a comment, or only delimiters */
  ROW_TEXT_AFTER_QUOTE,
  ROW_OPEN_QUOTE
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

/* Turns each doubled quote into one, and returns the new size. */
size_t unescape_quotes(uint8_t *text, size_t size);

/* Bytes up to the last line end; to the last one that ends a row. A final CR is not taken as one,
 * since its LF may be yet to come. `text` starts a row. */
size_t whole_lines_size(const uint8_t *text, size_t size);
size_t whole_rows_size(const Dialect *dialect, const uint8_t *text, size_t size);

const uint8_t *next_line(const uint8_t *text, const uint8_t *end);
uint64_t count_lines(const uint8_t *text, const uint8_t *end);

ALWAYS_INLINE bool is_line_end(int byte) { return byte == '\n' || byte == '\r'; }

ALWAYS_INLINE const uint8_t *pass_blanks(const uint8_t *at) {
  while (*at == ' ' || *at == '\t') at++;
  return at;
}

#endif
