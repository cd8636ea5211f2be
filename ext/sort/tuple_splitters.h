/* Cuts the range of tuples into buckets of about equal count, as splitters.h does for records.
 *
 * A table by the tuples' top bits gives most of them their bucket in one step, the more so as the
 * splitters are round numbers where they can be. Each cell of the table that splitters fall in has
 * a finer table, which is stretched from the first of those to the last. Only where a splitter
 * falls in a cell of that too is there a search. */
#pragma once

#include "record/tuple.h"

/* It is the first of its bucket, or if it `closes`, the last of the one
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
  Buffer cells;   /* uint16_t: of all the tables */
  Buffer finer;   /* for the first splitter in each cell of the first table */
} TupleSplitters;

static inline size_t tuple_bucket_count(const TupleSplitters *splitters) {
  return ITEM_COUNT(splitters->splitters, TupleSplitter) + 1;
}

static inline bool tuple_bucket_has_one_key(const TupleSplitters *splitters, size_t bucket) {
  return bucket + 1 < tuple_bucket_count(splitters) &&
         ITEMS(splitters->splitters, TupleSplitter)[bucket].closes;
}

typedef struct {
  const uint64_t *tuples; /* sorted */
  size_t count, step;     /* a cut is due after each step */
  /* NULL, or for each tuple whether one more is due before it. Then no splitter is a round number:
   * each is one of the tuples. */
  const bool *cuts;
} TupleSample;

bool tuple_splitters_choose(Context *context, TupleSplitters *splitters, const TupleScheme *scheme,
                            const TupleSample *sample);

/* Notes each stored tuple's bucket in turn, and adds its size to `sizes[bucket]`. `buckets`
 * has SLACK. */
void tuple_splitters_classify(const TupleSplitters *splitters, const uint8_t *tuples,
                              size_t tuple_count, uint16_t *buckets, uint32_t *sizes);

void tuple_splitters_free(Context *context, TupleSplitters *splitters);
