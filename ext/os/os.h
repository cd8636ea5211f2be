/* The operating system: errors, threads, the clock, memory and encodings. os/file.h has the files.
 *
 * These two headers are all that the rest of secsort knows of a system. posix/ implements what
 * every Unix can do. linux/ adds the rest with Linux's own calls, and generic/ without them, for
 * macOS and the BSDs. Another system is another folder. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zero is success. The causes that callers act on have names; any other is the system's number. */
typedef int OsError;
enum {
  OS_ABSENT = -1,
  OS_EXISTS = -2,
  OS_NOT_READY = -3,
  OS_UNSUPPORTED = -4,
  OS_READ_TWICE = -5,
  OS_NOT_DIRECTORY = -6,
  OS_OTHER_VOLUME = -7
};

const char *os_error_text(OsError error);

/* Threads, with the one lock and condition that they share. */
typedef struct OsThreads OsThreads;

/* NULL if memory has run out. */
OsThreads *os_threads_new(unsigned most);
/* Starts one more thread, with signals blocked. False if the system refuses: that is no failure. */
bool os_threads_start(OsThreads *threads, void *(*work)(void *), void *argument);
void os_threads_lock(OsThreads *threads);
void os_threads_unlock(OsThreads *threads);
/* Gives up the lock until a wake, or if `briefly` for 5 ms at most. */
void os_threads_wait(OsThreads *threads, bool briefly);
void os_threads_wake(OsThreads *threads);
/* Joins the threads first. */
void os_threads_free(OsThreads *threads);

uint64_t os_process_id(void);
uintptr_t os_thread_id(void);
void os_yield(void);
uint64_t os_microseconds(void);
/* Differs from job to job, so that no input can be made to collide. */
uint64_t os_random_seed(void);
/* Standard input is 0, output 1 and error 2. */
typedef enum { OS_CLOSED, OS_TERMINAL, OS_REDIRECTED } OsStandardStream;
OsStandardStream os_standard_stream(int number);
/* Writes to standard error, unless it is closed or stays full. */
void os_print_status(const char *text);

/* What the process may use, by its affinity, resource limits and control groups. */
unsigned os_usable_cpus(void);
size_t os_usable_memory(void);
size_t os_usable_files(void);
/* Bytes that may yet be mapped, or SIZE_MAX if the address space has no cap. */
size_t os_free_address_space(void);
/* What a thread may take of that. glibc maps 128 MB to set up a thread's heap, and keeps half. */
enum { OS_THREAD_ADDRESS_SPACE = 128 << 20 };

/* Zeroed memory on huge pages where the system has them. `size` is a multiple of HUGE_PAGE. */
enum { HUGE_PAGE = 2 << 20 };
void *os_map_pages(size_t size);
void os_unmap_pages(void *pages, size_t size);

/* Turns text of a named encoding into UTF-8. Opening gives OS_UNSUPPORTED for an unknown name. */
typedef struct OsDecoder OsDecoder;
/* Why decoding stopped. Input is cut if it ends inside a character. */
typedef enum { OS_DECODED_ALL, OS_DECODED_NO_ROOM, OS_DECODED_CUT, OS_DECODED_INVALID } OsDecoded;

OsError os_decoder_open(const char *encoding, OsDecoder **decoder);
/* Advances both pointers. With no input, it gives up any character that it has held back. */
OsDecoded os_decode(OsDecoder *decoder, uint8_t **from, size_t size, uint8_t **to, size_t room);
/* Accepts NULL. */
void os_decoder_close(OsDecoder *decoder);
