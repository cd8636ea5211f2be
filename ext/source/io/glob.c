/* The C library's glob and fnmatch follow the host's locale, so that s_?.tsv would match s_é.tsv in
 * one program and not in the next. Here names are UTF-8, and ranges go by code point. */
#include "source/io/glob.h"

#include "base/text.h"
#include "os/path_syntax.h"

typedef struct {
  const uint8_t *at, *end;
} GlobText;

/* A byte that is not UTF-8 is a character of its own, which equals no other. */
static uint32_t take_character(GlobText *text) {
  const uint8_t *start = text->at;
  uint32_t character = utf8_next(&text->at, text->end);
  if (character != UTF8_INVALID) return character;
  text->at = start + 1;
  return UTF8_INVALID + *start;
}

static uint32_t take_escaped_character(GlobText *pattern) {
  if (*pattern->at == '\\' && pattern->end - pattern->at > 1) pattern->at++;
  return take_character(pattern);
}

static bool is_in_range(uint32_t character, uint32_t least, uint32_t most) {
  uint32_t other = os_other_case(character);
  return (character >= least && character <= most) || (other >= least && other <= most);
}

/* If a class such as [:digit:] comes next, takes it and notes whether it has the character. */
static bool take_class(GlobText *pattern, uint32_t character, bool *found) {
  /* Each class is a list of ranges, as their first and last characters. */
  static const char *const classes[][2] = {{"[:alnum:]", "09AZaz"},
                                           {"[:alpha:]", "AZaz"},
                                           {"[:blank:]", "  \t\t"},
                                           {"[:digit:]", "09"},
                                           {"[:cntrl:]", "\1\37\177\177"},
                                           {"[:graph:]", "!~"},
                                           {"[:lower:]", "az"},
                                           {"[:print:]", " ~"},
                                           {"[:punct:]", "!/:@[`{~"},
                                           {"[:space:]", "  \t\r"},
                                           {"[:upper:]", "AZ"},
                                           {"[:xdigit:]", "09AFaf"}};
  for (size_t i = 0; i < COUNT_OF(classes); i++) {
    size_t size = strlen(classes[i][0]);
    if ((size_t)(pattern->end - pattern->at) < size ||
        memcmp(pattern->at, classes[i][0], size) != 0)
      continue;
    for (const uint8_t *range = (const uint8_t *)classes[i][1]; *range; range += 2)
      *found |= character >= range[0] && character <= range[1];
    pattern->at += size;
    return true;
  }
  return false;
}

/* Takes a set that starts with [. One that is never closed is no set, but a plain [. */
static bool take_set(GlobText *pattern, uint32_t character) {
  GlobText set = {++pattern->at, pattern->end};
  bool negated = set.at < set.end && (*set.at == '!' || *set.at == '^'), found = false;
  set.at += negated;
  for (const uint8_t *first = set.at; set.at < set.end && (*set.at != ']' || set.at == first);) {
    if (take_class(&set, character, &found)) continue;
    uint32_t least = take_escaped_character(&set), most = least;
    if (set.end - set.at > 1 && set.at[0] == '-' && set.at[1] != ']') {
      set.at++;
      most = take_escaped_character(&set);
    }
    found |= is_in_range(character, least, most);
  }
  if (set.at == set.end) return character == '[';
  pattern->at = set.at + 1;
  return found != negated;
}

/* Takes the part of the pattern that stands for one character, and says whether it is this one. */
static bool take_match(GlobText *pattern, uint32_t character) {
  if (pattern->at == pattern->end) return false;
  if (*pattern->at == '[') return take_set(pattern, character);
  bool is_any = *pattern->at == '?';
  uint32_t wanted = take_escaped_character(pattern);
  return is_any || is_in_range(character, wanted, wanted);
}

/* After a mismatch the latest * takes one more character. Earlier ones need never be tried again.
 */
bool glob_matches(const char *pattern_text, size_t pattern_size, const char *name_text) {
  GlobText pattern = {(const uint8_t *)pattern_text, (const uint8_t *)pattern_text + pattern_size};
  GlobText name = {(const uint8_t *)name_text, (const uint8_t *)name_text + strlen(name_text)};
  GlobText after_star = {0}, starred = {0};
  for (;;) {
    if (pattern.at < pattern.end && *pattern.at == '*') {
      pattern.at++;
      after_star = pattern;
      starred = name;
    } else if (name.at == name.end) {
      return pattern.at == pattern.end;
    } else if (!take_match(&pattern, take_character(&name))) {
      if (!after_star.at) return false;
      take_character(&starred);
      pattern = after_star;
      name = starred;
    }
  }
}
