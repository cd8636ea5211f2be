/* An open-addressed table, searched a block of rows at a time.
 *
 * Most keys pack into 15 bytes, and are then their own entry: one comparison tells them apart. A
 * block goes through short loops with no branch on the data, each of which fetches what the next
 * will read: pack, hash, read the slot, compare. Only the rows that miss are then searched singly.
 */
#include "reduce/key_table.h"

#include "base/hash.h"
#include "base/simd/vector.h"
#include "base/sizes.h"
#include "os/os.h"
#include "value/packed.h"

/* A short key is its bytes and then zeros. A long key is its hash, and then where its bytes are,
 * under a mark in the last byte. Its size comes first there. */
typedef struct {
  uint64_t low, high;
} KeyEntry;

#define LONG_KEY_MARK (UINT64_C(1) << 56)
#define SOUGHT_KEY_MARK (UINT64_C(2) << 56) /* a long key that is in the scratch */

enum { SHORT_KEY_MAX = 15, KEY_BLOCK = 128, KEY_SLOT_BITS_LEAST = 9 };

typedef struct {
  size_t row_count;
  uint8_t packed[KEY_BLOCK][48];
  uint32_t sizes[KEY_BLOCK]; /* past SHORT_KEY_MAX, it only says that the key is long */
  KeyEntry entries[KEY_BLOCK];
  uint32_t slots[KEY_BLOCK];
} KeyBlock;

__extension__ typedef unsigned __int128 KeyProduct;

ALWAYS_INLINE uint32_t first_slot(const uint64_t seeds[2], unsigned slot_bits, KeyEntry entry) {
  KeyProduct product = (KeyProduct)(entry.low ^ seeds[0]) * (entry.high ^ seeds[1]);
  uint64_t folded = (uint64_t)product ^ (uint64_t)(product >> 64);
  return (uint32_t)(folded * 0x9E3779B97F4A7C15U >> (64 - slot_bits));
}

static uint32_t first_slot_of_any(const KeyTable *table, KeyEntry entry) {
  if (entry.high >= LONG_KEY_MARK) entry.high = 0;
  return first_slot(table->seeds, table->slot_bits, entry);
}

static uint32_t next_slot(const KeyTable *table, uint32_t slot) {
  return (slot + 1) & ((UINT32_C(1) << table->slot_bits) - 1);
}

/* A miss costs more than a larger table does, as long as that stays in the cache. */
static unsigned slot_bits_for(const Context *context, size_t key_count) {
  size_t sparse = lesser(16 * key_count, thread_share(context) / 256);
  size_t slot_count = greater(lesser(sparse, 1 << 18), 2 * key_count);
  return (unsigned)greater(64 - (size_t)__builtin_clzll(slot_count), KEY_SLOT_BITS_LEAST);
}

static bool make_room_for_keys(Context *context, KeyTable *table, size_t more) {
  if (!table->keys.size) {
    KeyEntry none = {.high = UINT64_MAX};
    if (!buffer_append(context, &table->keys, &none, sizeof none)) return false;
    table->seeds[0] = os_random_seed();
    table->seeds[1] = hash_word(table->seeds[0], 0);
  }
  if (!buffer_reserve(context, &table->keys, more * sizeof(KeyEntry))) return false;
  unsigned slot_bits = slot_bits_for(context, table->count + more);
  if (slot_bits <= table->slot_bits) return true;
  release(context, table->slots);
  table->slots = allocate_zeroed(context, sizeof *table->slots << slot_bits);
  table->slot_bits = table->slots ? slot_bits : 0;
  for (uint32_t index = 1; table->slots && index <= table->count; index++) {
    uint32_t slot = first_slot_of_any(table, ITEMS(table->keys, KeyEntry)[index]);
    while (table->slots[slot]) slot = next_slot(table, slot);
    table->slots[slot] = index;
  }
  return table->slots != NULL;
}

