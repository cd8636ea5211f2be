/* A column may hold both $5 and €5, as long as no group does: see value/units.h. */
#pragma once

#include "job/frame_rows.h"
#include "job/plan.h"

/* Call it after a scan of `source`, which reads the value_source `values`. If a column has several
 * units, it scans again, and fails if the plan would sort or add up cells of different units. */
bool check_mixed_units(Context *context, const Plan *plan, Source *source, Source *values);

/* Of a frame's clashing units, leaves those that its order would compare. False on failure. */
bool find_mixed_units(Context *context, const Shape *shape, FrameRows *rows, Clues *clashing);
