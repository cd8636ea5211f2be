/* Errors. The common ones are worded as on Unix, so that a message is the same everywhere. */
#include "os/windows/win32.h"

#include <stdio.h>

/* Where several codes mean one thing, the first is the one that stands for them. */
static const struct {
  DWORD code;
  OsError error;
  const char *text;
} known_errors[] = {
    {ERROR_FILE_NOT_FOUND, OS_ABSENT, "No such file or directory"},
    {ERROR_PATH_NOT_FOUND, OS_ABSENT, NULL},
    {ERROR_INVALID_DRIVE, OS_ABSENT, NULL},
    {ERROR_FILE_EXISTS, OS_EXISTS, "File exists"},
    {ERROR_ALREADY_EXISTS, OS_EXISTS, NULL},
    {ERROR_PIPE_BUSY, OS_NOT_READY, "Resource temporarily unavailable"},
    {ERROR_NOT_SUPPORTED, OS_UNSUPPORTED, "Operation not supported"},
    {ERROR_INVALID_FUNCTION, OS_UNSUPPORTED, NULL},
    {ERROR_CALL_NOT_IMPLEMENTED, OS_UNSUPPORTED, NULL},
    {ERROR_DIRECTORY, OS_NOT_DIRECTORY, "Not a directory"},
    {ERROR_NOT_SAME_DEVICE, OS_OTHER_VOLUME, "Invalid cross-device link"},
    {ERROR_ACCESS_DENIED, ERROR_ACCESS_DENIED, "Permission denied"},
    {ERROR_BROKEN_PIPE, ERROR_BROKEN_PIPE, "Broken pipe"},
    {ERROR_NO_DATA, ERROR_BROKEN_PIPE, NULL},
    {ERROR_PIPE_NOT_CONNECTED, ERROR_BROKEN_PIPE, NULL},
    {ERROR_DISK_FULL, ERROR_DISK_FULL, "No space left on device"},
    {ERROR_HANDLE_DISK_FULL, ERROR_DISK_FULL, NULL},
    {ERROR_FILENAME_EXCED_RANGE, ERROR_FILENAME_EXCED_RANGE, "File name too long"},
    {ERROR_SHARING_VIOLATION, ERROR_SHARING_VIOLATION, "Another program has it open"},
    {ERROR_LOCK_VIOLATION, ERROR_LOCK_VIOLATION, "Another program has locked part of it"},
    {ERROR_INVALID_NAME, ERROR_INVALID_NAME, "Windows allows no such name"},
    {ERROR_NO_UNICODE_TRANSLATION, ERROR_NO_UNICODE_TRANSLATION, "The name is not UTF-8"},
};

enum { KNOWN_ERROR_COUNT = sizeof known_errors / sizeof *known_errors };

/* A file that is deleted but still open keeps its name, and Windows denies access to it. Only the
 * kernel's own status tells that from a lack of permission. */
static bool was_delete_pending(void) {
  __declspec(dllimport) LONG WINAPI RtlGetLastNtStatus(void);
  const LONG delete_pending = (LONG)0xC0000056;
  return RtlGetLastNtStatus() == delete_pending;
}

OsError windows_error(DWORD code) {
  if (code == ERROR_ACCESS_DENIED && was_delete_pending()) return ERROR_DELETE_PENDING;
  for (size_t i = 0; i < KNOWN_ERROR_COUNT; i++)
    if (code == known_errors[i].code) return known_errors[i].error;
  return code && code <= INT_MAX ? (OsError)code : ERROR_GEN_FAILURE;
}

const char *os_error_text(OsError error) {
  for (size_t i = 0; i < KNOWN_ERROR_COUNT; i++)
    if (error == known_errors[i].error) return known_errors[i].text;
  enum {
    MESSAGE_MOST = 256,
    FLAGS =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK
  };
  static _Thread_local char text[3 * MESSAGE_MOST];
  wchar_t wide[MESSAGE_MOST];
  DWORD size = FormatMessageW(FLAGS, NULL, (DWORD)error, 0, wide, MESSAGE_MOST, NULL);
  while (size && wcschr(L" .", wide[size - 1])) wide[--size] = L'\0';
  if (!size || !WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, sizeof text, NULL, NULL))
    snprintf(text, sizeof text, "Windows error %d", error);
  return text;
}
