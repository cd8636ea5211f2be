/* Each thread starts with a table of its own. If keys turn out to be many, a copy of each in every
 * thread would only fill the cache and the sort. So the threads then route their rows to tables
 * that they share, each of which is a shard of the keys.
 *
 * A table fills until it has its share of the budget, or shows that few keys will come twice. It
 * then drains, a little with each batch, while rows pass it by. If it had not at least halved its
 * rows, its threads rest from combining for many times as many before they try again.
 *
 * A group shows the key of its first row, and some keys have several spellings, such as 1 and 1.0.
 * Tables drain in no fixed order. So such a row is never routed, and it also goes on at once, with
 * an empty state, until its key is known to have reached the sorter that way. */
#include "reduce/combine/local.h"

#include "base/sizes.h"
#include "os/os.h"

/* Below this, it costs less to give every thread a copy of each key than to route the rows. */
enum { OWN_TABLES_MOST = 24 * MB };

/* ---- When a table drains */

static size_t table_share(const Context *context) {
  return lesser(thread_share(context) / 6, 512 * MB);
}

/* Keys that come in a cycle, as in daily readings, look unique until it ends. So this many are
 * awaited, in a thread's own table and twice over in all the shards together. */
enum { KEYS_ON_TRIAL = 1 << 16 };

/* Of K keys in random order, the first n bring about n² / 2K repeats. So those show what is to
 * come. The table has one of `shard_count` like shares of the keys. */
static double expected_keys(const StateTable *table, size_t shard_count) {
  double key_count = (double)table->keys.count, repeats = (double)table->rows_folded - key_count;
  return key_count * key_count * (double)shard_count / (2 * repeats + 1);
}

/* Entering millions of keys takes longer than sorting a few rows for each. But fewer keys that come
 * in a cycle, with some stray repeats, look the same at first. So doubtful cases get more time. */
static bool has_too_many_keys(const Context *context, const StateTable *table, size_t keys_on_trial,
                              size_t shard_count) {
  enum { KEYS_WORTH_A_TABLE = 2 << 20, KEYS_BEYOND_DOUBT = 16 << 20, ROWS_WORTH_A_KEY = 4 };
  if (table->keys.count <= keys_on_trial) return false;
  bool had_long_trial = table->keys.count > 4 * keys_on_trial;
  double keys = expected_keys(table, shard_count);
  if (keys <= (had_long_trial ? KEYS_WORTH_A_TABLE : KEYS_BEYOND_DOUBT)) return false;
  return keys * ROWS_WORTH_A_KEY >
         progress_project(&context->progress, context->counters[COUNT_ROWS_READ]);
}

/* `per_thread` is how many such tables there are for each thread. */
static bool should_drain(const Context *context, const StateTable *table, size_t per_thread,
                         size_t keys_on_trial, size_t shard_count) {
  size_t key_count = table->keys.count, size = state_table_size(table) * per_thread;
  if (size > SIZE_OR_TINY(table_share(context), 2600 * per_thread)) return true;
  if (size > SIZE_OR_TINY(chunk_size(context), SIZE_MAX) && context->held > spill_point(context))
    return true;
  /* Few keys that collect many numbers had better hand them on than outgrow the cache. */
  if (size > 8 * MB && size / per_thread / KB > key_count) return true;
  return has_too_many_keys(context, table, keys_on_trial, shard_count);
}

static size_t shards_per_thread(const Combining *shared) {
  size_t threads = shared->folding.context->options.threads;
  return round_up(shared->routing.shard_count, threads) / threads;
}

static bool shard_should_drain(const Combining *shared, const StateTable *shard) {
  size_t keys_on_trial = greater(2 * KEYS_ON_TRIAL / shared->routing.shard_count, 2 * KB);
  return should_drain(shared->folding.context, shard, shards_per_thread(shared), keys_on_trial,
                      shared->routing.shard_count);
}

/* The bytes that a table drains while this batch passes it by. They wait until its chunk ends. */
static size_t bytes_to_drain(const Combining *shared, const Batch *batch) {
  size_t per_row = clamp(thread_share(shared->folding.context) / MB, 64, 256);
  return SIZE_OR_TINY(per_row, 64) * batch->row_count;
}

