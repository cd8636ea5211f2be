/* Writing to files and streams without harm to the host: no signal reaches it, no wait outlasts an
 * interrupt, and its database is never opened. */
#ifndef SECSORT_OS_OUTPUT_H
#define SECSORT_OS_OUTPUT_H

#include "base/context.h"

#include <limits.h>

typedef enum { TARGET_ABSENT, TARGET_FILE, TARGET_DIRECTORY, TARGET_STREAM } TargetKind;

/* What a path names, once symbolic links are followed. */
typedef struct {
  const char *shown;   /* the path as the user gave it */
  char path[PATH_MAX]; /* absolute and free of links; not set for a stream */
  TargetKind kind;
} Target;

/* Opens nothing. "-" is standard output. */
bool os_target_find(Context *context, const char *path, Target *target);

/* Fails the context with an errno value, and returns false. */
bool os_target_fail(Context *context, const Target *target, int error);

/* Whether `path` is, or would be, one of the NULL-terminated `databases` or a journal of one. It
 * opens nothing, since closing a database's file drops the host's locks on it. */
bool os_is_database_file(const char *path, const char *const *databases);

/* Writes every byte. Returns 0 or an errno value. */
int os_write_at(int file, uint64_t offset, const void *bytes, size_t size);

/* Standard output, a pipe or a device. Zero-initialised is closed. */
typedef struct {
  const Target *target;
  int file;
  bool owned;     /* opened here */
  bool may_block; /* the host's own descriptor, whose flags are not ours to change */
} OutputStream;

/* Waits until a named pipe has a reader. */
bool os_stream_open(Context *context, const Target *target, OutputStream *stream);
bool os_stream_write(Context *context, OutputStream *stream, const void *bytes, size_t size);
void os_stream_close(OutputStream *stream);

#endif
