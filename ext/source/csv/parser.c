/* Nearly all rows are regular: the right number of cells, and the same line end as their
 * neighbours. Their cells come straight from the scanner's index, a column at a time, without a
 * branch on the text. Any other row goes to split_row. */
#include "source/csv/parser.h"

#include "base/search.h"
#include "source/csv/guess/footer.h"
#include "source/csv/regular_rows.h"

enum { WINDOWS_BETWEEN_CHECKS = 16 }; /* on the caller's thread, a check is a system call */

typedef struct {
  Parser *parser;
  const Layout *layout;
  Dialect dialect;
  const uint32_t *sources;
  HeaderLine header;
  const uint8_t *at, *end; /* the text that is left */
  bool stopped;
  /* The window */
  const uint8_t *window;
  size_t ending;       /* bytes in a regular line end: 1 for LF, 2 for CRLF */
  size_t stride;       /* separators in a regular row */
  size_t escaped_done; /* of the index's escaped cells, those that the rows have passed */
  WindowIndex index;
} Parse;

/* For rows that have been filled and numbered, since an escape may stand for a line end. */
static void unescape_rows(const Parse *parse, size_t first_row, size_t row_count) {
  const Dialect *dialect = &parse->dialect;
  const Parser *parser = parse->parser;
  for (size_t i = 0; i < parser->builder.column_count; i++) {
    Cell *cells = builder_cells(&parser->builder, i) + parser->row_count + first_row;
    for (Cell *cell = cells; cell < cells + row_count; cell++) {
      bool quoted = is_quoted_cell(cell);
      if (dialect->escape && !quoted && cell->size == 2 && memcmp(cell->bytes, "\\N", 2) == 0)
        *cell = (Cell){.bytes = cell->bytes, .type = CELL_NULL};
      else
        cell->size = (uint32_t)unescape_text(dialect, quoted, (uint8_t *)cell->bytes, cell->size);
    }
  }
}

/* Takes in rows whose cells and lines are in the batch. */
static void add_rows(Parse *parse, size_t row_count, uint64_t line_count, const uint8_t *next) {
  Parser *parser = parse->parser;
  parser->row_count += row_count;
  parser->line_count += line_count;
  parse->at = next;
  if (parser->row_count == parser->builder.capacity && !deliver_batch(parser))
    parse->stopped = true;
}

/* ---- A header that comes again, where files were joined */

/* Among rows of only text it may be data, so it is not dropped unasked. */
static void pass_repeated_header(Parse *parse) {
  Parser *parser = parse->parser;
  if (!parse->layout->header_is_unlike_data) {
    parse->stopped = !parser->input->options->skip_bad_rows;
    parser->bad_rows++;
  }
  if (parse->stopped)
    set_fault(&parser->fault, "the row repeats the header: give bad_rows=skip to drop such rows, "
                              "or header=no and skip=1 to keep them");
  else
    add_rows(parse, 0, 1, next_line(parse->at, parse->end));
}

/* ---- Odd rows */

static void describe_width(const Layout *layout, const uint8_t *row, size_t cell_count,
                           Fault *fault) {
  const Dialect *dialect = &layout->dialect;
  bool tabs = strcmp(dialect->delimiter, "\t") == 0, named = tabs || !dialect->delimiter_size;
  const char *remedy =
      cell_count < layout->width ? "bad_rows=pad or bad_rows=skip" : "bad_rows=skip";
  if (*row == '#') remedy = "comment='#'";
  set_fault(fault,
            "%zu cell%s where %zu %s expected, split at %s%s%s: correct the row, or give %s. If "
            "the row is sound, see delimiter=, quote, skip=, comment= and input=",
            cell_count, cell_count == 1 ? "" : "s", layout->width,
            layout->width == 1 ? "is" : "are", named ? "" : "'",
            named ? (tabs ? "tabs" : "blanks") : dialect->delimiter, named ? "" : "'", remedy);
}

