/* A key hashes to one cache line, which has the cutoffs of up to four keys as one word each: the
 * first 64 bits of their order. The table outgrows the cache, so all the lines that some rows need
 * are prefetched before any is read. */
#include "sort/cutoffs.h"

#include "base/hash.h"

enum { LINE_KEYS = 4, CANDIDATES_MAX = 128 };

typedef struct {
  uint64_t fingerprints[LINE_KEYS]; /* a short key itself, or a long one's hash */
  uint64_t bounds[LINE_KEYS];       /* a row whose order word is greater is dropped */
} CutoffLine;

struct Cutoffs {
  _Atomic size_t users;
  _Atomic uint64_t tried, dropped; /* rows */
  const TupleScheme *scheme;
  Buffer rows;
  uint64_t seed;
  unsigned shift; /* from a hash to its line */
  CutoffLine *lines;
  uint32_t *offsets; /* in `rows`, for each key of each line: a hash has to be confirmed */
};

typedef struct {
  uint64_t fingerprint, order;
} Candidate;

/* A record's key of up to eight bytes ends in padding or the end of a term, and never in this. */
enum { HASHED_KEY = 0x55 };

ALWAYS_INLINE Candidate record_candidate(const uint8_t *record, uint64_t seed) {
  const uint8_t *key = record_sort_key(record);
  size_t size = record_key_size(record);
  return (Candidate){size <= 8 ? leading_word(key, size)
                               : hash_bytes(key, size, seed) << 8 | HASHED_KEY,
                     record_word_at(record, size)};
}

/* What is needed of a scheme, in a form that can live in registers. */
typedef struct {
  uint64_t key_mask[TUPLE_WORDS_MAX], order_mask, seed;
  size_t order_word; /* where the order starts */
  unsigned order_shift;
  bool is_hashed;
} TupleParts;

static TupleParts tuple_parts(const TupleScheme *scheme, uint64_t seed) {
  unsigned order_bits = (unsigned)lesser(scheme->sort_bits - scheme->key_bits, 64);
  TupleParts parts = {.order_mask = ~bit_mask(64 - order_bits),
                      .seed = seed,
                      .order_word = order_bits ? scheme->word_count - 1 - scheme->key_bits / 64 : 0,
                      .order_shift = scheme->key_bits % 64,
                      .is_hashed = scheme->key_bits > 64};
  copy_tuple(parts.key_mask, scheme->key_mask, TUPLE_WORDS_MAX);
  return parts;
}

ALWAYS_INLINE Candidate tuple_candidate(const uint64_t *tuple, const TupleParts *parts,
                                        size_t word_count) {
  uint64_t fingerprint = tuple[word_count - 1] & parts->key_mask[word_count - 1];
  for (size_t word = word_count - 1; parts->is_hashed && word--;)
    fingerprint = hash_word(fingerprint, parts->seed) ^ (tuple[word] & parts->key_mask[word]);
  size_t word = word_count > 1 ? parts->order_word : 0;
  uint64_t order = tuple[word] << parts->order_shift;
  if (word) order |= tuple[word - 1] >> 1 >> (63 - parts->order_shift);
  return (Candidate){fingerprint, order & parts->order_mask};
}

ALWAYS_INLINE CutoffLine *line_of(const Cutoffs *table, uint64_t fingerprint) {
  return &table->lines[hash_word(fingerprint, table->seed) >> table->shift];
}

/* The key's place in the line if it is there, and otherwise any. */
ALWAYS_INLINE size_t place_in_line(const CutoffLine *line, uint64_t fingerprint) {
  size_t place = line->fingerprints[3] == fingerprint ? 3 : 0;
  place = line->fingerprints[2] == fingerprint ? 2 : place;
  return line->fingerprints[1] == fingerprint ? 1 : place;
}

ALWAYS_INLINE bool is_past_cutoff(const CutoffLine *line, size_t place, Candidate candidate) {
  return (line->fingerprints[place] == candidate.fingerprint) &
         (candidate.order > line->bounds[place]);
}

ALWAYS_INLINE const void *cutoff_row(const Cutoffs *table, const CutoffLine *line, size_t place) {
  return table->rows.bytes + table->offsets[(size_t)(line - table->lines) * LINE_KEYS + place];
}

/* A row that ties with the cutoff came later and so loses, if the word is all of its order. */
static void add_cutoff(Cutoffs *table, Candidate cutoff, bool drops_ties, size_t offset) {
  CutoffLine *line = line_of(table, cutoff.fingerprint);
  for (size_t place = 0; place < LINE_KEYS; place++) {
    if (line->bounds[place] != UINT64_MAX) {
      if (line->fingerprints[place] == cutoff.fingerprint) return;
      continue;
    }
    line->fingerprints[place] = cutoff.fingerprint;
    line->bounds[place] = cutoff.order - (drops_ties && cutoff.order);
    table->offsets[(size_t)(line - table->lines) * LINE_KEYS + place] = (uint32_t)offset;
    return;
  }
}

static void add_cutoffs(Cutoffs *table, bool keeps_ties) {
  const TupleScheme *scheme = table->scheme;
  TupleParts parts = scheme ? tuple_parts(scheme, table->seed) : (TupleParts){0};
  for (size_t at = 0; at < table->rows.size;) {
    const void *row = table->rows.bytes + at;
    Candidate cutoff = scheme ? tuple_candidate(row, &parts, scheme->word_count)
                              : record_candidate(row, table->seed);
    bool is_whole =
        scheme ? scheme->sort_bits - scheme->key_bits <= 64 : record_order_size(row) <= 8;
    add_cutoff(table, cutoff, is_whole && !keeps_ties, at);
    at += scheme ? tuple_size(scheme) : record_size(row);
  }
}

