/* count() and count(x). */
#include "reduce/fold/result.h"

static bool fold_row_counts(Accumulator *accumulator, const uint32_t *groups, const Column *column,
                            size_t row_count) {
  (void)column;
  States states = accumulator->states;
  for (size_t i = 0; i < row_count; i++) ++*(uint64_t *)state_at(states, groups[i]);
  return true;
}

static bool fold_cell_counts(Accumulator *accumulator, const uint32_t *groups, const Column *column,
                             size_t row_count) {
  States states = accumulator->states;
  for (size_t i = 0; i < row_count; i++)
    *(uint64_t *)state_at(states, groups[i]) += !is_empty_cell(&column->cells[i]);
  return true;
}

static bool save_count(Accumulator *accumulator, size_t group, Buffer *bytes) {
  if (!buffer_reserve(accumulator->context, bytes, SAVED_WORD_MAX)) return false;
  buffer_end_at(bytes, save_signed(buffer_end(bytes), *(int64_t *)state_of(accumulator, group)));
  return true;
}

static const uint8_t *merge_count(Accumulator *accumulator, size_t group, const uint8_t *saved) {
  int64_t more;
  saved = load_signed(saved, &more);
  *(int64_t *)state_of(accumulator, group) += more;
  return saved;
}

static bool add_count(void *state, const void *more) {
  *(uint64_t *)state += *(const uint64_t *)more;
  return true;
}

const AccumulatorKind counts_of_rows = {.state_size = sizeof(uint64_t),
                                        .combines = true,
                                        .fold = fold_row_counts,
                                        .save = save_count,
                                        .merge = merge_count,
                                        .add = add_count};
const AccumulatorKind counts_of_cells = {.state_size = sizeof(uint64_t),
                                         .combines = true,
                                         .reads = READS_CELLS,
                                         .fold = fold_cell_counts,
                                         .save = save_count,
                                         .merge = merge_count,
                                         .add = add_count};

bool finish_count(const Outcome *outcome) {
  return give_integer(outcome, *(int64_t *)state_of(outcome->accumulators[0], outcome->group));
}
