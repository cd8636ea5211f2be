/* Counted allocation. Large blocks are whole huge pages, which fault in far faster than small
 * ones and go back to the system as soon as they are released. */
#include "base/memory.h"

#include "base/sizes.h"
#include "base/slabs.h"
#include "os/os.h"

#include <stdlib.h>

typedef struct BlockHeader {
  _Alignas(16) size_t footprint; /* bytes, with this header and the slack */
  union {
    Slab *slab; /* NULL unless it lies in one */
    struct BlockHeader *next_spare;
  };
} BlockHeader;

enum { BLOCK_OVERHEAD = sizeof(BlockHeader) + SLACK, UNMAPPED_MOST = HUGE_PAGE / 4 * 3 };

static bool is_mapped(size_t footprint) { return footprint > UNMAPPED_MOST; }

static size_t footprint_for(size_t size) {
  size_t footprint = size + BLOCK_OVERHEAD;
  return is_mapped(footprint) ? round_up(footprint, HUGE_PAGE) : footprint;
}

enum { SPARE_STEP = 64, SPARE_CLASSES = 128 };

struct Spares {
  size_t size; /* bytes in all; they still count as held */
  BlockHeader *by_footprint[SPARE_CLASSES];
};

bool spares_open(Context *context) {
  if (!context->spares) context->spares = allocate_zeroed(context, sizeof(struct Spares));
  return context->spares != NULL;
}

void spares_close(Context *context) {
  struct Spares *spares = context->spares;
  context->spares = NULL;
  for (size_t i = 0; spares && i < SPARE_CLASSES; i++)
    for (BlockHeader *spare = spares->by_footprint[i], *next; spare; spare = next) {
      next = spare->next_spare;
      spare->slab = NULL;
      release(context, spare + 1);
    }
  release(context, spares);
}

/* NULL unless this thread may keep and take spare blocks of this size. */
static BlockHeader **spare_list(Context *context, size_t footprint) {
  if (LIKELY(!context->spares) || footprint / SPARE_STEP >= SPARE_CLASSES) return NULL;
  return context->caller == os_thread_id() ? &context->spares->by_footprint[footprint / SPARE_STEP]
                                           : NULL;
}

static BlockHeader *take_spare(Context *context, size_t footprint) {
  BlockHeader **link = spare_list(context, footprint);
  while (link && *link && (*link)->footprint < footprint) link = &(*link)->next_spare;
  BlockHeader *spare = link ? *link : NULL;
  if (!spare) return NULL;
  *link = spare->next_spare;
  context->spares->size -= spare->footprint;
  spare->slab = NULL;
  return spare;
}

static bool keep_spare(Context *context, BlockHeader *header) {
  BlockHeader **list = spare_list(context, header->footprint);
  if (!list || context->spares->size > SMALL_BUFFERS_MOST) return false;
  header->next_spare = *list;
  *list = header;
  context->spares->size += header->footprint;
  return true;
}

static BlockHeader *take_from_slab(Context *context, size_t footprint) {
  if (footprint < SLAB_UNIT / 2 || footprint > SLAB_PIECE_MOST) return NULL;
  footprint = round_up(footprint, SLAB_UNIT);
  Slab *slab;
  BlockHeader *header = slab_take(context, footprint, &slab);
  if (header) *header = (BlockHeader){footprint, .slab = slab};
  return header;
}

static BlockHeader *take_from_system(Context *context, size_t footprint) {
  BlockHeader *header = is_mapped(footprint) ? os_map_pages(footprint) : malloc(footprint);
  if (!header) return NULL;
  *header = (BlockHeader){footprint, .slab = NULL};
  count_memory(context, (ptrdiff_t)footprint);
  return header;
}

static BlockHeader *take_block(Context *context, size_t footprint) {
  BlockHeader *header = take_spare(context, footprint);
  if (!header) header = take_from_slab(context, footprint);
  return header ? header : take_from_system(context, footprint);
}

void *allocate(Context *context, size_t size) {
  BlockHeader *header = size < SIZE_MAX / 2 ? take_block(context, footprint_for(size)) : NULL;
  if (header) return header + 1;
  fail_as(context, STATUS_NO_MEMORY, "out of memory");
  return NULL;
}

void *allocate_zeroed(Context *context, size_t size) {
  void *block = allocate(context, size);
  if (block && !is_mapped(footprint_for(size))) memset(block, 0, size);
  return block;
}

void release(Context *context, void *block) {
  if (!block || context->forked) return;
  BlockHeader *header = (BlockHeader *)block - 1;
  if (header->slab) {
    slab_give_back(context, header->slab, header, header->footprint);
    return;
  }
  if (keep_spare(context, header)) return;
  context->held -= header->footprint;
  if (is_mapped(header->footprint))
    os_unmap_pages(header, header->footprint);
  else
    free(header);
}

bool buffer_grow(Context *context, Buffer *buffer, size_t extra) {
  uint64_t needed = (uint64_t)buffer->size + extra + 1;
  uint64_t wanted = greater(needed, buffer->capacity + buffer->capacity / 2 + 256);
  /* allocate() refuses half of the address space, and more than that could wrap around. */
  size_t capacity = footprint_for(lesser(wanted, SIZE_MAX / 2)) - BLOCK_OVERHEAD;
  uint8_t *bytes = allocate(context, capacity);
  if (!bytes) return false;
  if (buffer->size) memcpy(bytes, buffer->bytes, buffer->size);
  release(context, buffer->bytes);
  buffer->bytes = bytes;
  buffer->capacity = capacity;
  return true;
}

/* Each step of growth copies the bytes and faults in fresh pages, while pages that are never
 * touched cost nothing. So once it is fairly large, it takes all that malloc is asked for, and then
 * grows eightfold. */
bool buffer_grow_amply(Context *context, Buffer *buffer, size_t extra) {
  size_t wanted = buffer->size + extra, most = SIZE_OR_TINY(thread_share(context) / 64, 0);
  bool has_room = context->held < context->options.memory / 8;
  if (wanted < 64 * KB || wanted >= most || !has_room) return buffer_grow(context, buffer, extra);
  size_t ample = wanted < UNMAPPED_MOST - KB ? UNMAPPED_MOST - KB : 8 * wanted;
  return buffer_grow(context, buffer, lesser(ample, most) - buffer->size);
}

struct ArenaBlock {
  struct ArenaBlock *older;
  size_t capacity;
  _Alignas(16) uint8_t bytes[];
};

enum { ARENA_BLOCK_LEAST = 900 };

void *arena_zeroed(Context *context, Arena *arena, size_t size) {
  size = round_up(size, 16);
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
