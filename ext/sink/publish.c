/* Output is staged in files without a name, which vanish with the process.
 *
 * Names are needed all the same to build a directory, to replace something, to hold more files than
 * may stay open, and on file systems such as NFS. They go in a hidden directory beside the target,
 * which is locked while in use. One that a killed process left is reused and then removed.
 *
 * To replace the directory `out`, the parts become .secsort-0/new/part-r-00000 and so on, `new` and
 * `out` trade names, and .secsort-0 is removed with the old parts in it. */
#include "sink/publish.h"

#include "base/memory.h"

#include <stdio.h>

enum { UNNAMED_MAX = 128, HIDDEN_DIRECTORIES_MAX = 1000, SYNC_STEP = 8 << 20 };

/* In the hidden directory: the output, and the old target where the two cannot trade names. */
#define STAGED "new"
#define RETIRED "old"

struct Staging {
  Context *context;
  const Target *target;
  const char *name; /* of the target, in `folder` */
  OsFile folder, hidden, discarded;
  char hidden_name[OUTPUT_NAME_MAX];
  uint32_t file_count;
  uint32_t unnamed_count; /* the first files have no name yet */
  OsFile unnamed[UNNAMED_MAX];
  bool is_direct;
};

typedef struct {
  char text[sizeof STAGED + OUTPUT_NAME_MAX];
} StagedPath;

bool check_output(Context *context, const Target *target, OsError error) {
  if (!error) return true;
  return fail(context, "cannot write to %s: %s", target->shown, os_error_text(error));
}

static bool check_staging(const Staging *staging, OsError error) {
  return check_output(staging->context, staging->target, error);
}

static bool stages_directory(const Staging *staging) { return staging->target->file_count > 0; }

static StagedPath staged_path(const Staging *staging, uint32_t index) {
  StagedPath path = {STAGED};
  if (stages_directory(staging)) {
    path.text[sizeof STAGED - 1] = '/';
    staging->target->name_file(staging->target, index, path.text + sizeof STAGED);
  }
  return path;
}

/* ---- The hidden directory */

static bool discard_staged_file(void *self, const char *name) {
  const Staging *staging = self;
  if (staging->target->is_disposable(name)) os_remove(staging->discarded, name, OS_REGULAR);
  return true;
}

/* Removes a file, or a directory if it holds only disposable files. True if the name is free. */
static bool discard_staged(Staging *staging) {
  OsError error = os_remove(staging->hidden, STAGED, OS_REGULAR);
  if (!error || error == OS_ABSENT) return true;
  if (os_open(staging->hidden, STAGED, OS_OPEN_DIRECTORY, &staging->discarded) == 0)
    os_list(staging->discarded, ".", discard_staged_file, staging);
  os_close(&staging->discarded);
  return os_remove(staging->hidden, STAGED, OS_DIRECTORY) == 0;
}

/* Whether the open hidden directory is now this job's alone, and empty. */
static bool claim_hidden(Staging *staging, bool just_made) {
  OsError error = os_try_lock(staging->hidden);
  /* Without locks, nothing tells a dead job's directory from a live one's. */
  if (error) return just_made && error != OS_NOT_READY;
  OsStatus status;
  if (os_file_status(staging->hidden, &status) || status.is_removed) return false;
  if (!just_made && !status.is_ours) return false;
  if (os_path_status(staging->hidden, RETIRED, false, &status) == 0) return false;
  return discard_staged(staging);
}

/* Leaves the hidden directory closed if this number is another's. */
static OsError try_hidden(Staging *staging, int number) {
  snprintf(staging->hidden_name, sizeof staging->hidden_name, ".secsort-%d", number);
  OsError error = os_make_directory(staging->folder, staging->hidden_name, true);
  bool made = !error;
  if (!made && error != OS_EXISTS) return error;
  error = os_open(staging->folder, staging->hidden_name, OS_OPEN_DIRECTORY, &staging->hidden);
  if (error && (!made || error == OS_ABSENT)) return 0;
  if (error) {
    os_remove(staging->folder, staging->hidden_name, OS_DIRECTORY);
    return error;
  }
  if (!claim_hidden(staging, made)) return os_close(&staging->hidden);
  return stages_directory(staging) ? os_make_directory(staging->hidden, STAGED, false) : 0;
}

static bool open_hidden(Staging *staging) {
  for (int number = 0; !staging->hidden.handle; number++) {
    if (number == HIDDEN_DIRECTORIES_MAX)
      return fail(staging->context, "cannot write to %s: too many .secsort-* folders are beside it",
                  staging->target->shown);
    if (!check_staging(staging, try_hidden(staging, number))) return false;
  }
  return true;
}

