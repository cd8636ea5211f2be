/* Walks UTF-8 and SQL's quotes. */
#include "base/text.h"

uint32_t utf8_next(const uint8_t **at, const uint8_t *end) {
  uint32_t lead = *(*at)++;
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return UTF8_INVALID;
  unsigned following = 1 + (lead >= 0xE0) + (lead >= 0xF0);
  /* The second byte's range rules out overlong forms, and code points past U+10FFFF. */
  unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  unsigned most = lead == 0xF4 ? 0x8F : 0xBF;
  uint32_t point = lead & (0x3FU >> following);
  for (; following; following--) {
    if (*at == end || **at < least || **at > most) return UTF8_INVALID;
    point = point << 6 | (*(*at)++ & 0x3FU);
    least = 0x80;
    most = 0xBF;
  }
  return point >= 0xD800 && point <= 0xDFFF ? UTF8_INVALID : point;
}

size_t utf8_prefix_size(const void *text, size_t size, size_t most) {
  if (size <= most) return size;
  while (most && (((const uint8_t *)text)[most] & 0xC0) == 0x80) most--;
  return most;
}

size_t quoted_size(const char *text, size_t size) {
  if (!size || !is_opening_quote(*text)) return 0;
  int mark = *text == '[' ? ']' : *text;
  for (size_t i = 1; i < size; i++) {
    if (text[i] != mark) continue;
    if (++i == size || text[i] != mark) return i;
  }
  return 0;
}

void unquote(char *to, const char *quoted, size_t size) {
  char mark = quoted[size - 1];
  for (size_t i = 1; i < size - 1; i++) {
    if (quoted[i] == mark) i++;
    *to++ = quoted[i];
  }
  *to = '\0';
}
