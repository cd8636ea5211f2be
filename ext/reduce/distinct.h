/* Tells `distinct` which values of a list have come before. */
#pragma once

#include "base/spool.h"
#include "record/codec.h"
#include "reduce/listing.h"
#include "value/dictionary.h"

/* Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  const Codec *codec;
  Distinct distinct;
  bool always_tie;            /* as equal_values_always_tie() says */
  const Spool *known_repeats; /* if they were found beforehand: see distinct_sort.h */

  const uint8_t *last; /* NULL at the start of a list */
  Buffer last_copy;
  Dictionary seen;
  Buffer identity, places, scratch;
  uint64_t known_offset;
  Buffer known_block;
  size_t known_at;
} DistinctFilter;

/* Whether equal values always tie in the order and little else does, so that only the present run
 * of ties need be remembered. */
bool equal_values_always_tie(const Shape *shape);

/* `row` is the record's number among all of the job's, in order. */
bool is_repeat(DistinctFilter *filter, const uint8_t *record, uint64_t row, bool *repeat);

/* Leaves in `identity` bytes that are equal just when two values are the same. */
bool identify_value(DistinctFilter *filter, const uint8_t *record);

/* Call it before the records that it has seen are gone. */
bool distinct_end_task(DistinctFilter *filter);

void distinct_free(DistinctFilter *filter);
