/* Paths and directories. Nothing here opens a regular file. */
#include "os/posix/posix.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINKS_MAX = 40 };

static OsKind kind_of_mode(mode_t mode) {
  if (S_ISREG(mode)) return OS_REGULAR;
  if (S_ISDIR(mode)) return OS_DIRECTORY;
  if (S_ISFIFO(mode)) return OS_PIPE;
  return S_ISCHR(mode) ? OS_DEVICE : OS_OTHER;
}

static OsError take_status(int result, const struct stat *found, OsStatus *status) {
  *status = (OsStatus){0};
  if (result < 0) return posix_error(errno);
  *status = (OsStatus){.kind = kind_of_mode(found->st_mode),
                       .size = (uint64_t)found->st_size,
                       .volume = found->st_dev,
                       .number = found->st_ino,
                       .is_ours = found->st_uid == geteuid(),
                       .is_removed = found->st_nlink == 0};
  return 0;
}

OsError os_file_status(OsFile file, OsStatus *status) {
  struct stat found;
  return take_status(fstat(posix_descriptor(file), &found), &found, status);
}

OsError os_path_status(OsFile folder, const char *path, bool follow_link, OsStatus *status) {
  struct stat found;
  if (strcmp(path, "-") == 0) return take_status(fstat(STDIN_FILENO, &found), &found, status);
  int flags = follow_link ? 0 : AT_SYMLINK_NOFOLLOW;
  return take_status(fstatat(posix_descriptor(folder), path, &found, flags), &found, status);
}

static bool join_path(char joined[OS_PATH_MAX], const char *folder, const char *name) {
  const char *slash = strcmp(folder, "/") ? "/" : "";
  return snprintf(joined, OS_PATH_MAX, "%s%s%s", folder, slash, name) < OS_PATH_MAX;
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

OsError os_resolve_path(const char *path, char resolved[OS_PATH_MAX]) {
  if (realpath(path, resolved)) return 0;
  if (errno != ENOENT || !*path) return posix_error(errno);
  char rest[OS_PATH_MAX], folder[OS_PATH_MAX], link[OS_PATH_MAX];
  if (snprintf(rest, sizeof rest, "%s", path) >= OS_PATH_MAX) return ENAMETOOLONG;
  for (int links = 0; links < LINKS_MAX; links++) {
    const char *name;
    if (!realpath(split_path(rest, &name), folder)) return posix_error(errno);
    if (!join_path(resolved, folder, name)) return ENAMETOOLONG;
    ssize_t size = readlink(resolved, link, sizeof link - 1);
    if (size < 0) return 0;
    link[size] = '\0';
    if (!join_path(rest, *link == '/' ? "" : folder, link)) return ENAMETOOLONG;
  }
  return ELOOP;
}

OsError os_check_replaceable(const char *path) {
  if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0) return posix_error(errno);
  char copy[OS_PATH_MAX];
  const char *name;
  struct stat file, folder;
  snprintf(copy, sizeof copy, "%s", path);
  if (stat(path, &file) != 0 || stat(split_path(copy, &name), &folder) != 0)
    return posix_error(errno);
  /* In a sticky folder, such as /tmp, only an owner may. */
  uid_t user = geteuid();
  bool is_owner = user == 0 || user == file.st_uid || user == folder.st_uid;
  return is_owner || !(folder.st_mode & S_ISVTX) ? 0 : EPERM;
}

bool posix_is_other_device(OsFile folder, const char *name) {
  OsStatus status, parent;
  if (os_path_status(folder, name, true, &status) || os_file_status(folder, &parent)) return false;
  return status.kind == OS_DIRECTORY && status.volume != parent.volume;
}

/* The folders that SQLite tries for its own files, in its order. */
const char *os_temporary_folder(const char *preferred) {
  const char *folders[] = {preferred, getenv("SQLITE_TMPDIR"), getenv("TMPDIR"), "/var/tmp"};
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
    if (folders[i] && access(folders[i], W_OK | X_OK) == 0) return folders[i];
  return "/tmp";
}

OsError os_list(OsFile folder, const char *path, OsVisitor *visit, void *self) {
  int directory = openat(posix_descriptor(folder), path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *entries = directory < 0 ? NULL : fdopendir(directory);
  OsError error = entries ? 0 : posix_error(errno);
  for (bool going = entries; going;) {
    errno = 0;
    const struct dirent *entry = readdir(entries);
    if (!entry) error = posix_error(errno);
    going = entry != NULL;
    if (going && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
      going = visit(self, entry->d_name);
  }
  if (entries) closedir(entries);
  if (!entries && directory >= 0) close(directory);
  return error;
}

OsError os_make_directory(OsFile folder, const char *name, bool is_private) {
  return posix_check(mkdirat(posix_descriptor(folder), name, is_private ? 0700 : 0777));
}

OsError os_remove(OsFile folder, const char *name, OsKind kind) {
  int flags = kind == OS_DIRECTORY ? AT_REMOVEDIR : 0;
  return posix_check(unlinkat(posix_descriptor(folder), name, flags));
}

/* What was private stays so. Only root may give a file away, but a member may keep its group. */
OsError os_copy_permissions(OsFile folder, const char *name, OsFile to_folder, const char *to) {
  struct stat old;
  int in = posix_descriptor(to_folder);
  if (fstatat(posix_descriptor(folder), name, &old, 0) != 0) return 0;
  int result = fchownat(in, to, old.st_uid, old.st_gid, 0);
  if (result != 0) result = fchownat(in, to, (uid_t)-1, old.st_gid, 0);
  if (result != 0) old.st_mode &= ~(mode_t)S_IRWXG;
  result = fchmodat(in, to, old.st_mode & (S_ISDIR(old.st_mode) ? 07777 : 0777), 0);
  /* File systems that have no permissions refuse. */
  return errno == EPERM || errno == ENOTSUP ? 0 : posix_check(result);
}

OsError os_link(OsFile folder, const char *name, OsFile to_folder, const char *to) {
  OsError error =
      posix_check(linkat(posix_descriptor(folder), name, posix_descriptor(to_folder), to, 0));
  return error == EPERM || error == ENOSYS || error == EMLINK ? OS_UNSUPPORTED : error;
}
