/* Text in quotes, as CSV has it. */
#pragma once

#include "base/memory.h"
#include "base/simd/vector.h"
#include "value/cell.h"

static inline bool text_holds_any(const Cell *text, const char *bytes) {
  for (; *bytes; bytes++)
    if (memchr(text->bytes, *bytes, text->size)) return true;
  return false;
}

/* Marks each control byte, quote and `special`: all that quoting might be needed for. */
ALWAYS_INLINE Bytes16 special_bytes(Bytes16 block, uint8_t special) {
  return (Bytes16)((block <= 0x1F) | (block == '"') | (block == special));
}

/* 16 if there is none. */
ALWAYS_INLINE size_t first_special_byte(Bytes16 block, uint8_t special) {
  return first_set(special_bytes(block, special));
}

/* These two take text that has SLACK. */
ALWAYS_INLINE bool holds_special_byte(const uint8_t *text, size_t size, uint8_t special) {
  for (; size > 16; size -= 16, text += 16)
    if (first_special_byte(load16(text), special) < 16) return true;
  return first_special_byte(load16(text), special) < size;
}

ALWAYS_INLINE size_t count_special_bytes(const uint8_t *text, size_t size, uint8_t special) {
  size_t total = 0;
  for (; size > 16; size -= 16, text += 16)
    total += (size_t)__builtin_popcount(lane_bits(special_bytes(load16(text), special)));
  return total + (size_t)__builtin_popcount(
                     lane_bits(special_bytes(load16(text), special) & first_lanes(size)));
}

/* Doubles the quotes in the text from `start` on, and puts one before it if it `opens` a cell. */
bool escape_quotes(Context *context, Buffer *text, size_t start, bool opens);

/* Puts the text from `start` on in quotes. */
bool quote_in_place(Context *context, Buffer *text, size_t start);

bool append_quoted(Context *context, Buffer *to, const Cell *text);
