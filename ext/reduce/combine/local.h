/* What one thread does with its batches: fold them into its own table, route them to the shared
 * ones, or pass them on. In each call, `chunk` is the sort's state for the present chunk. */
#pragma once

#include "reduce/combine/router.h"
#include "reduce/combine/state_table.h"

typedef struct {
  StateTable table;
  uint8_t apart[CACHE_LINE];
} Shard;

/* What all threads share. */
typedef struct {
  Folding folding;
  Routing routing;
  Shard *shards;
  _Atomic size_t locals_in_use; /* which a slow source or few processors keep below the threads */
  /* What one thread learns of the keys holds for all. */
  _Atomic bool routes;
  _Atomic int64_t rows_to_rest; /* that no thread has taken yet */
  uint8_t apart[CACHE_LINE];
  /* Chunks are numbered from 1 as they begin, which is not quite their order in the input. */
  _Atomic uint64_t chunks_begun, chunks_ended; /* all up to the second have ended */
} Combining;

/* For the thread that has locked `own`. Zero-initialised is empty. */
typedef struct {
  StateTable own;
  Router router;
  bool has_respelled_keys;
  bool has_handed_on; /* anything to the sort */
  uint64_t rows_to_rest;
  size_t next_shard; /* to drain while it rests */
  /* The first `keys_shown` have reached the sorter. The first `keys_sent` will have, once the first
   * `chunks_awaited` chunks have ended. */
  size_t keys_shown, keys_sent;
  uint64_t chunks_awaited;
  Accumulators by_row;
  BatchBuilder gathered;
  Buffer long_keys;
} LocalCombiner;

bool combine_locally(Combining *shared, LocalCombiner *local, void *chunk, Batch batch,
                     Refusal *refusal);

static inline bool local_combiner_has_rows(const LocalCombiner *local) {
  return local->router.row_count || local->own.keys.count;
}

/* After the last chunk, if no thread has handed anything on: moves all that it has to the shards.
 */
bool settle_in_shards(const Combining *shared, LocalCombiner *local);

/* After the last chunk, each call hands on some more of what it has. */
bool drain_local_combiner(Combining *shared, LocalCombiner *local, void *chunk);

/* Hands on about `most` bytes of a shard that is locked. */
bool drain_shard(const Combining *shared, StateTable *shard, void *chunk, size_t most);

void local_combiner_free(const Combining *shared, LocalCombiner *local);
