/* System calls that musl, or a glibc before 2.28, has no function for. An older kernel fails them
 * with ENOSYS. */
#pragma once

#include <stdint.h>
#include <sys/uio.h>

enum { LINUX_NO_REPLACE = 1, LINUX_EXCHANGE = 2 };
int linux_renameat2(int folder, const char *name, int to_folder, const char *to, unsigned flags);

/* Writes one range at the file's own position. */
enum { LINUX_NO_WAIT = 8 };
ssize_t linux_pwritev2(int file, const struct iovec *range, int flags);

/* The kernel's struct statx, with names for only the fields that secsort reads. */
typedef struct {
  uint64_t before, attributes, between[5], attributes_mask, after[24];
} LinuxStatx;
enum { LINUX_MOUNT_ROOT = 0x2000 };
int linux_statx(int folder, const char *name, LinuxStatx *status);
