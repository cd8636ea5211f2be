/* A sorted array cut into leaves, so that a change moves one leaf's entries at most. */
#include "reduce/ordered_set.h"

#include "value/collations.h"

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

typedef struct {
  size_t leaf, entry;
} Spot;

static Leaf *leaf_at(const OrderedSet *set, size_t index) {
  return ITEMS(set->leaves, Leaf *)[index];
}

/* The place before the record's ties, or after them. It may be a leaf's end only in the last. */
static Spot find_spot(OrderedSet *set, const uint8_t *record, bool after_ties) {
  size_t low = 0, high = ITEM_COUNT(set->leaves, Leaf *) - 1;
  while (low < high) {
    size_t middle = (low + high) / 2;
    const Leaf *leaf = leaf_at(set, middle);
    bool before =
        ordered_set_compare(set, leaf->entries[leaf->count - 1].record, record) < after_ties;
    low = before ? middle + 1 : low;
    high = before ? high : middle;
  }
  Spot spot = {.leaf = low};
  const Leaf *leaf = leaf_at(set, spot.leaf);
  for (high = leaf->count; spot.entry < high;) {
    size_t middle = (spot.entry + high) / 2;
    bool before = ordered_set_compare(set, leaf->entries[middle].record, record) < after_ties;
    spot.entry = before ? middle + 1 : spot.entry;
    high = before ? high : middle;
  }
  return spot;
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
  return *at = leaf;
}

static bool insert_at(OrderedSet *set, Spot spot, const uint8_t *record) {
  Leaf *leaf = leaf_at(set, spot.leaf);
  Entry *at = leaf->entries + spot.entry;
  memmove(at + 1, at, (leaf->count++ - spot.entry) * sizeof *at);
  *at = (Entry){.record = record};
  set->count++;
  if (leaf->count < LEAF_ENTRIES) return true;
  Leaf *upper = insert_leaf(set, spot.leaf + 1);
  if (!upper) return false;
  upper->count = leaf->count /= 2;
  memcpy(upper->entries, leaf->entries + leaf->count, upper->count * sizeof *at);
  return true;
}

static void erase_at(OrderedSet *set, Spot spot) {
  Leaf *leaf = leaf_at(set, spot.leaf);
  Entry *at = leaf->entries + spot.entry;
  release(set->context, (void *)at->record);
  memmove(at, at + 1, (--leaf->count - spot.entry) * sizeof *at);
  set->count--;
  if (leaf->count) return;
  Leaf **gone = ITEMS(set->leaves, Leaf *) + spot.leaf;
  set->leaves.size -= sizeof(Leaf *);
  memmove(gone, gone + 1, set->leaves.size - spot.leaf * sizeof(Leaf *));
  release(set->context, leaf);
}

static Spot end_of_leaf(const OrderedSet *set, size_t leaf) {
  return (Spot){leaf, leaf_at(set, leaf)->count - 1};
}

static bool follows_a_copy(const OrderedSet *set, Spot spot, const uint8_t *record) {
  if (!spot.leaf && !spot.entry) return false;
  Spot before = spot.entry ? (Spot){spot.leaf, spot.entry - 1} : end_of_leaf(set, spot.leaf - 1);
  return records_are_identical(leaf_at(set, before.leaf)->entries[before.entry].record, record);
}

bool ordered_set_add(OrderedSet *set, const uint8_t *record) {
  uint8_t *copy = NULL;
  if (!record_is_unlisted(record)) {
    if (!set->leaves.size && !insert_leaf(set, 0)) return false;
    Spot spot = find_spot(set, record, true);
    if (set->drops_copies && follows_a_copy(set, spot, record)) return !failed(set->context);
    set->has_payloads |=
        record_body(record) + record_sort_size(record) < record + record_size(record);
    copy = allocate(set->context, record_size(record));
    if (!copy || !insert_at(set, spot, memcpy(copy, record, record_size(record)))) return false;
    if (set->most && set->count > set->most)
      erase_at(set, end_of_leaf(set, ITEM_COUNT(set->leaves, Leaf *) - 1));
  }
  return !failed(set->context) && (ordered_set_only_grows(set) ||
                                   buffer_append(set->context, &set->arrivals, &copy, sizeof copy));
}

static bool is_at(const OrderedSet *set, Spot spot, const uint8_t *record) {
  const Leaf *leaf = leaf_at(set, spot.leaf);
  return spot.entry < leaf->count && leaf->entries[spot.entry].record == record;
}

/* The oldest record is the first of its ties, unless the host's collation is no true order. */
static bool remove_record(OrderedSet *set, const uint8_t *record) {
  Spot spot = find_spot(set, record, false);
  if (!is_at(set, spot, record))
    return fail(set->context, "a collation gave answers that contradict each other");
  erase_at(set, spot);
  return !failed(set->context);
}

bool ordered_set_remove_oldest(OrderedSet *set) {
  uint8_t **arrivals = ITEMS(set->arrivals, uint8_t *), *record = arrivals[set->oldest];
  if (record && !remove_record(set, record)) return false;
  if (2 * ++set->oldest >= ITEM_COUNT(set->arrivals, uint8_t *)) {
    set->arrivals.size -= set->oldest * sizeof *arrivals;
    memmove(arrivals, arrivals + set->oldest, set->arrivals.size);
    set->oldest = 0;
  }
  return true;
}

void ordered_set_free(OrderedSet *set) {
  for (size_t i = 0; i < ITEM_COUNT(set->leaves, Leaf *); i++) {
    Leaf *leaf = leaf_at(set, i);
    while (leaf->count) release(set->context, (void *)leaf->entries[--leaf->count].record);
    release(set->context, leaf);
  }
  Buffer *buffers[] = {&set->leaves, &set->arrivals, &set->texts[0], &set->texts[1]};
  for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(set->context, buffers[i]);
  set->oldest = set->count = 0;
  set->has_payloads = false;
}
