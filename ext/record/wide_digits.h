/* The codes of a DIGITS that is too long for one word: ids of 19 digits, or REALs as programs print
 * them. As in a short one, each byte has four bits, and the points of all cells line up. A negative
 * number has all those bits flipped, and in a signed field any other has one more bit above. */
#pragma once

#include "record/tuple_codes.h"

enum { WIDE_DIGITS_SLOT = 32 };

/* For each row of a strip. */
typedef struct {
  uint64_t high[TUPLE_STRIP], low[TUPLE_STRIP];
  uint64_t paddings[TUPLE_STRIP]; /* the bytes that its text lacks of the field's scale */
} WideCodes;

/* False unless every cell fits the field. */
bool read_wide_digits(const TupleField *field, FieldCells from, WideCodes *codes);

/* Gives each cell its text, in a slot of its own. */
void write_wide_digits(const TupleField *field, const WideCodes *codes, size_t row_count,
                       uint8_t *slots, Cell *cells);
