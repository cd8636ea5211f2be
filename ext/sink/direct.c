/* Block n of the file, counted from direct_start(), has place n % RING_BLOCKS in the ring. It may
 * be filled once block n - RING_BLOCKS is on the disk. */
#include "sink/direct.h"

#include "base/memory.h"

/* The ring and its alignment fit in four huge pages. A write of several blocks keeps a disk with a
 * long latency busy, and the others are filled meanwhile. */
enum { RING_BLOCKS = 7, WRITE_BLOCKS_MAX = 4 };

struct DirectWriter {
  Context *context;
  Staging *staging;
  void *memory;
  uint8_t *ring;      /* in `memory`, aligned */
  OsThreads *threads; /* its lock guards the rest */
  uint64_t blocks_written;
  size_t filled[RING_BLOCKS]; /* bytes */
  bool stopping;
};

static size_t direct_block_size(void) { return SIZE_OR_TINY(MB, OS_DIRECT_ALIGNMENT); }

uint64_t direct_reach(void) { return (uint64_t)(RING_BLOCKS - 1) * direct_block_size(); }

/* Writes from the start of the next block. */
static bool write_from_ring(DirectWriter *writer, size_t size) {
  uint64_t offset = direct_start() + writer->blocks_written * direct_block_size();
  const uint8_t *bytes = writer->ring + writer->blocks_written % RING_BLOCKS * direct_block_size();
  return staging_write(writer->staging, 0, offset, bytes, size);
}

/* Counts the full blocks that are next to be written, and lie side by side in the ring. */
static size_t count_full_blocks(const DirectWriter *writer) {
  size_t first = writer->blocks_written % RING_BLOCKS, found = 0;
  size_t most = lesser(RING_BLOCKS - first, WRITE_BLOCKS_MAX);
  while (found < most && writer->filled[first + found] == direct_block_size()) found++;
  return found;
}

static void *write_full_blocks(void *argument) {
  DirectWriter *writer = argument;
  os_threads_lock(writer->threads);
  while (!writer->stopping && !failed(writer->context)) {
    size_t block_count = count_full_blocks(writer);
    if (!block_count) {
      os_threads_wait(writer->threads, false);
      continue;
    }
    os_threads_unlock(writer->threads);
    write_from_ring(writer, block_count * direct_block_size());
    os_threads_lock(writer->threads);
    while (block_count--) writer->filled[writer->blocks_written++ % RING_BLOCKS] = 0;
    os_threads_wake(writer->threads);
  }
  os_threads_unlock(writer->threads);
  return NULL;
}

DirectWriter *direct_writer_new(Context *context, Staging *staging) {
  size_t size = RING_BLOCKS * direct_block_size() + OS_DIRECT_ALIGNMENT;
  size_t budget = context->options.memory;
  bool has_room = size <= budget / 32 && context->held + size <= budget - budget / 32;
  if (context->options.threads == 1 || !has_room || !staging_set_direct(staging, true)) return NULL;
  DirectWriter *writer = allocate(context, sizeof *writer);
  if (!writer) return NULL;
  *writer = (DirectWriter){context, staging, allocate(context, size), .threads = os_threads_new(1)};
  if (writer->memory && writer->threads) {
    writer->ring = (uint8_t *)writer->memory + -(uintptr_t)writer->memory % OS_DIRECT_ALIGNMENT;
    if (os_threads_start(writer->threads, write_full_blocks, writer)) return writer;
  }
  direct_writer_free(writer);
  staging_set_direct(staging, false);
  return NULL;
}

/* Waits until the ring has a place for this block. */
static bool await_place(DirectWriter *writer, uint64_t block) {
  for (bool has_place = false; !has_place;) {
    os_threads_lock(writer->threads);
    has_place = block < writer->blocks_written + RING_BLOCKS;
    if (!has_place) os_threads_wait(writer->threads, true);
    os_threads_unlock(writer->threads);
    if (!keep_going(writer->context)) return false;
  }
  return true;
}

static void count_as_filled(DirectWriter *writer, size_t place, size_t size) {
  os_threads_lock(writer->threads);
  writer->filled[place] += size;
  bool is_full = writer->filled[place] == direct_block_size();
  os_threads_unlock(writer->threads);
  if (is_full) os_threads_wake(writer->threads);
}

bool direct_write(DirectWriter *writer, uint64_t offset, const uint8_t *bytes, size_t size) {
  size_t block_size = direct_block_size();
  for (size_t done = 0, taken = 0; done < size; done += taken) {
    uint64_t at = offset + done - direct_start(), block = at / block_size;
    size_t place = block % RING_BLOCKS, within = at % block_size;
    taken = lesser(size - done, block_size - within);
    if (!await_place(writer, block)) return false;
    memcpy(writer->ring + place * block_size + within, bytes + done, taken);
    count_as_filled(writer, place, taken);
  }
  return true;
}

static void stop_direct_thread(DirectWriter *writer) {
  if (!writer->threads) return;
  os_threads_lock(writer->threads);
  writer->stopping = true;
  os_threads_wake(writer->threads);
  os_threads_unlock(writer->threads);
  os_threads_free(writer->threads);
  writer->threads = NULL;
}

/* The last block is not a whole one, so it goes through the cache. */
bool direct_writer_finish(DirectWriter *writer) {
  stop_direct_thread(writer);
  while (keep_going(writer->context)) {
    size_t *filled = &writer->filled[writer->blocks_written % RING_BLOCKS];
    if (*filled < direct_block_size()) {
      staging_set_direct(writer->staging, false);
      return write_from_ring(writer, *filled);
    }
    write_from_ring(writer, *filled);
    *filled = 0;
    writer->blocks_written++;
  }
  return false;
}

void direct_writer_free(DirectWriter *writer) {
  if (!writer || context_is_forked(writer->context)) return;
  stop_direct_thread(writer);
  release(writer->context, writer->memory);
  release(writer->context, writer);
}
