/* The processors and memory that this process may use. In a container these are far fewer than
 * the machine has, and only its control groups say so. */
#include "os/file.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Reading the limits takes longer than a whole small job. */
enum { LIMITS_FRESH_MICROSECONDS = 1000000 };

typedef struct {
  uint64_t cpus, memory, address_space;
} Limits;

static void lower_limit(uint64_t *limit, uint64_t to) {
  if (to && to < *limit) *limit = to;
}

/* The file's first or second number. 0 if it is missing, "max" or negative. */
static uint64_t number_in_file(const char *folder, const char *name, bool second) {
  char path[2 * OS_PATH_MAX], words[2][32] = {"", ""};
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (!file) return 0;
  bool found = fscanf(file, "%31s %31s", words[0], words[1]) > second;
  fclose(file);
  return found && isdigit(*words[second]) ? strtoull(words[second], NULL, 10) : 0;
}

static void apply_quota(Limits *limits, uint64_t quota, uint64_t period) {
  if (period) lower_limit(&limits->cpus, (quota + period - 1) / period);
}

/* Control groups of version 2 and of version 1 have different files. */
static void apply_group(Limits *limits, const char *group) {
  lower_limit(&limits->memory, number_in_file(group, "memory.max", false));
  lower_limit(&limits->memory, number_in_file(group, "memory.high", false));
  lower_limit(&limits->memory, number_in_file(group, "memory.limit_in_bytes", false));
  apply_quota(limits, number_in_file(group, "cpu.max", false),
              number_in_file(group, "cpu.max", true));
  apply_quota(limits, number_in_file(group, "cpu.cfs_quota_us", false),
              number_in_file(group, "cpu.cfs_period_us", false));
}

/* Each line is ID:CONTROLLERS:PATH, and version 2 names no controllers. Every ancestor's limit
 * binds too. A container may see its own group as the root, under a path that does not exist there;
 * the walk up then finds it last. */
static void apply_control_groups(Limits *limits) {
  FILE *groups = fopen("/proc/self/cgroup", "re");
  if (!groups) return;
  for (char line[OS_PATH_MAX / 2], group[OS_PATH_MAX]; fgets(line, sizeof line, groups);) {
    char *path = line;
    strsep(&path, ":");
    const char *controllers = strsep(&path, ":");
    if (!path) continue;
    if (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory")) continue;
    int root_size = snprintf(group, sizeof group, "/sys/fs/cgroup/%s", controllers);
    snprintf(group + root_size, sizeof line + 1, "%.*s/", (int)strcspn(path, "\n"), path);
    for (char *slash; (slash = strrchr(group + root_size, '/'));) {
      *slash = '\0';
      if (slash != group + root_size + 1) apply_group(limits, group);
    }
  }
  fclose(groups);
}

static Limits measure_limits(void) {
  cpu_set_t allowed;
  struct rlimit limit;
  long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                  : sysconf(_SC_NPROCESSORS_ONLN);
  Limits limits = {.cpus = cpus < 1 ? 1 : (uint64_t)cpus,
                   .memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE)};
  limits.address_space = getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
  lower_limit(&limits.memory, limits.address_space);
  if (getrlimit(RLIMIT_DATA, &limit) == 0) lower_limit(&limits.memory, limit.rlim_cur);
  apply_control_groups(&limits);
  return limits;
}

/* Threads that find them stale together each measure, and store the same. */
static Limits present_limits(void) {
  static _Atomic uint64_t cpus, memory, address_space, stale_at;
  uint64_t now = os_microseconds();
  if (now < stale_at) return (Limits){cpus, memory, address_space};
  Limits limits = measure_limits();
  cpus = limits.cpus;
  memory = limits.memory;
  address_space = limits.address_space;
  stale_at = now + LIMITS_FRESH_MICROSECONDS;
  return limits;
}

unsigned os_usable_cpus(void) { return (unsigned)present_limits().cpus; }
size_t os_usable_memory(void) { return present_limits().memory; }

size_t os_free_address_space(void) {
  uint64_t cap = present_limits().address_space;
  if (cap == RLIM_INFINITY) return SIZE_MAX;
  uint64_t used = number_in_file("/proc/self", "statm", false) * (uint64_t)sysconf(_SC_PAGESIZE);
  return used < cap ? cap - used : 0;
}
