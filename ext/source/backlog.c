/* Each chunk is a head and a block of batches in one spool. */
#include "source/backlog.h"

#include "base/sizes.h"

typedef struct {
  ChunkOrigin origin;
  size_t state_end; /* in `states`; 0 if the chunk has no state */
} ChunkHead;

typedef struct {
  ChunkOrigin origin;
  Buffer batches;
  BatchBuilder builder;
  _Alignas(16) uint8_t state[]; /* the consumer's */
} ReplayedChunk;

/* Each kept state is aligned as it was in its chunk. */
static size_t state_stride(const Backlog *backlog) {
  return round_up(backlog->consumer->state_size, 16);
}

static void move_state(const Backlog *backlog, void *to, void *from) {
  memcpy(to, from, backlog->consumer->state_size);
  memset(from, 0, backlog->consumer->state_size);
}

bool backlog_add(Backlog *backlog, const ChunkOrigin *origin, const Buffer *batches, void *state) {
  Context *context = backlog->context;
  ChunkHead head = {*origin, state ? backlog->states.size + state_stride(backlog) : 0};
  backlog->chunks.allowance = 2 * side_share(context);
  if (!spool_append(context, &backlog->chunks, &head, sizeof head)) return false;
  if (!spool_append_block(context, &backlog->chunks, batches->bytes, batches->size)) return false;
  if (!state) return true;
  void *kept = buffer_push(context, &backlog->states, state_stride(backlog));
  if (kept) move_state(backlog, kept, state);
  return kept != NULL;
}

bool take_packed_batches(Context *context, const Consumer *consumer, void *state,
                         BatchBuilder *builder, const Buffer *batches) {
  for (const uint8_t *at = batches->bytes; batches->size && at < buffer_end(batches);) {
    Batch batch;
    if (!batch_unpack(context, builder, &at, 0, &batch)) return false;
    if (!consumer->take(consumer->self, state, &batch)) return false;
  }
  return consumer_flush(consumer, state);
}

static bool claim_waiting_chunk(void *owner, void *slot) {
  Backlog *backlog = owner;
  const Consumer *consumer = backlog->consumer;
  ReplayedChunk *chunk = slot;
  ChunkHead head;
  if (backlog->offset == spool_size(&backlog->chunks)) return false;
  if (!spool_read(backlog->context, &backlog->chunks, backlog->offset, &head, sizeof head))
    return false;
  backlog->offset += sizeof head;
  chunk->origin = head.origin;
  if (head.state_end) {
    consumer->free_state(consumer->self, chunk->state);
    move_state(backlog, chunk->state,
               backlog->states.bytes + head.state_end - state_stride(backlog));
  }
  return spool_read_block(backlog->context, &backlog->chunks, &backlog->offset, &chunk->batches);
}

static bool replay_chunk(void *owner, void *slot) {
  const Backlog *backlog = owner;
  ReplayedChunk *chunk = slot;
  return take_packed_batches(backlog->context, backlog->consumer, chunk->state, &chunk->builder,
                             &chunk->batches);
}

static void free_replayed_chunk(void *owner, void *slot) {
  const Backlog *backlog = owner;
  ReplayedChunk *chunk = slot;
  buffer_free(backlog->context, &chunk->batches);
  buffer_free(backlog->context, &chunk->builder.memory);
  backlog->consumer->free_state(backlog->consumer->self, chunk->state);
}

static void stop_replay(Backlog *backlog) {
  pipeline_free(backlog->replay);
  backlog->replay = NULL;
  backlog->offset = 0;
}

bool backlog_replay(Backlog *backlog) {
  const Consumer *consumer = backlog->consumer;
  if (!backlog->replay) {
    PipelineSpec spec = {.owner = backlog,
                         .slot_size = sizeof(ReplayedChunk) + consumer->state_size,
                         .free_slot = free_replayed_chunk,
                         .claim = claim_waiting_chunk,
                         .stages = {{.run = replay_chunk}}};
    backlog->replay = pipeline_new(backlog->context, &spec);
  }
  ReplayedChunk *chunk = backlog->replay ? pipeline_next(backlog->replay) : NULL;
  if (chunk && consumer->end_chunk(consumer->self, chunk->state, &chunk->origin)) return true;
  stop_replay(backlog);
  return false;
}

void backlog_free(Backlog *backlog) {
  stop_replay(backlog);
  for (size_t at = 0; at < backlog->states.size; at += state_stride(backlog))
    backlog->consumer->free_state(backlog->consumer->self, backlog->states.bytes + at);
  buffer_free(backlog->context, &backlog->states);
  spool_free(backlog->context, &backlog->chunks);
}
