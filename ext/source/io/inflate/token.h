/* Tokens: gzip data that is decoded, but whose matches are not yet copied. From the lowest bit up:
 *
 *    9 bits   the length: 1 for a literal, and 3 to 258 for a match
 *    8 bits   a literal's byte
 *   15 bits   where a match starts in the 32 KB of text before it
 *
 * TOKEN_MEMBER_END is followed by two more words: the member's checksum and its size. */
#pragma once

#include <stdint.h>

typedef uint32_t LzToken;

enum { TOKEN_BYTE_SHIFT = 9, TOKEN_START_SHIFT = 17, TOKEN_LENGTH_MASK = 511 };
enum { TOKEN_MEMBER_END = TOKEN_LENGTH_MASK, MEMBER_END_TOKENS = 3 };
enum { HISTORY_BYTES = 32 << 10, MATCH_BYTES_MAX = 258 };

static inline LzToken literal_token(uint8_t byte) { return (LzToken)byte << TOKEN_BYTE_SHIFT | 1; }
