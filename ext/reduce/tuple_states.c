/* Where keys seldom repeat, a group's first tuple is its only one. So the first states are copied
 * in a column at a time, and only the others are merged. */
#include "reduce/tuple_states.h"

/* Tuples, and the group of each. */
typedef struct {
  const TupleScheme *scheme;
  size_t count;
  uint32_t groups[TUPLE_STRIP];
  uint64_t words[TUPLE_STRIP * TUPLE_WORDS_MAX];
} GatheredTuples;

ALWAYS_INLINE void gather_first_rows(const GroupRows *rows, GatheredTuples *firsts,
                                     size_t word_count) {
  const uint64_t *tuples = rows->tuples;
  for (size_t i = 0, total = firsts->count, row = rows->first; i < total; row = rows->ends[i++])
    copy_tuple(firsts->words + i * word_count, tuples + row * word_count, word_count);
}

static bool take_first_states(const Shape *shape, Batch batch, Accumulators *folded) {
  for (size_t i = 0; i < shape->state_word_count; i++)
    accumulators_set_words(folded, i, batch.columns[shape->width + 1 + i].cells);
  const Cell *saved = batch.columns[shape->width].cells;
  for (size_t i = 0; i < batch.row_count; i++)
    if (UNLIKELY(saved[i].size) && !accumulators_merge(folded, i, saved[i].bytes)) return false;
  return true;
}

static bool merge_words(Accumulator *accumulator, size_t group, const int64_t *words,
                        size_t word_count) {
  uint8_t saved[TUPLE_FIELDS_MAX * SAVED_WORD_MAX + SLACK], *end = saved;
  for (size_t i = 0; i < word_count; i++) end = save_signed(end, words[i]);
  return accumulator->spec->kind->merge(accumulator, group, saved);
}

/* For the rows from `first` to before `end`, whose states are words. */
static bool add_state_words(const GatheredTuples *later, const Column *columns, size_t first,
                            size_t end, Accumulators *folded) {
  for (Accumulator *item = folded->items; item < folded->items + folded->count; item++) {
    const AccumulatorKind *kind = item->spec->kind;
    size_t word_count = kind->state_size / sizeof(int64_t);
    int64_t states[TUPLE_STRIP * TUPLE_FIELDS_MAX];
    for (size_t word = 0; word < word_count; word++, columns++)
      for (size_t row = first; row < end; row++)
        states[row * word_count + word] = columns->cells[row].integer;
    for (size_t row = first; row < end; row++) {
      const int64_t *words = states + row * word_count;
      if (kind->add && kind->add(state_of(item, later->groups[row]), words)) continue;
      if (!merge_words(item, later->groups[row], words, word_count)) return false;
    }
  }
  return true;
}

/* Leaves `later` empty, and the decoder's keys as they were. */
static bool merge_later_states(GatheredTuples *later, TupleDecoder *decoder, Accumulators *folded) {
  const TupleScheme *scheme = later->scheme;
  size_t width = scheme->codec->shape->width;
  const Column *saved = decoder->builder.columns + width;
  for (size_t i = 0; i < scheme->field_count; i++)
    if (scheme->fields[i].column >= width)
      decode_field(scheme, decoder, &scheme->fields[i], later->words, later->count);
  for (size_t first = 0, end; first < later->count; first = end + 1) {
    for (end = first; end < later->count && !saved->cells[end].size;) end++;
    if (!add_state_words(later, saved + 1, first, end, folded)) return false;
    if (end < later->count &&
        !accumulators_merge(folded, later->groups[end], saved->cells[end].bytes))
      return false;
  }
  later->count = 0;
  return true;
}

bool merge_tuple_states(const GroupRows *rows, TupleDecoder *decoder, Accumulators *folded) {
  const TupleScheme *scheme = rows->scheme;
  GatheredTuples gathered; /* its arrays are large, so it is not zeroed */
  gathered.scheme = scheme;
  gathered.count = folded->group_count;
  WITH_WORD_COUNT(scheme, gather_first_rows, rows, &gathered);
  Batch firsts = decode_tuples(scheme, decoder, gathered.words, gathered.count);
  if (!folded->count) return true;
  if (!take_first_states(scheme->codec->shape, firsts, folded)) return false;
  gathered.count = 0;
  for (uint32_t group = 0; group < folded->group_count; group++) {
    for (size_t row = group_start(rows, group) + 1; row < rows->ends[group]; row++) {
      copy_tuple(gathered.words + gathered.count * scheme->word_count,
                 rows->tuples + row * scheme->word_count, scheme->word_count);
      gathered.groups[gathered.count++] = group;
      if (gathered.count == TUPLE_STRIP && !merge_later_states(&gathered, decoder, folded))
        return false;
    }
  }
  return !gathered.count || merge_later_states(&gathered, decoder, folded);
}
