/* The records that a sorter holds in memory. They are kept in segments in input order; each segment
 * is then rearranged by bucket, so that a bucket's task is one slice of every segment. */
#pragma once

#include "record/records.h"
#include "sort/radix.h"
#include "sort/splitters.h"

/* Zero-initialised is empty. */
typedef struct {
  Buffer segments;
  Buffer sample; /* Slice: one marked record each */
  size_t size;   /* bytes of records */
  size_t count;
  Splitters splitters;
  size_t next_bucket, next_segment, next_offset; /* where the next task starts */
} Store;

bool store_add(Context *context, Store *store, const Records *records);

/* Whether more records would make its buckets too heavy for the budget. */
bool store_is_full(const Context *context, const Store *store);

/* Ends the input, and cuts it into buckets on all threads. */
bool store_split(Context *context, Store *store);

void store_rewind(Store *store);

/* Gives the task the next records in order. False at the end or on failure. */
bool store_claim(Context *context, Store *store, SortTask *task);

/* Leaves it empty. */
void store_free(Context *context, Store *store);
