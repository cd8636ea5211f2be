/* The searches of a strip of tuples go step by step together, so that none branches on the data. */
#include "sort/tuple_splitters.h"

#include "base/simd/words.h"
#include "record/tuple_storage.h"

enum { FINER_BITS_A_SPLITTER = 5, FINER_BITS_MAX = 14, CLASSIFIED_AT_ONCE = 512 };

/* A cell is twice the count of the splitters below it, plus this if any lies inside it. */
enum { CELL_IS_SPLIT = 1 };

/* Top words below `least` count as that, and likewise those above `most`. */
typedef struct {
  uint64_t least, most;
  uint32_t first_cell, shift;
} CellTable;

static bool add_tuple_splitter(Context *context, TupleSplitters *splitters, const uint64_t *tuple,
                               bool closes) {
  TupleSplitter added = {.closes = closes};
  copy_tuple(added.words, tuple, splitters->scheme->word_count);
  return buffer_append(context, &splitters->splitters, &added, sizeof added);
}

static uint64_t top_word_of(const TupleScheme *scheme, const uint64_t *tuples, size_t index) {
  size_t top = scheme->word_count - 1;
  return tuples[index * scheme->word_count + top] & scheme->sort_mask[top];
}

/* Looks about `*at` for the neighbours that differ in the highest bit, and moves there. Returns the
 * roundest top word between them, or 0 if all have the same. */
static uint64_t find_round_cut(const TupleScheme *scheme, const TupleSample *sample, size_t *at) {
  size_t first = *at - sample->step / 3, end = lesser(*at + sample->step / 3 + 1, sample->count);
  uint64_t highest = 0;
  for (size_t i = first; i < end; i++) {
    uint64_t differing =
        top_word_of(scheme, sample->tuples, i - 1) ^ top_word_of(scheme, sample->tuples, i);
    if (bit_length(differing) <= bit_length(highest)) continue;
    highest = differing;
    *at = i;
  }
  if (!highest) return 0;
  return top_word_of(scheme, sample->tuples, *at) & ~bit_mask(bit_length(highest) - 1);
}

/* Cuts before the tuple at `*at`, and after all like it if they fill a bucket. Moves on to where
 * the next cut is due. */
static bool cut_at_tuple(Context *context, TupleSplitters *splitters, const TupleSample *sample,
                         size_t *at) {
  const uint64_t *mask = splitters->scheme->sort_mask;
  size_t word_count = splitters->scheme->word_count, first = *at, end = first + 1;
  const uint64_t *tuple = sample->tuples + first * word_count;
  while (end < sample->count &&
         tuples_agree(tuple, sample->tuples + end * word_count, mask, word_count))
    end++;
  bool fills_bucket = end - first > sample->step;
  *at = fills_bucket ? end + sample->step / 2 : first + sample->step;
  for (size_t i = end; sample->cuts && i < lesser(*at, sample->count); i++)
    if (sample->cuts[i]) *at = i;
  if ((first || fills_bucket) && !add_tuple_splitter(context, splitters, tuple, false))
    return false;
  return !fills_bucket || add_tuple_splitter(context, splitters, tuple, true);
}

static bool cut_tuple_sample(Context *context, TupleSplitters *splitters,
                             const TupleSample *sample) {
  const TupleScheme *scheme = splitters->scheme;
  for (size_t at = 0; at < sample->count;) {
    uint64_t round[TUPLE_WORDS_MAX] = {0}, *top_word = &round[scheme->word_count - 1];
    if (at && !sample->cuts) *top_word = find_round_cut(scheme, sample, &at);
    if (*top_word) at += sample->step;
    if (!(*top_word ? add_tuple_splitter(context, splitters, round, false)
                    : cut_at_tuple(context, splitters, sample, &at)))
      return false;
  }
  return true;
}

ALWAYS_INLINE size_t cell_of(const CellTable *table, uint64_t top_word) {
  uint64_t above_least = clamp(top_word, table->least, table->most) - table->least;
  return table->first_cell + (size_t)(above_least >> table->shift);
}

