/* One sort: batches in, and sorted tasks with their pieces out. A job has one, and one more for
 * each time that it puts its groups in another order. */
#pragma once

#include "job/intake.h"
#include "reduce/select.h"

typedef struct {
  const Shape *shape;
  const Listing *listing;
  Intake intake;
  Spool known_repeats;
  Selector selector;
  bool is_being_read;
  bool gives_tuples;  /* else its tasks all come as entries */
  bool counts_groups; /* for secsort_stats */
} Sorting;

/* The arguments outlive it, and it must not move. Call sorting_close even if this fails. */
bool sorting_open(Sorting *sorting, Context *context, const Shape *shape, const Listing *listing);

/* Call it once the intake has finished. */
bool sorting_end_input(Sorting *sorting);

/* Goes to the first task. */
bool sorting_rewind(Sorting *sorting);

/* The steps of each task. The first and the last are for one task at a time, in order. */
bool sorting_claim(Sorting *sorting, GroupedTask *task);
bool sorting_sort(const Sorting *sorting, GroupedTask *task);
bool sorting_select(Sorting *sorting, GroupedTask *task);

/* Leaves it all zero, and accepts one that is. */
void sorting_close(Sorting *sorting);
