/* The short way from tuples to text, as field_text.h is from records. A strip of one field is
 * decoded at a time, and its plain cells can then be copied with no further look. */
#pragma once

#include "record/field_text.h"
#include "record/tuple_decode.h"

/* One field of up to TUPLE_STRIP tuples. */
typedef struct {
  const Cell *cells; /* as they came */
  const Cell *texts; /* of those that are plain; they have SLACK */
  size_t longest;    /* of the texts */
  bool is_text;      /* else it holds stored numbers */
  Cell number_texts[TUPLE_STRIP];
  uint8_t digits[TUPLE_STRIP * NUMBER_TEXT_MAX + SLACK];
} FieldStrip;

/* Sets `odd[row]` for each cell that is not plain in the style, and leaves the others as they are.
 * Without a style there are no texts. */
void read_field_strip(const Host *host, const TupleScheme *scheme, TupleDecoder *decoder,
                      uint32_t column, const uint64_t *tuples, size_t tuple_count,
                      const FieldStyle *style, FieldStrip *strip, bool *odd);

/* How many rows come before an odd one. */
static inline size_t count_plain(const bool *odd, size_t row_count) {
  if (*odd) return 0;
  const bool *found = memchr(odd, true, row_count);
  return found ? (size_t)(found - odd) : row_count;
}
