/* Threads, on Windows. */
#include "os/windows/win32.h"

enum { WORKER_STACK = 1 << 20, BRIEF_MILLISECONDS = 5 };

typedef struct {
  HANDLE handle;
  void *(*work)(void *);
  void *argument;
} StartedThread;

struct OsThreads {
  SRWLOCK lock;
  CONDITION_VARIABLE changed;
  unsigned count;
  StartedThread started[];
};

/* SQLite unloads an extension when its connection closes, and a thread may outlast that. */
static void keep_library_loaded(void) {
  enum { FLAGS = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN };
  static const wchar_t within_library;
  HMODULE library;
  GetModuleHandleExW(FLAGS, &within_library, &library);
}

HANDLE windows_start_thread(LPTHREAD_START_ROUTINE work, void *argument) {
  keep_library_loaded();
  return CreateThread(NULL, WORKER_STACK, work, argument, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
}

OsThreads *os_threads_new(unsigned most) {
  OsThreads *threads = malloc(sizeof *threads + most * sizeof(StartedThread));
  if (!threads) return NULL;
  InitializeSRWLock(&threads->lock);
  InitializeConditionVariable(&threads->changed);
  threads->count = 0;
  return threads;
}

static DWORD WINAPI run_started_thread(void *self) {
  const StartedThread *thread = self;
  thread->work(thread->argument);
  return 0;
}

bool os_threads_start(OsThreads *threads, void *(*work)(void *), void *argument) {
  StartedThread *thread = &threads->started[threads->count];
  *thread = (StartedThread){.work = work, .argument = argument};
  thread->handle = windows_start_thread(run_started_thread, thread);
  if (thread->handle) threads->count++;
  return thread->handle != NULL;
}

void os_threads_lock(OsThreads *threads) { AcquireSRWLockExclusive(&threads->lock); }
void os_threads_unlock(OsThreads *threads) { ReleaseSRWLockExclusive(&threads->lock); }
void os_threads_wake(OsThreads *threads) { WakeAllConditionVariable(&threads->changed); }

void os_threads_wait(OsThreads *threads, bool briefly) {
  DWORD milliseconds = briefly ? BRIEF_MILLISECONDS : INFINITE;
  SleepConditionVariableSRW(&threads->changed, &threads->lock, milliseconds, 0);
}

void os_threads_free(OsThreads *threads) {
  for (unsigned i = 0; i < threads->count; i++) {
    WaitForSingleObject(threads->started[i].handle, INFINITE);
    CloseHandle(threads->started[i].handle);
  }
  free(threads);
}

uintptr_t os_thread_id(void) { return GetCurrentThreadId(); }
void os_yield(void) { SwitchToThread(); }
