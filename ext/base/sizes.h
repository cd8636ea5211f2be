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

/* A pipeline's chunks or tasks. A second for each thread keeps it busy while its first waits for a
 * turn, but each has buffers that do not shrink with the budget. */
static inline unsigned units_in_flight(const Context *context) {
  unsigned threads = context->options.threads;
  bool has_room = thread_share(context) >= SIZE_OR_TINY(2 * MEMORY_PER_THREAD, 0);
  return threads > 1 && has_room ? 2 * threads : threads;
}

/* What is kept free for the tasks in flight, with their lists, and for the threads that go on
 * reading while others spill. Neither grows with the threads, so that more threads do not cause a
 * spill: their tasks and chunks shrink instead. */
enum { TASKS_RESERVED_PER_THREAD = 18, CHUNKS_RESERVED_PER_THREAD = 8 };

static inline size_t task_reserve(const Context *context) {
  size_t memory = context->options.memory;
  return greater(memory / 16, lesser(memory / 8 * 3, 18 * MB));
}

static inline size_t reading_reserve(const Context *context) {
  size_t memory = context->options.memory;
  return greater(memory / 64, lesser(memory / 8, 4 * MB));
}

/* Past a few threads, the tasks may not shrink so far that handing them out becomes the work. */
static inline size_t affordable_threads(const Context *context) {
  size_t with_fair_tasks = task_reserve(context) / TASKS_RESERVED_PER_THREAD / (64 * KB);
  return lesser(context->options.memory / MEMORY_PER_THREAD, greater(with_fair_tasks, 8));
}

/* Input that one thread maps at a time: it and its records stay in the second-level cache. */
static inline size_t chunk_size(const Context *context) {
  size_t share = reading_reserve(context) / context->options.threads;
  return SIZE_OR_TINY(lesser(share / CHUNKS_RESERVED_PER_THREAD, 256 * KB), 24);
}

/* Records, with their sort entries, that one thread sorts and lists at a time. */
static inline size_t task_size(const Context *context) {
  size_t share = task_reserve(context) / context->options.threads;
  return SIZE_OR_TINY(lesser(share / TASKS_RESERVED_PER_THREAD, 512 * KB), 200);
}

/* The unit in which a sorter holds records: a huge page, if the budget has room. */
static inline size_t segment_size_for(const Context *context, size_t threads) {
  size_t affordable = context->options.memory / threads / 16;
  return SIZE_OR_TINY((affordable >= 2 * MB ? 2 * MB : lesser(affordable, MB)) - 256, 256);
}

static inline size_t segment_size(const Context *context) {
  return segment_size_for(context, context->options.threads);
}

/* What a job may hold before its records go to disk. */
static inline size_t spill_point(const Context *context) {
  size_t reserve = task_reserve(context) + reading_reserve(context);
  return SIZE_OR_TINY(context->options.memory - reserve, 0);
}

/* What its rows alone may take. That leaves room for the buffers of any count of threads, and for
 * the gaps between buckets in their smaller segments. So the count does not decide whether a job
 * spills. */
static inline size_t row_allowance(const Context *context) {
  size_t for_threads = reading_reserve(context) + context->options.memory / 16;
  return SIZE_OR_TINY(spill_point(context) - for_threads, 0);
}

/* What one side structure (a dictionary, a spool) may keep in memory. */
static inline size_t side_share(const Context *context) {
  return SIZE_OR_TINY(context->options.memory / 8, 100);
}
