/* Text in quotes, as CSV has it. */
#pragma once

#include "base/memory.h"
#include "value/cell.h"

static inline bool text_holds_any(const Cell *text, const char *bytes) {
  for (; *bytes; bytes++)
    if (memchr(text->bytes, *bytes, text->size)) return true;
  return false;
}

/* Puts quotes around the text, and doubles those in it. */
static inline bool append_quoted(Context *context, Buffer *to, const Cell *text) {
  if (!buffer_reserve(context, to, 2 * (size_t)text->size + 2)) return false;
  uint8_t *end = buffer_end(to);
  *end++ = '"';
  for (size_t i = 0; i < text->size; i++) {
    if (text->bytes[i] == '"') *end++ = '"';
    *end++ = text->bytes[i];
  }
  *end++ = '"';
  buffer_end_at(to, end);
  return true;
}
