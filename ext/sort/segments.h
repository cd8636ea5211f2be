/* The memory behind a sorter's rows. It comes in large segments, from which any thread takes room.
 * Fresh pages are slow, so a segment that is no longer used waits to be used again. */
#pragma once

#include "base/latch.h"
#include "base/memory.h"

typedef struct Segment Segment;

/* Zero-initialised is empty. */
typedef struct {
  Latch latch;
  Segment *open; /* the one that room is taken from */
  Segment *spares;
  size_t next_size; /* segments start small and double, so that a small job touches little memory */
} Segments;

/* The bytes that a full-sized segment can hold. */
size_t segment_capacity(const Context *context);

/* Each of these two returns room for `size` bytes and SLACK, and its segment for segment_release.
 * The first is for small pieces, and the second for those that about fill a segment. Any thread. */
uint8_t *segments_share(Context *context, Segments *segments, size_t size, Segment **segment);
uint8_t *segments_take(Context *context, Segments *segments, size_t size, Segment **segment);

/* Accepts a NULL segment. With NULL for `segments`, one that falls out of use is freed. */
void segment_release(Context *context, Segments *segments, Segment *segment);

/* Frees what no row uses. Any thread. */
void segments_trim(Context *context, Segments *segments);
