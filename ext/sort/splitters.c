/* Chooses splitters, and searches them without branching on the data. */
#include "sort/splitters.h"

static Splitter *splitter_at(const Splitters *splitters, size_t index) {
  return ITEMS(splitters->splitters, Splitter) + index;
}

static uint8_t *splitter_bytes(const Splitters *splitters, const Splitter *splitter) {
  return splitters->bytes.bytes + splitter->offset;
}

static uint64_t splitter_word(const Splitters *splitters, size_t index, size_t depth) {
  const Splitter *splitter = splitter_at(splitters, index);
  return leading_word(splitter_bytes(splitters, splitter) + depth, splitter->size - depth);
}

static size_t splitters_shared(const Splitters *splitters, size_t first, size_t last) {
  const Splitter *a = splitter_at(splitters, first), *b = splitter_at(splitters, last);
  return shared_prefix(splitter_bytes(splitters, a), splitter_bytes(splitters, b),
                       lesser(a->size, b->size));
}

static bool append_splitter(Context *context, Splitters *splitters, const uint8_t *key,
                            size_t size) {
  Splitter added = {.offset = splitters->bytes.size, .size = size};
  return buffer_append(context, &splitters->bytes, key, size) &&
         buffer_append(context, &splitters->splitters, &added, sizeof added);
}

/* Adds none if the last is the same. */
static bool add_splitter(Context *context, Splitters *splitters, const uint8_t *key, size_t size) {
  if (bucket_count(splitters) > 1) {
    Splitter *last = splitter_at(splitters, bucket_count(splitters) - 2);
    if (compare_bytes(splitter_bytes(splitters, last), last->size, key, size) == 0) return true;
  }
  return append_splitter(context, splitters, key, size);
}

/* The bucket of the sort key "abc" is closed by the splitter "abd". */
bool splitters_add(Context *context, Splitters *splitters, const uint8_t *record, bool closes) {
  const uint8_t *key = record_sort_key(record);
  size_t size = record_sort_size(record);
  if (!closes) return append_splitter(context, splitters, key, size);
  splitter_at(splitters, bucket_count(splitters) - 2)->one_key = true;
  while (size && key[size - 1] == UINT8_MAX) size--;
  if (!size) return true;
  if (!append_splitter(context, splitters, key, size)) return false;
  buffer_end(&splitters->bytes)[-1]++;
  return true;
}

/* Gives a sort key that fills a bucket one of its own. */
static bool isolate_key(Context *context, Splitters *splitters, const uint8_t *record) {
  return add_splitter(context, splitters, record_sort_key(record), record_sort_size(record)) &&
         splitters_add(context, splitters, record, true);
}

/* The size of the shortest splitter between an entry and the one before; SIZE_MAX if they tie. */
static size_t cut_size(const Entry *entry) {
  size_t size = record_sort_size(entry->record);
  size_t same =
      shared_prefix(record_sort_key(entry[-1].record), record_sort_key(entry->record), size);
  return same == size ? SIZE_MAX : same + 1;
}

/* Moves on from `at` by `weight` of input. A wide record counts its own size, as all are sampled.
 */
static size_t skip_weight(const SortedSample *sample, size_t at, size_t weight) {
  for (size_t total = 0; at < sample->count && total < weight; at++)
    total += greater(sample->entry_weight, record_size(sample->entries[at].record));
  return at;
}

/* Within a window around the even cut, the shortest splitter wins: it is found by one word, and
 * leaves its bucket the longest shared prefix. */
static bool cut_sample(Context *context, Splitters *splitters, const SortedSample *sampled,
                       size_t bucket_weight) {
  const Entry *sample = sampled->entries;
  size_t sample_count = sampled->count, least = bucket_weight * 2 / 3 + 1;
  for (size_t start = 0, nearest; (nearest = skip_weight(sampled, start, least)) < sample_count;) {
    size_t end = skip_weight(sampled, nearest, least), best = 0, best_size = SIZE_MAX;
    for (size_t at = nearest; at < end; at++) {
      size_t size = cut_size(&sample[at]);
      if (size > best_size) continue;
      best = at;
      best_size = size;
    }
    if (best_size == SIZE_MAX) {
      if (!isolate_key(context, splitters, sample[best].record)) return false;
      while (best < sample_count && cut_size(&sample[best]) == SIZE_MAX) best++;
    } else if (!add_splitter(context, splitters, record_sort_key(sample[best].record), best_size)) {
      return false;
    }
    start = best;
  }
  return true;
}

/* Notes, for splitters with the same first word, the word that tells them apart. */
static void link_alike(Splitters *splitters) {
  size_t total = bucket_count(splitters) - 1;
  for (size_t first = 0, end = 0; first < total; first = end) {
    uint64_t word = splitter_word(splitters, first, 0);
    while (end < total && splitter_word(splitters, end, 0) == word) end++;
    size_t shared = splitters_shared(splitters, first, end - 1);
    for (size_t i = first; i < end; i++) {
      splitter_at(splitters, i)->first_alike = (uint32_t)first;
      splitter_at(splitters, i)->alike_size = shared;
      splitter_at(splitters, i)->next_word = splitter_word(splitters, i, shared);
    }
  }
}

