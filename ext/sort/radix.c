/* A most-significant-digit radix sort.
 *
 * Records stay where they are. Each gets an entry: a pointer, and a word that holds eight bytes of
 * its sort key. A stack holds the ranges of entries that are not yet in order, and each is split:
 *
 * - A long range is distributed into bins by a digit, which is made only of bits that differ within
 *   the range. In "a1", "a7", "c1" those are one bit of the letter and two of the figure, so eight
 *   bins do the work of 65,536.
 * - In a range of up to 64, each entry goes to the position that is the count of words below its
 *   own. That is more comparisons than a sort needs, but eight at a time and with no branch.
 * - Up to four records are compared pair by pair.
 *
 * When all words of a range are equal, the next are loaded from where its keys first differ. Every
 * step keeps equal keys in their order, so the sort is stable. */
#include "sort/radix.h"

enum {
  DIGIT_BITS_MAX = 12,
  DIGIT_FIELDS = 4, /* stretches of neighbouring bits that a digit may be made of */
  INDEX_BITS = 6,   /* a counting key ends in its entry's index, which breaks ties */
  COUNTED_MAX = 1 << INDEX_BITS,
  COUNTED_BEST = 32, /* neighbouring bins are counted together up to this */
  PAIRED_MAX = 4,
  LANES = 8
};

/* Entries whose words were loaded from `depth`, and whose keys agree before it. */
typedef struct {
  Entry *entries;
  uint32_t count, depth;
} SortRange;

typedef int32_t Lanes __attribute__((vector_size(LANES * sizeof(int32_t))));

typedef struct {
  Entry unsorted[COUNTED_MAX];
  int32_t keys[COUNTED_MAX], ranks[COUNTED_MAX], sorted[COUNTED_MAX + 4];
} Counting;

/* For keys that agree before `depth`. Branches only if they agree for 32 bytes more. */
ALWAYS_INLINE bool record_precedes(const uint8_t *a, const uint8_t *b, size_t depth) {
  size_t size = record_sort_size(a) - depth;
  a = record_sort_key(a) + depth;
  b = record_sort_key(b) + depth;
  size_t same = first_difference(a, b);
  same += first_difference(a + 16, b + 16) & -(same / 16);
  if (UNLIKELY(same == 32)) return compare_keys(a, b, size) < 0;
  return (same < size) & (a[same] < b[same]);
}

/* `entry_count` is a constant, so that the loops unroll. */
ALWAYS_INLINE void sort_by_pairs(Entry *entries, size_t entry_count, size_t depth) {
  const uint8_t *records[PAIRED_MAX];
  size_t ranks[PAIRED_MAX] = {0};
#pragma GCC unroll 4
  for (size_t i = 0; i < entry_count; i++) {
    records[i] = entries[i].record;
#pragma GCC unroll 4
    for (size_t earlier = 0; earlier < i; earlier++) {
      bool precedes = record_precedes(records[i], records[earlier], depth);
      ranks[earlier] += precedes;
      ranks[i] += !precedes;
    }
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < entry_count; i++) entries[ranks[i]].record = records[i];
}

/* Pushes a range of two or more. The stack has room, as its ranges do not overlap. */
ALWAYS_INLINE SortRange *schedule_range(SortRange *top, Entry *entries, size_t entry_count,
                                        uint32_t depth) {
  *top = (SortRange){entries, (uint32_t)entry_count, depth};
  return top + (entry_count > 1);
}

/* For a range whose words are equal: loads words from where its keys first differ, if they do. */
ALWAYS_INLINE bool load_next_words(SortRange *range) {
  const uint8_t *first = range->entries[0].record;
  size_t depth = range->depth + 8, size = record_sort_size(first);
  if (size <= depth) return false;
  size_t shared = size - depth;
  for (size_t i = 1; i < range->count && shared >= 4; i++)
    shared = shared_prefix(record_sort_key(first) + depth,
                           record_sort_key(range->entries[i].record) + depth, shared);
  if (shared >= 4) depth += shared;
  if (depth == size) return false;
  for (size_t i = 0; i < range->count; i++)
    range->entries[i].word = record_word_at(range->entries[i].record, depth);
  range->depth = (uint32_t)depth;
  return true;
}

