/* xxHash, compiled in from its header. */
#ifndef SECSORT_BASE_HASH_H
#define SECSORT_BASE_HASH_H

#include "base/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

ALWAYS_INLINE uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes, size, seed);
}

#endif
