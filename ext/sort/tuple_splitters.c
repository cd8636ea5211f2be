/* The searches of a strip of tuples go step by step together, so that none branches on the data. */
#include "sort/tuple_splitters.h"

#include "record/tuple_storage.h"

enum { FINER_BITS_A_SPLITTER = 5, FINER_BITS_MAX = 14, CLASSIFIED_AT_ONCE = 512 };

/* Its cell 0 is for all top words below `least`, and its last for all above the splitters. */
typedef struct {
  uint64_t least;
  uint32_t first_cell;
  uint16_t last_cell, shift;
} FinerTable;

static bool add_tuple_splitter(Context *context, TupleSplitters *splitters, const uint64_t *tuple,
                               bool closes) {
  TupleSplitter added = {.closes = closes};
  copy_tuple(added.words, tuple, splitters->scheme->word_count);
  return buffer_append(context, &splitters->splitters, &added, sizeof added);
}

static bool cut_tuple_sample(Context *context, TupleSplitters *splitters, const uint64_t *sample,
                             size_t sample_count, size_t step) {
  const uint64_t *mask = splitters->scheme->sort_mask;
  size_t word_count = splitters->scheme->word_count;
  for (size_t at = 0; at < sample_count;) {
    const uint64_t *tuple = sample + at * word_count;
    size_t end = at + 1;
    while (end < sample_count && tuples_agree(tuple, sample + end * word_count, mask, word_count))
      end++;
    bool fills_bucket = end - at > step;
    if ((at || fills_bucket) && !add_tuple_splitter(context, splitters, tuple, false)) return false;
    if (fills_bucket && !add_tuple_splitter(context, splitters, tuple, true)) return false;
    at = fills_bucket ? end + step / 2 : at + step;
  }
  return true;
}

ALWAYS_INLINE size_t finer_cell(const FinerTable *table, uint64_t top_word) {
  uint64_t above = (top_word - table->least) >> table->shift;
  size_t cell = above < table->last_cell ? (size_t)above + 1 : table->last_cell;
  return table->first_cell + (cell & -(size_t)(top_word >= table->least));
}

static uint64_t splitter_top_word(const TupleSplitters *splitters, size_t index) {
  size_t top = splitters->scheme->word_count - 1;
  return ITEMS(splitters->splitters, TupleSplitter)[index].words[top] &
         splitters->scheme->sort_mask[top];
}

/* Adds cells up to and including this one. */
static bool fill_cells(Context *context, TupleSplitters *splitters, size_t last_cell,
                       size_t below) {
  size_t added = last_cell + 1 - ITEM_COUNT(splitters->cells, uint16_t);
  uint16_t *cells = buffer_push(context, &splitters->cells, added * sizeof *cells);
  for (size_t i = 0; cells && i < added; i++) cells[i] = (uint16_t)below;
  return cells != NULL;
}

static bool add_finer_table(Context *context, TupleSplitters *splitters, size_t first, size_t end) {
  uint64_t least = splitter_top_word(splitters, first),
           range = splitter_top_word(splitters, end - 1) - least;
  unsigned cell_bits =
      (unsigned)lesser(bit_length(end - first) + FINER_BITS_A_SPLITTER, FINER_BITS_MAX);
  unsigned shift = bit_length(range >> cell_bits);
  FinerTable *table = ITEMS(splitters->finer, FinerTable) + first;
  *table = (FinerTable){least, (uint32_t)ITEM_COUNT(splitters->cells, uint16_t),
                        (uint16_t)((range >> shift) + 2), (uint16_t)shift};
  for (size_t i = first; i < end; i++)
    if (!fill_cells(context, splitters, finer_cell(table, splitter_top_word(splitters, i)), i))
      return false;
  return fill_cells(context, splitters, table->first_cell + table->last_cell + 1, end);
}

/* The first table may be as large as the budget allows, if few of its cells are in use and so in
 * cache. `cuts[i]` counts the neighbours in the sample that first differ in bit i from the top. */
