/* The scanner's loop, written once over base/masks.h. Its branches do not depend on where the
 * separators fall, so the processor predicts them. */
#include "source/csv/scanner.h"

/* What one block of 64 bytes passes to the next, and what all have seen. */
typedef struct {
  uint64_t inside;        /* all ones within a quoted cell */
  uint64_t after_edge;    /* 1 if the last byte was a separator or a closing quote */
  uint64_t after_closing; /* 1 if it was a closing quote */
  uint64_t quotes, escapes, quoted_lines, misplaced;
} QuoteScan;

/* Returns the bytes that are inside quotes. Taking quotes in pairs is right only if each pair
 * wraps a cell or makes an escape, so any other is noted as misplaced. */
ALWAYS_INLINE uint64_t scan_quotes(QuoteScan *scan, uint64_t quotes, uint64_t separators,
                                   uint64_t line_ends, uint64_t within) {
  uint64_t inside = running_parity(quotes) ^ scan->inside;
  uint64_t opening = quotes & inside, closing = quotes & ~inside;
  uint64_t edges = separators | closing;
  uint64_t after_closing = (closing << 1 | scan->after_closing) & within;
  scan->misplaced |= opening & ~(edges << 1 | scan->after_edge);
  scan->misplaced |= after_closing & ~(separators | quotes);
  scan->escapes |= after_closing & quotes;
  scan->quoted_lines |= line_ends & inside;
  scan->quotes |= quotes;
  scan->inside = 0 - (inside >> 63);
  scan->after_edge = edges >> 63;
  scan->after_closing = closing >> 63;
  return inside;
}

ALWAYS_INLINE void scan_blocks(MaskOps masks, uint8_t delimiter, bool quote, const uint8_t *text,
                               size_t size, WindowIndex *index) {
  QuoteScan scan = {.after_edge = 1};
  uint16_t *to = index->starts + 1;
  size_t line_end_count = 0, usual = index->usual_count;
  for (size_t at = 0; at < size; at += MASK_BYTES) {
    uint64_t within = UINT64_MAX;
    if (UNLIKELY(size - at < MASK_BYTES)) within >>= MASK_BYTES - (size - at);
    uint64_t line_ends = masks.match(text + at, '\n', '\r') & within;
    uint64_t separators = (masks.match(text + at, delimiter, delimiter) & within) | line_ends;
    if (quote) {
      uint64_t quotes = masks.match(text + at, '"', '"') & within;
      uint64_t outside = ~scan_quotes(&scan, quotes, separators, line_ends, within);
      line_ends &= outside;
      separators &= outside;
    }
    line_end_count += (size_t)__builtin_popcountll(line_ends);
    masks.list(to, separators, (unsigned)at + 1, usual);
    to += __builtin_popcountll(separators);
  }
  index->separator_count = (size_t)(to - index->starts - 1);
  index->line_end_count = line_end_count;
  index->has_quotes = scan.quotes != 0;
  index->has_escapes = scan.escapes != 0;
  index->has_quoted_lines = scan.quoted_lines != 0;
  index->unsound = scan.misplaced != 0;
}

ALWAYS_INLINE void scan_with(MaskOps masks, const Dialect *dialect, const uint8_t *text,
                             size_t size, WindowIndex *index) {
  uint8_t delimiter = dialect->delimiter_size ? (uint8_t)dialect->delimiter[0] : ' ';
  if (dialect->quote && memchr(text, '"', size))
    scan_blocks(masks, delimiter, true, text, size, index);
  else
    scan_blocks(masks, delimiter, false, text, size, index);
}

TARGET_AVX2 static void scan_with_avx2(const Dialect *dialect, const uint8_t *text, size_t size,
                                       WindowIndex *index) {
  scan_with(MASKS_AVX2, dialect, text, size, index);
}

TARGET_AVX512 static void scan_with_avx512(const Dialect *dialect, const uint8_t *text, size_t size,
                                           WindowIndex *index) {
  scan_with(MASKS_AVX512, dialect, text, size, index);
}

void scan_window(const Dialect *dialect, const uint8_t *text, size_t size, WindowIndex *index) {
  if (cpu_has_avx512())
    scan_with_avx512(dialect, text, size, index);
  else if (cpu_has_avx2())
    scan_with_avx2(dialect, text, size, index);
  else
    scan_with(MASKS_BASELINE, dialect, text, size, index);
  index->starts[0] = 0;
  index->usual_count = lesser(index->separator_count * MASK_BYTES / size + 2, MASK_BYTES);
  /* Blanks are indexed as single spaces. */
  if (dialect->delimiter_size == 0 && memchr(text, '\t', size)) index->unsound = true;
  if (dialect->escape && memchr(text, '\\', size)) {
    index->has_escapes = true;
    index->unsound |= has_escaped_separator(dialect, text, size);
  }
}