/* An unmatched quote may have swallowed good rows, so bad_rows=skip does not pass over it. */
static void refuse_row(Parse *parse, const Row *row, uint64_t lines) {
  Parser *parser = parse->parser;
  bool misquoted = row->kind == ROW_TEXT_AFTER_QUOTE;
  if (row->next - parse->at > ROW_BYTES_MAX)
    set_fault(&parser->fault, ROW_TOO_LONG, ROW_MEGABYTES_MAX);
  else if (row->kind == ROW_OPEN_QUOTE && !row->has_quotes)
    set_fault(&parser->fault, "the last line ends with a backslash, so the file may be cut short");
  else if (row->kind == ROW_OPEN_QUOTE || (misquoted && lines > 1))
    set_fault(&parser->fault, "a quote opens a cell and is not closed at its end: close it, or "
                              "give quote=no");
  else if (parser->input->options->skip_bad_rows)
    parser->bad_rows++;
  else if (misquoted)
    set_fault(&parser->fault, "text follows a closing quote: double the quotes inside a quoted "
                              "cell, or give escape=backslash or quote=no");
  else if (row->cell_count > parse->layout->width && row->cell_count <= parse->layout->usual_width)
    set_fault(&parser->fault,
              "the row has a value past column %zu, where the first rows have none: "
              "correct it, or name every column in columns=",
              parse->layout->width);
  else
    describe_width(parse->layout, parse->at, row->cell_count, &parser->fault);
  parse->stopped = has_fault(&parser->fault);
}

/* Whether the row has the table's width, once it is padded or rid of empty last cells. */
static bool fit_row(const Parse *parse, Cell *cells, size_t cell_count) {
  static const uint8_t nothing[1 + SLACK];
  const Layout *layout = parse->layout;
  if (cell_count > (layout->may_trail ? layout->usual_width + 1 : layout->width)) return false;
  for (size_t i = layout->width; i < cell_count; i++)
    if (cells[i].size) return false;
  if (cell_count < layout->width && !parse->parser->input->options->pad_short_rows) return false;
  while (cell_count < layout->width) cells[cell_count++] = (Cell){.bytes = nothing + 1};
  return true;
}

static void parse_odd_row(Parse *parse) {
  Parser *parser = parse->parser;
  if (repeats_header(&parse->header, parse->at)) {
    pass_repeated_header(parse);
    return;
  }
  Cell *cells = ITEMS(parser->scratch, Cell);
  Row row =
      split_row(&parse->dialect, parse->at, parse->end, cells, parse->layout->usual_width + 1);
  bool has_escapes = row.has_quotes || parse->dialect.escape;
  uint64_t lines = has_escapes ? count_lines(parse->at, row.next) : 1;
  bool sound = row.kind == ROW_CELLS && row.next - parse->at <= ROW_BYTES_MAX &&
               fit_row(parse, cells, row.cell_count);
  if (sound) {
    for (size_t i = 0; i < parser->builder.column_count; i++)
      builder_cells(&parser->builder, i)[parser->row_count] = cells[parse->sources[i]];
    parser->row_lines[parser->row_count] = (uint32_t)parser->line_count;
    if (has_escapes) unescape_rows(parse, 0, 1);
  } else if (row.kind != ROW_EMPTY) {
    refuse_row(parse, &row, lines);
  }
  if (!parse->stopped) add_rows(parse, sound, lines, row.next);
}

/* ---- Regular rows. `starts` points into the index, at the start of a row. */

static bool is_empty_row(const Parse *parse, const uint16_t *starts) {
  size_t width = parse->layout->usual_width;
  return (size_t)(starts[width] - starts[0]) == width ||
         is_line_end(*pass_blanks(parse->window + starts[0]));
}

/* How many of the next `most` rows have a regular line end after their last cell, and are neither
 * empty nor the header. A row can be empty only if its first byte is a blank or a delimiter. */
