/* Finds the ends of SQL's quotes and comments. SQLite parses all the rest. */
#include "sqlite/host/sql_text.h"

#include "base/names.h"

const char *sql_unquote(Session *session, const char *text, size_t size) {
  size = trim_blanks(&text, size);
  char *copy = arena_string(&session->context, &session->arena, text, size);
  if (copy && size && quoted_size(copy, size) == size) unquote(copy, copy, size);
  return copy;
}

static const char *past_blanks_and_comments(const char *text) {
  for (;;) {
    if (is_blank(*text)) {
      text++;
    } else if (strncmp(text, "--", 2) == 0) {
      text += strcspn(text, "\n");
    } else if (strncmp(text, "/*", 2) == 0) {
      const char *end = strstr(text + 2, "*/");
      text = end ? end + 2 : text + strlen(text);
    } else {
      return text;
    }
  }
}

bool sql_creates_virtual_table(const char *text) {
  text = past_blanks_and_comments(text);
  while (*text == ';') text = past_blanks_and_comments(text + 1);
  if (sqlite3_strlike("create%", text, 0) != 0) return false;
  return sqlite3_strlike("virtual%", past_blanks_and_comments(text + strlen("create")), 0) == 0;
}

bool sql_is_query(const char *text) {
  text = past_blanks_and_comments(text);
  while (*text == '(') text = past_blanks_and_comments(text + 1);
  size_t size = strcspn(text, " \t\n\f\r(*'\"`[-+/~");
  return (is_word(text, size, "select") || is_word(text, size, "with") ||
          is_word(text, size, "values")) &&
         *past_blanks_and_comments(text + size);
}

size_t sql_statement_size(const char *text) {
  const char *end = text, *text_end = text + strlen(text);
  for (const char *at = text; *(at = past_blanks_and_comments(at));) {
    size_t size = quoted_size(at, (size_t)(text_end - at));
    if (!size && is_opening_quote(*at)) return strlen(text); /* unclosed, as SQLite will say */
    at += greater(size, 1);
    if (at[-1] != ';') end = at;
  }
  return (size_t)(end - text);
}
