/* Descriptors that may not be closed.
 *
 * A process's locks on a file all go when it closes any descriptor of that file, even one that took
 * no lock. So input that is locked, or that is marked to stay open, is kept here instead. The next
 * job that wants the same file takes its descriptor again, and closes those that it now may. */
#include "os/posix/posix.h"

#include <stdatomic.h>

enum { KEPT_MAX = 256 };

/* Handles, negated if they are to stay open, or 0. One that finds no room stays open untracked. */
static _Atomic intptr_t kept_handles[KEPT_MAX];
static _Atomic size_t kept_count;

/* F_GETLK, which is all that an older system has, does not see the locks of the process that asks.
 */
bool os_find_lock(OsFile file, uint64_t *offset) {
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  int result = -1;
#ifdef F_OFD_GETLK
  result = fcntl(posix_descriptor(file), F_OFD_GETLK, &lock);
#endif
  if (result != 0 && fcntl(posix_descriptor(file), F_GETLK, &lock) != 0) return false;
  *offset = (uint64_t)lock.l_start;
  return lock.l_type != F_UNLCK;
}

bool posix_keep_if_locked(OsFile file) {
  OsStatus status;
  uint64_t offset;
  bool stays = file.stays_open && (os_file_status(file, &status) || !status.is_removed);
  if (!stays && !os_find_lock(file, &offset)) return false;
  for (size_t i = 0; i < KEPT_MAX; i++) {
    intptr_t vacant = 0, entry = file.stays_open ? -file.handle : file.handle;
    if (!atomic_compare_exchange_strong(&kept_handles[i], &vacant, entry)) continue;
    kept_count++;
    break;
  }
  return true;
}

OsFile posix_take_kept(OsFile folder, const char *path) {
  OsFile found = {0};
  OsStatus wanted, status;
  if (!kept_count || os_path_status(folder, path, true, &wanted)) return found;
  for (size_t i = 0; i < KEPT_MAX; i++) {
    intptr_t entry = kept_handles[i] ? atomic_exchange(&kept_handles[i], 0) : 0;
    if (!entry) continue;
    kept_count--;
    OsFile file = {.handle = entry < 0 ? -entry : entry, .is_input = true, .stays_open = entry < 0};
    if (!found.handle && os_file_status(file, &status) == 0 && os_is_same(&status, &wanted))
      found = file;
    else if (!posix_keep_if_locked(file))
      close(posix_descriptor(file));
  }
  if (found.handle) lseek(posix_descriptor(found), 0, SEEK_SET);
  return found;
}