/* For a table that is draining, and is one of so many alike. */
static uint64_t rest_after(const StateTable *table, size_t table_count) {
  if (table->rows_folded >= 2 * table->keys.count) return 0;
  return SIZE_OR_TINY(64, 4) * table->rows_folded * table_count;
}

static void take_shared_rest(Combining *shared, LocalCombiner *local) {
  const int64_t portion = (int64_t)SIZE_OR_TINY(4096, 4);
  if (local->rows_to_rest || shared->rows_to_rest <= 0) return;
  shared->rows_to_rest -= portion;
  local->rows_to_rest = (uint64_t)portion;
}

/* ---- A thread's own table */

/* A thread that routes its rows leaves most of its share to the shards. */
static bool fold_into_own(const Combining *shared, LocalCombiner *local, const Batch *batch,
                          const KeyList *keys, uint32_t *ids, Refusal *refusal) {
  StateTable *own = &local->own;
  if (!fold_into_table(&shared->folding, own, batch, keys, ids, refusal)) return false;
  size_t per_thread = shared->routes ? 4 : 1;
  own->draining |=
      should_drain(shared->folding.context, own, per_thread, KEYS_ON_TRIAL / per_thread, 1);
  return true;
}

static bool drain_own(const Combining *shared, LocalCombiner *local, void *chunk, size_t end,
                      size_t most) {
  if (!drain_table(&shared->folding, &local->own, end, most, chunk)) return false;
  if (local->own.keys.count) return true;
  local->keys_shown = local->keys_sent = 0;
  local->has_respelled_keys = false;
  if (local->rows_to_rest) state_table_free(shared->folding.context, &local->own);
  return true;
}

static void note_keys_shown(const Combining *shared, LocalCombiner *local) {
  if (!local->has_respelled_keys || shared->chunks_ended < local->chunks_awaited) return;
  local->keys_shown = local->keys_sent;
  local->keys_sent = local->own.keys.count;
  local->chunks_awaited = shared->chunks_begun;
}

static bool show_new_keys(const Combining *shared, LocalCombiner *local, void *chunk, Batch batch,
                          const uint32_t *ids) {
  uint16_t selection[BATCH_CELLS];
  size_t selected_count = 0;
  local->has_respelled_keys = local->has_handed_on = true;
  for (size_t i = 0; i < batch.row_count; i++) {
    selection[selected_count] = (uint16_t)i;
    selected_count += ids[i] >= local->keys_shown;
  }
  if (!selected_count) return true;
  batch.selection = selection;
  batch.selected_count = selected_count;
  return pass_keys_alone(&shared->folding, &local->own.output, &batch, chunk);
}

/* ---- The shards */

bool drain_shard(const Combining *shared, StateTable *shard, void *chunk, size_t most) {
  shard->draining = true;
  if (!drain_table(&shared->folding, shard, shard->keys.count, most, chunk)) return false;
  if (!shard->keys.count) state_table_free(shared->folding.context, shard);
  return true;
}

/* Takes a shard that is locked, and unlocks it. If it is draining, the thread keeps the rows. */
static bool deliver_rows(Combining *shared, LocalCombiner *local, void *chunk, size_t index) {
  StateTable *shard = &shared->shards[index].table;
  uint32_t ids[BATCH_CELLS];
  Batch batch;
  KeyList keys;
  bool delivered;
  take_routed_rows(&shared->routing, &local->router, index, &batch, &keys);
  if (shard->draining) {
    local->has_handed_on = true;
    if (shared->rows_to_rest <= 0)
      shared->rows_to_rest = (int64_t)rest_after(shard, shared->routing.shard_count);
    delivered = drain_shard(shared, shard, chunk, bytes_to_drain(shared, &batch)) &&
                fold_into_own(shared, local, &batch, &keys, ids, NULL);
  } else {
    delivered = fold_into_table(&shared->folding, shard, &batch, &keys, ids, NULL);
    shard->draining = shard_should_drain(shared, shard);
  }
  unlock_table(shard);
  empty_route(&shared->routing, &local->router, index);
  return delivered;
}

