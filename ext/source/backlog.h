/* Chunks that must wait before a consumer can have them, kept in input order within the budget. */
#pragma once

#include "base/pipeline.h"
#include "base/spool.h"
#include "source/source.h"

/* Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  const Consumer *consumer;

  Spool chunks;
  Buffer states; /* the consumer's, of the chunks that it had begun */
  Pipeline *replay;
  uint64_t offset; /* of the next chunk to replay */
} Backlog;

/* Adds a chunk's batches, as batch_pack laid them end to end. If the consumer has already taken the
 * chunk's first rows, `state` is the one that holds them: it is moved here and left zeroed. */
bool backlog_add(Backlog *backlog, const ChunkOrigin *origin, const Buffer *batches, void *state);

/* Hands the chunks to the consumer from the first, on all threads. Each call ends one chunk. False
 * after the last or on failure. If no state was moved here, it can then be replayed again. */
bool backlog_replay(Backlog *backlog);

/* Leaves it empty. */
void backlog_free(Backlog *backlog);

/* Has the consumer take each of some packed batches. */
bool take_packed_batches(Context *context, const Consumer *consumer, void *state,
                         BatchBuilder *builder, const Buffer *batches);
