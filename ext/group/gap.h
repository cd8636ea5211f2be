/* Where a number or an ISO 8601 time lies on the line that `gap` measures. */
#ifndef SECSORT_GROUP_GAP_H
#define SECSORT_GROUP_GAP_H

#include "base/context.h"

/* In 10^-18 of a unit or a second, so that decimal steps are exact. */
__extension__ typedef __int128 Position;

/* For an INTEGER or TEXT. Fails on any other cell, and on a number of 10^19 or more. */
bool position_of(Context *context, const Cell *cell, Position *position);

#endif
