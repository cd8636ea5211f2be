/* Cuts the range of tuples into buckets of about equal count, as splitters.h does for records.
 *
 * A table by the tuples' top bits gives most of them their bucket in one step. Each cell of it that
 * splitters fall in has a finer table, which is stretched from the first of those to the last. Only
 * where a splitter falls in a cell of that too is there a search. */
#pragma once

#include "record/tuple.h"

/* A tuple of the sample. It is the first of its bucket, or if it `closes`, the last of the one
 * before. A sort key that fills a bucket is there twice, and so has the bucket to itself. */
typedef struct {
  uint64_t words[TUPLE_WORDS_MAX];
  bool closes;
} TupleSplitter;

/* Zero-initialised is one bucket. Splitter i comes before bucket i + 1. */
typedef struct {
  const TupleScheme *scheme;
  Buffer splitters;
  unsigned shift; /* from a top word to its cell in the first table */
  Buffer cells;   /* uint16_t for each cell of each table, and one more: the splitters below it */
  Buffer finer;   /* for the first splitter in each cell of the first table */
} TupleSplitters;

static inline size_t tuple_bucket_count(const TupleSplitters *splitters) {
  return ITEM_COUNT(splitters->splitters, TupleSplitter) + 1;
}

static inline bool tuple_bucket_has_one_key(const TupleSplitters *splitters, size_t bucket) {
  return bucket + 1 < tuple_bucket_count(splitters) &&
         ITEMS(splitters->splitters, TupleSplitter)[bucket].closes;
}

/* Cuts a sorted sample after every `step` tuples. */
bool tuple_splitters_choose(Context *context, TupleSplitters *splitters, const TupleScheme *scheme,
                            const uint64_t *sample, size_t sample_count, size_t step);

/* Notes each stored tuple's bucket in turn, and adds its size to `sizes[bucket]`. */
void tuple_splitters_classify(const TupleSplitters *splitters, const uint8_t *tuples,
                              size_t tuple_count, uint16_t *buckets, uint32_t *sizes);

void tuple_splitters_free(Context *context, TupleSplitters *splitters);
