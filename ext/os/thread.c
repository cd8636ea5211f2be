/* Threads, on POSIX. */
#include "os/os.h"

#include "base/memory.h"

#ifdef SECSORT_OMIT_THREADS

Crew *crew_new(Context *context, unsigned most_threads) {
  (void)most_threads;
  return allocate(context, 1);
}

bool crew_start(Crew *crew, void *(*work)(void *), void *argument) {
  (void)crew, (void)work, (void)argument;
  return false;
}

void crew_lock(Crew *crew) { (void)crew; }
void crew_unlock(Crew *crew) { (void)crew; }
void crew_wait(Crew *crew, bool briefly) { (void)crew, (void)briefly; }
void crew_wake(Crew *crew) { (void)crew; }
void crew_free(Context *context, Crew *crew) { release(context, crew); }
uintptr_t os_thread_id(void) { return 0; }
void os_yield(void) {}

#else

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

enum { WORKER_STACK = 512 << 10, BRIEF_NANOSECONDS = 5000000, NANOSECONDS = 1000000000 };

struct Crew {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  unsigned thread_count;
  pthread_t threads[];
};

Crew *crew_new(Context *context, unsigned most_threads) {
  Crew *crew = allocate(context, sizeof *crew + most_threads * sizeof(pthread_t));
  if (!crew) return NULL;
  pthread_condattr_t steady;
  pthread_condattr_init(&steady);
  pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
  pthread_cond_init(&crew->changed, &steady);
  pthread_condattr_destroy(&steady);
  pthread_mutex_init(&crew->lock, NULL);
  crew->thread_count = 0;
  return crew;
}

bool crew_start(Crew *crew, void *(*work)(void *), void *argument) {
  pthread_attr_t attributes;
  sigset_t all, before;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, WORKER_STACK);
  /* A thread inherits its mask, and the host's handlers must run on the host's threads. */
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(&crew->threads[crew->thread_count], &attributes, work, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  if (!error) crew->thread_count++;
  return !error;
}

void crew_lock(Crew *crew) { pthread_mutex_lock(&crew->lock); }
void crew_unlock(Crew *crew) { pthread_mutex_unlock(&crew->lock); }
void crew_wake(Crew *crew) { pthread_cond_broadcast(&crew->changed); }

void crew_wait(Crew *crew, bool briefly) {
  if (!briefly) {
    pthread_cond_wait(&crew->changed, &crew->lock);
    return;
  }
  struct timespec until;
  clock_gettime(CLOCK_MONOTONIC, &until);
  until.tv_nsec += BRIEF_NANOSECONDS;
  until.tv_sec += until.tv_nsec / NANOSECONDS;
  until.tv_nsec %= NANOSECONDS;
  pthread_cond_timedwait(&crew->changed, &crew->lock, &until);
}

void crew_free(Context *context, Crew *crew) {
  for (unsigned i = 0; i < crew->thread_count; i++) pthread_join(crew->threads[i], NULL);
  pthread_cond_destroy(&crew->changed);
  pthread_mutex_destroy(&crew->lock);
  release(context, crew);
}

uintptr_t os_thread_id(void) { return (uintptr_t)pthread_self(); }
void os_yield(void) { sched_yield(); }

#endif
