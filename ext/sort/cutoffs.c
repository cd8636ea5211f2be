/* A key hashes to a bin of four words, and one that finds its bin full has no cutoff. The table is
 * kept this small because reading it is all that most rows cost.
 *
 * If a tuple's top word has its whole key and enough of its order, a cutoff is just that word.
 * Otherwise the word is half a hash and the place of the cutoff's row, which is then compared. */
#include "sort/cutoffs.h"

#include "base/hash.h"

enum { BIN_WORDS = 4, CANDIDATES_MAX = 128, DIRECT_ORDER_BITS_LEAST = 24 };

#define VACANT_CUTOFF UINT64_MAX

typedef struct {
  uint64_t words[BIN_WORDS];
} CutoffBin;

struct Cutoffs {
  _Atomic size_t users;
  _Atomic uint64_t tried, dropped; /* rows */
  const TupleScheme *scheme;
  bool keeps_ties;
  Buffer rows; /* empty if the words are the cutoffs */
  uint64_t seed;
  size_t bin_count;
  CutoffBin *bins;
};

static bool has_direct_cutoffs(const TupleScheme *scheme) {
  return scheme && (scheme->sort_bits <= 64 || scheme->key_bits + DIRECT_ORDER_BITS_LEAST <= 64);
}

ALWAYS_INLINE CutoffBin *bin_of(CutoffBin *bins, size_t bin_count, uint64_t hash) {
  return &bins[(hash >> 32) * bin_count >> 32];
}

ALWAYS_INLINE uint64_t hash_of_key(const Cutoffs *table, const void *row) {
  const TupleScheme *scheme = table->scheme;
  if (!scheme) {
    size_t size = record_key_size(row);
    return size <= 8 ? hash_word(leading_word(record_sort_key(row), size), table->seed)
                     : hash_bytes(record_sort_key(row), size, table->seed);
  }
  uint64_t hash = table->seed;
  size_t word = scheme->word_count - 1;
  do hash = hash_word(((const uint64_t *)row)[word] & scheme->key_mask[word], hash);
  while (word-- && scheme->key_mask[word]);
  return hash;
}

ALWAYS_INLINE size_t row_size_in(const TupleScheme *scheme, const void *row) {
  return scheme ? tuple_size(scheme) : record_size(row);
}

/* Rows whose top word is above this are dropped. One that ties came later, and so loses. */
static uint64_t direct_cutoff(const Cutoffs *table, const uint64_t *tuple) {
  const TupleScheme *scheme = table->scheme;
  size_t top = scheme->word_count - 1;
  uint64_t word = tuple[top] & scheme->sort_mask[top];
  return word - (scheme->sort_bits <= 64 && !table->keeps_ties && word & ~scheme->key_mask[top]);
}

static void add_cutoffs(Cutoffs *table) {
  bool is_direct = has_direct_cutoffs(table->scheme);
  for (size_t at = 0; at < table->rows.size;) {
    const void *row = table->rows.bytes + at;
    uint64_t hash = hash_of_key(table, row);
    uint64_t *words = bin_of(table->bins, table->bin_count, hash)->words;
    size_t taken =
        (words[0] != VACANT_CUTOFF) + (words[1] != VACANT_CUTOFF) + (words[2] != VACANT_CUTOFF);
    if (words[taken] == VACANT_CUTOFF)
      words[taken] = is_direct ? direct_cutoff(table, row) : hash << 32 | at;
    at += row_size_in(table->scheme, row);
  }
}

/* Capped so that filling a table never keeps an interrupt waiting. */
size_t cutoffs_most(const Context *context) {
  return SIZE_OR_TINY(lesser(side_share(context) / 128, 1 << 20), 20);
}

