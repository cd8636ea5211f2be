/* The few rows that stayed records among a store's tuples.
 *
 * A task that has one sorts all its rows as records, so each gets a narrow bucket. And they are
 * kept out of the segments, where each would cut every bucket's slice in two. Instead each notes
 * its place among the tuples of its bucket, which keeps ties in input order. */
#pragma once

#include "sort/blocks.h"

typedef struct {
  const uint8_t *record;
  size_t bucket;
  size_t scattered;     /* the index of the rows that it came among */
  const uint8_t *place; /* where its bucket's next tuple lies in those */
} Misfit;

/* Zero-initialised is none. */
typedef struct {
  Buffer list;    /* Misfit: in input order, until they are sorted */
  Buffer records; /* in input order */
} Misfits;

/* Copies the blocks' records, if they have tuples too. */
bool misfits_collect(Context *context, Misfits *misfits, const Blocks *blocks);

/* Marks the entries of a sorted sample that start and end each misfit's narrow bucket, up to
 * `most` of them. */
void misfits_mark_cuts(const Misfits *misfits, const Entry *sample, size_t sample_count,
                       size_t most, bool *cuts);

/* By bucket, and in input order within each. */
void misfits_sort(Misfits *misfits);

void misfits_free(Context *context, Misfits *misfits);
