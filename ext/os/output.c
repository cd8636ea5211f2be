/* Finds what an output path names, and writes to descriptors. */
#include "os/output.h"

#include "os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { OUTPUT_WAIT_MILLISECONDS = 10, OUTPUT_LINKS_MAX = 40 };

/* ---- Paths */

static int join_path(char joined[PATH_MAX], const char *folder, const char *name) {
  const char *slash = strcmp(folder, "/") ? "/" : "";
  return snprintf(joined, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX ? 0 : ENAMETOOLONG;
}

/* Cuts `path` into its folder, which it returns, and its last name. */
static const char *split_path(char *path, const char **name) {
  for (size_t size = strlen(path); size > 1 && path[size - 1] == '/';) path[--size] = '\0';
  char *slash = strrchr(path, '/');
  *name = slash ? slash + 1 : path;
  if (!slash) return ".";
  *slash = '\0';
  return slash == path ? "/" : path;
}

/* As realpath, but the last name, or the end of its links, need not exist. Returns errno. */
static int resolve_path(const char *path, char resolved[PATH_MAX]) {
  if (realpath(path, resolved)) return 0;
  if (errno != ENOENT || !*path) return errno;
  char rest[PATH_MAX], folder[PATH_MAX], link[PATH_MAX];
  if (snprintf(rest, sizeof rest, "%s", path) >= PATH_MAX) return ENAMETOOLONG;
  for (int links = 0; links < OUTPUT_LINKS_MAX; links++) {
    const char *name;
    if (!realpath(split_path(rest, &name), folder)) return errno;
    if (join_path(resolved, folder, name)) return ENAMETOOLONG;
    ssize_t size = readlink(resolved, link, sizeof link - 1);
    if (size < 0) return 0;
    link[size] = '\0';
    if (join_path(rest, *link == '/' ? "" : folder, link)) return ENAMETOOLONG;
  }
  return ELOOP;
}

static bool names_standard_output(const char *path) {
  return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool os_target_fail(Context *context, const Target *target, int error) {
  const char *name = names_standard_output(target->shown) ? "standard output" : target->shown;
  return fail(context, "cannot write to %s: %s", name, os_error_text(error));
}

bool os_target_find(Context *context, const char *path, Target *target) {
  target->shown = path;
  target->kind = TARGET_STREAM;
  if (names_standard_output(path)) return true;
  struct stat status;
  if (stat(path, &status) != 0) {
    if (errno != ENOENT) return os_target_fail(context, target, errno);
    target->kind = TARGET_ABSENT;
  } else if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
    target->kind = S_ISDIR(status.st_mode) ? TARGET_DIRECTORY : TARGET_FILE;
  } else {
    return S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode) ||
           fail(context, "cannot write to %s: it is a disk or a socket", path);
  }
  int error = resolve_path(path, target->path);
  return !error || os_target_fail(context, target, error);
}

bool os_is_database_file(const char *path, const char *const *databases) {
  static const char *const suffixes[] = {"", "-journal", "-wal", "-shm"};
  if (!databases || !*databases) return false;
  char resolved[PATH_MAX], own[PATH_MAX];
  struct stat status, own_status;
  bool exists = stat(path, &status) == 0;
  if (!exists && resolve_path(path, resolved)) return false;
  for (; *databases; databases++) {
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
      if (snprintf(own, sizeof own, "%s%s", *databases, suffixes[i]) >= PATH_MAX) continue;
      /* SQLite's own names are absolute and free of links already. */
      if (exists ? stat(own, &own_status) == 0 && own_status.st_dev == status.st_dev &&
                       own_status.st_ino == status.st_ino
                 : strcmp(own, resolved) == 0)
        return true;
    }
  }
  return false;
}

/* ---- Signals. A write to a closed pipe, or past the file size limit, raises one that would kill
 * the host. It goes to the writing thread, which holds it off and then takes it away. */

