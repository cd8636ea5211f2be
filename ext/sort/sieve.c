/* A hash table whose small slots settle most records; the rest of a key's state is elsewhere. */
#include "sort/sieve.h"

#include "base/hash.h"
#include "os/os.h"

typedef struct SieveSlot {
  uint64_t name;  /* a short key itself, or a long one's hash; 0 if vacant */
  uint64_t worst; /* of the key's best words, or UINT64_MAX while it has fewer than N */
} SieveSlot;

typedef struct {
  uint32_t word_count, key_size;
  uint64_t words[]; /* a heap of N with the worst on top, and then a long key's bytes */
} Bests;

/* The eighth byte of a short key is padding or closes a term, which these two never do. */
#define LONG_NAME 0x55U
#define NO_NAME 0x56U

enum { SIEVE_BITS_LEAST = 6, SIEVED_AT_ONCE = 64, LINE_SLOTS = 4 };

ALWAYS_INLINE uint64_t name_of(const Sieve *sieve, const uint8_t *record) {
  size_t size = record_key_size(record);
  if (size <= 8) return leading_word(record_body(record), size) ^ NO_NAME;
  return (hash_bytes(record_body(record), size, sieve->seed) << 8 | LONG_NAME) ^ NO_NAME;
}

/* The start of a cache line, so that one load finds nearly every key. */
ALWAYS_INLINE size_t home_of(const Sieve *sieve, uint64_t name) {
  return hash_word(name, sieve->seed) >> (64 - sieve->slot_bits) & -(size_t)LINE_SLOTS;
}

ALWAYS_INLINE size_t slot_after(const Sieve *sieve, size_t at) {
  return (at + 1) & (((size_t)1 << sieve->slot_bits) - 1);
}

ALWAYS_INLINE Bests *bests_at(const Sieve *sieve, size_t at) {
  return (Bests *)(ITEMS(sieve->bests, uint64_t) + sieve->offsets[at]);
}

static size_t table_size(unsigned slot_bits) {
  return (sizeof(SieveSlot) + sizeof(uint32_t)) << slot_bits;
}

static bool grow_sieve(Context *context, Sieve *sieve) {
  Sieve old = *sieve;
  unsigned slot_bits = old.slots ? old.slot_bits + 1 : SIEVE_BITS_LEAST;
  uint8_t *table = allocate_zeroed(context, table_size(slot_bits) + CACHE_LINE);
  if (!table) return false;
  SieveSlot *slots = (SieveSlot *)(table + -(uintptr_t)table % CACHE_LINE);
  sieve->table = table;
  sieve->slots = slots;
  sieve->offsets = (uint32_t *)(slots + ((size_t)1 << slot_bits));
  sieve->slot_bits = slot_bits;
  if (!old.slots) sieve->seed = os_random_seed();
  for (size_t i = 0; old.slots && i < (size_t)1 << old.slot_bits; i++) {
    if (!old.slots[i].name) continue;
    size_t at = home_of(sieve, old.slots[i].name);
    while (slots[at].name) at = slot_after(sieve, at);
    slots[at] = old.slots[i];
    sieve->offsets[at] = old.offsets[i];
  }
  release(context, old.table);
  return true;
}

/* Capped so that growing the table never keeps an interrupt waiting. */
static size_t sieve_allowance(const Context *context) {
  return SIZE_OR_TINY(lesser(side_share(context), 256 * (size_t)MB), 4 * KB);
}

static bool has_room_for_keys(const Sieve *sieve) {
  return sieve->slots && 2 * (sieve->key_count + SIEVED_AT_ONCE / 2) <= (size_t)1
                                                                            << sieve->slot_bits;
}

/* Leaves the slot vacant if there is no room. */
static bool add_sieve_key(Context *context, Sieve *sieve, size_t at, uint64_t name,
                          const uint8_t *record) {
  size_t key_size = record_key_size(record) > 8 ? record_key_size(record) : 0;
  size_t allowed = sieve_allowance(context) / 3;
  if (sieve->limit > allowed || 4 * sieve->key_count >= (size_t)3 << sieve->slot_bits) return true;
  size_t size = sizeof(Bests) + 8 * (sieve->limit + (key_size + 7) / 8);
  if (sieve->bests.size + size > allowed) return true;
  sieve->offsets[at] = (uint32_t)(sieve->bests.size / 8);
  Bests *bests = buffer_push(context, &sieve->bests, size);
  if (!bests) return false;
  *bests = (Bests){.key_size = (uint32_t)key_size};
  memcpy(bests->words + sieve->limit, record_body(record), key_size);
  sieve->slots[at] = (SieveSlot){name, UINT64_MAX};
  sieve->key_count++;
  return true;
}

/* The key's slot, or the vacant one where it would go. */
ALWAYS_INLINE size_t find_sieve_key(const Sieve *sieve, size_t at, uint64_t name,
                                    const uint8_t *record) {
  for (;; at = slot_after(sieve, at)) {
    if (sieve->slots[at].name != name) {
      if (!sieve->slots[at].name) return at;
    } else if ((uint8_t)name != (LONG_NAME ^ NO_NAME) ||
               !compare_keys(record_body(record),
                             (uint8_t *)(bests_at(sieve, at)->words + sieve->limit),
                             record_key_size(record))) {
      return at;
    }
  }
}

