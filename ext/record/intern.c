/* A hash picks a pair of slots, which is one word. A slot has some more bits of the hash, and under
 * them the place of the text's entry; a vacant one is 0. Nearly every text is in its first pair, so
 * a lookup is a few loops with no branch on the data, and only the rest are searched for singly.
 *
 * A table grows by being copied. The old edition stays, as other threads may be looking in it. They
 * miss newer texts there, and find them once they hold the lock. */
#include "record/intern.h"

#include "base/hash.h"
#include "base/simd/vector.h"
#include "base/sizes.h"
#include "os/os.h"

enum { PLACE_BITS = 20, INTERNED_ON_TRIAL = 1 << 12 };

/* One unit of an edition's entries. An entry starts so, and its text goes on into later units. */
typedef struct {
  uint32_t id, size;
  uint8_t text[8];
} InternUnit;

typedef struct Edition {
  struct Edition *older;
  size_t ids_most, units_most; /* it has two pairs for each id */
  _Atomic uint64_t *pairs;
  uint32_t *places; /* by id: the first unit of its entry */
  InternUnit *units;
} Edition;

struct InternTable {
  Context *context;
  uint64_t seeds[2];
  Edition *_Atomic newest;
  _Atomic bool is_closed, is_kept;
  _Atomic bool has_byte[256]; /* byte 0 also stands for a text that is empty or starts blank */
  OsThreads *lock;            /* guards the rest */
  size_t last_id, unit_count;
  uint64_t lookups; /* in the calls that added any text */
};

ALWAYS_INLINE Cell text_of_entry(const InternUnit *entry) {
  return text_cell((const uint8_t *)entry + offsetof(InternUnit, text), entry->size);
}

/* A comparison reads whole vectors, and must not reach an entry that is being written. */
static size_t units_for(size_t size) {
  return (offsetof(InternUnit, text) + round_up(greater(size, 1), 16)) / sizeof(InternUnit) + 1;
}

ALWAYS_INLINE uint32_t hash_text(Cell text, const uint64_t seeds[2]) {
  if (text.size > 16) return (uint32_t)hash_bytes(text.bytes, text.size, seeds[0]);
  Bytes16 bytes = load16(text.bytes) & first_lanes(text.size);
  return hash_two_words(seeds, load64(&bytes), load64((const uint8_t *)&bytes + 8));
}

ALWAYS_INLINE size_t first_pair(const Edition *edition, uint32_t hash) {
  return (size_t)((uint64_t)hash * 2 * edition->ids_most >> 32);
}

/* It is never 0, so no vacant slot has it. */
ALWAYS_INLINE uint32_t tag_of(uint32_t hash) { return (hash | 1) << PLACE_BITS; }

/* Of the slot that has this hash's tag. If neither has, it is the entry of id 0. */
ALWAYS_INLINE const InternUnit *entry_in(const Edition *edition, uint64_t pair, uint32_t hash) {
  uint32_t place = (uint32_t)lesser((uint32_t)pair ^ tag_of(hash), (pair >> 32) ^ tag_of(hash));
  return edition->units + (place >> PLACE_BITS ? 0 : place);
}

/* 0 if the entry is of another text. */
ALWAYS_INLINE uint32_t id_if_same(const InternUnit *entry, Cell text) {
  if (UNLIKELY(entry->size != text.size)) return 0;
  return LIKELY(same_bytes(text_of_entry(entry).bytes, text.bytes, text.size)) ? entry->id : 0;
}

/* 0 if it is not there. */
static uint32_t search_edition(const Edition *edition, Cell text, uint32_t hash) {
  for (size_t at = first_pair(edition, hash);; at = (at + 1) % (2 * edition->ids_most)) {
    uint64_t pair = atomic_load_explicit(&edition->pairs[at], memory_order_acquire);
    for (int half = 0; half < 2; half++, pair >>= 32) {
      if (!(uint32_t)pair) return 0;
      uint32_t id = id_if_same(entry_in(edition, (uint32_t)pair, hash), text);
      if (id) return id;
    }
  }
}

