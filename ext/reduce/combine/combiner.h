/* The map side of the reducers: a consumer that turns rows into saved states for the sort.
 *
 * It hands on batches with one more column, of states. Where it can, each thread folds its rows
 * into a table by key, as Hadoop's combiner does, so that the sort sees a key once for each thread.
 * Where it cannot, or keys are too many for that to pay, each row goes on with a state of its own.
 * Either way the groups come to the same states. */
#pragma once

#include "record/shape.h"
#include "reduce/reduction.h"
#include "source/source.h"

typedef struct Combiner Combiner;

/* The first three outlive the combiner. */
Combiner *combiner_new(Context *context, const Shape *shape, const Reduction *reduction,
                       Consumer next);

Consumer combiner_consumer(Combiner *combiner);

/* Call it after the last chunk. It hands on what the tables still hold. */
bool combiner_finish(Combiner *combiner);

/* Accepts NULL. */
void combiner_free(Combiner *combiner);
