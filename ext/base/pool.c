/* A helper is working, searching or asleep. One that runs out of work searches for a moment, as
 * most waits are shorter than it takes to wake a thread, and then sleeps on a condition of its own.
 * So work wakes only as many helpers as it can use, and first those whose caches are warmest. */
#include "base/pool.h"

#include "base/errand.h"
#include "base/memory.h"
#include "base/slabs.h"
#include "os/os.h"

enum { SPIN_MICROSECONDS = 100 };

typedef struct Helper {
  Pool *pool;
  OsThreads *alarm; /* guards `is_woken` */
  bool is_woken;
  struct Helper *next_asleep;
} Helper;

struct Pool {
  Context *context;
  OsThreads *threads;
  Workload *newest;
  Helper *asleep; /* the last to fall asleep is first */
  unsigned helper_count, helpers_most;
  unsigned working, searching; /* helpers */
  unsigned waiting;            /* threads that sleep in pool_await_change */
  bool stopping;
  _Atomic unsigned changes;
  Helper helpers[];
};

/* `oldest` is NULL for all of them. */
static Workload *ready_workload(const Pool *pool, const Workload *oldest) {
  for (Workload *workload = pool->newest; workload; workload = workload->older) {
    if (workload->is_ready(workload)) return workload;
    if (workload == oldest) break;
  }
  return NULL;
}

bool pool_work(Pool *pool, Workload *oldest) {
  Workload *workload = ready_workload(pool, oldest);
  if (workload) workload->advance(workload);
  return workload != NULL;
}

/* ---- Waiting and waking */

void pool_announce_change(Pool *pool) {
  pool->changes++;
  if (pool->waiting) os_threads_wake(pool->threads);
}

/* Gives up the lock until a change is announced or the time has come. Returns whether the thread
 * should stay awake. */
static bool spin_until(Pool *pool, uint64_t microseconds) {
  unsigned seen = pool->changes;
  os_threads_unlock(pool->threads);
  bool errands_expected = serve_errands(pool->context);
  while (pool->changes == seen && os_microseconds() < microseconds) {
    os_yield();
    errands_expected = serve_errands(pool->context);
  }
  os_threads_lock(pool->threads);
  return pool->changes != seen || errands_expected;
}

void pool_await_change(Pool *pool) {
  if (spin_until(pool, os_microseconds() + SPIN_MICROSECONDS)) return;
  pool->waiting++;
  os_threads_wait(pool->threads, true);
  pool->waiting--;
}

static void sleep_until_woken(Helper *helper) {
  Pool *pool = helper->pool;
  pool->searching--;
  helper->next_asleep = pool->asleep;
  pool->asleep = helper;
  os_threads_unlock(pool->threads);
  os_threads_lock(helper->alarm);
  while (!helper->is_woken) os_threads_wait(helper->alarm, false);
  helper->is_woken = false;
  os_threads_unlock(helper->alarm);
  os_threads_lock(pool->threads);
}

static void wake_helper(Helper *helper) {
  os_threads_lock(helper->alarm);
  helper->is_woken = true;
  os_threads_unlock(helper->alarm);
  os_threads_wake(helper->alarm);
}

void pool_lock(Pool *pool) { os_threads_lock(pool->threads); }

/* The more helpers have found work, the more may search at once, so a large pool wakes quickly. */
void pool_unlock(Pool *pool) {
  Helper *helper = pool->asleep;
  bool wakes = helper && pool->searching <= pool->working / 4 && ready_workload(pool, NULL);
  if (wakes) {
    pool->asleep = helper->next_asleep;
    pool->searching++;
  }
  os_threads_unlock(pool->threads);
  if (wakes) wake_helper(helper);
}

/* ---- Helpers */

/* NULL if it found none in time. */
static Workload *search_for_work(Pool *pool) {
  Workload *workload = ready_workload(pool, NULL);
  uint64_t until = workload ? 0 : os_microseconds() + SPIN_MICROSECONDS;
  while (!workload && !pool->stopping && os_microseconds() < until) {
    spin_until(pool, until);
    workload = ready_workload(pool, NULL);
  }
  return workload;
}

static void *run_helper(void *argument) {
  Helper *helper = argument;
  Pool *pool = helper->pool;
  os_threads_lock(pool->threads);
  while (!pool->stopping) {
    Workload *workload = search_for_work(pool);
    if (workload) {
      pool->searching--;
      pool->working++;
      workload->advance(workload);
      pool->working--;
      pool->searching++;
    } else if (!pool->stopping) {
      sleep_until_woken(helper);
    }
  }
  os_threads_unlock(pool->threads);
  return NULL;
}

/* A system that refuses a thread is not asked again, and the job goes on with those that it has. */
void pool_grow(Pool *pool) {
  Context *context = pool->context;
  context->is_long = true;
  if (pool->asleep || pool->helper_count == pool->helpers_most) return;
  context_bind_to_process(context);
  context_temp_folder(context);
  Helper *helper = &pool->helpers[pool->helper_count];
  *helper = (Helper){.pool = pool, .alarm = os_threads_new(0)};
  if (helper->alarm && os_threads_start(pool->threads, run_helper, helper)) {
    pool->helper_count++;
    pool->searching++;
    count_at_least(context, COUNT_THREADS, 1 + pool->helper_count);
    return;
  }
  if (helper->alarm) os_threads_free(helper->alarm);
  pool->helpers_most = pool->helper_count;
}

/* ---- The pool's life */

static Pool *pool_new(Context *context) {
  unsigned helpers_most = context->options.threads - 1;
  Pool *pool = allocate(context, sizeof *pool + helpers_most * sizeof(Helper));
  if (!pool) return NULL;
  *pool = (Pool){context, os_threads_new(helpers_most), .helpers_most = helpers_most};
  if (pool->threads) return pool;
  release(context, pool);
  fail_as(context, STATUS_NO_MEMORY, "out of memory");
  return NULL;
}

/* Frees the pool if nothing needs it. It takes the lock held, and gives it up. */
static void unlock_or_free(Pool *pool) {
  Context *context = pool->context;
  if (pool->newest || context->pool_holders) {
    pool_unlock(pool);
    return;
  }
  pool->stopping = true;
  pool_announce_change(pool);
  os_threads_unlock(pool->threads);
  for (unsigned i = 0; i < pool->helper_count; i++) wake_helper(&pool->helpers[i]);
  os_threads_free(pool->threads);
  for (unsigned i = 0; i < pool->helper_count; i++) os_threads_free(pool->helpers[i].alarm);
  context->pool = NULL;
  context->is_long = false;
  slabs_close(context);
  release(context, pool);
}

Pool *pool_of(Context *context) {
  if (context_is_forked(context)) return NULL;
  if (!context->pool) context->pool = pool_new(context);
  return context->pool;
}

void pool_attach(Pool *pool, Workload *workload) {
  pool_lock(pool);
  workload->older = pool->newest;
  pool->newest = workload;
  pool_announce_change(pool);
  pool_unlock(pool);
}

void pool_detach(Pool *pool, Workload *workload) {
  pool_lock(pool);
  Workload **link = &pool->newest;
  while (*link != workload) link = &(*link)->older;
  *link = workload->older;
  unlock_or_free(pool);
}

void pool_hold(Context *context) { context->pool_holders++; }

void pool_release(Context *context) {
  context->pool_holders--;
  if (!context->pool || context_is_forked(context)) return;
  pool_lock(context->pool);
  unlock_or_free(context->pool);
}
