/* Giving and taking names.
 *
 * Windows refuses both while another program has the file open, unless that program allows it. A
 * virus scanner or the search indexer often has a new file open for a moment, so a refusal is
 * tried again for about a second before it counts. */
#include "os/windows/win32.h"

enum { REFUSAL_WAIT_MILLISECONDS_MOST = 512 };

/* Waits, each time twice as long, if the error may pass. */
static bool waits_out_refusal(OsError error, DWORD *milliseconds) {
  bool may_pass = error == ERROR_SHARING_VIOLATION || error == ERROR_ACCESS_DENIED ||
                  error == ERROR_DELETE_PENDING;
  if (!may_pass || *milliseconds > REFUSAL_WAIT_MILLISECONDS_MOST) return false;
  Sleep(*milliseconds);
  *milliseconds *= 2;
  return true;
}

OsError windows_delete_on_close(HANDLE handle, bool deletes) {
  FILE_DISPOSITION_INFO request = {deletes};
  return windows_check(
      SetFileInformationByHandle(handle, FileDispositionInfo, &request, sizeof request));
}

/* FILE_RENAME_INFO, with room for its name. The first byte of `flags` is its ReplaceIfExists. */
typedef struct {
  DWORD flags;
  HANDLE root;
  DWORD name_size;
  WidePath name;
} RenameRequest;

/* On NTFS a file can be replaced as on Unix, while its readers go on reading the old one. */
static OsError rename_handle(HANDLE handle, const WidePath *to, bool replaces) {
  enum { REPLACE_IF_EXISTS = 1, POSIX_SEMANTICS = 2 };
  RenameRequest request = {.flags = REPLACE_IF_EXISTS | POSIX_SEMANTICS, .name = *to};
  request.name_size = (DWORD)(wcslen(to->text) * sizeof(wchar_t));
  if (replaces && SetFileInformationByHandle(handle, FileRenameInfoEx, &request, sizeof request))
    return 0;
  request.flags = replaces ? REPLACE_IF_EXISTS : 0;
  return windows_check(
      SetFileInformationByHandle(handle, FileRenameInfo, &request, sizeof request));
}

static OsError rename_path(const WidePath *from, const WidePath *to, bool replaces) {
  HANDLE handle;
  OsError error = windows_open_entry(from->text, DELETE, &handle);
  if (error) return error;
  error = rename_handle(handle, to, replaces);
  CloseHandle(handle);
  return error;
}

/* Neither call waits for the disk, but NTFS logs a rename whole: after a power cut the name has the
 * old file or the new one. */
OsError os_rename(OsFile folder, const char *name, OsFile to_folder, const char *to,
                  OsRenameMode mode) {
  if (mode == OS_EXCHANGE) return OS_UNSUPPORTED;
  WidePath from_path, to_path;
  OsError error = windows_path(folder, name, &from_path);
  if (!error) error = windows_path(to_folder, to, &to_path);
  if (error) return error;
  DWORD wait = 1;
  do error = rename_path(&from_path, &to_path, mode == OS_REPLACE);
  while (waits_out_refusal(error, &wait));
  return error;
}

/* Its one use is where a rename cannot refuse, and here every rename can. */
OsError os_link(OsFile folder, const char *name, OsFile to_folder, const char *to) {
  (void)folder, (void)name, (void)to_folder, (void)to;
  return OS_UNSUPPORTED;
}

/* The file has a name of its own after all, and is marked for deletion: see open_unnamed. */
OsError os_link_unnamed(OsFile file, OsFile to_folder, const char *to) {
  WindowsFile *unnamed = windows_file(file);
  WidePath to_path;
  OsError error = windows_path(to_folder, to, &to_path);
  if (!error) error = windows_delete_on_close(unnamed->handle, false);
  if (error) return error;
  DWORD wait = 1;
  do error = rename_handle(unnamed->handle, &to_path, false);
  while (waits_out_refusal(error, &wait));
  if (!error) unnamed->is_unnamed = false;
  return error;
}

static OsError remove_path(const WidePath *path, OsKind kind) {
  if (kind == OS_DIRECTORY) return windows_check(RemoveDirectoryW(path->text));
  return windows_check(DeleteFileW(path->text));
}

/* Access is also denied to a directory that is taken for a file, which is no reason to wait. */
OsError os_remove(OsFile folder, const char *name, OsKind kind) {
  WidePath path;
  OsError error = windows_path(folder, name, &path);
  if (error) return error;
  DWORD wait = 1;
  do error = remove_path(&path, kind);
  while (error == ERROR_SHARING_VIOLATION && waits_out_refusal(error, &wait));
  return error;
}

/* This finds a file that is read-only, or that a program such as Excel holds, before the job. */
OsError os_check_replaceable(const char *path) {
  WidePath wide;
  HANDLE handle;
  OsError error = windows_path(OS_CURRENT_FOLDER, path, &wide);
  if (error) return error;
  DWORD wait = 1;
  do error = windows_open_entry(wide.text, DELETE | FILE_WRITE_DATA, &handle);
  while (error == ERROR_SHARING_VIOLATION && waits_out_refusal(error, &wait));
  if (!error) CloseHandle(handle);
  return error;
}