static void fill_slot(Edition *edition, uint32_t hash, uint32_t place) {
  size_t at = first_pair(edition, hash);
  while (edition->pairs[at] >> 32) at = (at + 1) % (2 * edition->ids_most);
  uint64_t pair = edition->pairs[at], slot = tag_of(hash) | place;
  atomic_store_explicit(&edition->pairs[at], pair ? pair | slot << 32 : slot, memory_order_release);
}

static size_t edition_size(size_t ids_most, size_t units_most) {
  return sizeof(Edition) + ids_most * (2 * sizeof(uint64_t) + sizeof(uint32_t)) +
         units_most * sizeof(InternUnit);
}

static bool publish_edition(InternTable *table, size_t ids_most, size_t units_most) {
  Edition *old = table->newest,
          *edition = allocate(table->context, edition_size(ids_most, units_most));
  if (!edition) return false;
  *edition = (Edition){old, ids_most, units_most, .pairs = (void *)(edition + 1)};
  edition->units = (void *)(edition->pairs + 2 * ids_most);
  edition->places = (void *)(edition->units + units_most);
  memset((void *)edition->pairs, 0, 2 * ids_most * sizeof(uint64_t));
  edition->units[0] = (InternUnit){0};
  edition->places[0] = 0;
  if (old) memcpy(edition->units, old->units, table->unit_count * sizeof(InternUnit));
  for (size_t id = 1; old && id <= table->last_id; id++) {
    uint32_t place = edition->places[id] = old->places[id];
    fill_slot(edition, hash_text(text_of_entry(edition->units + place), table->seeds), place);
  }
  atomic_store_explicit(&table->newest, edition, memory_order_release);
  return true;
}

/* Among n lookups of D texts at random, about n * n / 2D are repeats. Texts are added one at a
 * time, so a table is given up if it looks set to be even half full. */
static bool has_too_many_texts(const InternTable *table) {
  uint64_t known = table->last_id, repeats = table->lookups - known;
  return known >= SIZE_OR_TINY(INTERNED_ON_TRIAL, 40) && known * known > repeats * INTERNED_MAX;
}

/* False if the table has to close, or on failure. */
static bool make_room_for_text(InternTable *table, size_t size) {
  const Edition *edition = table->newest;
  size_t id_count = table->last_id + 2;
  size_t unit_count = table->unit_count + units_for(size) + 2 * (SLACK / sizeof(InternUnit));
  if (id_count <= edition->ids_most && unit_count <= edition->units_most) return true;
  size_t ids_most = lesser(4 * id_count, INTERNED_MAX);
  size_t units_most = lesser(5 * unit_count, 1 << PLACE_BITS);
  size_t affordable = SIZE_OR_TINY(side_share(table->context) / 8, 8 * KB);
  return id_count <= ids_most && unit_count <= units_most &&
         edition_size(ids_most, units_most) <= affordable &&
         publish_edition(table, ids_most, units_most);
}

static void note_bytes(InternTable *table, Cell text) {
  if (!text.size || *text.bytes == ' ') table->has_byte[0] = true;
  for (size_t i = 0; i < text.size; i++)
    atomic_store_explicit(&table->has_byte[text.bytes[i]], true, memory_order_relaxed);
}

/* 0 if the table has closed. */
static uint32_t add_text(InternTable *table, Cell text, uint32_t hash) {
  if (table->is_closed || has_too_many_texts(table) || !make_room_for_text(table, text.size)) {
    table->is_closed = true;
    return 0;
  }
  Edition *edition = table->newest;
  uint32_t id = (uint32_t)++table->last_id, place = (uint32_t)table->unit_count;
  table->unit_count += units_for(text.size);
  edition->units[place] = (InternUnit){id, .size = text.size};
  copy_short((uint8_t *)(edition->units + place) + offsetof(InternUnit, text), text.bytes,
             text.size);
  edition->places[id] = place;
  note_bytes(table, text);
  fill_slot(edition, hash, place);
  return id;
}

