/* `distinct` for groups whose values may not fit in memory: finds the repeats by sorting. */
#ifndef SECSORT_REDUCE_DUPLICATES_H
#define SECSORT_REDUCE_DUPLICATES_H

#include "reduce/select.h"
#include "sort/sorter.h"

/* Whether a selector's own memory of the values could pass the budget. */
bool duplicates_need_sorting(const Context *context, const Codec *codec, const Listing *listing,
                             const Sorter *sorter);

/* Fills `duplicates` with blocks of rising uint64_t: the places, among all of the sorter's records
 * in order, of those whose value came earlier in their group. */
bool find_duplicates(Context *context, const Codec *codec, const Listing *listing, Sorter *sorter,
                     Spool *duplicates);

#endif
