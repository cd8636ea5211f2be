/* Names as users type them: in any letter case, and sometimes a little wrong. */
#pragma once

#include "base/text.h"

/* Whether `size` bytes of text are the word, ignoring ASCII case. */
bool is_word(const char *text, size_t size, const char *word);

/* Both ignore ASCII case and surrounding blanks. Any blank matches any other, so that a space
 * stands for the line break in a spreadsheet's heading. */
bool text_is_name(const char *text, size_t size, const char *name);
static inline bool same_name(const char *a, const char *b) { return text_is_name(a, strlen(a), b); }

/* Finds what was meant among the names that it is offered. Zero-initialise all but `typed`. */
typedef struct {
  const char *typed;
  const char *nearest; /* NULL if none is near */
  size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);

/* What to add after suggesting a column's name, if an expression would need it in quotes. */
const char *advice_on_quoting(const char *name);

/* Names with commas between, for a message. Zero-initialised is empty; past a dozen names it
 * ends in "...". */
typedef struct {
  char text[400];
  size_t size, count;
} NameList;

void name_list_add(NameList *list, const char *name);
