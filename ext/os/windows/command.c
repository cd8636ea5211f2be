/* The command's process, on Windows. */
#include "os/command.h"
#include "os/windows/win32.h"

#include <corecrt_startup.h>

/* What main gets is in the system's code page, which lacks most characters. */
char **os_arguments(char **arguments) {
  static char **converted; /* kept until the process ends */
  (void)arguments;
  if (_configure_wide_argv(_crt_argv_unexpanded_arguments) != 0) return NULL;
  size_t count = 0;
  while (__wargv[count]) count++;
  converted = calloc(count + 1, sizeof *converted);
  for (size_t i = 0; converted && i < count; i++) {
    converted[i] = windows_utf8(__wargv[i]);
    if (!converted[i]) return NULL;
  }
  return converted;
}

const char *os_variable(const char *name) {
  wchar_t wide_name[64];
  if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, ARRAYSIZE(wide_name))) return NULL;
  const wchar_t *value = _wgetenv(wide_name);
  return value ? windows_utf8(value) : NULL;
}

OsError os_print(int stream, const char *text) {
  CutCharacter cut = {0};
  return windows_write_all(windows_standard_handle(stream), &cut, text, strlen(text));
}

OsError os_closed_pipe_error(void) { return ERROR_BROKEN_PIPE; }

/* The lock keeps a handler's thread from calling `stop_callback` once main has withdrawn it. */
static SRWLOCK stop_lock = SRWLOCK_INIT;
static void (*stop_callback)(void);
static _Atomic bool was_stopped;

/* When the window closes, Windows ends the process as soon as this returns, or after 5 seconds. */
static BOOL WINAPI catch_console_event(DWORD event) {
  AcquireSRWLockExclusive(&stop_lock);
  bool catches = stop_callback && !was_stopped;
  if (catches) {
    was_stopped = true;
    stop_callback();
  }
  ReleaseSRWLockExclusive(&stop_lock);
  if (catches && event == CTRL_CLOSE_EVENT) Sleep(INFINITE);
  return catches;
}

void os_catch_stop(void (*stop)(void)) {
  AcquireSRWLockExclusive(&stop_lock);
  stop_callback = stop;
  ReleaseSRWLockExclusive(&stop_lock);
  if (stop) SetConsoleCtrlHandler(catch_console_event, TRUE);
}

bool os_was_stopped(void) { return was_stopped; }

void os_end_as_stopped(void) { ExitProcess(STATUS_CONTROL_C_EXIT); }
