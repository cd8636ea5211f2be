/* A job's threads, which all of its pipelines share. The caller is one, and the rest are helpers.
 *
 * The pool knows a pipeline only as a Workload. An idle helper takes the newest workload that is
 * ready, since an older one often waits for it: reading waits for a spill, and formatting for
 * compression. One lock guards the pool and the bookkeeping of every workload. */
#pragma once

#include "base/context.h"

typedef struct Pool Pool;

typedef struct Workload {
  /* Both are called with the lock held. `advance` gives it up while it works. */
  bool (*is_ready)(struct Workload *workload);
  void (*advance)(struct Workload *workload);
  struct Workload *older;
} Workload;

/* Makes the context's pool if it has none; attach a workload next. NULL on failure. */
Pool *pool_of(Context *context);

/* Helpers may start on it at once. */
void pool_attach(Pool *pool, Workload *workload);
/* No thread may be working on it. The last one to go joins the helpers, unless the pool is held. */
void pool_detach(Pool *pool, Workload *workload);

/* Between these two calls, the helpers wait from one workload to the next. For the caller alone. */
void pool_hold(Context *context);
void pool_release(Context *context);

void pool_lock(Pool *pool);
/* Wakes a helper if it leaves work behind that is ready. */
void pool_unlock(Pool *pool);

/* ---- With the lock held */

/* Starts one more helper, unless one is asleep or the job has all that it may. */
void pool_grow(Pool *pool);

/* Advances this workload or a newer one. False if none is ready. An older one could need something
 * that the thread holds. */
bool pool_work(Pool *pool, Workload *oldest);

/* The wait ends at the next announcement, or after a few milliseconds. It serves errands. */
void pool_await_change(Pool *pool);
void pool_announce_change(Pool *pool);
