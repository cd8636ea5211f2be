/* The map side of the reducers: a consumer that turns rows into saved states for the sort.
 *
 * It hands on batches with more columns, of states. Where it can, each thread folds its rows
 * into a table by key, as Hadoop's combiner does, so that the sort sees each key only a few times.
 * Where it cannot, or keys are too many for that to pay, each row goes on with a state of its own.
 * Either way the groups come to the same states. */
#pragma once

#include "record/shape.h"
#include "reduce/combine/whole_groups.h"
#include "source/source.h"

typedef struct Combiner Combiner;

/* The first three outlive the combiner. */
Combiner *combiner_new(Context *context, const Shape *shape, const Reduction *reduction,
                       Consumer next);

Consumer combiner_consumer(Combiner *combiner);

/* Call it after the last chunk. It hands on what the tables still hold. */
bool combiner_finish(Combiner *combiner);

/* In place of that, if the first says so and the reduction `may_skip_key_sort`. The groups last as
 * long as the combiner. NULL on failure. */
bool combiner_holds_every_row(const Combiner *combiner);
WholeGroups *combiner_whole_groups(Combiner *combiner);

/* Accepts NULL. */
void combiner_free(Combiner *combiner);
