/* Huge pages, which Linux gives to aligned memory that asks for them. */
#include "os/os.h"

#include <sys/mman.h>

static uint8_t *map_anonymous(size_t size, int flags) {
  void *start =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

/* A huge page needs an aligned address, so this maps more and trims both ends. */
static uint8_t *map_huge_pages(size_t size) {
  uint8_t *start = map_anonymous(size + HUGE_PAGE, 0);
  if (!start) return NULL;
  size_t before = -(uintptr_t)start % HUGE_PAGE;
  if (before) munmap(start, before);
  munmap(start + before + size, HUGE_PAGE - before);
  madvise(start + before, size, MADV_HUGEPAGE);
  return start + before;
}

/* A huge page takes a third of the time of its small ones, unless the kernel must first compact
 * memory or win the page back from a hypervisor: then it takes five times as long. So a block of
 * one page is touched and timed, and after a slow one the next few blocks use small pages. Very
 * large blocks may be hash tables, which need huge pages more. */
void *os_map_pages(size_t size) {
  enum { SLOW_MICROSECONDS = 1500, SMALL_TURNS = 24 };
  static _Atomic int small_turns_left;
  if (size <= 4 * (size_t)HUGE_PAGE && small_turns_left > 0) {
    small_turns_left--;
    return map_anonymous(size, size == HUGE_PAGE ? MAP_POPULATE : 0);
  }
  uint8_t *pages = map_huge_pages(size);
  if (!pages || size > HUGE_PAGE) return pages;
  uint64_t start = os_microseconds();
  *(volatile uint8_t *)pages = 0;
  if (os_microseconds() - start > SLOW_MICROSECONDS) small_turns_left = SMALL_TURNS;
  return pages;
}

/* Many threads can give pages back at once, but only one can unmap. */
void os_unmap_pages(void *pages, size_t size) {
  madvise(pages, size, MADV_DONTNEED);
  munmap(pages, size);
}