static void close_hidden(Staging *staging) {
  if (!staging->hidden.handle) return;
  discard_staged(staging);
  os_remove(staging->folder, staging->hidden_name, OS_DIRECTORY);
  os_close(&staging->hidden);
}

/* ---- Writing */

static bool open_staging(Staging *staging) {
  char folder[OS_PATH_MAX];
  const char *path = staging->target->path;
  staging->name = strrchr(path, '/') + 1;
  snprintf(folder, sizeof folder, "%.*s", (int)(staging->name - path), path);
  if (!check_staging(staging, os_open(OS_CURRENT_FOLDER, folder, OS_OPEN_FOLDER, &staging->folder)))
    return false;
  /* Most of the open-file limit is left to the host and to the rest of the job. */
  size_t most = lesser(staging->file_count, clamp(os_usable_files() / 16, 1, UNNAMED_MAX));
  for (; staging->unnamed_count < most; staging->unnamed_count++)
    if (os_open(staging->folder, ".", OS_OPEN_UNNAMED, &staging->unnamed[staging->unnamed_count]))
      break;
  return staging->unnamed_count == staging->file_count || open_hidden(staging);
}

Staging *staging_new(Context *context, const Target *target) {
  Staging *staging = allocate(context, sizeof *staging);
  if (!staging) return NULL;
  *staging = (Staging){.context = context, .target = target};
  staging->file_count = (uint32_t)greater(target->file_count, 1);
  context_bind_to_process(context);
  if (open_staging(staging)) return staging;
  staging_free(staging);
  return NULL;
}

bool staging_check_replaceable(Staging *staging) {
  const char *shown = staging->target->shown;
  if (os_is_mount_point(staging->folder, staging->name))
    return fail(staging->context,
                "%s is a mount point, which overwrite cannot replace whole; write to a path inside "
                "a mounted folder",
                shown);
  if (!stages_directory(staging) || !os_is_overlay(staging->folder)) return true;
  if (!open_hidden(staging)) return false;
  /* A rename onto a directory that is not empty always fails, and its error tells what we need. */
  OsError error =
      os_rename(staging->folder, staging->name, staging->folder, staging->hidden_name, OS_REPLACE);
  if (staging->unnamed_count == staging->file_count) close_hidden(staging);
  if (error != OS_OTHER_VOLUME) return true;
  return fail(
      staging->context,
      "%s is in a lower layer of an overlay, which overwrite cannot replace whole; remove it first",
      shown);
}

/* A file that has a name is open only while in use. Follow this with close_staged. */
static bool open_staged(const Staging *staging, uint32_t index, OsFile *file) {
  if (index < staging->unnamed_count) {
    *file = staging->unnamed[index];
    return true;
  }
  StagedPath path = staged_path(staging, index);
  return check_staging(staging, os_open(staging->hidden, path.text, OS_OPEN_OUTPUT, file));
}

static bool close_staged(const Staging *staging, uint32_t index, OsFile *file) {
  if (index >= staging->unnamed_count) check_staging(staging, os_close(file));
  return !failed(staging->context);
}

bool staging_set_direct(Staging *staging, bool direct) {
  if (!staging->unnamed_count || !os_set_direct(staging->unnamed[0], direct)) return false;
  staging->is_direct = direct;
  return true;
}

/* Each step of a file sets off for the disk once it is full, so the last sync has little to do. */
bool staging_write(Staging *staging, uint32_t index, uint64_t offset, const void *bytes,
                   size_t size) {
  OsFile file;
  if (!open_staged(staging, index, &file)) return false;
  uint64_t start = offset / SYNC_STEP * SYNC_STEP, end = (offset + size) / SYNC_STEP * SYNC_STEP;
  OsError error = os_write_at(file, offset, bytes, size);
  /* Only a write tells whether the disk takes direct ones of this alignment. */
  if (error && staging->is_direct && staging_set_direct(staging, false))
    error = os_write_at(file, offset, bytes, size);
  if (!error && end > start) error = os_sync_range(file, start, end - start, false);
  check_staging(staging, error);
  return close_staged(staging, index, &file);
}

/* ---- Syncing */

typedef enum { SYNC_START, SYNC_AWAIT_DATA, SYNC_WHOLLY } SyncPass;

/* It waits in steps, since one sync of a large file would hold off an interrupt for seconds. */
static bool sync_staged_file(const Staging *staging, uint32_t index, SyncPass pass) {
  Context *context = staging->context;
  OsFile file;
  OsStatus status;
  if (!open_staged(staging, index, &file)) return false;
  check_staging(staging, os_file_status(file, &status));
  bool is_one_step = staging->file_count == 1 && status.size <= SYNC_STEP;
  for (uint64_t at = 0; !is_one_step && at < status.size && keep_going(context); at += SYNC_STEP)
    check_staging(staging, os_sync_range(file, at, SYNC_STEP, pass != SYNC_START));
  if (keep_going(context) && pass == SYNC_WHOLLY) check_staging(staging, os_sync(file));
  return close_staged(staging, index, &file);
}

