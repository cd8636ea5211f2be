/* A short key is its cells end to end, each as a tag and then as few bytes as it needs. The tag of
 * text is its size. So ('ab', 300) is
 *
 *   02 61 62  12 58 02
 *
 * in hexadecimal, where 12 says that two bytes of an INTEGER follow, with its sign moved to the
 * lowest bit. The keys are put together in registers, one column at a time. A long key is made by
 * pack_cell. */
#include "reduce/combine/packed_keys.h"

#include "base/simd/vector.h"
#include "value/packed.h"

enum { SHORT_KEY_MAX = 15 };
enum { KEY_TAG_INTEGER = 16, KEY_TAG_REAL = KEY_TAG_INTEGER + 9, KEY_TAG_NULL };

/* One or more cells of a short key. */
typedef struct {
  uint64_t low, high;
  uint32_t size; /* past SHORT_KEY_MAX, it only says that the key is long */
} KeyPiece;

ALWAYS_INLINE KeyPiece word_piece(unsigned tag, uint64_t word, uint32_t size) {
  return (KeyPiece){word << 8 | tag, word >> 56, size + 1};
}

ALWAYS_INLINE KeyPiece text_piece(const Cell *cell) {
  static const uint64_t masks[] = {UINT64_MAX, UINT64_MAX, 0, 0};
  size_t size = cell->size;
  if (UNLIKELY(size >= SHORT_KEY_MAX)) return (KeyPiece){.size = SHORT_KEY_MAX + 1};
  const uint8_t *mask = (const uint8_t *)masks + SHORT_KEY_MAX - size;
  return (KeyPiece){(load64(cell->bytes) << 8 | size) & load64(mask),
                    load64(cell->bytes + 7) & load64(mask + 8), (uint32_t)size + 1};
}

ALWAYS_INLINE KeyPiece integer_piece(int64_t integer) {
  uint64_t word = (uint64_t)integer << 1 ^ (uint64_t)(integer >> 63);
  uint32_t size = (uint32_t)(71 - __builtin_clzll(word | 1)) / 8;
  return word_piece(KEY_TAG_INTEGER + size, word, size);
}

ALWAYS_INLINE KeyPiece join_pieces(KeyPiece first, KeyPiece second) {
  unsigned shift = first.size * 8 % 64;
  uint64_t low = second.low << shift;
  uint64_t high = second.high << shift | second.low >> 1 >> (63 - shift);
  if (first.size >= 8) return (KeyPiece){first.low, first.high | low, first.size + second.size};
  return (KeyPiece){first.low | low, high, first.size + second.size};
}

/* Adds the cell's type to `*types` unless it is text. The least INTEGER counts as a REAL, since a
 * column that turns every other whole REAL into an INTEGER leaves that one. */
ALWAYS_INLINE KeyPiece cell_piece(const Cell *cell, unsigned *types) {
  if (LIKELY(cell->type == CELL_TEXT)) return text_piece(cell);
  if (cell->type == CELL_INTEGER) {
    *types |= cell->integer == INT64_MIN ? 1U << CELL_REAL : 1U << CELL_INTEGER;
    return integer_piece(cell->integer);
  }
  *types |= 1U << cell->type;
  if (cell->type == CELL_NULL) return word_piece(KEY_TAG_NULL, 0, 0);
  if (cell->type == CELL_REAL) return word_piece(KEY_TAG_REAL, load64(&cell->real), 8);
  return (KeyPiece){.size = SHORT_KEY_MAX + 1};
}

uint32_t hash_packed_key(const KeyPacker *packer, PackedKey key) {
  return hash_two_words(packer->seeds, key.low, key_is_long(key) ? 0 : key.high);
}

/* The last column also hashes the keys. Returns whether any of them is long by now. */
ALWAYS_INLINE bool append_key_column(const KeyPacker *packer, const KeyColumn *column,
                                     const Batch *batch, KeyList *list, uint32_t *sizes,
                                     bool is_first, bool is_last) {
  /* Copies, which the compiler can keep in registers while keys are stored. */
  const uint64_t seeds[] = {packer->seeds[0], packer->seeds[1]};
  const Cell *cells = batch->columns[column->column].cells;
  PackedKey *keys = list->keys;
  uint32_t *hashes = list->hashes, sizes_seen = 0;
  unsigned types = 1U << CELL_TEXT;
  for (size_t i = 0, row_count = batch->row_count; i < row_count; i++) {
    KeyPiece key = cell_piece(&cells[i], &types);
    if (!is_first) key = join_pieces((KeyPiece){keys[i].low, keys[i].high, sizes[i]}, key);
    keys[i].low = key.low;
    keys[i].high = key.high;
    sizes[i] = key.size;
    sizes_seen |= key.size;
    if (is_last) hashes[i] = hash_two_words(seeds, key.low, key.high);
  }
  list->may_be_respelled |= (types & ~column->plain_types) != 0;
  return sizes_seen > SHORT_KEY_MAX;
}

