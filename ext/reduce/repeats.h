/* Tells `distinct` which values of a list have come before. */
#ifndef SECSORT_REDUCE_REPEATS_H
#define SECSORT_REDUCE_REPEATS_H

#include "base/spool.h"
#include "record/codec.h"
#include "reduce/listing.h"
#include "value/dictionary.h"

/* Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  const Codec *codec;
  Distinct distinct;
  bool always_tie;         /* as repeats_always_tie() says */
  const Spool *duplicates; /* if they were found beforehand: see duplicates.h */

  const uint8_t *last; /* NULL at the start of a list */
  Buffer last_copy;
  Dictionary seen;
  Buffer identity, places, scratch;
  uint64_t duplicates_offset;
  Buffer duplicate_block;
  size_t duplicate_at;
} Repeats;

/* Whether equal values always tie in the order and little else does, so that only the present run
 * of ties need be remembered. */
bool repeats_always_tie(const Shape *shape);

/* `row` is the record's place among all of the job's, in order. */
bool is_repeat(Repeats *repeats, const uint8_t *record, uint64_t row, bool *repeat);

/* Leaves in `identity` bytes that are equal just when two values are the same. */
bool identify_value(Repeats *repeats, const uint8_t *record);

/* Call it before the records that it has seen are gone. */
bool repeats_end_task(Repeats *repeats);

void repeats_free(Repeats *repeats);

#endif
