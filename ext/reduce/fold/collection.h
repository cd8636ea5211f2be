/* A collection keeps every item of each group, for the reducers that cannot sum them up as they
 * come: quantiles, DISTINCT and lists. A group's items lie side by side in the heap.
 *
 * A task bounds the size of the groups inside it. One that spans tasks has accumulators to itself,
 * and its items move to `spilled`, in blocks, when they grow too many. */
#pragma once

#include "reduce/fold/result.h"

typedef struct {
  size_t start, end, limit; /* offsets in the heap; there is room until `limit` */
} Collection;

bool collection_grow(Accumulator *accumulator, Collection *collection, size_t size);

/* Adds unset bytes to a group's items, and returns them. */
ALWAYS_INLINE uint8_t *collection_push(Accumulator *accumulator, size_t group, size_t size) {
  Collection *collection = state_of(accumulator, group);
  if (UNLIKELY(size > collection->limit - collection->end) &&
      !collection_grow(accumulator, collection, size))
    return NULL;
  collection->end += size;
  return accumulator->heap.bytes + collection->end - size;
}

/* Saves at most `most` bytes, which must not part an item. */
bool collection_save(Accumulator *accumulator, size_t group, size_t most, Buffer *bytes);
const uint8_t *collection_merge(Accumulator *accumulator, size_t group, const uint8_t *saved);

/* The next three are for a set of one group. The first spills its collections if they take more
 * than this many bytes. The second says about how much memory it would take to finish them. */
bool spill_collections(Accumulators *set, size_t allowance);
uint64_t collections_weight(const Accumulators *set);
void free_large_collections(Accumulators *set);

/* Reads a group's items a block at a time. Set the first two members, and zero the rest. */
typedef struct {
  const Accumulator *accumulator;
  size_t group;
  uint8_t *at, *end; /* the present block, which the reader may rearrange */
  uint64_t offset;   /* in the spool */
  bool ended;
  Buffer block;
} ItemReader;

/* False at the end or on failure. It has then freed its memory, and may start again. */
bool read_item_block(ItemReader *reader);

static inline bool has_spilled(const Accumulator *accumulator) {
  return spool_size(&accumulator->spilled) > 0;
}
