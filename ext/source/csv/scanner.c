/* The scanner's loop, written once over base/simd/masks.h. Its branches do not depend on where the
 * separators fall, so the processor predicts them. */
#include "source/csv/scanner.h"

/* What one block of 64 bytes passes to the next, and what all have seen. */
typedef struct {
  uint16_t *next_start, *next_escaped;
  size_t line_end_count;
  uint64_t inside;        /* all ones within a quoted cell */
  uint64_t after_edge;    /* 1 if the last byte was a separator or a closing quote */
  uint64_t after_closing; /* 1 if it was a closing quote */
  uint64_t quoted_lines, misplaced;
  size_t few; /* FEW_BITS if most blocks have no more separators than that, and else 0 */
} BlockScan;

enum { FEW_BITS = 4 };

/* As masks.list, and quicker where cells are long. */
ALWAYS_INLINE void list_few_bits(uint16_t *to, uint64_t bits, unsigned base) {
#pragma GCC unroll 4
  for (size_t i = 0; i < FEW_BITS; i++, bits &= bits - 1)
    to[i] = (uint16_t)(base + (unsigned)__builtin_ctzll(bits | UINT64_C(1) << 63));
}

ALWAYS_INLINE void list_escaped_cells(BlockScan *scan, WindowIndex *index, uint64_t escapes,
                                      uint64_t separators) {
  for (; escapes; escapes &= escapes - 1) {
    size_t cell = (size_t)(scan->next_start - index->starts - 1);
    cell += (size_t)__builtin_popcountll(separators & (escapes - 1) & ~escapes);
    *scan->next_escaped = (uint16_t)cell;
    scan->next_escaped += scan->next_escaped == index->escaped || scan->next_escaped[-1] != cell;
  }
}

/* Only the bytes `within` count. Taking quotes in pairs is right only if each pair wraps a cell or
 * makes an escape, so any other is noted as misplaced. */
ALWAYS_INLINE void scan_block(MaskOps masks, uint8_t delimiter, const uint8_t *text, size_t at,
                              uint64_t within, bool has_quotes, BlockScan *scan,
                              WindowIndex *index) {
  uint64_t line_ends = masks.match(text + at, '\n', '\r') & within;
  uint64_t separators = (masks.match(text + at, delimiter, delimiter) & within) | line_ends;
  if (has_quotes) {
    uint64_t quotes = masks.match(text + at, '"', '"') & within;
    uint64_t inside = masks.running_parity(quotes) ^ scan->inside;
    uint64_t opening = quotes & inside, closing = quotes & ~inside, edges = separators | closing;
    uint64_t after_closing = (closing << 1 | scan->after_closing) & within;
    scan->misplaced |= opening & ~(edges << 1 | scan->after_edge);
    scan->misplaced |= after_closing & ~(separators | quotes);
    scan->quoted_lines |= line_ends & inside;
    scan->inside = 0 - (inside >> 63);
    scan->after_edge = edges >> 63;
    scan->after_closing = closing >> 63;
    line_ends &= ~inside;
    separators &= ~inside;
    list_escaped_cells(scan, index, after_closing & quotes, separators);
  }
  scan->line_end_count += (size_t)__builtin_popcountll(line_ends);
  size_t found = (size_t)__builtin_popcountll(separators);
  if (masks.lists_by_table && found <= scan->few)
    list_few_bits(scan->next_start, separators, (unsigned)at + 1);
  else
    masks.list(scan->next_start, separators, (unsigned)at + 1);
  scan->next_start += found;
}

ALWAYS_INLINE void scan_blocks(MaskOps masks, uint8_t delimiter, const uint8_t *text, size_t size,
                               bool has_quotes, WindowIndex *index) {
  BlockScan scan = {index->starts + 1, index->escaped, .after_edge = 1};
  /* The window before is the best guess at this one. */
  if (2 * index->separator_count * MASK_BYTES < (2 * FEW_BITS - 1) * size) scan.few = FEW_BITS;
  size_t at = 0;
  for (; at + MASK_BYTES < size; at += MASK_BYTES)
    scan_block(masks, delimiter, text, at, UINT64_MAX, has_quotes, &scan, index);
  scan_block(masks, delimiter, text, at, bit_mask(size - at), has_quotes, &scan, index);
  index->separator_count = (size_t)(scan.next_start - index->starts - 1);
  index->escaped_count = (size_t)(scan.next_escaped - index->escaped);
  index->line_end_count = scan.line_end_count;
  index->has_quoted_lines = scan.quoted_lines != 0;
  index->unsound = scan.misplaced != 0;
}

WITH_MASKS(void, scan_all_blocks,
           (uint8_t delimiter, const uint8_t *text, size_t size, WindowIndex *index),
           (delimiter, text, size, index)) {
  if (index->has_quotes)
    scan_blocks(masks, delimiter, text, size, true, index);
  else
    scan_blocks(masks, delimiter, text, size, false, index);
}

void scan_window(const Dialect *dialect, const uint8_t *text, size_t size, WindowIndex *index) {
  uint8_t delimiter = dialect->delimiter_size ? (uint8_t)dialect->delimiter[0] : ' ';
  index->has_quotes = dialect->quote && memchr(text, '"', size);
  scan_all_blocks(delimiter, text, size, index);
  index->starts[0] = 0;
  /* Blanks are indexed as single spaces. */
  if (dialect->delimiter_size == 0 && memchr(text, '\t', size)) index->unsound = true;
  index->has_backslashes = dialect->escape && memchr(text, '\\', size);
  if (index->has_backslashes) index->unsound |= has_escaped_separator(dialect, text, size);
}
