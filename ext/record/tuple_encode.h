/* Rows to tuples. */
#pragma once

#include "record/bodies.h"
#include "record/tuple.h"

/* Takes up to TUPLE_STRIP rows. False, with nothing written, unless they all fit the scheme. */
bool encode_tuples(const TupleScheme *scheme, RowRange rows, uint64_t *tuples);
