/* The clock, memory, and what the process may use. A container or a batch system sets its limits
 * through a job object. */
#include "os/windows/win32.h"

static uint64_t clock_ticks(void) {
  LARGE_INTEGER ticks;
  QueryPerformanceCounter(&ticks);
  return (uint64_t)ticks.QuadPart;
}

uint64_t os_microseconds(void) {
  LARGE_INTEGER frequency;
  QueryPerformanceFrequency(&frequency);
  uint64_t ticks = clock_ticks(), each_second = (uint64_t)frequency.QuadPart;
  return ticks / each_second * 1000000 + ticks % each_second * 1000000 / each_second;
}

/* The stack's address is randomised for each process. */
uint64_t os_random_seed(void) {
  uint64_t now = clock_ticks();
  return (now ^ (uintptr_t)&now << 16) * 0x9E3779B97F4A7C15U;
}

uint64_t os_process_id(void) { return GetCurrentProcessId(); }

/* A mask covers one group of 64 processors. It is empty once a process has threads in several. */
static unsigned allowed_cpus(unsigned all) {
  DWORD_PTR allowed = 0, present;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  return allowed ? (unsigned)__builtin_popcountll(allowed) : all;
}

/* A rate is in hundredths of a per cent of the whole machine. */
static unsigned capped_cpus(unsigned all) {
  enum {
    WHOLE_RATE = 10000,
    CAPPED = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP
  };
  JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate = {0};
  QueryInformationJobObject(NULL, JobObjectCpuRateControlInformation, &rate, sizeof rate, NULL);
  if ((rate.ControlFlags & CAPPED) != CAPPED) return all;
  return (all * rate.CpuRate + WHOLE_RATE - 1) / WHOLE_RATE;
}

static size_t measure_cpus(void) {
  unsigned all = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  unsigned allowed = allowed_cpus(all), capped = capped_cpus(all);
  return max(min(allowed, capped), 1);
}

static size_t measure_memory(void) {
  MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {0};
  GlobalMemoryStatusEx(&memory);
  QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL);
  size_t usable = memory.ullTotalPhys;
  DWORD limits = job.BasicLimitInformation.LimitFlags;
  if (limits & JOB_OBJECT_LIMIT_PROCESS_MEMORY) usable = min(usable, job.ProcessMemoryLimit);
  if (limits & JOB_OBJECT_LIMIT_JOB_MEMORY) usable = min(usable, job.JobMemoryLimit);
  return usable;
}

typedef struct {
  _Atomic size_t value;
  _Atomic uint64_t stale_at;
} KeptLimit;

/* Asking takes longer than a whole small job, so an answer is kept for a second. */
static size_t present_limit(KeptLimit *kept, size_t (*measure)(void)) {
  uint64_t now = os_microseconds();
  if (now >= kept->stale_at) {
    kept->value = measure();
    kept->stale_at = now + 1000000;
  }
  return kept->value;
}

unsigned os_usable_cpus(void) {
  static KeptLimit cpus;
  return (unsigned)present_limit(&cpus, measure_cpus);
}

size_t os_usable_memory(void) {
  static KeptLimit memory;
  return present_limit(&memory, measure_memory);
}

/* The kernel's limit on the handles of a process. */
size_t os_usable_files(void) { return 1 << 24; }

size_t os_free_address_space(void) { return SIZE_MAX; }

/* Large pages need a privilege that users seldom have. */
void *os_map_pages(size_t size) {
  return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void os_unmap_pages(void *pages, size_t size) {
  (void)size;
  VirtualFree(pages, 0, MEM_RELEASE);
}
