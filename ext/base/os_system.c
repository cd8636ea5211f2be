/* The clock, pages and standard error, on Linux. */
#include "base/os.h"

#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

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

const char *os_error_text(int error) { return strerror(error); }

void os_print_status(const char *text) {
  fputs(text, stderr);
  fflush(stderr);
}

void *os_map_pages(size_t size) {
  /* A huge page needs an aligned address, so map more and trim both ends. */
  uint8_t *start =
      mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return NULL;
  size_t before = -(uintptr_t)start % HUGE_PAGE;
  if (before) munmap(start, before);
  munmap(start + before + size, HUGE_PAGE - before);
  madvise(start + before, size, MADV_HUGEPAGE);
  return start + before;
}

void os_unmap_pages(void *pages, size_t size) { munmap(pages, size); }
