/* A console shows and takes UTF-16. As bytes, it would use a code page that is seldom UTF-8, and
 * that is the host's to set. */
#include "os/windows/win32.h"

enum { CONSOLE_UNITS = 4096, CONTROL_Z = 0x1A };

bool windows_is_console(HANDLE handle) {
  DWORD mode;
  return GetFileType(handle) == FILE_TYPE_CHAR && GetConsoleMode(handle, &mode);
}

/* Ctrl-Z at the start of a line ends the input. Ctrl-C only cuts the read short. */
OsError console_read(HANDLE console, CutCharacter *cut, char *to, size_t room, size_t *got) {
  wchar_t units[CONSOLE_UNITS + 1] = {cut->surrogate};
  DWORD kept = cut->surrogate != 0, count = 0;
  *got = 0;
  if (!ReadConsoleW(console, units + kept, CONSOLE_UNITS, &count, NULL))
    return GetLastError() == ERROR_OPERATION_ABORTED ? OS_NOT_READY : windows_error(GetLastError());
  if (units[0] == CONTROL_Z) return 0;
  count += kept;
  cut->surrogate = count && IS_HIGH_SURROGATE(units[count - 1]) ? units[--count] : 0;
  if (!count) return OS_NOT_READY;
  *got = (size_t)WideCharToMultiByte(CP_UTF8, 0, units, (int)count, to, (int)room, NULL, NULL);
  return 0;
}

/* How many of the last bytes are the start of a character that goes on past them. */
static size_t cut_character_size(const char *text, size_t size) {
  for (size_t back = 1; back <= 3 && back <= size; back++) {
    uint8_t byte = (uint8_t)text[size - back];
    if (byte < 0x80) return 0;
    size_t whole_size = 2 + (byte >= 0xE0) + (byte >= 0xF0);
    if (byte >= 0xC0) return back < whole_size ? back : 0;
  }
  return 0;
}

static OsError console_write(HANDLE console, CutCharacter *cut, const char *text, size_t size) {
  char bytes[CONSOLE_UNITS];
  wchar_t units[CONSOLE_UNITS];
  for (size_t taken; size; text += taken, size -= taken) {
    taken = min(size, sizeof bytes - cut->size);
    memcpy(bytes, cut->bytes, cut->size);
    memcpy(bytes + cut->size, text, taken);
    size_t whole = cut->size + taken;
    cut->size = cut_character_size(bytes, whole);
    whole -= cut->size;
    memcpy(cut->bytes, bytes + whole, cut->size);
    DWORD count = (DWORD)MultiByteToWideChar(CP_UTF8, 0, bytes, (int)whole, units, CONSOLE_UNITS);
    for (DWORD done = 0, wrote = 0; done < count; done += wrote)
      if (!WriteConsoleW(console, units + done, count - done, &wrote, NULL))
        return windows_error(GetLastError());
  }
  return 0;
}

OsError windows_write_all(HANDLE handle, CutCharacter *cut, const char *text, size_t size) {
  if (windows_is_console(handle)) return console_write(handle, cut, text, size);
  for (DWORD wrote = 0; size; text += wrote, size -= wrote) {
    if (!WriteFile(handle, text, (DWORD)min(size, MAXLONG), &wrote, NULL))
      return windows_error(GetLastError());
    /* A full pipe takes nothing if its owner has asked it never to wait. */
    if (!wrote) Sleep(1);
  }
  return 0;
}

OsStandardStream os_standard_stream(int number) {
  HANDLE handle = windows_standard_handle(number);
  if (!handle) return OS_CLOSED;
  return windows_is_console(handle) ? OS_TERMINAL : OS_REDIRECTED;
}
