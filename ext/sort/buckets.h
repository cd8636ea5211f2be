/* Cuts the order of some rows into buckets, each of which makes about one task. */
#pragma once

#include "sort/misfits.h"
#include "sort/splitters.h"
#include "sort/tuple_splitters.h"

/* Zero-initialised is one bucket. Where there are rows of both forms, both have the same cuts. */
typedef struct {
  Splitters of_records;
  TupleSplitters of_tuples;
} Buckets;

/* For a job with so many threads. More have smaller segments, and so fewer. */
size_t most_buckets(const Context *context, size_t threads);

/* The tuples that make one task. */
size_t task_tuple_count(const Context *context, const TupleScheme *scheme);

/* Any tuples are in one scheme. It uses up the blocks' sample. */
bool buckets_choose(Context *context, Buckets *buckets, Blocks *blocks, const Misfits *misfits);

static inline size_t count_buckets(const Buckets *buckets) {
  return greater(bucket_count(&buckets->of_records), tuple_bucket_count(&buckets->of_tuples));
}

/* Such a bucket may be cut anywhere. */
static inline bool holds_one_key(const Buckets *buckets, size_t bucket) {
  return buckets->of_tuples.scheme ? tuple_bucket_has_one_key(&buckets->of_tuples, bucket)
                                   : bucket_has_one_key(&buckets->of_records, bucket);
}

void buckets_free(Context *context, Buckets *buckets);
