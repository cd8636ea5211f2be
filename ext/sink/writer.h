/* The sink that writes text to a destination. It never holds a group whole. */
#pragma once

#include "sink/destination.h"
#include "sink/text_format.h"

/* Set the sink's job, and zero the rest. */
typedef struct {
  Sink sink;
  const TextFormat *format;
  Destination *destination;
  Buffer opening; /* what each file starts with */
  uint32_t part;
  uint64_t offset;   /* in the part, of what is queued */
  Buffer queued;     /* small writes, gathered into one */
  Output *taking;    /* NULL between outputs */
  size_t held_count; /* of its buffers that are in use */
} Writer;

/* `names` has one for each column. */
bool writer_start(Writer *writer, Destination *destination, const char *const *names);

/* Call it after the last output. */
bool writer_finish(Writer *writer);

/* Accepts one that is all zero. */
void writer_stop(Writer *writer);
