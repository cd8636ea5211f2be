/* Tells `gap` where the first order term moves too far. */
#pragma once

#include "record/codec.h"
#include "reduce/listing.h"

/* Where a row stands by that term. */
typedef struct {
  bool is_known; /* false for a missing value, which makes no gap */
  Position position;
} GapMark;

static inline bool is_gap(const Listing *listing, GapMark before, GapMark after) {
  return before.is_known && after.is_known &&
         (after.position - before.position > listing->widest_gap ||
          before.position - after.position > listing->widest_gap);
}

/* Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  const Codec *codec;
  const Listing *listing;

  GapMark first, last; /* of the rows that it has seen */
  Buffer places, scratch;
} Gaps;

/* `ends` has where each group of the sorted entries ends, as uint32_t, and room for one number an
 * entry. This adds an end at every gap. It fails unless each term is a time, a number below 10^19,
 * or missing. Any thread. */
bool split_at_gaps(Gaps *gaps, const Entry *entries, Buffer *ends);

void gaps_free(Gaps *gaps);
