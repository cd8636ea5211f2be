#include "source/jsonl/tokens.h"

#include "base/text.h"
#include "value/column_digits.h"

#include <math.h>

/* ---- Strings */

/* The value of four hexadecimal digits, or -1. */
static int32_t read_hex4(const uint8_t *at) {
  int32_t value = 0;
  for (size_t i = 0; i < 4; i++) {
    unsigned letter = (unsigned)((at[i] | 0x20) - 'a');
    if (!is_digit(at[i]) && letter >= 6) return -1;
    value = value * 16 + (is_digit(at[i]) ? at[i] - '0' : (int32_t)letter + 10);
  }
  return value;
}

/* What a backslash and this letter stand for, or 0. */
static uint8_t json_short_escape(uint8_t letter) {
  switch (letter) {
  case '"':
  case '\\':
  case '/': return letter;
  case 'b': return '\b';
  case 'f': return '\f';
  case 'n': return '\n';
  case 'r': return '\r';
  case 't': return '\t';
  default: return 0;
  }
}

const uint8_t *find_string_end(const uint8_t *at, JsonError *error) {
  for (;;) {
    if (*at != '\\') at = find_string_stop(at);
    if (*at == '"') return at;
    if (*at != '\\') return expect_json(error, at, "an escape in place of a control character");
    if (at[1] == 'u' && read_hex4(at + 2) >= 0)
      at += 6;
    else if (json_short_escape(at[1]))
      at += 2;
    else
      return expect_json(error, at + 1, "an escape such as \\n or \\u00e9");
  }
}

static uint8_t *put_code_point(uint8_t *to, uint32_t code) {
  static const uint8_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
  unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *to++ = (uint8_t)(leads[more] | code >> 6 * more);
  while (more--) *to++ = 0x80 | (code >> 6 * more & 0x3F);
  return to;
}

/* Moves past \uXXXX, or two that are a surrogate pair. */
static uint32_t read_unicode_escape(const uint8_t **at) {
  enum { HIGH = 0xD800, LOW = 0xDC00, HALF_SIZE = 0x400, REPLACEMENT = 0xFFFD };
  uint32_t first = (uint32_t)read_hex4(*at + 2);
  *at += 6;
  if (first - HIGH >= 2 * HALF_SIZE) return first;
  if (first >= LOW || !line_begins(*at, "\\u")) return REPLACEMENT;
  uint32_t second = (uint32_t)read_hex4(*at + 2);
  if (second - LOW >= HALF_SIZE) return REPLACEMENT;
  *at += 6;
  return 0x10000 + (first - HIGH) * HALF_SIZE + (second - LOW);
}

size_t decode_json_string(const uint8_t *at, const uint8_t *end, uint8_t *to) {
  const uint8_t *start = to;
  while (at < end) {
    if (*at != '\\') {
      size_t size = (size_t)(find_string_stop(at) - at);
      copy_exactly(to, at, size);
      to += size;
      at += size;
    } else if (at[1] == 'u') {
      to = put_code_point(to, read_unicode_escape(&at));
    } else {
      *to++ = json_short_escape(at[1]);
      at += 2;
    }
  }
  return (size_t)(to - start);
}

/* ---- Numbers and words */

static const struct {
  char text[10];
  Cell cell;
} json_words[] = {{"null", {.type = CELL_NULL}},
                  {"true", {.integer = 1, .type = CELL_INTEGER}},
                  {"false", {.integer = 0, .type = CELL_INTEGER}},
                  {"NaN", {.type = CELL_NULL}},
                  {"Infinity", {.real = INFINITY, .type = CELL_REAL}},
                  {"-Infinity", {.real = -INFINITY, .type = CELL_REAL}}};

/* COUNT_OF(json_words) if none comes next. */
static size_t find_json_word(const uint8_t *at) {
  size_t word = 0;
  while (word < COUNT_OF(json_words) && !line_begins(at, json_words[word].text)) word++;
  return word;
}

