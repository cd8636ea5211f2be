/* What a path names, where it leads, and what a directory holds. */
#include "os/windows/win32.h"

/* ---- Status */

OsError windows_handle_status(HANDLE handle, OsStatus *status) {
  *status = (OsStatus){0};
  if (!handle) return ERROR_INVALID_HANDLE;
  DWORD type = GetFileType(handle);
  if (type != FILE_TYPE_DISK) {
    status->kind = type == FILE_TYPE_PIPE ? OS_PIPE : OS_DEVICE;
    return 0;
  }
  BY_HANDLE_FILE_INFORMATION found;
  if (!GetFileInformationByHandle(handle, &found)) return windows_error(GetLastError());
  status->kind = found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? OS_DIRECTORY : OS_REGULAR;
  status->size = (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow;
  status->volume = found.dwVolumeSerialNumber;
  status->number = (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow;
  return 0;
}

/* Symbolic links and junctions are. The placeholders of OneDrive are reparse points, but files. */
static bool is_link(HANDLE handle) {
  FILE_ATTRIBUTE_TAG_INFO found;
  if (!GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &found, sizeof found))
    return false;
  return (found.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
         IsReparseTagNameSurrogate(found.ReparseTag);
}

static OsError open_through_links(const WidePath *path, HANDLE *handle) {
  return windows_open(path->text, 0, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, handle);
}

/* Some network file systems number every file 0. Then only its path can identify it. */
static uint64_t number_from_path(const wchar_t *path) {
  uint64_t number = 0;
  for (; *path; path++) number = (number ^ towlower(*path)) * 0x100000001B3U;
  return number;
}

OsError windows_path_status(const WidePath *path, bool follow_link, OsStatus *status) {
  *status = (OsStatus){.kind = windows_kind_of_name(path)};
  if (status->kind != OS_NOTHING) return 0;
  HANDLE handle;
  OsError error =
      follow_link ? open_through_links(path, &handle) : windows_open_entry(path->text, 0, &handle);
  if (error) return error == ERROR_DELETE_PENDING ? OS_ABSENT : error;
  error = windows_handle_status(handle, status);
  if (!follow_link && is_link(handle)) status->kind = OS_OTHER;
  if (!status->number) status->number = number_from_path(path->text);
  CloseHandle(handle);
  return error;
}

OsError os_path_status(OsFile folder, const char *path, bool follow_link, OsStatus *status) {
  if (strcmp(path, "-") == 0) return windows_handle_status(windows_standard_handle(0), status);
  WidePath wide;
  *status = (OsStatus){0};
  OsError error = windows_path(folder, path, &wide);
  return error ? error : windows_path_status(&wide, follow_link, status);
}

/* ---- Resolving */

/* The drivers of some RAM disks and shared folders cannot say, and then the path stands. */
static OsError follow_links(WidePath *path) {
  HANDLE handle;
  OsError error = open_through_links(path, &handle);
  if (error) return error == ERROR_DELETE_PENDING ? OS_ABSENT : error;
  WidePath final;
  DWORD size = GetFinalPathNameByHandleW(handle, final.text, OS_PATH_MAX, FILE_NAME_NORMALIZED);
  CloseHandle(handle);
  if (size >= OS_PATH_MAX) return ERROR_FILENAME_EXCED_RANGE;
  if (size) *path = final;
  return 0;
}

/* A colon would name a hidden stream of another file. A link that leads nowhere is refused. */
static OsError follow_links_to_folder(WidePath *path) {
  OsStatus status;
  if (windows_path_status(path, false, &status) == 0) return OS_ABSENT;
  for (size_t size = wcslen(path->text); path->text[size - 1] == L'\\';) path->text[--size] = L'\0';
  wchar_t *name = wcsrchr(path->text, L'\\') + 1, kept_name[MAX_PATH];
  if (wcspbrk(name, L":*?\"<>|")) return ERROR_INVALID_NAME;
  if (wcslen(name) >= MAX_PATH) return ERROR_FILENAME_EXCED_RANGE;
  wcscpy(kept_name, name);
  *name = L'\0';
  OsError error = follow_links(path);
  return error ? error : windows_append_name(path, kept_name);
}

OsError os_resolve_path(const char *path, char resolved[OS_PATH_MAX]) {
  WidePath wide;
  OsError error = windows_path(OS_CURRENT_FOLDER, path, &wide);
  if (error) return error;
  error = follow_links(&wide);
  if (error == OS_ABSENT) error = follow_links_to_folder(&wide);
  return error ? error : windows_plain_path(wide.text, resolved);
}

/* Links and mounted folders are resolved by now, so only the root of a drive is left. */
bool os_is_mount_point(OsFile folder, const char *name) {
  (void)folder;
  return !*name;
}

bool os_is_overlay(OsFile folder) {
  (void)folder;
  return false;
}

/* ---- The folder for temporary files */

static BOOL CALLBACK find_temporary_folder(INIT_ONCE *once, void *plain, void **unused) {
  (void)once, (void)unused;
  WidePath wide;
  DWORD size = GetTempPathW(OS_PATH_MAX, wide.text);
  if (!size || size >= OS_PATH_MAX || windows_plain_path(wide.text, plain)) memcpy(plain, ".", 2);
  return TRUE;
}

/* As for SQLite's own files: what the host prefers, or else what TMP or TEMP names. */
const char *os_temporary_folder(const char *preferred) {
  static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
  static char system_folder[OS_PATH_MAX];
  if (preferred && *preferred) return preferred;
  InitOnceExecuteOnce(&once, find_temporary_folder, system_folder, NULL);
  return system_folder;
}

/* ---- Directories */

/* It is on the heap, since a glob lists directories within directories and stacks are small. */
typedef struct {
  WidePath pattern;
  WIN32_FIND_DATAW entry;
  char name[3 * MAX_PATH];
} DirectoryListing;

/* Explorer leaves desktop.ini and Thumbs.db about, marked so that no listing shows them. */
static bool is_shown_entry(const WIN32_FIND_DATAW *entry) {
  enum { NEVER_SHOWN = FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM };
  if ((entry->dwFileAttributes & NEVER_SHOWN) == NEVER_SHOWN) return false;
  return wcscmp(entry->cFileName, L".") != 0 && wcscmp(entry->cFileName, L"..") != 0;
}

static OsError visit_entries(DirectoryListing *listing, OsVisitor *visit, void *self) {
  HANDLE search = FindFirstFileExW(listing->pattern.text, FindExInfoBasic, &listing->entry,
                                   FindExSearchNameMatch, NULL, FIND_FIRST_EX_LARGE_FETCH);
  /* The root of an empty drive has not even . and .. in it. */
  if (search == INVALID_HANDLE_VALUE) return windows_check(GetLastError() == ERROR_FILE_NOT_FOUND);
  OsError error = 0;
  for (;;) {
    WideCharToMultiByte(CP_UTF8, 0, listing->entry.cFileName, -1, listing->name,
                        sizeof listing->name, NULL, NULL);
    if (is_shown_entry(&listing->entry) && !visit(self, listing->name)) break;
    if (FindNextFileW(search, &listing->entry)) continue;
    error = windows_check(GetLastError() == ERROR_NO_MORE_FILES);
    break;
  }
  FindClose(search);
  return error;
}

OsError os_list(OsFile folder, const char *path, OsVisitor *visit, void *self) {
  DirectoryListing *listing = malloc(sizeof *listing);
  if (!listing) return ERROR_NOT_ENOUGH_MEMORY;
  WidePath *pattern = &listing->pattern;
  OsError error = windows_path(folder, path, pattern);
  if (!error) error = windows_append_name(pattern, L"*");
  if (!error) error = visit_entries(listing, visit, self);
  free(listing);
  return error;
}

/* A private directory is only hidden. Its files take its permissions and keep them when they move
 * out, so those must be the permissions of the folder that they are meant for. */
OsError os_make_directory(OsFile folder, const char *name, bool is_private) {
  WidePath path;
  OsError error = windows_path(folder, name, &path);
  if (!error) error = windows_check(CreateDirectoryW(path.text, NULL));
  if (!error && is_private) SetFileAttributesW(path.text, FILE_ATTRIBUTE_HIDDEN);
  return error == ERROR_DELETE_PENDING ? OS_EXISTS : error;
}
