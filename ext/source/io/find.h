/* Finds the files that a path stands for: itself, those in a directory, or a glob's matches. */
#pragma once

#include "base/memory.h"

typedef struct {
  const char *path; /* "-" is standard input */
  uint64_t size;    /* bytes, when it was found; 0 unless regular */
  bool regular;     /* it can be read at any offset, and again */
} InputPath;

/* Appends an InputPath for each file to `found`, in name order. None may be a protected path. */
bool find_inputs(Context *context, const char *path, const char *const *protected_paths,
                 Arena *names, Buffer *found);

/* Whether `path` is, or would be, one of the NULL-terminated databases or a journal of one. It
 * opens nothing, since closing a database's file drops the host's locks on it. */
bool is_protected_path(const char *path, const char *const *protected_paths);