static bool sync_each_file(const Staging *staging, SyncPass pass) {
  for (uint32_t index = 0; index < staging->file_count; index++)
    if (!sync_staged_file(staging, index, pass)) return false;
  return true;
}

/* All files start before any is waited for; that pass also makes those that got no write. Each
 * file's sync flushes the disk's cache, so very many share one sync of their file system. */
static bool sync_staged_files(const Staging *staging) {
  if (!sync_each_file(staging, SYNC_START)) return false;
  if (staging->file_count > UNNAMED_MAX) {
    if (!sync_each_file(staging, SYNC_AWAIT_DATA)) return false;
    OsError error = os_sync_volume(staging->hidden);
    if (error != OS_UNSUPPORTED) return check_staging(staging, error);
  }
  return sync_each_file(staging, SYNC_WHOLLY);
}

/* Not every file system syncs directories, and a folder may be writable but not readable. */
static void sync_directory(OsFile folder, const char *name) {
  OsFile directory;
  if (os_open(folder, name, OS_OPEN_DIRECTORY, &directory) == 0) os_sync(directory);
  os_close(&directory);
}

/* ---- Publishing */

/* Gives every file its name in the hidden directory. */
static bool name_staged_files(Staging *staging) {
  if (!open_hidden(staging)) return false;
  for (; staging->unnamed_count > 0; staging->unnamed_count--) {
    OsFile *file = &staging->unnamed[staging->unnamed_count - 1];
    StagedPath path = staged_path(staging, staging->unnamed_count - 1);
    if (!check_staging(staging, os_link_unnamed(*file, staging->hidden, path.text))) return false;
    os_close(file);
  }
  if (stages_directory(staging)) sync_directory(staging->hidden, STAGED);
  return true;
}

static OsError rename_unless_taken(const Staging *staging) {
  OsFile hidden = staging->hidden, folder = staging->folder;
  OsError error = os_rename(hidden, STAGED, folder, staging->name, OS_REFUSE);
  if (error == OS_UNSUPPORTED && !stages_directory(staging))
    error = os_link(hidden, STAGED, folder, staging->name);
  if (error != OS_UNSUPPORTED) return error;
  /* All that is left is to look first. Reserving the name would show an empty result for a time. */
  OsStatus status;
  error = os_path_status(folder, staging->name, false, &status);
  if (error != OS_ABSENT) return error ? error : OS_EXISTS;
  return os_rename(hidden, STAGED, folder, staging->name, OS_REPLACE);
}

bool staging_publish(Staging *staging, bool *taken) {
  if (!sync_staged_files(staging)) return false;
  bool direct = !stages_directory(staging) && staging->unnamed_count == 1;
  if (!direct && !name_staged_files(staging)) return false;
  OsError error = direct ? os_link_unnamed(staging->unnamed[0], staging->folder, staging->name)
                         : rename_unless_taken(staging);
  if (!error) sync_directory(staging->folder, ".");
  *taken = error == OS_EXISTS;
  return *taken || check_staging(staging, error);
}

/* Leaves the old directory where the new one was. */
static OsError exchange_directories(const Staging *staging) {
  OsFile hidden = staging->hidden, folder = staging->folder;
  OsError error = os_rename(hidden, STAGED, folder, staging->name, OS_EXCHANGE);
  if (error != OS_UNSUPPORTED) return error;
  error = os_rename(folder, staging->name, hidden, RETIRED, OS_REPLACE);
  if (error) return error;
  error = os_rename(hidden, STAGED, folder, staging->name, OS_REPLACE);
  if (error)
    os_rename(hidden, RETIRED, folder, staging->name, OS_REPLACE);
  else
    os_rename(hidden, RETIRED, hidden, STAGED, OS_REPLACE);
  return error;
}

bool staging_replace(Staging *staging) {
  if (!stages_directory(staging) && !name_staged_files(staging)) return false;
  OsFile hidden = staging->hidden, folder = staging->folder;
  OsError error = os_copy_permissions(folder, staging->name, hidden, STAGED);
  if (!error)
    error = stages_directory(staging)
                ? exchange_directories(staging)
                : os_rename(hidden, STAGED, folder, staging->name, OS_REPLACE);
  if (!error) sync_directory(folder, ".");
  return check_staging(staging, error);
}

void staging_free(Staging *staging) {
  if (!staging) return;
  for (uint32_t i = 0; i < staging->unnamed_count; i++) os_close(&staging->unnamed[i]);
  if (!context_is_forked(staging->context)) close_hidden(staging);
  os_close(&staging->hidden);
  os_close(&staging->folder);
  release(staging->context, staging);
}
