/* Numbers distinct packed keys 0, 1, 2, ... */
#pragma once

#include "reduce/combine/packed_keys.h"

/* For one thread at a time. Zero-initialised is empty. */
typedef struct {
  Buffer keys;       /* a PackedKey for each id, after one that no key equals */
  Buffer long_bytes; /* of the long ones */
  Buffer slots;
  unsigned slot_bits;
  size_t count;
  size_t
      collisions;   /* of known keys that were not in their first slot, since the slots were made */
  bool stays_dense; /* it is one of many, so it is not in the cache even while it is small */
} KeyTable;

/* Sets the id of each key. There are at most BATCH_CELLS. */
bool key_table_add(Context *context, KeyTable *table, const KeyPacker *packer, const KeyList *list,
                   uint32_t *ids);

#define NO_KEY UINT32_MAX

/* The same, but it adds nothing, and gives NO_KEY instead. Threads may call it at once. */
void key_table_find(const KeyTable *table, const KeyList *list, uint32_t *ids);

/* It lasts until the table next changes. */
static inline const PackedKey *key_table_key(const KeyTable *table, size_t id) {
  return ITEMS(table->keys, PackedKey) + id + 1;
}

/* Some keys of one table, and their ids there. */
typedef struct {
  size_t count;
  uint32_t ids[BATCH_CELLS], hashes[BATCH_CELLS];
  PackedKey keys[BATCH_CELLS];
  const uint8_t *long_bytes;
} KeyBatch;

static inline KeyList key_batch_list(KeyBatch *batch) {
  return (KeyList){batch->keys, batch->hashes, batch->count, .long_bytes = batch->long_bytes};
}

/* Fills in the rest of a batch that has its count and ids. */
void key_table_read(const KeyTable *table, const KeyPacker *packer, KeyBatch *batch);

/* The same for the ids from `first` on. */
void key_table_read_range(const KeyTable *table, const KeyPacker *packer, size_t first,
                          size_t key_count, KeyBatch *batch);

/* The bytes in use. */
size_t key_table_size(const KeyTable *table);

void key_table_clear(KeyTable *table);
void key_table_free(Context *context, KeyTable *table);
