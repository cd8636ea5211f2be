/* The grammar of option values: texts, numbers, choices and lists. Each reader starts after
 * the option's `=`, and its errors name the option. */
#pragma once

#include "job/options.h"

typedef struct {
  Context *context;
  Arena *arena;
  const char *at, *end;
  const char *option; /* the one being read, or last read */
  bool lone_item;     /* it takes a list, and had no parentheses */
} OptionText;

/* These four pass over blanks first. */
bool option_text_ended(OptionText *text);
bool option_text_takes(OptionText *text, char mark);
bool option_takes_keyword(OptionText *text, const char *keyword);
/* The size of the unquoted word that comes next. */
size_t option_word_size(OptionText *text);

/* How much of the rest a message should show. */
int option_excerpt_size(const OptionText *text);

bool option_string(OptionText *text, const char **string);
/* A string with each \t, \n, \r and \x01 to \x7f as that character. Other backslashes stay. On
 * failure it is the string as it was. */
const char *option_unescaped(OptionText *text, const char *string);
bool option_count(OptionText *text, uint64_t least, uint64_t most, uint64_t *number);
bool option_bytes(OptionText *text, size_t *bytes);
/* `choices` ends with NULL. */
bool option_choice(OptionText *text, const char *const *choices, size_t *chosen);

/* A name in quotes, or else the next `size` bytes. `what` it is the name of, for the message. */
bool option_name(OptionText *text, size_t size, const char *what, const char **name);

/* Each takes one item, or any number in parentheses. The first returns them in the arena, or NULL
 * on failure. */
typedef bool ReadItem(OptionText *text, void *item);
void *option_list(OptionText *text, ReadItem *read, size_t item_size, size_t *item_count);
bool option_strings(OptionText *text, const char *const **strings, size_t *string_count);
bool option_columns(OptionText *text, const ColumnSpec **columns, size_t *column_count);
