/* A stable sort of any number of records within the job's memory budget. Records go in from one
 * thread at a time, and come out as tasks in order, for any threads to sort. */
#pragma once

#include "record/records.h"
#include "sort/radix.h"

typedef struct Sorter Sorter;

/* Ways to be rid of records early, which change no result. Zero-initialised is none. */
typedef struct {
  uint64_t first_of_key; /* only this many listed records of each key matter */
  bool keeps_ties;       /* and any that tie with the last of those */
  const void *self;
  /* Drops from a sorted task's entries those that cannot be listed. Any thread. */
  bool (*trim)(const void *self, SortTask *task);
} Pruning;

Sorter *sorter_new(Context *context, Pruning pruning);

/* Empties `records`. */
bool sorter_add(Sorter *sorter, Records *records);

/* Of all that were added, pruned or not. */
uint64_t sorter_record_count(const Sorter *sorter);
bool sorter_has_unlisted(const Sorter *sorter);

/* The memory that sorting what it holds would take all at once. */
uint64_t sorter_weight(const Sorter *sorter);

/* For one that is to be read while another fills: moves its records to disk unless they are few. */
bool sorter_make_room(Sorter *sorter);

/* Ends the input, and goes to the first task. */
bool sorter_rewind(Sorter *sorter);

/* Fills a task for task_sort, one call at a time. False at the end or on failure. */
bool sorter_claim(Sorter *sorter, SortTask *task);

/* Accepts NULL. */
void sorter_free(Sorter *sorter);