ALWAYS_INLINE size_t count_well_ended(const Parse *parse, const uint16_t *starts, size_t most,
                                      HeaderForms forms) {
  const Layout *layout = parse->layout;
  uint32_t mask = parse->ending == 1 ? 0xff : 0xffff;
  uint32_t ending = parse->ending == 1 ? '\n' : '\r' | '\n' << 8;
  uint8_t delimiter = (uint8_t)parse->dialect.delimiter[0];
  const uint16_t *ends = starts + layout->usual_width;
  const uint8_t *tails = parse->window - 1;
  size_t stride = parse->stride;
  /* Where rows end with a delimiter, one that has a cell after it is not regular. */
  size_t extra = layout->usual_width - layout->width;
  for (size_t rows = 0; extra && rows < most; rows++)
    if ((size_t)(ends[rows * stride] - starts[rows * stride + layout->width]) != extra) most = rows;
#pragma GCC unroll 4
  for (size_t rows = 0; rows < most; rows++, starts += stride, ends += stride) {
    const uint8_t *line = parse->window + *starts;
    if (forms && UNLIKELY(may_repeat_header(&parse->header, line, forms)) &&
        repeats_header(&parse->header, line))
      return rows;
    if (UNLIKELY((load32(tails + *ends) & mask) != ending)) return rows;
    if (UNLIKELY(*line <= ' ' || *line == delimiter) && is_empty_row(parse, starts)) return rows;
  }
  return most;
}

/* The checks that counting line ends spares most windows. */
static bool is_regular_inside(const Parse *parse, const uint16_t *starts) {
  const Layout *layout = parse->layout;
  const Dialect *dialect = &parse->dialect;
  if (dialect->comment && parse->window[starts[0]] == (uint8_t)dialect->comment[0]) return false;
  bool odd = false;
  for (size_t i = 1; i < layout->usual_width; i++) odd |= is_line_end(parse->window[starts[i] - 1]);
  if (!dialect->delimiter_size)
    for (size_t i = 0; i < layout->usual_width; i++) odd |= starts[i + 1] - starts[i] == 1;
  return !odd;
}

static size_t count_regular(const Parse *parse, const uint16_t *starts, const uint16_t *last) {
  HeaderForms forms = parse->header.text ? HEADER_BARE_OR_QUOTED : HEADER_NONE;
  size_t rows = 0;
  for (const uint16_t *row = starts; (size_t)(last - row) >= parse->stride;
       row += parse->stride, rows++)
    if (!is_regular_inside(parse, row) || !count_well_ended(parse, row, 1, forms)) break;
  return rows;
}

/* If each row ends where it should and the window has no other line end, all of it is regular. */
static size_t count_if_all_regular(const Parse *parse) {
  const Dialect *dialect = &parse->dialect;
  const WindowIndex *index = &parse->index;
  size_t rows = index->line_end_count / parse->ending;
  if (dialect->comment || !dialect->delimiter_size || index->line_end_count % parse->ending ||
      rows * parse->stride > index->separator_count)
    return 0;
  size_t well_ended;
  if (!parse->header.text)
    well_ended = count_well_ended(parse, index->starts, rows, HEADER_NONE);
  else if (!(parse->parser->contents & MAY_HOLD_QUOTES))
    well_ended = count_well_ended(parse, index->starts, rows, HEADER_BARE);
  else
    well_ended = count_well_ended(parse, index->starts, rows, HEADER_BARE_OR_QUOTED);
  return well_ended == rows ? rows : 0;
}

/* Usually few rows have a doubled quote, and the index says which. */
static void unescape_listed_rows(Parse *parse, const uint16_t *starts, size_t row_count) {
  const WindowIndex *index = &parse->index;
  uint32_t first = (uint32_t)(starts - index->starts), stride = (uint32_t)parse->stride;
  for (uint32_t done = first; parse->escaped_done < index->escaped_count; parse->escaped_done++) {
    uint32_t cell = index->escaped[parse->escaped_done];
    if (cell < done) continue;
    uint32_t row = (cell - first) / stride;
    if (row >= row_count) return;
    unescape_rows(parse, row, 1);
    done = first + (row + 1) * stride;
  }
}

static void take_regular_rows(Parse *parse, const uint16_t *starts, size_t row_count) {
  while (row_count && !parse->stopped) {
    size_t rows = lesser(row_count, parse->parser->builder.capacity - parse->parser->row_count);
    RegularRows regular = {parse->window, &parse->index, starts, parse->stride, rows};
    size_t line_count = fill_regular_rows(&regular, parse->sources, parse->parser);
    if (parse->index.has_backslashes)
      unescape_rows(parse, 0, rows);
    else
      unescape_listed_rows(parse, starts, rows);
    starts += rows * parse->stride;
    row_count -= rows;
    add_rows(parse, rows, line_count, parse->window + *starts);
  }
}

