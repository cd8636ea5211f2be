/* Tells `gap` where the first order term moves too far. */
#pragma once

#include "record/codec.h"
#include "reduce/listing.h"

/* In 10^-18 of a unit or a second, so that decimal steps are exact. */
__extension__ typedef __int128 Position;

/* Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  const Codec *codec;
  const char *gap; /* as in Listing */

  bool has_position; /* false at the start of a group, and after a NULL */
  Position widest, position;
  Buffer places, scratch;
} Gaps;

/* Fails unless the term is NULL, a number below 10^19 or an ISO 8601 time. */
bool jumps_gap(Gaps *gaps, const uint8_t *record, bool *jumps);

void gaps_free(Gaps *gaps);
