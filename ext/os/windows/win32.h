/* What the files of this folder share. They need Windows 10 or later. */
#pragma once

#include "os/file.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* secsort never keeps another program from reading, writing, renaming or deleting its input. */
enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

enum { STREAM_WAIT_MILLISECONDS = 10 };

/* ---- error.c */

OsError windows_error(DWORD code);

/* Takes the result of a call that sets the last error. */
static inline OsError windows_check(BOOL succeeded) {
  return succeeded ? 0 : windows_error(GetLastError());
}

/* ---- name.c */

/* An absolute path in UTF-16. One of a file starts with \\?\, which lifts the limit of 260
 * characters. One of a pipe or a device, such as NUL, starts with \\.\ instead. */
typedef struct {
  wchar_t text[OS_PATH_MAX + 16];
} WidePath;

OsError windows_path(OsFile folder, const char *path, WidePath *wide);
OsError windows_append(WidePath *path, const wchar_t *text);
OsError windows_append_name(WidePath *path, const wchar_t *name);
/* The same path in UTF-8, with slashes and no prefix. */
OsError windows_plain_path(const wchar_t *wide, char plain[OS_PATH_MAX]);
/* What the spelling alone shows: a pipe, a device, a disk (OS_OTHER), or else OS_NOTHING. */
OsKind windows_kind_of_name(const WidePath *path);
/* The caller frees it. NULL if memory has run out. */
char *windows_utf8(const wchar_t *wide);

/* ---- file.c */

typedef struct Relay Relay;

/* What OsFile.handle points to. A directory has no handle, only its path: Windows cannot rename a
 * directory while anything in it is open. */
typedef struct {
  HANDLE handle;
  HANDLE lock; /* of a directory */
  OsKind kind;
  uint64_t position; /* of os_read, in a regular file that is not borrowed */
  Relay *relay;      /* of a pipe or a device, once it is used */
  bool is_unnamed;
  wchar_t path[];
} WindowsFile;

static inline WindowsFile *windows_file(OsFile file) { return (WindowsFile *)file.handle; }

/* `*handle` is NULL on failure. */
OsError windows_open(const wchar_t *path, DWORD access, DWORD sharing, DWORD creation, DWORD flags,
                     HANDLE *handle);
/* Opens a file or a directory that exists, but not what a link there leads to. */
OsError windows_open_entry(const wchar_t *path, DWORD access, HANDLE *handle);
/* NULL if it is closed. */
HANDLE windows_standard_handle(int number);

/* ---- path.c */

OsError windows_handle_status(HANDLE handle, OsStatus *status);
OsError windows_path_status(const WidePath *path, bool follow_link, OsStatus *status);

/* ---- rename.c */

/* Whether the file goes when it is closed, or when the process dies. */
OsError windows_delete_on_close(HANDLE handle, bool deletes);

/* ---- permissions.c */

bool windows_is_ours(const wchar_t *path);

/* ---- relay.c */

OsError relay_read(WindowsFile *file, void *to, size_t room, size_t *got);
OsError relay_write(WindowsFile *file, const void *bytes, size_t size, size_t *wrote);
/* Accepts NULL. */
void relay_close(Relay *relay);

/* ---- console.c */

bool windows_is_console(HANDLE handle);

/* The start of a character that a transfer has cut, which the next one completes. */
typedef struct {
  char bytes[4];
  size_t size;
  wchar_t surrogate;
} CutCharacter;

/* Waits for a line, and gives it as UTF-8. `room` is 16 KB or more. */
OsError console_read(HANDLE console, CutCharacter *cut, char *to, size_t room, size_t *got);
/* Waits as long as need be. A console gets the bytes as UTF-8 text, and all else as they are. */
OsError windows_write_all(HANDLE handle, CutCharacter *cut, const char *text, size_t size);

/* ---- thread.c */

/* NULL if the system refuses. */
HANDLE windows_start_thread(LPTHREAD_START_ROUTINE work, void *argument);
