/* Compares names, and finds the nearest to one that is misspelled. */
#include "base/names.h"

#include <stdio.h>

enum { SUGGESTED_SIZE_MAX = 64, LISTED_NAMES_MAX = 12 };

static bool same_letters(const char *a, const char *b, size_t size) {
  for (size_t i = 0; i < size; i++)
    if (lower_ascii(a[i]) != lower_ascii(b[i]) && !(is_blank(a[i]) && is_blank(b[i]))) return false;
  return true;
}

bool is_word(const char *text, size_t size, const char *word) {
  return strlen(word) == size && same_letters(text, word, size);
}

bool text_is_name(const char *text, size_t size, const char *name) {
  size = trim_blanks(&text, size);
  return trim_blanks(&name, strlen(name)) == size && same_letters(text, name, size);
}

/* The fewest letters to add, drop, change or swap with a neighbour. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
  uint8_t cost[SUGGESTED_SIZE_MAX + 1][SUGGESTED_SIZE_MAX + 1];
  for (size_t i = 0; i <= a_size; i++) {
    for (size_t j = 0; j <= b_size; j++) {
      size_t best = i + j;
      if (i && j) {
        best = lesser(cost[i - 1][j], cost[i][j - 1]) + 1;
        best = lesser(best, cost[i - 1][j - 1] + (size_t)!same_letters(a + i - 1, b + j - 1, 1));
      }
      if (i > 1 && j > 1 && same_letters(a + i - 1, b + j - 2, 1) &&
          same_letters(a + i - 2, b + j - 1, 1))
        best = lesser(best, cost[i - 2][j - 2] + (size_t)1);
      cost[i][j] = (uint8_t)best;
    }
  }
  return cost[a_size][b_size];
}

/* As `Order Date` and `order_date` end with `date`. */
static bool ends_with_word(const char *name, size_t size, const char *word, size_t word_size) {
  if (word_size >= size) return false;
  const char *last = name + size - word_size;
  return !is_letter(last[-1]) && same_letters(last, word, word_size);
}

void suggestion_offer(Suggestion *suggestion, const char *name) {
  size_t typed_size = strlen(suggestion->typed);
  size_t size = strlen(name);
  if (greater(typed_size, size) > SUGGESTED_SIZE_MAX) return;
  size_t distance = edit_distance(suggestion->typed, typed_size, name, size);
  size_t shorter = lesser(typed_size, size);
  bool abbreviates = shorter >= 3 && same_letters(suggestion->typed, name, shorter);
  abbreviates |= typed_size >= 3 && ends_with_word(name, size, suggestion->typed, typed_size);
  if (!abbreviates && distance > (shorter + 1) / 3) return;
  /* Of two that are as near, a slip is likelier to have spared the first letter. */
  distance = 2 * distance + !same_letters(suggestion->typed, name, 1);
  if (suggestion->nearest && distance >= suggestion->distance) return;
  suggestion->nearest = name;
  suggestion->distance = distance;
}

const char *advice_on_quoting(const char *name) {
  for (const uint8_t *at = (const uint8_t *)name; *at; at++)
    if (*at < 0x80 && !is_letter(*at) && !is_digit(*at) && !strchr("_.", *at))
      return " In an expression, put it in double quotes";
  return "";
}

void name_list_add(NameList *list, const char *name) {
  size_t room = sizeof list->text - list->size;
  if (!room) return;
  bool fits = list->count++ < LISTED_NAMES_MAX && strlen(name) + sizeof ", , ..." <= room;
  int size =
      snprintf(list->text + list->size, room, "%s%s", list->size ? ", " : "", fits ? name : "...");
  list->size += fits ? (size_t)size : room;
}
