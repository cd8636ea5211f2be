/* Each key has a slot in a hash table, with the worst of its N best words. One comparison with that
 * drops most records. Only a record that passes touches the key's heap, which is kept apart so that
 * the table stays small. */
#include "sort/top_n.h"

#include "base/hash.h"
#include "os/os.h"

typedef struct TopSlot {
  uint64_t fingerprint; /* a short key itself, or a long one's hash; 0 if vacant */
  uint64_t worst;       /* of the key's best words, or UINT64_MAX while it has fewer than N */
} TopSlot;

typedef struct {
  uint32_t word_count, key_size;
  uint64_t words[]; /* a heap of N with the worst on top, and then a long key's bytes */
} KeyHeap;

/* A key of up to eight bytes is its own fingerprint. Its last byte is then padding or the end of a
 * term, and never one of these two. So the first marks a hash, and XOR with the second keeps every
 * fingerprint from being 0. */
#define HASHED_KEY 0x55U
#define VACANT_KEY 0x56U

enum { SLOT_BITS_LEAST = 6, CANDIDATES_MAX = 64, LINE_SLOTS = 4 };

ALWAYS_INLINE uint64_t fingerprint_of(const TopN *top, const uint8_t *record) {
  size_t size = record_key_size(record);
  if (size <= 8) return leading_word(record_sort_key(record), size) ^ VACANT_KEY;
  return (hash_bytes(record_sort_key(record), size, top->seed) << 8 | HASHED_KEY) ^ VACANT_KEY;
}

/* The start of a cache line, so that one load finds nearly every key. */
ALWAYS_INLINE size_t home_slot(const TopN *top, uint64_t fingerprint) {
  return hash_word(fingerprint, top->seed) >> (64 - top->slot_bits) & -(size_t)LINE_SLOTS;
}

ALWAYS_INLINE size_t slot_after(const TopN *top, size_t at) {
  return (at + 1) & (((size_t)1 << top->slot_bits) - 1);
}

ALWAYS_INLINE KeyHeap *heap_at(const TopN *top, size_t at) {
  return (KeyHeap *)(ITEMS(top->heaps, uint64_t) + top->offsets[at]);
}

static size_t table_size(unsigned slot_bits) {
  return (sizeof(TopSlot) + sizeof(uint32_t)) << slot_bits;
}

static bool grow_top_table(Context *context, TopN *top) {
  TopN old = *top;
  unsigned slot_bits = old.slots ? old.slot_bits + 1 : SLOT_BITS_LEAST;
  uint8_t *table = allocate_zeroed(context, table_size(slot_bits) + CACHE_LINE);
  if (!table) return false;
  TopSlot *slots = (TopSlot *)(table + -(uintptr_t)table % CACHE_LINE);
  top->table = table;
  top->slots = slots;
  top->offsets = (uint32_t *)(slots + ((size_t)1 << slot_bits));
  top->slot_bits = slot_bits;
  if (!old.slots) top->seed = os_random_seed();
  for (size_t i = 0; old.slots && i < (size_t)1 << old.slot_bits; i++) {
    if (!old.slots[i].fingerprint) continue;
    size_t at = home_slot(top, old.slots[i].fingerprint);
    while (slots[at].fingerprint) at = slot_after(top, at);
    slots[at] = old.slots[i];
    top->offsets[at] = old.offsets[i];
  }
  release(context, old.table);
  return true;
}

/* Capped so that growing the table never keeps an interrupt waiting. */
static size_t top_n_allowance(const Context *context) {
  return SIZE_OR_TINY(lesser(side_share(context), 256 * (size_t)MB), 4 * KB);
}

static bool has_room_for_keys(const TopN *top) {
  size_t slot_count = top->slots ? (size_t)1 << top->slot_bits : 0;
  return 2 * top->key_count + CANDIDATES_MAX <= slot_count;
}

/* Leaves the slot vacant if there is no room. */
static bool add_top_key(Context *context, TopN *top, size_t at, uint64_t fingerprint,
                        const uint8_t *record) {
  size_t key_size = record_key_size(record) > 8 ? record_key_size(record) : 0;
  size_t allowed = top_n_allowance(context) / 3;
  if (top->limit > allowed || 4 * top->key_count >= (size_t)3 << top->slot_bits) return true;
  size_t size = sizeof(KeyHeap) + 8 * (top->limit + (key_size + 7) / 8);
  if (top->heaps.size + size > allowed) return true;
  top->offsets[at] = (uint32_t)(top->heaps.size / 8);
  KeyHeap *heap = buffer_push(context, &top->heaps, size);
  if (!heap) return false;
  *heap = (KeyHeap){.key_size = (uint32_t)key_size};
  memcpy(heap->words + top->limit, record_sort_key(record), key_size);
  top->slots[at] = (TopSlot){fingerprint, UINT64_MAX};
  top->key_count++;
  return true;
}

/* The key's slot, or the vacant one where it would go. */
ALWAYS_INLINE size_t find_top_key(const TopN *top, size_t at, uint64_t fingerprint,
                                  const uint8_t *record) {
  for (;; at = slot_after(top, at)) {
    if (top->slots[at].fingerprint != fingerprint) {
      if (!top->slots[at].fingerprint) return at;
    } else if ((uint8_t)fingerprint != (HASHED_KEY ^ VACANT_KEY) ||
               !compare_keys(record_sort_key(record),
                             (uint8_t *)(heap_at(top, at)->words + top->limit),
                             record_key_size(record))) {
      return at;
    }
  }
}

