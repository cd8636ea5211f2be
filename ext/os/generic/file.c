/* Files, with only what POSIX has. What it lacks is unsupported, and the callers do without, as
 * they must on Linux's network file systems. */
#include "os/posix/posix.h"

#include <poll.h>
#include <stdio.h>
#include <sys/select.h>

static int fail_as_unsupported(void) {
  errno = ENOTSUP;
  return -1;
}

int native_open_folder(int folder, const char *path) {
  return openat(folder, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int native_open_unnamed(int folder, const char *path, bool to_be_named) {
  (void)folder, (void)path, (void)to_be_named;
  return fail_as_unsupported();
}

OsError os_link_unnamed(OsFile file, OsFile to_folder, const char *to) {
  (void)file, (void)to_folder, (void)to;
  return OS_UNSUPPORTED;
}

OsError os_rename(OsFile folder, const char *name, OsFile to_folder, const char *to,
                  OsRenameMode mode) {
  int from_in = posix_descriptor(folder), to_in = posix_descriptor(to_folder);
  if (mode == OS_REPLACE) return posix_check(renameat(from_in, name, to_in, to));
#ifdef __APPLE__
  unsigned flag = mode == OS_REFUSE ? RENAME_EXCL : RENAME_SWAP;
  OsError error = posix_check(renameatx_np(from_in, name, to_in, to, flag));
  return error == EINVAL ? OS_UNSUPPORTED : error;
#else
  return OS_UNSUPPORTED;
#endif
}

#ifdef __EMSCRIPTEN__
enum { SELECTABLE_FILES = 64 }; /* its select never finds a later one ready */
#else
enum { SELECTABLE_FILES = FD_SETSIZE };
#endif

/* On macOS, poll does not wait for a terminal, and can miss the end of a named pipe. */
int native_await(int file, short event, int milliseconds) {
  if (file >= SELECTABLE_FILES)
    return poll(&(struct pollfd){.fd = file, .events = event}, 1, milliseconds);
  fd_set files;
  FD_ZERO(&files);
  FD_SET(file, &files);
  struct timeval wait = {.tv_usec = (suseconds_t)milliseconds * 1000};
  if (event == POLLIN) return select(file + 1, &files, NULL, NULL, &wait);
  return select(file + 1, NULL, &files, NULL, &wait);
}

/* macOS sends SIGPIPE to any thread that does not block it, unless the file is marked. The file may
 * be the host's, so its mark is put back. */
ssize_t native_write(int file, const void *bytes, size_t size) {
#ifdef F_SETNOSIGPIPE
  int was_marked = fcntl(file, F_GETNOSIGPIPE);
  fcntl(file, F_SETNOSIGPIPE, 1);
  ssize_t wrote = write(file, bytes, size);
  int cause = errno;
  fcntl(file, F_SETNOSIGPIPE, was_marked > 0);
  errno = cause;
  return wrote;
#else
  return write(file, bytes, size);
#endif
}

ssize_t native_write_without_waiting(int file, const void *bytes, size_t size) {
  (void)file, (void)bytes, (void)size;
  return fail_as_unsupported();
}

void native_widen_pipe(int file) { (void)file; }

bool os_set_direct(OsFile file, bool direct) {
  (void)file, (void)direct;
  return false;
}

void os_discard(OsFile file, uint64_t offset, uint64_t size) {
  (void)file, (void)offset, (void)size;
}

OsError os_sync_range(OsFile file, uint64_t offset, uint64_t size, bool wait) {
  (void)file, (void)offset, (void)size, (void)wait;
  return 0;
}

OsError os_sync_volume(OsFile file) {
  (void)file;
  return OS_UNSUPPORTED;
}

bool os_is_mount_point(OsFile folder, const char *name) {
  return posix_is_other_device(folder, name);
}

bool os_is_overlay(OsFile folder) {
  (void)folder;
  return false;
}
