/* Threads, without sigtimedwait or a choice of clock. */
#include "os/posix/posix.h"

#include <signal.h>

void native_discard_signal(int number) {
  sigset_t signals;
  if (sigpending(&signals) != 0 || !sigismember(&signals, number)) return;
  sigemptyset(&signals);
  sigaddset(&signals, number);
  sigwait(&signals, &number);
}

clockid_t native_init_condition(pthread_cond_t *condition) {
  pthread_cond_init(condition, NULL);
  return CLOCK_REALTIME;
}
