/* Records kept in order while they come and go. An entry's word is the number of its row, which
 * orders records that tie. */
#pragma once

#include "record/codec.h"

/* Set the first members, and zero the rest. The codec is not ranked: the host compares instead. */
typedef struct {
  Context *context;
  const Codec *codec;

  Buffer leaves; /* pointers, in order; a leaf owns its records */
  uint64_t count;
  Buffer texts[2];
} OrderedSet;

/* Zero-initialised is the first entry's. It holds until the set changes. */
typedef struct {
  size_t leaf, entry;
} SetPosition;

/* Both are meaningless once the context has failed. */
int ordered_set_compare(OrderedSet *set, const uint8_t *a, const uint8_t *b);
bool ordered_set_precedes(OrderedSet *set, Entry a, Entry b);

/* Where the entry is, or would go. */
SetPosition ordered_set_find(OrderedSet *set, Entry entry);

/* These three return NULL if there is no such entry. The last moves the position on. */
const Entry *ordered_set_before(const OrderedSet *set, SetPosition position);
const Entry *ordered_set_last(const OrderedSet *set);
const Entry *ordered_set_next(const OrderedSet *set, SetPosition *position);

/* Returns the set's copy of the record, or NULL on failure. */
const uint8_t *ordered_set_insert(OrderedSet *set, SetPosition position, Entry entry);
bool ordered_set_remove(OrderedSet *set, Entry entry);

/* Leaves it empty. */
void ordered_set_free(OrderedSet *set);
