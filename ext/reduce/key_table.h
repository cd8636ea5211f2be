/* Numbers the distinct keys of batches 0, 1, 2, ... without building a record for any row.
 *
 * A key is its cells, packed. Keys are equal only if their cells are identical, so the sort still
 * has to bring together any others that make one group. */
#pragma once

#include "value/batch.h"

/* One thread's. Zero-initialised is empty. */
typedef struct {
  Buffer keys;      /* a KeyEntry for each id, after one that no key equals */
  Buffer long_keys; /* the bytes of those that do not fit in an entry */
  uint32_t *slots;  /* the index of an entry; 0 is vacant */
  unsigned slot_bits;
  uint64_t seeds[2];
  size_t count;
  Buffer scratch;
} KeyTable;

/* Sets the id of each row of a batch that has no selection. Its key is in these columns. */
bool key_table_add(Context *context, KeyTable *table, const Batch *batch, const uint32_t *columns,
                   size_t column_count, uint32_t *ids);

/* The packed cells, with slack. They last until the table next changes. */
const uint8_t *key_table_key(const KeyTable *table, size_t id);

/* The bytes in use. */
size_t key_table_size(const KeyTable *table);

void key_table_clear(KeyTable *table);
void key_table_free(Context *context, KeyTable *table);
