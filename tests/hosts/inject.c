/* The wrappers. mk/test.mk finds their names here. */
#include "inject.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker's names */
#define WRAP(type, name, parameters)                                                               \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters

enum { UNSYNCED_MAX = 64 };

static _Atomic Fault armed;
static atomic_long calls_to_go, live_blocks, live_mapped_bytes, live_threads;
static atomic_bool is_lasting, has_struck, published_unsynced;
static _Atomic ino_t unsynced_files[UNSYNCED_MAX];

void inject_arm(Fault fault, long nth, bool lasting) {
  calls_to_go = nth;
  is_lasting = lasting;
  has_struck = published_unsynced = false;
  for (size_t i = 0; i < UNSYNCED_MAX; i++) unsynced_files[i] = 0;
  armed = fault;
}

bool inject_disarm(void) {
  armed = FAULT_NONE;
  return has_struck;
}

bool inject_strikes(Fault fault) {
  if (fault != armed) return false;
  long to_go = --calls_to_go;
  if (to_go > 0 || (to_go < 0 && !is_lasting)) return false;
  has_struck = true;
  return true;
}

Holdings inject_holdings(void) { return (Holdings){live_blocks, live_mapped_bytes, live_threads}; }

static bool fails(Fault fault, int error) {
  bool changes_files = fault == FAULT_WRITE || fault == FAULT_COMMIT;
  if (changes_files && inject_strikes(FAULT_KILL)) raise(SIGKILL);
  if (!inject_strikes(fault)) return false;
  errno = error;
  return true;
}

/* ---- Memory and threads */

static void *counted(void *block) {
  live_blocks += block != NULL;
  return block;
}

WRAP(void *, malloc, (size_t size)) {
  return fails(FAULT_ALLOCATION, ENOMEM) ? NULL : counted(__real_malloc(size));
}

WRAP(void *, calloc, (size_t count, size_t size)) {
  return fails(FAULT_ALLOCATION, ENOMEM) ? NULL : counted(__real_calloc(count, size));
}

WRAP(void, free, (void *block)) {
  live_blocks -= block != NULL;
  __real_free(block);
}

WRAP(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset)) {
  if (fails(FAULT_ALLOCATION, ENOMEM)) return MAP_FAILED;
  live_mapped_bytes += (long)size;
  return __real_mmap(at, size, access, flags, file, offset);
}

WRAP(int, munmap, (void *at, size_t size)) {
  live_mapped_bytes -= (long)size;
  return __real_munmap(at, size);
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*work)(void *), void *data)) {
  if (fails(FAULT_THREAD, EAGAIN)) return EAGAIN;
  live_threads++;
  return __real_pthread_create(thread, attributes, work, data);
}

WRAP(int, pthread_join, (pthread_t thread, void **result)) {
  live_threads--;
  return __real_pthread_join(thread, result);
}

static sqlite3_mem_methods sqlite_allocator;

static void *sqlite_allocate(int size) {
  return inject_strikes(FAULT_SQLITE_ALLOCATION) ? NULL : sqlite_allocator.xMalloc(size);
}

static void *sqlite_reallocate(void *block, int size) {
  return inject_strikes(FAULT_SQLITE_ALLOCATION) ? NULL : sqlite_allocator.xRealloc(block, size);
}

void inject_install(void) {
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_allocator);
  sqlite3_mem_methods failing = sqlite_allocator;
  failing.xMalloc = sqlite_allocate;
  failing.xRealloc = sqlite_reallocate;
  sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 1);
  sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);
}

/* A job asks its host whether to go on only when some time has passed. Let it ask at every check.
 */
WRAP(uint64_t, os_microseconds, (void)) {
  static _Atomic uint64_t skipped;
  if (armed == FAULT_INTERRUPT) skipped += 1000;
  return __real_os_microseconds() + skipped;
}

/* ---- Files */

int __real_openat(int folder, const char *path, int flags, ...);

static int open_or_fail(int folder, const char *path, int flags, va_list rest) {
  bool unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  mode_t mode = unnamed || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
  if (fails(FAULT_OPEN, EMFILE) || (unnamed && fails(FAULT_OLD_FILE_SYSTEM, EOPNOTSUPP))) return -1;
  return __real_openat(folder, path, flags, mode);
}

int __wrap_open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int file = open_or_fail(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return file;
}

