/* Numbers and times on one line, so that distances between them are exact. */
#pragma once

#include "value/value.h"

/* In 10^-18 of a unit, or of a second. SQLite aligns the memory that it gives to 8 bytes only. */
__extension__ typedef __int128 Position __attribute__((aligned(8)));

ALWAYS_INLINE Position time_position(const Value *time) {
  return (Position)time->seconds * ATTOSECONDS_A_SECOND + value_attoseconds(time);
}

/* For a number or a time. False for a number of 10^19 or more. A REAL is taken at its exact binary
 * value, and digits past the 18th decimal place are dropped. */
bool position_of(const Value *value, Position *position);