static uint64_t splitter_top_word(const TupleSplitters *splitters, size_t index) {
  return top_word_of(splitters->scheme, ITEMS(splitters->splitters, TupleSplitter)[index].words, 0);
}

/* Whether it is the least tuple that its cell could have. */
static bool starts_cell(const TupleSplitters *splitters, const CellTable *table, size_t index) {
  const TupleSplitter *splitter = ITEMS(splitters->splitters, TupleSplitter) + index;
  const TupleScheme *scheme = splitters->scheme;
  uint64_t rest = splitter_top_word(splitters, index) & bit_mask(table->shift);
  for (size_t word = 0; word + 1 < scheme->word_count; word++)
    rest |= splitter->words[word] & scheme->sort_mask[word];
  return !rest && !splitter->closes;
}

/* Adds cells up to this one. */
static bool fill_cells(Context *context, TupleSplitters *splitters, size_t end, size_t below) {
  size_t added = end - lesser(ITEM_COUNT(splitters->cells, uint16_t), end);
  uint16_t *cells = buffer_push(context, &splitters->cells, added * sizeof *cells);
  Bytes16 eight = (Bytes16)((Quad){0} + (uint32_t)below * 2 * 0x10001);
  for (size_t i = 0; cells && i < added; i += 8) store16(cells + i, eight);
  return cells != NULL;
}

/* The table is for the splitters from `first` to before `end`. It ends with one more cell. */
static bool fill_cell_table(Context *context, TupleSplitters *splitters, const CellTable *table,
                            size_t first, size_t end) {
  for (size_t i = first; i < end; i++) {
    size_t cell = cell_of(table, splitter_top_word(splitters, i));
    bool is_inside = !starts_cell(splitters, table, i);
    if (!fill_cells(context, splitters, cell + is_inside, i)) return false;
    if (is_inside) ITEMS(splitters->cells, uint16_t)[cell] |= CELL_IS_SPLIT;
  }
  return fill_cells(context, splitters, cell_of(table, UINT64_MAX) + 2, end);
}

/* It has a cell to spare at each end, for all that lie beyond its splitters. */
static bool add_finer_table(Context *context, TupleSplitters *splitters, size_t first, size_t end) {
  uint64_t least = splitter_top_word(splitters, first),
           most = splitter_top_word(splitters, end - 1);
  size_t cell_bits = lesser(bit_length(end - first) + FINER_BITS_A_SPLITTER, FINER_BITS_MAX);
  unsigned shift = bit_length((most - least) >> cell_bits);
  uint64_t width = UINT64_C(1) << shift;
  CellTable *table = ITEMS(splitters->finer, CellTable) + first;
  *table = (CellTable){(least - lesser(least, width)) & -width, most + lesser(~most, width),
                       (uint32_t)ITEM_COUNT(splitters->cells, uint16_t), shift};
  return fill_cell_table(context, splitters, table, first, end);
}

/* The first table may be as large as the budget allows, if few of its cells are in use and so in
 * cache. `cuts[i]` counts the neighbours in the sample that first differ in bit i from the top. */
static unsigned first_cell_bits(const Context *context, const TupleSplitters *splitters,
                                const TupleSample *sample) {
  enum { BITS_A_SPLITTER_LEAST = 5, BITS_A_SPLITTER_MOST = 12, USED_CELLS_MOST = 2048 };
  const TupleScheme *scheme = splitters->scheme;
  size_t cuts[64 + 1] = {0};
  for (size_t i = 1; i < sample->count; i++)
    cuts[64 - bit_length(top_word_of(scheme, sample->tuples, i - 1) ^
                         top_word_of(scheme, sample->tuples, i))]++;
  unsigned splitter_bits = bit_length(tuple_bucket_count(splitters)), bits = 0;
  size_t affordable = bit_length(lesser(context->options.memory / 256, 1 << 19)) - 1;
  size_t most = lesser(splitter_bits + BITS_A_SPLITTER_MOST, affordable);
  for (size_t used = cuts[0]; bits < most && used <= USED_CELLS_MOST; used += cuts[bits]) bits++;
  size_t least = lesser(splitter_bits + BITS_A_SPLITTER_LEAST, FINER_BITS_MAX);
  return (unsigned)greater(clamp(bits, least, most), 1);
}

