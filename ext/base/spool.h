/* Bytes that are appended and read back, in memory while they are few and in an unlinked
 * temporary file beyond that. */
#pragma once

#include "base/memory.h"
#include "os/file.h"

/* Zero-initialised but for `allowance` is empty. One thread at a time appends; others may meanwhile
 * read what is flushed. */
typedef struct {
  size_t allowance;         /* bytes that may stay in memory */
  _Atomic uint64_t flushed; /* bytes in the file; the tail follows them */
  Buffer tail;
  OsFile file;
} Spool;

static inline uint64_t spool_size(const Spool *spool) { return spool->flushed + spool->tail.size; }

bool spool_append(Context *context, Spool *spool, const void *bytes, size_t size);
bool spool_read(Context *context, const Spool *spool, uint64_t offset, void *bytes, size_t size);

/* A block is appended with its size. Reading one replaces `block` and advances `*offset`. */
bool spool_append_block(Context *context, Spool *spool, const void *bytes, size_t size);
bool spool_read_block(Context *context, const Spool *spool, uint64_t *offset, Buffer *block);

/* Gives back the disk space of a range that will not be read again. */
void spool_discard(const Spool *spool, uint64_t offset, uint64_t size);

/* Leaves the spool empty, with its allowance. */
void spool_free(Context *context, Spool *spool);
