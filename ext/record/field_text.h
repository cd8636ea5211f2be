/* The short way from records to text.
 *
 * A field is plain if it is a number, or text with no control byte, quote or special byte. Plain
 * fields are copied straight out of their records. Each function here stops at a field that is not
 * plain, or when the buffer is nearly full, and leaves that field to the caller's general path. */
#pragma once

#include "record/fields.h"

/* How fields stand side by side: the items of a list, or the cells of a line. */
typedef struct {
  const char *separator;
  size_t separator_size;
  uint8_t special;        /* '"' if there is no other */
  bool numbers_need_care; /* one could hold the special byte */
  bool reals_need_care;   /* so could a REAL, or it is not to be written as the host would */
  /* For a line that quotes cells as CSV does, the size from which a list always gets quotes; else
   * 0. Text that is empty or starts with a blank is not plain there. */
  size_t long_list_size;
  bool json; /* text gets quotes, and a list opens with '[' */
} FieldStyle;

/* The room that format_field needs: a field's text is at most twice its key, and its prefix. */
static inline size_t field_room(const uint8_t *record) {
  return 2 * record_size(record) + PREFIX_MAX;
}

/* False, with the text as it was, unless the field is plain. */
bool format_field(Buffer *text, Place place, const FieldStyle *style);

/* Appends one value of the loaded rows from `row` on, as items. Returns the first row left. */
size_t format_items(FieldReader *reader, Buffer *text, size_t value, size_t row,
                    const FieldStyle *style);

/* Appends a line of keys and values for each entry. Returns the first entry left. */
const Entry *format_rows(FieldReader *reader, Buffer *text, const Entry *entry, const Entry *end,
                         const FieldStyle *line);

/* Appends a line for each piece, in a job of one key column and one list in the order of its own
 * items, which is the commonest. Returns the first piece left. */
const Piece *format_groups(FieldReader *reader, Buffer *text, const Entry *entries,
                           const Piece *piece, const Piece *end, const FieldStyle *line,
                           const FieldStyle *items);