static bool build_cell_tables(Context *context, TupleSplitters *splitters, unsigned cell_bits) {
  size_t total = tuple_bucket_count(splitters) - 1;
  if (!buffer_reserve(context, &splitters->cells,
                      sizeof(uint16_t) * ((1U << cell_bits) + 128 * total)))
    return false;
  CellTable table = {.most = UINT64_MAX, .shift = 64 - cell_bits};
  splitters->shift = table.shift;
  if (!fill_cell_table(context, splitters, &table, 0, total)) return false;
  if (!buffer_push(context, &splitters->finer, total * sizeof(CellTable))) return false;
  for (size_t first = 0, end; first < total; first = end) {
    size_t cell = cell_of(&table, splitter_top_word(splitters, first));
    end = first + 1;
    if (starts_cell(splitters, &table, first)) continue;
    while (end < total && cell_of(&table, splitter_top_word(splitters, end)) == cell) end++;
    if (!add_finer_table(context, splitters, first, end)) return false;
  }
  return true;
}

bool tuple_splitters_choose(Context *context, TupleSplitters *splitters, const TupleScheme *scheme,
                            const TupleSample *sample) {
  splitters->scheme = scheme;
  return cut_tuple_sample(context, splitters, sample) &&
         build_cell_tables(context, splitters, first_cell_bits(context, splitters, sample));
}

/* The rows whose bucket is still unsure, and for each row the last that it may be in. */
typedef struct {
  uint16_t rows[CLASSIFIED_AT_ONCE], last_buckets[CLASSIFIED_AT_ONCE];
} Unsure;

/* Turns cells into buckets, 16 at a time, and lists the rows whose cells are split. */
ALWAYS_INLINE size_t list_split_cells(uint16_t *cells, size_t row_count, Unsure *unsure) {
  enum { AT_ONCE = sizeof(Quarters) / sizeof *cells };
  size_t left = 0;
  for (size_t first = 0; first < row_count; first += AT_ONCE) {
    Words some = load_words(cells + first);
    if (any_lane(some) & UINT64_C(0x0001000100010001) * CELL_IS_SPLIT) {
      for (size_t row = first; row < lesser(first + AT_ONCE, row_count); row++) {
        unsure->rows[left] = (uint16_t)row;
        left += cells[row] & CELL_IS_SPLIT;
      }
    }
    store_words(cells + first, (Words)((Quarters)some >> 1));
  }
  return left;
}

/* Each of the three steps notes the first bucket that a row may be in, and returns how many rows
 * it leaves unsure. */
ALWAYS_INLINE size_t look_in_first_table(const TupleSplitters *splitters, const uint8_t *tuples,
                                         size_t tuple_count, uint16_t *restrict buckets,
                                         Unsure *unsure, size_t word_count) {
  enum { BYTES_AHEAD = 2048 };
  const uint16_t *cells = ITEMS(splitters->cells, uint16_t);
  uint64_t mask = splitters->scheme->sort_mask[word_count - 1];
  size_t size = splitters->scheme->stored_size, unused = unused_bytes(splitters->scheme);
  unsigned shift = splitters->shift;
#pragma GCC unroll 4
  for (size_t row = 0; row < tuple_count; row++, tuples += size) {
    __builtin_prefetch(tuples + BYTES_AHEAD);
    buckets[row] = cells[(stored_word(tuples, word_count - 1, unused) & mask) >> shift];
  }
  return list_split_cells(buckets, tuple_count, unsure);
}

