/* Cuts the range of sort keys into buckets of about equal weight, and finds a record's bucket.
 *
 * The cuts, or splitters, are chosen from a sorted sample, and are as short as they can be. The
 * sample "apple apricot | berry cherry | citron fig" gives "b" and "ci", so "cedar" goes to the
 * middle bucket. A sort key includes the order, so a cut falls inside a group as readily as between
 * two, and a giant group is shared among threads like any other rows.
 *
 * The first eight bytes of the splitters form a search tree. Only a record that starts with the
 * same eight bytes as a longer splitter needs a closer look. */
#pragma once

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
} SortedSample;

bool splitters_choose(Context *context, Splitters *splitters, const SortedSample *sample,
                      size_t bucket_weight);

/* Or the caller gives the splitters, rising. A record opens a bucket, and if it is given again with
 * `closes`, has that bucket to itself. */
bool splitters_add(Context *context, Splitters *splitters, const uint8_t *record, bool closes);
bool splitters_finish(Context *context, Splitters *splitters);

/* Notes each record's bucket in turn, and adds its size to `sizes[bucket]`. */
void splitters_classify(const Splitters *splitters, const uint8_t *record, size_t record_count,
                        uint16_t *buckets, uint32_t *sizes);

size_t bucket_of_record(const Splitters *splitters, const uint8_t *record);

/* Bytes that all sort keys in the bucket start with. */
size_t bucket_shared_size(const Splitters *splitters, size_t bucket);
bool bucket_has_one_key(const Splitters *splitters, size_t bucket);

void splitters_free(Context *context, Splitters *splitters);
