/* Writes a large file by direct I/O: from a ring of our own memory to the disk, past the cache.
 *
 * Output is synced before it is published, so it must go to the disk in any case. On the way
 * through the cache it costs a fresh page and a copy, made under the file's lock by one thread at a
 * time. Here all threads copy into the ring at once, and one more thread, which does little but
 * wait for the disk, writes each block when it is full. */
#pragma once

#include "base/sizes.h"
#include "sink/publish.h"

typedef struct DirectWriter DirectWriter;

/* A file that is smaller stays in the cache, where its next reader finds it. */
static inline uint64_t direct_start(void) { return SIZE_OR_TINY(MB, OS_DIRECT_ALIGNMENT); }

/* How far a write may reach past the first byte that is still unwritten, and never wait for it. */
uint64_t direct_reach(void);

/* Takes over the one staged file from direct_start() on. NULL, and no failure, if the system or the
 * budget does not allow it. */
DirectWriter *direct_writer_new(Context *context, Staging *staging);

/* Any thread, in any order. Each byte is written once. */
bool direct_write(DirectWriter *writer, uint64_t offset, const uint8_t *bytes, size_t size);

/* Call it after the last write has returned. */
bool direct_writer_finish(DirectWriter *writer);

/* Accepts NULL. */
void direct_writer_free(DirectWriter *writer);