ALWAYS_INLINE size_t look_in_finer_tables(const TupleSplitters *splitters, const uint8_t *tuples,
                                          size_t unsure_count, uint16_t *restrict buckets,
                                          Unsure *unsure, size_t word_count) {
  const uint16_t *cells = ITEMS(splitters->cells, uint16_t);
  const CellTable *finer = ITEMS(splitters->finer, CellTable);
  uint64_t mask = splitters->scheme->sort_mask[word_count - 1];
  size_t size = splitters->scheme->stored_size, unused = unused_bytes(splitters->scheme);
  size_t left = 0;
  for (size_t i = 0; i < unsure_count; i++) {
    size_t row = unsure->rows[i];
    uint64_t top_word = stored_word(tuples + row * size, word_count - 1, unused) & mask;
    const uint16_t *cell = cells + cell_of(&finer[buckets[row]], top_word);
    buckets[row] = cell[0] / 2;
    unsure->last_buckets[row] = cell[1] / 2;
    unsure->rows[left] = (uint16_t)row;
    left += cell[0] & CELL_IS_SPLIT;
  }
  return left;
}

ALWAYS_INLINE size_t halve_unsure_buckets(const TupleSplitters *splitters, const uint8_t *tuples,
                                          size_t unsure_count, uint16_t *restrict buckets,
                                          Unsure *unsure, size_t word_count) {
  const TupleSplitter *all = ITEMS(splitters->splitters, TupleSplitter);
  const uint64_t *mask = splitters->scheme->sort_mask;
  size_t size = splitters->scheme->stored_size, unused = unused_bytes(splitters->scheme);
  size_t left = 0;
  for (size_t i = 0; i < unsure_count; i++) {
    size_t row = unsure->rows[i], first = buckets[row], last = unsure->last_buckets[row];
    size_t middle = (first + last) / 2;
    uint64_t tuple[TUPLE_WORDS_MAX];
    load_tuple(tuple, tuples + row * size, unused, word_count);
    size_t passes =
        -(size_t)tuple_follows(tuple, all[middle].words, mask, !all[middle].closes, word_count);
    first += (middle + 1 - first) & passes;
    last = middle + ((last - middle) & passes);
    buckets[row] = (uint16_t)first;
    unsure->last_buckets[row] = (uint16_t)last;
    unsure->rows[left] = (uint16_t)row;
    left += first < last;
  }
  return left;
}

ALWAYS_INLINE void classify_strip(const TupleSplitters *splitters, const uint8_t *tuples,
                                  size_t tuple_count, uint16_t *buckets, size_t word_count) {
  Unsure unsure; /* it is large, so it is not zeroed */
  size_t left = look_in_first_table(splitters, tuples, tuple_count, buckets, &unsure, word_count);
  left = look_in_finer_tables(splitters, tuples, left, buckets, &unsure, word_count);
  while (left) left = halve_unsure_buckets(splitters, tuples, left, buckets, &unsure, word_count);
}

VECTORISED(uint16_t *, classify_tuples,
           (const TupleSplitters *splitters, const uint8_t *tuples, size_t tuple_count,
            uint16_t *buckets),
           (splitters, tuples, tuple_count, buckets)) {
  WITH_WORD_COUNT(splitters->scheme, classify_strip, splitters, tuples, tuple_count, buckets);
  return buckets;
}

void tuple_splitters_classify(const TupleSplitters *splitters, const uint8_t *tuples,
                              size_t tuple_count, uint16_t *buckets, uint32_t *sizes) {
  uint32_t size = (uint32_t)splitters->scheme->stored_size;
  for (size_t done = 0; done < tuple_count; done += CLASSIFIED_AT_ONCE)
    classify_tuples(splitters, tuples + done * size, lesser(tuple_count - done, CLASSIFIED_AT_ONCE),
                    buckets + done);
#pragma GCC unroll 4
  for (size_t i = 0; i < tuple_count; i++) sizes[buckets[i]] += size;
}

void tuple_splitters_free(Context *context, TupleSplitters *splitters) {
  FREE_BUFFERS(context, &splitters->splitters, &splitters->cells, &splitters->finer);
  *splitters = (TupleSplitters){0};
}
