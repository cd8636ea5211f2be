/* pipe NAME [FILE]: serves a named pipe to one client, once it has printed "ready".
 *
 * With a file, it sends that, reads nothing, and keeps the pipe open until its own standard input
 * ends. Without one, it prints what the client sends. */
#include <windows.h>

static void copy_bytes(HANDLE from, HANDLE to) {
  static char bytes[1 << 16];
  DWORD size;
  while (ReadFile(from, bytes, sizeof bytes, &size, NULL) && size)
    if (!WriteFile(to, bytes, size, &size, NULL)) break;
}

int wmain(int argc, wchar_t **argv) {
  if (argc < 2) return 2;
  HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
  HANDLE pipe = CreateNamedPipeW(argv[1], PIPE_ACCESS_DUPLEX, 0, 1, 4096, 4096, 0, NULL);
  if (pipe == INVALID_HANDLE_VALUE) return 1;
  DWORD size;
  WriteFile(output, "ready\n", 6, &size, NULL);
  ConnectNamedPipe(pipe, NULL);
  if (argc == 2) {
    copy_bytes(pipe, output);
    return 0;
  }
  HANDLE file = CreateFileW(argv[2], GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
  copy_bytes(file, pipe);
  CloseHandle(file);
  copy_bytes(GetStdHandle(STD_INPUT_HANDLE), output);
  return 0;
}
