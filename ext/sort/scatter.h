/* Rearranges rows by bucket, a segment's worth at a time and on all threads. */
#pragma once

#include "sort/buckets.h"
#include "sort/task.h"

/* Neighbouring rows of the input, less any misfits, by bucket, and in input order within each. */
typedef struct {
  size_t first_block, block_count; /* where they came from */
  size_t first_misfit;
  size_t size, count;
  Segment *segment;
  const uint8_t *bytes;
  const uint32_t *starts; /* of each bucket, and of one more */
} Scattered;

/* Moves the blocks' rows to `scattered`, an array in input order, and gives the misfits their
 * places. */
bool scatter_blocks(Context *context, Segments *segments, const Buckets *buckets, Blocks *blocks,
                    Misfits *misfits, Buffer *scattered);

/* A copy may run this far past a row's end, so buckets lie this far apart. */
enum { BUCKET_GAP = 16 };

static inline Slice bucket_slice(const Scattered *scattered, size_t bucket) {
  return (Slice){scattered->bytes + scattered->starts[bucket],
                 scattered->bytes + scattered->starts[bucket + 1] - BUCKET_GAP};
}
