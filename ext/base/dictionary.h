/* Numbers distinct strings of bytes 0, 1, 2, ... in the order they are first seen. */
#ifndef SECSORT_BASE_DICTIONARY_H
#define SECSORT_BASE_DICTIONARY_H

#include "base/memory.h"

/* Zero-initialised is empty. */
typedef struct {
  uint64_t seed;
  uint64_t *slots; /* the top half of a hash above an id + 1; 0 is vacant */
  size_t slot_mask;
  Buffer bytes;
  Buffer ends; /* size_t: where each string ends in `bytes` */
} Dictionary;

static inline size_t dictionary_count(const Dictionary *dictionary) {
  return ITEM_COUNT(dictionary->ends, size_t);
}

/* The most bytes that it holds at once if it grows again. */
size_t dictionary_footprint(const Dictionary *dictionary);

/* A string that is new gets the id that was dictionary_count() before the call. */
bool dictionary_add(Context *context, Dictionary *dictionary, const void *bytes, size_t size,
                    uint32_t *id);
Cell dictionary_text(const Dictionary *dictionary, uint32_t id);

/* Takes time in proportion to what it held. */
void dictionary_clear(Dictionary *dictionary);
void dictionary_free(Context *context, Dictionary *dictionary);

#endif
