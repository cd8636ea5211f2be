/* Sorts records by their entries: stable, on as many as fit in cache. */
#pragma once

#include "record/record.h"

/* All the sort keys start with the same `depth` bytes, and the entries' words are from there. The
 * last two buffers are for its own use. */
bool sort_records(Context *context, Buffer *entries, size_t depth, Buffer *spare, Buffer *ranges);
