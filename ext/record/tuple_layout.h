/* Gives a scheme's fields their bits, by their limits. */
#pragma once

#include "record/bodies.h"
#include "record/tuple.h"

/* Sets the sizes of its ranges too. */
size_t count_field_bits(TupleField *field);

/* False if the fields need too many bits. */
bool lay_out_fields(TupleScheme *scheme);

/* About the most that rows which fit the scheme take as records. An interned text counts at its own
 * size, since the longest of its field may be a hundred times that. */
size_t size_as_records(const TupleScheme *scheme, RowRange rows);