Cutoffs *cutoffs_new(Context *context, const TupleScheme *scheme, Buffer *rows, size_t row_count,
                     bool keeps_ties) {
  size_t bin_count = row_count / 2 + lesser(8 * row_count, 4096),
         size = bin_count * sizeof(CutoffBin);
  Cutoffs *table = row_count ? allocate(context, sizeof *table + CACHE_LINE + size) : NULL;
  if (!table) {
    buffer_free(context, rows);
    return NULL;
  }
  uint8_t *bins = (uint8_t *)(table + 1);
  bins += -(uintptr_t)bins % CACHE_LINE;
  *table = (Cutoffs){.users = 1,
                     .scheme = scheme,
                     .keeps_ties = keeps_ties,
                     .rows = *rows,
                     .seed = os_random_seed(),
                     .bin_count = bin_count,
                     .bins = memset(bins, UINT8_MAX, size)};
  *rows = (Buffer){0};
  add_cutoffs(table);
  if (has_direct_cutoffs(scheme)) buffer_free(context, &table->rows);
  return table;
}

void cutoffs_replace(Context *context, SharedCutoffs *shared, Cutoffs *table) {
  if (context->forked) return;
  latch_close(&shared->latch);
  Cutoffs *old = atomic_exchange(&shared->table, table);
  latch_open(&shared->latch);
  cutoffs_return(context, old);
}

Cutoffs *cutoffs_borrow(SharedCutoffs *shared) {
  if (!shared->table) return NULL;
  latch_close(&shared->latch);
  Cutoffs *table = shared->table;
  if (table && table->tried > SIZE_OR_TINY(1 << 17, 50) && table->dropped < table->tried / 4)
    table = NULL;
  if (table) table->users++;
  latch_open(&shared->latch);
  return table;
}

void cutoffs_return(Context *context, Cutoffs *table) {
  if (!table || --table->users) return;
  buffer_free(context, &table->rows);
  release(context, table);
}

/* A cutoff of the same key, and below this word, is less than the word's order away from it. */
ALWAYS_INLINE bool is_past_direct_cutoff(const CutoffBin *bin, uint64_t word, uint64_t order) {
  uint64_t nearest = UINT64_MAX;
#pragma GCC unroll 4
  for (size_t i = 0; i < BIN_WORDS; i++) {
    uint64_t distance = word - 1 - bin->words[i];
    nearest = distance < nearest ? distance : nearest;
  }
  return nearest < order;
}

/* Moves those that pass to the front, and returns their end. While a tuple is looked at, the bin of
 * a later one is fetched. */
ALWAYS_INLINE uint64_t *pass_directly(const Cutoffs *table, uint64_t *tuples, size_t tuple_count,
                                      size_t word_count) {
  enum { AHEAD = 32 };
  size_t top = word_count - 1, bin_count = table->bin_count;
  uint64_t key_mask = table->scheme->key_mask[top], sort_mask = table->scheme->sort_mask[top];
  uint64_t seed = table->seed, *end = tuples;
  CutoffBin *all_bins = table->bins;
  const CutoffBin *bins[AHEAD];
  for (size_t i = 0; i < tuple_count + AHEAD; i++) {
    if (LIKELY(i >= AHEAD)) {
      uint64_t tuple[TUPLE_WORDS_MAX];
      copy_tuple(tuple, tuples + (i - AHEAD) * word_count, word_count);
      copy_tuple(end, tuple, word_count);
      uint64_t word = tuple[top] & sort_mask;
      end += word_count * !is_past_direct_cutoff(bins[i % AHEAD], word, word & ~key_mask);
    }
    if (LIKELY(i < tuple_count)) {
      uint64_t hash = hash_word(tuples[i * word_count + top] & key_mask, seed);
      prefetch(bins[i % AHEAD] = bin_of(all_bins, bin_count, hash));
    }
  }
  return end;
}

VECTORISED(uint64_t *, pass_tuples_directly,
           (const Cutoffs *table, uint64_t *tuples, size_t tuple_count),
           (table, tuples, tuple_count)) {
  return WITH_WORD_COUNT(table->scheme, pass_directly, table, tuples, tuple_count);
}

