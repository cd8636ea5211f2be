/* Opening, reading and writing files.
 *
 * Windows lets one thread at a time use an ordinary handle. So the files that several threads read
 * are opened for overlapped use, and each transfer waits for an event of its own. */
#include "os/windows/win32.h"

#include <stdatomic.h>
#include <stdio.h>
#include <winioctl.h>

/* Larger transfers can fail on network drives. */
enum { TRANSFER_MOST = 16 << 20 };

/* ---- Opening */

OsError windows_open(const wchar_t *path, DWORD access, DWORD sharing, DWORD creation, DWORD flags,
                     HANDLE *handle) {
  *handle = CreateFileW(path, access, sharing, NULL, creation, flags, NULL);
  if (*handle != INVALID_HANDLE_VALUE) return 0;
  *handle = NULL;
  return windows_error(GetLastError());
}

OsError windows_open_entry(const wchar_t *path, DWORD access, HANDLE *handle) {
  enum { FLAGS = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT };
  return windows_open(path, access, SHARE_ALL, OPEN_EXISTING, FLAGS, handle);
}

HANDLE windows_standard_handle(int number) {
  static const DWORD names[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
  HANDLE handle = GetStdHandle(names[number]);
  return handle == INVALID_HANDLE_VALUE || GetFileType(handle) == FILE_TYPE_UNKNOWN ? NULL : handle;
}

static OsError new_file(const wchar_t *path, OsKind kind, OsFile *file) {
  WindowsFile *opened = calloc(1, sizeof *opened + (wcslen(path) + 1) * sizeof(wchar_t));
  if (!opened) return ERROR_NOT_ENOUGH_MEMORY;
  opened->kind = kind;
  wcscpy(opened->path, path);
  *file = (OsFile){.handle = (intptr_t)opened};
  return 0;
}

static OsError borrow_standard_stream(int number, OsFile *file) {
  HANDLE handle = windows_standard_handle(number);
  OsStatus status;
  OsError error = windows_handle_status(handle, &status);
  if (!error) error = new_file(L"", status.kind, file);
  if (error) return error;
  windows_file(*file)->handle = handle;
  file->borrowed = true;
  file->may_block = status.kind != OS_REGULAR;
  return 0;
}

static uint64_t position_of(HANDLE handle) {
  LARGE_INTEGER position = {0};
  SetFilePointerEx(handle, position, &position, FILE_CURRENT);
  return (uint64_t)position.QuadPart;
}

/* A pipe or a file would seem empty or cut to a second reader. A console can be typed at again. */
static OsError open_standard_input(OsFile *file) {
  static _Atomic(HANDLE) read_before;
  OsError error = borrow_standard_stream(0, file);
  if (error) return error;
  const WindowsFile *input = windows_file(*file);
  if (atomic_exchange(&read_before, input->handle) != input->handle) return 0;
  if (input->kind == OS_REGULAR) return position_of(input->handle) ? OS_READ_TWICE : 0;
  return input->kind == OS_PIPE ? OS_READ_TWICE : 0;
}

/* What the host has printed comes first. That takes a host that uses the C library of Windows. */
static OsError open_standard_output(OsFile *file) {
  fflush(stdout);
  return borrow_standard_stream(1, file);
}

/* The server of a named pipe learns who its client is, but may not act as that user. */
static OsError open_stream(WindowsFile *file, DWORD access) {
  enum { FLAGS = SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION };
  OsError error = windows_open(file->path, access, FILE_SHARE_READ | FILE_SHARE_WRITE,
                               OPEN_EXISTING, FLAGS, &file->handle);
  if (error == OS_NOT_READY) WaitNamedPipeW(file->path, STREAM_WAIT_MILLISECONDS);
  return error;
}

static OsError open_input(WindowsFile *file) {
  if (file->kind != OS_REGULAR) return open_stream(file, GENERIC_READ);
  return windows_open(file->path, GENERIC_READ, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_OVERLAPPED,
                      &file->handle);
}

/* Makes a file that no other program can open, under a name that globs pass over. */
static OsError create_private_file(WindowsFile *file, DWORD flags) {
  static _Atomic unsigned serial;
  OsError error;
  do {
    WidePath path;
    wchar_t name[48];
    wcscpy(path.text, file->path);
    swprintf(name, ARRAYSIZE(name), L".secsort-%lu-%u.tmp", GetCurrentProcessId(), serial++);
    error = windows_append_name(&path, name);
    if (error) return error;
    error = windows_open(path.text, GENERIC_READ | GENERIC_WRITE | DELETE, 0, CREATE_NEW, flags,
                         &file->handle);
  } while (error == OS_EXISTS || error == ERROR_DELETE_PENDING);
  return error;
}

/* It stays in the cache while memory allows. */
static OsError open_temporary(WindowsFile *file) {
  enum { FLAGS = FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OVERLAPPED };
  return create_private_file(file, FLAGS);
}

/* Every file has a name on Windows. The nearest thing to none is a mark for deletion which, unlike
 * FILE_FLAG_DELETE_ON_CLOSE, can be taken back. Some file servers refuse writes to a marked file,
 * so a remote one is marked only when it is closed. */
static OsError open_unnamed(WindowsFile *file) {
  OsError error = create_private_file(file, FILE_ATTRIBUTE_NORMAL);
  if (error) return error;
  file->is_unnamed = true;
  FILE_REMOTE_PROTOCOL_INFO remote;
  if (GetFileInformationByHandleEx(file->handle, FileRemoteProtocolInfo, &remote, sizeof remote))
    return 0;
  return windows_delete_on_close(file->handle, true);
}

static OsError open_directory(const WidePath *path, bool follow_link, WindowsFile *file) {
  OsStatus status;
  OsError error = windows_path_status(path, follow_link, &status);
  file->kind = OS_DIRECTORY;
  return !error && status.kind != OS_DIRECTORY ? OS_NOT_DIRECTORY : error;
}

static OsError open_path(const WidePath *path, OsOpenMode mode, WindowsFile *file) {
  switch (mode) {
  case OS_OPEN_INPUT:
  case OS_OPEN_PEEK: return open_input(file);
  case OS_OPEN_STREAM: return open_stream(file, GENERIC_WRITE);
  case OS_OPEN_OUTPUT:
    return windows_open(path->text, GENERIC_WRITE, SHARE_ALL, OPEN_ALWAYS,
                        FILE_FLAG_OPEN_REPARSE_POINT, &file->handle);
  case OS_OPEN_DIRECTORY: return open_directory(path, false, file);
  case OS_OPEN_FOLDER: return open_directory(path, true, file);
  case OS_OPEN_TEMPORARY: return open_temporary(file);
  case OS_OPEN_UNNAMED: return open_unnamed(file);
  }
  return OS_UNSUPPORTED;
}

OsError os_open(OsFile folder, const char *path, OsOpenMode mode, OsFile *file) {
  *file = (OsFile){0};
  if (strcmp(path, "-") == 0) {
    if (mode == OS_OPEN_INPUT) return open_standard_input(file);
    if (mode == OS_OPEN_PEEK) return borrow_standard_stream(0, file);
    if (mode == OS_OPEN_STREAM) return open_standard_output(file);
  }
  WidePath wide;
  OsError error = windows_path(folder, path, &wide);
  if (error) return error;
  OsKind kind = windows_kind_of_name(&wide);
  error = new_file(wide.text, kind == OS_NOTHING ? OS_REGULAR : kind, file);
  if (!error) error = open_path(&wide, mode, windows_file(*file));
  if (error) os_close(file);
  return error;
}

/* Locks belong to handles here, so closing input can drop none of the host's. */
OsError os_close(OsFile *file) {
  WindowsFile *closing = windows_file(*file);
  if (!closing) return 0;
  OsError error = 0;
  relay_close(closing->relay);
  if (closing->is_unnamed) windows_delete_on_close(closing->handle, true);
  if (closing->handle && !file->borrowed) error = windows_check(CloseHandle(closing->handle));
  if (closing->lock) CloseHandle(closing->lock);
  free(closing);
  *file = (OsFile){0};
  return error;
}

OsError os_file_status(OsFile file, OsStatus *status) {
  const WindowsFile *opened = windows_file(file);
  if (opened->kind != OS_DIRECTORY) return windows_handle_status(opened->handle, status);
  WidePath path;
  wcscpy(path.text, opened->path);
  OsError error = windows_path_status(&path, false, status);
  status->is_ours = windows_is_ours(path.text);
  return error;
}

/* ---- Reading and writing */

static OVERLAPPED request_at(uint64_t offset) {
  return (OVERLAPPED){.Offset = (DWORD)offset,
                      .OffsetHigh = (DWORD)(offset >> 32),
                      .hEvent = CreateEventW(NULL, TRUE, FALSE, NULL)};
}

/* `done` is what the call that began the request returned. The end of the file is no error. */
static OsError await_request(HANDLE handle, OVERLAPPED *request, BOOL done, size_t *moved) {
  DWORD size = 0;
  if (done || GetLastError() == ERROR_IO_PENDING)
    done = GetOverlappedResult(handle, request, &size, TRUE);
  OsError error = windows_check(done || GetLastError() == ERROR_HANDLE_EOF);
  CloseHandle(request->hEvent);
  *moved = size;
  return error;
}

static DWORD transfer_size(size_t size) {
  return size < TRANSFER_MOST ? (DWORD)size : TRANSFER_MOST;
}

static OsError read_once(HANDLE handle, uint64_t offset, void *to, size_t room, size_t *got) {
  OVERLAPPED request = request_at(offset);
  if (!request.hEvent) return windows_error(GetLastError());
  BOOL done = ReadFile(handle, to, transfer_size(room), NULL, &request);
  return await_request(handle, &request, done, got);
}

static OsError write_once(HANDLE handle, uint64_t offset, const void *bytes, size_t size,
                          size_t *wrote) {
  OVERLAPPED request = request_at(offset);
  if (!request.hEvent) return windows_error(GetLastError());
  BOOL done = WriteFile(handle, bytes, transfer_size(size), NULL, &request);
  OsError error = await_request(handle, &request, done, wrote);
  return error || *wrote ? error : ERROR_DISK_FULL;
}

OsError os_read(OsFile file, void *to, size_t room, size_t *got) {
  WindowsFile *input = windows_file(file);
  *got = 0;
  if (input->kind != OS_REGULAR) return relay_read(input, to, room, got);
  if (file.borrowed) input->position = position_of(input->handle);
  OsError error = read_once(input->handle, input->position, to, room, got);
  input->position += *got;
  return error;
}

/* A read moves the position of an ordinary handle, such as the host's standard input. */
OsError os_read_at(OsFile file, uint64_t offset, void *to, size_t size, size_t *got) {
  HANDLE handle = windows_file(file)->handle;
  LARGE_INTEGER position = {.QuadPart = file.borrowed ? (LONGLONG)position_of(handle) : 0};
  OsError error = 0;
  size_t more = 1;
  for (*got = 0; *got < size && more && !error; *got += more) {
    more = 0;
    error = read_once(handle, offset + *got, (char *)to + *got, size - *got, &more);
  }
  if (file.borrowed) SetFilePointerEx(handle, position, NULL, FILE_BEGIN);
  return error;
}

OsError os_write(OsFile file, const void *bytes, size_t size, size_t *wrote) {
  WindowsFile *output = windows_file(file);
  *wrote = 0;
  if (output->kind != OS_REGULAR) return relay_write(output, bytes, size, wrote);
  DWORD moved = 0;
  BOOL done = WriteFile(output->handle, bytes, transfer_size(size), &moved, NULL);
  *wrote = moved;
  return windows_check(done);
}

OsError os_write_at(OsFile file, uint64_t offset, const void *bytes, size_t size) {
  OsError error = 0;
  for (size_t done = 0, wrote = 0; done < size && !error; done += wrote)
    error = write_once(windows_file(file)->handle, offset + done, (const char *)bytes + done,
                       size - done, &wrote);
  return error;
}

void os_print_status(const char *text) {
  OsFile errors = {0};
  size_t wrote;
  if (borrow_standard_stream(2, &errors) == 0) os_write(errors, text, strlen(text), &wrote);
  os_close(&errors);
}

/* ---- The disk */

static OsError control_file(HANDLE handle, DWORD code, void *input, DWORD input_size) {
  OVERLAPPED request = request_at(0);
  size_t unused;
  if (!request.hEvent) return windows_error(GetLastError());
  BOOL done = DeviceIoControl(handle, code, input, input_size, NULL, 0, NULL, &request);
  return await_request(handle, &request, done, &unused);
}

bool os_set_direct(OsFile file, bool direct) {
  (void)file, (void)direct;
  return false;
}

/* In a file that cannot be sparse, zeroing would be so much more writing. */
void os_discard(OsFile file, uint64_t offset, uint64_t size) {
  HANDLE handle = windows_file(file)->handle;
  FILE_ZERO_DATA_INFORMATION range = {.FileOffset.QuadPart = (LONGLONG)offset,
                                      .BeyondFinalZero.QuadPart = (LONGLONG)(offset + size)};
  if (control_file(handle, FSCTL_SET_SPARSE, NULL, 0) == 0)
    control_file(handle, FSCTL_SET_ZERO_DATA, &range, sizeof range);
}

/* The cache manager starts writing by itself within seconds. */
OsError os_sync_range(OsFile file, uint64_t offset, uint64_t size, bool wait) {
  (void)file, (void)offset, (void)size, (void)wait;
  return 0;
}

OsError os_sync(OsFile file) {
  HANDLE handle = windows_file(file)->handle;
  OsError error = handle ? windows_check(FlushFileBuffers(handle)) : 0;
  return error == OS_UNSUPPORTED ? 0 : error;
}

/* Only an administrator may flush a volume. */
OsError os_sync_volume(OsFile file) {
  (void)file;
  return OS_UNSUPPORTED;
}

/* ---- Locks */

/* A directory cannot be locked, so its lock is a file beside it that only one handle can have open,
 * and that goes with that handle. */
OsError os_try_lock(OsFile file) {
  enum { FLAGS = FILE_ATTRIBUTE_HIDDEN | FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT };
  WindowsFile *directory = windows_file(file);
  WidePath path;
  wcscpy(path.text, directory->path);
  OsError error = windows_append(&path, L".lock");
  if (!error) error = windows_open(path.text, DELETE, 0, OPEN_ALWAYS, FLAGS, &directory->lock);
  return error == ERROR_SHARING_VIOLATION || error == ERROR_DELETE_PENDING ? OS_NOT_READY : error;
}

/* A lock shows only by being in the way of another. */
bool os_find_lock(OsFile file, uint64_t *offset) {
  enum { TRIED_BYTES = 512 };
  HANDLE handle = windows_file(file)->handle;
  OVERLAPPED request = request_at(*offset), range = request;
  size_t unused;
  if (!request.hEvent) return false;
  BOOL done = LockFileEx(handle, LOCKFILE_FAIL_IMMEDIATELY, 0, TRIED_BYTES, 0, &request);
  OsError error = await_request(handle, &request, done, &unused);
  if (!error) UnlockFile(handle, range.Offset, range.OffsetHigh, TRIED_BYTES, 0);
  return error == ERROR_LOCK_VIOLATION;
}
