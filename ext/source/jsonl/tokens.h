/* JSON's strings, numbers and words, and whole values that are only checked and passed over.
 *
 * The text is one line, with SLACK after its line end. Nothing can run past that end, since no
 * token may hold it. Each function that moves on returns where it stops, or NULL if the text is not
 * JSON. */
#pragma once

#include "base/memory.h"
#include "source/io/lines.h"
#include "value/cell.h"

enum { JSON_DEPTH_MAX = 1000 }; /* as in SQLite */

/* Why a function returned NULL. */
typedef struct {
  const uint8_t *at;
  const char *expected; /* NULL if the nesting is too deep */
} JsonError;

static inline const uint8_t *expect_json(JsonError *error, const uint8_t *at,
                                         const char *expected) {
  *error = (JsonError){at, expected};
  return NULL;
}

ALWAYS_INLINE uint32_t string_stop_bits(const uint8_t *at) {
  return lane_bits(match16(at, '"', '\\') | (Bytes16)(load16(at) < ' '));
}

/* The first quote, backslash or control character. */
ALWAYS_INLINE const uint8_t *find_string_stop(const uint8_t *at) {
  for (;; at += 32) {
    uint32_t stops = string_stop_bits(at) | string_stop_bits(at + 16) << 16;
    if (LIKELY(stops)) return at + __builtin_ctz(stops);
  }
}

/* From anywhere in a string but inside an escape, to its closing quote. */
const uint8_t *find_string_end(const uint8_t *at, JsonError *error);

ALWAYS_INLINE const uint8_t *pass_json_digits(const uint8_t *at) {
  for (size_t run = 16; run == 16; at += run) run = first_clear((Bytes16)(load16(at) - '0' <= 9));
  return at;
}

/* Passes a number, true, false or null; also NaN and Infinity, which Python writes. */
const uint8_t *pass_json_scalar(const uint8_t *at, JsonError *error);

/* From a member's opening quote to the start of its value. Sets `*name_end` to its closing quote.
 */
const uint8_t *pass_json_name(const uint8_t *at, const uint8_t **name_end, JsonError *error);

/* Passes any value that lies inside `depth` objects and arrays. */
const uint8_t *pass_json_value(const uint8_t *at, size_t depth, JsonError *error);

/* The rest take text that has been checked. The first two write at most as many bytes as they
 * read, and return how many. */

/* For what lies between a string's quotes. Half a surrogate pair becomes U+FFFD. */
size_t decode_json_string(const uint8_t *at, const uint8_t *end, uint8_t *to);

/* For an array or an object, without its blanks. */
size_t minify_json(const uint8_t *at, const uint8_t *end, uint8_t *to);

/* What json_extract gives, but an integer too long for SQLite stays text and keeps its digits. */
Cell json_scalar_cell(const uint8_t *at, const uint8_t *end);
