/* Reads the values of options. What each option means is in options_table.c. */
#include "job/options_text.h"

#include "base/names.h"
#include "value/decimal.h"

#include <inttypes.h>

enum { OPTION_EXCERPT_MAX = 40 };

bool option_text_ended(OptionText *text) {
  while (text->at < text->end && is_blank(*text->at)) text->at++;
  return text->at == text->end;
}

bool option_text_takes(OptionText *text, char mark) {
  if (option_text_ended(text) || *text->at != mark) return false;
  text->at++;
  return true;
}

static size_t size_before(OptionText *text, const char *stops) {
  option_text_ended(text);
  const char *end = text->at;
  while (end < text->end && !is_blank(*end) && !strchr(stops, *end)) end++;
  return (size_t)(end - text->at);
}

size_t option_word_size(OptionText *text) { return size_before(text, ",()="); }

int option_excerpt_size(const OptionText *text) {
  return (int)utf8_prefix_size(text->at, (size_t)(text->end - text->at), OPTION_EXCERPT_MAX);
}

bool option_takes_keyword(OptionText *text, const char *keyword) {
  size_t size = option_word_size(text);
  if (!is_word(text->at, size, keyword)) return false;
  text->at += size;
  return true;
}

static bool take_string(OptionText *text, size_t size, const char **string) {
  *string = arena_string(text->context, text->arena, text->at, size);
  text->at += size;
  return *string != NULL;
}

static bool opens_quote(OptionText *text, const char *marks) {
  return !option_text_ended(text) && strchr(marks, *text->at);
}

static bool take_quoted(OptionText *text, const char **string) {
  size_t size = quoted_size(text->at, (size_t)(text->end - text->at));
  if (!size) {
    fail(text->context, "%s= has an unclosed quote: %.*s", text->option, option_excerpt_size(text),
         text->at);
    return false;
  }
  char *copy = arena_zeroed(text->context, text->arena, size);
  if (!copy) return false;
  unquote(copy, text->at, size);
  *string = copy;
  text->at += size;
  return true;
}

bool option_string(OptionText *text, const char **string) {
  if (opens_quote(text, "'\"")) return take_quoted(text, string);
  size_t size = size_before(text, ",()");
  if (size) return take_string(text, size, string);
  fail(text->context, "%s= needs a value; a comma, a parenthesis or a blank goes in quotes",
       text->option);
  return false;
}

static int hex_digit_value(char digit) {
  int letter = lower_ascii((uint8_t)digit) - 'a';
  if (is_digit(digit)) return digit - '0';
  return letter >= 0 && letter < 6 ? letter + 10 : -1;
}

const char *option_unescaped(OptionText *text, const char *string) {
  char *result = arena_string(text->context, text->arena, string, strlen(string)), *to = result;
  if (!result) return string;
  for (const char *at = string; *at; at++) {
    char character = *at;
    if (*at == '\\' && (at[1] == 't' || at[1] == 'n' || at[1] == 'r')) {
      at++;
      character = *at == 't' ? '\t' : *at == 'n' ? '\n' : '\r';
    } else if (*at == '\\' && at[1] == 'x') {
      int high = hex_digit_value(at[2]), low = high < 0 ? -1 : hex_digit_value(at[3]);
      if (low < 0 || high > 7 || high + low == 0) {
        fail(text->context, "in %s=, \\x takes two hex digits from 01 to 7f", text->option);
        return string;
      }
      character = (char)(16 * high + low);
      at += 3;
    }
    *to++ = character;
  }
  *to = '\0';
  return result;
}

bool option_count(OptionText *text, uint64_t least, uint64_t most, uint64_t *number) {
  const char *typed = NULL;
  if (!option_string(text, &typed)) return false;
  Decimal decimal;
  int64_t integer = 0;
  bool whole = decimal_parse((const uint8_t *)typed, strlen(typed), &decimal) &&
               decimal_to_integer(&decimal, &integer) && integer >= 0;
  *number = (uint64_t)integer;
  if (whole && *number >= least && *number <= most) return true;
  if (most == INT64_MAX)
    return fail(text->context, "%s= takes a whole number of at least %" PRIu64 ", not '%s'",
                text->option, least, typed);
  return fail(text->context, "%s= takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
              text->option, least, most, typed);
}

/* The bytes in a unit, or 0. */
static double unit_bytes(const char *unit) {
  static const char *const units[][3] = {{"", "B", "bytes"},
                                         {"K", "KB", "KiB"},
                                         {"M", "MB", "MiB"},
                                         {"G", "GB", "GiB"},
                                         {"T", "TB", "TiB"}};
  for (size_t power = 0; power < COUNT_OF(units); power++)
    for (size_t i = 0; i < COUNT_OF(*units); i++)
      if (same_name(unit, units[power][i])) return (double)(1ULL << 10 * power);
  return 0;
}

