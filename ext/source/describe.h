/* What a file's first rows show of its columns. It informs the user, and decides nothing in a job.
 */
#pragma once

#include "source/reader.h"

typedef struct {
  const char *name;
  const char *kind;    /* "number", "time" or "text" */
  const char *example; /* NULL if the column has no value */
  const char *options; /* those given, then those that pin down the file's layout and this column's
                          notation */
} DescribedColumn;

typedef struct {
  DescribedColumn *columns;
  size_t column_count;
} Description;

/* `reader` is fresh from reader_open with `options`, which were parsed from `given`. The context
 * has one thread. The description is in `arena`. */
bool describe_file(Context *context, Arena *arena, Source *reader, const FileOptions *options,
                   const char *given, Description *description);
