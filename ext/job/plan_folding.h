/* Decides which accumulators fold their rows before the sort, and which after it. */
#pragma once

#include "job/plan_reducers.h"

/* Gives the reduction its accumulators and calls, and the shape what the sort carries for them. */
bool plan_folding(const ReducerScope *reducers, Reduction *reduction, Shape *shape);
