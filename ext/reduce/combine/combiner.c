/* Gives each thread a local combiner, follows the chunks, and at the end drains every table. */
#include "reduce/combine/combiner.h"

#include "base/hash.h"
#include "base/pipeline.h"
#include "base/sizes.h"
#include "os/os.h"
#include "reduce/combine/local.h"

/* A local combiner, and what other threads may know of it without its lock. */
typedef struct {
  LocalCombiner local;
  uint8_t apart[CACHE_LINE];
  _Atomic uintptr_t thread; /* the last to use it, whose cache holds it */
  _Atomic uint64_t chunk;   /* that it was last used for */
  _Atomic bool has_rows;
  uint8_t apart_from_next[CACHE_LINE];
} CombinerSlot;

struct Combiner {
  Arena memory;
  CombinerSlot *slots;              /* one for each thread */
  size_t slot_count, slots_claimed; /* the second, to be settled */
  Combining shared;
  WholeGroups whole;
  Buffer ended_early; /* uint64_t: the chunks after `chunks_ended` that have ended */
};

typedef struct {
  uint64_t number; /* 0 until it has begun */
  size_t slot;     /* that its last batch used */
  Refusal refusal;
  _Alignas(16) uint8_t next_state[];
} CombinerChunk;

/* A thread keeps to its slot. One without takes another's that is idle before a new one, so that a
 * source that keeps few threads busy fills few tables. */
enum { SEEK_OWN, SEEK_IDLE, SEEK_NEW, SEEK_ANY };

static bool slot_suits(const Combiner *combiner, const CombinerSlot *slot, size_t sought) {
  switch (sought) {
  case SEEK_OWN: return slot->thread == os_thread_id();
  case SEEK_IDLE: return slot->thread && slot->chunk <= combiner->shared.chunks_ended;
  case SEEK_NEW: return !slot->thread;
  default: return true;
  }
}

static CombinerSlot *acquire_slot(Combiner *combiner, CombinerChunk *chunk) {
  for (size_t sought = SEEK_OWN;; sought++) {
    if (sought > SEEK_ANY) os_yield();
    for (size_t tried = 0; tried < combiner->slot_count; tried++) {
      size_t index = (chunk->slot + tried) % combiner->slot_count;
      CombinerSlot *slot = &combiner->slots[index];
      if (!slot_suits(combiner, slot, sought) || !try_to_lock_table(&slot->local.own)) continue;
      if (!slot->thread) combiner->shared.locals_in_use++;
      atomic_store_explicit(&slot->thread, os_thread_id(), memory_order_relaxed);
      atomic_store_explicit(&slot->chunk, chunk->number, memory_order_relaxed);
      chunk->slot = index;
      return slot;
    }
  }
}

static void release_slot(CombinerSlot *slot) {
  atomic_store_explicit(&slot->has_rows, local_combiner_has_rows(&slot->local),
                        memory_order_release);
  unlock_table(&slot->local.own);
}

static bool take_combiner_batch(void *self, void *state, const Batch *batch) {
  Combiner *combiner = self;
  CombinerChunk *chunk = state;
  if (chunk->refusal.spec) return true;
  if (!chunk->number) chunk->number = ++combiner->shared.chunks_begun;
  CombinerSlot *slot = acquire_slot(combiner, chunk);
  bool taken =
      combine_locally(&combiner->shared, &slot->local, chunk->next_state, *batch, &chunk->refusal);
  release_slot(slot);
  return taken;
}

static bool flush_combiner_chunk(void *combiner, void *chunk) {
  return consumer_flush(&((Combiner *)combiner)->shared.folding.next,
                        ((CombinerChunk *)chunk)->next_state);
}

static bool note_chunk_ended(Combiner *combiner, uint64_t number) {
  Buffer *ended = &combiner->ended_early;
  if (!buffer_append(combiner->shared.folding.context, ended, &number, sizeof number)) return false;
  uint64_t *numbers = ITEMS(*ended, uint64_t);
  for (size_t i = 0; i < ITEM_COUNT(*ended, uint64_t);) {
    if (numbers[i++] != combiner->shared.chunks_ended + 1) continue;
    combiner->shared.chunks_ended++;
    ended->size -= sizeof number;
    numbers[i - 1] = numbers[ITEM_COUNT(*ended, uint64_t)];
    i = 0;
  }
  return true;
}

