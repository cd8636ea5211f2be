/* Spells cells as SQLite's json_array() does. */
#include "value/json.h"

#include "base/simd/vector.h"
#include "value/real.h"

#include <math.h>

static uint8_t *put_json_escape(uint8_t *to, uint8_t byte) {
  static const char named[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt", hex[] = "0123456789abcdef";
  const char *name = memchr(named, byte, sizeof named - 1);
  *to++ = '\\';
  if (name) {
    *to = (uint8_t)letters[name - named];
    return to + 1;
  }
  const char escape[] = {'u', '0', '0', hex[byte >> 4], hex[byte & 15]};
  memcpy(to, escape, sizeof escape);
  return to + sizeof escape;
}

static bool append_json_string(Context *context, Buffer *json, const Cell *text) {
  if (!buffer_reserve(context, json, (size_t)text->size + 2)) return false;
  uint8_t *to = buffer_end(json);
  *to++ = '"';
  for (size_t i = 0; i < text->size; i++) {
    uint8_t byte = text->bytes[i];
    if (LIKELY(byte >= ' ' && byte != '"' && byte != '\\')) {
      *to++ = byte;
      continue;
    }
    buffer_end_at(json, to);
    if (!buffer_reserve(context, json, text->size - i + sizeof "\\u0000")) return false;
    to = put_json_escape(buffer_end(json), byte);
  }
  *to++ = '"';
  buffer_end_at(json, to);
  return true;
}

bool json_append(Context *context, Buffer *json, const Cell *cell) {
  uint8_t digits[NUMBER_TEXT_MAX];
  const char *word = cell->type == CELL_NULL ? "null" : NULL;
  if (cell->type == CELL_TEXT) return append_json_string(context, json, cell);
  if (cell->type == CELL_BLOB)
    return fail(context, "JSON cannot hold a BLOB: give its hex() in the source instead");
  if (cell->type == CELL_REAL && isinf(cell->real))
    word = cell->real < 0 ? "-9.0e+999" : "9.0e+999";
  Cell text = word ? text_cell(word, strlen(word)) : cell_as_text(context->host, cell, digits);
  return buffer_append(context, json, text.bytes, text.size);
}

bool json_append_exactly(Context *context, Buffer *json, const Cell *cell) {
  if (cell->type != CELL_REAL || isinf(cell->real)) return json_append(context, json, cell);
  uint8_t digits[NUMBER_TEXT_MAX];
  Cell text = exact_real_text(cell->real, digits);
  return buffer_append(context, json, text.bytes, text.size);
}
