/* Cuts the range of sort keys into buckets of like weight, from a sample, and says which bucket a
 * record is in. Cuts fall inside a group as readily as between two, so a giant group is shared out
 * like any other rows. */
#ifndef SECSORT_SORT_SPLITTERS_H
#define SECSORT_SORT_SPLITTERS_H

#include "record/record.h"

/* The least sort key of a bucket, cut as short as it can be. */
typedef struct {
  size_t offset, size; /* in `bytes` */
  bool one_key;        /* the bucket can hold just one sort key, so it may be cut anywhere */
  /* For splitters that start with the same eight bytes: */
  uint32_t first_alike;
  size_t alike_size;  /* bytes that they all share */
  uint64_t next_word; /* this one's next eight */
} Splitter;

/* Zero-initialised is one bucket. Splitter i opens bucket i + 1. */
typedef struct {
  Buffer splitters, bytes;
  unsigned levels;
  Buffer tree; /* uint64_t: first words, as a binary heap from index 1, the greatest leftmost */
  Buffer undecided; /* uint64_t for each bucket: a first word that needs a closer look */
} Splitters;

static inline size_t bucket_count(const Splitters *splitters) {
  return ITEM_COUNT(splitters->splitters, Splitter) + 1;
}

typedef struct {
  const Entry *entries; /* sorted */
  size_t count;
  size_t entry_weight; /* of the records that each stands for */
} Sampled;

bool splitters_choose(Context *context, Splitters *splitters, const Sampled *sample,
                      size_t bucket_weight);

/* Notes each record's bucket in turn, and adds its size to `sizes[bucket]`. */
void splitters_classify(const Splitters *splitters, const Buffer *records, size_t record_count,
                        uint16_t *buckets, uint32_t *sizes);

/* Bytes that all sort keys in the bucket start with. */
size_t bucket_shared_size(const Splitters *splitters, size_t bucket);
bool bucket_has_one_key(const Splitters *splitters, size_t bucket);

void splitters_free(Context *context, Splitters *splitters);

#endif
