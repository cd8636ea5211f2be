/* `distinct` for groups whose values may not fit in memory: finds the repeats by sorting. */
#pragma once

#include "reduce/select.h"
#include "sort/sorter.h"

/* Whether a selector's own memory of the values could pass the budget. */
bool distinct_needs_sorting(const Context *context, const Codec *codec, const Listing *listing,
                            const Sorter *sorter);

/* Fills `known_repeats` with blocks of rising uint64_t: the numbers, among all of the sorter's
 * records in order, of those whose value came earlier in their group. */
bool find_repeats_by_sorting(Context *context, const Codec *codec, const Listing *listing,
                             Sorter *sorter, Spool *known_repeats);
