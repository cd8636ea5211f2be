/* What a job sorts by, and which columns it keeps. */
#pragma once

#include "record/partition.h"

typedef enum {
  COLLATE_BINARY,
  COLLATE_AUTO, /* numbers, then times, then other text: see value/value.h */
  COLLATE_NUMERIC,
  COLLATE_NATURAL,
  COLLATE_NATURAL_NOCASE,
  COLLATE_NOCASE, /* these two are SQLite's, once the host is known not to have replaced them */
  COLLATE_RTRIM,
  /* Any that only the host knows, and BINARY in a UTF-16 database. */
  COLLATE_HOST
} Collation;

/* Whether text that spells a number sorts among the stored numbers. */
static inline bool collates_numbers(Collation collation) {
  return collation == COLLATE_AUTO || collation == COLLATE_NUMERIC;
}

typedef struct {
  uint32_t column; /* of the batch */
  Collation collation;
  const char *host_name; /* for the last three */
  bool named;            /* the user chose the collation, so `distinct` follows it */
  bool descending;
  bool nulls_last; /* in the result, whatever the direction */
} Term;

typedef struct {
  size_t width; /* columns of the batch */
  const Term *keys, *orders;
  size_t key_count, order_count;
  const uint32_t *values; /* columns of the batch */
  size_t value_count;
  const uint32_t *arguments; /* columns that reducers fold after the sort */
  size_t argument_count;
  Partitioning partitioning;
  bool has_states; /* the sort's batches have one more column, of saved states: see states.h */
  size_t state_word_count; /* the columns after that one */
} Shape;

/* The columns that the sort gets. Any stand-ins from the ranker follow them. */
static inline size_t shape_sorted_width(const Shape *shape) {
  return shape->width + shape->has_states + shape->state_word_count;
}

static inline size_t shape_term_count(const Shape *shape) {
  return shape->key_count + shape->order_count;
}

/* The keys come first, then the orders. */
static inline const Term *shape_term(const Shape *shape, size_t index) {
  return index < shape->key_count ? &shape->keys[index] : &shape->orders[index - shape->key_count];
}

static inline bool shape_needs_host(const Shape *shape) {
  for (size_t i = 0; i < shape_term_count(shape); i++)
    if (shape_term(shape, i)->collation == COLLATE_HOST) return true;
  return false;
}
