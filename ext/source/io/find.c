/* A directory stands for its files, and a glob for its matches, but for the names that Hadoop
 * hides, such as _SUCCESS. Whatever cannot be looked at is an error, since it might have held rows.
 */
#include "source/io/find.h"

#include "base/text.h"
#include "os/file.h"
#include "os/path_syntax.h"
#include "source/io/database.h"
#include "source/io/glob.h"

#include <stdlib.h>

typedef struct {
  Context *context;
  Arena *names;
  Buffer *found;
  const char *const *protected_paths;
  size_t match_count;
  char path[OS_PATH_MAX]; /* what is being looked at; it grows and shrinks as the search goes */
} InputSearch;

/* A directory that is being listed. */
typedef struct {
  InputSearch *search;
  size_t path_size;    /* bytes in its path, with the last slash */
  const char *pattern; /* the rest of the glob, or NULL for all of its files */
} InputFolder;

static bool cannot_read(InputSearch *search, OsError error) {
  const char *path = *search->path ? search->path : ".";
  return fail(search->context, "cannot read %s: %s", path, os_error_text(error));
}

/* Keeps the first `kept` bytes of the path, and adds to them. */
static bool extend_path(InputSearch *search, size_t kept, const char *text, size_t size) {
  if (kept + size >= OS_PATH_MAX)
    return fail(search->context, "a path may be %d bytes at most", OS_PATH_MAX - 1);
  memcpy(search->path + kept, text, size);
  search->path[kept + size] = '\0';
  return true;
}

static bool is_hidden_name(const char *name) { return *name == '_' || *name == '.'; }

static bool add_input_file(InputSearch *search, const OsStatus *status) {
  const char *path = search->path;
  const char *database = describe_database_file(path, search->protected_paths);
  if (database) return fail(search->context, "cannot read %s: it is %s", path, database);
  InputPath input = {.path = arena_string(search->context, search->names, path, strlen(path)),
                     .regular = status->kind == OS_REGULAR && strcmp(path, "-") != 0};
  if (input.regular) input.size = status->size;
  if (!input.path || !keep_going(search->context)) return false;
  return buffer_append(search->context, search->found, &input, sizeof input);
}

static bool add_directory_entry(void *self, const char *name) {
  const InputFolder *folder = self;
  InputSearch *search = folder->search;
  if (is_hidden_name(name)) return true;
  if (!extend_path(search, folder->path_size, name, strlen(name))) return false;
  OsStatus status;
  OsError error = os_path_status(OS_CURRENT_FOLDER, search->path, true, &status);
  if (error) return cannot_read(search, error);
  if (status.kind != OS_DIRECTORY) return add_input_file(search, &status);
  return fail(search->context, "%s is a directory inside the input: use a glob such as %.*s*/*",
              search->path, (int)folder->path_size, search->path);
}

static bool add_input(InputSearch *search) {
  OsStatus status;
  OsError error = os_path_status(OS_CURRENT_FOLDER, search->path, true, &status);
  if (error) return cannot_read(search, error);
  search->match_count++;
  if (status.kind != OS_DIRECTORY) return add_input_file(search, &status);
  size_t size = strlen(search->path);
  bool is_ended = os_is_separator(search->path[size - 1]) || size == os_drive_size(search->path);
  InputFolder folder = {search, size + !is_ended, NULL};
  if (!is_ended && !extend_path(search, size, "/", 1)) return false;
  error = os_list(OS_CURRENT_FOLDER, search->path, add_directory_entry, &folder);
  search->path[size] = '\0';
  return error ? cannot_read(search, error) : !failed(search->context);
}

/* ---- Globs */

static bool is_no_match(OsError error) { return error == OS_ABSENT || error == OS_NOT_DIRECTORY; }

static bool add_matches(InputSearch *search, const char *pattern);

