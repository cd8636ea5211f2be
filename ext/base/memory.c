/* Counted allocation. Large blocks are whole huge pages, which fault in far faster than small
 * ones and go back to the system as soon as they are released. */
#include "base/memory.h"

#include "os/os.h"

#include <stdlib.h>

typedef struct {
  _Alignas(16) size_t footprint; /* bytes, with this header and the slack */
} BlockHeader;

enum { BLOCK_OVERHEAD = sizeof(BlockHeader) + SLACK };

static bool is_mapped(size_t footprint) { return footprint > HUGE_PAGE / 4 * 3; }

static size_t footprint_for(size_t size) {
  size_t footprint = size + BLOCK_OVERHEAD;
  return is_mapped(footprint) ? (footprint + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE : footprint;
}

void count_memory(Context *context, ptrdiff_t change) {
  size_t before = atomic_fetch_add(&context->held, (size_t)change);
  count_at_least(context, COUNT_MEMORY_PEAK, before + (size_t)change);
}

void *allocate(Context *context, size_t size) {
  size_t footprint = footprint_for(size);
  BlockHeader *header = NULL;
  if (size < SIZE_MAX / 2)
    header = is_mapped(footprint) ? os_map_pages(footprint) : malloc(footprint);
  if (!header) {
    fail_as(context, STATUS_NO_MEMORY, "out of memory");
    return NULL;
  }
  header->footprint = footprint;
  count_memory(context, (ptrdiff_t)footprint);
  return header + 1;
}

void *allocate_zeroed(Context *context, size_t size) {
  void *block = allocate(context, size);
  if (block && !is_mapped(footprint_for(size))) memset(block, 0, size);
  return block;
}

void release(Context *context, void *block) {
  if (!block || context->forked) return;
  BlockHeader *header = (BlockHeader *)block - 1;
  context->held -= header->footprint;
  if (is_mapped(header->footprint))
    os_unmap_pages(header, header->footprint);
  else
    free(header);
}

bool buffer_grow(Context *context, Buffer *buffer, size_t extra) {
  size_t wanted = greater(buffer->size + extra + 1, buffer->capacity + buffer->capacity / 2 + 256);
  size_t capacity = footprint_for(wanted) - BLOCK_OVERHEAD;
  uint8_t *bytes = allocate(context, capacity);
  if (!bytes) return false;
  if (buffer->size) memcpy(bytes, buffer->bytes, buffer->size);
  release(context, buffer->bytes);
  buffer->bytes = bytes;
  buffer->capacity = capacity;
  return true;
}

void buffer_free(Context *context, Buffer *buffer) {
  release(context, buffer->bytes);
  *buffer = (Buffer){0};
}

struct ArenaBlock {
  struct ArenaBlock *older;
  size_t capacity;
  _Alignas(16) uint8_t bytes[];
};

enum { ARENA_BLOCK_LEAST = 900 };

void *arena_zeroed(Context *context, Arena *arena, size_t size) {
  size = (size + 15) / 16 * 16;
  if (!arena->newest || size > arena->newest->capacity - arena->used) {
    size_t capacity = greater(size, ARENA_BLOCK_LEAST);
    struct ArenaBlock *block = allocate(context, sizeof *block + capacity);
    if (!block) return NULL;
    block->older = arena->newest;
    block->capacity = capacity;
    *arena = (Arena){.newest = block};
  }
  arena->used += size;
  return memset(arena->newest->bytes + arena->used - size, 0, size);
}

char *arena_string(Context *context, Arena *arena, const void *text, size_t size) {
  char *string = arena_zeroed(context, arena, size + 1);
  return string && size ? memcpy(string, text, size) : string;
}

void arena_free(Context *context, Arena *arena) {
  while (arena->newest) {
    struct ArenaBlock *block = arena->newest;
    arena->newest = block->older;
    release(context, block);
  }
}
