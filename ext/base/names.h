/* Names as users type them: in any letter case, and sometimes a little wrong. */
#ifndef SECSORT_BASE_NAMES_H
#define SECSORT_BASE_NAMES_H

#include "base/bytes.h"

static inline bool is_spacing(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

/* Not tolower, which follows the host's locale. */
static inline int small_letter(int byte) {
  return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

/* Whether `size` bytes of text are the name, ignoring ASCII case. */
bool spells(const char *text, size_t size, const char *name);

/* Ignores ASCII case and surrounding blanks. */
bool same_name(const char *a, const char *b);

/* Finds what was meant among the names that it is offered. Zero-initialise all but `typed`. */
typedef struct {
  const char *typed;
  const char *nearest; /* NULL if none is near */
  size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);

/* Names with commas between, for a message. Zero-initialised is empty; a long one ends in "...". */
typedef struct {
  char text[400];
  size_t size;
} NameList;

void name_list_add(NameList *list, const char *name);

#endif
