/* Text is quoted where it lies, so that a list need not be copied to become a cell. */
#include "value/quote.h"

bool escape_quotes(Context *context, Buffer *text, size_t start, bool opens) {
  size_t size = text->size - start, added = opens;
  if (size && memchr(text->bytes + start, '"', size))
    for (size_t i = start; i < text->size; i++) added += text->bytes[i] == '"';
  if (!buffer_push(context, text, added)) return false;
  uint8_t *bytes = text->bytes + start;
  /* Going backwards, each byte moves by the number of quotes that are still to be added. */
  while (added > opens) {
    size--;
    bytes[size + added] = bytes[size];
    if (bytes[size] != '"') continue;
    added--;
    bytes[size + added] = '"';
  }
  if (opens) {
    memmove(bytes + 1, bytes, size);
    *bytes = '"';
  }
  return true;
}

bool quote_in_place(Context *context, Buffer *text, size_t start) {
  return escape_quotes(context, text, start, true) && buffer_append(context, text, "\"", 1);
}

bool append_quoted(Context *context, Buffer *to, const Cell *text) {
  size_t start = to->size;
  return buffer_append(context, to, text->bytes, text->size) && quote_in_place(context, to, start);
}
