/* Rows, one at a time. A quote is special only at the start of a cell, so `12" disc` is data. */
#include "source/csv/row.h"

#include "base/search.h"

/* The next delimiter or line end. */
ALWAYS_INLINE const uint8_t *find_cell_end(const Dialect *dialect, const uint8_t *at) {
  if (dialect->delimiter_size == 0) return find_stop(at, ' ', '\t');
  uint8_t first = (uint8_t)dialect->delimiter[0];
  for (;; at++) {
    at = find_stop(at, first, first);
    if (*at != first || line_begins(at, dialect->delimiter)) return at;
  }
}

/* The same past escapes; NULL if the last line end is escaped. MySQL writes a CR as it is, so one
 * ends a line here only before an LF. */
static const uint8_t *find_escaped_cell_end(const Dialect *dialect, const uint8_t *at,
                                            const uint8_t *end) {
  while (at < end) {
    const uint8_t *stop = find_cell_end(dialect, at), *run = stop;
    while (run > at && run[-1] == '\\') run--;
    bool is_escaped = (stop - run) % 2;
    if (!is_escaped && (*stop != '\r' || stop + 1 == end || stop[1] == '\n')) return stop;
    at = pass_line_end(stop, end);
  }
  return NULL;
}

static const uint8_t *find_closing_quote(const Dialect *dialect, const uint8_t *at,
                                         const uint8_t *end) {
  for (; dialect->escape && at < end; at++) {
    if (*at == '"' && at[1] != '"') return at;
    at += *at == '"' || *at == '\\';
  }
  if (at >= end) return NULL;
  while ((at = memchr(at, '"', (size_t)(end - at))) && at[1] == '"') at += 2;
  return at;
}

/* Returns the delimiter or line end after the cell, or NULL if its quote is never closed. */
ALWAYS_INLINE const uint8_t *read_cell(const Dialect *dialect, const uint8_t *at,
                                       const uint8_t *end, Cell *cell, Row *row) {
  while (dialect->padded && *at == ' ') at++;
  if (*at != '"' || !dialect->quote) {
    const uint8_t *stop =
        dialect->escape ? find_escaped_cell_end(dialect, at, end) : find_cell_end(dialect, at);
    if (!stop) return NULL;
    *cell = text_cell(at, (size_t)(stop - at));
    while (dialect->padded && cell->size && at[cell->size - 1] == ' ') cell->size--;
    if (stop == at) cell->type = CELL_NULL;
    if (row->kind == ROW_EMPTY && stop != at) row->kind = ROW_CELLS;
    return stop;
  }
  row->has_quotes = true;
  const uint8_t *closing = find_closing_quote(dialect, at + 1, end);
  if (!closing) return NULL;
  const uint8_t *stop = find_cell_end(dialect, closing + 1);
  *cell = text_cell(at + 1, (size_t)(closing - at - 1));
  if (row->kind == ROW_EMPTY) row->kind = ROW_CELLS;
  while (dialect->padded && closing[1] == ' ') closing++;
  if (stop != closing + 1) row->kind = ROW_TEXT_AFTER_QUOTE;
  return stop;
}

Row split_row(const Dialect *dialect, const uint8_t *text, const uint8_t *end, Cell *cells,
              size_t room) {
  Row row = {.kind = ROW_EMPTY};
  if (is_ignored_line(text, dialect->comment)) {
    row.next = next_line(text, end);
    return row;
  }
  const uint8_t *at = dialect->delimiter_size ? text : pass_blanks(text);
  for (;; at += dialect->delimiter_size) {
    Cell cell;
    at = read_cell(dialect, at, end, &cell, &row);
    if (!at) return (Row){.kind = ROW_OPEN_QUOTE, .next = end, .has_quotes = row.has_quotes};
    if (row.cell_count < room) cells[row.cell_count] = cell;
    row.cell_count++;
    if (dialect->delimiter_size == 0) at = pass_blanks(at);
    if (is_line_end(*at)) break;
  }
  row.next = pass_line_end(at, end);
  return row;
}

static uint8_t escaped_byte(uint8_t letter) {
  static const char letters[] = "bfnrtvZ0", bytes[] = "\b\f\n\r\t\v\x1a";
  const char *found = memchr(letters, letter, sizeof letters - 1);
  return found ? (uint8_t)bytes[found - letters] : letter;
}

/* Reads a formula of only string constants, such as ="a"&"b", and writes their text to `to` unless
 * that is NULL. Returns the text's size, or SIZE_MAX for anything else. */
