/* Pipes and consoles, without a long wait.
 *
 * Windows has no poll() for them, and the host's standard streams cannot be made overlapped. So a
 * thread of the stream's own makes each read or write, from a buffer of its own, and the caller
 * waits for that thread for 10 ms at a time. A transfer is cancelled only when the stream is
 * closed, since a cancelled write does not say how much of it went. */
#include "os/windows/win32.h"

#include <stdatomic.h>

enum { RELAY_BYTES = 256 << 10, CANCEL_TRIES = 100 };

struct Relay {
  HANDLE stream, thread;
  HANDLE asked, answered; /* events, which hand the fields below back and forth */
  _Atomic int owner_count;
  _Atomic bool closing, is_asked;
  bool writes;
  bool awaits_answer; /* the caller's alone */
  size_t size;        /* of the bytes to write, or that were read */
  size_t taken;       /* of those that were read, by the caller */
  OsError error;
  CutCharacter cut;
  char bytes[RELAY_BYTES];
};

/* A pipe ends when its writer has gone. A write of nothing also reads as nothing, but is no end. */
static OsError read_stream(Relay *relay) {
  if (windows_is_console(relay->stream))
    return console_read(relay->stream, &relay->cut, relay->bytes, RELAY_BYTES, &relay->size);
  DWORD got = 0;
  BOOL done = ReadFile(relay->stream, relay->bytes, RELAY_BYTES, &got, NULL);
  OsError error = windows_check(done || GetLastError() == ERROR_MORE_DATA);
  relay->size = got;
  if (error == ERROR_BROKEN_PIPE || error == ERROR_HANDLE_EOF) return 0;
  if (!error && !got && GetFileType(relay->stream) == FILE_TYPE_PIPE) return OS_NOT_READY;
  return error;
}

static void free_relay(Relay *relay) {
  if (relay->asked) CloseHandle(relay->asked);
  if (relay->answered) CloseHandle(relay->answered);
  free(relay);
}

static void release_relay(Relay *relay) {
  if (--relay->owner_count == 0) free_relay(relay);
}

/* What was asked before the stream closed is still tried, so that a last status line is not lost
 * to a thread that was slow to start. */
static DWORD WINAPI run_relay(void *self) {
  Relay *relay = self;
  for (bool going = true; going;) {
    WaitForSingleObject(relay->asked, INFINITE);
    going = !relay->closing;
    if (!atomic_exchange(&relay->is_asked, false)) continue;
    if (relay->writes)
      relay->error = windows_write_all(relay->stream, &relay->cut, relay->bytes, relay->size);
    else if (going)
      relay->error = read_stream(relay);
    SetEvent(relay->answered);
  }
  release_relay(relay);
  return 0;
}

static OsError start_relay(WindowsFile *file, bool writes) {
  if (file->relay) return 0;
  Relay *relay = calloc(1, sizeof *relay);
  if (!relay) return ERROR_NOT_ENOUGH_MEMORY;
  relay->stream = file->handle;
  relay->writes = writes;
  relay->owner_count = 2;
  relay->asked = CreateEventW(NULL, FALSE, FALSE, NULL);
  relay->answered = CreateEventW(NULL, FALSE, FALSE, NULL);
  if (relay->asked && relay->answered) relay->thread = windows_start_thread(run_relay, relay);
  if (!relay->thread) {
    free_relay(relay);
    return ERROR_NOT_ENOUGH_MEMORY;
  }
  file->relay = relay;
  return 0;
}

/* Starts a transfer, unless the last one is still under way. */
static OsError await_transfer(Relay *relay) {
  if (!relay->awaits_answer) {
    relay->awaits_answer = true;
    relay->is_asked = true;
    SetEvent(relay->asked);
  }
  if (WaitForSingleObject(relay->answered, STREAM_WAIT_MILLISECONDS) != WAIT_OBJECT_0)
    return OS_NOT_READY;
  relay->awaits_answer = false;
  return relay->error;
}

OsError relay_read(WindowsFile *file, void *to, size_t room, size_t *got) {
  OsError error = start_relay(file, false);
  if (error) return error;
  Relay *relay = file->relay;
  if (relay->awaits_answer || relay->taken == relay->size) {
    relay->taken = 0;
    error = await_transfer(relay);
    if (error) return error;
  }
  *got = min(room, relay->size - relay->taken);
  memcpy(to, relay->bytes + relay->taken, *got);
  relay->taken += *got;
  return 0;
}

OsError relay_write(WindowsFile *file, const void *bytes, size_t size, size_t *wrote) {
  OsError error = start_relay(file, true);
  if (error) return error;
  Relay *relay = file->relay;
  if (!relay->awaits_answer) {
    relay->size = min(size, RELAY_BYTES);
    memcpy(relay->bytes, bytes, relay->size);
  }
  error = await_transfer(relay);
  if (!error) *wrote = relay->size;
  return error;
}

/* A transfer may begin just after a try to cancel it. One that cannot be cancelled at all is left
 * to its thread, which then frees the relay. */
void relay_close(Relay *relay) {
  if (!relay) return;
  relay->closing = true;
  SetEvent(relay->asked);
  for (int tries = 0; tries < CANCEL_TRIES; tries++) {
    if (WaitForSingleObject(relay->thread, STREAM_WAIT_MILLISECONDS) == WAIT_OBJECT_0) break;
    CancelSynchronousIo(relay->thread);
  }
  CloseHandle(relay->thread);
  release_relay(relay);
}
