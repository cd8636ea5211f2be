/* Sorts tuples: stable, on as many as fit in cache. */
#pragma once

#include "record/tuple.h"

/* The bytes that `bins` must have. */
size_t tuple_bins_size(size_t tuple_count);

/* `spare` has room for as many, and both have SLACK. Returns whichever then holds the result. */
uint64_t *sort_tuples(const TupleScheme *scheme, uint64_t *tuples, uint64_t *spare,
                      size_t tuple_count, uint32_t *bins);
