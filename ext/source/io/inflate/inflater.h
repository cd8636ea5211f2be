/* Inflates one large gzip file on all threads. Smaller files and pipes are for decompress.h. */
#pragma once

#include "os/file.h"
#include "source/io/decompress.h"

typedef struct Inflater Inflater;

/* Whether a regular gzip file of this size gains from one, and the budget has room for it. */
bool inflater_suits(const Context *context, uint64_t file_size);

/* It reads the file by offsets, from its start. It uses no thread before a pipeline runs. NULL on
 * failure, or if the file's start shows that decompress.h suits it better. */
Inflater *inflater_new(Context *context, OsFile file, uint64_t file_size);

/* Fills `output`, through any number of members. False when there will be no more. One thread at a
 * time. */
bool inflater_read(Inflater *inflater, ByteRange *output, Fault *fault);

/* Accepts NULL. */
void inflater_free(Inflater *inflater);
