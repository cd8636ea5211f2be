/* A hash table from keys to the states of their accumulators, which drains into the sort. */
#pragma once

#include "reduce/combine/key_table.h"
#include "reduce/reduction.h"
#include "reduce/refusal.h"

/* What all the tables of a job have in common. */
typedef struct {
  Context *context;
  const Reduction *reduction;
  KeyPacker packer;
  const Shape *shape;
  Consumer next; /* the sort */
} Folding;

/* The memory of the batches that go on to the sort. Zero-initialised is empty. */
typedef struct {
  BatchBuilder rows;
  Buffer states;
} StateOutput;

/* For whichever thread has locked it. Zero-initialised is empty. */
typedef struct {
  _Atomic bool busy, holds_keys;
  KeyTable keys;
  Accumulators states;
  uint64_t rows_folded;
  bool draining; /* it should take no more rows, and must not once it has begun */
  size_t keys_drained;
  StateOutput output;
} StateTable;

static inline bool try_to_lock_table(StateTable *table) {
  return !atomic_load_explicit(&table->busy, memory_order_relaxed) &&
         !atomic_exchange_explicit(&table->busy, true, memory_order_acquire);
}

static inline void unlock_table(StateTable *table) {
  atomic_store_explicit(&table->holds_keys, table->keys.count > 0, memory_order_release);
  atomic_store_explicit(&table->busy, false, memory_order_release);
}

/* Folds the rows under their keys, and sets their ids. `refusal` is NULL if none can be refused. */
bool fold_into_table(const Folding *folding, StateTable *table, const Batch *batch,
                     const KeyList *keys, uint32_t *ids, Refusal *refusal);

/* Adds the states of these keys of another table. Neither has a collection. */
bool add_to_table(const Folding *folding, StateTable *table, StateTable *from, KeyBatch *keys);

/* The bytes in use. */
size_t state_table_size(const StateTable *table);

/* The rest hand batches to the sort, as part of the chunk whose state is `chunk`. */

/* Hands on about `most` bytes of the keys before `end`. After its last key, the table is as new. */
bool drain_table(const Folding *folding, StateTable *table, size_t end, size_t most, void *chunk);

/* Hands on each row with a state of its own, which it makes in `scratch`. */
bool pass_rows_singly(const Folding *folding, Accumulators *scratch, StateOutput *output,
                      const Batch *batch, Refusal *refusal, void *chunk);

/* Hands on the selected rows with empty states. */
bool pass_keys_alone(const Folding *folding, StateOutput *output, const Batch *batch, void *chunk);

void state_table_free(Context *context, StateTable *table);
