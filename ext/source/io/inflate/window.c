/* This is the only part of inflating that is done in order, so it has few branches. A distance that
 * reaches before its member finds stale history, and the checksum then tells. */
#include "source/io/inflate/window.h"

#include "base/simd/vector.h"
#include "base/simd/words.h"

static void copy_long_match(uint8_t *to, size_t distance, size_t length) {
  const uint8_t *from = to - distance;
  if (distance >= sizeof(Bytes16))
    copy_short(to, from, length);
  else
    for (size_t i = 0; i < length; i++) to[i] = from[i];
}

/* Stops at a member's end. Literals and short matches take the same steps: a copy, and then the
 * lead over its first byte. A literal is copied from `doubled`, which has each byte twice. */
VECTORISED(uint8_t *, expand_tokens,
           (const LzToken **tokens, const LzToken *end, uint8_t *to, const uint8_t *full,
            const uint8_t *doubled),
           (tokens, end, to, full, doubled)) {
  const LzToken *next = *tokens;
  for (; next < end && to < full; next++) {
    LzToken token = *next;
    size_t length = token & TOKEN_LENGTH_MASK, start = token >> TOKEN_START_SHIFT;
    uint8_t lead = (uint8_t)(token >> TOKEN_LEAD_SHIFT);
    if (LIKELY(length <= sizeof(Words) && start + length <= HISTORY_BYTES)) {
      const uint8_t *from = length <= 2 ? doubled : to - HISTORY_BYTES;
      store_words(to, load_words(from + start));
      to[lead ? 0 : length] = lead;
    } else if (token == TOKEN_MEMBER_END) {
      break;
    } else {
      *to = lead;
      copy_long_match(to + (lead != 0), HISTORY_BYTES - start, length);
    }
    to += length;
  }
  *tokens = next;
  return to;
}

void window_open(TextWindow *window) {
  for (size_t i = 0; i < sizeof window->doubled; i++) window->doubled[i] = (uint8_t)(i / 2);
}

bool window_add_tokens(TextWindow *window, const LzToken **tokens, const LzToken *end) {
  const LzToken *first = *tokens;
  if (*first == TOKEN_MEMBER_END) {
    bool is_whole = first[1] == window->checksum && first[2] == window->member_size;
    window->checksum = window->member_size = 0;
    *tokens += MEMBER_END_TOKENS;
    return is_whole;
  }
  if (window->size >= NEW_TEXT_BYTES) {
    memcpy(window->bytes, window->bytes + window->size, HISTORY_BYTES);
    window->size = 0;
  }
  uint8_t *new_text = window->bytes + HISTORY_BYTES;
  window->unread.at = new_text + window->size;
  window->unread.end =
      expand_tokens(tokens, end, window->unread.at, new_text + NEW_TEXT_BYTES, window->doubled);
  size_t size = range_size(window->unread);
  window->size += size;
  window->checksum = gzip_checksum(window->checksum, window->unread.at, size);
  window->member_size += (uint32_t)size;
  return true;
}