static size_t read_constants(const uint8_t *at, const uint8_t *end, uint8_t *to) {
  size_t size = 0;
  for (uint8_t lead = '='; at < end; lead = '&') {
    if (end - at < 3 || at[0] != lead || at[1] != '"') return SIZE_MAX;
    for (at += 2;; size++) {
      if (at == end) return SIZE_MAX;
      uint8_t byte = *at++;
      if (byte == '"' && (at == end || *at != '"')) break;
      at += byte == '"';
      if (to) to[size] = byte;
    }
  }
  return size;
}

/* These two work in place, and return the text's new end. The first has no branch on the text. */
static uint8_t *undo_doubled_quotes(uint8_t *to, const uint8_t *end) {
  bool is_second = false;
  for (const uint8_t *from = to; from < end; from++) {
    uint8_t byte = *from;
    *to = byte;
    to += !is_second;
    is_second = !is_second & (byte == '"');
  }
  return to;
}

static uint8_t *undo_escapes(uint8_t *to, const uint8_t *end, bool quoted) {
  for (const uint8_t *from = to; from < end; to++) {
    uint8_t byte = *from++;
    if (byte == '"' && quoted)
      from++;
    else if (byte == '\\' && from < end)
      byte = escaped_byte(*from++);
    *to = byte;
  }
  return to;
}

size_t unescape_text(const Dialect *dialect, bool quoted, uint8_t *text, size_t size) {
  if (!dialect->escape && !quoted) return size;
  uint8_t *end = text + size, *to = dialect->escape ? text : memchr(text, '"', size);
  if (!to) return size;
  to = dialect->escape ? undo_escapes(to, end, quoted) : undo_doubled_quotes(to, end);
  if (dialect->constants && quoted && read_constants(text, to, NULL) != SIZE_MAX)
    to = text + read_constants(text, to, text);
  memset(to, ' ', (size_t)(end - to)); /* so that no line end is left to be counted twice */
  return (size_t)(to - text);
}

bool has_escaped_separator(const Dialect *dialect, const uint8_t *text, size_t size) {
  const uint8_t *end = text + size;
  uint8_t delimiter = dialect->delimiter_size ? (uint8_t)dialect->delimiter[0] : ' ';
  for (const uint8_t *at = text; at < end && (at = memchr(at, '\\', (size_t)(end - at))); at += 2)
    if (at[1] == delimiter || at[1] == '"' || is_line_end(at[1])) return true;
  return false;
}

static size_t whole_rows_forward(const Dialect *dialect, const uint8_t *text, size_t size) {
  const uint8_t *at = text, *end = text + size;
  while (at < end) {
    Row row = split_row(dialect, at, end, NULL, 0);
    if (row.kind == ROW_OPEN_QUOTE) break;
    at = row.next;
  }
  return (size_t)(at - text);
}

/* Whether a line end is quoted can be told from the quotes just before it. An even run of quotes
 * changes nothing. An odd run after a delimiter or line end opens or closes a cell, so it flips the
 * state. Any other odd run closes a cell or is data: either way, what follows it is unquoted. */
static size_t whole_rows_backward(uint8_t delimiter, const uint8_t *text, size_t size) {
  size_t last_line[2] = {0, 0}; /* by the parity of the flips between here and there */
  bool parity = false;
  while (size) {
    if (text[size - 1] != '"') {
      if (!last_line[parity] && is_line_end(text[size - 1])) last_line[parity] = size;
      size--;
      if (!last_line[parity]) continue;
      const uint8_t *quote = find_last_byte(text, size, '"');
      size = quote ? (size_t)(quote + 1 - text) : 0;
      continue;
    }
    size_t run = 0;
    for (; size && text[size - 1] == '"'; size--) run++;
    if (run % 2 == 0) continue;
    if (!size || text[size - 1] == delimiter || is_line_end(text[size - 1]))
      parity = !parity;
    else if (last_line[parity])
      break;
    else
      last_line[!parity] = 0;
  }
  return last_line[parity];
}

size_t whole_rows_size(const Dialect *dialect, const uint8_t *text, size_t size) {
  size = whole_lines_size(text, size);
  if (dialect->escape) {
    while (size && text[size - 1] != '\n') size--;
    if (has_escaped_separator(dialect, text, size) || memchr(text, '\r', size))
      return whole_rows_forward(dialect, text, size);
  }
  if (!dialect->quote || !memchr(text, '"', size)) return size;
  if (dialect->comment || !has_plain_delimiter(dialect))
    return whole_rows_forward(dialect, text, size);
  return whole_rows_backward((uint8_t)dialect->delimiter[0], text, size);
}
