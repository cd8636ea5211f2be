/* The processors and memory that this process may use. In a container these are far fewer than
 * the machine has, and only its control groups say so. */
#include "os/os.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Reading the limits takes longer than a whole small job. */
enum { LIMIT_FRESH_MICROSECONDS = 1000000 };

typedef struct {
  _Atomic uint64_t value, stale_at;
} CachedLimit;

/* Reads one control group's limit; UINT64_MAX if it sets none. */
typedef uint64_t GroupLimit(const char *group);

/* The file's number at `index`, from 0. UINT64_MAX if it is missing, "max" or negative. */
static uint64_t group_number(const char *group, const char *name, int index) {
  char path[PATH_MAX], line[64];
  if (snprintf(path, sizeof path, "%s/%s", group, name) >= (int)sizeof path) return UINT64_MAX;
  FILE *file = fopen(path, "re");
  if (!file) return UINT64_MAX;
  const char *word = fgets(line, sizeof line, file);
  fclose(file);
  for (; word && index > 0; index--) word = strchr(word, ' ') ? strchr(word, ' ') + 1 : NULL;
  return word && is_digit(*word) ? strtoull(word, NULL, 10) : UINT64_MAX;
}

static uint64_t group_memory(const char *group) {
  uint64_t version_2 =
      lesser(group_number(group, "memory.max", 0), group_number(group, "memory.high", 0));
  return lesser(version_2, group_number(group, "memory.limit_in_bytes", 0));
}

static uint64_t cpus_of_quota(uint64_t quota, uint64_t period) {
  if (quota == UINT64_MAX || period == UINT64_MAX || period == 0) return UINT64_MAX;
  return (quota + period - 1) / period;
}

static uint64_t group_cpus(const char *group) {
  return lesser(cpus_of_quota(group_number(group, "cpu.max", 0), group_number(group, "cpu.max", 1)),
                cpus_of_quota(group_number(group, "cpu.cfs_quota_us", 0),
                              group_number(group, "cpu.cfs_period_us", 0)));
}

/* Every ancestor's limit binds too. A container may see its own group as the root, under a path
 * that does not exist there; the walk then finds it last. */
static uint64_t least_up_to_root(const char *controllers, const char *path, GroupLimit *limit) {
  char group[PATH_MAX];
  size_t root_size = strlen("/sys/fs/cgroup/") + strlen(controllers);
  if (snprintf(group, sizeof group, "/sys/fs/cgroup/%s%s", controllers, path) >= (int)sizeof group)
    return UINT64_MAX;
  uint64_t least = limit(group);
  for (char *slash; (slash = strrchr(group + root_size, '/'));) {
    *slash = '\0';
    least = lesser(least, limit(group));
  }
  return least;
}

static bool lists_controller(const char *controllers, const char *wanted) {
  for (const char *at = controllers; *at; at += *at == ',') {
    size_t size = strcspn(at, ",");
    if (size == strlen(wanted) && memcmp(at, wanted, size) == 0) return true;
    at += size;
  }
  return false;
}

/* Each line is ID:CONTROLLERS:PATH. Version 2 names no controllers. */
static uint64_t control_group_limit(const char *controller, GroupLimit *limit) {
  uint64_t least = UINT64_MAX;
  FILE *groups = fopen("/proc/self/cgroup", "re");
  if (!groups) return least;
  for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
    line[strcspn(line, "\n")] = '\0';
    char *controllers = strchr(line, ':');
    char *path = controllers ? strchr(++controllers, ':') : NULL;
    if (!path) continue;
    *path++ = '\0';
    if (*controllers && !lists_controller(controllers, controller)) continue;
    least = lesser(least, least_up_to_root(controllers, strcmp(path, "/") ? path : "", limit));
  }
  fclose(groups);
  return least;
}

static uint64_t measure_cpus(void) {
  cpu_set_t allowed;
  long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                  : sysconf(_SC_NPROCESSORS_ONLN);
  return cpus < 1 ? 1 : clamp(control_group_limit("cpu", group_cpus), 1, (size_t)cpus);
}

static uint64_t resource_limit(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

static uint64_t measure_memory(void) {
  uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  uint64_t process = lesser(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA));
  return lesser(lesser(physical, process), control_group_limit("memory", group_memory));
}

/* Threads that find it stale together each measure, and store the same. */
static uint64_t cached_limit(CachedLimit *cache, uint64_t (*measure)(void)) {
  uint64_t now = os_microseconds();
  if (now >= cache->stale_at) {
    cache->value = measure();
    cache->stale_at = now + LIMIT_FRESH_MICROSECONDS;
  }
  return cache->value;
}

unsigned os_usable_cpus(void) {
  static CachedLimit cpus;
  return (unsigned)cached_limit(&cpus, measure_cpus);
}

size_t os_usable_memory(void) {
  static CachedLimit memory;
  return cached_limit(&memory, measure_memory);
}
