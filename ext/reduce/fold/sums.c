/* sum, avg and stddev, from exact sums of the numbers and of their squares. */
#include "reduce/fold/result.h"
#include "reduce/fold/sum.h"

#include <math.h>

static bool add_any_row(Accumulator *accumulator, Sum *sum, const Column *column, size_t row,
                        bool squared) {
  const Value *value = &column->values[row];
  if (value_type(value) != VALUE_REAL && !holds_operand(accumulator, column, row)) return true;
  sum->tally += ONE_TERM;
  return add_number(accumulator, sum, value, squared);
}

static void prefetch_wide_sums(const Accumulator *accumulator, const uint32_t *groups,
                               size_t row_count) {
  if (accumulator->heap.size < CACHED_STATES_MAX) return;
  for (size_t i = 0; i < row_count; i++)
    prefetch_sum(accumulator, state_of(accumulator, groups[i]));
}

static bool has_only_reals(const Column *column) {
  return !(column->value_types & ~(1U << VALUE_REAL | 1U << VALUE_EMPTY));
}

static bool fold_sums(Accumulator *accumulator, const uint32_t *groups, const Column *column,
                      size_t row_count) {
  States states = accumulator->states;
  const Value *values = column->values;
  prefetch_wide_sums(accumulator, groups, row_count);
  if (has_only_reals(column)) return add_real_rows(accumulator, groups, values, row_count, false);
  for (size_t i = 0; i < row_count; i++) {
    Sum *sum = state_at(states, groups[i]);
    const Value *value = &values[i];
    if (LIKELY(value_type(value) == VALUE_FIXED &&
               add_narrow_term(sum, value->units, value_scale(value))))
      sum->tally += ONE_TERM;
    else if (!add_any_row(accumulator, sum, column, i, false))
      return false;
  }
  return true;
}

static bool add_narrow_sum(void *state, const void *other) {
  Sum *sum = state;
  const Sum *more = other;
  if (!sum_is_narrow(more) || !add_narrow_term(sum, more->units, sum_form(more))) return false;
  sum->tally += sum_term_count(more) * ONE_TERM;
  return true;
}

/* Squares soon outgrow one word, so their state has two. It holds those of the VALUE_FIXED terms
 * that are at one scale, while they fit, and a Sum takes all others. */
typedef struct {
  Sum rest;
  uint64_t low, high; /* of an Int128, which a state is not aligned for */
  uint64_t detail;    /* of the terms */
} Squares;

static Scaled usual_squares(const Squares *squares) {
  unsigned scale = value_scale(&(Value){.detail = squares->detail});
  return scaled_units((Int128)squares->high << 64 | squares->low, 2 * scale);
}

/* False, with the state unchanged, unless it fits. The term is not negative. */
ALWAYS_INLINE bool add_usual_square(Squares *squares, Int128 term, uint64_t detail) {
  Int128 total = (Int128)squares->high << 64 | squares->low;
  if (UNLIKELY(detail != squares->detail) && total) return false;
  if (__builtin_add_overflow(total, term, &total)) return false;
  squares->low = (uint64_t)total;
  squares->high = (uint64_t)(total >> 64);
  squares->detail = detail;
  return true;
}

static bool fold_squares(Accumulator *accumulator, const uint32_t *groups, const Column *column,
                         size_t row_count) {
  States states = accumulator->states;
  const Value *values = column->values;
  prefetch_wide_sums(accumulator, groups, row_count);
  if (has_only_reals(column)) return add_real_rows(accumulator, groups, values, row_count, true);
  for (size_t i = 0; i < row_count; i++) {
    Squares *squares = state_at(states, groups[i]);
    Value value = values[i];
    if (LIKELY(value_type(&value) == VALUE_FIXED &&
               add_usual_square(squares, (Int128)value.units * value.units, value.detail)))
      continue;
    if (!add_any_row(accumulator, &squares->rest, column, i, true)) return false;
  }
  return true;
}

static bool save_squares(Accumulator *accumulator, size_t group, Buffer *bytes) {
  const Squares *squares = state_of(accumulator, group);
  if (!save_sum(accumulator, group, bytes)) return false;
  if (!buffer_reserve(accumulator->context, bytes, 3 * SAVED_WORD_MAX)) return false;
  uint8_t *end = save_signed(buffer_end(bytes), (int64_t)squares->low);
  end = save_signed(end, (int64_t)squares->high);
  buffer_end_at(bytes, save_signed(end, (int64_t)squares->detail));
  return true;
}

static const uint8_t *merge_squares(Accumulator *accumulator, size_t group, const uint8_t *saved) {
  Squares *squares = state_of(accumulator, group), more;
  saved = merge_sum(accumulator, group, saved);
  if (!saved) return NULL;
  saved = load_signed(saved, (int64_t *)&more.low);
  saved = load_signed(saved, (int64_t *)&more.high);
  saved = load_signed(saved, (int64_t *)&more.detail);
  Scaled term = usual_squares(&more);
  if (add_usual_square(squares, term.units, more.detail)) return saved;
  return add_scaled_term(accumulator, &squares->rest, term) ? saved : NULL;
}