/* Each key's room takes a whole vector after any size that is still short. */
ALWAYS_INLINE void pack_key_column(KeyBlock *block, const Cell *cells, bool is_first) {
  for (size_t i = 0; i < block->row_count; i++) {
    uint32_t size = is_first ? 0 : (uint32_t)lesser(block->sizes[i], SHORT_KEY_MAX + 1);
    uint8_t *to = block->packed[i] + size;
    Cell cell = cells[i];
    if (LIKELY(cell.type == CELL_TEXT)) {
      *to = (uint8_t)cell.size;
      store16(to + 1, load16(cell.bytes));
      size += 1 + cell.size;
    } else {
      size += cell.type == CELL_BLOB ? SHORT_KEY_MAX + 1 : (uint32_t)(pack_cell(to, &cell) - to);
    }
    block->sizes[i] = size;
  }
}

/* Returns whether any is long. */
static bool make_short_entries(KeyBlock *block) {
  static const uint8_t masks[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                    255, 255, 255, 255, 255, 255, 255};
  uint32_t sizes_seen = 0;
  for (size_t i = 0; i < block->row_count; i++) {
    Bytes16 mask = load16(masks + SHORT_KEY_MAX - block->sizes[i] % (SHORT_KEY_MAX + 1));
    store16(&block->entries[i], load16(block->packed[i]) & mask);
    sizes_seen |= block->sizes[i];
  }
  return sizes_seen > SHORT_KEY_MAX;
}

static bool make_long_entry(Context *context, KeyTable *table, const Batch *batch,
                            const uint32_t *columns, size_t column_count, size_t row,
                            KeyEntry *entry) {
  Buffer *scratch = &table->scratch;
  size_t start = scratch->size, room = sizeof(uint64_t) + column_count * PACKED_OVERHEAD;
  for (size_t i = 0; i < column_count; i++) room += batch->columns[columns[i]].cells[row].size;
  if (!buffer_reserve(context, scratch, room)) return false;
  uint8_t *key = buffer_end(scratch) + sizeof(uint64_t), *end = key;
  for (size_t i = 0; i < column_count; i++)
    end = pack_cell(end, &batch->columns[columns[i]].cells[row]);
  store64(buffer_end(scratch), (uint64_t)(end - key));
  buffer_end_at(scratch, end);
  *entry = (KeyEntry){.high = SOUGHT_KEY_MARK + start};
  return true;
}

/* The bytes of a long key that is sought, with their size in front. */
static Cell sought_bytes(const KeyTable *table, KeyEntry sought) {
  const uint8_t *bytes = table->scratch.bytes + (sought.high - SOUGHT_KEY_MARK);
  return text_cell(bytes, sizeof(uint64_t) + load64(bytes));
}

static void find_first_slots(const KeyTable *table, KeyBlock *block, bool any_long) {
  const uint64_t seeds[] = {table->seeds[0], table->seeds[1]};
  const uint32_t *slots = table->slots;
  unsigned slot_bits = table->slot_bits;
  for (size_t i = 0; i < block->row_count; i++) {
    KeyEntry entry = block->entries[i];
    if (any_long && entry.high >= LONG_KEY_MARK) {
      Cell bytes = sought_bytes(table, entry);
      block->entries[i].low = hash_bytes(bytes.bytes, bytes.size, seeds[0]);
      entry = (KeyEntry){.low = block->entries[i].low};
    }
    block->slots[i] = first_slot(seeds, slot_bits, entry);
    __builtin_prefetch(&slots[block->slots[i]]);
  }
}

static bool entry_is_key(const KeyTable *table, KeyEntry entry, KeyEntry sought) {
  if (entry.low != sought.low) return false;
  if (sought.high < LONG_KEY_MARK || entry.high < LONG_KEY_MARK) return entry.high == sought.high;
  Cell bytes = sought_bytes(table, sought);
  const uint8_t *known = table->long_keys.bytes + (entry.high - LONG_KEY_MARK);
  return load64(known) == load64(bytes.bytes) && same_bytes(known, bytes.bytes, bytes.size);
}