/* A shard that a fair number of rows wait for, which it locks; or SIZE_MAX. */
static size_t lock_other_shard(const Combining *shared, const LocalCombiner *local) {
  for (size_t i = 0; i < shared->routing.shard_count; i++) {
    if (routed_row_count(&local->router, i) <= shared->routing.capacity / 2) continue;
    if (try_to_lock_table(&shared->shards[i].table)) return i;
  }
  return SIZE_MAX;
}

/* While that shard is in use, it delivers to another. */
static bool flush_route(Combining *shared, LocalCombiner *local, void *chunk, size_t index) {
  while (routed_row_count(&local->router, index)) {
    bool is_free = try_to_lock_table(&shared->shards[index].table);
    size_t locked = is_free ? index : lock_other_shard(shared, local);
    if (locked == SIZE_MAX)
      os_yield();
    else if (!deliver_rows(shared, local, chunk, locked))
      return false;
  }
  return true;
}

static bool flush_all_routes(Combining *shared, LocalCombiner *local, void *chunk) {
  for (size_t i = 0; local->router.row_count; i++)
    if (!flush_route(shared, local, chunk, i)) return false;
  return true;
}

static bool route_batch(Combining *shared, LocalCombiner *local, void *chunk, const Batch *batch,
                        const KeyList *keys) {
  const Routing *routing = &shared->routing;
  for (size_t done = 0, full; done < batch->row_count;) {
    if (!route_rows(routing, &local->router, batch, keys, &done, &full)) return false;
    if (full != SIZE_MAX && !flush_route(shared, local, chunk, full)) return false;
  }
  for (size_t i = 0; local->router.has_text && i < routing->shard_count; i++)
    if (route_is_full(routing, &local->router, i) && !flush_route(shared, local, chunk, i))
      return false;
  return true;
}

/* No rows come to the shards while every thread rests, and the sort may need their memory. */
static bool tend_next_shard(const Combining *shared, LocalCombiner *local, void *chunk,
                            size_t most) {
  StateTable *shard = &shared->shards[local->next_shard % shared->routing.shard_count].table;
  bool tended = true, stays = false;
  if (shard->holds_keys && try_to_lock_table(shard)) {
    shard->draining |= shard_should_drain(shared, shard);
    if (shard->draining) tended = drain_shard(shared, shard, chunk, most);
    stays = shard->draining;
    unlock_table(shard);
  }
  local->next_shard += !stays;
  return tended;
}

/* ---- A batch */

/* Whether the threads' own tables are on course to outgrow the cache together. */
static bool has_many_keys(const Combining *shared, const StateTable *own) {
  if (!shared->routing.shard_count || !own->keys.count) return false;
  uint64_t key_count = own->keys.count;
  uint64_t key_size = sizeof(PackedKey) + own->states.row_size;
  const Context *context = shared->folding.context;
  size_t room = lesser(OWN_TABLES_MOST / shared->locals_in_use, table_share(context) / 8);
  uint64_t most = SIZE_OR_TINY(room / key_size, 2);
  if (key_count > most) return true;
  return key_count > most / 8 && expected_keys(own, 1) > (double)most;
}

static bool combine_rows(Combining *shared, LocalCombiner *local, void *chunk, const Batch *batch,
                         Refusal *refusal) {
  const Folding *folding = &shared->folding;
  PackedKey packed[BATCH_CELLS];
  uint32_t hashes[BATCH_CELLS], ids[BATCH_CELLS];
  KeyList keys = {.keys = packed, .hashes = hashes};
  if (!pack_keys(folding->context, &folding->packer, batch, &local->long_keys, &keys)) return false;
  bool would_route = shared->routes || has_many_keys(shared, &local->own);
  if (would_route && !keys.may_be_respelled && can_route_batch(&shared->routing, batch)) {
    if (!shared->routes) shared->routes = true;
    return route_batch(shared, local, chunk, batch, &keys);
  }
  if (!fold_into_own(shared, local, batch, &keys, ids, refusal)) return false;
  if (local->own.draining) local->rows_to_rest = rest_after(&local->own, 1);
  return !keys.may_be_respelled || show_new_keys(shared, local, chunk, *batch, ids);
}

