/* No list has a buffer of its own, so a row of many thousand columns takes no more than its size.
 */
#include "reduce/join.h"

#include "base/sizes.h"

bool begin_list_block(const Joiner *joiner, Buffer *block) {
  block->size = 0;
  if (!buffer_push(joiner->context, block, (joiner->list_count + 1) * sizeof(size_t))) return false;
  ITEMS(*block, size_t)[0] = block->size;
  return true;
}

static bool read_blocks(const Joiner *joiner, uint64_t offset, void *bytes, size_t size) {
  uint64_t older_size = spool_size(&joiner->older);
  if (offset < older_size) return spool_read(joiner->context, &joiner->older, offset, bytes, size);
  memcpy(bytes, joiner->recent.bytes + (offset - older_size), size);
  return true;
}

bool joiner_read_list(const Joiner *joiner, size_t list, size_t block, Buffer *text) {
  uint64_t start = ITEMS(joiner->block_starts, uint64_t)[block];
  size_t bounds[2];
  if (!read_blocks(joiner, start + list * sizeof(size_t), bounds, sizeof bounds)) return false;
  size_t size = bounds[1] - bounds[0];
  uint8_t *bytes = buffer_push(joiner->context, text, size);
  return bytes && read_blocks(joiner, start + bounds[0], bytes, size);
}

/* Makes one block of the recent ones, so that a list is later read from disk in few steps. */
static bool combine_recent_blocks(const Joiner *joiner, Buffer *combined) {
  if (!buffer_reserve(joiner->context, combined, joiner->recent.size)) return false;
  if (!begin_list_block(joiner, combined)) return false;
  for (size_t list = 0; list < joiner->list_count; list++) {
    for (size_t block = joiner->older_count; block < joiner_block_count(joiner); block++)
      if (!joiner_read_list(joiner, list, block, combined)) return false;
    end_block_list(combined, list);
  }
  return true;
}

static bool store_recent_blocks(Joiner *joiner) {
  Buffer combined = {0};
  bool stored = combine_recent_blocks(joiner, &combined);
  if (stored) stored = spool_append(joiner->context, &joiner->older, combined.bytes, combined.size);
  buffer_free(joiner->context, &combined);
  joiner->recent.size = 0;
  joiner->older_count++;
  joiner->block_starts.size = joiner->older_count * sizeof(uint64_t);
  return stored;
}

bool joiner_add(Joiner *joiner, const Buffer *block) {
  Context *context = joiner->context;
  if (!joiner->list_count) return true;
  uint64_t start = spool_size(&joiner->older) + joiner->recent.size;
  if (!buffer_append(context, &joiner->block_starts, &start, sizeof start)) return false;
  if (!buffer_append(context, &joiner->recent, block->bytes, block->size)) return false;
  if (joiner->recent.size < SIZE_OR_TINY(task_reserve(context) / 4, 60)) return true;
  return store_recent_blocks(joiner);
}

void joiner_clear(Joiner *joiner) {
  if (joiner->older_count) spool_free(joiner->context, &joiner->older);
  joiner->recent.size = joiner->block_starts.size = joiner->older_count = 0;
}

void joiner_free(Joiner *joiner) {
  Context *context = joiner->context;
  spool_free(context, &joiner->older);
  buffer_free(context, &joiner->recent);
  buffer_free(context, &joiner->block_starts);
}