ALWAYS_INLINE void count_lesser_keys(const int32_t *keys, size_t key_count, int32_t *ranks) {
  for (size_t first = 0; first < key_count; first += COUNTED_BEST) {
    Lanes these[COUNTED_BEST / LANES], lesser_counts[COUNTED_BEST / LANES];
#pragma GCC unroll 4
    for (size_t v = 0; v < COUNT_OF(these); v++) {
      memcpy(&these[v], keys + first + v * LANES, sizeof(Lanes));
      lesser_counts[v] = (Lanes){0};
    }
    for (size_t i = 0; i < key_count; i++) {
#pragma GCC unroll 4
      for (size_t v = 0; v < COUNT_OF(these); v++) lesser_counts[v] -= these[v] > keys[i];
    }
#pragma GCC unroll 4
    for (size_t v = 0; v < COUNT_OF(these); v++)
      memcpy(ranks + first + v * LANES, &lesser_counts[v], sizeof(Lanes));
  }
}

/* Bit i is set if key i has the same word bits as the next. */
ALWAYS_INLINE uint64_t tied_keys(const int32_t *sorted, size_t key_count) {
  uint64_t ties = 0;
  for (size_t i = 0; i < key_count; i += 4)
    ties |= (uint64_t)quad_bits(
                (Bytes16)((Quad)(load16(sorted + i) ^ load16(sorted + i + 1)) >> INDEX_BITS == 0))
            << i;
  return ties & ~(UINT64_MAX << (key_count - 1) % 64);
}

/* Sorts by the highest bits in which the words differ, and schedules those that tie on them. */
ALWAYS_INLINE SortRange *sort_by_counting(SortRange *top, SortRange range, uint64_t differing,
                                          Counting *counting, bool extracts) {
  int unused = extracts ? 64 - __builtin_popcountll(differing) : __builtin_clzll(differing);
  for (uint32_t i = 0; i < range.count; i++) {
    uint64_t word =
        extracts ? extract_bits(range.entries[i].word, differing) : range.entries[i].word;
    store16(&counting->unsorted[i], load16(&range.entries[i]));
    counting->keys[i] = (int32_t)((word << unused >> 33 & -COUNTED_MAX) | i);
  }
  count_lesser_keys(counting->keys, range.count, counting->ranks);
  for (size_t i = 0; i < range.count; i++) {
    size_t rank = (uint32_t)counting->ranks[i];
    counting->sorted[rank] = counting->keys[i];
    range.entries[rank] = counting->unsorted[i];
  }
  uint64_t ties = tied_keys(counting->sorted, range.count);
  while (ties) {
    size_t first = (size_t)__builtin_ctzll(ties);
    uint64_t past = ties + (ties & -ties);
    top = schedule_range(top, range.entries + first, (size_t)__builtin_ctzll(past) - first + 1,
                         range.depth);
    ties &= past;
  }
  return top;
}

typedef struct {
  unsigned shifts[DIGIT_FIELDS], masks[DIGIT_FIELDS];
  size_t bin_count;
  uint64_t bits; /* all of them, where the processor can extract them at once */
} DigitPlan;

/* Takes up to `wanted` of the highest differing bits. */
ALWAYS_INLINE DigitPlan plan_digit(uint64_t differing, unsigned wanted, bool extracts) {
  if (extracts) {
    unsigned found = (unsigned)__builtin_popcountll(differing);
    for (; found > wanted; found--) differing &= differing - 1;
    return (DigitPlan){.bin_count = (size_t)1 << found, .bits = differing};
  }
  unsigned lows[DIGIT_FIELDS] = {0}, widths[DIGIT_FIELDS] = {0}, bits = 0;
  for (size_t field = 0; field < DIGIT_FIELDS && differing && bits < wanted; field++) {
    unsigned above = (unsigned)__builtin_clzll(differing);
    widths[field] =
        (unsigned)lesser((size_t)__builtin_clzll(~(differing << above) | 1), wanted - bits);
    lows[field] = 64 - above - widths[field];
    differing &= (1ULL << lows[field]) - 1;
    bits += widths[field];
  }
  DigitPlan plan = {.bin_count = (size_t)1 << bits};
  for (size_t field = 0; field < DIGIT_FIELDS && widths[field]; field++) {
    bits -= widths[field];
    plan.shifts[field] = lows[field] - bits;
    plan.masks[field] = ((1U << widths[field]) - 1) << bits;
  }
  return plan;
}

