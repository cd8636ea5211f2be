/* A job's first error, its settled resources, and the check that lets the host stop it. */
#include "base/context.h"

#include "base/errand.h"
#include "base/sizes.h"
#include "base/text.h"
#include "os/file.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { ASKING_MICROSECONDS = 2000 };

void context_init(Context *context, const Host *host) {
  memset(context, 0, offsetof(Context, message) + 1);
  context->host = host;
  context->options = (RunOptions){.threads = 1, .memory = MEMORY_LEAST};
  context_enter(context);
}

void context_enter(Context *context) {
  atomic_store_explicit(&context->caller, os_thread_id(), memory_order_relaxed);
}

static size_t default_memory(const Host *host) {
  size_t memory = os_usable_memory() / 4;
  return host->heap_limit ? lesser(memory, host->heap_limit / 2) : memory;
}

/* More threads than processors only add buffers and push each other out of the cache. The variable
 * is for testing on a small machine what a large one would do. */
static size_t useful_threads(unsigned asked) {
  unsigned cpus = os_usable_cpus();
  return !asked || (asked > cpus && !getenv("SECSORT_OVERSUBSCRIBE")) ? cpus : asked;
}

void context_configure(Context *context, const RunOptions *options) {
  size_t memory = options->memory ? options->memory : default_memory(context->host);
  /* Under a cap, records may take half of the address space that is left, and threads the rest. */
  size_t room = os_free_address_space();
  memory = greater(lesser(memory, room / 2), MEMORY_LEAST);
  size_t threads = useful_threads(options->threads);
  threads = lesser(threads, 1 + (room - lesser(memory, room)) / OS_THREAD_ADDRESS_SPACE);
  context->options = *options;
  context->options.memory = memory;
  progress_open(&context->progress, options->progress);
  context->options.threads =
      (unsigned)clamp(threads, 1, lesser(THREADS_MAX, affordable_threads(context)));
  count_at_least(context, COUNT_MEMORY_BUDGET, memory);
  count_at_least(context, COUNT_THREADS, 1);
}

void context_fit_threads(Context *context, size_t memory_per_thread) {
  size_t most = context->options.memory / greater(memory_per_thread, 1);
  context->options.threads = (unsigned)clamp(most, 1, context->options.threads);
}

/* Messages quote users' text, which may hold line ends and may be cut inside a character. */
static void make_one_line(char *message) {
  const uint8_t *start = (uint8_t *)message, *end = start + strlen(message);
  for (const uint8_t *at = start; at < end;) {
    size_t offset = (size_t)(at - start);
    uint32_t point = utf8_next(&at, end);
    if (point < ' ') message[offset] = ' ';
    if (point == UTF8_INVALID) memset(message + offset, '?', (size_t)(at - start) - offset);
  }
}

bool fail_as(Context *context, Status status, const char *format, ...) {
  if (atomic_exchange(&context->failing, true)) {
    while (!failed(context)) os_yield();
    return false;
  }
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(context->message, MESSAGE_MAX, format, arguments);
  va_end(arguments);
  make_one_line(context->message);
  atomic_store_explicit(&context->status, status, memory_order_release);
  return false;
}

void context_bind_to_process(Context *context) {
  if (!context->process) context->process = os_process_id();
}

bool context_is_forked(Context *context) {
  if (!context->process || context->process == os_process_id()) return false;
  context->forked = true;
  context->failing = failed(context);
  fail(context, "this query began before fork(); run it anew in the child process");
  return true;
}

const char *context_temp_folder(Context *context) {
  const Host *host = context->host;
  if (!context->options.temp)
    context->options.temp =
        os_temporary_folder(host->temp_folder ? host->temp_folder(host->self) : NULL);
  return context->options.temp;
}

bool keep_going(Context *context) {
  if (failed(context)) return false;
  if (context->caller != os_thread_id()) return true;
  if (context_is_forked(context)) return false;
  serve_errands(context);
  /* Asking costs a prepared statement, which a short job is spared. */
  uint64_t now = os_microseconds();
  if (!context->checked_at) context->checked_at = now;
  if (now < context->checked_at + ASKING_MICROSECONDS) return true;
  progress_draw(&context->progress);
  bool going = context->host->keep_going(context->host->self, context);
  context->checked_at = os_microseconds(); /* a progress handler may have taken long */
  return going;
}

void count_at_least(Context *context, Counter counter, uint64_t value) {
  _Atomic uint64_t *most = &context->counters[counter];
  uint64_t seen = atomic_load_explicit(most, memory_order_relaxed);
  while (seen < value && !atomic_compare_exchange_weak(most, &seen, value)) continue;
}

void count_memory(Context *context, ptrdiff_t change) {
  size_t before = atomic_fetch_add(&context->held, (size_t)change);
  count_at_least(context, COUNT_MEMORY_PEAK, before + (size_t)change);
}
