/* Finds the files that a path stands for: itself, those in a directory, a glob's matches, or those
 * of each path in a list. */
#pragma once

#include "base/memory.h"

typedef struct {
  const char *path; /* "-" is standard input */
  uint64_t size;    /* bytes, when it was found; 0 unless regular */
  bool regular;     /* it can be read at any offset, and again */
} InputPath;

/* Appends an InputPath for each file to `found`, in name order within each path. None may be a
 * database. `protected_paths` lists the connection's own up to a NULL, or is NULL. */
bool find_inputs(Context *context, const char *path, const char *const *protected_paths,
                 Arena *names, Buffer *found);
