/* Drafts are files without a name, which vanish with the process, until they are put in place.
 *
 * Names are needed all the same to build a directory, to replace something, to hold more files than
 * may stay open, and on file systems such as NFS. They go in a workspace: a hidden directory beside
 * the target, locked while in use. One that a killed process left is reused and then removed. */
#include "os/draft.h"

#include "base/memory.h"
#include "os/os.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UNNAMED_MAX = 128, WORKSPACES_MAX = 1000, SYNC_STEP = 8 << 20 };

/* In a workspace: the draft, and the target on its way out where the two cannot be exchanged. */
#define STAGED "new"
#define RETIRED "old"

struct Draft {
  Context *context;
  const Target *target;
  const DirectoryLayout *layout;
  const char *name; /* of the target, in `folder` */
  int folder, workspace;
  char workspace_name[DRAFT_NAME_MAX];
  uint32_t unnamed_count; /* the first files have no name yet */
  int unnamed[UNNAMED_MAX];
};

typedef struct {
  char text[sizeof STAGED + DRAFT_NAME_MAX];
} DraftPath;

static bool is_directory_draft(const Draft *draft) { return draft->layout->file_count > 0; }
static uint32_t draft_file_count(const Draft *draft) {
  return (uint32_t)greater(draft->layout->file_count, 1);
}

/* Takes a system call's result. */
static bool draft_call(const Draft *draft, int result) {
  return result >= 0 || os_target_fail(draft->context, draft->target, errno);
}

static DraftPath staged_path(const Draft *draft, uint32_t index) {
  DraftPath path = {STAGED};
  if (is_directory_draft(draft)) {
    path.text[sizeof STAGED - 1] = '/';
    draft->layout->name_file(index, draft->layout->file_count, path.text + sizeof STAGED);
  }
  return path;
}

static DraftPath descriptor_path(int file) {
  DraftPath path;
  snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", file);
  return path;
}

