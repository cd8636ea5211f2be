/* A key's group is made by whoever reads it in the first table that has it. So a batch of keys is
 * looked up in the earlier tables, which rule some out, and then in the later ones, whose states
 * are added. No key is in two shards. */
#include "reduce/combine/whole_groups.h"

#include "base/sizes.h"

/* Keys of one table, and their ids there. */
typedef struct {
  KeyList list;
  PackedKey keys[BATCH_CELLS];
  uint32_t hashes[BATCH_CELLS], ids[BATCH_CELLS];
} KeyBatch;

bool claim_key_range(WholeGroups *whole, KeyRange *range) {
  size_t most = SIZE_OR_TINY(chunk_size(whole->folding->context) / 64, 3);
  for (; whole->next_table < whole->table_count; whole->next_table++) {
    size_t key_count = whole->tables[whole->next_table]->keys.count;
    range->table = whole->next_table;
    range->first = whole->next_key;
    range->end = lesser(range->first + most, key_count);
    whole->next_key = range->first < key_count ? range->end : 0;
    if (range->first < key_count) return true;
  }
  return false;
}

static void load_keys(const KeyPacker *packer, const KeyTable *table, size_t first,
                      size_t key_count, KeyBatch *batch) {
  const uint8_t *long_bytes = table->long_bytes.size ? table->long_bytes.bytes : NULL;
  batch->list = (KeyList){
      .keys = batch->keys, .hashes = batch->hashes, .count = key_count, .long_bytes = long_bytes};
  for (size_t i = 0; i < key_count; i++) {
    batch->ids[i] = (uint32_t)(first + i);
    batch->keys[i] = *key_table_key(table, first + i);
    batch->hashes[i] = hash_packed_key(packer, batch->keys[i]);
  }
}

/* A thread's own table is small once it routes, so its keys are looked up one at a time. */
static void find_in_shards(const WholeGroups *whole, const KeyList *list, uint32_t *found) {
  for (size_t i = 0; i < list->count; i++) {
    KeyList one = {.keys = &list->keys[i],
                   .hashes = &list->hashes[i],
                   .count = 1,
                   .long_bytes = list->long_bytes};
    key_table_find(&whole->tables[list->hashes[i] & (whole->shard_count - 1)]->keys, &one,
                   &found[i]);
  }
}

static void drop_found_keys(KeyBatch *batch, const uint32_t *found) {
  size_t kept = 0;
  for (size_t i = 0; i < batch->list.count; i++) {
    batch->keys[kept] = batch->keys[i];
    batch->hashes[kept] = batch->hashes[i];
    batch->ids[kept] = batch->ids[i];
    kept += found[i] == NO_KEY;
  }
  batch->list.count = kept;
}

static void drop_earlier_keys(const WholeGroups *whole, size_t table, KeyBatch *batch) {
  uint32_t found[BATCH_CELLS];
  if (table < whole->shard_count) return;
  if (whole->shard_count) {
    find_in_shards(whole, &batch->list, found);
    drop_found_keys(batch, found);
  }
  for (size_t i = whole->shard_count; i < table; i++) {
    key_table_find(&whole->tables[i]->keys, &batch->list, found);
    drop_found_keys(batch, found);
  }
}

/* Adds the states of `ids[i]` in the table to group i. */
static bool add_table_states(StateTable *table, const uint32_t *ids, Buffer *saved,
                             Accumulators *groups) {
  for (size_t i = 0; i < groups->group_count; i++)
    if (ids[i] != NO_KEY) prefetch(state_of(table->states.items, ids[i]));
  return accumulators_add(groups, &table->states, ids, saved);
}

static bool gather_states(const WholeGroups *whole, KeyRange *range, const KeyBatch *batch,
                          Accumulators *groups) {
  uint32_t found[BATCH_CELLS];
  if (!add_table_states(whole->tables[range->table], batch->ids, &range->saved, groups))
    return false;
  for (size_t i = greater(range->table + 1, whole->shard_count); i < whole->table_count; i++) {
    key_table_find(&whole->tables[i]->keys, &batch->list, found);
    if (!add_table_states(whole->tables[i], found, &range->saved, groups)) return false;
  }
  return true;
}

bool finish_key_range(const WholeGroups *whole, KeyRange *range, const GroupReducer *reducer,
                      TaskGroups *scratch, const Consumer *consumer, void *state) {
  const KeyPacker *packer = &whole->folding->packer;
  const KeyTable *table = &whole->tables[range->table]->keys;
  size_t most = groups_at_a_time(reducer);
  KeyBatch batch; /* its arrays are large, so it is not zeroed */
  for (size_t first = range->first; first < range->end; first += most) {
    load_keys(packer, table, first, lesser(most, range->end - first), &batch);
    drop_earlier_keys(whole, range->table, &batch);
    if (!batch.list.count) continue;
    Groups *groups = &scratch->inner;
    if (!begin_whole_groups(reducer, groups, batch.list.count)) return false;
    if (!gather_states(whole, range, &batch, &groups->folded)) return false;
    /* A cell borrows the table's copy of its key, which has slack. */
    for (size_t row = 0; row < batch.list.count; row++)
      unpack_key(key_table_key(table, batch.ids[row]), batch.list.long_bytes, NULL,
                 packer->column_count, &groups->results, row);
    count(reducer->context, COUNT_GROUPS, batch.list.count);
    if (!hand_on_groups(reducer, groups, scratch, consumer, state)) return false;
  }
  return true;
}
