/* Finding, opening and reading the files that a job takes as input. */
#ifndef SECSORT_OS_INPUT_H
#define SECSORT_OS_INPUT_H

#include "base/memory.h"

typedef struct {
  const char *path; /* "-" is standard input */
  uint64_t size;    /* bytes, when it was found; 0 unless regular */
  bool regular;     /* it can be read at any offset, and again */
} InputPath;

/* Appends to `found` an InputPath for each file that `path` stands for, in name order. Fails if
 * one is a protected database or its journal, since closing such a file would drop its locks. */
bool os_input_find(Context *context, const char *path, const char *const *protected_paths,
                   Arena *names, Buffer *found);

/* These three return 0 or an errno value, and none waits for long. Opening gives EALREADY for a
 * pipe that was read before. Close `*file` unless it is negative. */
int os_input_open(const InputPath *input, int *file, uint64_t *size);
/* EAGAIN if nothing came within 10 ms. A `*got` of 0 is the end. */
int os_input_read(int file, void *to, size_t room, size_t *got);
/* `*got` is less than `size` only at the end of the file. */
int os_input_read_at(int file, uint64_t offset, void *to, size_t size, size_t *got);

void os_input_close(int file);

#endif
