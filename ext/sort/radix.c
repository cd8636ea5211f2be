/* A most-significant-digit radix sort over eight bytes of key at a time.
 *
 * A digit is made only of bits that differ within the range, so the unused bits of text and decimal
 * digits cost nothing. Small ranges are finished by counting, in vectors, how many keys are below
 * each: more comparisons than a sort needs, but no branch to mispredict. */
#include "sort/radix.h"

enum {
  DIGIT_BITS_MAX = 12,
  DIGIT_RUNS = 4, /* of neighbouring bits */
  INDEX_BITS = 6, /* of a counting key; the rest come from the word */
  COUNTED_MAX = 1 << INDEX_BITS,
  COUNTED_BEST = 32, /* neighbouring bins are counted together up to this */
  INSERTED_MAX = 4,
  LANES = 8
};

/* Entries whose words were loaded from `depth`, and whose keys agree before it. */
typedef struct {
  Entry *entries;
  uint32_t count, depth;
} SortRange;

typedef int32_t Lanes __attribute__((vector_size(LANES * sizeof(int32_t))));

ALWAYS_INLINE uint64_t word_at(const uint8_t *record, size_t depth) {
  return leading_word(record_body(record) + depth, record_sort_size(record) - depth);
}

ALWAYS_INLINE bool entry_precedes(const Entry *a, const Entry *b) {
  return a->word != b->word ? a->word < b->word : compare_records(a->record, b->record) < 0;
}

ALWAYS_INLINE void sort_by_insertion(Entry *entries, size_t entry_count) {
  for (size_t i = 1; i < entry_count; i++) {
    Entry entry = entries[i];
    size_t at = i;
    for (; at && entry_precedes(&entry, &entries[at - 1]); at--) entries[at] = entries[at - 1];
    entries[at] = entry;
  }
}

/* The stack has room: its ranges do not overlap, and each has more than INSERTED_MAX entries. */
ALWAYS_INLINE SortRange *schedule_range(SortRange *top, Entry *entries, size_t entry_count,
                                        uint32_t depth) {
  if (entry_count > INSERTED_MAX)
    *top++ = (SortRange){entries, (uint32_t)entry_count, depth};
  else
    sort_by_insertion(entries, entry_count);
  return top;
}

/* For a range whose words are equal: loads words from where its keys first differ, if they do. */
ALWAYS_INLINE bool load_next_words(SortRange *range) {
  const uint8_t *first = range->entries[0].record;
  size_t depth = range->depth + 8, size = record_sort_size(first);
  if (size <= depth) return false;
  size_t shared = size - depth;
  for (size_t i = 1; i < range->count && shared >= 4; i++)
    shared = shared_prefix(record_body(first) + depth,
                           record_body(range->entries[i].record) + depth, shared);
  if (shared >= 4) depth += shared;
  if (depth == size) return false;
  for (size_t i = 0; i < range->count; i++)
    range->entries[i].word = word_at(range->entries[i].record, depth);
  range->depth = (uint32_t)depth;
  return true;
}

ALWAYS_INLINE void count_lesser_keys(const int32_t *keys, size_t key_count, int32_t *ranks) {
  for (size_t first = 0; first < key_count; first += 2 * LANES) {
    Lanes low, high, low_ranks = {0}, high_ranks = {0};
    memcpy(&low, keys + first, sizeof low);
    memcpy(&high, keys + first + LANES, sizeof high);
    for (size_t i = 0; i < key_count; i++) {
      low_ranks -= low > keys[i];
      high_ranks -= high > keys[i];
    }
    memcpy(ranks + first, &low_ranks, sizeof low);
    memcpy(ranks + first + LANES, &high_ranks, sizeof high);
  }
}

/* Sorts by the highest bits in which the words differ, and schedules those that tie on them. */
ALWAYS_INLINE SortRange *sort_by_counting(SortRange *top, SortRange range, uint64_t differing) {
  Entry unsorted[COUNTED_MAX];
  int32_t keys[COUNTED_MAX] = {0}, ranks[COUNTED_MAX], sorted_keys[COUNTED_MAX];
  int unused = __builtin_clzll(differing);
  for (uint32_t i = 0; i < range.count; i++) {
    unsorted[i] = range.entries[i];
    keys[i] = (int32_t)(unsorted[i].word << unused >> (33 + INDEX_BITS) << INDEX_BITS | i);
  }
  count_lesser_keys(keys, range.count, ranks);
  for (size_t i = 0; i < range.count; i++) {
    range.entries[ranks[i]] = unsorted[i];
    sorted_keys[ranks[i]] = keys[i] >> INDEX_BITS;
  }
  uint64_t ties = 0; /* bit i: entry i ties with the next */
  for (size_t i = range.count - 1; i--;) ties = ties * 2 + (sorted_keys[i] == sorted_keys[i + 1]);
  while (ties) {
    int first = __builtin_ctzll(ties);
    uint64_t past = ties + (ties & -ties);
    top = schedule_range(top, range.entries + first, (size_t)(__builtin_ctzll(past) - first + 1),
                         range.depth);
    ties &= past;
  }
  return top;
}

typedef struct {
  unsigned shifts[DIGIT_RUNS], masks[DIGIT_RUNS];
  size_t bin_count;
} DigitPlan;

