/* Counts and exact sums: count, sum, avg and stddev.
 *
 * A sum starts narrow, as one word of units at the scale of its most precise term: 1.5 + 2.25 is
 * 375 hundredths. Most stay so. One that overflows, or meets a REAL or a very long number, becomes
 * wide: it moves to the heap, where terms are added in two words while they fit, and otherwise to a
 * number of any size. */
#include "reduce/fold/exact.h"
#include "reduce/fold/result.h"

#include <math.h>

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
  buffer_end_at(bytes, save_word(buffer_end(bytes), *(uint64_t *)state_of(accumulator, group)));
  return true;
}

static const uint8_t *merge_count(Accumulator *accumulator, size_t group, const uint8_t *saved) {
  uint64_t more;
  saved = load_word(saved, &more);
  *(uint64_t *)state_of(accumulator, group) += more;
  return saved;
}

const AccumulatorKind counts_of_rows = {sizeof(uint64_t), true,        fold_row_counts,
                                        save_count,       merge_count, 0};
const AccumulatorKind counts_of_cells = {sizeof(uint64_t), true,        fold_cell_counts,
                                         save_count,       merge_count, 0};

bool finish_count(const Outcome *outcome) {
  return give_integer(outcome, *(int64_t *)state_of(outcome->accumulators[0], outcome->group));
}

typedef struct {
  int64_t units;  /* or, if it is wide, the offset of its WideSum */
  uint64_t tally; /* the count of terms, above the scale or SUM_IS_WIDE */
} Sum;

enum { SUM_IS_WIDE = 31, ONE_TERM = 32 };

/* What the terms of a wide sum have among them. */
enum { SAW_REAL = 1, SAW_INFINITY = 2, SAW_MINUS_INFINITY = 4 };

/* Its value is `near` plus the Exact at `far`, if there is one. */
typedef struct {
  Scaled near;
  size_t far;
  uint32_t far_capacity; /* bytes; 0 if there is none */
  uint32_t seen;
} WideSum;

static unsigned sum_scale(const Sum *sum) { return sum->tally % ONE_TERM; }
static uint64_t sum_term_count(const Sum *sum) { return sum->tally / ONE_TERM; }

static WideSum *wide_sum(const Accumulator *accumulator, const Sum *sum) {
  return (WideSum *)(void *)(accumulator->heap.bytes + sum->units);
}

static Scaled scaled_units(int64_t units, unsigned scale) {
  return (Scaled){units, -(int32_t)scale, -(int32_t)scale};
}

static bool widen_sum(Accumulator *accumulator, Sum *sum) {
  if (sum_scale(sum) == SUM_IS_WIDE) return true;
  size_t offset;
  if (!accumulator_allocate(accumulator, sizeof(WideSum), &offset)) return false;
  Scaled near = scaled_units(sum->units, sum_scale(sum));
  *sum = (Sum){(int64_t)offset, sum->tally | SUM_IS_WIDE};
  *wide_sum(accumulator, sum) = (WideSum){.near = near};
  return true;
}

/* It uses `term` as scratch. */
static bool add_exact_term(Accumulator *accumulator, Sum *sum, Exact *term) {
  if (!widen_sum(accumulator, sum)) return false;
  WideSum wide = *wide_sum(accumulator, sum);
  if (wide.far_capacity) {
    Exact earlier;
    exact_load(&earlier, accumulator->heap.bytes + wide.far);
    exact_add(term, &earlier);
  }
  if (exact_size(term) > wide.far_capacity) {
    wide.far_capacity = 2 * (uint32_t)exact_size(term);
    if (!accumulator_allocate(accumulator, wide.far_capacity, &wide.far)) return false;
    *wide_sum(accumulator, sum) = wide;
  }
  memcpy(accumulator->heap.bytes + wide.far, term, exact_size(term));
  return true;
}

static bool add_scaled_term(Accumulator *accumulator, Sum *sum, Scaled term) {
  if (!widen_sum(accumulator, sum)) return false;
  Scaled *near = &wide_sum(accumulator, sum)->near;
  if (scaled_add(near, term)) return true;
  Exact full;
  exact_set(&full, *near);
  *near = term;
  return add_exact_term(accumulator, sum, &full);
}

/* These two leave the sum unchanged and return false unless it is narrow and stays so. */
ALWAYS_INLINE bool add_at_own_scale(Sum *sum, int64_t units) {
  int64_t total;
  if (__builtin_add_overflow(sum->units, units, &total)) return false;
  sum->units = total;
  return true;
}