static void parse_mixed_window(Parse *parse) {
  const uint16_t *starts = parse->index.starts, *last = starts + parse->index.separator_count;
  do {
    size_t rows = count_regular(parse, starts, last);
    take_regular_rows(parse, starts, rows);
    starts += rows * parse->stride;
    if (parse->stopped || (rows && starts == last)) return;
    parse_odd_row(parse);
    while (starts < last && parse->window + *starts < parse->at) starts++;
    /* The index loses step at a row that outruns it, or at a quote in a comment. */
  } while (!parse->stopped && starts < last && parse->window + *starts == parse->at);
}

static void parse_window(Parse *parse) {
  const Layout *layout = parse->layout;
  size_t size = lesser((size_t)(parse->end - parse->at), WINDOW_BYTES);
  bool scannable = has_plain_delimiter(&parse->dialect) || !parse->dialect.delimiter_size;
  const uint8_t *feed = scannable ? find_last_byte(parse->at, size, '\n') : NULL;
  parse->window = parse->at;
  if (feed) scan_window(&parse->dialect, parse->at, (size_t)(feed + 1 - parse->at), &parse->index);
  if (!feed || parse->index.unsound) {
    const uint8_t *until = feed ? feed + 1 : parse->at + size;
    while (parse->at < until && !parse->stopped) parse_odd_row(parse);
    return;
  }
  parse->escaped_done = 0;
  parse->ending = feed[-1] == '\r' ? 2 : 1;
  parse->stride = layout->usual_width + parse->ending - 1;
  size_t rows = count_if_all_regular(parse);
  if (rows)
    take_regular_rows(parse, parse->index.starts, rows);
  else
    parse_mixed_window(parse);
}

static Dialect dialect_now(const CsvFile *file, unsigned contents) {
  Dialect dialect = file->layout.dialect;
  dialect.quote = file->quoting != QUOTING_OFF && contents & MAY_HOLD_QUOTES;
  return dialect;
}

size_t whole_csv_rows_size(const Input *input, const Chunk *chunk) {
  Dialect dialect = dialect_now(input->layout, chunk->contents);
  size_t size = whole_rows_size(&dialect, chunk->text, chunk->size);
  return size_before_footer(&dialect, chunk->text, size);
}

bool settle_footer(Input *input, Chunk *chunk) {
  const CsvFile *file = input->layout;
  const FileOptions *options = input->options;
  if (!chunk->last || has_fault(&chunk->fault) || options->footer == FOOTER_KEEP) return true;
  Dialect dialect = dialect_now(file, MAY_HOLD_QUOTES);
  Sample text = {chunk->text, chunk->text + chunk->size, .is_last = true};
  const uint8_t *row = find_footer(input->files->context, &dialect, text, file->first_rows,
                                   file->layout.width, options);
  if (!row) return !failed(input->files->context);
  chunk->size = (size_t)(row - chunk->text);
  if (options->footer == FOOTER_SKIP) return true;
  chunk->size++; /* so that a final CR counts as a line end */
  set_fault(
      &chunk->fault,
      "the last row looks like a total of the others: give footer=skip to drop it, or footer=keep");
  return true;
}

bool parse_csv_rows(const FileFormat *format, Parser *parser, uint8_t *text, size_t size) {
  (void)format;
  Context *context = parser->context;
  const CsvFile *file = parser->input->layout;
  if (!buffer_reserve(context, &parser->scratch, (file->layout.usual_width + 1) * sizeof(Cell)))
    return false;
  Parse parse; /* its index is large, so it is not zeroed */
  memset(&parse, 0, offsetof(Parse, index.starts));
  parse.parser = parser;
  parse.layout = &file->layout;
  parse.dialect = dialect_now(file, parser->contents);
  parse.sources = file->sources;
  parse.header = file->header_line;
  parse.at = text;
  parse.end = text + size;
  while (parse.at < parse.end && !parse.stopped && keep_going(context))
    for (int i = 0; i < WINDOWS_BETWEEN_CHECKS && parse.at < parse.end && !parse.stopped; i++)
      parse_window(&parse);
  return !failed(context) && deliver_batch(parser);
}
