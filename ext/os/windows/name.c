/* Paths between secsort's UTF-8 and Windows' UTF-16. With C:\work as the current directory:
 *
 *   secsort's           Windows'
 *   data/../in.csv      \\?\C:\work\in.csv
 *   //server/share/a    \\?\UNC\server\share\a
 *   nul                 \\.\nul */
#include "os/path_syntax.h"
#include "os/windows/win32.h"

#include <stdio.h>

#define FILE_PREFIX L"\\\\?\\"
#define SHARE_PREFIX L"\\\\?\\UNC\\"
#define DEVICE_PREFIX L"\\\\.\\"

static bool starts_with_wide(const wchar_t *text, const wchar_t *start) {
  return _wcsnicmp(text, start, wcslen(start)) == 0;
}

static OsError widen_path(const char *path, WidePath *wide) {
  if (strlen(path) >= OS_PATH_MAX) return ERROR_FILENAME_EXCED_RANGE;
  if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide->text, OS_PATH_MAX))
    return ERROR_NO_UNICODE_TRANSLATION;
  for (wchar_t *at = wide->text; *at; at++)
    if (*at == L'/') *at = L'\\';
  return 0;
}

OsError windows_append(WidePath *path, const wchar_t *text) {
  if (wcslen(path->text) + wcslen(text) >= ARRAYSIZE(path->text)) return ERROR_FILENAME_EXCED_RANGE;
  wcscat(path->text, text);
  return 0;
}

static OsError join_wide(WidePath *joined, const wchar_t *start, const wchar_t *rest) {
  wcscpy(joined->text, start);
  return windows_append(joined, rest);
}

OsError windows_append_name(WidePath *path, const wchar_t *name) {
  bool has_separator = path->text[wcslen(path->text) - 1] == L'\\';
  OsError error = has_separator ? 0 : windows_append(path, L"\\");
  return error ? error : windows_append(path, name);
}

static OsError path_in_folder(const wchar_t *folder, const wchar_t *name, WidePath *wide) {
  wcscpy(wide->text, folder);
  return wcscmp(name, L".") == 0 ? 0 : windows_append_name(wide, name);
}

/* Windows reads . and .. and the names of devices only in a path without the prefix. */
OsError windows_path(OsFile folder, const char *path, WidePath *wide) {
  WidePath given, full;
  OsError error = *path ? widen_path(path, &given) : OS_ABSENT;
  if (error) return error;
  if (folder.handle) return path_in_folder(windows_file(folder)->path, given.text, wide);
  if (starts_with_wide(given.text, FILE_PREFIX)) return join_wide(wide, L"", given.text);
  DWORD size = GetFullPathNameW(given.text, OS_PATH_MAX, full.text, NULL);
  if (!size) return windows_error(GetLastError());
  if (size >= OS_PATH_MAX) return ERROR_FILENAME_EXCED_RANGE;
  if (starts_with_wide(full.text, DEVICE_PREFIX) || starts_with_wide(full.text, FILE_PREFIX))
    return join_wide(wide, L"", full.text);
  if (starts_with_wide(full.text, L"\\\\")) return join_wide(wide, SHARE_PREFIX, full.text + 2);
  return join_wide(wide, FILE_PREFIX, full.text);
}

OsError windows_plain_path(const wchar_t *wide, char plain[OS_PATH_MAX]) {
  int start = 0;
  if (starts_with_wide(wide, SHARE_PREFIX)) {
    wide += wcslen(SHARE_PREFIX);
    start = snprintf(plain, OS_PATH_MAX, "//");
  } else if (starts_with_wide(wide, FILE_PREFIX) && wide[wcslen(FILE_PREFIX) + 1] == L':') {
    wide += wcslen(FILE_PREFIX);
  }
  if (!WideCharToMultiByte(CP_UTF8, 0, wide, -1, plain + start, OS_PATH_MAX - start, NULL, NULL))
    return ERROR_FILENAME_EXCED_RANGE;
  for (char *at = plain; *at; at++)
    if (*at == '\\') *at = '/';
  return 0;
}

/* Opening a named pipe to ask what it is would use up the connection that its server awaits. */
OsKind windows_kind_of_name(const WidePath *path) {
  const wchar_t *name = path->text + wcslen(DEVICE_PREFIX);
  if (starts_with_wide(path->text, SHARE_PREFIX)) {
    const wchar_t *share = wcschr(path->text + wcslen(SHARE_PREFIX), L'\\');
    return share && starts_with_wide(share, L"\\pipe\\") ? OS_PIPE : OS_NOTHING;
  }
  if (starts_with_wide(name, L"pipe\\")) return OS_PIPE;
  if (wcschr(name, L'\\')) return OS_NOTHING;
  static const wchar_t *const devices[] = {L"nul", L"con", L"com", L"lpt", L"aux", L"prn"};
  for (size_t i = 0; i < ARRAYSIZE(devices); i++)
    if (starts_with_wide(name, devices[i])) return OS_DEVICE;
  return OS_OTHER;
}

char *windows_utf8(const wchar_t *wide) {
  int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
  char *text = malloc((size_t)size);
  if (text) WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
  return text;
}

size_t os_drive_size(const char *path) {
  size_t size = 0;
  if (strspn(path, OS_SEPARATORS) == 2 && path[2] == '?' && os_is_separator(path[3])) size = 4;
  return path[size] && path[size + 1] == ':' ? size + 2 : size;
}

/* File systems compare names by the kernel's table of cases, which no locale changes. */
uint32_t os_other_case(uint32_t character) {
  __declspec(dllimport) WCHAR WINAPI RtlUpcaseUnicodeChar(WCHAR);
  __declspec(dllimport) WCHAR WINAPI RtlDowncaseUnicodeChar(WCHAR);
  if (character > WCHAR_MAX) return character;
  WCHAR upper = RtlUpcaseUnicodeChar((WCHAR)character);
  return upper != character ? upper : RtlDowncaseUnicodeChar(upper);
}

bool os_is_same_name(const char *a, const char *b) {
  WidePath wide_a, wide_b;
  if (widen_path(a, &wide_a) || widen_path(b, &wide_b)) return false;
  return CompareStringOrdinal(wide_a.text, -1, wide_b.text, -1, TRUE) == CSTR_EQUAL;
}
