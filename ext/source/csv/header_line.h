/* Knows a header that comes again where files were joined, whatever its quotes, spaces and case. */
#pragma once

#include "base/text.h"
#include "source/csv/row.h"

/* A line's first eight bytes at most, and where they are. */
typedef struct {
  uint64_t bytes, mask;
} LineStart;

typedef struct {
  const char *text;       /* without its quotes; NULL if there is none to look for */
  LineStart bare, quoted; /* by how its first name may be written */
  bool case_counts;
} HeaderLine;

static inline bool repeats_header(const HeaderLine *header, const uint8_t *line) {
  if (!header->text) return false;
  const uint8_t *name = (const uint8_t *)header->text;
  for (line = pass_byte_order_mark(line);; line++, name++) {
    while (*line == '"' || *line == ' ') line++;
    while (*name == ' ') name++;
    if (!*name) return is_line_end(*line);
    if (header->case_counts ? *line != *name : lower_ascii(*line) != lower_ascii(*name))
      return false;
  }
}

/* The mask leaves out the bit that makes a letter small. */
static inline LineStart line_start(const char *text, size_t size) {
  LineStart start = {0};
  memcpy(&start.bytes, text, lesser(size, sizeof start.bytes));
  memset(&start.mask, 0xdf, lesser(size, sizeof start.mask));
  start.bytes &= start.mask;
  return start;
}

/* `first` is the header's first cell. Among rows of only text, A,B is likely data under a,b. */
static inline HeaderLine header_line(const char *text, const Cell *first, bool is_unlike_data) {
  char quoted[sizeof(uint64_t) + 2] = "\"";
  size_t size = 0;
  for (; size < lesser(first->size, sizeof(uint64_t)) && first->bytes[size] != '"'; size++)
    quoted[1 + size] = (char)first->bytes[size];
  quoted[1 + size] = '"';
  return (HeaderLine){text, line_start(text, lesser(size + 1, strlen(text))),
                      line_start(quoted, size + 2),
                      .case_counts = first->size == 1 && !is_unlike_data};
}

typedef enum { HEADER_NONE, HEADER_BARE, HEADER_BARE_OR_QUOTED } HeaderForms;

/* Its first bytes rule out nearly every line. */
ALWAYS_INLINE bool may_repeat_header(const HeaderLine *header, const uint8_t *line,
                                     HeaderForms forms) {
  uint64_t start = load64(line);
  if (forms == HEADER_BARE_OR_QUOTED && (start & header->quoted.mask) == header->quoted.bytes)
    return true;
  return (start & header->bare.mask) == header->bare.bytes ||
         (uint8_t)start == (uint8_t)*BYTE_ORDER_MARK;
}