static bool build_tree(Context *context, Splitters *splitters) {
  size_t total = bucket_count(splitters) - 1;
  while (total >> splitters->levels) splitters->levels++;
  size_t leaves = (size_t)1 << splitters->levels;
  uint64_t *tree = buffer_push(context, &splitters->tree, leaves * sizeof *tree);
  uint64_t *undecided = buffer_push(context, &splitters->undecided, leaves * sizeof *tree);
  if (!tree || !undecided) return false;
  for (size_t rank = 1; rank < leaves; rank++)
    tree[(2 * leaves - rank) >> (__builtin_ctzll(rank) + 1)] =
        rank <= total ? splitter_word(splitters, rank - 1, 0) : UINT64_MAX;
  /* A splitter of up to eight bytes needs no closer look, so it gets a word from below its bucket.
   */
  memset(undecided, UINT8_MAX, leaves * sizeof *tree);
  for (size_t i = 0; i < total; i++)
    undecided[i + 1] = splitter_word(splitters, i, 0) - (splitter_at(splitters, i)->size <= 8);
  return true;
}

bool splitters_finish(Context *context, Splitters *splitters) {
  link_alike(splitters);
  return build_tree(context, splitters);
}

bool splitters_choose(Context *context, Splitters *splitters, const SortedSample *sample,
                      size_t bucket_weight) {
  return cut_sample(context, splitters, sample, bucket_weight) &&
         splitters_finish(context, splitters);
}

static bool is_below_splitter(const Splitters *splitters, const uint8_t *body, size_t index) {
  const Splitter *splitter = splitter_at(splitters, index);
  return compare_keys(splitter_bytes(splitters, splitter), body, splitter->size) > 0;
}

/* For a key that starts with the same eight bytes as the splitter before bucket `end`. */
static size_t classify_by_whole_key(const Splitters *splitters, const uint8_t *body, size_t end) {
  end = lesser(end, bucket_count(splitters) - 1); /* the tree is padded */
  if (!end) return 0;
  const Splitter *all = splitter_at(splitters, 0), *last = all + end - 1;
  size_t first = last->first_alike;
  int side = compare_keys(splitter_bytes(splitters, last), body, last->alike_size);
  if (side) return side > 0 ? first : end;

  uint64_t word = load_big64(body + last->alike_size);
  size_t above = first;
  for (size_t left = end - first; left > 1; left -= left / 2)
    above += all[above + left / 2 - 1].next_word <= word ? left / 2 : 0;
  above += all[above].next_word <= word;
  if (above == first || all[above - 1].next_word < word) return above;

  while (first < above) {
    size_t middle = (first + above) / 2;
    if (is_below_splitter(splitters, body, middle))
      above = middle;
    else
      first = middle + 1;
  }
  return above;
}

enum { SEARCHES_AT_ONCE = 6 };

/* Searches go down the tree side by side, so that their loads overlap. Bytes past the end of a
 * short key do no harm, as it differs from any splitter before it ends. */
ALWAYS_INLINE const uint8_t *classify_next(const Splitters *splitters, const uint8_t *record,
                                           size_t total, uint16_t *buckets, uint32_t *sizes) {
  const uint64_t *tree = ITEMS(splitters->tree, uint64_t);
  const uint64_t *undecided = ITEMS(splitters->undecided, uint64_t);
  const uint8_t *records[SEARCHES_AT_ONCE + 1] = {record};
  size_t nodes[SEARCHES_AT_ONCE], last_node = ((size_t)2 << splitters->levels) - 1;
  uint64_t words[SEARCHES_AT_ONCE];
#pragma GCC unroll 6
  for (size_t i = 0; i < total; i++) {
    nodes[i] = 1;
    __builtin_prefetch(records[i] + 2048);
    words[i] = load_big64(record_sort_key(records[i]));
    records[i + 1] = records[i] + record_size(records[i]);
  }
  for (unsigned level = splitters->levels; level; level--) {
#pragma GCC unroll 6
    for (size_t i = 0; i < total; i++) nodes[i] = descend(nodes[i], words[i], &tree[nodes[i]]);
  }
#pragma GCC unroll 6
  for (size_t i = 0; i < total; i++) {
    size_t bucket = last_node - nodes[i];
    if (UNLIKELY(undecided[bucket] == words[i]))
      bucket = classify_by_whole_key(splitters, record_sort_key(records[i]), bucket);
    buckets[i] = (uint16_t)bucket;
    if (sizes) sizes[bucket] += (uint32_t)(records[i + 1] - records[i]);
  }
  return records[total];
}

void splitters_classify(const Splitters *splitters, const uint8_t *record, size_t record_count,
                        uint16_t *buckets, uint32_t *sizes) {
  size_t done = 0;
  for (; done + SEARCHES_AT_ONCE <= record_count; done += SEARCHES_AT_ONCE)
    record = classify_next(splitters, record, SEARCHES_AT_ONCE, buckets + done, sizes);
  for (; done < record_count; done++)
    record = classify_next(splitters, record, 1, buckets + done, sizes);
}

size_t bucket_of_record(const Splitters *splitters, const uint8_t *record) {
  uint16_t bucket;
  classify_next(splitters, record, 1, &bucket, NULL);
  return bucket;
}

bool bucket_has_one_key(const Splitters *splitters, size_t bucket) {
  return bucket && splitter_at(splitters, bucket - 1)->one_key;
}

size_t bucket_shared_size(const Splitters *splitters, size_t bucket) {
  if (bucket_has_one_key(splitters, bucket)) return splitter_at(splitters, bucket - 1)->size;
  if (!bucket || bucket == bucket_count(splitters) - 1) return 0;
  return splitters_shared(splitters, bucket - 1, bucket);
}

void splitters_free(Context *context, Splitters *splitters) {
  buffer_free(context, &splitters->splitters);
  buffer_free(context, &splitters->bytes);
  buffer_free(context, &splitters->tree);
  buffer_free(context, &splitters->undecided);
  splitters->levels = 0;
}
