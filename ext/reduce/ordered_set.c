/* A sorted array cut into leaves, so that a change moves one leaf's entries at most. */
#include "reduce/ordered_set.h"

#include "value/collations.h"

enum { LEAF_ENTRIES = 256 };

typedef struct {
  size_t count; /* never 0 */
  Entry entries[LEAF_ENTRIES];
} Leaf;

static int compare_by_host(OrderedSet *set, size_t index, const uint8_t *a, const uint8_t *b) {
  Context *context = set->context;
  const TermKey *term = &set->codec->terms[index];
  Cell a_text, b_text;
  int order = 0;
  if (term_decode(context, term, a, &set->texts[0], &a_text) &&
      term_decode(context, term, b, &set->texts[1], &b_text))
    context->host->collator->compare(context->host->self,
                                     shape_term(set->codec->shape, index)->host_name, &a_text,
                                     &b_text, &order);
  return term->flip ? -order : order;
}

int ordered_set_compare(OrderedSet *set, const uint8_t *a, const uint8_t *b) {
  const Codec *codec = set->codec;
  if (!shape_needs_host(codec->shape)) return compare_records(a, b);
  int order = 0;
  a = record_body(a);
  b = record_body(b);
  for (size_t i = 0; !order && i < codec->term_count; i++) {
    const TermKey *term = &codec->terms[i];
    const uint8_t *a_end = term_skip(term, a);
    order = compare_keys(a, b, (size_t)(a_end - a));
    if (order && shape_term(codec->shape, i)->collation == COLLATE_HOST &&
        is_text_tag(term_tag(term, a)) && is_text_tag(term_tag(term, b)))
      order = compare_by_host(set, i, a, b);
    a = a_end;
    b = term_skip(term, b);
  }
  return order;
}

bool ordered_set_precedes(OrderedSet *set, Entry a, Entry b) {
  int order = ordered_set_compare(set, a.record, b.record);
  return order ? order < 0 : a.word < b.word;
}

static size_t leaf_count(const OrderedSet *set) { return ITEM_COUNT(set->leaves, Leaf *); }

static Leaf *leaf_at(const OrderedSet *set, size_t index) {
  return ITEMS(set->leaves, Leaf *)[index];
}

static const Entry *last_of_leaf(const OrderedSet *set, size_t index) {
  return &leaf_at(set, index)->entries[leaf_at(set, index)->count - 1];
}

/* Only in the last leaf can a position be past the entries. */
SetPosition ordered_set_find(OrderedSet *set, Entry entry) {
  SetPosition low = {0};
  if (!set->count) return low;
  for (size_t high = leaf_count(set) - 1; low.leaf < high;) {
    size_t middle = (low.leaf + high) / 2;
    bool before = ordered_set_precedes(set, *last_of_leaf(set, middle), entry);
    low.leaf = before ? middle + 1 : low.leaf;
    high = before ? high : middle;
  }
  const Leaf *leaf = leaf_at(set, low.leaf);
  for (size_t high = leaf->count; low.entry < high;) {
    size_t middle = (low.entry + high) / 2;
    bool before = ordered_set_precedes(set, leaf->entries[middle], entry);
    low.entry = before ? middle + 1 : low.entry;
    high = before ? high : middle;
  }
  return low;
}

const Entry *ordered_set_before(const OrderedSet *set, SetPosition position) {
  if (position.entry) return &leaf_at(set, position.leaf)->entries[position.entry - 1];
  return position.leaf ? last_of_leaf(set, position.leaf - 1) : NULL;
}

const Entry *ordered_set_last(const OrderedSet *set) {
  return ordered_set_before(set, (SetPosition){.leaf = leaf_count(set)});
}

const Entry *ordered_set_next(const OrderedSet *set, SetPosition *position) {
  for (; position->leaf < leaf_count(set); *position = (SetPosition){.leaf = position->leaf + 1}) {
    const Leaf *leaf = leaf_at(set, position->leaf);
    if (position->entry < leaf->count) return &leaf->entries[position->entry++];
  }
  return NULL;
}

static Leaf *insert_leaf(OrderedSet *set, size_t index) {
  size_t later = set->leaves.size - index * sizeof(Leaf *);
  Leaf *leaf = allocate(set->context, sizeof *leaf);
  if (!leaf || !buffer_push(set->context, &set->leaves, sizeof(Leaf *))) {
    release(set->context, leaf);
    return NULL;
  }
  Leaf **at = ITEMS(set->leaves, Leaf *) + index;
  memmove(at + 1, at, later);
  leaf->count = 0;
  *at = leaf;
  return leaf;
}

static bool split_leaf(OrderedSet *set, size_t index) {
  Leaf *leaf = leaf_at(set, index), *upper = insert_leaf(set, index + 1);
  if (!upper) return false;
  upper->count = leaf->count = LEAF_ENTRIES / 2;
  memcpy(upper->entries, leaf->entries + leaf->count, upper->count * sizeof(Entry));
  return true;
}

const uint8_t *ordered_set_insert(OrderedSet *set, SetPosition position, Entry entry) {
  if (!set->leaves.size && !insert_leaf(set, 0)) return NULL;
  uint8_t *copy = allocate(set->context, record_size(entry.record));
  if (!copy) return NULL;
  memcpy(copy, entry.record, record_size(entry.record));
  Leaf *leaf = leaf_at(set, position.leaf);
  Entry *at = leaf->entries + position.entry;
  memmove(at + 1, at, (leaf->count - position.entry) * sizeof *at);
  *at = (Entry){entry.word, copy};
  leaf->count++;
  set->count++;
  if (leaf->count == LEAF_ENTRIES && !split_leaf(set, position.leaf)) return NULL;
  return copy;
}

bool ordered_set_remove(OrderedSet *set, Entry entry) {
  SetPosition position = ordered_set_find(set, entry);
  Leaf *leaf = leaf_at(set, position.leaf);
  Entry *at = leaf->entries + position.entry;
  if (position.entry == leaf->count || at->word != entry.word)
    return fail(set->context, "a collation gave answers that contradict each other");
  release(set->context, (void *)at->record);
  leaf->count--;
  set->count--;
  memmove(at, at + 1, (leaf->count - position.entry) * sizeof *at);
  if (!leaf->count) {
    Leaf **gone = ITEMS(set->leaves, Leaf *) + position.leaf;
    set->leaves.size -= sizeof(Leaf *);
    memmove(gone, gone + 1, set->leaves.size - position.leaf * sizeof(Leaf *));
    release(set->context, leaf);
  }
  return !failed(set->context);
}

void ordered_set_free(OrderedSet *set) {
  for (size_t i = 0; i < leaf_count(set); i++) {
    Leaf *leaf = leaf_at(set, i);
    while (leaf->count) release(set->context, (void *)leaf->entries[--leaf->count].record);
    release(set->context, leaf);
  }
  FREE_BUFFERS(set->context, &set->leaves, &set->texts[0], &set->texts[1]);
  set->count = 0;
}
