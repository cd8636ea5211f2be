/* console COMMAND [AWAITED KEYS]...: runs a command line in a console of its own, as a user would.
 *
 * For each pair it waits until the screen shows the one text, and then types the other, in which ^C
 * alone is Ctrl-C. At the end it prints the screen as UTF-8, and the exit status. */
#include <windows.h>

#include <stdio.h>
#include <wchar.h>

#define INSIDE_VARIABLE L"SECSORT_TEST_CONSOLE"

enum { SCREEN_LINES = 24, LINE_MOST = 256, PATIENCE_MILLISECONDS = 60000, POLL_MILLISECONDS = 20 };

static HANDLE start_process(wchar_t *line, DWORD flags, HANDLE input, HANDLE output) {
  STARTUPINFOW start = {.cb = sizeof start,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = input,
                        .hStdOutput = output,
                        .hStdError = output};
  PROCESS_INFORMATION process;
  if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, flags, NULL, NULL, &start, &process)) exit(2);
  return process.hProcess;
}

static DWORD await_exit(HANDLE process, DWORD milliseconds) {
  DWORD status = 0;
  if (WaitForSingleObject(process, milliseconds) != WAIT_OBJECT_0) TerminateProcess(process, 99);
  GetExitCodeProcess(process, &status);
  return status;
}

static HANDLE open_console(const wchar_t *name) {
  SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
  return CreateFileW(name, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                     &inherited, OPEN_EXISTING, 0, NULL);
}

/* The lines that are not blank. */
static const wchar_t *screen_text(HANDLE screen) {
  static wchar_t text[SCREEN_LINES * (LINE_MOST + 1) + 1];
  CONSOLE_SCREEN_BUFFER_INFO shape = {0};
  GetConsoleScreenBufferInfo(screen, &shape);
  wchar_t *end = text;
  for (int line = 0; line < SCREEN_LINES; line++) {
    DWORD size = 0;
    ReadConsoleOutputCharacterW(screen, end, min(shape.dwSize.X, LINE_MOST),
                                (COORD){0, (SHORT)line}, &size);
    while (size && end[size - 1] == L' ') size--;
    end += size;
    if (size) *end++ = L'\n';
  }
  *end = L'\0';
  return text;
}

static void type_keys(HANDLE keyboard, const wchar_t *keys) {
  if (wcscmp(keys, L"^C") == 0) {
    GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
    return;
  }
  for (DWORD count; *keys; keys++) {
    INPUT_RECORD key = {.EventType = KEY_EVENT};
    key.Event.KeyEvent = (KEY_EVENT_RECORD){.bKeyDown = TRUE,
                                            .wRepeatCount = 1,
                                            .wVirtualKeyCode = *keys == L'\r' ? VK_RETURN : 0,
                                            .uChar.UnicodeChar = *keys};
    WriteConsoleInputW(keyboard, &key, 1, &count);
  }
}

static BOOL WINAPI outlive_event(DWORD event) { return event == CTRL_C_EVENT; }

int wmain(int argc, wchar_t **argv) {
  if (argc % 2) return 2;
  if (!_wgetenv(INSIDE_VARIABLE)) {
    SetEnvironmentVariableW(INSIDE_VARIABLE, L"1");
    HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
    return (int)await_exit(start_process(GetCommandLineW(), CREATE_NO_WINDOW, NULL, output),
                           INFINITE);
  }
  SetConsoleCtrlHandler(NULL, FALSE);
  SetConsoleCtrlHandler(outlive_event, TRUE);
  HANDLE keyboard = open_console(L"CONIN$"), screen = open_console(L"CONOUT$");
  HANDLE process = start_process(argv[1], 0, keyboard, screen);
  for (int step = 2; step < argc; step += 2) {
    ULONGLONG until = GetTickCount64() + PATIENCE_MILLISECONDS;
    while (*argv[step] && !wcsstr(screen_text(screen), argv[step]) && GetTickCount64() < until)
      Sleep(POLL_MILLISECONDS);
    type_keys(keyboard, argv[step + 1]);
  }
  DWORD status = await_exit(process, PATIENCE_MILLISECONDS);
  static char text[3 * SCREEN_LINES * (LINE_MOST + 1) + 1];
  WideCharToMultiByte(CP_UTF8, 0, screen_text(screen), -1, text, sizeof text, NULL, NULL);
  printf("%sstatus %lX\n", text, status);
  return 0;
}
