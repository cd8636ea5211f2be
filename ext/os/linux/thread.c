/* The calls on threads that not every Unix has. */
#include "os/posix/posix.h"

#include <signal.h>

void native_discard_signal(int number) {
  sigset_t raised;
  sigemptyset(&raised);
  sigaddset(&raised, number);
  while (sigtimedwait(&raised, NULL, &(struct timespec){0}) < 0 && errno == EINTR) continue;
}

clockid_t native_init_condition(pthread_cond_t *condition) {
  pthread_condattr_t steady;
  pthread_condattr_init(&steady);
  pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
  pthread_cond_init(condition, &steady);
  pthread_condattr_destroy(&steady);
  return CLOCK_MONOTONIC;
}
