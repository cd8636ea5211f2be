/* The file calls that only Linux has. */
#include "os/linux/calls.h"
#include "os/posix/posix.h"

#include <poll.h>
#include <stdio.h>
#include <sys/statfs.h>

typedef struct {
  char text[32];
} DescriptorPath;

static DescriptorPath descriptor_path(int file) {
  DescriptorPath path;
  snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", file);
  return path;
}

int native_open_folder(int folder, const char *path) {
  return openat(folder, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int native_open_unnamed(int folder, const char *path, bool to_be_named) {
  int flags = O_TMPFILE | O_CLOEXEC | (to_be_named ? O_WRONLY : O_RDWR | O_EXCL);
  int file = openat(folder, path, flags, to_be_named ? 0666 : 0600);
  if (file < 0 && errno == EISDIR) errno = ENOTSUP;
  if (file < 0 || !to_be_named) return file;
  /* Naming it later takes /proc and hard links. With those, this link fails only as "." exists. */
  int linked = linkat(AT_FDCWD, descriptor_path(file).text, folder, ".", AT_SYMLINK_FOLLOW);
  if (linked < 0 && errno == EEXIST) return file;
  close(file);
  errno = ENOTSUP;
  return -1;
}

OsError os_link_unnamed(OsFile file, OsFile to_folder, const char *to) {
  DescriptorPath from = descriptor_path(posix_descriptor(file));
  return posix_check(
      linkat(AT_FDCWD, from.text, posix_descriptor(to_folder), to, AT_SYMLINK_FOLLOW));
}

OsError os_rename(OsFile folder, const char *name, OsFile to_folder, const char *to,
                  OsRenameMode mode) {
  int from_in = posix_descriptor(folder), to_in = posix_descriptor(to_folder);
  if (mode == OS_REPLACE) return posix_check(renameat(from_in, name, to_in, to));
  unsigned flag = mode == OS_REFUSE ? LINUX_NO_REPLACE : LINUX_EXCHANGE;
  OsError error = posix_check(linux_renameat2(from_in, name, to_in, to, flag));
  return error == EINVAL || error == ENOSYS ? OS_UNSUPPORTED : error;
}

ssize_t native_write(int file, const void *bytes, size_t size) { return write(file, bytes, size); }

/* A roomier pipe lets its writer run while a chunk is parsed. */
void native_widen_pipe(int file) { fcntl(file, F_SETPIPE_SZ, 1 << 20); }

int native_await(int file, short event, int milliseconds) {
  return poll(&(struct pollfd){.fd = file, .events = event}, 1, milliseconds);
}

/* Other file systems may copy all the same, or send each write over a network and wait for it. */
bool os_set_direct(OsFile file, bool direct) {
  enum { EXT4_TYPE = 0xEF53, XFS_TYPE = 0x58465342 };
  struct statfs status;
  if (fstatfs(posix_descriptor(file), &status) != 0) return false;
  if (status.f_type != EXT4_TYPE && status.f_type != XFS_TYPE && !os_is_overlay(file)) return false;
  return fcntl(posix_descriptor(file), F_SETFL, direct ? O_DIRECT : 0) == 0;
}

void os_discard(OsFile file, uint64_t offset, uint64_t size) {
  int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
  fallocate(posix_descriptor(file), mode, (off_t)offset, (off_t)size);
}

OsError os_sync_range(OsFile file, uint64_t offset, uint64_t size, bool wait) {
  unsigned flags = SYNC_FILE_RANGE_WRITE;
  if (wait) flags |= SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WAIT_AFTER;
  OsError error =
      posix_check(sync_file_range(posix_descriptor(file), (off_t)offset, (off_t)size, flags));
  /* A failed write is reported once, here or by fsync. Other errors leave the work to fsync. */
  return error == EIO || error == ENOSPC || error == EDQUOT ? error : 0;
}

OsError os_sync_volume(OsFile file) {
  OsError error = posix_check(syncfs(posix_descriptor(file)));
  return error == ENOSYS || error == EPERM ? OS_UNSUPPORTED : error;
}

ssize_t native_write_without_waiting(int file, const void *bytes, size_t size) {
  return linux_pwritev2(file, &(struct iovec){(void *)bytes, size}, LINUX_NO_WAIT);
}

bool os_is_mount_point(OsFile folder, const char *name) {
  LinuxStatx status = {0};
  linux_statx(posix_descriptor(folder), name, &status);
  if (status.attributes_mask & LINUX_MOUNT_ROOT) return status.attributes & LINUX_MOUNT_ROOT;
  /* Before Linux 5.8, only another device gives it away. */
  return posix_is_other_device(folder, name);
}

bool os_is_overlay(OsFile folder) {
  enum { OVERLAY_TYPE = 0x794C7630 };
  struct statfs status;
  return fstatfs(posix_descriptor(folder), &status) == 0 && status.f_type == OVERLAY_TYPE;
}