const uint8_t *pass_json_scalar(const uint8_t *at, JsonError *error) {
  const uint8_t *digits = at + (*at == '-');
  if (!is_digit(*digits)) {
    size_t word = find_json_word(at);
    if (word == COUNT_OF(json_words)) return expect_json(error, at, "a value");
    return at + strlen(json_words[word].text);
  }
  at = pass_json_digits(digits);
  if (*digits == '0' && at - digits > 1)
    return expect_json(error, digits, "a number without a leading zero");
  if (*at == '.') {
    if (!is_digit(*++at)) return expect_json(error, at, "a digit");
    at = pass_json_digits(at);
  }
  if ((*at | 0x20) != 'e') return at;
  at += 1 + is_sign(at[1]);
  return is_digit(*at) ? pass_json_digits(at) : expect_json(error, at, "a digit");
}

Cell json_scalar_cell(const uint8_t *at, const uint8_t *end) {
  bool negative = *at == '-';
  const uint8_t *digits = at + negative;
  if (!is_digit(*digits)) return json_words[find_json_word(at)].cell;

  const uint8_t *point = pass_json_digits(digits);
  size_t whole_size = (size_t)(point - digits), size = (size_t)(end - digits);
  if (point == end) {
    uint64_t magnitude = size <= WORD_DIGITS_MAX ? value_of_digits(digits, size) : UINT64_MAX;
    if (magnitude > (uint64_t)INT64_MAX + negative) return text_cell(at, (size_t)(end - at));
    return (Cell){.integer = (int64_t)(negative ? -magnitude : magnitude), .type = CELL_INTEGER};
  }

  Value value = decimal_value(at, (size_t)(end - at));
  size_t scale = size - whole_size - 1;
  if (*point == '.' && size <= WORD_DIGITS_MAX && pass_json_digits(point + 1) == end) {
    uint64_t magnitude = value_of_digits(digits, whole_size) * powers_of_ten[scale];
    magnitude += value_of_digits(point + 1, scale);
    value = fixed_value((int64_t)magnitude, (unsigned)scale);
  }
  double magnitude = fabs(value_as_real(&value));
  return (Cell){.real = negative ? -magnitude : magnitude, .type = CELL_REAL};
}

/* ---- Arrays and objects */

const uint8_t *pass_json_name(const uint8_t *at, const uint8_t **name_end, JsonError *error) {
  if (*at != '"') return expect_json(error, at, "a name in double quotes");
  *name_end = find_string_end(at + 1, error);
  if (!*name_end) return NULL;
  at = pass_blanks(*name_end + 1);
  return *at == ':' ? pass_blanks(at + 1) : expect_json(error, at, "a colon");
}

/* Passes a string, a scalar, or an empty array or object. At any other it passes only the opening
 * bracket, and sets `*closer`. */
static const uint8_t *pass_json_token(const uint8_t *at, uint8_t *closer, JsonError *error) {
  *closer = 0;
  if (*at == '"') {
    at = find_string_end(at + 1, error);
    return at ? at + 1 : NULL;
  }
  if (*at != '[' && *at != '{') return pass_json_scalar(at, error);
  uint8_t bracket = *at == '[' ? ']' : '}';
  at = pass_blanks(at + 1);
  if (*at == bracket) return at + 1;
  *closer = bracket;
  return at;
}

const uint8_t *pass_json_value(const uint8_t *at, size_t depth, JsonError *error) {
  uint8_t closers[JSON_DEPTH_MAX + 1];
  for (size_t open = 0;;) {
    if (depth + open >= JSON_DEPTH_MAX && (*at == '[' || *at == '{'))
      return expect_json(error, at, NULL);
    at = pass_json_token(at, &closers[open], error);
    if (!at) return NULL;
    if (closers[open]) {
      open++;
    } else {
      for (; open && *(at = pass_blanks(at)) == closers[open - 1]; open--) at++;
      if (!open) return at;
      if (*at != ',')
        return expect_json(error, at, closers[open - 1] == ']' ? "a comma or ]" : "a comma or }");
      at = pass_blanks(at + 1);
    }
    const uint8_t *name_end;
    if (closers[open - 1] == '}' && !(at = pass_json_name(at, &name_end, error))) return NULL;
  }
}

size_t minify_json(const uint8_t *at, const uint8_t *end, uint8_t *to) {
  const uint8_t *start = to;
  JsonError none;
  while ((at = pass_blanks(at)) < end) {
    size_t size = *at == '"' ? (size_t)(find_string_end(at + 1, &none) + 1 - at) : 1;
    if (size == 1)
      *to = *at;
    else
      copy_exactly(to, at, size);
    to += size;
    at += size;
  }
  return (size_t)(to - start);
}