static bool end_combiner_chunk(void *self, void *state, const ChunkOrigin *origin) {
  Combiner *combiner = self;
  const Consumer *next = &combiner->shared.folding.next;
  CombinerChunk *chunk = state;
  if (chunk->refusal.spec)
    return report_refusal(combiner->shared.folding.context, &chunk->refusal, origin);
  if (!next->end_chunk(next->self, chunk->next_state, origin)) return false;
  uint64_t number = chunk->number;
  chunk->number = 0;
  return !number || note_chunk_ended(combiner, number);
}

static void free_combiner_chunk(void *combiner, void *chunk) {
  const Consumer *next = &((Combiner *)combiner)->shared.folding.next;
  next->free_state(next->self, ((CombinerChunk *)chunk)->next_state);
}

static void preview_for_next(void *combiner, const Cell *row) {
  const Consumer *next = &((Combiner *)combiner)->shared.folding.next;
  next->preview(next->self, row);
}

/* The partition column goes with the key, though no group shows it. */
static KeyPacker plan_key_packer(const Shape *shape, const Reduction *reduction,
                                 KeyColumn *columns) {
  KeyPacker packer = {.columns = columns};
  make_two_seeds(packer.seeds, os_random_seed());
  for (size_t i = 0; i < shape->key_count; i++) {
    unsigned plain_types = 1U << CELL_TEXT | 1U << CELL_BLOB | 1U << CELL_NULL;
    if (reduction->integer_keys[i]) plain_types |= 1U << CELL_INTEGER;
    if (shape->keys[i].collation != COLLATE_BINARY) plain_types = 0;
    columns[packer.column_count++] = (KeyColumn){shape->keys[i].column, plain_types};
  }
  if (shape->partitioning.partitioner == PARTITION_COLUMN)
    columns[packer.column_count++] = (KeyColumn){shape->partitioning.column, ~0U};
  return packer;
}

static void *combiner_array(Combiner *combiner, size_t item_count, size_t item_size) {
  return arena_zeroed(combiner->shared.folding.context, &combiner->memory,
                      item_count * item_size + 1);
}

static bool prepare_combiner(Combiner *combiner, const Shape *shape) {
  Folding *folding = &combiner->shared.folding;
  size_t threads = folding->context->options.threads;
  KeyColumn *columns = combiner_array(combiner, shape->key_count + 1, sizeof *columns);
  uint8_t *reads = combiner_array(combiner, shape->width, sizeof *reads);
  if (!columns || !reads) return false;
  folding->packer = plan_key_packer(shape, folding->reduction, columns);
  Routing routing = plan_routing(folding->context, folding->reduction, shape->width, reads);
  combiner->slots = combiner_array(combiner, threads, sizeof(CombinerSlot));
  combiner->shared.shards = combiner_array(combiner, routing.shard_count, sizeof(Shard));
  if (!combiner->slots || !combiner->shared.shards) return false;
  for (size_t i = 0; i < routing.shard_count; i++)
    combiner->shared.shards[i].table.keys.stays_dense = true;
  combiner->slot_count = threads;
  combiner->shared.routing = routing;
  return true;
}

Combiner *combiner_new(Context *context, const Shape *shape, const Reduction *reduction,
                       Consumer next) {
  Combiner *combiner = allocate_zeroed(context, sizeof *combiner);
  if (!combiner) return NULL;
  combiner->shared.folding =
      (Folding){.context = context, .reduction = reduction, .shape = shape, .next = next};
  if (prepare_combiner(combiner, shape)) return combiner;
  combiner_free(combiner);
  return NULL;
}

Consumer combiner_consumer(Combiner *combiner) {
  const Consumer *next = &combiner->shared.folding.next;
  return (Consumer){.self = combiner,
                    .state_size = sizeof(CombinerChunk) + next->state_size,
                    .take = take_combiner_batch,
                    .flush = flush_combiner_chunk,
                    .end_chunk = end_combiner_chunk,
                    .free_state = free_combiner_chunk,
                    .preview = next->preview ? preview_for_next : NULL};
}

/* ---- After the last row */

/* Rows only move from the threads to the shards, so the threads are asked first. */
static bool anything_is_held(void *owner, void *slot) {
  (void)slot;
  const Combiner *combiner = owner;
  for (size_t i = 0; i < combiner->slot_count; i++)
    if (combiner->slots[i].has_rows) return true;
  for (size_t i = 0; i < combiner->shared.routing.shard_count; i++)
    if (combiner->shared.shards[i].table.holds_keys) return true;
  return false;
}

