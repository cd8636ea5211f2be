/* The grammar of option values: texts, numbers, choices, lists and terms. Each reader starts after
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

/* These three pass over blanks first. */
bool option_text_ended(OptionText *text);
bool option_text_takes(OptionText *text, char mark);
/* The size of the unquoted word that comes next. */
size_t option_word_size(OptionText *text);

/* How much of the rest a message should show. */
int option_excerpt_size(const OptionText *text);

bool option_string(OptionText *text, const char **string);
bool option_count(OptionText *text, uint64_t least, uint64_t most, uint64_t *number);
bool option_bytes(OptionText *text, size_t *bytes);
/* `choices` ends with NULL. */
bool option_choice(OptionText *text, const char *const *choices, size_t *chosen);

/* Each takes one item, or any number in parentheses. */
bool option_strings(OptionText *text, const char *const **strings, size_t *string_count);
bool option_columns(OptionText *text, const ColumnSpec **columns, size_t *column_count);

typedef enum { TERM_WHOLE, TERM_COLUMN_ONLY, TERM_WITHOUT_COLUMN } TermForm;
bool option_terms(OptionText *text, TermForm form, TermList *list);
