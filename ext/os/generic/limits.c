/* The processors and memory that this process may use: the machine's, within its resource limits.
 */
#include "os/os.h"

#include <sys/resource.h>
#include <unistd.h>

static size_t within_limit(uint64_t bytes, int resource) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY && limit.rlim_cur < bytes)
    bytes = limit.rlim_cur;
  return bytes < SIZE_MAX ? (size_t)bytes : SIZE_MAX;
}

unsigned os_usable_cpus(void) {
  long cpus = sysconf(_SC_NPROCESSORS_ONLN);
  return cpus < 1 ? 1 : (unsigned)cpus;
}

size_t os_usable_memory(void) {
  uint64_t installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  return within_limit(within_limit(installed, RLIMIT_AS), RLIMIT_DATA);
}

/* Nothing tells how much is mapped already, so half of a cap is left to the host. */
size_t os_free_address_space(void) {
#ifdef __wasm__
  return os_usable_memory(); /* the module's one memory is all the address space that it has */
#else
  size_t cap = within_limit(SIZE_MAX, RLIMIT_AS);
  return cap == SIZE_MAX ? SIZE_MAX : cap / 2;
#endif
}
