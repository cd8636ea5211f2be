/* Under a limit, the rows that a sorter holds are sorted from time to time to drop those that no
 * list can hold. What is left still precedes all later input, so ties keep their order. */
#pragma once

#include "sort/store.h"

/* Ways to be rid of rows early, which change no result. Zero-initialised is none. */
typedef struct {
  bool keeps_ties; /* rows that tie with a group's last within the limit matter too */
  const void *self;
  /* Drops from a sorted task the rows that cannot be listed. Unless `cutoffs` is NULL, it gets the
   * number, as a uint32_t, of the last row of each group that has reached the limit. Any thread. */
  bool (*trim)(const void *self, SortTask *task, Buffer *cutoffs);
} Pruning;

/* Replaces the store with what is left of it, and gives the storage new cutoffs. */
bool trim_store(Storage *storage, const Pruning *pruning, Store *store);