ALWAYS_INLINE unsigned digit_of(const DigitPlan *plan, uint64_t word, bool extracts) {
  if (extracts) return (unsigned)extract_bits(word, plan->bits);
  return ((word >> plan->shifts[0] & plan->masks[0]) | (word >> plan->shifts[1] & plan->masks[1]) |
          (word >> plan->shifts[2] & plan->masks[2]) | (word >> plan->shifts[3] & plan->masks[3]));
}

ALWAYS_INLINE SortRange *sort_by_digit(SortRange *top, SortRange range, uint64_t differing,
                                       Entry *spare, bool extracts) {
  uint32_t bins[1 << DIGIT_BITS_MAX];
  unsigned wanted = 30 - (unsigned)__builtin_clz(range.count);
  DigitPlan plan = plan_digit(differing, (unsigned)lesser(wanted, DIGIT_BITS_MAX), extracts);
  memset(bins, 0, plan.bin_count * sizeof *bins);
#pragma GCC unroll 4
  for (size_t i = 0; i < range.count; i++) {
    bins[digit_of(&plan, range.entries[i].word, extracts)]++;
    spare[i] = range.entries[i];
  }
  /* Small bins are joined into one range, as long as that stays short enough to count quickly. */
  uint32_t cuts[(1 << DIGIT_BITS_MAX) + 2], cut_count = 1, total = 0, last_cut = 0;
  cuts[0] = 0;
  for (size_t bin = 0; bin < plan.bin_count; bin++) {
    uint32_t start = total;
    total += bins[bin];
    bins[bin] = cuts[cut_count] = start;
    bool cut = (total - last_cut > COUNTED_BEST) & (start > last_cut);
    cut_count += cut;
    last_cut = cut ? start : last_cut;
  }
  cuts[cut_count] = total;
#pragma GCC unroll 4
  for (size_t i = 0; i < range.count; i++)
    range.entries[bins[digit_of(&plan, spare[i].word, extracts)]++] = spare[i];
  for (size_t i = cut_count; i--;)
    top = schedule_range(top, range.entries + cuts[i], cuts[i + 1] - cuts[i], range.depth);
  return top;
}

ALWAYS_INLINE uint64_t differing_bits(const SortRange *range) {
  uint64_t differing = 0, first = range->entries[0].word;
#pragma GCC unroll 2
  for (size_t i = 1; i < range->count; i++) differing |= range->entries[i].word ^ first;
  return differing;
}

/* `extracts` is constant: whether the processor has extract_bits. */
ALWAYS_INLINE void sort_entries(SortRange *bottom, Entry *spare, bool extracts) {
  Counting counting; /* lanes past a range's end are read, and their results dropped */
  if (bottom->count > PAIRED_MAX) {
    memset(counting.keys, 0, sizeof counting.keys);
    memset(counting.sorted, 0, sizeof counting.sorted);
  }
  for (SortRange *top = bottom + 1; top > bottom;) {
    SortRange range = *--top;
    switch (range.count) {
    case 2: sort_by_pairs(range.entries, 2, range.depth); continue;
    case 3: sort_by_pairs(range.entries, 3, range.depth); continue;
    case 4: sort_by_pairs(range.entries, 4, range.depth); continue;
    default: break;
    }
    uint64_t differing = differing_bits(&range);
    while (!differing && load_next_words(&range)) differing = differing_bits(&range);
    if (!differing) continue;
    if (range.count <= COUNTED_MAX)
      top = sort_by_counting(top, range, differing, &counting, extracts);
    else
      top = sort_by_digit(top, range, differing, spare, extracts);
  }
}

static void sort_entries_baseline(SortRange *all, Entry *spare) { sort_entries(all, spare, false); }
TARGET_AVX2 static void sort_entries_avx2(SortRange *all, Entry *spare) {
  sort_entries(all, spare, true);
}

bool sort_records(Context *context, Buffer *entries, size_t depth, Buffer *spare, Buffer *ranges) {
  size_t entry_count = ITEM_COUNT(*entries, Entry);
  if (entry_count < 2) return true;
  if (!buffer_reserve(context, spare, entries->size) ||
      !buffer_reserve(context, ranges, (entry_count / 2 + 1) * sizeof(SortRange)))
    return false;
  SortRange *all = ITEMS(*ranges, SortRange);
  schedule_range(all, ITEMS(*entries, Entry), entry_count, (uint32_t)depth);
  (cpu_extracts_bits() ? sort_entries_avx2 : sort_entries_baseline)(all, ITEMS(*spare, Entry));
  return true;
}