/* Returns the new worst. */
static uint64_t admit_word(KeyHeap *heap, size_t limit, uint64_t word) {
  uint64_t *words = heap->words;
  size_t at = 0;
  if (heap->word_count < limit) {
    for (at = heap->word_count++; at && words[(at - 1) / 2] < word; at = (at - 1) / 2)
      words[at] = words[(at - 1) / 2];
  } else {
    for (size_t child; (child = 2 * at + 1) < limit; at = child) {
      child += child + 1 < limit && words[child + 1] > words[child];
      if (words[child] <= word) break;
      words[at] = words[child];
    }
  }
  words[at] = word;
  return heap->word_count < limit ? UINT64_MAX : words[0];
}

typedef struct {
  const uint8_t *record;
  uint64_t fingerprint, word;
  size_t slot;
} Candidate;

/* The table outgrows the cache, so all of a block's slots are prefetched before any is read. */
ALWAYS_INLINE size_t load_candidates(TopN top, const uint8_t **next, const uint8_t *end,
                                     Candidate *candidates) {
  const uint8_t *record = *next;
  size_t total = 0;
  for (; total < CANDIDATES_MAX && record < end; total++) {
    size_t size = record_size(record), key_size = record_key_size(record);
    uint64_t fingerprint = fingerprint_of(&top, record), slot = home_slot(&top, fingerprint);
    uint64_t word = record_word_at(record, key_size);
    __builtin_prefetch(&top.slots[slot]);
    __builtin_prefetch(record + 1024);
    candidates[total] = (Candidate){record, fingerprint, word, slot};
    record += size;
  }
  *next = record;
  return total;
}

/* A record that ties with the worst came later and so loses, unless its order goes on past the
 * word. */
ALWAYS_INLINE bool may_pass(const Candidate *candidate, const TopSlot *slot, bool keeps_ties) {
  const uint8_t *record = candidate->record;
  if (UNLIKELY(!slot->fingerprint || record_is_unlisted(record))) return true;
  if (UNLIKELY(candidate->word == slot->worst)) return keeps_ties || record_order_size(record) > 8;
  return candidate->word < slot->worst;
}

/* Returns a bit for each candidate that may pass. */
ALWAYS_INLINE uint64_t screen_candidates(TopN top, Candidate *candidates, size_t total) {
  uint64_t passing = 0;
  for (Candidate *candidate = candidates + total; candidate-- > candidates;) {
    const TopSlot *line = &top.slots[candidate->slot];
    uint64_t fingerprint = candidate->fingerprint;
    size_t lane = (line[1].fingerprint == fingerprint) + 2U * (line[2].fingerprint == fingerprint) +
                  3U * (line[3].fingerprint == fingerprint);
    if (LIKELY((uint8_t)fingerprint != (HASHED_KEY ^ VACANT_KEY) &&
               line[lane].fingerprint == fingerprint))
      candidate->slot += lane;
    else
      candidate->slot = find_top_key(&top, candidate->slot, fingerprint, candidate->record);
    passing += passing + may_pass(candidate, &top.slots[candidate->slot], top.keeps_ties);
  }
  return passing;
}

static bool admit_candidate(Context *context, TopN *top, const Candidate *candidate) {
  if (record_is_unlisted(candidate->record)) return true;
  size_t at = find_top_key(top, candidate->slot, candidate->fingerprint, candidate->record);
  TopSlot *slot = &top->slots[at];
  if (!slot->fingerprint &&
      !add_top_key(context, top, at, candidate->fingerprint, candidate->record))
    return false;
  if (slot->fingerprint && candidate->word < slot->worst)
    slot->worst = admit_word(heap_at(top, at), top->limit, candidate->word);
  return true;
}

VECTORISED(bool, filter_blocks,
           (Context * context, TopN *top, const Records *records, Records *passed),
           (context, top, records, passed)) {
  Candidate candidates[CANDIDATES_MAX];
  const uint8_t *record = records->bytes.bytes, *end = buffer_end(&records->bytes);
  size_t allowance = top_n_allowance(context);
  while (record < end) {
    bool may_grow = !top->slots || table_size(top->slot_bits + 2) <= allowance;
    if (may_grow && !has_room_for_keys(top) && !grow_top_table(context, top)) return false;
    size_t total = load_candidates(*top, &record, end, candidates);
    uint64_t passing = screen_candidates(*top, candidates, total);
    for (uint64_t left = passing; left; left &= left - 1)
      __builtin_prefetch(&top->offsets[candidates[__builtin_ctzll(left)].slot]);
    for (uint64_t left = passing; left; left &= left - 1) {
      const Candidate *candidate = &candidates[__builtin_ctzll(left)];
      if (top->heaps.size) __builtin_prefetch(heap_at(top, candidate->slot));
      if (!records_append(context, passed, candidate->record)) return false;
    }
    for (; passing; passing &= passing - 1)
      if (!admit_candidate(context, top, &candidates[__builtin_ctzll(passing)])) return false;
  }
  return true;
}

/* Where keys have few more rows than the limit, filtering costs more than it saves. So after a
 * trial that drops little, the next records all pass unexamined. */
Records *top_n_filter(Context *context, TopN *top, Records *records) {
  const size_t trial = SIZE_OR_TINY(1 << 20, 50);
  if (top->to_skip) {
    top->to_skip -= lesser(top->to_skip, records->count);
    return records;
  }
  records_clear(&top->passed);
  if (!filter_blocks(context, top, records, &top->passed)) return NULL;
  top->dropped += records->count - top->passed.count;
  top->tried += records->count;
  if (top->tried >= trial) {
    top->to_skip = top->dropped < top->tried / 16 ? 4 * trial : 0;
    top->tried = top->dropped = 0;
  }
  return &top->passed;
}

void top_n_free(Context *context, TopN *top) {
  release(context, top->table);
  buffer_free(context, &top->heaps);
  records_free(context, &top->passed);
  *top = (TopN){.limit = top->limit};
}
