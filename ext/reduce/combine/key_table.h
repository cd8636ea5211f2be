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

/* The bytes in use. */
size_t key_table_size(const KeyTable *table);

void key_table_clear(KeyTable *table);
void key_table_free(Context *context, KeyTable *table);
