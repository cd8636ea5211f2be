/* An open-addressed table, searched a list of keys at a time.
 *
 * The high bits of a key's hash say which slot to try first. A slot holds the other bits, and under
 * them the key's id + 1; a vacant slot is 0. So the slots alone nearly always show which key is the
 * one sought, and a single comparison then proves it.
 *
 * A small table is kept so sparse that the first slot is nearly always right. In a large one, each
 * step is a loop with no branch on the data, so that many misses in the cache are on their way at
 * once. Either way, only the keys that are not found so are searched for singly. */
#include "reduce/combine/key_table.h"

#include "base/simd/vector.h"
#include "base/sizes.h"

enum { KEY_SLOT_BITS_LEAST = 9, SPARSE_SLOTS_MAX = 1 << 18, SLOTS_PER_SPARSE_KEY = 16 };
enum { SLOTS_AT_ONCE = 4, FEW_KEYS_MAX = 2048 };

/* A copy of what a search needs, which stays in registers while ids are stored. */
typedef struct {
  uint32_t *slots;
  const PackedKey *keys; /* by id + 1 */
  unsigned bits;
  uint32_t mask; /* of that many bits */
} SlotView;

ALWAYS_INLINE SlotView view_slots(const KeyTable *table) {
  return (SlotView){ITEMS(table->slots, uint32_t), ITEMS(table->keys, PackedKey), table->slot_bits,
                    (UINT32_C(1) << table->slot_bits) - 1};
}

ALWAYS_INLINE uint32_t first_slot(SlotView view, uint32_t hash) { return hash >> (32 - view.bits); }

/* The last few slots are always vacant, so that any slot can be loaded with those after it. */
static size_t slots_size(unsigned slot_bits) {
  return (((size_t)1 << slot_bits) + SLOTS_AT_ONCE) * sizeof(uint32_t);
}

static bool rebuild_slots(Context *context, KeyTable *table, const KeyPacker *packer,
                          unsigned slot_bits) {
  table->slots.size = 0;
  if (!buffer_reserve_amply(context, &table->slots, slots_size(slot_bits))) return false;
  table->slots.size = slots_size(slot_bits);
  table->slot_bits = slot_bits;
  table->collisions = 0;
  memset(table->slots.bytes, 0, table->slots.size);
  SlotView view = view_slots(table);
  for (uint32_t index = 1; index <= table->count; index++) {
    uint32_t hash = hash_packed_key(packer, view.keys[index]), slot = first_slot(view, hash);
    while (view.slots[slot]) slot = (slot + 1) & view.mask;
    view.slots[slot] = hash << view.bits | index;
  }
  return true;
}

static bool make_room_for_keys(Context *context, KeyTable *table, const KeyPacker *packer,
                               size_t more) {
  PackedKey none = {.high = UINT64_MAX};
  if (!table->keys.size && !buffer_append(context, &table->keys, &none, sizeof none)) return false;
  if (!buffer_reserve_amply(context, &table->keys, more * sizeof(PackedKey))) return false;
  size_t sparse_most = lesser(SPARSE_SLOTS_MAX - 1, thread_share(context) / 256);
  size_t sparse = SLOTS_PER_SPARSE_KEY * table->count, present = (size_t)1 << table->slot_bits;
  /* A few keys take no more of the cache for lying further apart. So their slots are doubled
   * whenever collisions have cost as much as that does. */
  if (table->count < FEW_KEYS_MAX && table->collisions > present / 8) sparse = present;
  sparse = table->stays_dense ? 0 : lesser(sparse, sparse_most);
  size_t slot_count = greater(sparse, 2 * (table->count + more));
  unsigned slot_bits = bit_length(slot_count | 1);
  if (slot_bits < KEY_SLOT_BITS_LEAST) slot_bits = KEY_SLOT_BITS_LEAST;
  return slot_bits <= table->slot_bits || rebuild_slots(context, table, packer, slot_bits);
}

/* Two long keys may have the same words and differ all the same, so this is false for any. */
ALWAYS_INLINE bool is_same_short_key(const PackedKey *known, const PackedKey *sought,
                                     bool may_be_long) {
  bool same = lane_bits((Bytes16)(load16(known) == load16(sought))) == 0xFFFF;
  return same & !(may_be_long && key_is_long(*sought));
}

static bool is_same_key(const KeyTable *table, PackedKey known, PackedKey sought,
                        const uint8_t *long_bytes) {
  if (known.low != sought.low) return false;
  if (!key_is_long(sought) || !key_is_long(known)) return known.high == sought.high;
  Cell a = long_key_bytes(known, table->long_bytes.bytes), b = long_key_bytes(sought, long_bytes);
  return a.size == b.size && same_bytes(a.bytes, b.bytes, a.size);
}

/* The slot that has the key, or else the vacant one where it would go. */
ALWAYS_INLINE uint32_t *search_slots(const KeyTable *table, SlotView view, const KeyList *list,
                                     size_t row) {
  uint32_t hash = list->hashes[row];
  for (uint32_t slot = first_slot(view, hash);; slot = (slot + 1) & view.mask) {
    uint32_t index = view.slots[slot] ^ hash << view.bits;
    if (!view.slots[slot]) return &view.slots[slot];
    if (index <= view.mask &&
        is_same_key(table, view.keys[index], list->keys[row], list->long_bytes))
      return &view.slots[slot];
  }
}

static bool find_or_add_key(Context *context, KeyTable *table, SlotView view, const KeyList *list,
                            size_t row, uint32_t *id) {
  uint32_t *slot = search_slots(table, view, list, row);
  *id = (*slot & view.mask) - 1;
  if (*slot) return true;
  PackedKey *key = (PackedKey *)(void *)buffer_end(&table->keys);
  *key = list->keys[row];
  if (key_is_long(*key) && !move_long_key(context, key, list->long_bytes, &table->long_bytes))
    return false;
  table->keys.size += sizeof *key;
  *id = (uint32_t)table->count++;
  *slot = list->hashes[row] << view.bits | (*id + 1);
  return true;
}

