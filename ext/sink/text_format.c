/* What the text formats share. */
#include "sink/text_format.h"

bool end_line(const Sink *sink, Buffer *rows, uint64_t n, uint32_t part) {
  (void)n, (void)part;
  return append_byte(sink->context, rows, '\n');
}

static const uint8_t *after_digits(const uint8_t *at, const uint8_t *end) {
  while (at < end && is_digit(*at)) at++;
  return at;
}

bool is_plain_number(const Cell *text) {
  const uint8_t *end = text->bytes + text->size;
  const uint8_t *digits = text->bytes + (text->size && *text->bytes == '-');
  const uint8_t *point = after_digits(digits, end);
  if (point == digits || (*digits == '0' && point > digits + 1)) return false;
  return point == end || (*point == '.' && point + 1 < end && after_digits(point + 1, end) == end);
}
