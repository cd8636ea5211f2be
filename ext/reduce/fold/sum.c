/* A wide sum has three parts, which are added up only when it is saved or read. Decimal terms go to
 * a total of two words. A REAL goes to one of a few bins, by its power of two. Whatever does not
 * fit those goes to a number of any size, which is many times slower. */
#include "reduce/fold/sum.h"

#include "base/simd/vector.h"

#include <math.h>

enum { BIN_COUNT = 4, BIN_BITS = 64 };

typedef struct {
  Int128 bins[BIN_COUNT]; /* bin i counts units of 2^(lowest_twos + i × BIN_BITS) */
  int32_t lowest_twos;
  uint16_t seen;
  bool has_bins;
  uint32_t rest_capacity; /* bytes; 0 if there is no rest */
  size_t rest;            /* the offset of an Exact */
  Scaled decimals;
} WideSum;

static WideSum *wide_sum(const Accumulator *accumulator, const Sum *sum) {
  return (WideSum *)(void *)(accumulator->heap.bytes + sum->offset);
}

static Scaled bin_total(const WideSum *wide, size_t bin) {
  return (Scaled){wide->bins[bin], wide->lowest_twos + (int32_t)bin * BIN_BITS, 0};
}

/* False, with the sum unchanged, unless the term fits. Its units have 63 bits at most. The first
 * term sets the bins so that there is room on either side of it. */
ALWAYS_INLINE bool add_to_bins(WideSum *wide, Scaled term) {
  if (!term.units) return true;
  if (UNLIKELY(!wide->has_bins)) wide->lowest_twos = term.twos - BIN_COUNT * BIN_BITS / 2 + 24;
  wide->has_bins = true;
  uint32_t shift = (uint32_t)(term.twos - wide->lowest_twos);
  if (shift >= BIN_COUNT * BIN_BITS) return false;
  Int128 *bin = &wide->bins[shift / BIN_BITS], total;
  Int128 units = (Int128)(int64_t)term.units * (Int128)(UINT64_C(1) << shift % BIN_BITS);
  if (__builtin_add_overflow(*bin, units, &total)) return false;
  *bin = total;
  return true;
}

/* NULL on failure. It lasts until the heap next grows. */
static WideSum *widen_sum(Accumulator *accumulator, Sum *sum) {
  if (LIKELY(sum_form(sum) == SUM_IS_WIDE)) return wide_sum(accumulator, sum);
  Sum narrow = *sum;
  size_t offset;
  if (!accumulator_allocate(accumulator, sizeof(WideSum), &offset)) return NULL;
  *sum = (Sum){.offset = offset, .tally = sum->tally | SUM_IS_WIDE};
  WideSum *wide = wide_sum(accumulator, sum);
  *wide = (WideSum){.seen = sum_is_narrow(&narrow) ? 0 : SAW_REAL};
  if (sum_is_narrow(&narrow) && sum_form(&narrow)) wide->seen |= SAW_POINT;
  if (sum_is_narrow(&narrow))
    wide->decimals = scaled_units(narrow.units, sum_form(&narrow));
  else
    add_to_bins(wide, scaled_real(narrow.real));
  return wide;
}

/* It uses `term` as scratch. */
static bool add_exact_term(Accumulator *accumulator, Sum *sum, Exact *term) {
  const WideSum *wide = widen_sum(accumulator, sum);
  if (!wide) return false;
  size_t rest = wide->rest;
  if (wide->rest_capacity) {
    Exact earlier;
    exact_load(&earlier, accumulator->heap.bytes + rest);
    exact_add(term, &earlier);
  }
  if (exact_size(term) > wide->rest_capacity) {
    if (!accumulator_allocate(accumulator, 2 * exact_size(term), &rest)) return false;
    wide_sum(accumulator, sum)->rest = rest;
    wide_sum(accumulator, sum)->rest_capacity = 2 * (uint32_t)exact_size(term);
  }
  memcpy(accumulator->heap.bytes + rest, term, exact_size(term));
  return true;
}

