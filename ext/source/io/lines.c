/* Lines are counted 64 bytes at a time: each LF, and each CR that no LF follows. */
#include "source/io/lines.h"

uint64_t count_lines(const uint8_t *text, const uint8_t *end) {
  uint64_t lines = 0;
  for (; text < end; text += MASK_BYTES) {
    uint64_t feeds = match_mask_baseline(text, '\n', '\n');
    uint64_t returns = match_mask_baseline(text, '\r', '\r');
    size_t left = (size_t)(end - text);
    uint64_t within = left < MASK_BYTES ? ((uint64_t)1 << left) - 1 : UINT64_MAX;
    uint64_t feed_follows = (feeds & within) >> 1;
    if (left > MASK_BYTES && text[MASK_BYTES] == '\n') feed_follows |= (uint64_t)1 << 63;
    lines += (uint64_t)__builtin_popcountll((feeds | (returns & ~feed_follows)) & within);
  }
  return lines;
}
