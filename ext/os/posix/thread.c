/* Threads, on POSIX. */
#include "os/posix/posix.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>

enum { WORKER_STACK = 512 << 10, BRIEF_NANOSECONDS = 5000000, NANOSECONDS = 1000000000 };

struct OsThreads {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  clockid_t clock; /* of `changed` */
  unsigned count;
  pthread_t started[];
};

OsThreads *os_threads_new(unsigned most) {
  OsThreads *threads = malloc(sizeof *threads + most * sizeof(pthread_t));
  if (!threads) return NULL;
  threads->clock = native_init_condition(&threads->changed);
  pthread_mutex_init(&threads->lock, NULL);
  threads->count = 0;
  return threads;
}

bool os_threads_start(OsThreads *threads, void *(*work)(void *), void *argument) {
#ifdef SECSORT_OMIT_THREADS
  (void)threads, (void)work, (void)argument;
  return false;
#else
  pthread_attr_t attributes;
  sigset_t all, before;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, WORKER_STACK);
  /* A thread inherits its mask, and the host's handlers must run on the host's threads. */
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(&threads->started[threads->count], &attributes, work, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  if (!error) threads->count++;
  return !error;
#endif
}

void os_threads_lock(OsThreads *threads) { pthread_mutex_lock(&threads->lock); }
void os_threads_unlock(OsThreads *threads) { pthread_mutex_unlock(&threads->lock); }
void os_threads_wake(OsThreads *threads) { pthread_cond_broadcast(&threads->changed); }

void os_threads_wait(OsThreads *threads, bool briefly) {
  if (!briefly) {
    pthread_cond_wait(&threads->changed, &threads->lock);
    return;
  }
  struct timespec until;
  clock_gettime(threads->clock, &until);
  until.tv_nsec += BRIEF_NANOSECONDS;
  until.tv_sec += until.tv_nsec / NANOSECONDS;
  until.tv_nsec %= NANOSECONDS;
  pthread_cond_timedwait(&threads->changed, &threads->lock, &until);
}

void os_threads_free(OsThreads *threads) {
  for (unsigned i = 0; i < threads->count; i++) pthread_join(threads->started[i], NULL);
  pthread_cond_destroy(&threads->changed);
  pthread_mutex_destroy(&threads->lock);
  free(threads);
}

uintptr_t os_thread_id(void) { return (uintptr_t)pthread_self(); }
void os_yield(void) { sched_yield(); }
