/* A directory stands for its files, but for those that Hadoop hides, such as _SUCCESS. */
#include "source/io/find.h"

#include "os/file.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
  Context *context;
  Arena *names;
  Buffer *found;
  const char *const *protected_paths;
  const char *directory; /* that is being listed */
} InputSearch;

bool is_protected_path(const char *path, const char *const *protected_paths) {
  static const char *const suffixes[] = {"", "-journal", "-wal", "-shm"};
  if (!protected_paths || !*protected_paths) return false;
  char resolved[OS_PATH_MAX], own[OS_PATH_MAX];
  OsStatus status, own_status;
  bool exists = os_path_status(OS_CURRENT_FOLDER, path, true, &status) == 0;
  if (!exists && os_resolve_path(path, resolved)) return false;
  for (; *protected_paths; protected_paths++) {
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
      if (snprintf(own, sizeof own, "%s%s", *protected_paths, suffixes[i]) >= OS_PATH_MAX) continue;
      /* SQLite's own names are absolute and free of links already. */
      if (!exists && strcmp(own, resolved) == 0) return true;
      if (!exists || os_path_status(OS_CURRENT_FOLDER, own, true, &own_status)) continue;
      if (own_status.volume == status.volume && own_status.number == status.number) return true;
    }
  }
  return false;
}

static bool cannot_read(InputSearch *search, const char *path, OsError error) {
  return fail(search->context, "cannot read %s: %s", path, os_error_text(error));
}

static bool add_input_file(InputSearch *search, const char *path, const OsStatus *status) {
  if (is_protected_path(path, search->protected_paths))
    return fail(search->context, "cannot read %s: it is the database's own file", path);
  InputPath input = {.path = arena_string(search->context, search->names, path, strlen(path)),
                     .regular = status->kind == OS_REGULAR && strcmp(path, "-") != 0};
  if (input.regular) input.size = status->size;
  if (!input.path || !keep_going(search->context)) return false;
  return buffer_append(search->context, search->found, &input, sizeof input);
}

static bool add_directory_entry(void *self, const char *name) {
  InputSearch *search = self;
  if (*name == '_' || *name == '.') return true;
  const char *directory = search->directory;
  char path[2 * OS_PATH_MAX];
  const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
  (void)snprintf(path, sizeof path, "%s%s%s", directory, slash, name);
  OsStatus status;
  OsError error = os_path_status(OS_CURRENT_FOLDER, path, true, &status);
  if (error) return cannot_read(search, path, error);
  if (status.kind == OS_DIRECTORY)
    return fail(search->context, "%s is a directory inside the input: use a glob such as %s%s*/*",
                path, directory, slash);
  return add_input_file(search, path, &status);
}

static bool add_input(void *self, const char *path) {
  InputSearch *search = self;
  OsStatus status;
  OsError error = os_path_status(OS_CURRENT_FOLDER, path, true, &status);
  if (error) return cannot_read(search, path, error);
  if (status.kind != OS_DIRECTORY) return add_input_file(search, path, &status);
  search->directory = path;
  error = os_list(OS_CURRENT_FOLDER, path, add_directory_entry, search);
  return error ? cannot_read(search, path, error) : !failed(search->context);
}

static int compare_input_paths(const void *a, const void *b) {
  return strcmp(((const InputPath *)a)->path, ((const InputPath *)b)->path);
}

bool find_inputs(Context *context, const char *path, const char *const *protected_paths,
                 Arena *names, Buffer *found) {
  InputSearch search = {context, names, found, protected_paths, NULL};
  OsStatus status;
  if (strpbrk(path, "*?[") && os_path_status(OS_CURRENT_FOLDER, path, true, &status)) {
    OsError error = os_glob(path, add_input, &search);
    if (error == OS_ABSENT) return fail(context, "no file matches %s", path);
    if (error) return cannot_read(&search, path, error);
  } else {
    add_input(&search, path);
  }
  if (found->size)
    qsort(found->bytes, ITEM_COUNT(*found, InputPath), sizeof(InputPath), compare_input_paths);
  return !failed(context);
}