static bool find_or_add_key(Context *context, KeyTable *table, KeyEntry sought, uint32_t slot,
                            uint32_t *id) {
  KeyEntry *entries = ITEMS(table->keys, KeyEntry);
  for (; table->slots[slot]; slot = next_slot(table, slot)) {
    *id = table->slots[slot] - 1;
    if (entry_is_key(table, entries[table->slots[slot]], sought)) return true;
  }
  if (sought.high >= LONG_KEY_MARK) {
    Cell bytes = sought_bytes(table, sought);
    sought.high = LONG_KEY_MARK + table->long_keys.size;
    if (!buffer_append(context, &table->long_keys, bytes.bytes, bytes.size)) return false;
  }
  *id = (uint32_t)table->count++;
  table->slots[slot] = *id + 1;
  entries[*id + 1] = sought;
  table->keys.size += sizeof sought;
  return true;
}

static bool find_block_ids(Context *context, KeyTable *table, const KeyBlock *block,
                           uint32_t *ids) {
  const KeyEntry *entries = ITEMS(table->keys, KeyEntry);
  const uint32_t *slots = table->slots;
  uint32_t indexes[KEY_BLOCK], misses[KEY_BLOCK];
  size_t miss_count = 0;
  for (size_t i = 0; i < block->row_count; i++) {
    indexes[i] = slots[block->slots[i]];
    __builtin_prefetch(&entries[indexes[i]]);
  }
  for (uint32_t i = 0; i < block->row_count; i++) {
    KeyEntry entry = entries[indexes[i]], sought = block->entries[i];
    ids[i] = indexes[i] - 1;
    misses[miss_count] = i;
    miss_count += ((entry.low ^ sought.low) | (entry.high ^ sought.high)) != 0;
  }
  for (size_t i = 0; i < miss_count; i++)
    __builtin_prefetch(&entries[slots[next_slot(table, block->slots[misses[i]])]]);
  for (size_t i = 0; i < miss_count; i++) {
    size_t row = misses[i];
    if (!find_or_add_key(context, table, block->entries[row], block->slots[row], &ids[row]))
      return false;
  }
  return true;
}

bool key_table_add(Context *context, KeyTable *table, const Batch *batch, const uint32_t *columns,
                   size_t column_count, uint32_t *ids) {
  if (!make_room_for_keys(context, table, batch->row_count)) return false;
  KeyBlock block;
  if (!column_count) memset(&block, 0, sizeof block);
  for (size_t first = 0; first < batch->row_count; first += KEY_BLOCK) {
    block.row_count = lesser(batch->row_count - first, KEY_BLOCK);
    if (column_count) pack_key_column(&block, batch->columns[columns[0]].cells + first, true);
    for (size_t i = 1; i < column_count; i++)
      pack_key_column(&block, batch->columns[columns[i]].cells + first, false);
    bool any_long = make_short_entries(&block);
    table->scratch.size = 0;
    for (size_t i = 0; any_long && i < block.row_count; i++)
      if (block.sizes[i] > SHORT_KEY_MAX &&
          !make_long_entry(context, table, batch, columns, column_count, first + i,
                           &block.entries[i]))
        return false;
    find_first_slots(table, &block, any_long);
    if (!find_block_ids(context, table, &block, ids + first)) return false;
  }
  return true;
}

const uint8_t *key_table_key(const KeyTable *table, size_t id) {
  const KeyEntry *entry = ITEMS(table->keys, KeyEntry) + id + 1;
  if (entry->high < LONG_KEY_MARK) return (const uint8_t *)entry;
  return table->long_keys.bytes + (entry->high - LONG_KEY_MARK) + sizeof(uint64_t);
}

size_t key_table_size(const KeyTable *table) {
  return table->keys.size + table->long_keys.size + (sizeof *table->slots << table->slot_bits);
}

void key_table_clear(KeyTable *table) {
  if (!table->count) return;
  memset(table->slots, 0, sizeof *table->slots << table->slot_bits);
  table->keys.size = sizeof(KeyEntry);
  table->long_keys.size = table->count = 0;
}

void key_table_free(Context *context, KeyTable *table) {
  buffer_free(context, &table->keys);
  buffer_free(context, &table->long_keys);
  buffer_free(context, &table->scratch);
  release(context, table->slots);
  *table = (KeyTable){0};
}
