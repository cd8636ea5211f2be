/* The first half of a job: rows from any source, encoded on all threads, into the sorter in input
 * order. Everything here is for the caller's thread. */
#ifndef SECSORT_JOB_INTAKE_H
#define SECSORT_JOB_INTAKE_H

#include "base/pipeline.h"
#include "record/encode.h"
#include "sort/ranker.h"
#include "sort/sorter.h"
#include "source/reader.h"

/* Drops rows in the map stage by their first key column. `keep` runs on any thread. */
typedef struct {
  const void *self;
  bool (*keep)(const void *self, const Cell *key);
} KeyFilter;

/* Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  Codec *codec;
  Sorter *sorter;
  Ranker *ranker;          /* NULL unless the codec is ranked */
  const KeyFilter *filter; /* may be NULL */

  Pipeline *pipeline;
  struct IntakeChunk *filling;
  size_t chunk_size;
  uint64_t rows_read; /* not yet counted */
} Intake;

bool intake_add_row(Intake *intake, const Cell *cells);
bool intake_add_file(Intake *intake, Reader *reader, const WantedColumn *wanted);

/* Afterwards every row is in the sorter. */
bool intake_finish(Intake *intake);

/* Joins its threads. */
void intake_stop(Intake *intake);

#endif
