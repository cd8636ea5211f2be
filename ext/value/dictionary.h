/* Numbers distinct strings of bytes 0, 1, 2, ... in the order they are first seen. */
#pragma once

#include "base/memory.h"
#include "value/cell.h"

/* Zero-initialised is empty. */
typedef struct {
  uint64_t seed;
  uint64_t *slots; /* the top half of a hash above where its entry is, in words + 1; 0 is vacant */
  size_t slot_mask, count;
  Buffer entries;
} Dictionary;

static inline size_t dictionary_count(const Dictionary *dictionary) { return dictionary->count; }

/* The most bytes that it holds at once if it grows again. */
size_t dictionary_footprint(const Dictionary *dictionary);

/* A string that is new gets the id that was dictionary_count() before the call. */
bool dictionary_add(Context *context, Dictionary *dictionary, const void *bytes, size_t size,
                    uint32_t *id);

/* The same for several cells' bytes in turn, and faster, as it waits for memory once for all. */
enum { DICTIONARY_BLOCK = 32 };
bool dictionary_add_block(Context *context, Dictionary *dictionary, const Cell *texts,
                          size_t text_count, uint32_t *ids);

/* Looks as many up, and adds none. Several threads may at once. */
#define NOT_IN_DICTIONARY UINT32_MAX
void dictionary_find_block(const Dictionary *dictionary, const Cell *texts, size_t text_count,
                           uint32_t *ids);

bool dictionary_holds(const Dictionary *dictionary, const Cell *text);

/* Goes through the strings by id. `*cursor` starts at 0. */
Cell dictionary_next(const Dictionary *dictionary, size_t *cursor);

/* Takes time in proportion to what it held. */
void dictionary_clear(Dictionary *dictionary);
void dictionary_free(Context *context, Dictionary *dictionary);
