/* Opening, reading and writing files. */
#include "os/posix/posix.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>

enum { PIPE_WAIT_MILLISECONDS = 10, PIPES_REMEMBERED = 16 };

/* A write to a closed pipe, or past the file size limit, raises a signal that would kill the host.
 * It goes to the writing thread, which holds it off and then takes it away. */
static sigset_t hold_write_signals(void) {
  sigset_t held, before;
  sigemptyset(&held);
  sigaddset(&held, SIGPIPE);
  sigaddset(&held, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &held, &before);
  return before;
}

static void release_write_signals(const sigset_t *before, OsError error) {
  if (error == EPIPE) native_discard_signal(SIGPIPE);
  if (error == EFBIG) native_discard_signal(SIGXFSZ);
  pthread_sigmask(SIG_SETMASK, before, NULL);
}

/* Succeeds too when the other end has gone, which the next read or write reports. */
static OsError await_file(OsFile file, short event) {
  int ready = native_await(posix_descriptor(file), event, PIPE_WAIT_MILLISECONDS);
  return ready == 0 ? OS_NOT_READY : posix_check(ready);
}

/* ---- Opening */

/* If the host has closed a standard stream, what it prints there must not land in a job's file. */
static OsError take_descriptor(int descriptor, OsFile *file) {
  if (descriptor >= 0 && descriptor <= STDERR_FILENO) {
    int low = descriptor;
    descriptor = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(low);
  }
  *file = (OsFile){.handle = descriptor + 1};
  return posix_check(descriptor);
}

/* A pipe with no name, or standard input, would seem empty or cut to a second reader. The process
 * remembers the last few that it opened. A terminal and a named pipe can be written to again. */
static bool was_read_before(OsFile file, const OsStatus *status) {
  static _Atomic uint64_t opened[PIPES_REMEMBERED];
  static _Atomic unsigned opened_count;
  uint64_t identity = status->volume << 40 ^ status->number;
  for (size_t i = 0; i < PIPES_REMEMBERED; i++)
    if (opened[i] == identity) return lseek(posix_descriptor(file), 0, SEEK_CUR) != 0;
  opened[opened_count++ % PIPES_REMEMBERED] = identity;
  return false;
}

static OsError open_to_read(OsFile folder, const char *path, OsFile *file) {
  /* Without O_NONBLOCK, opening a named pipe would wait for its writer, deaf to interrupts. */
  enum { FLAGS = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK };
  *file = strcmp(path, "-") == 0 ? (OsFile){.handle = STDIN_FILENO + 1, .borrowed = true}
                                 : posix_take_kept(folder, path);
  while (!file->handle) {
    *file = (OsFile){.handle = openat(posix_descriptor(folder), path, FLAGS) + 1, .is_input = true};
    if (!file->handle && errno != EINTR) return posix_error(errno);
  }
  return 0;
}

static OsError open_input(OsFile folder, const char *path, OsFile *file) {
  OsStatus status;
  OsError error = open_to_read(folder, path, file);
  if (!error) error = os_file_status(*file, &status);
  if (error || status.kind == OS_DEVICE) return error;
  if (status.kind == OS_REGULAR && !file->borrowed) return 0;
  native_widen_pipe(posix_descriptor(*file));
  bool inherited = file->borrowed || !strncmp(path, "/dev/", 5) || !strncmp(path, "/proc/", 6);
  return inherited && was_read_before(*file, &status) ? OS_READ_TWICE : 0;
}

/* What the host has printed comes first. */
static OsError open_standard_output(OsFile *file) {
  OsStatus status;
  *file = (OsFile){.handle = STDOUT_FILENO + 1, .borrowed = true};
  OsError error = os_file_status(*file, &status);
  if (!error) error = await_file(*file, POLLOUT);
  if (error) return error;
  file->may_block = status.kind != OS_REGULAR;
  sigset_t before = hold_write_signals();
  error = posix_check(fflush(stdout));
  release_write_signals(&before, error);
  return error;
}

static OsError open_stream(int folder, const char *path, OsFile *file) {
  if (strcmp(path, "-") == 0) return open_standard_output(file);
  struct stat status;
  int flags = O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
  OsError error = take_descriptor(openat(folder, path, flags), file);
  if (error != ENXIO || fstatat(folder, path, &status, 0) || !S_ISFIFO(status.st_mode))
    return error;
  poll(NULL, 0, PIPE_WAIT_MILLISECONDS);
  return OS_NOT_READY;
}

static int open_temporary(int folder, const char *path) {
  int descriptor = native_open_unnamed(folder, path, false);
  if (descriptor >= 0 || errno != ENOTSUP) return descriptor;
  char name[OS_PATH_MAX];
  snprintf(name, sizeof name, "%s/secsort-XXXXXX", path);
  descriptor = mkostemp(name, O_CLOEXEC);
  if (descriptor >= 0) unlink(name);
  return descriptor;
}

