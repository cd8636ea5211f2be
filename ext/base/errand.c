/* An errand lives on the stack of the thread that waits for it. */
#include "base/errand.h"

#include "os/os.h"

#include <stdlib.h>

enum { ERRAND_SPIN_MICROSECONDS = 200, ERRAND_LATELY_MICROSECONDS = 5000 };

typedef struct Errand {
  bool (*run)(Context *context, const void *argument);
  const void *argument;
  struct Errand *next;
  _Atomic bool done;
} Errand;

struct Errands {
  OsThreads *lock; /* guards the queue, and wakes those who wait */
  Errand *_Atomic queue;
  uint64_t served_at; /* microseconds */
};

bool errands_open(Context *context) {
  if (context->errands) return true;
  context->errands = calloc(1, sizeof *context->errands);
  if (context->errands && (context->errands->lock = os_threads_new(0))) return true;
  errands_close(context);
  return false;
}

void errands_close(Context *context) {
  if (context->forked) return; /* the lock may be held by a thread that is gone */
  if (context->errands && context->errands->lock) os_threads_free(context->errands->lock);
  free(context->errands);
  context->errands = NULL;
}

bool serve_errands(Context *context) {
  struct Errands *errands = context->errands;
  if (!errands || context->caller != os_thread_id()) return false;
  if (!errands->queue) return os_microseconds() < errands->served_at + ERRAND_LATELY_MICROSECONDS;
  os_threads_lock(errands->lock);
  Errand *errand = atomic_exchange(&errands->queue, NULL);
  os_threads_unlock(errands->lock);
  while (errand) {
    Errand *next = errand->next;
    if (!failed(context)) errand->run(context, errand->argument);
    os_threads_lock(errands->lock);
    errand->done = true;
    os_threads_wake(errands->lock);
    os_threads_unlock(errands->lock);
    errand = next;
  }
  errands->served_at = os_microseconds();
  return true;
}

bool run_errand(Context *context, bool (*run)(Context *context, const void *argument),
                const void *argument) {
  if (context->caller == os_thread_id()) {
    serve_errands(context);
    return !failed(context) && run(context, argument);
  }
  struct Errands *errands = context->errands;
  Errand errand = {.run = run, .argument = argument};
  os_threads_lock(errands->lock);
  errand.next = errands->queue;
  bool is_next = !errand.next;
  errands->queue = &errand;
  os_threads_unlock(errands->lock);

  /* Most errands take less time than waking a thread does. But if others are waiting too, the
   * caller has enough to do meanwhile. */
  uint64_t until = os_microseconds() + ERRAND_SPIN_MICROSECONDS;
  while (is_next && !errand.done && os_microseconds() < until) os_yield();
  os_threads_lock(errands->lock);
  while (!errand.done) os_threads_wait(errands->lock, false);
  os_threads_unlock(errands->lock);
  return !failed(context);
}