int __wrap_openat(int folder, const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int file = open_or_fail(folder, path, flags, rest);
  va_end(rest);
  return file;
}

bool inject_published_unsynced(void) { return published_unsynced; }

/* Output is opened only to write; temporary files, which need no sync, also to read. */
static void note_output(int file, bool synced) {
  struct stat status;
  if ((fcntl(file, F_GETFL) & O_ACCMODE) != O_WRONLY || fstat(file, &status) != 0) return;
  for (size_t i = 0; i < UNSYNCED_MAX; i++) {
    ino_t expected = synced ? status.st_ino : 0;
    bool changed =
        atomic_compare_exchange_strong(&unsynced_files[i], &expected, synced ? 0 : status.st_ino);
    if (!synced && (changed || expected == status.st_ino)) return;
  }
}

static bool fails_to_name(const char *name) {
  for (size_t i = 0; i < UNSYNCED_MAX; i++)
    if (unsynced_files[i] && strcmp(name, "out") == 0) published_unsynced = true;
  return fails(FAULT_COMMIT, ENOSPC);
}

/* False if the transfer is to fail. A signal takes turns to stop one and to shorten one. */
static bool transfers(Fault fault, int error, size_t *size) {
  static _Thread_local bool stopped_last;
  if (!fails(FAULT_SIGNAL, EINTR)) return !fails(fault, error);
  *size = (*size + 1) / 2;
  stopped_last = !stopped_last;
  return !stopped_last;
}

WRAP(ssize_t, read, (int file, void *bytes, size_t size)) {
  return transfers(FAULT_READ, EIO, &size) ? __real_read(file, bytes, size) : -1;
}

WRAP(ssize_t, pread, (int file, void *bytes, size_t size, off_t offset)) {
  return transfers(FAULT_READ, EIO, &size) ? __real_pread(file, bytes, size, offset) : -1;
}

WRAP(ssize_t, write, (int file, const void *bytes, size_t size)) {
  return transfers(FAULT_WRITE, ENOSPC, &size) ? __real_write(file, bytes, size) : -1;
}

WRAP(ssize_t, pwrite, (int file, const void *bytes, size_t size, off_t offset)) {
  note_output(file, false);
  return transfers(FAULT_WRITE, ENOSPC, &size) ? __real_pwrite(file, bytes, size, offset) : -1;
}

/* Syncs are only noted, since thousands of real ones would make the tests wait for the disk. */
WRAP(int, fsync, (int file)) {
  if (fails(FAULT_COMMIT, EIO)) return -1;
  note_output(file, true);
  return 0;
}

WRAP(int, syncfs, (int file)) {
  (void)file;
  if (fails(FAULT_COMMIT, EIO)) return -1;
  for (size_t i = 0; i < UNSYNCED_MAX; i++) unsynced_files[i] = 0;
  return 0;
}

WRAP(int, sync_file_range, (int file, off_t offset, off_t size, unsigned flags)) {
  (void)file, (void)offset, (void)size, (void)flags;
  return fails(FAULT_COMMIT, EIO) ? -1 : 0;
}

WRAP(int, flock, (int file, int operation)) {
  return fails(FAULT_OLD_FILE_SYSTEM, ENOLCK) ? -1 : __real_flock(file, operation);
}

WRAP(int, mkdirat, (int folder, const char *name, mode_t mode)) {
  return fails(FAULT_COMMIT, ENOSPC) ? -1 : __real_mkdirat(folder, name, mode);
}

WRAP(int, linkat, (int from, const char *old, int to, const char *name, int flags)) {
  return fails_to_name(name) || fails(FAULT_NO_LINKS, EPERM)
             ? -1
             : __real_linkat(from, old, to, name, flags);
}

WRAP(int, renameat, (int from, const char *old, int to, const char *name)) {
  return fails_to_name(name) ? -1 : __real_renameat(from, old, to, name);
}

/* A build without Linux's own calls has none. */
#pragma weak __real_linux_renameat2
WRAP(int, linux_renameat2, (int from, const char *old, int to, const char *name, unsigned flags)) {
  if (fails_to_name(name) || fails(FAULT_OLD_FILE_SYSTEM, EINVAL) || fails(FAULT_NO_LINKS, EINVAL))
    return -1;
  return __real_linux_renameat2(from, old, to, name, flags);
}
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */
