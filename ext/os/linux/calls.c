/* System calls by number. */
#include "os/linux/calls.h"

#include <sys/syscall.h>
#include <unistd.h>

int linux_renameat2(int folder, const char *name, int to_folder, const char *to, unsigned flags) {
  return (int)syscall(SYS_renameat2, folder, name, to_folder, to, flags);
}

ssize_t linux_pwritev2(int file, const struct iovec *range, int flags) {
  return syscall(SYS_pwritev2, file, range, 1L, -1L, -1L, flags); /* the offset has two halves */
}

int linux_statx(int folder, const char *name, LinuxStatx *status) {
  return (int)syscall(SYS_statx, folder, name, 0, 0, status);
}
