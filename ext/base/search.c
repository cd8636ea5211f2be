/* Searches of memory. */
#include "base/search.h"

#include "base/simd/masks.h"

const uint8_t *find_last_byte(const uint8_t *bytes, size_t size, uint8_t byte) {
  for (; size >= MASK_BYTES; size -= MASK_BYTES) {
    uint64_t matches = match_mask_baseline(bytes + size - MASK_BYTES, byte, byte);
    if (matches) return bytes + size - 1 - __builtin_clzll(matches);
  }
  for (; size; size--)
    if (bytes[size - 1] == byte) return bytes + size - 1;
  return NULL;
}

bool contains_bytes(const uint8_t *bytes, size_t size, const void *part, size_t part_size) {
  if (size < part_size) return false;
  const uint8_t *starts_end = bytes + (size - part_size) + 1;
  for (const uint8_t *at = bytes; at < starts_end; at++) {
    at = memchr(at, *(const uint8_t *)part, (size_t)(starts_end - at));
    if (!at) return false;
    if (memcmp(at, part, part_size) == 0) return true;
  }
  return false;
}
