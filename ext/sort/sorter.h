/* A stable sort of any number of rows within the job's memory budget. Any thread encodes rows, and
 * they are then committed in input order. They come out as tasks in order, for any threads to sort.
 */
#pragma once

#include "sort/trim.h"

typedef struct Sorter Sorter;

Sorter *sorter_new(Context *context, Pruning pruning);

/* Any thread, each with a writer of its own. The batch has no selection. The second does ahead of
 * time what a commit would. */
bool sorter_encode(Sorter *sorter, BlockWriter *writer, Codec *codec, const Batch *batch);
bool sorter_flush(Sorter *sorter, BlockWriter *writer);

/* These two are for one thread at a time. They empty the writer, or the records. */
bool sorter_commit(Sorter *sorter, BlockWriter *writer);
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

/* After that, how many tasks the budget has room for at once. */
unsigned sorter_tasks_in_flight(const Sorter *sorter);

/* Fills a task for task_sort, one call at a time. False at the end or on failure. */
bool sorter_claim(Sorter *sorter, SortTask *task);

/* Frees the rows in memory on all threads, once they will not be read again. */
bool sorter_discard(Sorter *sorter);

/* Accepts NULL. */
void sorter_free(Sorter *sorter);
