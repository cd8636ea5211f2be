/* The keys of a batch, each packed into two words and hashed, without building a record.
 *
 * Packed keys are equal only if their cells are identical, so the sort still has to bring together
 * any others that make one group, such as 1 and 1.0. */
#pragma once

#include "value/batch.h"

/* A short key has up to 15 bytes, and then zeros. A long key has the hash of its bytes in `low`,
 * and their offset in some buffer in `high`, under a mark. There, they follow their size. */
typedef struct {
  uint64_t low, high;
} PackedKey;

#define LONG_KEY_MARK (UINT64_C(1) << 56)

ALWAYS_INLINE bool key_is_long(PackedKey key) { return key.high >= LONG_KEY_MARK; }

/* A long key's bytes, with their size in front. */
ALWAYS_INLINE Cell long_key_bytes(PackedKey key, const uint8_t *buffer) {
  const uint8_t *bytes = buffer + key.high % LONG_KEY_MARK;
  return text_cell(bytes, sizeof(uint64_t) + load64(bytes));
}

/* Copies a long key's bytes to the end of another buffer, and points the key there. */
bool move_long_key(Context *context, PackedKey *key, const uint8_t *from, Buffer *to);

typedef struct {
  uint32_t column;
  unsigned plain_types; /* 1 << type, for each CellType whose keys have one spelling there */
} KeyColumn;

/* What all the keys that may meet in one table are packed with. */
typedef struct {
  const KeyColumn *columns;
  size_t column_count;
  uint64_t seeds[2]; /* odd */
} KeyPacker;

typedef struct {
  PackedKey *keys;
  uint32_t *hashes;
  size_t count;
  const uint8_t *long_bytes; /* NULL if no key is long */
  bool may_be_respelled;     /* some cell is not of its column's plain types */
} KeyList;

/* Fills the list's two arrays from a batch that has no selection. Long keys go in `long_bytes`. */
bool pack_keys(Context *context, const KeyPacker *packer, const Batch *batch, Buffer *long_bytes,
               KeyList *list);

uint32_t hash_packed_key(const KeyPacker *packer, PackedKey key);

/* Sets these columns in one row of the builder, or its first ones if `columns` is NULL. Returns
 * about how many bytes they have. The cells borrow from `key` and `long_bytes`, which have slack.
 */
size_t unpack_key(const PackedKey *key, const uint8_t *long_bytes, const KeyColumn *columns,
                  size_t column_count, BatchBuilder *builder, size_t row);