/* Returns the new worst. */
static uint64_t admit_word(Bests *bests, size_t limit, uint64_t word) {
  uint64_t *heap = bests->words;
  size_t at = 0;
  if (bests->word_count < limit) {
    for (at = bests->word_count++; at && heap[(at - 1) / 2] < word; at = (at - 1) / 2)
      heap[at] = heap[(at - 1) / 2];
  } else {
    for (size_t child; (child = 2 * at + 1) < limit; at = child) {
      child += child + 1 < limit && heap[child + 1] > heap[child];
      if (heap[child] <= word) break;
      heap[at] = heap[child];
    }
  }
  heap[at] = word;
  return bests->word_count < limit ? UINT64_MAX : heap[0];
}

typedef struct {
  const uint8_t *record;
  uint64_t name, word;
  size_t slot;
} Candidate;

/* The table outgrows the cache, so a block's slots are all asked for before any is read. */
ALWAYS_INLINE size_t name_candidates(Sieve sieve, const uint8_t **next, const uint8_t *end,
                                     Candidate *candidates) {
  const uint8_t *record = *next;
  size_t total = 0;
  for (; total < SIEVED_AT_ONCE && record < end; total++) {
    size_t size = record_size(record), key_size = record_key_size(record);
    uint64_t name = name_of(&sieve, record), slot = home_of(&sieve, name);
    uint64_t word =
        leading_word(record_body(record) + key_size, record_sort_size(record) - key_size);
    __builtin_prefetch(&sieve.slots[slot]);
    __builtin_prefetch(record + 1024);
    candidates[total] = (Candidate){record, name, word, slot};
    record += size;
  }
  *next = record;
  return total;
}

/* A tie loses to the earlier record, but only if the word is all of the order. */
ALWAYS_INLINE bool may_pass(const Candidate *candidate, const SieveSlot *slot) {
  const uint8_t *record = candidate->record;
  if (UNLIKELY(!slot->name || record_is_unlisted(record))) return true;
  if (UNLIKELY(candidate->word == slot->worst))
    return record_sort_size(record) - record_key_size(record) > 8;
  return candidate->word < slot->worst;
}

/* Returns a bit for each candidate that may pass. */
ALWAYS_INLINE uint64_t screen_candidates(Sieve sieve, Candidate *candidates, size_t total) {
  uint64_t passing = 0;
  for (Candidate *candidate = candidates + total; candidate-- > candidates;) {
    const SieveSlot *line = &sieve.slots[candidate->slot];
    uint64_t name = candidate->name;
    size_t place =
        (line[1].name == name) + 2U * (line[2].name == name) + 3U * (line[3].name == name);
    if (LIKELY((uint8_t)name != (LONG_NAME ^ NO_NAME) && line[place].name == name))
      candidate->slot += place;
    else
      candidate->slot = find_sieve_key(&sieve, candidate->slot, name, candidate->record);
    passing += passing + may_pass(candidate, &sieve.slots[candidate->slot]);
  }
  return passing;
}

static bool admit_candidate(Context *context, Sieve *sieve, const Candidate *candidate) {
  if (record_is_unlisted(candidate->record)) return true;
  size_t at = find_sieve_key(sieve, candidate->slot, candidate->name, candidate->record);
  SieveSlot *slot = &sieve->slots[at];
  if (!slot->name && !add_sieve_key(context, sieve, at, candidate->name, candidate->record))
    return false;
  if (slot->name && candidate->word < slot->worst)
    slot->worst = admit_word(bests_at(sieve, at), sieve->limit, candidate->word);
  return true;
}

VECTORISED(bool, sieve_blocks,
           (Context * context, Sieve *sieve, const Records *records, Records *passed),
           (context, sieve, records, passed)) {
  Candidate candidates[SIEVED_AT_ONCE];
  const uint8_t *record = records->bytes.bytes, *end = buffer_end(&records->bytes);
  size_t allowance = sieve_allowance(context);
  while (record < end) {
    bool may_grow = !sieve->slots || table_size(sieve->slot_bits + 2) <= allowance;
    if (may_grow && !has_room_for_keys(sieve) && !grow_sieve(context, sieve)) return false;
    size_t total = name_candidates(*sieve, &record, end, candidates);
    uint64_t passing = screen_candidates(*sieve, candidates, total);
    for (uint64_t left = passing; left; left &= left - 1)
      __builtin_prefetch(&sieve->offsets[candidates[__builtin_ctzll(left)].slot]);
    for (uint64_t left = passing; left; left &= left - 1) {
      const Candidate *candidate = &candidates[__builtin_ctzll(left)];
      if (sieve->bests.size) __builtin_prefetch(bests_at(sieve, candidate->slot));
      if (!records_append(context, passed, candidate->record)) return false;
    }
    for (; passing; passing &= passing - 1)
      if (!admit_candidate(context, sieve, &candidates[__builtin_ctzll(passing)])) return false;
  }
  return true;
}

/* Where keys have few more rows than the limit, sieving costs more than it saves. So a trial that
 * drops little is followed by a rest. */
Records *sieve_records(Context *context, Sieve *sieve, Records *records) {
  const size_t trial = SIZE_OR_TINY(1 << 20, 50);
  if (sieve->resting) {
    sieve->resting -= lesser(sieve->resting, records->count);
    return records;
  }
  records_clear(&sieve->passed);
  if (!sieve_blocks(context, sieve, records, &sieve->passed)) return NULL;
  sieve->dropped += records->count - sieve->passed.count;
  if ((sieve->tried += records->count) >= trial) {
    sieve->resting = sieve->dropped < sieve->tried / 16 ? 4 * trial : 0;
    sieve->tried = sieve->dropped = 0;
  }
  return &sieve->passed;
}

void sieve_free(Context *context, Sieve *sieve) {
  release(context, sieve->table);
  buffer_free(context, &sieve->bests);
  records_free(context, &sieve->passed);
  *sieve = (Sieve){.limit = sieve->limit};
}
