/* Drops records that cannot be among the first N of their key, before they are stored.
 *
 * It remembers the N best first words of each key's order. That is a cheap bound, not the answer:
 * what passes is still sorted and cut to N. Keys that do not fit its memory all pass. */
#ifndef SECSORT_SORT_SIEVE_H
#define SECSORT_SORT_SIEVE_H

#include "record/records.h"

/* Zero-initialised but for `limit` is empty. */
typedef struct {
  uint64_t limit, seed;
  void *table; /* holds the next two */
  struct SieveSlot *slots;
  uint32_t *offsets; /* for each slot, in words: its entry in `bests` */
  unsigned slot_bits;
  size_t key_count;
  Buffer bests;
  size_t tried, dropped, resting; /* records */
  Records passed;
} Sieve;

/* Returns those that pass, until the next call; NULL on failure. They must come in input order. */
Records *sieve_records(Context *context, Sieve *sieve, Records *records);
void sieve_free(Context *context, Sieve *sieve);

#endif
