/* Linked with the product's objects, this charges every thread's CPU time to what it is doing, and
 * prints the accounts when the process ends. The linker sends calls of NAME to __wrap_NAME, so the
 * code that is measured is the code that ships. serial.py reads the lines, which look like
 *
 *   cpu:ordered:1a2b0 0.0042
 *
 * That is the kind of work, its address in this library, and seconds. */
#include "base/pipeline.h"
#include "os/file.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define WRAP(Type, name, parameters)                                                               \
  Type __real_##name parameters;                                                                   \
  __attribute__((visibility("default"))) Type __wrap_##name parameters

typedef enum { WAITING, PARALLEL, ORDERED, LOCKED, CALLER, WRITING } Kind;
static const char *const kind_names[] = {"waiting", "parallel", "ordered",
                                         "locked",  "caller",   "writing"};

typedef struct {
  Kind kind;
  uintptr_t address; /* of a stage, or of the call that the work follows */
} Activity;

typedef struct {
  Activity activity;
  int64_t nanoseconds;
} Account;

enum { ACCOUNTS_MAX = 256, LOCKS_HELD_MAX = 8, CALIBRATION_READS = 64 };

static Account accounts[ACCOUNTS_MAX];
static size_t account_count;
static pthread_mutex_t accounts_lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t clock_cost; /* nanoseconds that reading the clock adds to an account */

static _Thread_local Activity present, before_lock[LOCKS_HELD_MAX];
static _Thread_local size_t locks_held;
static _Thread_local int64_t charged_until;

static int64_t thread_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static Account *account_of(Activity activity) {
  for (Account *each = accounts; each < accounts + account_count; each++)
    if (each->activity.kind == activity.kind && each->activity.address == activity.address)
      return each;
  if (account_count == ACCOUNTS_MAX) abort();
  accounts[account_count].activity = activity;
  return &accounts[account_count++];
}

/* Returns what the thread did until now. */
static Activity switch_to(Activity next) {
  Activity ended = present;
  int64_t spent = thread_nanoseconds() - charged_until - clock_cost;
  pthread_mutex_lock(&accounts_lock);
  account_of(ended)->nanoseconds += spent;
  pthread_mutex_unlock(&accounts_lock);
  present = next;
  charged_until = thread_nanoseconds();
  return ended;
}

#define CALL_SITE ((uintptr_t)__builtin_return_address(0) - 1)

/* The caller's own work is told apart by the call that it follows. */
static void resume(Activity activity, uintptr_t call_site) {
  if (activity.kind == CALLER) activity.address = call_site;
  switch_to(activity);
}

/* ---- Stages. Each wrapped pipeline's owner is a copy of its real spec, which is never freed. */

static bool run_charged(Kind kind, bool (*run)(void *, void *), void *owner, void *slot) {
  Activity before = switch_to((Activity){kind, (uintptr_t)run});
  bool done = run(owner, slot);
  switch_to(before);
  return done;
}

static bool claim(void *real, void *slot) {
  const PipelineSpec *spec = real;
  return run_charged(ORDERED, spec->claim, spec->owner, slot);
}

static void free_slot(void *real, void *slot) {
  const PipelineSpec *spec = real;
  Activity before = switch_to((Activity){CALLER, (uintptr_t)spec->free_slot});
  spec->free_slot(spec->owner, slot);
  switch_to(before);
}

#define EACH_STAGE(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define DEFINE_STAGE(i)                                                                            \
  static bool stage_##i(void *real, void *slot) {                                                  \
    const PipelineSpec *spec = real;                                                               \
    Stage stage = spec->stages[i];                                                                 \
    return run_charged(stage.in_order ? ORDERED : PARALLEL, stage.run, spec->owner, slot);         \
  }
#define NAME_STAGE(i) stage_##i,
EACH_STAGE(DEFINE_STAGE)

