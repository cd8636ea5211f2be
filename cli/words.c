/* The shell has already taken one layer of quotes, and nobody wants to type two. So a word is tried
 * on the option parser, and only one that does not pass is changed:
 *
 *   typed               the word         the option text
 *   sep=' > '           sep= >           sep=' > '
 *   key=user,day        key=user,day     key=(user,day)
 *   "key=a, limit=3"    key=a, limit=3   key=a, limit=3 */
#include "words.h"

#include "base/names.h"
#include "base/text.h"
#include "job/options.h"
#include "os/file.h"
#include "os/path_syntax.h"

/* `run` may be NULL. */
static bool options_pass(const char *text, RunOptions *run) {
  static const Host no_host;
  Context context;
  Options options;
  context_init(&context, &no_host);
  bool passed = options_parse(&context, USE_FILE_WRITE, text, strlen(text), &options);
  if (run) run->progress = options.run.progress;
  options_free(&context, &options);
  return passed;
}

bool leaves_progress_open(const char *options) {
  RunOptions run;
  return options_pass(options, &run) && run.progress == PROGRESS_UNSET;
}

/* Finds the option that the word starts with. */
static bool find_option_of_word(const char *word, OptionHelp *option) {
  size_t size = strcspn(word, "=, ");
  for (size_t place = 0; next_option_help(USE_FILE_WRITE, &place, option);)
    if (is_word(word, size, option->name)) return true;
  return false;
}

/* A file named rows needs ./ before it, and date=2024/a.tsv is a file if there is one. What is
 * neither is taken for whichever gives the more helpful error. */
bool is_input_word(const char *word) {
  OsStatus status;
  OptionHelp option;
  bool exists = os_path_status(OS_CURRENT_FOLDER, word, false, &status) == 0;
  bool has_folder = strpbrk(word, OS_SEPARATORS) != NULL;
  if (find_option_of_word(word, &option)) return exists && (has_folder || strchr(word, '.'));
  if (exists || has_folder || strcmp(word, "-") == 0) return true;
  return !strchr(word, '=') && strpbrk(word, ".*?[");
}

/* The parser would drop a blank or a comma at either end of a text, without a word. */
static bool needs_quotes(const char *word, const char *value) {
  size_t size = strlen(value);
  if (!size || is_blank(value[0]) || is_blank(value[size - 1]) || value[size - 1] == ',')
    return true;
  bool is_quoted = strchr("'\"", *value) && quoted_size(value, size) == size;
  return !is_quoted && !options_pass(word, NULL);
}

/* Options that are pasted from SQL keep their commas. But one may be the value, or end a sep=. */
static bool ends_with_spare_comma(const char *word) {
  size_t size = strlen(word), name_size = strcspn(word, "=");
  if (size < 2 || word[size - 1] != ',' || name_size == size - 2) return false;
  return !is_word(word, name_size, "sep") || is_letter(word[size - 2]);
}

static void append_mended_word(sqlite3_str *options, const char *word) {
  int name_size = (int)strcspn(word, "=, ");
  OptionHelp option;
  if (word[name_size] != '=' || !find_option_of_word(word, &option) || !option.example) {
    sqlite3_str_appendall(options, word);
    return;
  }
  const char *value = word + name_size + 1;
  if (*option.example == '\'' && needs_quotes(word, value)) {
    sqlite3_str_appendf(options, "%.*s=%Q", name_size, word, value);
    return;
  }
  char *listed = sqlite3_mprintf("%.*s=(%s)", name_size, word, value);
  bool lacks_parentheses =
      listed && *value && !options_pass(word, NULL) && options_pass(listed, NULL);
  sqlite3_str_appendall(options, lacks_parentheses ? listed : word);
  sqlite3_free(listed);
}

void append_option_word(sqlite3_str *options, char *word) {
  if (!*word) return;
  if (sqlite3_str_length(options)) sqlite3_str_appendall(options, ", ");
  if (ends_with_spare_comma(word)) word[strlen(word) - 1] = '\0';
  append_mended_word(options, word);
}

void append_input_word(sqlite3_str *paths, const char *word) {
  sqlite3_str_appendf(paths, "%s%Q", sqlite3_str_length(paths) ? ", " : "(", word);
}
