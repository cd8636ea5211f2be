/* Drops records that cannot be among the first N of their key, before they are stored.
 *
 * It remembers, for each key, the N lowest words seen, where a word is the first eight bytes of a
 * record's order. With N = 2 and the orders 5, 9, 7, 8, 3, the first three pass and leave {5, 7}; 8
 * is dropped; 3 passes. That is a cheap bound, not the answer: what passes is still sorted and cut
 * to N. The records of keys that do not fit its memory all pass. */
#pragma once

#include "record/records.h"

/* Zero-initialised but for `limit` and `keeps_ties` is empty. */
typedef struct {
  uint64_t limit, seed;
  bool keeps_ties;
  void *table; /* holds the next two */
  struct TopSlot *slots;
  uint32_t *offsets; /* for each slot, in words: its entry in `heaps` */
  unsigned slot_bits;
  size_t key_count;
  Buffer heaps;
  size_t tried, dropped, to_skip; /* records */
  Records passed;
} TopN;

/* Returns those that pass, until the next call; NULL on failure. They must come in input order. */
Records *top_n_filter(Context *context, TopN *top, Records *records);
void top_n_free(Context *context, TopN *top);