static PipelineSpec charged_spec(const PipelineSpec *spec) {
  static bool (*const stages[])(void *, void *) = {EACH_STAGE(NAME_STAGE)};
  _Static_assert(COUNT_OF(stages) == STAGES_MAX, "each stage needs a wrapper");
  PipelineSpec *real = malloc(sizeof *real), charged = *spec;
  if (!real) abort();
  *real = *spec;
  charged.owner = real;
  if (spec->claim) charged.claim = claim;
  if (spec->free_slot) charged.free_slot = free_slot;
  for (size_t i = 0; i < STAGES_MAX; i++)
    if (spec->stages[i].run) charged.stages[i].run = stages[i];
  return charged;
}

WRAP(Pipeline *, pipeline_new, (Context * context, const PipelineSpec *spec)) {
  PipelineSpec charged = charged_spec(spec);
  return __real_pipeline_new(context, &charged);
}

WRAP(bool, pipeline_run, (Context * context, const PipelineSpec *spec)) {
  PipelineSpec charged = charged_spec(spec);
  Activity before = switch_to((Activity){WAITING, 0});
  bool done = __real_pipeline_run(context, &charged);
  resume(before, CALL_SITE);
  return done;
}

WRAP(void *, pipeline_next, (Pipeline * pipeline)) {
  Activity before = switch_to((Activity){WAITING, 0});
  void *slot = __real_pipeline_next(pipeline);
  resume(before, CALL_SITE);
  return slot;
}

WRAP(bool, pipeline_drain, (Pipeline * pipeline)) {
  Activity before = switch_to((Activity){WAITING, 0});
  bool done = __real_pipeline_drain(pipeline);
  resume(before, CALL_SITE);
  return done;
}

WRAP(void, pipeline_free, (Pipeline * pipeline)) {
  __real_pipeline_free(pipeline);
  if (pipeline) resume(present, CALL_SITE);
}

/* ---- Locks, and the one that the kernel takes for a write to a file */

WRAP(void, os_threads_lock, (OsThreads * threads)) {
  __real_os_threads_lock(threads);
  before_lock[locks_held++] = switch_to((Activity){LOCKED, CALL_SITE});
}

WRAP(void, os_threads_unlock, (OsThreads * threads)) {
  switch_to(before_lock[--locks_held]);
  __real_os_threads_unlock(threads);
}

WRAP(void, os_threads_wait, (OsThreads * threads, bool briefly)) {
  Activity before = switch_to((Activity){WAITING, 0});
  __real_os_threads_wait(threads, briefly);
  switch_to(before);
}

WRAP(OsError, os_write_at, (OsFile file, uint64_t offset, const void *bytes, size_t size)) {
  Activity before = switch_to((Activity){WRITING, CALL_SITE});
  OsError error = __real_os_write_at(file, offset, bytes, size);
  switch_to(before);
  return error;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int compare_times(const void *a, const void *b) {
  int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
  return (first > second) - (first < second);
}

__attribute__((constructor)) static void open_accounts(void) {
  int64_t costs[CALIBRATION_READS];
  for (int i = 0; i < CALIBRATION_READS; i++) {
    int64_t start = thread_nanoseconds();
    costs[i] = thread_nanoseconds() - start;
  }
  qsort(costs, CALIBRATION_READS, sizeof *costs, compare_times);
  clock_cost = costs[CALIBRATION_READS / 2];
  charged_until = thread_nanoseconds();
  present = (Activity){CALLER, (uintptr_t)open_accounts};
}

__attribute__((destructor)) static void print_accounts(void) {
  Dl_info library;
  if (!dladdr(accounts, &library)) abort();
  switch_to(present);
  for (const Account *each = accounts; each < accounts + account_count; each++) {
    uintptr_t address = each->activity.address;
    printf("cpu:%s:%zx %.9f\n", kind_names[each->activity.kind],
           address ? (size_t)(address - (uintptr_t)library.dli_fbase) : 0,
           (double)each->nanoseconds / 1e9);
  }
}
