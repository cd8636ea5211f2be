/* A group that outgrows its room moves to the end of the heap with twice as much. After the sort,
 * groups come one by one, so each is already at the end and just grows there. */
#include "reduce/fold/collection.h"

#include "base/sizes.h"

bool collection_grow(Accumulator *accumulator, Collection *collection, size_t size) {
  size_t used = collection->end - collection->start, start;
  bool is_last = collection->limit == accumulator->heap.size;
  if (!accumulator_allocate(accumulator, is_last ? size : 2 * used + size, &start)) return false;
  collection->limit = accumulator->heap.size;
  if (is_last) return true;
  memcpy(accumulator->heap.bytes + start, accumulator->heap.bytes + collection->start, used);
  collection->start = start;
  collection->end = start + used;
  return true;
}

bool collection_save(Accumulator *accumulator, size_t group, size_t most, Buffer *bytes) {
  Collection *collection = state_of(accumulator, group);
  size_t size = lesser(collection->end - collection->start, most);
  if (!buffer_reserve(accumulator->context, bytes, SAVED_WORD_MAX + size)) return false;
  uint8_t *items = save_word(buffer_end(bytes), size);
  if (size) copy_exactly(items, accumulator->heap.bytes + collection->start, size);
  buffer_end_at(bytes, items + size);
  collection->start += size;
  accumulator->has_more = collection->start < collection->end;
  return true;
}

const uint8_t *collection_merge(Accumulator *accumulator, size_t group, const uint8_t *saved) {
  uint64_t size;
  saved = load_word(saved, &size);
  if (!size) return saved;
  uint8_t *items = collection_push(accumulator, group, size);
  if (!items) return NULL;
  copy_exactly(items, saved, size);
  return saved + size;
}

static bool is_collection(const Accumulator *accumulator) {
  return accumulator->spec->kind->weight > 0;
}

bool spill_collections(Accumulators *set, size_t allowance) {
  size_t held = 0;
  for (size_t i = 0; i < set->count; i++)
    if (is_collection(&set->items[i])) held += set->items[i].heap.size;
  for (size_t i = 0; held > allowance && i < set->count; i++) {
    Accumulator *accumulator = &set->items[i];
    if (!is_collection(accumulator) || !accumulator->heap.size) continue;
    Collection *collection = state_of(accumulator, 0);
    if (!spool_append_block(accumulator->context, &accumulator->spilled,
                            accumulator->heap.bytes + collection->start,
                            collection->end - collection->start))
      return false;
    *collection = (Collection){0};
    accumulator->heap.size = 0;
  }
  return true;
}

uint64_t collections_weight(const Accumulators *set) {
  uint64_t weight = 0;
  for (size_t i = 0; i < set->count; i++) {
    const Accumulator *item = &set->items[i];
    if (is_collection(item))
      weight += (item->heap.size + spool_size(&item->spilled)) * item->spec->kind->weight;
  }
  return weight;
}

void free_large_collections(Accumulators *set) {
  for (size_t i = 0; i < set->count; i++) {
    Accumulator *item = &set->items[i];
    if (!is_collection(item)) continue;
    spool_free(item->context, &item->spilled);
    if (item->heap.capacity > task_size(item->context)) buffer_free(item->context, &item->heap);
  }
}

bool read_item_block(ItemReader *reader) {
  const Accumulator *accumulator = reader->accumulator;
  Context *context = accumulator->context;
  const Collection *collection = state_of(accumulator, reader->group);
  if (reader->offset < spool_size(&accumulator->spilled)) {
    if (keep_going(context) &&
        spool_read_block(context, &accumulator->spilled, &reader->offset, &reader->block)) {
      reader->at = reader->block.bytes;
      reader->end = buffer_end(&reader->block);
      return true;
    }
  } else if (!reader->ended && collection->start < collection->end) {
    reader->ended = true;
    reader->at = accumulator->heap.bytes + collection->start;
    reader->end = accumulator->heap.bytes + collection->end;
    return true;
  }
  buffer_free(context, &reader->block);
  *reader = (ItemReader){.accumulator = accumulator, .group = reader->group};
  return false;
}