enum { LINE_SIZE = sizeof(CutoffLine) + LINE_KEYS * sizeof(uint32_t) };

/* Capped so that filling a table never keeps an interrupt waiting. */
size_t cutoffs_most(const Context *context) {
  return SIZE_OR_TINY(lesser(side_share(context) / 4 / LINE_SIZE, 1 << 20), 20);
}

Cutoffs *cutoffs_new(Context *context, const TupleScheme *scheme, Buffer *rows, size_t row_count,
                     bool keeps_ties) {
  unsigned line_bits = bit_length(row_count * 2 / LINE_KEYS | 1);
  size_t line_count = (size_t)1 << line_bits;
  Cutoffs *table =
      row_count ? allocate(context, sizeof *table + CACHE_LINE + line_count * LINE_SIZE) : NULL;
  if (!table) {
    buffer_free(context, rows);
    return NULL;
  }
  uint8_t *lines = (uint8_t *)(table + 1);
  lines += -(uintptr_t)lines % CACHE_LINE;
  *table = (Cutoffs){.users = 1,
                     .scheme = scheme,
                     .rows = *rows,
                     .seed = os_random_seed(),
                     .shift = 64 - line_bits,
                     .lines = memset(lines, UINT8_MAX, line_count * sizeof(CutoffLine))};
  table->offsets = (uint32_t *)(table->lines + line_count);
  *rows = (Buffer){0};
  add_cutoffs(table, keeps_ties);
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

/* Returns the end of those that pass. */
ALWAYS_INLINE uint64_t *pass_tuples(const Cutoffs *table, uint64_t *tuples, size_t tuple_count,
                                    size_t word_count) {
  const TupleParts parts = tuple_parts(table->scheme, table->seed);
  const CutoffLine *lines[CANDIDATES_MAX];
  uint64_t *end = tuples;
  for (size_t total; tuple_count; tuple_count -= total) {
    total = lesser(tuple_count, CANDIDATES_MAX);
    for (size_t i = 0; i < total; i++) {
      lines[i] =
          line_of(table, tuple_candidate(tuples + i * word_count, &parts, word_count).fingerprint);
      __builtin_prefetch(lines[i]);
    }
    for (size_t i = 0; i < total; i++, tuples += word_count) {
      Candidate candidate = tuple_candidate(tuples, &parts, word_count);
      size_t place = place_in_line(lines[i], candidate.fingerprint);
      bool is_dropped = is_past_cutoff(lines[i], place, candidate);
      if (word_count > 1 && parts.is_hashed && is_dropped)
        is_dropped =
            tuples_agree(tuples, cutoff_row(table, lines[i], place), parts.key_mask, word_count);
      memmove(end, tuples, word_count * sizeof *end);
      end += word_count * !is_dropped;
    }
  }
  return end;
}

VECTORISED(uint64_t *, pass_tuples_of_scheme,
           (const Cutoffs *table, uint64_t *tuples, size_t tuple_count),
           (table, tuples, tuple_count)) {
  return WITH_WORD_COUNT(table->scheme, pass_tuples, table, tuples, tuple_count);
}

void cut_off_tuples(Cutoffs *table, const TupleScheme *scheme, Buffer *tuples) {
  if (scheme != table->scheme) return;
  size_t tuple_count = tuples->size / tuple_size(scheme);
  buffer_end_at(tuples,
                (uint8_t *)pass_tuples_of_scheme(table, ITEMS(*tuples, uint64_t), tuple_count));
  table->tried += tuple_count;
  table->dropped += tuple_count - tuples->size / tuple_size(scheme);
}

ALWAYS_INLINE bool record_is_cut_off(const Cutoffs *table, const CutoffLine *line,
                                     Candidate candidate, const uint8_t *record) {
  size_t place = place_in_line(line, candidate.fingerprint);
  bool is_past = is_past_cutoff(line, place, candidate);
  if (LIKELY((uint8_t)candidate.fingerprint != HASHED_KEY)) return is_past;
  return is_past && records_share_key(record, cutoff_row(table, line, place));
}

VECTORISED(bool, pass_records,
           (Context * context, const Cutoffs *table, const Records *records, Records *passed),
           (context, table, records, passed)) {
  Candidate candidates[CANDIDATES_MAX];
  const CutoffLine *lines[CANDIDATES_MAX];
  const uint8_t *starts[CANDIDATES_MAX];
  for (const uint8_t *at = records->bytes.bytes, *end = buffer_end(&records->bytes); at < end;) {
    size_t total = 0, passed_count = 0;
    for (; total < CANDIDATES_MAX && at < end; total++, at += record_size(at)) {
      starts[total] = at;
      candidates[total] = record_candidate(at, table->seed);
      lines[total] = line_of(table, candidates[total].fingerprint);
      __builtin_prefetch(lines[total]);
    }
    for (size_t i = 0; i < total; i++) {
      starts[passed_count] = starts[i];
      passed_count += !record_is_cut_off(table, lines[i], candidates[i], starts[i]);
    }
    for (size_t i = 0; i < passed_count; i++)
      if (!records_append(context, passed, starts[i])) return false;
  }
  return true;
}

Records *cut_off_records(Context *context, Cutoffs *table, Records *records, Records *passed) {
  if (table->scheme) return records;
  records_clear(passed);
  if (!pass_records(context, table, records, passed)) return NULL;
  table->tried += records->count;
  table->dropped += records->count - passed->count;
  return passed;
}
