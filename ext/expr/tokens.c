/* Cuts text into tokens, and reads the literals among them. */
#include "expr/tokens.h"

#include "base/names.h"

enum { HEX_DIGITS_MAX = 16 };

static bool is_word_byte(char byte) {
  return is_letter(byte) || is_digit(byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

static bool is_hex_digit(char byte) {
  return is_digit(byte) || (is_letter(byte) && lower_ascii((uint8_t)byte) <= 'f');
}

static unsigned hex_digit(char byte) {
  return is_digit(byte) ? (unsigned)(byte - '0') : lower_ascii((uint8_t)byte) - (unsigned)'a' + 10;
}

static bool is_decimal_digit(char byte) { return is_digit(byte); }

static const char *skip_all(const char *at, const char *end, bool (*belongs)(char)) {
  while (at < end && belongs(*at)) at++;
  return at;
}

static bool text_opens_with(const char *at, const char *end, const char *start) {
  size_t size = strlen(start);
  return (size_t)(end - at) >= size && is_word(at, size, start);
}

/* Returns `at` if no comment starts there. */
static const char *skip_comment(const char *at, const char *end) {
  if (!text_opens_with(at, end, "--") && !text_opens_with(at, end, "/*")) return at;
  const char *close = *at == '-' ? "\n" : "*/";
  size_t size = strlen(close);
  for (at += 2; at + size <= end; at++)
    if (memcmp(at, close, size) == 0) return at + size;
  return end;
}

static const char *skip_space(const char *at, const char *end, bool comments) {
  for (;;) {
    while (at < end && is_blank(*at)) at++;
    const char *after = comments ? skip_comment(at, end) : at;
    if (after == at) return at;
    at = after;
  }
}

static const char *skip_decimal(const char *at, const char *end) {
  at = skip_all(at, end, is_decimal_digit);
  if (at < end && *at == '.') at = skip_all(at + 1, end, is_decimal_digit);
  if (!text_opens_with(at, end, "e")) return at;
  const char *exponent = at + 1;
  if (exponent < end && (*exponent == '+' || *exponent == '-')) exponent++;
  const char *exponent_end = skip_all(exponent, end, is_decimal_digit);
  return exponent_end > exponent ? exponent_end : at;
}

static Token number_token(const char *start, const char *end) {
  const char *at = NULL;
  bool valid = false;
  if (text_opens_with(start, end, "0x")) {
    at = skip_all(start + 2, end, is_hex_digit);
    valid = at > start + 2 && at <= start + 2 + HEX_DIGITS_MAX;
  } else {
    at = skip_decimal(start, end);
    Decimal decimal;
    valid = decimal_parse((const uint8_t *)start, (size_t)(at - start), &decimal);
  }
  const char *word_end = skip_all(at, end, is_word_byte);
  TokenKind kind = valid && word_end == at ? TOKEN_NUMBER : TOKEN_MALFORMED;
  return (Token){kind, start, (size_t)(word_end - start)};
}

static Token quoted_token(const char *at, const char *end) {
  size_t size = quoted_size(at, (size_t)(end - at));
  if (!size) return (Token){TOKEN_UNCLOSED, at, (size_t)(end - at)};
  return (Token){*at == '\'' ? TOKEN_STRING : TOKEN_QUOTED_NAME, at, size};
}

static Token blob_token(const char *at, const char *end) {
  Token digits = quoted_token(at + 1, end);
  if (digits.kind == TOKEN_UNCLOSED) return (Token){TOKEN_UNCLOSED, at, digits.size + 1};
  bool valid = digits.size % 2 == 0 && skip_all(at + 2, end, is_hex_digit) == at + digits.size;
  return (Token){valid ? TOKEN_BLOB : TOKEN_MALFORMED, at, digits.size + 1};
}

static Token mark_token(const char *at, const char *end) {
  static const char *const long_marks[] = {"->>", "->", "||", "<<", ">>",
                                           "<=",  ">=", "<>", "!=", "=="};
  for (size_t i = 0; i < COUNT_OF(long_marks); i++)
    if (text_opens_with(at, end, long_marks[i]))
      return (Token){TOKEN_MARK, at, strlen(long_marks[i])};
  return (Token){TOKEN_MARK, at, 1};
}

Token next_token(const char *at, const char *end, bool comments) {
  at = skip_space(at, end, comments);
  if (at == end) return (Token){TOKEN_END, at, 0};
  if (is_opening_quote(*at)) return quoted_token(at, end);
  if (text_opens_with(at, end, "x'")) return blob_token(at, end);
  if (is_digit(*at) || (*at == '.' && at + 1 < end && is_digit(at[1])))
    return number_token(at, end);
  if (!is_word_byte(*at) || *at == '$') return mark_token(at, end);
  return (Token){TOKEN_WORD, at, (size_t)(skip_all(at, end, is_word_byte) - at)};
}

bool token_is(Token token, const char *text) { return is_word(token.text, token.size, text); }

char *token_text(Context *context, Arena *arena, Token token) {
  char *text = arena_string(context, arena, token.text, token.size);
  if (text && token.kind != TOKEN_WORD) unquote(text, text, token.size);
  return text;
}

/* As in SQL, a point or an exponent makes a REAL. Its value stays exact if it has few digits. */
static void read_number_literal(Token token, Expr *literal) {
  if (text_opens_with(token.text, token.text + token.size, "0x")) {
    uint64_t bits = 0;
    for (size_t i = 2; i < token.size; i++) bits = bits << 4 | hex_digit(token.text[i]);
    literal->value = fixed_value((int64_t)bits, 0);
    literal->cell = (Cell){.integer = (int64_t)bits, .type = CELL_INTEGER};
    return;
  }
  Cell text = text_cell(token.text, token.size);
  uint8_t digits[VALUE_DIGITS_MAX];
  Value *value = &literal->value;
  read_value(&text, (Convention){.dates = DATES_YMD, .decimal = '.'}, digits, value);
  const char *end = token.text + token.size;
  bool is_whole = skip_all(token.text, end, is_decimal_digit) == end;
  if (value_type(value) == VALUE_FIXED && is_whole) {
    literal->cell = (Cell){.integer = value->units, .type = CELL_INTEGER};
    return;
  }
  literal->cell = (Cell){.real = value_as_real(value), .type = CELL_REAL};
  if (value_type(value) != VALUE_FIXED || !value_scale(value))
    *value = real_value(literal->cell.real);
}

bool read_literal(Context *context, Arena *arena, Token token, Expr *literal) {
  if (token.kind == TOKEN_NUMBER) {
    read_number_literal(token, literal);
    return true;
  }
  if (token.kind == TOKEN_STRING) {
    const char *text = token_text(context, arena, token);
    if (text) literal->cell = text_cell(text, strlen(text));
    return text != NULL;
  }
  uint32_t size = (uint32_t)(token.size - strlen("x''")) / 2;
  uint8_t *bytes = arena_zeroed(context, arena, size + 1);
  const char *digit = token.text + strlen("x'");
  for (size_t i = 0; bytes && i < size; i++, digit += 2)
    bytes[i] = (uint8_t)(hex_digit(digit[0]) << 4 | hex_digit(digit[1]));
  literal->cell = (Cell){.bytes = bytes, .size = size, .type = CELL_BLOB};
  return bytes != NULL;
}

bool starts_like_iso_date(const void *text, size_t size) {
  static const char shape[] = "0000-00-00";
  const uint8_t *bytes = text;
  if (size < ISO_DATE_SIZE) return false;
  for (size_t i = 0; i < ISO_DATE_SIZE; i++)
    if (shape[i] == '0' ? !is_digit(bytes[i]) : bytes[i] != '-') return false;
  return true;
}