ALWAYS_INLINE bool add_narrow_term(Sum *sum, int64_t units, unsigned scale) {
  unsigned present = sum_scale(sum);
  if (LIKELY(scale == present)) return add_at_own_scale(sum, units);
  if (present == SUM_IS_WIDE) return false;
  int64_t scaled;
  if (scale < present)
    return !__builtin_mul_overflow(units, (int64_t)powers_of_ten[present - scale], &scaled) &&
           add_at_own_scale(sum, scaled);
  if (__builtin_mul_overflow(sum->units, (int64_t)powers_of_ten[scale - present], &scaled) ||
      __builtin_add_overflow(scaled, units, &scaled))
    return false;
  *sum = (Sum){scaled, sum->tally + scale - present};
  return true;
}

static bool note_terms_seen(Accumulator *accumulator, Sum *sum, uint32_t seen) {
  if (!widen_sum(accumulator, sum)) return false;
  wide_sum(accumulator, sum)->seen |= seen;
  return true;
}

static bool add_long_decimal(Accumulator *accumulator, Sum *sum, const Value *value, bool squared) {
  Decimal decimal;
  Exact term, square;
  decimal_parse(value->digits, value_size(value), &decimal);
  exact_set_decimal(&term, &decimal);
  if (squared) exact_multiply(&square, &term, &term);
  return add_exact_term(accumulator, sum, squared ? &square : &term);
}

static bool add_any_row(Accumulator *accumulator, Sum *sum, const Column *column, size_t row,
                        bool squared) {
  if (!holds_operand(accumulator, column, row)) return true;
  const Value *value = &column->values[row];
  sum->tally += ONE_TERM;
  if (value_type(value) == VALUE_DECIMAL) return add_long_decimal(accumulator, sum, value, squared);
  if (value_type(value) == VALUE_REAL) {
    if (isinf(value->real))
      return note_terms_seen(accumulator, sum, value->real > 0 ? SAW_INFINITY : SAW_MINUS_INFINITY);
    if (!note_terms_seen(accumulator, sum, SAW_REAL)) return false;
  }
  Scaled term = scaled_of(value);
  if (squared) term = (Scaled){term.units * term.units, 2 * term.twos, 2 * term.fives};
  return add_scaled_term(accumulator, sum, term);
}

