/* NULL, and marks such as NA, stand for a missing value in a column of any kind. A field may have a
 * few of these placeholders. It then has some more bits, above its code, which say whether a cell
 * is ordinary or else which placeholder it is. They count in the term's order, so with NULLs last
 * they are 0 for a number, 1 for NA and 2 for NULL. A placeholder's code is zero. */
#pragma once

#include "record/tuple_codes.h"

/* True if the cell is one of the field's placeholders, or could be made one. `value` may be NULL.
 */
bool admit_placeholder(TupleField *field, const Cell *cell, const Value *value);

/* Where some cells of one field are placeholders. */
typedef struct {
  uint64_t choices[TUPLE_STRIP]; /* for each row, the field's bits that tell them apart */
  uint8_t rows[TUPLE_STRIP];
  size_t count; /* of `rows` */
} PlaceholderRows;

/* Returns the cells with an ordinary one in place of each placeholder, if there is such a one. */
FieldCells set_placeholders_aside(const TupleField *field, FieldCells from, PaddedCells *copies,
                                  PlaceholderRows *found);

/* The other way, from the choices of some rows. `values` may be NULL. */
void restore_placeholders(const TupleField *field, const uint64_t *choices, size_t row_count,
                          Cell *cells, Value *values);

static inline Cell placeholder_cell(const Placeholder *placeholder) {
  return (Cell){.bytes = placeholder->bytes, placeholder->size, placeholder->type};
}

/* What the field's bits hold for one of its placeholders. */
static inline uint64_t placeholder_choice(const TupleField *field, size_t index) {
  return index + (index >= field->placeholders_before);
}