OsError os_open(OsFile folder, const char *path, OsOpenMode mode, OsFile *file) {
  int in = posix_descriptor(folder), flags = O_NOFOLLOW | O_CLOEXEC;
  *file = (OsFile){0};
  switch (mode) {
  case OS_OPEN_INPUT: return open_input(folder, path, file);
  case OS_OPEN_PEEK: return open_to_read(folder, path, file);
  case OS_OPEN_STREAM: return open_stream(in, path, file);
  case OS_OPEN_FOLDER: return take_descriptor(native_open_folder(in, path), file);
  case OS_OPEN_TEMPORARY: return take_descriptor(open_temporary(in, path), file);
  case OS_OPEN_UNNAMED: return take_descriptor(native_open_unnamed(in, path, true), file);
  case OS_OPEN_OUTPUT: flags |= O_WRONLY | O_CREAT; break;
  case OS_OPEN_DIRECTORY: flags |= O_RDONLY | O_DIRECTORY; break;
  }
  return take_descriptor(openat(in, path, flags, 0666), file);
}

OsError os_close(OsFile *file) {
  bool closes = file->handle && !file->borrowed;
  if (closes && file->is_input) closes = !posix_keep_if_locked(*file);
  int result = closes ? close(posix_descriptor(*file)) : 0;
  *file = (OsFile){0};
  return errno == EINTR ? 0 : posix_check(result);
}

/* ---- Reading and writing */

OsError os_read(OsFile file, void *to, size_t room, size_t *got) {
  *got = 0;
  OsError error = await_file(file, POLLIN);
  if (error) return error;
  ssize_t size = read(posix_descriptor(file), to, room);
  if (size > 0) *got = (size_t)size;
  return posix_check(size);
}

OsError os_read_at(OsFile file, uint64_t offset, void *to, size_t size, size_t *got) {
  for (*got = 0; *got < size;) {
    ssize_t more =
        pread(posix_descriptor(file), (char *)to + *got, size - *got, (off_t)(offset + *got));
    if (more == 0) break;
    if (more < 0 && errno != EINTR) return posix_error(errno);
    if (more > 0) *got += (size_t)more;
  }
  return 0;
}

/* Where the kernel cannot promise not to wait, room is sure only for PIPE_BUF bytes. */
static ssize_t write_what_fits(OsFile file, const void *bytes, size_t size) {
  if (!file.may_block) return native_write(posix_descriptor(file), bytes, size);
  ssize_t wrote = native_write_without_waiting(posix_descriptor(file), bytes, size);
  if (wrote >= 0 || errno == EPIPE) return wrote;
  return native_write(posix_descriptor(file), bytes, size < PIPE_BUF ? size : PIPE_BUF);
}

OsError os_write(OsFile file, const void *bytes, size_t size, size_t *wrote) {
  *wrote = 0;
  OsError error = await_file(file, POLLOUT);
  if (error) return error;
  sigset_t before = hold_write_signals();
  ssize_t result = write_what_fits(file, bytes, size);
  error = posix_check(result);
  if (!error) *wrote = (size_t)result;
  /* A reader that leaves during a write raises the signal, though some bytes went. */
  release_write_signals(&before, !error && *wrote < size ? EPIPE : error);
  return error;
}

void os_print_status(const char *text) {
  OsFile errors = {.handle = STDERR_FILENO + 1, .borrowed = true, .may_block = true};
  size_t wrote;
  os_write(errors, text, strlen(text), &wrote);
}

/* Some systems send the signal for a file that is too large to any thread, so none is raised. */
OsError os_write_at(OsFile file, uint64_t offset, const void *bytes, size_t size) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur) return EFBIG;
  for (size_t done = 0; done < size;) {
    const char *from = (const char *)bytes + done;
    ssize_t wrote = pwrite(posix_descriptor(file), from, size - done, (off_t)(offset + done));
    if (wrote == 0) return ENOSPC;
    if (wrote < 0 && errno != EINTR) return posix_error(errno);
    if (wrote > 0) done += (size_t)wrote;
  }
  return 0;
}

/* A file system that cannot sync has done all that it can. */
OsError os_sync(OsFile file) {
  OsError error;
  do error = posix_check(fsync(posix_descriptor(file)));
  while (error && errno == EINTR);
#ifdef F_BARRIERFSYNC
  /* After macOS's fsync, the drive may still store a later rename before these bytes. */
  if (!error) fcntl(posix_descriptor(file), F_BARRIERFSYNC);
#endif
  return error == EINVAL || error == OS_UNSUPPORTED ? 0 : error;
}

OsError os_try_lock(OsFile file) {
  return posix_check(flock(posix_descriptor(file), LOCK_EX | LOCK_NB));
}
