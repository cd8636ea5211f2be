/* The first of these words that a type mentions decides. */
#include "value/affinity.h"

#include "base/names.h"

static bool type_mentions(const char *type, const char *word) {
  size_t size = strlen(word);
  for (size_t left = strlen(type); left >= size; left--, type++)
    if (is_word(type, size, word)) return true;
  return false;
}

Affinity affinity_of(const char *declared_type) {
  static const struct {
    const char *word;
    Affinity affinity;
  } rules[] = {{"int", AFFINITY_INTEGER}, {"char", AFFINITY_TEXT}, {"clob", AFFINITY_TEXT},
               {"text", AFFINITY_TEXT},   {"blob", AFFINITY_NONE}, {"real", AFFINITY_REAL},
               {"floa", AFFINITY_REAL},   {"doub", AFFINITY_REAL}};
  if (!declared_type || !*declared_type || same_name(declared_type, "any")) return AFFINITY_NONE;
  for (size_t i = 0; i < COUNT_OF(rules); i++)
    if (type_mentions(declared_type, rules[i].word)) return rules[i].affinity;
  return AFFINITY_NUMERIC;
}
