/* Where a job's text goes: one file, standard output, or a directory of part files. A file or a
 * directory appears whole, on commit, or not at all. */
#pragma once

#include "base/context.h"

typedef struct {
  const char *path; /* "-" is standard output */
  uint32_t parts;   /* 0 for one file */
  bool overwrite;
  const char *const *protected_paths; /* database files; NULL-terminated */
} DestinationOptions;

typedef struct Destination Destination;

/* Refuses at once what commit would refuse, so that no work is wasted. */
Destination *destination_open(Context *context, const DestinationOptions *options);

/* Whether it is a directory, whose parts may be written from many threads and in any order. Any
 * other destination takes one write at a time, each where the last ended, and all as part 0. */
bool destination_has_parts(const Destination *destination);

bool destination_write(Destination *destination, uint32_t part, uint64_t offset, const void *bytes,
                       size_t size);

/* Makes the parts that got no write, and _SUCCESS, and puts everything in place. */
bool destination_commit(Destination *destination);

/* Removes whatever was not committed. Accepts NULL. */
void destination_close(Destination *destination);
