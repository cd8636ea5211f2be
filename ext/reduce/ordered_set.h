/* Records kept in order while they come and go, oldest first: a window's frame. */
#pragma once

#include "record/codec.h"

enum { LEAF_ENTRIES = 256 };

typedef struct {
  size_t count; /* never 0 */
  Entry entries[LEAF_ENTRIES];
} Leaf;

/* Set the first members, and zero the rest. The codec is not ranked: the host compares instead. */
typedef struct {
  Context *context;
  const Codec *codec;
  /* A set that only grows need not keep what no list will show, and so cannot remove. */
  uint64_t most;     /* records; 0 for all */
  bool drops_copies; /* of the record before */

  Buffer leaves; /* Leaf *, in order; they own their records */
  uint64_t count;
  Buffer arrivals; /* the records, oldest first; NULL for an unlisted one */
  size_t oldest;
  bool has_payloads; /* else records that tie are identical */
  Buffer texts[2];
} OrderedSet;

static inline bool ordered_set_only_grows(const OrderedSet *set) {
  return set->most || set->drops_copies;
}

/* An unlisted record takes a turn in the order of arrival, but no place in a leaf. */
bool ordered_set_add(OrderedSet *set, const uint8_t *record);
bool ordered_set_remove_oldest(OrderedSet *set);

/* Meaningless once the context has failed. */
int ordered_set_compare(OrderedSet *set, const uint8_t *a, const uint8_t *b);

/* Leaves it empty. */
void ordered_set_free(OrderedSet *set);
