/* Lines of text. LF, CRLF and CR each end one. All the text that these functions take is followed
 * by SLACK. */
#pragma once

#include "base/simd/masks.h"

enum { ROW_MEGABYTES_MAX = 64, ROW_BYTES_MAX = ROW_MEGABYTES_MAX << 20 };
#define ROW_TOO_LONG "the row is longer than %d MB, or a quote in it is never closed"

/* Whole lines, most often the first of a file. A line end stands before `text`. */
typedef struct {
  const uint8_t *text, *end;
  bool is_last;  /* nothing follows them */
  bool has_mark; /* the file starts with a byte order mark */
} Sample;

static inline bool is_empty_sample(Sample sample) { return sample.text == sample.end; }

ALWAYS_INLINE bool is_line_end(int byte) { return byte == '\n' || byte == '\r'; }

ALWAYS_INLINE const uint8_t *pass_blanks(const uint8_t *at) {
  while (*at == ' ' || *at == '\t') at++;
  return at;
}

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The first `a`, `b` or line end. */
ALWAYS_INLINE const uint8_t *find_stop(const uint8_t *at, uint8_t a, uint8_t b) {
  for (;; at += 16) {
    unsigned lane = first_set(match16(at, a, b) | match16(at, '\n', '\r'));
    if (lane < 16) return at + lane;
  }
}

/* `prefix` holds no line end, so the comparison stops within the line. */
ALWAYS_INLINE bool line_begins(const uint8_t *text, const char *prefix) {
  while (*prefix)
    if (*text++ != (uint8_t)*prefix++) return false;
  return true;
}

/* Where files were joined, a mark may start any line. */
ALWAYS_INLINE const uint8_t *pass_byte_order_mark(const uint8_t *line) {
  return line_begins(line, BYTE_ORDER_MARK) ? line + strlen(BYTE_ORDER_MARK) : line;
}

/* Whether the line holds only blanks, or starts with `comment`, which may be NULL. */
ALWAYS_INLINE bool is_ignored_line(const uint8_t *text, const char *comment) {
  return is_line_end(*pass_blanks(text)) || (comment && line_begins(text, comment));
}

ALWAYS_INLINE const uint8_t *pass_line_end(const uint8_t *at, const uint8_t *end) {
  return at + 1 + (at[0] == '\r' && at + 1 < end && at[1] == '\n');
}

static inline const uint8_t *next_line(const uint8_t *text, const uint8_t *end) {
  return pass_line_end(find_stop(text, '\n', '\n'), end);
}

/* Bytes up to the last line end. A final CR is not taken as one, since its LF may be yet to come.
 */
static inline size_t whole_lines_size(const uint8_t *text, size_t size) {
  if (size && text[size - 1] == '\r') size--;
  while (size && !is_line_end(text[size - 1])) size--;
  return size;
}

/* Each LF, and each CR that no LF follows, in the first block of `size` bytes. */
ALWAYS_INLINE uint64_t line_end_mask(MaskOps masks, const uint8_t *text, size_t size) {
  uint64_t feeds = masks.match(text, '\n', '\n') & bit_mask(size);
  uint64_t returns = masks.match(text, '\r', '\r') & bit_mask(size);
  uint64_t feed_is_next = size > MASK_BYTES && text[MASK_BYTES] == '\n';
  return feeds | (returns & ~(feeds >> 1 | feed_is_next << 63));
}

static inline uint64_t count_lines(const uint8_t *text, const uint8_t *end) {
  uint64_t lines = 0;
  for (; text < end; text += MASK_BYTES)
    lines +=
        (uint64_t)__builtin_popcountll(line_end_mask(MASKS_BASELINE, text, (size_t)(end - text)));
  return lines;
}
