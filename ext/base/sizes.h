/* How a job's memory budget is shared out.
 *
 * The tests also build with SECSORT_TINY, which shrinks the budget that these sizes follow, so that
 * a few rows cross chunks, start threads and spill. */
#pragma once

#include "base/context.h"

#ifdef SECSORT_TINY
#define SIZE_OR_TINY(size, tiny) ((void)(size), (size_t)(tiny))
#else
#define SIZE_OR_TINY(size, tiny) (size)
#endif

enum { KB = 1 << 10, MB = 1 << 20 };

/* What a part of a job that is waiting to be used again may keep in its buffers. */
enum { SMALL_BUFFERS_MOST = 32 * KB };

/* Each thread needs room for its chunks and tasks, so a small budget runs fewer. */
enum { MEMORY_PER_THREAD = 512 * KB };

/* A thread's batches have room for every column, and its tasks for whole rows. */
enum { MEMORY_PER_THREAD_AND_COLUMN = 3 * KB };

/* With reducers it also has a table of keys, and batches of states and of results. */
enum { MEMORY_PER_REDUCING_THREAD = 2 * MB };

static inline size_t thread_share(const Context *context) {
  return context->options.memory / context->options.threads;
}

/* Input that one thread maps at a time: it and its records stay in the second-level cache. */
static inline size_t chunk_size(const Context *context) {
  return SIZE_OR_TINY(lesser(thread_share(context) / 64, 256 * KB), 24);
}

/* Records, with their sort entries, that one thread sorts and lists at a time. */
static inline size_t task_size(const Context *context) {
  return SIZE_OR_TINY(lesser(thread_share(context) / 48, 512 * KB), 200);
}

/* The unit in which a sorter holds records: a huge page, if the budget has room. */
static inline size_t segment_size(const Context *context) {
  return SIZE_OR_TINY(lesser(thread_share(context) / 16, 2 * MB - 256), 256);
}

/* What is kept free for the tasks in flight, with their lists. */
static inline size_t task_reserve(const Context *context) {
  return greater(context->options.memory / 16, task_size(context) * 18 * context->options.threads);
}

/* What is kept free for the threads that go on reading while others spill. */
static inline size_t reading_reserve(const Context *context) {
  return 8 * chunk_size(context) * context->options.threads;
}

/* What a job may hold before its records go to disk. */
static inline size_t spill_point(const Context *context) {
  size_t reserve = task_reserve(context) + reading_reserve(context);
  return SIZE_OR_TINY(context->options.memory - reserve, 0);
}

/* What one side structure (a dictionary, a spool) may keep in memory. */
static inline size_t side_share(const Context *context) {
  return SIZE_OR_TINY(context->options.memory / 8, 100);
}
