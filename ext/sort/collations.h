/* secsort's own collations as comparisons of two texts, for SQL's COLLATE. They agree with the byte
 * keys that the engine sorts. Indexes depend on them, so these orders never change. */
#ifndef SECSORT_SORT_COLLATIONS_H
#define SECSORT_SORT_COLLATIONS_H

#include "base/bytes.h"

int compare_numeric(const uint8_t *a, size_t a_size, const uint8_t *b, size_t b_size);
int compare_natural(const uint8_t *a, size_t a_size, const uint8_t *b, size_t b_size,
                    bool fold_case);

#endif
