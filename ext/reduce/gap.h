/* Tells `gap` where the first order term moves too far. */
#pragma once

#include "record/codec.h"
#include "reduce/listing.h"

/* Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  const Codec *codec;
  const Listing *listing;

  bool has_position; /* false at the start of a group, and after a missing value */
  Position position;
  Buffer places, scratch;
} Gaps;

/* Fails unless the term is a time, a number below 10^19, or missing. */
bool jumps_gap(Gaps *gaps, const uint8_t *record, bool *jumps);

void gaps_free(Gaps *gaps);
