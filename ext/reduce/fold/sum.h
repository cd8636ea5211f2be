/* One exact running total, in two words and perhaps some of an accumulator's heap.
 *
 * A sum starts narrow, as one word of units at the scale of its most precise term: 1.5 + 2.25 is
 * 375 hundredths. Most stay so. A lone REAL is kept as it is. Any other sum is wide: see sum.c. */
#pragma once

#include "reduce/fold/accumulator.h"
#include "reduce/fold/exact.h"

/* Zero-initialised is empty. */
typedef struct {
  uint64_t tally; /* the count of terms times ONE_TERM, plus the scale or one of these forms */
  union {
    int64_t units;
    double real;
    size_t offset; /* in the heap */
  };
} Sum;

enum { SUM_IS_REAL = 30, SUM_IS_WIDE, ONE_TERM };

static inline unsigned sum_form(const Sum *sum) { return sum->tally % ONE_TERM; }
static inline uint64_t sum_term_count(const Sum *sum) { return sum->tally / ONE_TERM; }
static inline bool sum_is_narrow(const Sum *sum) { return sum_form(sum) < SUM_IS_REAL; }

/* None of the functions that add counts the term. The first two leave the sum unchanged and return
 * false unless it is narrow and stays so. */
ALWAYS_INLINE bool add_at_own_scale(Sum *sum, int64_t units) {
  int64_t total;
  if (__builtin_add_overflow(sum->units, units, &total)) return false;
  sum->units = total;
  return true;
}

ALWAYS_INLINE bool add_narrow_term(Sum *sum, int64_t units, unsigned scale) {
  unsigned present = sum_form(sum);
  if (LIKELY(scale == present)) return add_at_own_scale(sum, units);
  if (!sum_is_narrow(sum)) return false;
  int64_t scaled;
  if (scale < present)
    return !__builtin_mul_overflow(units, (int64_t)powers_of_ten[present - scale], &scaled) &&
           add_at_own_scale(sum, scaled);
  if (__builtin_mul_overflow(sum->units, (int64_t)powers_of_ten[scale - present], &scaled) ||
      __builtin_add_overflow(scaled, units, &scaled))
    return false;
  sum->units = scaled;
  sum->tally += scale - present;
  return true;
}

bool add_scaled_term(Accumulator *accumulator, Sum *sum, Scaled term);

/* Adds a number of any type, or its square. */
bool add_number(Accumulator *accumulator, Sum *sum, const Value *number, bool squared);

/* Adds and counts those of the values that are REALs, in an accumulator whose states start with a
 * Sum. */
bool add_real_rows(Accumulator *accumulator, const uint32_t *groups, const Value *values,
                   size_t row_count, bool squared);

/* Starts to fetch what a wide sum has in the heap. */
static inline void prefetch_sum(const Accumulator *accumulator, const Sum *sum) {
  if (sum_form(sum) != SUM_IS_WIDE) return;
  prefetch(accumulator->heap.bytes + sum->offset);
  prefetch(accumulator->heap.bytes + sum->offset + CACHE_LINE);
}

/* What the terms of a sum have among them. Its total leaves out the infinite ones. */
enum { SAW_REAL = 1, SAW_INFINITY = 2, SAW_MINUS_INFINITY = 4, SAW_POINT = 8 };

/* Returns those bits. */
unsigned sum_total(const Accumulator *accumulator, const Sum *sum, Exact *total);

/* As in AccumulatorKind, for a state that starts with a Sum. */
bool save_sum(Accumulator *accumulator, size_t group, Buffer *bytes);
const uint8_t *merge_sum(Accumulator *accumulator, size_t group, const uint8_t *saved);
