/* Tokens: gzip data that is decoded, but whose matches are not yet copied. A token is a literal or
 * a match, and may also have a literal that *leads* it. From the lowest bit up:
 *
 *    9 bits   the length: 1 for a literal, or 3 to 258 for a match; and 1 more with a lead
 *    8 bits   the lead, or 0 for none
 *   15 bits   twice a literal's byte, or where a match starts in the 32 KB of text before it
 *
 * TOKEN_MEMBER_END is followed by two more words: the member's checksum and its size. */
#pragma once

#include <stdint.h>

typedef uint32_t LzToken;

enum { TOKEN_LEAD_SHIFT = 9, TOKEN_START_SHIFT = 17, TOKEN_LENGTH_MASK = 511 };
enum { TOKEN_MEMBER_END = TOKEN_LENGTH_MASK, MEMBER_END_TOKENS = 3 };
enum { HISTORY_BYTES = 32 << 10, MATCH_BYTES_MAX = 258 };

static inline LzToken literal_token(uint8_t byte) {
  return (LzToken)2 * byte << TOKEN_START_SHIFT | 1;
}

/* To add to a token. */
static inline LzToken lead_token(uint8_t byte) { return (LzToken)byte << TOKEN_LEAD_SHIFT | 1; }

/* Of a literal's token. */
static inline uint8_t token_byte(LzToken token) {
  return (uint8_t)((token >> TOKEN_START_SHIFT) / 2);
}
