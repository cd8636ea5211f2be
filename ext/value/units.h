/* What a number or a time is measured in. $5 and €5 have no order and no sum, and neither have two
 * times of which one lacks its year or is in an unknown zone. Among their own kind, all are sound.
 *
 * A unit has a number, and its clue is that number's bits followed by their opposites. The union of
 * two different units therefore has some bit together with its opposite. */
#pragma once

#include "value/convention.h"

enum { CURRENCY_BITS = 6, TIME_BASE_BITS = 8, UNKNOWN_ZONES = 127 };

#define CLUES_OF_CURRENCY ((Clues)0xFFF << CURRENCY_AT)
/* These two make the number of a time's base, which is 0 for an ordinary time. */
#define CLUE_NO_YEAR ((Clues)1 << TIME_BASE_AT)
#define CLUES_OF_UNKNOWN_ZONE ((Clues)UNKNOWN_ZONES << (TIME_BASE_AT + 1))
#define CLUES_OF_ODD_TIME (CLUE_NO_YEAR | CLUES_OF_UNKNOWN_ZONE)
#define CLUES_OF_ORDINARY_TIME (CLUES_OF_ODD_TIME << TIME_BASE_BITS)
#define CLUES_OF_UNITS (CLUES_OF_CURRENCY | CLUES_OF_ODD_TIME | CLUES_OF_ORDINARY_TIME)

static inline Clues clue_of_currency(unsigned currency) {
  unsigned opposites = ~currency & ((1U << CURRENCY_BITS) - 1);
  return (Clues)(opposites << CURRENCY_BITS | currency) << CURRENCY_AT;
}

/* `zone` is from 1 to UNKNOWN_ZONES, or 0 for none. */
static inline Clues clue_of_unknown_zone(unsigned zone) {
  return (Clues)zone << (TIME_BASE_AT + 1);
}

/* Adds the opposites to the clues of one time. Mar-24 may have a year or not, so it goes with any.
 */
static inline Clues with_time_base(Clues clues) {
  if (clues & CLUE_DOUBTFUL_MONTH) return clues;
  return clues | (~clues & CLUES_OF_ODD_TIME) << TIME_BASE_BITS;
}

/* Those of the clues that come with their opposites: none, unless units are mixed. */
static inline Clues clashing_units(Clues clues) {
  Clues currencies = clues & CLUES_OF_CURRENCY;
  return (currencies & currencies >> CURRENCY_BITS) |
         (clues & clues >> TIME_BASE_BITS & CLUES_OF_ODD_TIME);
}

#define UNKNOWN_ZONE_COMPLAINT                                                                     \
  "is in an unknown time zone: replace() its name with an offset such as +0300"
