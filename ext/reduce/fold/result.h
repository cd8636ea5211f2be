/* The last step of a reducer: one group's result, read off its accumulators. */
#pragma once

#include "reduce/fold/accumulator.h"
#include "reduce/list.h"
#include "value/dictionary.h"

/* What one thread's finishers share. Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  const ListStyle *list_style;
  /* Large groups are finished one at a time. They alone may sort, and put lists in this spool. */
  Spool *long_lists;

  Arena texts; /* results may borrow from this, or from an accumulator that is no collection */
  Buffer list;
  Dictionary seen;
} Workspace;

/* A number's text is written in words and vectors, which may go past its end. */
enum { NUMBER_TEXT_ROOM = 48 };

/* One result to be made. Its cell is NULL and its value empty to begin with. */
typedef struct {
  const Accumulator *accumulators[2];
  size_t group;
  double fraction; /* for a quantile */
  /* The items that a plain list has, or the most that one with DISTINCT may have. */
  uint64_t item_count;
  /* It only goes to a file. So a decimal number is its exact text and not the nearest REAL, and a
   * list that is too long for memory may be a SpooledList. */
  bool is_written;
  Workspace *workspace;
  Cell *cell;
  Value *value;
  uint8_t *text; /* NUMBER_TEXT_ROOM bytes, which last as long as the cell */
} Outcome;

typedef bool Finisher(const Outcome *outcome);

Finisher finish_count, finish_sum, finish_average, finish_deviation, finish_chosen;
Finisher finish_quantile, finish_distinct_count, finish_distinct_list, finish_list;

static inline bool give_integer(const Outcome *outcome, int64_t integer) {
  *outcome->cell = (Cell){.integer = integer, .type = CELL_INTEGER};
  *outcome->value = fixed_value(integer, 0);
  return true;
}

/* NaN is NULL, as in SQL. */
bool give_real(const Outcome *outcome, double real);

/* As text, it has as many decimal places as its scale. */
bool give_fixed(const Outcome *outcome, int64_t units, unsigned scale);

/* The number that text spells plainly, as JSON would: -12.50 or 1e-7, but not 007, +1 or $5. It is
 * a VALUE_FIXED just if give_fixed would spell it back. Any other text is a VALUE_TEXT. */
Value plain_number_value(const Cell *text);
