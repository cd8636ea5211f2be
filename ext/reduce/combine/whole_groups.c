/* A key's group is made by whoever reads it in the first table that has it. So a batch of keys is
 * looked up in the earlier tables, which rule some out, and then in the later ones, whose states
 * are added. */
#include "reduce/combine/whole_groups.h"

#include "base/sizes.h"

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

static void drop_keys_found_in(const KeyTable *table, KeyBatch *batch) {
  uint32_t found[BATCH_CELLS];
  KeyList list = key_batch_list(batch);
  key_table_find(table, &list, found);
  size_t kept = 0;
  for (size_t i = 0; i < list.count; i++) {
    batch->keys[kept] = batch->keys[i];
    batch->hashes[kept] = batch->hashes[i];
    batch->ids[kept] = batch->ids[i];
    kept += found[i] == NO_KEY;
  }
  batch->count = kept;
}

/* Adds the states of `ids[i]` in the table to group i, unless that is NO_KEY. */
static bool add_table_states(StateTable *table, const uint32_t *ids, Buffer *saved,
                             Accumulators *groups) {
  uint32_t targets[BATCH_CELLS], sources[BATCH_CELLS];
  size_t total = 0;
  for (uint32_t i = 0; i < groups->group_count; i++) {
    targets[total] = i;
    sources[total] = ids[i];
    total += ids[i] != NO_KEY;
  }
  accumulators_prefetch(&table->states, sources, total);
  return accumulators_add(groups, targets, &table->states, sources, total, saved);
}

static bool gather_states(const WholeGroups *whole, KeyRange *range, KeyBatch *batch,
                          Accumulators *groups) {
  StateTable *first = whole->tables[range->table];
  if (accumulators_are_flat(&first->states))
    accumulators_copy(groups, &first->states, batch->ids);
  else if (!add_table_states(first, batch->ids, &range->saved, groups))
    return false;
  uint32_t found[BATCH_CELLS];
  KeyList list = key_batch_list(batch);
  for (size_t i = range->table + 1; !whole->are_shards && i < whole->table_count; i++) {
    key_table_find(&whole->tables[i]->keys, &list, found);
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
    key_table_read_range(table, packer, first, lesser(most, range->end - first), &batch);
    for (size_t i = 0; !whole->are_shards && i < range->table; i++)
      drop_keys_found_in(&whole->tables[i]->keys, &batch);
    if (!batch.count) continue;
    Groups *groups = &scratch->inner;
    if (!begin_whole_groups(reducer, groups, batch.count)) return false;
    if (!gather_states(whole, range, &batch, &groups->folded)) return false;
    /* A cell borrows the table's copy of its key, which has slack. */
    for (size_t row = 0; row < batch.count; row++)
      unpack_key(key_table_key(table, batch.ids[row]), batch.long_bytes, NULL, packer->column_count,
                 &groups->results, row);
    count(reducer->context, COUNT_GROUPS, batch.count);
    if (!hand_on_groups(reducer, groups, scratch, consumer, state)) return false;
  }
  return true;
}
