/* What posix/ shares with the folder of one particular Unix. */
#pragma once

#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

OsError posix_error(int number);

/* Takes the result of a call that sets errno. */
static inline OsError posix_check(ssize_t result) { return result < 0 ? posix_error(errno) : 0; }

static inline int posix_descriptor(OsFile file) {
  return file.handle ? (int)file.handle - 1 : AT_FDCWD;
}

/* Keeps an input open, and returns true, if closing it could drop a lock. */
bool posix_keep_if_locked(OsFile file);
/* The kept descriptor of this file, if there is one. */
OsFile posix_take_kept(OsFile folder, const char *path);

/* Whether the name is a directory on another device than its folder. */
bool posix_is_other_device(OsFile folder, const char *name);

/* linux/ and generic/ each provide these, and the calls of os.h and file.h that posix/ leaves out.
 * They return as system calls do, and may fail with ENOTSUP. */
int native_open_folder(int folder, const char *path);
int native_open_unnamed(int folder, const char *path, bool to_be_named);
ssize_t native_write_without_waiting(int file, const void *bytes, size_t size);
void native_widen_pipe(int file);
/* `event` is POLLIN or POLLOUT. */
int native_await(int file, short event, int milliseconds);
/* A write, while this thread blocks SIGPIPE, that sends that signal to no other thread. */
ssize_t native_write(int file, const void *bytes, size_t size);
/* Takes away a signal that this thread has blocked, if it is pending. */
void native_discard_signal(int number);
/* Returns the clock by which waits for the condition are timed. */
clockid_t native_init_condition(pthread_cond_t *condition);
