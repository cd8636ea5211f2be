/* The first half of a job: rows from any source, encoded on all threads, into the sorter in input
 * order. */
#pragma once

#include "record/encode.h"
#include "sort/ranker.h"
#include "sort/sorter.h"
#include "source/doubts.h"

/* Drops rows in the map stage by their first key column. `keep` runs on any thread. */
typedef struct {
  const void *self;
  bool (*keep)(const void *self, const Cell *key);
} KeyFilter;

typedef struct {
  Context *context;
  Codec *codec;
  Sorter *sorter;
  Ranker *ranker;          /* NULL unless the codec is ranked */
  const KeyFilter *filter; /* may be NULL */
  Doubts *doubts;          /* reads the values of rows that no value_source has; else NULL */
} Intake;

Consumer intake_consumer(Intake *intake);

/* Call it after the last chunk. Afterwards every row is in the sorter. */
bool intake_finish(Intake *intake);
