/* Each tuple is moved in whole words, and the next one overwrites what ran past its end. */
#include "record/tuple_storage.h"

ALWAYS_INLINE uint8_t *store_each(uint8_t *restrict stored, const uint64_t *restrict tuples,
                                  size_t tuple_count, size_t unused, size_t word_count) {
#pragma GCC unroll 4
  for (size_t i = 0; i < tuple_count; i++, stored += 8 * word_count - unused)
    store_tuple(stored, tuples + i * word_count, unused, word_count);
  return stored;
}

VECTORISED(uint8_t *, store_all,
           (const TupleScheme *scheme, uint8_t *stored, const uint64_t *tuples, size_t tuple_count),
           (scheme, stored, tuples, tuple_count)) {
  return WITH_WORD_COUNT(scheme, store_each, stored, tuples, tuple_count, unused_bytes(scheme));
}

void store_tuples(const TupleScheme *scheme, uint8_t *stored, const uint64_t *tuples,
                  size_t tuple_count) {
  store_all(scheme, stored, tuples, tuple_count);
}

ALWAYS_INLINE uint64_t *load_each(uint64_t *restrict tuples, const uint8_t *restrict stored,
                                  size_t tuple_count, size_t unused, size_t word_count) {
#pragma GCC unroll 4
  for (size_t i = 0; i < tuple_count; i++, stored += 8 * word_count - unused)
    load_tuple(tuples + i * word_count, stored, unused, word_count);
  return tuples;
}

VECTORISED(uint64_t *, load_all,
           (const TupleScheme *scheme, uint64_t *tuples, const uint8_t *stored, size_t tuple_count),
           (scheme, tuples, stored, tuple_count)) {
  return WITH_WORD_COUNT(scheme, load_each, tuples, stored, tuple_count, unused_bytes(scheme));
}

void load_tuples(const TupleScheme *scheme, uint64_t *tuples, const uint8_t *stored,
                 size_t tuple_count) {
  load_all(scheme, tuples, stored, tuple_count);
}