/* Takes up to `wanted` of the highest differing bits. */
ALWAYS_INLINE DigitPlan plan_digit(uint64_t differing, unsigned wanted) {
  unsigned lows[DIGIT_RUNS] = {0}, widths[DIGIT_RUNS] = {0}, bits = 0;
  for (size_t run = 0; run < DIGIT_RUNS && differing && bits < wanted; run++) {
    unsigned above = (unsigned)__builtin_clzll(differing);
    widths[run] =
        (unsigned)lesser((size_t)__builtin_clzll(~(differing << above) | 1), wanted - bits);
    lows[run] = 64 - above - widths[run];
    differing &= (1ULL << lows[run]) - 1;
    bits += widths[run];
  }
  DigitPlan plan = {.bin_count = (size_t)1 << bits};
  for (size_t run = 0; run < DIGIT_RUNS && widths[run]; run++) {
    bits -= widths[run];
    plan.shifts[run] = lows[run] - bits;
    plan.masks[run] = ((1U << widths[run]) - 1) << bits;
  }
  return plan;
}

ALWAYS_INLINE unsigned digit_of(const DigitPlan *plan, uint64_t word) {
  return ((word >> plan->shifts[0] & plan->masks[0]) | (word >> plan->shifts[1] & plan->masks[1]) |
          (word >> plan->shifts[2] & plan->masks[2]) | (word >> plan->shifts[3] & plan->masks[3]));
}

ALWAYS_INLINE SortRange *sort_by_digit(SortRange *top, SortRange range, uint64_t differing,
                                       Entry *spare, uint16_t *digits) {
  uint32_t bins[1 << DIGIT_BITS_MAX];
  unsigned wanted = 30 - (unsigned)__builtin_clz(range.count);
  DigitPlan plan = plan_digit(differing, (unsigned)lesser(wanted, DIGIT_BITS_MAX));
  memset(bins, 0, plan.bin_count * sizeof *bins);
  for (size_t i = 0; i < range.count; i++) {
    spare[i] = range.entries[i];
    bins[digits[i] = (uint16_t)digit_of(&plan, spare[i].word)]++;
  }
  /* Cuts fall between bins, wherever the next would make a range too long to count quickly. */
  uint32_t cuts[(1 << DIGIT_BITS_MAX) + 2], cut_count = 1, total = 0, last_cut = cuts[0] = 0;
  for (size_t bin = 0; bin < plan.bin_count; bin++) {
    uint32_t start = total;
    total += bins[bin];
    bins[bin] = cuts[cut_count] = start;
    bool cut = (total - last_cut > COUNTED_BEST) & (start > last_cut);
    cut_count += cut;
    last_cut = cut ? start : last_cut;
  }
  cuts[cut_count] = total;
  for (size_t i = 0; i < range.count; i++) range.entries[bins[digits[i]]++] = spare[i];
  for (size_t i = cut_count; i--;)
    top = schedule_range(top, range.entries + cuts[i], cuts[i + 1] - cuts[i], range.depth);
  return top;
}

ALWAYS_INLINE uint64_t differing_bits(const SortRange *range) {
  uint64_t differing = 0;
  for (size_t i = 1; i < range->count; i++)
    differing |= range->entries[i].word ^ range->entries[0].word;
  return differing;
}

ALWAYS_INLINE void sort_entries(SortTask *task) {
  SortRange *bottom = ITEMS(task->ranges, SortRange);
  SortRange *top = schedule_range(bottom, ITEMS(task->entries, Entry),
                                  ITEM_COUNT(task->entries, Entry), (uint32_t)task->shared);
  while (top > bottom) {
    SortRange range = *--top;
    uint64_t differing = differing_bits(&range);
    while (!differing && load_next_words(&range)) differing = differing_bits(&range);
    if (!differing) continue;
    top = range.count <= COUNTED_MAX
              ? sort_by_counting(top, range, differing)
              : sort_by_digit(top, range, differing, ITEMS(task->spare, Entry),
                              ITEMS(task->digits, uint16_t));
  }
}

static void sort_entries_baseline(SortTask *task) { sort_entries(task); }
TARGET_AVX2 static void sort_entries_avx2(SortTask *task) { sort_entries(task); }

static void prefetch_slice(Slice slice) {
  size_t size = lesser((size_t)(slice.end - slice.start), 2048);
  for (size_t at = 0; at < size; at += 64) __builtin_prefetch(slice.start + at);
}

static bool gather_entries(Context *context, SortTask *task) {
  const Slice *slices = ITEMS(task->slices, Slice);
  size_t slice_count = ITEM_COUNT(task->slices, Slice), depth = task->shared;
  task->entries.size = task->slices.size = 0;
  for (size_t i = 0; i < slice_count; i++) {
    if (i + 1 < slice_count) prefetch_slice(slices[i + 1]);
    for (const uint8_t *record = slices[i].start, *end = slices[i].end; record < end;) {
      if (!buffer_reserve(context, &task->entries, sizeof(Entry))) return false;
      Entry *entry = (Entry *)(void *)buffer_end(&task->entries);
      Entry *last = ITEMS(task->entries, Entry) + (task->entries.capacity - 1) / sizeof(Entry);
      for (; record < end && entry < last; record += record_size(record))
        *entry++ = (Entry){word_at(record, depth), record};
      buffer_end_at(&task->entries, (uint8_t *)entry);
    }
  }
  return true;
}

bool task_sort(Context *context, SortTask *task) {
  if (!gather_entries(context, task)) return false;
  size_t entry_count = ITEM_COUNT(task->entries, Entry);
  if (entry_count < 2) return true;
  if (!buffer_reserve(context, &task->spare, task->entries.size) ||
      !buffer_reserve(context, &task->digits, entry_count * sizeof(uint16_t)) ||
      !buffer_reserve(context, &task->ranges, (entry_count / INSERTED_MAX + 1) * sizeof(SortRange)))
    return false;
  (cpu_has_avx2() ? sort_entries_avx2 : sort_entries_baseline)(task);
  return true;
}

void task_free(Context *context, SortTask *task) {
  Buffer *buffers[] = {&task->slices, &task->copies, &task->entries,
                       &task->spare,  &task->digits, &task->ranges};
  for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(context, buffers[i]);
}
