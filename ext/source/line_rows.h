/* The loop that every format with one row on each line shares. */
#pragma once

#include "source/format.h"

/* Fills that row of the builder, and returns the line's end. For a bad row it returns NULL, with
 * the cause in `bad`. A fault that bad_rows=skip must not pass over goes in the parser's. */
typedef const uint8_t *LineParser(void *self, const uint8_t *line, size_t row, Fault *bad);

ALWAYS_INLINE const uint8_t *find_line_end(const uint8_t *at) { return find_stop(at, '\n', '\n'); }

/* Counts the row that has just been filled. False if the context has failed. */
ALWAYS_INLINE bool count_line_row(Parser *parser) {
  parser->row_lines[parser->row_count++] = (uint32_t)parser->line_count;
  return parser->row_count < parser->builder.capacity || deliver_batch(parser);
}

/* As FileFormat.parse. */
ALWAYS_INLINE bool parse_line_rows(Parser *parser, const uint8_t *text, size_t size,
                                   LineParser *parse_line, void *self) {
  const FileOptions options = *parser->input->options;
  const uint8_t *end = text + size;
  Fault bad;
  bad.cause[0] = '\0';
  for (const uint8_t *line = text, *line_end; line < end; line = pass_line_end(line_end, end)) {
    if (UNLIKELY(is_rowless_line(line, &options))) {
      line_end = find_line_end(line);
    } else if (LIKELY(line_end = parse_line(self, line, parser->row_count, &bad))) {
      if (!count_line_row(parser)) return false;
    } else if (options.skip_bad_rows && has_fault(&bad)) {
      line_end = find_line_end(line);
      parser->bad_rows++;
      bad.cause[0] = '\0';
    } else {
      if (has_fault(&bad)) set_fault(&parser->fault, "%s; or see bad_rows=skip", bad.cause);
      break;
    }
    parser->line_count++;
  }
  return keep_going(parser->context) && deliver_batch(parser);
}

/* As FileFormat.whole_rows_size. */
static inline size_t whole_line_rows_size(const Input *input, const Chunk *chunk) {
  (void)input;
  return whole_lines_size(chunk->text, chunk->size);
}
