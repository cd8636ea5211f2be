/* The operating system's threads, clock, pages and temporary files. Every system call that secsort
 * makes is in a base/os_*.c file. */
#ifndef SECSORT_OS_OS_H
#define SECSORT_OS_OS_H

#include "base/context.h"

/* A lock with one condition, and the threads that share it. Where threads are left out of the
 * build, none starts and the rest do nothing. */
typedef struct Crew Crew;

Crew *crew_new(Context *context, unsigned most_threads);
/* Starts one more thread, with signals blocked. False if the system refuses: that is no failure. */
bool crew_start(Crew *crew, void *(*work)(void *), void *argument);
void crew_lock(Crew *crew);
void crew_unlock(Crew *crew);
/* Gives up the lock until a wake, or if `briefly` for 5 ms at most. */
void crew_wait(Crew *crew, bool briefly);
void crew_wake(Crew *crew);
/* Joins the threads first. */
void crew_free(Context *context, Crew *crew);

uintptr_t os_thread_id(void);
void os_yield(void);
uint64_t os_microseconds(void);
/* Differs from job to job, so that no input can be made to collide. */
uint64_t os_random_seed(void);
/* The text for an errno value. */
const char *os_error_text(int error);
void os_print_status(const char *text);

/* What the process may use, by its affinity, resource limits and control groups. */
unsigned os_usable_cpus(void);
size_t os_usable_memory(void);

/* Zeroed memory on huge pages where the system has them. `size` is a multiple of HUGE_PAGE. */
enum { HUGE_PAGE = 2 << 20 };
void *os_map_pages(size_t size);
void os_unmap_pages(void *pages, size_t size);

/* A file with no name, in the context's temporary folder. */
bool os_temp_open(Context *context, int *file);
bool os_temp_write(Context *context, int file, uint64_t offset, const void *bytes, size_t size);
bool os_temp_read(Context *context, int file, uint64_t offset, void *bytes, size_t size);
void os_temp_discard(int file, uint64_t offset, uint64_t size);
void os_temp_close(int file);

#endif
