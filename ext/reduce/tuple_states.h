/* Merges the states that sorted tuples carry: see record/states.h. */
#pragma once

#include "record/tuple_decode.h"
#include "reduce/fold/accumulator.h"

/* The sorted rows of some neighbouring groups, listed or not. */
typedef struct {
  const TupleScheme *scheme; /* NULL for entries */
  union {
    const void *any;
    const uint64_t *tuples;
    const Entry *entries;
  };
  uint32_t first;
  const uint32_t *ends; /* of each group */
} GroupRows;

static inline uint32_t group_start(const GroupRows *rows, size_t group) {
  return group ? rows->ends[group - 1] : rows->first;
}

/* `folded` has up to TUPLE_STRIP groups, all empty, and may have no accumulators. The decoder is
 * prepared, and is left with the groups' keys. */
bool merge_tuple_states(const GroupRows *rows, TupleDecoder *decoder, Accumulators *folded);