/* A hidden name is matched only by a pattern that spells its first character. */
static bool add_entry_if_matching(void *self, const char *name) {
  const InputFolder *folder = self;
  InputSearch *search = folder->search;
  size_t size = strcspn(folder->pattern, OS_SEPARATORS);
  if (is_hidden_name(name) && *name != *folder->pattern) return true;
  if (!glob_matches(folder->pattern, size, name)) return keep_going(search->context);
  /* A file that is named - is not standard input. */
  if (!folder->path_size && strcmp(name, "-") == 0) name = "./-";
  if (!extend_path(search, folder->path_size, name, strlen(name))) return false;
  if (!folder->pattern[size]) return add_input(search);
  /* Windows would take file/.. for the folder that the file is in. */
  OsStatus status;
  os_path_status(OS_CURRENT_FOLDER, search->path, true, &status);
  return status.kind == OS_REGULAR || add_matches(search, folder->pattern + size);
}

/* Goes on from the present path, as far as the pattern is plain, and lists the folder there. */
static bool add_matches(InputSearch *search, const char *pattern) {
  size_t size = strlen(search->path), plain = strcspn(pattern, "*?[");
  bool is_last = !pattern[plain];
  while (!is_last && plain && !os_is_separator(pattern[plain - 1])) plain--;
  for (size_t i = 0; i < plain; i++) {
    if (pattern[i] == '\\' && !os_is_separator('\\') && i + 1 < plain) i++;
    if (!extend_path(search, size++, pattern + i, 1)) return false;
  }
  OsStatus status;
  if (is_last)
    return is_no_match(os_path_status(OS_CURRENT_FOLDER, search->path, false, &status)) ||
           add_input(search);
  InputFolder folder = {search, size, pattern + plain};
  OsError error =
      os_list(OS_CURRENT_FOLDER, size ? search->path : ".", add_entry_if_matching, &folder);
  search->path[size] = '\0';
  return error && !is_no_match(error) ? cannot_read(search, error) : !failed(search->context);
}

static bool is_existing_path(const char *path) {
  OsStatus status;
  return os_path_status(OS_CURRENT_FOLDER, path, false, &status) == 0;
}

static int compare_input_paths(const void *a, const void *b) {
  return strcmp(((const InputPath *)a)->path, ((const InputPath *)b)->path);
}

static bool add_path(InputSearch *search, const char *path) {
  size_t first = ITEM_COUNT(*search->found, InputPath);
  search->match_count = 0;
  if (!*path) return fail(search->context, "the path is empty; give a file, or '-'");
  size_t drive_size = os_drive_size(path);
  if (strpbrk(path + drive_size, "*?[") && !is_existing_path(path)) {
    if (!extend_path(search, 0, path, drive_size)) return false;
    if (!add_matches(search, path + drive_size)) return false;
    if (!search->match_count) return fail(search->context, "no file matches %s", path);
  } else if (!extend_path(search, 0, path, strlen(path)) || !add_input(search)) {
    return false;
  }
  size_t added = ITEM_COUNT(*search->found, InputPath) - first;
  if (added)
    qsort(ITEMS(*search->found, InputPath) + first, added, sizeof(InputPath), compare_input_paths);
  return true;
}

/* ---- Lists, such as ("a.tsv", "logs/") */

static const char *after_blanks(const char *text) {
  while (is_blank(*text)) text++;
  return text;
}

static bool add_listed_paths(InputSearch *search, const char *list) {
  const char *at = list, *end = list + strlen(list);
  do {
    at = after_blanks(at + 1);
    size_t size = quoted_size(at, (size_t)(end - at));
    if (!size) break;
    char *path = arena_zeroed(search->context, search->names, size);
    if (!path) return false;
    unquote(path, at, size);
    if (!add_path(search, path)) return false;
    at = after_blanks(at + size);
    if (*at == ')' && !*after_blanks(at + 1)) return true;
  } while (*at == ',');
  return fail(search->context, "a list of paths is written (\"a.tsv\", \"b.tsv\"), not %s", list);
}

bool find_inputs(Context *context, const char *path, const char *const *protected_paths,
                 Arena *names, Buffer *found) {
  InputSearch search = {context, names, found, protected_paths, 0, ""};
  bool is_list = *path == '(' && strspn(after_blanks(path + 1), "'\"") && !is_existing_path(path);
  return is_list ? add_listed_paths(&search, path) : add_path(&search, path);
}