static unsigned first_cell_bits(const Context *context, const TupleSplitters *splitters,
                                const uint64_t *sample, size_t sample_count) {
  enum { BITS_A_SPLITTER_LEAST = 5, BITS_A_SPLITTER_MOST = 11, USED_CELLS_MOST = 2048 };
  size_t word_count = splitters->scheme->word_count, cuts[64 + 1] = {0};
  for (const uint64_t *top = sample + word_count - 1; sample_count-- > 1; top += word_count)
    cuts[64 - bit_length(top[0] ^ top[word_count])]++;
  unsigned splitter_bits = bit_length(tuple_bucket_count(splitters)), bits = 0;
  size_t affordable = bit_length(lesser(context->options.memory / 256, 1 << 18)) - 1;
  size_t most = lesser(splitter_bits + BITS_A_SPLITTER_MOST, affordable);
  for (size_t used = cuts[0]; bits < most && used <= USED_CELLS_MOST; used += cuts[bits]) bits++;
  return (unsigned)clamp(bits, lesser(splitter_bits + BITS_A_SPLITTER_LEAST, FINER_BITS_MAX), most);
}

static bool build_cell_tables(Context *context, TupleSplitters *splitters, unsigned cell_bits) {
  size_t total = tuple_bucket_count(splitters) - 1;
  if (!buffer_reserve(context, &splitters->cells,
                      sizeof(uint16_t) * ((1U << cell_bits) + 128 * total)))
    return false;
  splitters->shift = 64 - cell_bits;
  for (size_t i = 0; i < total; i++)
    if (!fill_cells(context, splitters, splitter_top_word(splitters, i) >> splitters->shift, i))
      return false;
  if (!fill_cells(context, splitters, (size_t)1 << cell_bits, total)) return false;
  if (!buffer_push(context, &splitters->finer, total * sizeof(FinerTable))) return false;
  for (size_t first = 0, end; first < total; first = end) {
    end = ITEMS(splitters->cells,
                uint16_t)[(splitter_top_word(splitters, first) >> splitters->shift) + 1];
    if (!add_finer_table(context, splitters, first, end)) return false;
  }
  return true;
}

bool tuple_splitters_choose(Context *context, TupleSplitters *splitters, const TupleScheme *scheme,
                            const uint64_t *sample, size_t sample_count, size_t step) {
  splitters->scheme = scheme;
  return cut_tuple_sample(context, splitters, sample, sample_count, step) &&
         build_cell_tables(context, splitters,
                           first_cell_bits(context, splitters, sample, sample_count));
}

/* The rows whose bucket is still unsure, and for each row the last that it may be in. */
typedef struct {
  uint16_t rows[CLASSIFIED_AT_ONCE], last_buckets[CLASSIFIED_AT_ONCE];
} Unsure;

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
  size_t left = 0;
#pragma GCC unroll 4
  for (size_t row = 0; row < tuple_count; row++, tuples += size) {
    __builtin_prefetch(tuples + BYTES_AHEAD);
    const uint16_t *cell = cells + ((stored_word(tuples, word_count - 1, unused) & mask) >> shift);
    buckets[row] = cell[0];
    unsure->rows[left] = (uint16_t)row;
    left += cell[0] < cell[1];
  }
  return left;
}

ALWAYS_INLINE size_t look_in_finer_tables(const TupleSplitters *splitters, const uint8_t *tuples,
                                          size_t unsure_count, uint16_t *restrict buckets,
                                          Unsure *unsure, size_t word_count) {
  const uint16_t *cells = ITEMS(splitters->cells, uint16_t);
  const FinerTable *finer = ITEMS(splitters->finer, FinerTable);
  uint64_t mask = splitters->scheme->sort_mask[word_count - 1];
  size_t size = splitters->scheme->stored_size, unused = unused_bytes(splitters->scheme);
  size_t left = 0;
  for (size_t i = 0; i < unsure_count; i++) {
    size_t row = unsure->rows[i];
    uint64_t top_word = stored_word(tuples + row * size, word_count - 1, unused) & mask;
    const uint16_t *cell = cells + finer_cell(&finer[buckets[row]], top_word);
    buckets[row] = cell[0];
    unsure->last_buckets[row] = cell[1];
    unsure->rows[left] = (uint16_t)row;
    left += cell[0] < cell[1];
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
  Unsure unsure = {0};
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
