/* Huge pages that a job's buffers of middling size share.
 *
 * Each thread has several such buffers in every stage. From malloc they come as fresh small pages,
 * which take ten times as long to fault in, and go back under a lock that stops all threads. */
#pragma once

#include "base/context.h"

typedef struct Slab Slab;

/* A piece of a slab is a whole count of units, and a slab holds two of the largest. */
enum { SLAB_UNIT = 32 << 10, SLAB_PIECE_MOST = 31 * SLAB_UNIT };

/* Slabs are made only while the job `is_long`. Afterwards this frees those that are empty, and any
 * other goes with its last piece. No other thread may be running by then. */
void slabs_close(Context *context);

/* NULL, and no failure, if the job has all the slabs that it may. Any thread may call these two. */
void *slab_take(Context *context, size_t size, Slab **slab);
void slab_give_back(Context *context, Slab *slab, const void *piece, size_t size);
