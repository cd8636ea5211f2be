/* What a job makes of each sorted group. */
#pragma once

#include "value/position.h"

typedef enum { FORMAT_LIST, FORMAT_PLAIN, FORMAT_JSON } Format;
typedef enum { DISTINCT_NO, DISTINCT_ALL, DISTINCT_ADJACENT } Distinct;

typedef enum {
  COLUMN_KEY,
  COLUMN_CELL,
  COLUMN_NUMBER, /* a result that is a number, even as TEXT, if it is plainly spelled */
  COLUMN_LIST
} ColumnKind;

typedef struct {
  Format format;
  bool exact_reals; /* in JSON, as json_append_exactly writes them */
  const char *separator;
  uint64_t limit; /* UINT64_MAX for none */
  bool ties;      /* items that tie with the last within the limit are kept too */
  Distinct distinct;
  bool keep_nulls; /* always so with `rows`, and unless there is just one value column */
  bool gap;        /* a group ends where the first order term moves by more than `widest_gap` */
  Position widest_gap;
  bool gap_is_time;  /* it was given with a unit, as 30m is */
  Notation notation; /* for `gap`, if that term is not in `auto` order */
  bool rows;
  const struct Reduction *reduction; /* NULL unless there are reducers: see reduction.h */
} Listing;

/* The most items that a list can have. */
static inline uint64_t most_items(const Listing *listing) {
  return listing->ties ? UINT64_MAX : listing->limit;
}

/* The last bit stands for all later values too. */
static inline uint64_t value_bit(size_t value) { return (uint64_t)1 << lesser(value, 63); }

/* `used_values` has the bit of each value that someone reads. */
static inline bool value_is_used(uint64_t used_values, size_t value) {
  return used_values & value_bit(value);
}
