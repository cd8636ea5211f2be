/* Merges the states in a task of sorted tuples, group by group. */
#pragma once

#include "record/fields.h"
#include "reduce/fold/accumulator.h"
#include "sort/task.h"

/* `folded` has an empty group for each piece, and TUPLE_STRIP at most. Afterwards the decoder has
 * the keys of those groups. */
bool merge_tuple_states(const SortTask *task, const Piece *pieces, TupleDecoder *decoder,
                        Accumulators *folded);