static bool fold_sums(Accumulator *accumulator, const uint32_t *groups, const Column *column,
                      size_t row_count) {
  States states = accumulator->states;
  const Value *values = column->values;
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

/* Squares soon outgrow one word, so their state has two. It holds those of the VALUE_FIXED terms
 * that are at one scale, while they fit, and a Sum takes all others. */
typedef struct {
  Sum rest;
  uint64_t low, high; /* of an Int128, which a state is not aligned for */
  uint64_t detail;    /* of the terms */
} Squares;

static Scaled usual_squares(const Squares *squares) {
  int32_t power = -2 * (int32_t)value_scale(&(Value){.detail = squares->detail});
  return (Scaled){(Int128)squares->high << 64 | squares->low, power, power};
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

/* Returns what its terms have among them. */
static uint32_t total_of(const Accumulator *accumulator, const Sum *sum, Exact *total) {
  if (sum_scale(sum) != SUM_IS_WIDE) {
    exact_set(total, scaled_units(sum->units, sum_scale(sum)));
    return 0;
  }
  const WideSum *wide = wide_sum(accumulator, sum);
  exact_set(total, wide->near);
  if (wide->far_capacity) {
    Exact far;
    exact_load(&far, accumulator->heap.bytes + wide->far);
    exact_add(total, &far);
  }
  return wide->seen;
}

static bool save_wide_sum(Accumulator *accumulator, const Sum *sum, Buffer *bytes) {
  Exact total;
  buffer_end_at(bytes, save_word(buffer_end(bytes), total_of(accumulator, sum, &total)));
  return buffer_append(accumulator->context, bytes, &total, exact_size(&total));
}

static bool save_sum(Accumulator *accumulator, size_t group, Buffer *bytes) {
  const Sum *sum = state_of(accumulator, group);
  if (!buffer_reserve(accumulator->context, bytes, 2 * SAVED_WORD_MAX)) return false;
  buffer_end_at(bytes, save_word(buffer_end(bytes), sum->tally));
  if (sum_scale(sum) == SUM_IS_WIDE) return save_wide_sum(accumulator, sum, bytes);
  buffer_end_at(bytes, save_signed(buffer_end(bytes), sum->units));
  return true;
}

static const uint8_t *merge_wide_sum(Accumulator *accumulator, Sum *sum, const uint8_t *saved) {
  uint64_t seen;
  Exact term;
  saved = exact_load(&term, load_word(saved, &seen));
  if (!note_terms_seen(accumulator, sum, (uint32_t)seen)) return NULL;
  return add_exact_term(accumulator, sum, &term) ? saved : NULL;
}

static const uint8_t *merge_sum(Accumulator *accumulator, size_t group, const uint8_t *saved) {
  Sum *sum = state_of(accumulator, group), more;
  saved = load_word(saved, &more.tally);
  sum->tally += sum_term_count(&more) * ONE_TERM;
  if (sum_scale(&more) == SUM_IS_WIDE) return merge_wide_sum(accumulator, sum, saved);
  saved = load_signed(saved, &more.units);
  if (add_narrow_term(sum, more.units, sum_scale(&more))) return saved;
  Scaled term = scaled_units(more.units, sum_scale(&more));
  return add_scaled_term(accumulator, sum, term) ? saved : NULL;
}

static bool save_squares(Accumulator *accumulator, size_t group, Buffer *bytes) {
  const Squares *squares = state_of(accumulator, group);
  if (!buffer_reserve(accumulator->context, bytes, 3 * SAVED_WORD_MAX)) return false;
  uint8_t *end = save_word(buffer_end(bytes), squares->low);
  end = save_word(end, squares->high);
  buffer_end_at(bytes, save_word(end, squares->detail));
  return save_sum(accumulator, group, bytes);
}

static const uint8_t *merge_squares(Accumulator *accumulator, size_t group, const uint8_t *saved) {
  Squares *squares = state_of(accumulator, group), more;
  saved = load_word(saved, &more.low);
  saved = load_word(saved, &more.high);
  saved = load_word(saved, &more.detail);
  Scaled term = usual_squares(&more);
  if (!add_usual_square(squares, term.units, more.detail) &&
      !add_scaled_term(accumulator, &squares->rest, term))
    return NULL;
  return merge_sum(accumulator, group, saved);
}

const AccumulatorKind sums_of_numbers = {sizeof(Sum), true, fold_sums, save_sum, merge_sum, 0};
const AccumulatorKind sums_of_squares = {sizeof(Squares), true,          fold_squares,
                                         save_squares,    merge_squares, 0};

static bool saw_infinity(uint32_t seen) { return seen & (SAW_INFINITY | SAW_MINUS_INFINITY); }

/* It uses `total` as scratch. */
static double real_quotient(Exact *total, uint32_t seen, uint64_t divisor) {
  if (!saw_infinity(seen)) return exact_quotient(total, divisor);
  if (!(seen & SAW_MINUS_INFINITY)) return INFINITY;
  return seen & SAW_INFINITY ? NAN : -INFINITY;
}

/* Whether a sum became wide depends on the order of its terms, so one that fits a word after all
 * must come out just as if it had stayed narrow. */
static bool finish_wide_sum(const Accumulator *accumulator, const Sum *sum,
                            const Outcome *outcome) {
  Exact total;
  uint32_t seen = total_of(accumulator, sum, &total);
  if (seen) return give_real(outcome, real_quotient(&total, seen, 1));
  uint8_t room[EXACT_TEXT_MAX];
  Cell text = exact_text(&total, room);
  Value value = plain_number_value(&text);
  if (value_type(&value) == VALUE_FIXED) return give_fixed(outcome, value);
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
  unsigned scale = sum_scale(sum);
  if (scale == SUM_IS_WIDE) return finish_wide_sum(accumulator, sum, outcome);
  int64_t units = sum->units;
  for (; scale && units % 10 == 0; scale--) units /= 10;
  return give_fixed(outcome, fixed_value(units, scale));
}

bool finish_average(const Outcome *outcome) {
  const Accumulator *accumulator = outcome->accumulators[0];
  const Sum *sum = state_of(accumulator, outcome->group);
  uint64_t term_count = sum_term_count(sum);
  if (!term_count) return true;
  if (sum_scale(sum) != SUM_IS_WIDE) {
    /* If doubles hold both sides exactly, one division rounds as exact_quotient would. */
    double units = (double)sum->units;
    double divisor = (double)term_count * (double)powers_of_ten[sum_scale(sum)];
    if (fabs(units) < 0x1p53 && divisor < 0x1p53) return give_real(outcome, units / divisor);
  }
  Exact total;
  uint32_t seen = total_of(accumulator, sum, &total);
  return give_real(outcome, real_quotient(&total, seen, term_count));
}

/* The variance is (n Σx² − (Σx)²) / n(n − 1). Without rounding, the subtraction loses nothing. */
bool finish_deviation(const Outcome *outcome) {
  const Accumulator *sums = outcome->accumulators[0];
  const Accumulator *squares = outcome->accumulators[1];
  const Sum *sum = state_of(sums, outcome->group);
  uint64_t term_count = sum_term_count(sum);
  Exact total, square_of_total, factor, spread;
  if (term_count < 2 || saw_infinity(total_of(sums, sum, &total))) return true;
  exact_multiply(&square_of_total, &total, &total);
  square_of_total.negative = true;
  const Squares *state = state_of(squares, outcome->group);
  total_of(squares, &state->rest, &total);
  exact_set(&factor, usual_squares(state));
  exact_add(&total, &factor);
  exact_set(&factor, (Scaled){.units = term_count});
  exact_multiply(&spread, &total, &factor);
  exact_add(&spread, &square_of_total);
  return give_real(outcome, exact_root_of_quotient(&spread, term_count, term_count - 1));
}
