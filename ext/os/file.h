/* Files and directories, without harm to the host: no signal reaches it, and no wait for a pipe
 * lasts over 10 ms. Files are never mapped, since a mapped file that shrinks kills the process. */
#pragma once

#include "os/os.h"

enum { OS_PATH_MAX = 4096 };

/* Zero-initialised is closed. As the `folder` of a relative path, it is the current directory. */
typedef struct {
  intptr_t handle;
  bool borrowed;  /* it is the host's, which secsort neither closes nor changes */
  bool may_block; /* it is borrowed, and a write may wait for a reader */
  bool is_input;
  bool stays_open; /* set it on input that the host may come to lock: see os_close */
} OsFile;

#define OS_CURRENT_FOLDER ((OsFile){0})

typedef enum { OS_NOTHING, OS_REGULAR, OS_DIRECTORY, OS_PIPE, OS_DEVICE, OS_OTHER } OsKind;

typedef struct {
  OsKind kind;
  uint64_t size;
  uint64_t volume, number; /* together they identify the file */
  bool is_ours, is_removed;
} OsStatus;

static inline bool os_is_same(const OsStatus *a, const OsStatus *b) {
  return a->volume == b->volume && a->number == b->number;
}

typedef enum {
  OS_OPEN_INPUT,     /* "-" is standard input; OS_READ_TWICE for a pipe that was read before */
  OS_OPEN_PEEK,      /* a regular input, for os_read_at alone */
  OS_OPEN_STREAM,    /* "-" is standard output; OS_NOT_READY while it has no reader or no room */
  OS_OPEN_OUTPUT,    /* a regular file, which is made if need be */
  OS_OPEN_DIRECTORY, /* to lock or sync it; never through a link */
  OS_OPEN_FOLDER,    /* only to name the files in it */
  OS_OPEN_TEMPORARY, /* a new file in the directory `path`, which never has a name */
  OS_OPEN_UNNAMED    /* the same, but os_link_unnamed can name it */
} OsOpenMode;

OsError os_open(OsFile folder, const char *path, OsOpenMode mode, OsFile *file);
/* Accepts a closed file. Network file systems report a failed write only here.
 * Where closing would drop the process's locks on an input, the file really stays open. */
OsError os_close(OsFile *file);
OsError os_file_status(OsFile file, OsStatus *status);

/* These two give OS_NOT_READY if no byte could move. A `*got` of 0 is the end. A write that was
 * not ready may be under way, so the next must be of the same bytes. */
OsError os_read(OsFile file, void *to, size_t room, size_t *got);
OsError os_write(OsFile file, const void *bytes, size_t size, size_t *wrote);
/* `*got` is less than `size` only at the end of the file. */
OsError os_read_at(OsFile file, uint64_t offset, void *to, size_t size, size_t *got);
OsError os_write_at(OsFile file, uint64_t offset, const void *bytes, size_t size);

/* While it is on, os_write_at goes past the system's cache, and takes only bytes whose address,
 * offset and size are aligned. False, with nothing changed, where that is not known to pay. */
enum { OS_DIRECT_ALIGNMENT = 4096 };
bool os_set_direct(OsFile file, bool direct);

/* Gives back the disk space of a range, where the system can. */
void os_discard(OsFile file, uint64_t offset, uint64_t size);
/* Does part of the work of os_sync, where the system can: it waits for the disk, or only starts. */
OsError os_sync_range(OsFile file, uint64_t offset, uint64_t size, bool wait);
OsError os_sync(OsFile file);
/* Syncs every file of the file system that this one is on. May give OS_UNSUPPORTED. */
OsError os_sync_volume(OsFile file);
/* Holds until the file is closed. OS_NOT_READY if another holds it. */
OsError os_try_lock(OsFile file);
/* Whether any process, this one too, has locked a range of the file, and where one such starts.
 * A system that cannot search for locks tries only the place that `*offset` first holds. */
bool os_find_lock(OsFile file, uint64_t *offset);

/* ---- Paths */

/* "-" is standard input. A link that is not followed is OS_OTHER. */
OsError os_path_status(OsFile folder, const char *path, bool follow_link, OsStatus *status);
/* Makes a path absolute and free of links. Its last name, or the end of its links, may be absent.
 */
OsError os_resolve_path(const char *path, char resolved[OS_PATH_MAX]);
/* Whether the process may write to what an absolute path names, and take that name from it. */
OsError os_check_replaceable(const char *path);
bool os_is_mount_point(OsFile folder, const char *name);
/* Whether it is on a union of layers, as in a container, where some directories cannot move. */
bool os_is_overlay(OsFile folder);
/* `preferred` may be NULL. */
const char *os_temporary_folder(const char *preferred);

/* Visits the names in a directory, but for . and .., in any order, until a visit returns false. */
typedef bool OsVisitor(void *self, const char *name);
OsError os_list(OsFile folder, const char *path, OsVisitor *visit, void *self);

OsError os_make_directory(OsFile folder, const char *name, bool is_private);
OsError os_remove(OsFile folder, const char *name, OsKind kind);
/* Gives `to` the owner and the permissions of `name`, as far as the process may. */
OsError os_copy_permissions(OsFile folder, const char *name, OsFile to_folder, const char *to);

/* What a rename does if the new name is taken. Not every file system can refuse or exchange. */
typedef enum { OS_REPLACE, OS_REFUSE, OS_EXCHANGE } OsRenameMode;
OsError os_rename(OsFile folder, const char *name, OsFile to_folder, const char *to,
                  OsRenameMode mode);
/* OS_UNSUPPORTED if the file system has no hard links. */
OsError os_link(OsFile folder, const char *name, OsFile to_folder, const char *to);
OsError os_link_unnamed(OsFile file, OsFile to_folder, const char *to);