/* Both of these set the ids that they can, list the other rows, and count those. */
ALWAYS_INLINE size_t find_in_sparse_slots(SlotView view, const KeyList *list, uint32_t *ids,
                                          uint32_t *misses) {
  const PackedKey *sought = list->keys;
  const uint32_t *hashes = list->hashes;
  size_t miss_count = 0;
  for (size_t i = 0, key_count = list->count; i < key_count; i++) {
    uint32_t index = view.slots[first_slot(view, hashes[i])] & view.mask;
    ids[i] = index - 1;
    if (UNLIKELY(!is_same_short_key(&view.keys[index], &sought[i], false)))
      misses[miss_count++] = (uint32_t)i;
  }
  return miss_count;
}

ALWAYS_INLINE size_t find_in_dense_slots(SlotView view, const KeyList *list, uint32_t *ids,
                                         uint32_t *misses, bool may_be_long) {
  const PackedKey *sought = list->keys;
  const uint32_t *hashes = list->hashes;
  size_t key_count = list->count, miss_count = 0;
  for (size_t i = 0; i < key_count; i++) prefetch(view.slots + first_slot(view, hashes[i]));
  for (size_t i = 0; i < key_count; i++) {
    const uint32_t *slots = view.slots + first_slot(view, hashes[i]);
    Quad tags = (Quad)load16(slots) & ~view.mask;
    unsigned matches = quad_bits((Bytes16)(tags == hashes[i] << view.bits));
    uint32_t index = slots[__builtin_ctz(matches | 1 << SLOTS_AT_ONCE)] & view.mask;
    prefetch(&view.keys[index]);
    ids[i] = index - 1;
  }
  for (size_t i = 0; i < key_count; i++) {
    misses[miss_count] = (uint32_t)i;
    miss_count += !is_same_short_key(&view.keys[ids[i] + 1], &sought[i], may_be_long);
  }
  return miss_count;
}

VECTORISED(size_t, find_known_keys,
           (const KeyTable *table, const KeyList *list, uint32_t *ids, uint32_t *misses),
           (table, list, ids, misses)) {
  SlotView view = view_slots(table);
  if (list->long_bytes) return find_in_dense_slots(view, list, ids, misses, true);
  if (table->count * SLOTS_PER_SPARSE_KEY > view.mask)
    return find_in_dense_slots(view, list, ids, misses, false);
  return find_in_sparse_slots(view, list, ids, misses);
}

static void prefetch_long_keys(const KeyTable *table, const uint32_t *ids, size_t key_count) {
  for (size_t i = 0; i < key_count; i++) {
    if (ids[i] >= table->count) continue;
    PackedKey known = *key_table_key(table, ids[i]);
    if (key_is_long(known)) prefetch(table->long_bytes.bytes + known.high % LONG_KEY_MARK);
  }
}

bool key_table_add(Context *context, KeyTable *table, const KeyPacker *packer, const KeyList *list,
                   uint32_t *ids) {
  if (!make_room_for_keys(context, table, packer, list->count)) return false;
  uint32_t misses[BATCH_CELLS];
  size_t miss_count = find_known_keys(table, list, ids, misses);
  if (list->long_bytes) {
    if (!buffer_reserve_amply(context, &table->long_bytes, table->long_bytes.size / 8))
      return false;
    prefetch_long_keys(table, ids, list->count);
  }
  SlotView view = view_slots(table);
  size_t known_count = table->count;
  for (size_t i = 0; i < miss_count; i++)
    if (!find_or_add_key(context, table, view, list, misses[i], &ids[misses[i]])) return false;
  if (!list->long_bytes && table->count == known_count) table->collisions += miss_count;
  return true;
}

void key_table_find(const KeyTable *table, const KeyList *list, uint32_t *ids) {
  if (!table->count) {
    for (size_t i = 0; i < list->count; i++) ids[i] = NO_KEY;
    return;
  }
  uint32_t misses[BATCH_CELLS];
  size_t miss_count = find_known_keys(table, list, ids, misses);
  SlotView view = view_slots(table);
  for (size_t i = 0; i < miss_count; i++)
    ids[misses[i]] = (*search_slots(table, view, list, misses[i]) & view.mask) - 1;
}

void key_table_read(const KeyTable *table, const KeyPacker *packer, KeyBatch *batch) {
  batch->long_bytes = table->long_bytes.size ? table->long_bytes.bytes : NULL;
  for (size_t i = 0; i < batch->count; i++) {
    batch->keys[i] = *key_table_key(table, batch->ids[i]);
    batch->hashes[i] = hash_packed_key(packer, batch->keys[i]);
  }
}

void key_table_read_range(const KeyTable *table, const KeyPacker *packer, size_t first,
                          size_t key_count, KeyBatch *batch) {
  batch->count = key_count;
  for (size_t i = 0; i < key_count; i++) batch->ids[i] = (uint32_t)(first + i);
  key_table_read(table, packer, batch);
}

size_t key_table_size(const KeyTable *table) {
  return table->keys.size + table->long_bytes.size + table->slots.size;
}

void key_table_clear(KeyTable *table) {
  if (!table->count) return;
  memset(table->slots.bytes, 0, table->slots.size);
  table->keys.size = sizeof(PackedKey);
  table->long_bytes.size = table->count = 0;
}

void key_table_free(Context *context, KeyTable *table) {
  FREE_BUFFERS(context, &table->keys, &table->long_bytes, &table->slots);
  *table = (KeyTable){.stays_dense = table->stays_dense};
}
