/* If the combiner can take every accumulator, all fold early. Otherwise each row goes through the
 * sort, and brings an accumulator either its cell or a state made of that one row. */
#include "job/plan_folding.h"

#include "record/tuple.h"

static void *folding_array(const ReducerScope *reducers, size_t item_count, size_t item_size) {
  const ColumnScope *scope = reducers->scope;
  return arena_zeroed(scope->context, &scope->options->arena, (item_count + 1) * item_size);
}

/* Range parts weigh the rows, so they need them all. */
static bool can_combine(const ReducerScope *reducers, const Shape *shape) {
  for (size_t i = 0; i < ITEM_COUNT(reducers->accumulators, AccumulatorSpec); i++)
    if (!ITEMS(reducers->accumulators, AccumulatorSpec)[i].kind->combines) return false;
  return !shape->value_count && !shape->order_count &&
         shape->partitioning.partitioner != PARTITION_RANGE;
}

/* Values are known only before the sort. Of the kinds that need none, one that keeps whole cells is
 * late, as its state would be longer than the cell. So is the count of rows, which needs nothing.
 */
static bool folds_late(const ReducerScope *reducers, const Reduction *reduction, size_t index) {
  const AccumulatorKind *kind = ITEMS(reducers->accumulators, AccumulatorSpec)[index].kind;
  if (reduction->combines || ITEMS(reducers->needs_values, bool)[index]) return false;
  return kind == &counts_of_rows || !kind->combines;
}

static bool put_late_ones_first(const ReducerScope *reducers, Reduction *reduction) {
  size_t total = reduction->accumulator_count;
  AccumulatorSpec *specs = folding_array(reducers, total, sizeof *specs);
  uint32_t *places = folding_array(reducers, total, sizeof *places);
  ReducerCall *calls = folding_array(reducers, reduction->call_count, sizeof *calls);
  if (!specs || !places || !calls) return false;
  for (size_t i = 0; i < total; i++) reduction->late_count += folds_late(reducers, reduction, i);
  for (size_t i = 0, late = 0, early = reduction->late_count; i < total; i++) {
    places[i] = (uint32_t)(folds_late(reducers, reduction, i) ? late++ : early++);
    specs[places[i]] = ITEMS(reducers->accumulators, AccumulatorSpec)[i];
  }
  for (size_t i = 0; i < reduction->call_count; i++) {
    calls[i] = ITEMS(reducers->calls, ReducerCall)[i];
    for (size_t j = 0; calls[i].reducer != &plain_list && j < COUNT_OF(calls->accumulators); j++)
      calls[i].accumulators[j] = places[calls[i].accumulators[j]];
  }
  reduction->accumulators = specs;
  reduction->calls = calls;
  return true;
}

/* The first accumulator counts rows, and reads no column. */
static bool list_arguments(const ReducerScope *reducers, const Reduction *reduction, Shape *shape) {
  uint32_t *arguments = folding_array(reducers, reduction->late_count, sizeof *arguments);
  bool *is_listed = folding_array(reducers, shape->width, sizeof *is_listed);
  if (!arguments || !is_listed) return false;
  for (size_t i = 1; i < reduction->late_count; i++) {
    uint32_t column = reduction->accumulators[i].column;
    if (!is_listed[column]) arguments[shape->argument_count++] = column;
    is_listed[column] = true;
  }
  shape->arguments = arguments;
  return true;
}

/* 0 unless a group's early states are a few words, which a tuple may have room for. */
static size_t count_state_words(const Reduction *reduction, const Shape *shape) {
  size_t word_count = 0;
  for (size_t i = reduction->late_count; i < reduction->accumulator_count; i++) {
    if (reduction->accumulators[i].kind->weight) return 0;
    word_count += reduction->accumulators[i].kind->state_size / sizeof(uint64_t);
  }
  return shape->key_count + word_count < TUPLE_FIELDS_MAX ? word_count : 0;
}

bool plan_folding(const ReducerScope *reducers, Reduction *reduction, Shape *shape) {
  reduction->combines = can_combine(reducers, shape);
  if (!put_late_ones_first(reducers, reduction)) return false;
  shape->has_states = reduction->late_count < reduction->accumulator_count;
  shape->state_word_count = count_state_words(reduction, shape);
  return list_arguments(reducers, reduction, shape);
}
