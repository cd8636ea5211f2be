/* Widens a field's limits until more cells fit it. */
#pragma once

#include "record/bodies.h"
#include "record/tuple.h"

/* Takes up to TUPLE_STRIP rows, and passes over cells that no field of this kind could hold.
 * Returns how many it took. A new field has all its limits zero.
 */
size_t widen_field(TupleField *field, RowRange rows);

/* Turns an INTERNED field whose table has closed into TEXT that takes all its texts. If there is no
 * such field, this one is of no more use. */
bool stop_interning(TupleField *field);

bool have_same_limits(const TupleField *a, const TupleField *b);
