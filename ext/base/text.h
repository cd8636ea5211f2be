/* Characters, letter case, blanks, quotes and short integers. Nothing here follows the host's
 * locale, as <ctype.h> would, and only ASCII letters have a case. */
#pragma once

#include "base/bytes.h"

ALWAYS_INLINE bool is_letter(int byte) { return (unsigned)((byte | 0x20) - 'a') < 26; }
ALWAYS_INLINE bool is_blank(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
ALWAYS_INLINE uint8_t lower_ascii(uint8_t byte) { return is_letter(byte) ? byte | 0x20 : byte; }

/* Moves `*text` past its leading blanks, and returns its size without the blanks at either end. */
static inline size_t trim_blanks(const char **text, size_t size) {
  for (; size && is_blank(**text); size--) ++*text;
  while (size && is_blank((*text)[size - 1])) size--;
  return size;
}

/* Reads an optional minus and 1 to 18 digits, which always fit. False for any other text. */
ALWAYS_INLINE bool parse_short_integer(const uint8_t *text, size_t size, int64_t *integer) {
  bool negative = size && text[0] == '-';
  if (size == negative || size - negative > 18) return false;
  int64_t value = 0;
  for (size_t i = negative; i < size; i++) {
    if (!is_digit(text[i])) return false;
    value = value * 10 + (text[i] - '0');
  }
  *integer = negative ? -value : value;
  return true;
}

/* In UTF-8, the first byte of the full-width signs and digits, among others. */
enum { FULL_WIDTH_LEAD = 0xEF };

enum { UTF8_INVALID = 0x110000 };

/* Moves past one character and returns its code point. The longest start of a sequence that goes
 * wrong counts as one character, UTF8_INVALID, as in Java. */
uint32_t utf8_next(const uint8_t **at, const uint8_t *end);

/* The size of the longest start of the text that fits `most` bytes and cuts no character. */
size_t utf8_prefix_size(const void *text, size_t size, size_t most);

/* SQL's quotes are '', "", `` and []. Inside them, a doubled closing mark stands for itself. */
static inline bool is_opening_quote(int byte) { return byte && strchr("'\"`[", byte); }

/* The size, with both marks, of the quoted text that starts here. 0 if there is none, or if it is
 * not closed within `size` bytes. */
size_t quoted_size(const char *text, size_t size);

/* Copies what is inside quoted text of that size, and terminates it. `to` may be `quoted`. */
void unquote(char *to, const char *quoted, size_t size);