VECTORISED(bool, pack_short_keys,
           (const KeyPacker *packer, const Batch *batch, KeyList *list, uint32_t *sizes),
           (packer, batch, list, sizes)) {
  const KeyColumn *column = packer->columns, *last = column + packer->column_count - 1;
  if (column == last) return append_key_column(packer, column, batch, list, sizes, true, true);
  append_key_column(packer, column, batch, list, sizes, true, false);
  while (++column < last) append_key_column(packer, column, batch, list, sizes, false, false);
  return append_key_column(packer, column, batch, list, sizes, false, true);
}

static bool pack_long_key(Context *context, const KeyPacker *packer, const Batch *batch, size_t row,
                          Buffer *long_bytes, PackedKey *key) {
  const KeyColumn *columns = packer->columns;
  size_t room = sizeof(uint64_t) + packer->column_count * PACKED_OVERHEAD;
  for (size_t i = 0; i < packer->column_count; i++)
    room += batch->columns[columns[i].column].cells[row].size;
  if (!buffer_reserve(context, long_bytes, room)) return false;
  uint8_t *cells = buffer_end(long_bytes) + sizeof(uint64_t), *end = cells;
  for (size_t i = 0; i < packer->column_count; i++)
    end = pack_cell(end, &batch->columns[columns[i].column].cells[row]);
  store64(buffer_end(long_bytes), (uint64_t)(end - cells));
  key->high = LONG_KEY_MARK + long_bytes->size;
  buffer_end_at(long_bytes, end);
  return true;
}

/* They are hashed in a loop of their own, since bytes that were just stored are slow to load. */
static bool pack_long_keys(Context *context, const KeyPacker *packer, const Batch *batch,
                           const uint32_t *sizes, Buffer *long_bytes, KeyList *list) {
  const size_t row_count = batch->row_count;
  long_bytes->size = 0;
  for (size_t i = 0; i < row_count; i++) {
    if (sizes[i] <= SHORT_KEY_MAX) continue;
    if (!pack_long_key(context, packer, batch, i, long_bytes, &list->keys[i])) return false;
  }
  list->long_bytes = long_bytes->bytes;
  for (size_t i = 0; i < row_count; i++) {
    if (sizes[i] <= SHORT_KEY_MAX) continue;
    Cell bytes = long_key_bytes(list->keys[i], list->long_bytes);
    list->keys[i].low = hash_bytes(bytes.bytes, bytes.size, packer->seeds[0]);
    list->hashes[i] = hash_packed_key(packer, list->keys[i]);
  }
  return true;
}

bool pack_keys(Context *context, const KeyPacker *packer, const Batch *batch, Buffer *long_bytes,
               KeyList *list) {
  *list = (KeyList){.keys = list->keys, .hashes = list->hashes, .count = batch->row_count};
  if (!packer->column_count) {
    uint32_t hash = hash_packed_key(packer, (PackedKey){0});
    memset(list->keys, 0, list->count * sizeof *list->keys);
    for (size_t i = 0; i < list->count; i++) list->hashes[i] = hash;
    return true;
  }
  uint32_t sizes[BATCH_CELLS];
  bool any_is_long = pack_short_keys(packer, batch, list, sizes);
  return !any_is_long || pack_long_keys(context, packer, batch, sizes, long_bytes, list);
}

bool move_long_key(Context *context, PackedKey *key, const uint8_t *from, Buffer *to) {
  Cell bytes = long_key_bytes(*key, from);
  if (!buffer_reserve(context, to, bytes.size)) return false;
  key->high = LONG_KEY_MARK + to->size;
  buffer_end_at(to, copy_short(buffer_end(to), bytes.bytes, bytes.size));
  return true;
}

ALWAYS_INLINE const uint8_t *unpack_short_cell(const uint8_t *from, Cell *cell) {
  unsigned tag = *from++;
  if (tag < KEY_TAG_INTEGER) {
    *cell = text_cell(from, tag);
    return from + tag;
  }
  if (tag == KEY_TAG_NULL) {
    *cell = (Cell){.type = CELL_NULL};
    return from;
  }
  uint64_t word = load64(from);
  if (tag == KEY_TAG_REAL) {
    *cell = (Cell){.integer = (int64_t)word, .type = CELL_REAL};
    return from + 8;
  }
  unsigned size = tag - KEY_TAG_INTEGER;
  word &= UINT64_MAX >> (64 - 8 * size);
  *cell = (Cell){.integer = (int64_t)(word >> 1 ^ -(word & 1)), .type = CELL_INTEGER};
  return from + size;
}

size_t unpack_key(const PackedKey *key, const uint8_t *long_bytes, const KeyColumn *columns,
                  size_t column_count, BatchBuilder *builder, size_t row) {
  bool is_long = key_is_long(*key);
  const uint8_t *start = (const uint8_t *)key;
  if (is_long) start = long_key_bytes(*key, long_bytes).bytes + sizeof(uint64_t);
  const uint8_t *at = start;
  for (size_t i = 0; i < column_count; i++) {
    Cell *cell = builder_cells(builder, columns ? columns[i].column : i) + row;
    at = is_long ? unpack_cell(at, cell) : unpack_short_cell(at, cell);
  }
  return (size_t)(at - start);
}
