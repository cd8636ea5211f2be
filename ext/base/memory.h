/* Allocation that is counted against a job's budget, and growing buffers on top of it. */
#pragma once

#include "base/context.h"

/* Blocks are aligned to 16 bytes and followed by SLACK. Any thread may call these. */
void *allocate(Context *context, size_t size);
void *allocate_zeroed(Context *context, size_t size);
void release(Context *context, void *block);

/* For a context that runs one small job after another: between these two calls, a few small blocks
 * that the caller's thread releases are kept for it to allocate again. No other thread may be
 * running during either. */
bool spares_open(Context *context);
void spares_close(Context *context);

/* Zero-initialised is empty. */
typedef struct {
  uint8_t *bytes;
  size_t size, capacity;
} Buffer;

/* A buffer that is used as an array. */
#define ITEMS(buffer, Type) ((Type *)(void *)(buffer).bytes)
#define ITEM_COUNT(buffer, Type) ((buffer).size / sizeof(Type))

bool buffer_grow(Context *context, Buffer *buffer, size_t extra);

/* A small job frees many more buffers than it has used. */
static inline void buffer_free(Context *context, Buffer *buffer) {
  if (!buffer->bytes) return;
  release(context, buffer->bytes);
  *buffer = (Buffer){0};
}

static inline void buffer_free_each(Context *context, Buffer *const *buffers) {
  for (; *buffers; buffers++) buffer_free(context, *buffers);
}

/* Frees any number of buffers, as in FREE_BUFFERS(context, &keys, &values). */
#define FREE_BUFFERS(context, ...) buffer_free_each(context, (Buffer *const[]){__VA_ARGS__, NULL})

/* Makes room for `extra` bytes after `size`. Afterwards `bytes` is not NULL. */
static inline bool buffer_reserve(Context *context, Buffer *buffer, size_t extra) {
  return LIKELY(extra < buffer->capacity - buffer->size) || buffer_grow(context, buffer, extra);
}

bool buffer_grow_amply(Context *context, Buffer *buffer, size_t extra);

/* The same for one of the few buffers that may grow to many megabytes, such as a hash table's. */
static inline bool buffer_reserve_amply(Context *context, Buffer *buffer, size_t extra) {
  return LIKELY(extra < buffer->capacity - buffer->size) ||
         buffer_grow_amply(context, buffer, extra);
}

static inline uint8_t *buffer_end(const Buffer *buffer) { return buffer->bytes + buffer->size; }

static inline void buffer_end_at(Buffer *buffer, const uint8_t *end) {
  buffer->size = (size_t)(end - buffer->bytes);
}

/* Adds `size` unset bytes and returns them. */
static inline void *buffer_push(Context *context, Buffer *buffer, size_t size) {
  if (!buffer_reserve(context, buffer, size)) return NULL;
  buffer->size += size;
  return buffer_end(buffer) - size;
}

static inline bool buffer_append(Context *context, Buffer *buffer, const void *bytes, size_t size) {
  void *end = buffer_push(context, buffer, size);
  if (end && size) memcpy(end, bytes, size);
  return end != NULL;
}

/* Blocks that are released together. Zero-initialised is empty. */
typedef struct {
  struct ArenaBlock *newest;
  size_t used; /* bytes of the newest block */
} Arena;

void *arena_zeroed(Context *context, Arena *arena, size_t size);
char *arena_string(Context *context, Arena *arena, const void *text, size_t size);
void arena_free(Context *context, Arena *arena);