static int open_directory(int folder, const char *name) {
  return openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static DIR *list_directory(int folder, const char *name) {
  int directory = open_directory(folder, name);
  DIR *entries = directory < 0 ? NULL : fdopendir(directory);
  if (directory >= 0 && !entries) close(directory);
  return entries;
}

/* ---- The workspace */

/* Removes a file, or a directory if it holds only disposable files. True if the name is free. */
static bool discard_staged(const Draft *draft, const char *name) {
  if (unlinkat(draft->workspace, name, 0) == 0 || errno == ENOENT) return true;
  DIR *entries = list_directory(draft->workspace, name);
  if (entries) {
    for (const struct dirent *entry; (entry = readdir(entries));)
      if (draft->layout->is_disposable(entry->d_name)) unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
  }
  return unlinkat(draft->workspace, name, AT_REMOVEDIR) == 0;
}

/* Whether the open workspace is now this draft's alone, and empty. */
static bool claim_workspace(const Draft *draft, bool just_made) {
  struct stat status;
  /* Without locks, nothing tells a dead workspace from a live one. */
  if (flock(draft->workspace, LOCK_EX | LOCK_NB) != 0) return just_made && errno != EWOULDBLOCK;
  return fstat(draft->workspace, &status) == 0 && status.st_nlink > 0 &&
         (just_made || status.st_uid == geteuid()) &&
         faccessat(draft->workspace, RETIRED, F_OK, 0) != 0 && discard_staged(draft, STAGED);
}

static bool open_workspace(Draft *draft) {
  if (draft->workspace >= 0) return true;
  for (int number = 0; number < WORKSPACES_MAX; number++) {
    snprintf(draft->workspace_name, sizeof draft->workspace_name, ".secsort-%d", number);
    bool made = mkdirat(draft->folder, draft->workspace_name, 0700) == 0;
    if (!made && errno != EEXIST) return draft_call(draft, -1);
    draft->workspace = open_directory(draft->folder, draft->workspace_name);
    if (draft->workspace < 0 && made && errno != ENOENT) {
      draft_call(draft, -1);
      unlinkat(draft->folder, draft->workspace_name, AT_REMOVEDIR);
      return false;
    }
    if (draft->workspace < 0) continue;
    if (claim_workspace(draft, made))
      return !is_directory_draft(draft) ||
             draft_call(draft, mkdirat(draft->workspace, STAGED, 0777));
    close(draft->workspace);
    draft->workspace = -1;
  }
  return fail(draft->context, "cannot write to %s: too many .secsort-* folders are beside it",
              draft->target->shown);
}

/* ---- Writing */

/* Leaves most of the open-file limit to the host and to the rest of the job. */
static void open_unnamed_files(Draft *draft) {
  struct rlimit limit;
  size_t most = getrlimit(RLIMIT_NOFILE, &limit) ? 1 : clamp(limit.rlim_cur / 16, 1, UNNAMED_MAX);
  while (draft->unnamed_count < lesser(draft_file_count(draft), most)) {
    int file = openat(draft->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (file < 0) return;
    /* Only /proc can give it a name later. */
    if (access(descriptor_path(file).text, F_OK) != 0) {
      close(file);
      return;
    }
    draft->unnamed[draft->unnamed_count++] = file;
  }
}

static bool open_draft(Draft *draft) {
  char folder[PATH_MAX];
  const char *path = draft->target->path;
  draft->name = strrchr(path, '/') + 1;
  snprintf(folder, sizeof folder, "%.*s", (int)(draft->name - path), path);
  draft->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (!draft_call(draft, draft->folder)) return false;
  open_unnamed_files(draft);
  return draft->unnamed_count == draft_file_count(draft) || open_workspace(draft);
}

Draft *draft_new(Context *context, const Target *target, const DirectoryLayout *layout) {
  Draft *draft = allocate(context, sizeof *draft);
  if (!draft) return NULL;
  *draft = (Draft){.context = context, .target = target, .layout = layout, .workspace = -1};
  if (open_draft(draft)) return draft;
  draft_free(draft);
  return NULL;
}

static int open_staged(const Draft *draft, uint32_t index) {
  return openat(draft->workspace, staged_path(draft, index).text,
                O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
}

/* Network file systems report a failed write only here. */
static bool close_staged(const Draft *draft, int file) {
  return close(file) == 0 || errno == EINTR || draft_call(draft, -1);
}

bool draft_write(Draft *draft, uint32_t index, uint64_t offset, const void *bytes, size_t size) {
  bool named = index >= draft->unnamed_count;
  int file = named ? open_staged(draft, index) : draft->unnamed[index];
  if (!draft_call(draft, file)) return false;
  int error = os_write_at(file, offset, bytes, size);
  bool wrote = !error || os_target_fail(draft->context, draft->target, error);
  return (!named || close_staged(draft, file)) && wrote;
}

/* ---- Putting it in place */

static int link_unnamed(int file, int folder, const char *name) {
  return linkat(AT_FDCWD, descriptor_path(file).text, folder, name, AT_SYMLINK_FOLLOW);
}

/* Gives every file its name in the workspace, also those that got no write. */
static bool stage_files(Draft *draft) {
  if (!open_workspace(draft)) return false;
  for (uint32_t index = draft->unnamed_count; index < draft_file_count(draft); index++)
    if (!keep_going(draft->context) || !draft_write(draft, index, 0, "", 0)) return false;
  while (draft->unnamed_count > 0) {
    uint32_t index = draft->unnamed_count - 1;
    int file = draft->unnamed[index];
    if (!draft_call(draft, link_unnamed(file, draft->workspace, staged_path(draft, index).text)))
      return false;
    close(file);
    draft->unnamed_count--;
  }
  return true;
}

static bool lacks_rename_flag(void) { return errno == EINVAL || errno == ENOSYS; }

static int rename_unless_taken(const Draft *draft) {
  int workspace = draft->workspace, folder = draft->folder;
  int result = renameat2(workspace, STAGED, folder, draft->name, RENAME_NOREPLACE);
  if (result == 0 || !lacks_rename_flag()) return result;
  if (!is_directory_draft(draft)) return linkat(workspace, STAGED, folder, draft->name, 0);
  /* A plain rename replaces only an empty directory, and this one is ours. */
  if (mkdirat(folder, draft->name, 0700) != 0) return -1;
  if (renameat(workspace, STAGED, folder, draft->name) == 0) return 0;
  int error = errno;
  unlinkat(folder, draft->name, AT_REMOVEDIR);
  errno = error;
  return -1;
}

bool draft_place(Draft *draft, bool *taken) {
  bool direct = !is_directory_draft(draft) && draft->unnamed_count == 1;
  if (!direct && !stage_files(draft)) return false;
  int result = direct ? link_unnamed(draft->unnamed[0], draft->folder, draft->name)
                      : rename_unless_taken(draft);
  *taken = result != 0 && errno == EEXIST;
  return *taken || draft_call(draft, result);
}

/* In steps, since one fsync of a large file would hold off an interrupt for seconds. */
static bool sync_staged_file(const Draft *draft, uint32_t index) {
  enum { ALL = SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER };
  struct stat status;
  int file = open_staged(draft, index);
  if (!draft_call(draft, file)) return false;
  bool ok = draft_call(draft, fstat(file, &status));
  for (off_t at = 0; ok && at + SYNC_STEP < status.st_size; at += SYNC_STEP)
    ok = keep_going(draft->context) && (sync_file_range(file, at, SYNC_STEP, ALL) == 0 ||
                                        errno == ENOSYS || draft_call(draft, -1));
  ok = ok && keep_going(draft->context) && draft_call(draft, fsync(file));
  return close_staged(draft, file) && ok;
}

/* Not every file system syncs directories, and a folder may be writable but not readable. */
static void sync_directory(int folder, const char *name) {
  int directory = open_directory(folder, name);
  if (directory < 0) return;
  fsync(directory);
  close(directory);
}

/* What was private stays so. Only root may give a file away, but a member may keep its group. */
static bool inherit_permissions(const Draft *draft) {
  struct stat old;
  if (fstatat(draft->folder, draft->name, &old, 0) != 0) return true;
  if (fchownat(draft->workspace, STAGED, old.st_uid, old.st_gid, 0) != 0 &&
      fchownat(draft->workspace, STAGED, (uid_t)-1, old.st_gid, 0) != 0)
    old.st_mode &= ~(mode_t)S_IRWXG;
  mode_t kept = old.st_mode & (is_directory_draft(draft) ? 07777 : 0777);
  /* File systems that have no permissions refuse. */
  return fchmodat(draft->workspace, STAGED, kept, 0) == 0 || errno == EPERM || errno == ENOTSUP ||
         draft_call(draft, -1);
}

/* Leaves the old directory where the draft was. */
static bool exchange_directories(const Draft *draft) {
  int workspace = draft->workspace, folder = draft->folder;
  int result = renameat2(workspace, STAGED, folder, draft->name, RENAME_EXCHANGE);
  if (result == 0 || !lacks_rename_flag()) return draft_call(draft, result);
  if (!draft_call(draft, renameat(folder, draft->name, workspace, RETIRED))) return false;
  if (draft_call(draft, renameat(workspace, STAGED, folder, draft->name))) {
    renameat(workspace, RETIRED, workspace, STAGED);
    return true;
  }
  renameat(workspace, RETIRED, folder, draft->name);
  return false;
}

bool draft_replace(Draft *draft) {
  bool directory = is_directory_draft(draft);
  if (!directory && !stage_files(draft)) return false;
  for (uint32_t index = 0; index < draft_file_count(draft); index++)
    if (!sync_staged_file(draft, index)) return false;
  if (!inherit_permissions(draft)) return false;
  if (directory) sync_directory(draft->workspace, STAGED);
  bool replaced =
      directory ? exchange_directories(draft)
                : draft_call(draft, renameat(draft->workspace, STAGED, draft->folder, draft->name));
  if (replaced) sync_directory(draft->folder, ".");
  return replaced;
}

void draft_free(Draft *draft) {
  if (!draft) return;
  while (draft->unnamed_count > 0) close(draft->unnamed[--draft->unnamed_count]);
  if (draft->workspace >= 0) {
    discard_staged(draft, STAGED);
    unlinkat(draft->folder, draft->workspace_name, AT_REMOVEDIR);
    close(draft->workspace);
  }
  if (draft->folder >= 0) close(draft->folder);
  release(draft->context, draft);
}

static bool is_disposable_entry(const Target *target, const char *name,
                                const DirectoryLayout *layout, const char *const *databases) {
  char path[PATH_MAX];
  struct stat status;
  return layout->is_disposable(name) &&
         snprintf(path, sizeof path, "%s/%s", target->path, name) < PATH_MAX &&
         lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
         !os_is_database_file(path, databases);
}

bool draft_may_replace(Context *context, const Target *target, const DirectoryLayout *layout,
                       const char *const *databases) {
  if (faccessat(AT_FDCWD, target->path, W_OK, AT_EACCESS) != 0)
    return os_target_fail(context, target, errno);
  if (target->kind != TARGET_DIRECTORY) return true;
  DIR *entries = list_directory(AT_FDCWD, target->path);
  if (!entries) return os_target_fail(context, target, errno);
  bool ok = true;
  for (const struct dirent *entry; ok && (entry = readdir(entries));) {
    const char *name = entry->d_name;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) continue;
    ok = keep_going(context) &&
         (is_disposable_entry(target, name, layout, databases) ||
          fail(context, "%s holds %s, and overwrite replaces only a directory of part files",
               target->shown, name));
  }
  closedir(entries);
  return ok;
}
