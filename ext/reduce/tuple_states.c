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

ALWAYS_INLINE void gather_first_of_pieces(const SortTask *task, const Piece *pieces,
                                          GatheredTuples *firsts, size_t word_count) {
  const uint64_t *tuples = task_tuple(task, 0);
  for (size_t i = 0, total = firsts->count; i < total; i++)
    copy_tuple(firsts->words + i * word_count, tuples + pieces[i].first * word_count, word_count);
}

static bool take_first_states(const GatheredTuples *firsts, TupleDecoder *decoder,
                              Accumulators *folded) {
  const Shape *shape = firsts->scheme->codec->shape;
  Batch batch = decode_tuples(firsts->scheme, decoder, firsts->words, firsts->count);
  for (size_t i = 0; i < shape->state_word_count; i++)
    accumulators_set_words(folded, i, batch.columns[shape->width + 1 + i].cells);
  const Cell *saved = batch.columns[shape->width].cells;
  for (size_t i = 0; i < batch.row_count; i++)
    if (UNLIKELY(saved[i].size) && !accumulators_merge(folded, i, saved[i].bytes)) return false;
  return true;
}

/* Leaves `later` empty, and the decoder's keys as they were. */
static bool merge_later_states(GatheredTuples *later, TupleDecoder *decoder, Accumulators *folded) {
  const TupleScheme *scheme = later->scheme;
  const Shape *shape = scheme->codec->shape;
  const Column *columns = decoder->builder.columns;
  for (size_t i = 0; i < scheme->field_count; i++)
    if (scheme->fields[i].column >= shape->width)
      decode_field(scheme, decoder, &scheme->fields[i], later->words, later->count);
  for (size_t i = 0; i < later->count; i++) {
    uint8_t from_words[TUPLE_FIELDS_MAX * SAVED_WORD_MAX + SLACK];
    Cell saved = columns[shape->width].cells[i];
    save_state_words(from_words, shape, columns, i);
    if (!accumulators_merge(folded, later->groups[i], saved.size ? saved.bytes : from_words))
      return false;
  }
  later->count = 0;
  return true;
}

bool merge_tuple_states(const SortTask *task, const Piece *pieces, TupleDecoder *decoder,
                        Accumulators *folded) {
  const TupleScheme *scheme = task->scheme;
  GatheredTuples gathered; /* its arrays are large, so it is not zeroed */
  gathered.scheme = scheme;
  gathered.count = folded->group_count;
  if (!tuple_decoder_prepare(folded->items->context, decoder, scheme)) return false;
  WITH_WORD_COUNT(scheme, gather_first_of_pieces, task, pieces, &gathered);
  if (!take_first_states(&gathered, decoder, folded)) return false;
  gathered.count = 0;
  for (uint32_t group = 0; group < folded->group_count; group++) {
    for (size_t i = 1; i < pieces[group].count; i++) {
      copy_tuple(gathered.words + gathered.count * scheme->word_count,
                 task_tuple(task, pieces[group].first + i), scheme->word_count);
      gathered.groups[gathered.count++] = group;
      if (gathered.count == TUPLE_STRIP && !merge_later_states(&gathered, decoder, folded))
        return false;
    }
  }
  return !gathered.count || merge_later_states(&gathered, decoder, folded);
}
