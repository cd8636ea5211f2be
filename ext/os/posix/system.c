/* Errors, the clock and the process. */
#include "os/posix/posix.h"

#include <string.h>
#include <sys/resource.h>
#include <time.h>

/* In the order of the named errors, from -1 downwards. */
static const int named_errors[] = {ENOENT, EEXIST, EAGAIN, ENOTSUP, EALREADY, ENOTDIR, EXDEV};

OsError posix_error(int number) {
  if (number == EINTR) return OS_NOT_READY;
  if (number == EOPNOTSUPP) return OS_UNSUPPORTED; /* on macOS it is not ENOTSUP */
  for (size_t i = 0; i < sizeof named_errors / sizeof *named_errors; i++)
    if (number == named_errors[i]) return -1 - (int)i;
  return number;
}

const char *os_error_text(OsError error) {
  return strerror(error < 0 ? named_errors[-1 - error] : error);
}

static uint64_t steady_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t os_microseconds(void) { return steady_nanoseconds() / 1000; }

/* The stack's address is randomised for each process. */
uint64_t os_random_seed(void) {
  uint64_t now = steady_nanoseconds();
  return (now ^ (uintptr_t)&now << 16) * 0x9E3779B97F4A7C15U;
}

uint64_t os_process_id(void) { return (uint64_t)getpid(); }

OsStandardStream os_standard_stream(int number) {
  if (isatty(number)) return OS_TERMINAL;
  return errno == EBADF ? OS_CLOSED : OS_REDIRECTED;
}

size_t os_usable_files(void) {
  struct rlimit limit;
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : 0;
}