/* The row that the bin has for this hash. If it has none, any row will do, as keys are compared. */
ALWAYS_INLINE const uint8_t *cutoff_row(const Cutoffs *table, uint64_t hash) {
  const CutoffBin *bin = bin_of(table->bins, table->bin_count, hash);
  uint64_t found = 0;
#pragma GCC unroll 4
  for (size_t i = BIN_WORDS; i--;) {
    uint64_t place = bin->words[i] ^ hash << 32;
    found = place < UINT32_MAX ? place : found;
  }
  return table->rows.bytes + found;
}

ALWAYS_INLINE bool is_past_cutoff_row(const Cutoffs *table, const void *row, const void *cutoff) {
  const TupleScheme *scheme = table->scheme;
  if (scheme)
    return (int)tuples_agree(row, cutoff, scheme->key_mask, scheme->word_count) &
           tuple_follows(row, cutoff, scheme->sort_mask, !table->keeps_ties, scheme->word_count);
  const uint8_t *key = record_sort_key(row), *cutoff_key = record_sort_key(cutoff);
  size_t size = record_sort_size(row), same = shared_prefix(key, cutoff_key, size);
  bool follows = same == size ? !table->keeps_ties : key[same] > cutoff_key[same];
  return (same >= record_key_size(row)) & follows;
}

/* Looks at some rows from `*next` on, and lists those that pass. Returns how many do. */
VECTORISED(size_t, pass_by_rows,
           (const Cutoffs *table, const uint8_t **next, const uint8_t *end, const uint8_t **rows),
           (table, next, end, rows)) {
  uint64_t hashes[CANDIDATES_MAX];
  const uint8_t *cutoffs[CANDIDATES_MAX], *row = *next;
  size_t total = 0, passed_count = 0;
  for (; total < CANDIDATES_MAX && row < end; total++, row += row_size_in(table->scheme, row)) {
    rows[total] = row;
    hashes[total] = hash_of_key(table, row);
    prefetch(bin_of(table->bins, table->bin_count, hashes[total]));
  }
  *next = row;
  for (size_t i = 0; i < total; i++) prefetch(cutoffs[i] = cutoff_row(table, hashes[i]));
  for (size_t i = 0; i < total; i++) {
    rows[passed_count] = rows[i];
    passed_count += !is_past_cutoff_row(table, rows[i], cutoffs[i]);
  }
  return passed_count;
}

static void count_trial(Cutoffs *table, size_t tried, size_t passed) {
  table->tried += tried;
  table->dropped += tried - passed;
}

void cut_off_tuples(Cutoffs *table, const TupleScheme *scheme, Buffer *tuples) {
  if (scheme != table->scheme) return;
  size_t size = tuple_size(scheme), tuple_count = tuples->size / size;
  uint8_t *end = tuples->bytes;
  if (has_direct_cutoffs(scheme)) {
    end = (uint8_t *)pass_tuples_directly(table, ITEMS(*tuples, uint64_t), tuple_count);
  } else {
    for (const uint8_t *next = tuples->bytes, *rows[CANDIDATES_MAX]; next < buffer_end(tuples);) {
      size_t passed_count = pass_by_rows(table, &next, buffer_end(tuples), rows);
      for (size_t i = 0; i < passed_count; i++, end += size) memmove(end, rows[i], size);
    }
  }
  buffer_end_at(tuples, end);
  count_trial(table, tuple_count, tuples->size / size);
}

Records *cut_off_records(Context *context, Cutoffs *table, Records *records, Records *passed) {
  if (table->scheme) return records;
  records_clear(passed);
  const uint8_t *next = records->bytes.bytes, *end = buffer_end(&records->bytes),
                *rows[CANDIDATES_MAX];
  while (next < end) {
    size_t passed_count = pass_by_rows(table, &next, end, rows);
    for (size_t i = 0; i < passed_count; i++)
      if (!records_append(context, passed, rows[i])) return NULL;
  }
  count_trial(table, records->count, passed->count);
  return passed;
}
