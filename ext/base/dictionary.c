/* An open-addressed table over strings that are kept end to end. */
#include "base/dictionary.h"

#include "base/hash.h"
#include "base/os.h"

enum { DICTIONARY_SLOTS_LEAST = 16 };

size_t dictionary_footprint(const Dictionary *dictionary) {
  return 3 * (dictionary->slot_mask * sizeof *dictionary->slots + dictionary->bytes.size +
              dictionary->ends.size);
}

Cell dictionary_text(const Dictionary *dictionary, uint32_t id) {
  const size_t *ends = ITEMS(dictionary->ends, size_t);
  size_t start = id ? ends[id - 1] : 0;
  return text_cell(dictionary->bytes.bytes + start, ends[id] - start);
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

bool dictionary_add(Context *context, Dictionary *dictionary, const void *bytes, size_t size,
                    uint32_t *id) {
  size_t known = dictionary_count(dictionary);
  if (2 * known >= dictionary->slot_mask && !double_slots(context, dictionary)) return false;
  uint64_t tag = hash_bytes(bytes, size, dictionary->seed) >> 32;
  size_t at = tag & dictionary->slot_mask;
  for (uint64_t slot; (slot = dictionary->slots[at]); at = (at + 1) & dictionary->slot_mask) {
    if (slot >> 32 != tag) continue;
    *id = (uint32_t)slot - 1;
    Cell text = dictionary_text(dictionary, *id);
    if (text.size == size && memcmp(text.bytes, bytes, size) == 0) return true;
  }
  if (!buffer_append(context, &dictionary->bytes, bytes, size) ||
      !buffer_append(context, &dictionary->ends, &dictionary->bytes.size, sizeof(size_t)))
    return false;
  dictionary->slots[at] = tag << 32 | (known + 1);
  *id = (uint32_t)known;
  return true;
}

void dictionary_clear(Dictionary *dictionary) {
  size_t known = dictionary_count(dictionary);
  if (!known) return;
  /* Only the part of the table that this many strings need is used next time. */
  memset(dictionary->slots, 0, (dictionary->slot_mask + 1) * sizeof *dictionary->slots);
  while (dictionary->slot_mask > 8 * known + DICTIONARY_SLOTS_LEAST) dictionary->slot_mask /= 2;
  dictionary->bytes.size = dictionary->ends.size = 0;
}

void dictionary_free(Context *context, Dictionary *dictionary) {
  release(context, dictionary->slots);
  buffer_free(context, &dictionary->bytes);
  buffer_free(context, &dictionary->ends);
  *dictionary = (Dictionary){0};
}
