/* Gives a scheme's fields their bits, by their limits. */
#pragma once

#include "record/tuple.h"

/* Sets the sizes of its ranges too. */
size_t count_field_bits(TupleField *field);

/* False if the fields need too many bits. */
bool lay_out_fields(TupleScheme *scheme);