/* Routed rows may end up in the thread's own table, so none may wait while that drains. */
static bool pass_rows(Combining *shared, LocalCombiner *local, void *chunk, const Batch *batch,
                      Refusal *refusal) {
  StateTable *own = &local->own;
  size_t most = bytes_to_drain(shared, batch);
  local->has_handed_on = true;
  if (!flush_all_routes(shared, local, chunk)) return false;
  router_free(&shared->routing, &local->router);
  if (local->rows_to_rest < batch->row_count)
    local->rows_to_rest = 0;
  else
    local->rows_to_rest -= batch->row_count;
  if (!pass_rows_singly(&shared->folding, &local->by_row, &own->output, batch, refusal, chunk))
    return false;
  if (!own->draining) return !shared->routes || tend_next_shard(shared, local, chunk, most);
  size_t end = local->has_respelled_keys ? local->keys_shown : own->keys.count;
  return drain_own(shared, local, chunk, end, most);
}

bool combine_locally(Combining *shared, LocalCombiner *local, void *chunk, Batch batch,
                     Refusal *refusal) {
  const Folding *folding = &shared->folding;
  if (!batch_gather(folding->context, &local->gathered, &batch)) return false;
  if (!batch.row_count) return true;
  note_keys_shown(shared, local);
  take_shared_rest(shared, local);
  if (folding->reduction->combines && !local->own.draining && !local->rows_to_rest)
    return combine_rows(shared, local, chunk, &batch, refusal);
  return pass_rows(shared, local, chunk, &batch, refusal);
}

/* ---- After the last row */

static StateTable *await_shard(const Combining *shared, size_t index) {
  StateTable *shard = &shared->shards[index].table;
  while (!try_to_lock_table(shard)) os_yield();
  return shard;
}

static bool settle_route(const Combining *shared, Router *router, size_t index) {
  uint32_t ids[BATCH_CELLS];
  Batch batch;
  KeyList keys;
  if (!routed_row_count(router, index)) return true;
  take_routed_rows(&shared->routing, router, index, &batch, &keys);
  StateTable *shard = await_shard(shared, index);
  bool folded = fold_into_table(&shared->folding, shard, &batch, &keys, ids, NULL);
  unlock_table(shard);
  empty_route(&shared->routing, router, index);
  return folded;
}

static bool settle_keys(const Combining *shared, StateTable *own, const KeyBatch *all,
                        size_t index) {
  KeyBatch its; /* its arrays are large, so it is not zeroed */
  size_t kept = 0, shard_mask = shared->routing.shard_count - 1;
  for (size_t i = 0; i < all->count; i++) {
    its.ids[kept] = all->ids[i];
    kept += (all->hashes[i] & shard_mask) == index;
  }
  its.count = kept;
  if (!kept) return true;
  key_table_read(&own->keys, &shared->folding.packer, &its);
  StateTable *shard = await_shard(shared, index);
  bool added = add_to_table(&shared->folding, shard, own, &its);
  unlock_table(shard);
  return added;
}

/* It has little, so no shard drains for its sake. */
bool settle_in_shards(const Combining *shared, LocalCombiner *local) {
  size_t shard_count = shared->routing.shard_count, key_count = local->own.keys.count;
  for (size_t i = 0; local->router.row_count; i++)
    if (!settle_route(shared, &local->router, i)) return false;
  KeyBatch batch; /* its arrays are large, so it is not zeroed */
  for (size_t first = 0; first < key_count; first += BATCH_CELLS) {
    key_table_read_range(&local->own.keys, &shared->folding.packer, first,
                         lesser(key_count - first, BATCH_CELLS), &batch);
    for (size_t i = 0; i < shard_count; i++)
      if (!settle_keys(shared, &local->own, &batch, i)) return false;
  }
  return true;
}

bool drain_local_combiner(Combining *shared, LocalCombiner *local, void *chunk) {
  size_t most = chunk_size(shared->folding.context);
  if (!flush_all_routes(shared, local, chunk)) return false;
  return drain_own(shared, local, chunk, local->own.keys.count, most);
}

void local_combiner_free(const Combining *shared, LocalCombiner *local) {
  Context *context = shared->folding.context;
  state_table_free(context, &local->own);
  router_free(&shared->routing, &local->router);
  accumulators_free(&local->by_row);
  FREE_BUFFERS(context, &local->gathered.memory, &local->long_keys);
}
