/* Orders of text. secsort's own are comparisons here, for SQL's COLLATE, and agree with the byte
 * keys that the engine sorts. Indexes depend on them, so they never change. Any other collation is
 * the host's, and is reached through a Collator. */
#pragma once

#include "base/text.h"
#include "value/cell.h"

/* Moves past a run of digits, and returns how many of them follow its leading zeros. */
static inline size_t take_digit_run(const uint8_t **at, const uint8_t *end) {
  while (*at < end && **at == '0') ++*at;
  const uint8_t *start = *at;
  while (*at < end && is_digit(**at)) ++*at;
  return (size_t)(*at - start);
}

int compare_numeric(const uint8_t *a, size_t a_size, const uint8_t *b, size_t b_size);
int compare_natural(const uint8_t *a, size_t a_size, const uint8_t *b, size_t b_size,
                    bool fold_case);

/* Options may leave "secsort_" off the names of those three. Any other name comes back as it is. */
const char *registered_collation_name(const char *name);

/* A set of texts for the host to put in the order of one of its collations. */
typedef struct {
  void *self;
  /* Gives each text once, with rising ids. False at the end, or when the context has failed. */
  bool (*next)(void *self, uint64_t *id, Cell *text);
  /* Takes them back in order, equal ones by rising id. `tied`: equal to the one before. */
  bool (*accept)(void *self, uint64_t id, const Cell *text, bool tied);
} TextsToRank;

/* `host` is the Host's `self`. Only the caller's thread calls these, and false means that the
 * context has failed. `order` is -1, 0 or 1. */
typedef struct Collator {
  bool (*compare)(void *host, const char *collation, const Cell *a, const Cell *b, int *order);
  bool (*rank)(void *host, const char *collation, const TextsToRank *texts);
} Collator;
