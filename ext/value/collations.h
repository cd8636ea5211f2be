/* secsort's own collations as comparisons of two texts, for SQL's COLLATE. They agree with the byte
 * keys that the engine sorts. Indexes depend on them, so these orders never change. */
#ifndef SECSORT_VALUE_COLLATIONS_H
#define SECSORT_VALUE_COLLATIONS_H

#include "base/text.h"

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

#endif