static bool add_to_rest(Accumulator *accumulator, Sum *sum, Scaled term) {
  Exact exact;
  exact_set(&exact, term);
  return add_exact_term(accumulator, sum, &exact);
}

bool add_scaled_term(Accumulator *accumulator, Sum *sum, Scaled term) {
  WideSum *wide = widen_sum(accumulator, sum);
  if (!wide) return false;
  if (term.fives < 0) wide->seen |= SAW_POINT;
  if (scaled_add(&wide->decimals, term)) return true;
  Scaled full = wide->decimals;
  wide->decimals = term;
  return add_to_rest(accumulator, sum, full);
}

/* A term that is in range did not fit because its bin is full, so that is emptied. */
static bool add_past_bins(Accumulator *accumulator, Sum *sum, Scaled term) {
  WideSum *wide = wide_sum(accumulator, sum);
  size_t bin = (uint32_t)(term.twos - wide->lowest_twos) / BIN_BITS;
  if (bin >= BIN_COUNT) return add_to_rest(accumulator, sum, term);
  Scaled full = bin_total(wide, bin);
  wide->bins[bin] = 0;
  add_to_bins(wide, term);
  return add_to_rest(accumulator, sum, full);
}

ALWAYS_INLINE bool add_binary_term(Accumulator *accumulator, Sum *sum, Scaled term) {
  return add_to_bins(wide_sum(accumulator, sum), term) || add_past_bins(accumulator, sum, term);
}

/* A square has twice the bits, and is added in halves. */
ALWAYS_INLINE bool add_real(Accumulator *accumulator, Sum *sum, double real, bool squared) {
  if (UNLIKELY(!sum->units && sum_is_narrow(sum)) && !squared && isfinite(real)) {
    *sum = (Sum){.real = real, .tally = sum_term_count(sum) * ONE_TERM + SUM_IS_REAL};
    return true;
  }
  if (UNLIKELY(sum_form(sum) != SUM_IS_WIDE) && !widen_sum(accumulator, sum)) return false;
  WideSum *wide = wide_sum(accumulator, sum);
  if (UNLIKELY(isinf(real))) {
    wide->seen |= real > 0 ? SAW_INFINITY : SAW_MINUS_INFINITY;
    return true;
  }
  wide->seen |= SAW_REAL;
  Scaled term = scaled_real(real);
  if (!squared) return add_binary_term(accumulator, sum, term);
  Int128 square = (Int128)(int64_t)term.units * (int64_t)term.units;
  Scaled low = {square & ((INT64_C(1) << DOUBLE_BITS) - 1), 2 * term.twos, 0};
  Scaled high = {square >> DOUBLE_BITS, 2 * term.twos + DOUBLE_BITS, 0};
  return add_binary_term(accumulator, sum, high) && add_binary_term(accumulator, sum, low);
}

ALWAYS_INLINE bool add_real_rows_as(Accumulator *accumulator, const uint32_t *groups,
                                    const Value *values, size_t row_count, bool squared) {
  States states = accumulator->states;
  for (size_t i = 0; i < row_count; i++) {
    if (UNLIKELY(value_type(&values[i]) != VALUE_REAL)) continue;
    Sum *sum = state_at(states, groups[i]);
    sum->tally += ONE_TERM;
    if (!add_real(accumulator, sum, values[i].real, squared)) return false;
  }
  return true;
}

VECTORISED(bool, add_reals_or_squares,
           (Accumulator * accumulator, const uint32_t *groups, const Value *values,
            size_t row_count, bool squared),
           (accumulator, groups, values, row_count, squared)) {
  if (squared) return add_real_rows_as(accumulator, groups, values, row_count, true);
  return add_real_rows_as(accumulator, groups, values, row_count, false);
}

bool add_real_rows(Accumulator *accumulator, const uint32_t *groups, const Value *values,
                   size_t row_count, bool squared) {
  return add_reals_or_squares(accumulator, groups, values, row_count, squared);
}

