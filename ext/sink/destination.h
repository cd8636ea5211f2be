/* Where a job's text goes: one file, standard output, or a directory of part files. A file or a
 * directory appears whole, on commit, or not at all. */
#pragma once

#include "sink/output.h"

typedef struct {
  const char *path; /* "-" is standard output */
  uint32_t parts;   /* 0 for one file */
  bool overwrite;
  const char *const *protected_paths; /* database files; NULL-terminated */
  OutputOptions output;               /* settled */
} DestinationOptions;

typedef struct Destination Destination;

/* Refuses at once what commit would refuse, so that no work is wasted. */
Destination *destination_open(Context *context, const DestinationOptions *options);

const OutputOptions *destination_output(const Destination *destination);

/* A directory has a file for each part. Any other destination has one, which takes all as part 0.
 */
uint32_t destination_file_count(const Destination *destination);

/* Unless this is 0, it may be written from many threads and in any order, up to so many bytes past
 * the first that is still unwritten. If it is 0, it takes one write at a time, each where the last
 * ended, and any of them may change that. */
uint64_t destination_reach(const Destination *destination);

bool destination_write(Destination *destination, uint32_t part, uint64_t offset, const void *bytes,
                       size_t size);

/* Makes the parts that got no write, and _SUCCESS, and puts everything in place. */
bool destination_commit(Destination *destination);

/* Removes whatever was not committed. Accepts NULL. */
void destination_close(Destination *destination);
