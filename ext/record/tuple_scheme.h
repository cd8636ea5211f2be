/* Finds the scheme that some rows need. A job's first rows decide what kind of cell each field
 * holds. Later rows may only widen its limits, so the newest scheme takes every earlier row. */
#pragma once

#include "record/bodies.h"
#include "record/tuple.h"

/* Both take up to TUPLE_STRIP rows. They return NULL if the rows do not suit tuples, or if no wider
 * scheme would take more of them, or on failure. */
TupleScheme *tuple_scheme_new(Context *context, Codec *codec, RowRange rows);
TupleScheme *tuple_scheme_widen(Context *context, TupleScheme *narrower, RowRange rows);

/* Leaves any narrower ones. Accepts NULL. */
void tuple_scheme_free(Context *context, TupleScheme *scheme);

/* Call it before tuples of this scheme or a narrower one are decoded. Accepts NULL. */
void settle_scheme_texts(const TupleScheme *scheme);
