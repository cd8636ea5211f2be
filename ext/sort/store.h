/* The rows that a sorter holds in memory. They are kept in input order, and then rearranged by
 * bucket a segment at a time, so that a bucket's task is one slice of every segment. */
#pragma once

#include "sort/block_writer.h"
#include "sort/scatter.h"

/* Zero-initialised is empty. */
typedef struct {
  Blocks blocks;
  Buckets buckets;
  Buffer scattered; /* empty if all the rows make one task */
  Misfits misfits;
  size_t next_bucket, next_slice, next_offset, next_misfit; /* where the next task starts */
} Store;

/* Whether more rows would make its buckets too heavy for the budget, even for one thread. */
bool store_is_full(const Context *context, const Store *store);

/* Once it is split. Where its buckets are heavy, that is fewer than the threads could take. */
unsigned store_tasks_in_flight(const Context *context, const Store *store);

/* Ends the input, and cuts it into buckets on all threads. */
bool store_split(Storage *storage, Store *store);

void store_rewind(Store *store);

/* Gives the task the next rows in order. False at the end or on failure. */
bool store_claim(Context *context, Store *store, SortTask *task);

/* As store_free, but all threads give the memory back to the system. */
bool store_discard(Context *context, Store *store);

/* Leaves it empty. Its segments become spares, unless `segments` is NULL. */
void store_free(Context *context, Segments *segments, Store *store);