static sigset_t hold_write_signals(void) {
  sigset_t held, before;
  sigemptyset(&held);
  sigaddset(&held, SIGPIPE);
  sigaddset(&held, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &held, &before);
  return before;
}

static void release_write_signals(const sigset_t *before, int error) {
  if (error == EPIPE || error == EFBIG) {
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, error == EPIPE ? SIGPIPE : SIGXFSZ);
    while (sigtimedwait(&raised, NULL, &(struct timespec){0}) < 0 && errno == EINTR) continue;
  }
  pthread_sigmask(SIG_SETMASK, before, NULL);
}

int os_write_at(int file, uint64_t offset, const void *bytes, size_t size) {
  sigset_t before = hold_write_signals();
  int error = 0;
  for (size_t done = 0; done < size && !error;) {
    ssize_t wrote = pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
    if (wrote > 0)
      done += (size_t)wrote;
    else if (wrote == 0 || errno != EINTR)
      error = wrote ? errno : ENOSPC;
  }
  release_write_signals(&before, error);
  return error;
}

/* ---- Streams */

/* True too when the reader has gone, which the next write reports. */
static bool await_room(Context *context, int file) {
  struct pollfd wanted = {.fd = file, .events = POLLOUT};
  while (keep_going(context))
    if (poll(&wanted, 1, OUTPUT_WAIT_MILLISECONDS) > 0) return true;
  return false;
}

/* What the host has printed comes first. */
static bool open_standard_output(Context *context, OutputStream *stream) {
  struct stat status;
  stream->file = STDOUT_FILENO;
  if (fstat(stream->file, &status) != 0) return os_target_fail(context, stream->target, errno);
  stream->may_block = !S_ISREG(status.st_mode);
  if (!await_room(context, stream->file)) return false;
  sigset_t before = hold_write_signals();
  int error = fflush(stdout) ? errno : 0;
  release_write_signals(&before, error);
  return !error || os_target_fail(context, stream->target, error);
}

static bool is_named_pipe(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

bool os_stream_open(Context *context, const Target *target, OutputStream *stream) {
  *stream = (OutputStream){.target = target};
  if (names_standard_output(target->shown)) return open_standard_output(context, stream);
  while (keep_going(context)) {
    stream->file = open(target->shown, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    stream->owned = stream->file >= 0;
    if (stream->owned) return true;
    int error = errno;
    if (error != ENXIO || !is_named_pipe(target->shown))
      return os_target_fail(context, target, error);
    poll(NULL, 0, OUTPUT_WAIT_MILLISECONDS);
  }
  return false;
}

/* Writes what fits in a stream that has room. Where the kernel cannot promise not to wait, room
 * is sure only for PIPE_BUF bytes. */
static ssize_t write_what_fits(const OutputStream *stream, const void *bytes, size_t size) {
  if (!stream->may_block) return write(stream->file, bytes, size);
  struct iovec all = {.iov_base = (void *)bytes, .iov_len = size};
  ssize_t wrote = pwritev2(stream->file, &all, 1, -1, RWF_NOWAIT);
  if (wrote >= 0 || errno == EPIPE) return wrote;
  return write(stream->file, bytes, lesser(size, PIPE_BUF));
}

bool os_stream_write(Context *context, OutputStream *stream, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    if (!await_room(context, stream->file)) return false;
    sigset_t before = hold_write_signals();
    ssize_t wrote = write_what_fits(stream, (const char *)bytes + done, size - done);
    int error = wrote < 0 ? errno : 0;
    /* A reader that leaves during a write raises the signal, though some bytes went. */
    release_write_signals(&before, wrote >= 0 && (size_t)wrote < size - done ? EPIPE : error);
    if (error && error != EAGAIN && error != EINTR)
      return os_target_fail(context, stream->target, error);
    if (wrote > 0) done += (size_t)wrote;
  }
  return true;
}

void os_stream_close(OutputStream *stream) {
  if (stream->owned) close(stream->file);
  stream->owned = false;
}