static bool drain_any_table(void *owner, void *unit) {
  Combiner *combiner = owner;
  Combining *shared = &combiner->shared;
  Context *context = shared->folding.context;
  CombinerChunk *chunk = unit;
  for (size_t i = 0; i < combiner->slot_count; i++) {
    CombinerSlot *slot = &combiner->slots[i];
    if (!slot->has_rows || !try_to_lock_table(&slot->local.own)) continue;
    bool drained = drain_local_combiner(shared, &slot->local, chunk->next_state);
    if (!local_combiner_has_rows(&slot->local)) local_combiner_free(shared, &slot->local);
    release_slot(slot);
    return drained;
  }
  for (size_t i = 0; i < shared->routing.shard_count; i++) {
    StateTable *shard = &shared->shards[i].table;
    if (!shard->holds_keys || !try_to_lock_table(shard)) continue;
    bool drained = drain_shard(shared, shard, chunk->next_state, chunk_size(context));
    unlock_table(shard);
    return drained;
  }
  os_yield();
  return true;
}

static bool end_drained_chunk(void *combiner, void *slot) {
  return end_combiner_chunk(combiner, slot, &(ChunkOrigin){0});
}

bool combiner_finish(Combiner *combiner) {
  PipelineSpec spec = {.owner = combiner,
                       .slot_size = combiner_consumer(combiner).state_size,
                       .free_slot = free_combiner_chunk,
                       .claim = anything_is_held,
                       .stages = {{.run = drain_any_table},
                                  {.run = flush_combiner_chunk},
                                  {.run = end_drained_chunk, .in_order = true}}};
  return pipeline_run(combiner->shared.folding.context, &spec);
}

bool combiner_holds_every_row(const Combiner *combiner) {
  for (size_t i = 0; i < combiner->slot_count; i++)
    if (combiner->slots[i].local.has_handed_on) return false;
  return combiner->shared.routes || combiner->shared.locals_in_use <= OWN_TABLES_READ_MAX;
}

static bool claim_slot_to_settle(void *owner, void *unit) {
  Combiner *combiner = owner;
  while (combiner->slots_claimed < combiner->slot_count) {
    CombinerSlot *slot = &combiner->slots[combiner->slots_claimed++];
    *(LocalCombiner **)unit = &slot->local;
    if (slot->has_rows) return true;
  }
  return false;
}

static bool settle_slot(void *combiner, void *unit) {
  const Combining *shared = &((Combiner *)combiner)->shared;
  LocalCombiner *local = *(LocalCombiner **)unit;
  bool settled = settle_in_shards(shared, local);
  local_combiner_free(shared, local);
  return settled;
}

WholeGroups *combiner_whole_groups(Combiner *combiner) {
  const Combining *shared = &combiner->shared;
  WholeGroups *whole = &combiner->whole;
  size_t most = shared->routes ? shared->routing.shard_count : combiner->slot_count;
  *whole = (WholeGroups){.folding = &shared->folding,
                         .tables = combiner_array(combiner, most, sizeof(StateTable *)),
                         .are_shards = shared->routes};
  PipelineSpec settling = {.owner = combiner,
                           .slot_size = sizeof(LocalCombiner *),
                           .claim = claim_slot_to_settle,
                           .stages = {{.run = settle_slot}}};
  if (!whole->tables) return NULL;
  if (whole->are_shards && !pipeline_run(shared->folding.context, &settling)) return NULL;
  for (size_t i = 0; i < most; i++) {
    StateTable *table =
        whole->are_shards ? &shared->shards[i].table : &combiner->slots[i].local.own;
    if (table->keys.count) whole->tables[whole->table_count++] = table;
  }
  return whole;
}

void combiner_free(Combiner *combiner) {
  if (!combiner) return;
  Context *context = combiner->shared.folding.context;
  for (size_t i = 0; i < combiner->slot_count; i++)
    local_combiner_free(&combiner->shared, &combiner->slots[i].local);
  for (size_t i = 0; i < combiner->shared.routing.shard_count; i++)
    state_table_free(context, &combiner->shared.shards[i].table);
  buffer_free(context, &combiner->ended_early);
  arena_free(context, &combiner->memory);
  release(context, combiner);
}