static bool add_new_texts(InternTable *table, const Cell *texts, const uint32_t *hashes,
                          size_t text_count, uint64_t *ids) {
  bool has_all = true;
  os_threads_lock(table->lock);
  table->lookups += text_count;
  for (size_t i = 0; has_all && i < text_count; i++) {
    if (!ids[i]) ids[i] = search_edition(table->newest, texts[i], hashes[i]);
    if (!ids[i]) ids[i] = add_text(table, texts[i], hashes[i]);
    has_all = ids[i] != 0;
  }
  os_threads_unlock(table->lock);
  return has_all;
}

VECTORISED(bool, look_up_interned,
           (const InternTable *table, const Cell *texts, size_t text_count, uint32_t *hashes,
            uint64_t *ids),
           (table, texts, text_count, hashes, ids)) {
  const Edition edition = *atomic_load_explicit(&table->newest, memory_order_acquire);
  const InternUnit *entries[INTERNED_AT_ONCE];
  const uint64_t seeds[] = {table->seeds[0], table->seeds[1]};
  for (size_t i = 0; i < text_count; i++) {
    hashes[i] = hash_text(texts[i], seeds);
    prefetch((const void *)&edition.pairs[first_pair(&edition, hashes[i])]);
  }
  for (size_t i = 0; i < text_count; i++) {
    _Atomic uint64_t *pair = &edition.pairs[first_pair(&edition, hashes[i])];
    entries[i] = entry_in(&edition, atomic_load_explicit(pair, memory_order_acquire), hashes[i]);
    prefetch(entries[i]);
    prefetch((const uint8_t *)entries[i] + texts[i].size);
  }
  bool has_all = true;
  for (size_t i = 0; i < text_count; i++) {
    ids[i] = id_if_same(entries[i], texts[i]);
    if (LIKELY(ids[i])) continue;
    ids[i] = search_edition(&edition, texts[i], hashes[i]);
    has_all &= ids[i] != 0;
  }
  return has_all;
}

bool intern_texts(InternTable *table, const Cell *texts, size_t text_count, uint64_t *ids) {
  uint32_t hashes[INTERNED_AT_ONCE];
  return look_up_interned(table, texts, text_count, hashes, ids) ||
         add_new_texts(table, texts, hashes, text_count, ids);
}

void find_interned(const InternTable *table, const uint64_t *ids, size_t id_count, Cell *texts) {
  const Edition edition = *atomic_load_explicit(&table->newest, memory_order_acquire);
  for (size_t i = 0; i < id_count; i++)
    texts[i] = text_of_entry(edition.units + edition.places[ids[i]]);
}

/* The gap keeps the texts that are added later out of the slack of these. */
size_t settle_interned(InternTable *table) {
  os_threads_lock(table->lock);
  size_t last_id = table->last_id;
  table->unit_count =
      lesser(table->unit_count + SLACK / sizeof(InternUnit), table->newest->units_most);
  os_threads_unlock(table->lock);
  return last_id;
}

bool interned_texts_are_plain(const InternTable *table, uint8_t special) {
  bool has_any = table->has_byte['"'] || table->has_byte[special];
  for (size_t byte = 0; byte < ' '; byte++) has_any |= table->has_byte[byte];
  return !has_any;
}

bool intern_table_needs_replacing(const InternTable *table) {
  return table->is_closed && !table->is_kept;
}

void intern_table_keep_closed(InternTable *table) { table->is_kept = true; }

InternTable *intern_table_new(Context *context) {
  InternTable *table = allocate(context, sizeof *table);
  if (!table) return NULL;
  *table = (InternTable){context, .lock = os_threads_new(0), .unit_count = units_for(0)};
  make_two_seeds(table->seeds, os_random_seed());
  if (!table->lock) fail_as(context, STATUS_NO_MEMORY, "out of memory");
  if (table->lock && publish_edition(table, 16, 64)) return table;
  intern_table_free(table);
  return NULL;
}

void intern_table_free(InternTable *table) {
  if (!table || table->context->forked) return;
  for (Edition *edition = table->newest, *older; edition; edition = older) {
    older = edition->older;
    release(table->context, edition);
  }
  if (table->lock) os_threads_free(table->lock);
  release(table->context, table);
}
