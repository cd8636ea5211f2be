/* What every stage of one job shares: its first error, its resources and its counters.
 *
 * A function that can fail returns false or NULL, having recorded the cause here. Only the first
 * cause is kept, and a failed context stops every thread at its next check. */
#pragma once

#include "base/bytes.h"
#include "base/host.h"
#include "base/latch.h"
#include "base/progress.h"

#include <stdatomic.h>

typedef enum {
  STATUS_OK,
  STATUS_ERROR,
  STATUS_NO_MEMORY,
  STATUS_INTERRUPTED,
  STATUS_TOO_BIG
} Status;

enum { THREADS_MAX = 256, MEMORY_LEAST = 1 << 20, MESSAGE_MAX = 1024 };

/* Zero stands for the default. */
typedef struct {
  unsigned threads;
  size_t memory; /* bytes */
  const char *temp;
  ProgressMode progress;
} RunOptions;

/* X(identifier, stage, name), in the order that secsort_stats lists them. */
#define COUNTERS(X)                                                                                \
  X(COUNT_FILES_READ, "map", "files")                                                              \
  X(COUNT_BYTES_READ, "map", "bytes")                                                              \
  X(COUNT_ROWS_READ, "map", "rows")                                                                \
  X(COUNT_BAD_ROWS, "map", "bad_rows")                                                             \
  X(COUNT_MAP_TIME, "map", "microseconds")                                                         \
  X(COUNT_PARTS, "partition", "parts")                                                             \
  X(COUNT_ROWS_SORTED, "sort", "rows")                                                             \
  X(COUNT_TEXTS_RANKED, "sort", "ranked_texts")                                                    \
  X(COUNT_RUNS, "sort", "runs")                                                                    \
  X(COUNT_BYTES_SPILLED, "sort", "spilled_bytes")                                                  \
  X(COUNT_SORT_TIME, "sort", "microseconds")                                                       \
  X(COUNT_GROUPS, "group", "groups")                                                               \
  X(COUNT_ITEMS, "group", "items")                                                                 \
  X(COUNT_GROUP_TIME, "group", "microseconds")                                                     \
  X(COUNT_LINES_WRITTEN, "write", "rows")                                                          \
  X(COUNT_BYTES_WRITTEN, "write", "bytes")                                                         \
  X(COUNT_THREADS, "run", "threads")                                                               \
  X(COUNT_MEMORY_BUDGET, "run", "memory_budget")                                                   \
  X(COUNT_MEMORY_PEAK, "run", "memory_peak")

#define COUNTER_IDENTIFIER(identifier, stage, name) identifier,
typedef enum { COUNTERS(COUNTER_IDENTIFIER) COUNTER_COUNT } Counter;

/* See slabs.h. */
typedef struct {
  Latch latch; /* guards the list and its slabs */
  struct Slab *newest;
  size_t added; /* in this job */
} Slabs;

struct Context {
  const Host *host;
  RunOptions options;
  _Atomic uintptr_t caller; /* the thread that may call the host */
  uint64_t checked_at;      /* microseconds; when the host was last asked whether to go on */
  _Atomic uint64_t process; /* that has the job's threads and open files; 0 while it has none */
  bool forked;              /* this is a child's copy of such a job */
  _Atomic bool failing;     /* a thread is writing the message, or has */
  _Atomic Status status;
  _Atomic size_t held; /* bytes allocated now */
  _Atomic uint64_t counters[COUNTER_COUNT];
  Progress progress;
  struct Pool *pool; /* see pool.h; NULL while no pipeline needs it */
  unsigned pool_holders;
  _Atomic bool is_long; /* its pool has had enough work for more threads */
  Slabs slabs;
  struct Errands *errands;   /* NULL unless a worker may need the caller: see errand.h */
  struct Spares *spares;     /* see memory.h; usually NULL */
  char message[MESSAGE_MAX]; /* one line, without "secsort: " */
};

void context_init(Context *context, const Host *host);

/* Settles the defaults. Call it once the options are known, before any stage runs. */
void context_configure(Context *context, const RunOptions *options);

/* Runs fewer threads if the budget lacks this many bytes for each. */
void context_fit_threads(Context *context, size_t memory_per_thread);

/* Both return false, so that a caller can `return fail(...)`. */
#define fail(context, ...) fail_as(context, STATUS_ERROR, __VA_ARGS__)
__attribute__((format(printf, 3, 4))) bool fail_as(Context *context, Status status,
                                                   const char *format, ...);

static inline bool failed(Context *context) {
  return atomic_load_explicit(&context->status, memory_order_acquire) != STATUS_OK;
}

/* False once the job has failed or was interrupted. Any thread that works or waits calls this at
 * least every 20 ms. On the caller's thread it also asks the host and draws the bar. */
bool keep_going(Context *context);

/* A host may step one statement from different threads: each entry names the present one. */
void context_enter(Context *context);

/* Call it before a job starts a thread or opens a file, which a child of fork() cannot share. */
void context_bind_to_process(Context *context);
/* If so, the job has failed. Its threads stopped at any point, so nothing of it is freed. */
bool context_is_forked(Context *context);

/* The folder for temporary files. The first call asks the host, so it precedes any thread. */
const char *context_temp_folder(Context *context);

static inline void count(Context *context, Counter counter, uint64_t amount) {
  atomic_fetch_add_explicit(&context->counters[counter], amount, memory_order_relaxed);
}

void count_at_least(Context *context, Counter counter, uint64_t value);

/* For memory that does not come from allocate(), such as what a library takes by itself. */
void count_memory(Context *context, ptrdiff_t change);