const AccumulatorKind sums_of_numbers = {.state_size = sizeof(Sum),
                                         .combines = true,
                                         .reads = READS_VALUES,
                                         .fold = fold_sums,
                                         .save = save_sum,
                                         .merge = merge_sum,
                                         .add = add_narrow_sum};
const AccumulatorKind sums_of_squares = {.state_size = sizeof(Squares),
                                         .combines = true,
                                         .reads = READS_VALUES,
                                         .fold = fold_squares,
                                         .save = save_squares,
                                         .merge = merge_squares};

static bool saw_infinity(unsigned seen) { return seen & (SAW_INFINITY | SAW_MINUS_INFINITY); }

/* It uses `total` as scratch. */
static double real_quotient(Exact *total, unsigned seen, uint64_t divisor) {
  if (!saw_infinity(seen)) return exact_quotient(total, divisor);
  if (!(seen & SAW_MINUS_INFINITY)) return INFINITY;
  return seen & SAW_INFINITY ? NAN : -INFINITY;
}

/* Whether a sum became wide depends on the order of its terms, so one that fits a word after all
 * must come out just as if it had stayed narrow. */
/* $7.00 and $8.00 come to 15, which is shown so. But it must not then divide as an INTEGER does. */
static bool give_total(const Outcome *outcome, int64_t units, unsigned scale, bool has_point) {
  if (!give_fixed(outcome, units, scale)) return false;
  if (scale || !has_point) return true;
  int64_t tenths;
  *outcome->value = __builtin_mul_overflow(units, 10, &tenths) ? real_value((double)units)
                                                               : fixed_value(tenths, 1);
  return true;
}

static bool finish_wide_sum(const Accumulator *accumulator, const Sum *sum,
                            const Outcome *outcome) {
  Exact total;
  unsigned seen = sum_total(accumulator, sum, &total);
  if (seen & ~SAW_POINT) return give_real(outcome, real_quotient(&total, seen, 1));
  uint8_t room[EXACT_TEXT_MAX];
  Cell text = exact_text(&total, room);
  Value value = plain_number_value(&text);
  if (value_type(&value) == VALUE_FIXED)
    return give_total(outcome, value.units, value_scale(&value), seen & SAW_POINT);
  text.bytes = (uint8_t *)arena_string(accumulator->context, &outcome->workspace->texts, text.bytes,
                                       text.size);
  if (!text.bytes) return false;
  *outcome->value = decimal_value(text.bytes, text.size);
  *outcome->cell = outcome->is_written ? text : value_as_cell(outcome->value);
  return true;
}

bool finish_sum(const Outcome *outcome) {
  const Accumulator *accumulator = outcome->accumulators[0];
  const Sum *sum = state_of(accumulator, outcome->group);
  if (!sum_term_count(sum)) return true;
  unsigned scale = sum_form(sum);
  if (scale == SUM_IS_REAL) return give_real(outcome, sum->real + 0.0); /* never -0.0 */
  if (scale == SUM_IS_WIDE) return finish_wide_sum(accumulator, sum, outcome);
  int64_t units = sum->units;
  for (; scale && units % 10 == 0; scale--) units /= 10;
  return give_total(outcome, units, scale, sum_form(sum) > 0);
}

bool finish_average(const Outcome *outcome) {
  const Accumulator *accumulator = outcome->accumulators[0];
  const Sum *sum = state_of(accumulator, outcome->group);
  uint64_t term_count = sum_term_count(sum);
  if (!term_count) return true;
  if (sum_is_narrow(sum)) {
    /* If doubles hold both sides exactly, one division rounds as exact_quotient would. */
    double units = (double)sum->units;
    double divisor = (double)term_count * (double)powers_of_ten[sum_form(sum)];
    if (fabs(units) < 0x1p53 && divisor < 0x1p53) return give_real(outcome, units / divisor);
  }
  Exact total;
  unsigned seen = sum_total(accumulator, sum, &total);
  return give_real(outcome, real_quotient(&total, seen, term_count));
}

/* The variance is (n Σx² − (Σx)²) / n(n − 1). Without rounding, the subtraction loses nothing. */
bool finish_deviation(const Outcome *outcome) {
  const Accumulator *sums = outcome->accumulators[0];
  const Accumulator *squares = outcome->accumulators[1];
  const Sum *sum = state_of(sums, outcome->group);
  uint64_t term_count = sum_term_count(sum);
  Exact total, square_of_total, factor, spread;
  if (term_count < 2 || saw_infinity(sum_total(sums, sum, &total))) return true;
  exact_multiply(&square_of_total, &total, &total);
  square_of_total.negative = true;
  const Squares *state = state_of(squares, outcome->group);
  sum_total(squares, &state->rest, &total);
  exact_set(&factor, usual_squares(state));
  exact_add(&total, &factor);
  exact_set(&factor, (Scaled){.units = term_count});
  exact_multiply(&spread, &total, &factor);
  exact_add(&spread, &square_of_total);
  return give_real(outcome, exact_root_of_quotient(&spread, term_count, term_count - 1));
}
