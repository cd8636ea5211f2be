/* An open-addressed table over strings that are kept end to end. */
#include "value/dictionary.h"

#include "base/hash.h"
#include "os/os.h"

enum { DICTIONARY_SLOTS_LEAST = 16 };

typedef struct {
  uint32_t id, size;
  uint8_t bytes[];
} DictionaryEntry;

static size_t dictionary_entry_size(size_t size) {
  return sizeof(DictionaryEntry) + round_up(size, 8);
}

static const DictionaryEntry *entry_of_slot(const Dictionary *dictionary, uint64_t slot) {
  return (const DictionaryEntry *)(ITEMS(dictionary->entries, uint64_t) + (uint32_t)slot - 1);
}

size_t dictionary_footprint(const Dictionary *dictionary) {
  return 3 * (dictionary->slot_mask * sizeof *dictionary->slots + dictionary->entries.size);
}

Cell dictionary_next(const Dictionary *dictionary, size_t *cursor) {
  const DictionaryEntry *entry = entry_of_slot(dictionary, *cursor + 1);
  *cursor += dictionary_entry_size(entry->size) / 8;
  return text_cell(entry->bytes, entry->size);
}

static bool double_slots(Context *context, Dictionary *dictionary) {
  size_t old_count = dictionary->slots ? dictionary->slot_mask + 1 : 0;
  size_t mask = greater(2 * old_count, DICTIONARY_SLOTS_LEAST) - 1;
  uint64_t *slots = allocate_zeroed(context, (mask + 1) * sizeof *slots);
  if (!slots) return false;
  for (size_t i = 0; i < old_count; i++) {
    if (!dictionary->slots[i]) continue;
    size_t at = dictionary->slots[i] >> 32 & mask;
    while (slots[at]) at = (at + 1) & mask;
    slots[at] = dictionary->slots[i];
  }
  if (!dictionary->seed) dictionary->seed = os_random_seed();
  release(context, dictionary->slots);
  dictionary->slots = slots;
  dictionary->slot_mask = mask;
  return true;
}

/* The slot that has the text, or else the vacant one where it would go. */
ALWAYS_INLINE size_t find_by_tag(const Dictionary *dictionary, const Cell *text, uint64_t tag) {
  size_t at = tag & dictionary->slot_mask;
  for (uint64_t slot; (slot = dictionary->slots[at]); at = (at + 1) & dictionary->slot_mask) {
    if (slot >> 32 != tag) continue;
    const DictionaryEntry *entry = entry_of_slot(dictionary, slot);
    if (entry->size == text->size && memcmp(entry->bytes, text->bytes, text->size) == 0) break;
  }
  return at;
}

bool dictionary_holds(const Dictionary *dictionary, const Cell *text) {
  uint64_t tag = hash_bytes(text->bytes, text->size, dictionary->seed) >> 32;
  return dictionary->count && dictionary->slots[find_by_tag(dictionary, text, tag)];
}

static bool add_by_tag(Context *context, Dictionary *dictionary, const Cell *text, uint64_t tag,
                       uint32_t *id) {
  size_t at = find_by_tag(dictionary, text, tag), words = dictionary->entries.size / 8;
  if (dictionary->slots[at]) {
    *id = entry_of_slot(dictionary, dictionary->slots[at])->id;
    return true;
  }
  if (words >= UINT32_MAX)
    return fail_as(context, STATUS_TOO_BIG, "more than 32 GB of distinct values: lower memory=");
  DictionaryEntry *entry =
      buffer_push(context, &dictionary->entries, dictionary_entry_size(text->size));
  if (!entry) return false;
  *entry = (DictionaryEntry){*id = (uint32_t)dictionary->count++, text->size};
  memcpy(entry->bytes, text->bytes, text->size);
  dictionary->slots[at] = tag << 32 | (words + 1);
  return true;
}

ALWAYS_INLINE void prefetch_entries(const Dictionary *dictionary, const Cell *texts,
                                    size_t text_count, uint64_t *tags) {
  for (size_t i = 0; i < text_count; i++) {
    tags[i] = hash_bytes(texts[i].bytes, texts[i].size, dictionary->seed) >> 32;
    __builtin_prefetch(&dictionary->slots[tags[i] & dictionary->slot_mask]);
  }
  for (size_t i = 0; i < text_count; i++) {
    uint64_t slot = dictionary->slots[tags[i] & dictionary->slot_mask];
    if (slot) __builtin_prefetch(entry_of_slot(dictionary, slot));
  }
}

void dictionary_find_block(const Dictionary *dictionary, const Cell *texts, size_t text_count,
                           uint32_t *ids) {
  uint64_t tags[DICTIONARY_BLOCK];
  if (dictionary->count) prefetch_entries(dictionary, texts, text_count, tags);
  for (size_t i = 0; i < text_count; i++) {
    uint64_t slot =
        dictionary->count ? dictionary->slots[find_by_tag(dictionary, &texts[i], tags[i])] : 0;
    ids[i] = slot ? entry_of_slot(dictionary, slot)->id : NOT_IN_DICTIONARY;
  }
}

bool dictionary_add_block(Context *context, Dictionary *dictionary, const Cell *texts,
                          size_t text_count, uint32_t *ids) {
  uint64_t tags[DICTIONARY_BLOCK];
  while (2 * (dictionary->count + text_count) > dictionary->slot_mask)
    if (!double_slots(context, dictionary)) return false;
  prefetch_entries(dictionary, texts, text_count, tags);
  for (size_t i = 0; i < text_count; i++)
    if (!add_by_tag(context, dictionary, &texts[i], tags[i], &ids[i])) return false;
  return true;
}

bool dictionary_add(Context *context, Dictionary *dictionary, const void *bytes, size_t size,
                    uint32_t *id) {
  Cell text = text_cell(bytes, size);
  return dictionary_add_block(context, dictionary, &text, 1, id);
}

void dictionary_clear(Dictionary *dictionary) {
  size_t known = dictionary_count(dictionary);
  if (!known) return;
  /* Only the part of the table that this many strings need is used next time. */
  memset(dictionary->slots, 0, (dictionary->slot_mask + 1) * sizeof *dictionary->slots);
  while (dictionary->slot_mask > 8 * known + DICTIONARY_SLOTS_LEAST) dictionary->slot_mask /= 2;
  dictionary->entries.size = dictionary->count = 0;
}

void dictionary_free(Context *context, Dictionary *dictionary) {
  release(context, dictionary->slots);
  buffer_free(context, &dictionary->entries);
  *dictionary = (Dictionary){0};
}
