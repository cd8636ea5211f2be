#include "source/log/raw_lines.h"

#include "source/log/fixed_columns.h"

ALWAYS_INLINE const uint8_t *parse_whole_line(void *self, const uint8_t *line, size_t row,
                                              Fault *bad) {
  (void)bad;
  Cell *lines = self;
  const uint8_t *end = find_line_end(line);
  if (lines) lines[row] = text_cell(line, (size_t)(end - line));
  return end;
}

static bool parse_whole_lines(const FileFormat *format, Parser *parser, uint8_t *text,
                              size_t size) {
  (void)format;
  Cell *lines;
  find_fixed_columns(parser, &lines, 1);
  return parse_line_rows(parser, text, size, parse_whole_line, lines);
}

FileFormat *lines_format_new(Context *context) {
  static const ColumnSpec column = {.name = "line"};
  return fixed_format_new(context, "lines", &column, 1, parse_whole_lines);
}

/* Adds a row for each word, and returns the line's end, or NULL if the context has failed. */
static const uint8_t *parse_words_of_line(Parser *parser, Cell *words, const uint8_t *word) {
  for (;;) {
    const uint8_t *end = find_stop(word, ' ', '\t');
    if (end > word) {
      if (words) words[parser->row_count] = text_cell(word, (size_t)(end - word));
      if (!count_line_row(parser)) return NULL;
    }
    if (is_line_end(*end)) return end;
    word = end + 1;
  }
}

static bool parse_words(const FileFormat *format, Parser *parser, uint8_t *text, size_t size) {
  (void)format;
  Cell *words;
  find_fixed_columns(parser, &words, 1);
  const uint8_t *end = text + size;
  for (const uint8_t *line = text, *line_end; line < end; line = pass_line_end(line_end, end)) {
    bool is_rowless = is_rowless_line(line, parser->input->options);
    line_end = is_rowless ? find_line_end(line) : parse_words_of_line(parser, words, line);
    if (!line_end) return false;
    parser->line_count++;
  }
  return keep_going(parser->context) && deliver_batch(parser);
}

FileFormat *words_format_new(Context *context) {
  static const ColumnSpec column = {.name = "word"};
  return fixed_format_new(context, "words", &column, 1, parse_words);
}

typedef struct {
  Cell *columns[2];
  const char *separator;
  size_t separator_size;
} PairParser;

/* An empty key or value is NULL, as in any other TSV. */
ALWAYS_INLINE void put_pair_cell(Cell *cells, size_t row, const uint8_t *start,
                                 const uint8_t *end) {
  if (!cells) return;
  cells[row] = text_cell(start, (size_t)(end - start));
  cells[row].type = start < end ? CELL_TEXT : CELL_NULL;
}

ALWAYS_INLINE const uint8_t *parse_pair(void *self, const uint8_t *line, size_t row, Fault *bad) {
  (void)bad;
  const PairParser *pairs = self;
  uint8_t first = (uint8_t)pairs->separator[0];
  const uint8_t *end = find_line_end(line), *stop = find_stop(line, first, first);
  while (pairs->separator_size > 1 && stop < end && !line_begins(stop, pairs->separator))
    stop = find_stop(stop + 1, first, first);
  put_pair_cell(pairs->columns[0], row, line, stop);
  put_pair_cell(pairs->columns[1], row, stop < end ? stop + pairs->separator_size : end, end);
  return end;
}

static bool parse_pairs(const FileFormat *format, Parser *parser, uint8_t *text, size_t size) {
  (void)format;
  const char *delimiter = parser->input->options->delimiter;
  PairParser pairs = {.separator = delimiter ? delimiter : "\t"};
  pairs.separator_size = strlen(pairs.separator);
  find_fixed_columns(parser, pairs.columns, COUNT_OF(pairs.columns));
  return parse_line_rows(parser, text, size, parse_pair, &pairs);
}

FileFormat *pairs_format_new(Context *context) {
  static const ColumnSpec columns[] = {{.name = "key"}, {.name = "value"}};
  FileFormat *format = fixed_format_new(context, "pairs", columns, COUNT_OF(columns), parse_pairs);
  if (format) format->delimiter = '\t';
  return format;
}
