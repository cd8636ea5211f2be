/* Input files on POSIX. They are read and never mapped: a mapped file that shrinks kills the host.
 */
#include "os/input.h"

#include "os/os.h"
#include "os/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { INPUT_WAIT_MS = 10, INPUT_PIPE_SIZE = 1 << 20, SPENT_INPUTS_KEPT = 16 };

typedef struct {
  Context *context;
  Arena *names;
  Buffer *found;
  const char *const *protected_paths;
} InputSearch;

static bool is_standard_input(const char *path) { return strcmp(path, "-") == 0; }

static bool cannot_read(InputSearch *search, const char *path) {
  return fail(search->context, "cannot read %s: %s", path, os_error_text(errno));
}

static bool add_input_file(InputSearch *search, const char *path, const struct stat *status) {
  if (os_is_database_file(is_standard_input(path) ? "/dev/stdin" : path, search->protected_paths))
    return fail(search->context, "cannot read %s: it is the database's own file", path);
  InputPath input = {.path = arena_string(search->context, search->names, path, strlen(path)),
                     .regular = S_ISREG(status->st_mode) && !is_standard_input(path)};
  if (input.regular) input.size = (uint64_t)status->st_size;
  return input.path && buffer_append(search->context, search->found, &input, sizeof input) &&
         keep_going(search->context);
}

static bool is_passed_over(const char *name) { return name[0] == '_' || name[0] == '.'; }

static bool add_directory_entry(InputSearch *search, const char *directory, const char *name) {
  char path[PATH_MAX + NAME_MAX + 2];
  struct stat status;
  const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
  (void)snprintf(path, sizeof path, "%s%s%s", directory, slash, name);
  if (stat(path, &status) != 0) return cannot_read(search, path);
  if (S_ISDIR(status.st_mode))
    return fail(search->context, "%s is a directory inside the input: use a glob such as %s%s*/*",
                path, directory, slash);
  return add_input_file(search, path, &status);
}

static bool add_input_directory(InputSearch *search, const char *path) {
  DIR *directory = opendir(path);
  if (!directory) return cannot_read(search, path);
  bool ok = true;
  while (ok) {
    errno = 0;
    const struct dirent *entry = readdir(directory);
    if (!entry) break;
    ok = is_passed_over(entry->d_name) || add_directory_entry(search, path, entry->d_name);
  }
  if (ok && errno) ok = cannot_read(search, path);
  closedir(directory);
  return ok;
}

static bool add_input(InputSearch *search, const char *path, const struct stat *status) {
  return S_ISDIR(status->st_mode) ? add_input_directory(search, path)
                                  : add_input_file(search, path, status);
}

/* A folder that cannot be listed must not lose its rows without a word. */
static int stop_unless_absent(const char *path, int error) {
  (void)path;
  return error != ENOENT && error != ENOTDIR;
}

static bool add_input_matches(InputSearch *search, const char *pattern) {
  glob_t matches = {0};
  int result = glob(pattern, GLOB_NOSORT, stop_unless_absent, &matches);
  bool ok =
      result == 0 || (result == GLOB_NOMATCH ? fail(search->context, "no file matches %s", pattern)
                                             : cannot_read(search, pattern));
  for (size_t i = 0; ok && i < matches.gl_pathc; i++) {
    const char *path = matches.gl_pathv[i];
    struct stat status;
    ok = stat(path, &status) == 0 ? add_input(search, path, &status) : cannot_read(search, path);
  }
  globfree(&matches);
  return ok;
}

static bool add_inputs(InputSearch *search, const char *path) {
  struct stat status;
  if ((is_standard_input(path) ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0)
    return add_input(search, path, &status);
  return strpbrk(path, "*?[") ? add_input_matches(search, path) : cannot_read(search, path);
}

static int compare_input_paths(const void *a, const void *b) {
  return strcmp(((const InputPath *)a)->path, ((const InputPath *)b)->path);
}

bool os_input_find(Context *context, const char *path, const char *const *protected_paths,
                   Arena *names, Buffer *found) {
  InputSearch search = {context, names, found, protected_paths};
  if (!add_inputs(&search, path)) return false;
  if (found->size)
    qsort(found->bytes, ITEM_COUNT(*found, InputPath), sizeof(InputPath), compare_input_paths);
  return true;
}

/* A pipe with no name, or standard input, would seem empty or cut to a second reader. The process
 * remembers the last few that it opened. A terminal and a named pipe can be written to again. */
static bool is_spent(const InputPath *input, int file, const struct stat *status) {
  static _Atomic uint64_t opened[SPENT_INPUTS_KEPT];
  static _Atomic unsigned opened_count;
  bool inherited = is_standard_input(input->path) || strncmp(input->path, "/dev/", 5) == 0 ||
                   strncmp(input->path, "/proc/", 6) == 0;
  if (input->regular || !inherited || S_ISCHR(status->st_mode)) return false;
  uint64_t identity = (uint64_t)status->st_dev << 40 ^ status->st_ino;
  for (size_t i = 0; i < SPENT_INPUTS_KEPT; i++)
    if (opened[i] == identity) return lseek(file, 0, SEEK_CUR) != 0;
  opened[opened_count++ % SPENT_INPUTS_KEPT] = identity;
  return false;
}

int os_input_open(const InputPath *input, int *file, uint64_t *size) {
  /* Without O_NONBLOCK, opening a FIFO would wait for its writer, deaf to interrupts. */
  do
    *file = is_standard_input(input->path)
                ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                : open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  while (*file < 0 && errno == EINTR);
  struct stat status;
  if (*file < 0 || fstat(*file, &status) != 0) return errno;
  if (is_spent(input, *file, &status)) return EALREADY;
  *size = (uint64_t)status.st_size;
#ifdef F_SETPIPE_SZ
  /* A roomier pipe lets its writer run while a chunk is parsed. */
  if (!input->regular) (void)fcntl(*file, F_SETPIPE_SZ, INPUT_PIPE_SIZE);
#endif
  return 0;
}

int os_input_read(int file, void *to, size_t room, size_t *got) {
  struct pollfd wanted = {.fd = file, .events = POLLIN};
  int ready = poll(&wanted, 1, INPUT_WAIT_MS);
  if (ready == 0) return EAGAIN;
  ssize_t size = ready < 0 ? -1 : read(file, to, room);
  if (size < 0) return errno == EINTR ? EAGAIN : errno;
  *got = (size_t)size;
  return 0;
}

int os_input_read_at(int file, uint64_t offset, void *to, size_t size, size_t *got) {
  for (*got = 0; *got < size;) {
    ssize_t more = pread(file, (char *)to + *got, size - *got, (off_t)(offset + *got));
    if (more == 0) break;
    if (more < 0 && errno != EINTR) return errno;
    if (more > 0) *got += (size_t)more;
  }
  return 0;
}

void os_input_close(int file) { close(file); }