static bool add_long_decimal(Accumulator *accumulator, Sum *sum, const Value *value, bool squared) {
  Decimal decimal;
  Exact term, square;
  decimal_parse(value->digits, value_size(value), &decimal);
  exact_set_decimal(&term, &decimal);
  if (squared) exact_multiply(&square, &term, &term);
  if (!add_exact_term(accumulator, sum, squared ? &square : &term)) return false;
  wide_sum(accumulator, sum)->seen |= SAW_POINT; /* as in other arithmetic, it is no INTEGER */
  return true;
}

bool add_number(Accumulator *accumulator, Sum *sum, const Value *number, bool squared) {
  if (value_type(number) == VALUE_REAL) return add_real(accumulator, sum, number->real, squared);
  if (value_type(number) == VALUE_DECIMAL)
    return add_long_decimal(accumulator, sum, number, squared);
  Int128 units = number->units;
  unsigned scale = value_scale(number);
  Scaled term = squared ? scaled_units(units * units, 2 * scale) : scaled_units(units, scale);
  return add_scaled_term(accumulator, sum, term);
}

unsigned sum_total(const Accumulator *accumulator, const Sum *sum, Exact *total) {
  if (sum_is_narrow(sum)) {
    exact_set(total, scaled_units(sum->units, sum_form(sum)));
    return 0;
  }
  if (sum_form(sum) == SUM_IS_REAL) {
    exact_set(total, scaled_real(sum->real));
    return SAW_REAL;
  }
  const WideSum *wide = wide_sum(accumulator, sum);
  Exact part;
  exact_set(total, wide->decimals);
  for (size_t bin = 0; bin < BIN_COUNT; bin++) {
    exact_set(&part, bin_total(wide, bin));
    exact_add(total, &part);
  }
  if (!wide->rest_capacity) return wide->seen;
  exact_load(&part, accumulator->heap.bytes + wide->rest);
  exact_add(total, &part);
  return wide->seen;
}

static bool save_wide_sum(Accumulator *accumulator, const Sum *sum, Buffer *bytes) {
  Exact total;
  buffer_end_at(bytes, save_word(buffer_end(bytes), sum_total(accumulator, sum, &total)));
  return buffer_append(accumulator->context, bytes, &total, exact_size(&total));
}

bool save_sum(Accumulator *accumulator, size_t group, Buffer *bytes) {
  const Sum *sum = state_of(accumulator, group);
  if (!buffer_reserve(accumulator->context, bytes, 2 * SAVED_WORD_MAX)) return false;
  buffer_end_at(bytes, save_signed(buffer_end(bytes), (int64_t)sum->tally));
  if (sum_form(sum) == SUM_IS_WIDE) return save_wide_sum(accumulator, sum, bytes);
  buffer_end_at(bytes, save_signed(buffer_end(bytes), sum->units));
  return true;
}

static const uint8_t *merge_wide_sum(Accumulator *accumulator, Sum *sum, const uint8_t *saved) {
  uint64_t seen;
  Exact term;
  saved = exact_load(&term, load_word(saved, &seen));
  if (!add_exact_term(accumulator, sum, &term)) return NULL;
  wide_sum(accumulator, sum)->seen |= (uint16_t)seen;
  return saved;
}

const uint8_t *merge_sum(Accumulator *accumulator, size_t group, const uint8_t *saved) {
  Sum *sum = state_of(accumulator, group), more;
  saved = load_signed(saved, (int64_t *)&more.tally);
  sum->tally += sum_term_count(&more) * ONE_TERM;
  if (sum_form(&more) == SUM_IS_WIDE) return merge_wide_sum(accumulator, sum, saved);
  saved = load_signed(saved, &more.units);
  if (sum_is_narrow(&more) && add_narrow_term(sum, more.units, sum_form(&more))) return saved;
  Value term =
      sum_is_narrow(&more) ? fixed_value(more.units, sum_form(&more)) : real_value(more.real);
  return add_number(accumulator, sum, &term, false) ? saved : NULL;
}