bool option_bytes(OptionText *text, size_t *bytes) {
  const char *typed = NULL;
  if (!option_string(text, &typed)) return false;
  size_t digits = strspn(typed, "0123456789.");
  const char *unit = typed + digits;
  if (!*unit && !take_string(text, option_word_size(text), &unit)) return false;
  Decimal number;
  if (!decimal_parse((const uint8_t *)typed, digits, &number) || unit_bytes(unit) == 0)
    return fail(text->context, "%s= takes a size such as 256MB or 4GB, not '%.*s%s'", text->option,
                (int)digits, typed, unit);
  double size = decimal_to_real(&number) * unit_bytes(unit);
  size_t most = lesser(UINT64_C(1) << 60, SIZE_MAX);
  *bytes = size < (double)most ? (size_t)size : most;
  return true;
}

bool option_choice(OptionText *text, const char *const *choices, size_t *chosen) {
  const char *typed = NULL;
  if (!option_string(text, &typed)) return false;
  for (*chosen = 0; choices[*chosen]; ++*chosen)
    if (same_name(typed, choices[*chosen])) return true;
  NameList valid = {0};
  Suggestion suggestion = {.typed = typed};
  for (size_t i = 0; choices[i]; i++) {
    name_list_add(&valid, choices[i]);
    suggestion_offer(&suggestion, choices[i]);
  }
  if (suggestion.nearest)
    return fail(text->context, "%s= does not take '%s'; did you mean %s?", text->option, typed,
                suggestion.nearest);
  return fail(text->context, "%s= takes one of %s, not '%s'", text->option, valid.text, typed);
}

static bool read_items(OptionText *text, ReadItem *read, size_t item_size, Buffer *items) {
  bool several = option_text_takes(text, '(');
  text->lone_item = !several;
  if (several && option_text_takes(text, ')')) return true;
  do {
    if (items->size == item_size * OPTION_ITEMS_MAX)
      return fail(text->context, "%s= lists more than %d items", text->option, OPTION_ITEMS_MAX);
    void *item = buffer_push(text->context, items, item_size);
    if (!item || !read(text, memset(item, 0, item_size))) return false;
  } while (several && option_text_takes(text, ','));
  if (!several || option_text_takes(text, ')')) return true;
  if (option_text_ended(text))
    return fail(text->context, "%s= lacks its closing parenthesis", text->option);
  return fail(text->context, "%s= needs a comma or a closing parenthesis before '%.*s'",
              text->option, option_excerpt_size(text), text->at);
}

void *option_list(OptionText *text, ReadItem *read, size_t item_size, size_t *item_count) {
  Buffer items = {0};
  void *list = NULL;
  if (read_items(text, read, item_size, &items))
    list = arena_zeroed(text->context, text->arena, items.size + 1);
  if (list && items.size) memcpy(list, items.bytes, items.size);
  *item_count = list ? items.size / item_size : 0;
  buffer_free(text->context, &items);
  return list;
}

static bool read_string_item(OptionText *text, void *item) { return option_string(text, item); }

bool option_strings(OptionText *text, const char *const **strings, size_t *string_count) {
  *strings = option_list(text, read_string_item, sizeof **strings, string_count);
  return *strings != NULL;
}

bool option_name(OptionText *text, size_t size, const char *what, const char **name) {
  if (opens_quote(text, "'\"`[")) return take_quoted(text, name);
  if (size) return take_string(text, size, name);
  fail(text->context, "%s= lacks the name of a %s", text->option, what);
  return false;
}

/* Only SQL's usual types: any other word is more likely the rest of a name. */
static bool read_column_type(OptionText *text, ColumnSpec *column) {
  static const char *const types[] = {
      "TEXT",    "INTEGER",  "REAL",    "NUMERIC",   "BLOB",      "INT",  "BIGINT",   "SMALLINT",
      "TINYINT", "DOUBLE",   "FLOAT",   "DECIMAL",   "VARCHAR",   "CHAR", "NVARCHAR", "NCHAR",
      "CLOB",    "DATETIME", "BOOLEAN", "TIMESTAMP", "CHARACTER", "DATE"};
  const char *start = text->at;
  size_t type = 0;
  while (type < COUNT_OF(types) && !option_takes_keyword(text, types[type])) type++;
  if (type == COUNT_OF(types))
    return fail(text->context,
                "%s= gives '%s' the unknown type '%.*s'; use TEXT, INTEGER, REAL or NUMERIC, or "
                "put a name that has blanks in quotes",
                text->option, column->name, (int)option_word_size(text), start);
  option_takes_keyword(text, "PRECISION");
  if (option_text_takes(text, '(')) { /* sizes, which SQLite ignores too */
    while (text->at < text->end && strchr("0123456789, ", *text->at)) text->at++;
    if (!option_text_takes(text, ')'))
      return fail(text->context, "%s= has a malformed type for '%s'", text->option, column->name);
  }
  column->declared_type = types[type];
  return true;
}

static bool read_column_item(OptionText *text, void *item) {
  ColumnSpec *column = item;
  if (!option_name(text, option_word_size(text), "column", &column->name)) return false;
  return !option_word_size(text) || read_column_type(text, column);
}

bool option_columns(OptionText *text, const ColumnSpec **columns, size_t *column_count) {
  *columns = option_list(text, read_column_item, sizeof **columns, column_count);
  return *columns != NULL;
}
