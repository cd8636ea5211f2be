/* Schedules units over stages. One lock guards the bookkeeping, and is never held while a stage
 * runs. A unit whose turn has not come is parked, so no thread waits while there is other work. */
#include "base/pipeline.h"

#include "base/errand.h"
#include "base/memory.h"
#include "os/os.h"

typedef enum { UNIT_VACANT, UNIT_BUSY, UNIT_PARKED, UNIT_FINISHED } UnitPhase;

typedef struct {
  UnitPhase phase;
  unsigned stage; /* the next to run */
  uint64_t sequence;
  uintptr_t thread; /* the last to work on it, whose cache holds its buffers */
  bool was_used;
} Unit;

struct Pipeline {
  Context *context;
  PipelineSpec spec;
  OsThreads *threads;
  uint8_t *slots;
  size_t slot_stride;
  unsigned helpers, helpers_left, helpers_ended;
  uint64_t entered, delivered; /* units */
  uint64_t turns[STAGES_MAX];  /* the unit that each in-order stage takes next */
  Unit *lent;                  /* to the caller */
  bool claiming, exhausted, stopping;
  _Atomic unsigned changes;
  unsigned unit_count;
  Unit units[];
};

enum { SPIN_MICROSECONDS = 100 };

static void *slot_of(const Pipeline *pipeline, const Unit *unit) {
  return pipeline->slots + (size_t)(unit - pipeline->units) * pipeline->slot_stride;
}

static const Stage *next_stage(const Pipeline *pipeline, const Unit *unit) {
  const Stage *stage = pipeline->spec.stages + unit->stage;
  return unit->stage < STAGES_MAX && stage->run ? stage : NULL;
}

static bool has_turn(const Pipeline *pipeline, const Unit *unit) {
  const Stage *stage = next_stage(pipeline, unit);
  return !stage || !stage->in_order || pipeline->turns[unit->stage] == unit->sequence;
}

static bool is_halted(const Pipeline *pipeline) {
  return pipeline->stopping || failed(pipeline->context);
}

static void announce_change(Pipeline *pipeline) {
  pipeline->changes++;
  os_threads_wake(pipeline->threads);
}

/* Most waits are shorter than it takes to wake a sleeping thread, so they spin first. */
static void await_change(Pipeline *pipeline, bool briefly) {
  unsigned seen = pipeline->changes;
  os_threads_unlock(pipeline->threads);
  uint64_t until = os_microseconds() + SPIN_MICROSECONDS;
  bool errands_expected = serve_errands(pipeline->context);
  while (pipeline->changes == seen && os_microseconds() < until) {
    os_yield();
    errands_expected = serve_errands(pipeline->context);
  }
  os_threads_lock(pipeline->threads);
  if (pipeline->changes == seen && !errands_expected) os_threads_wait(pipeline->threads, briefly);
}

static Unit *vacant_unit(Pipeline *pipeline) {
  Unit *found = NULL;
  uintptr_t thread = os_thread_id();
  for (Unit *unit = pipeline->units; unit < pipeline->units + pipeline->unit_count; unit++) {
    if (unit->phase != UNIT_VACANT) continue;
    if (unit->thread == thread) return unit;
    if (!found) found = unit;
  }
  return found;
}

static Unit *oldest_unit(Pipeline *pipeline, UnitPhase phase) {
  Unit *found = NULL;
  for (Unit *unit = pipeline->units; unit < pipeline->units + pipeline->unit_count; unit++)
    if (unit->phase == phase && has_turn(pipeline, unit) &&
        (!found || unit->sequence < found->sequence))
      found = unit;
  return found;
}

static void follow_unit(Pipeline *pipeline, Unit *unit) {
  const Stage *stage;
  unit->phase = UNIT_BUSY;
  unit->thread = os_thread_id();
  while ((stage = next_stage(pipeline, unit)) && has_turn(pipeline, unit)) {
    if (is_halted(pipeline)) return;
    os_threads_unlock(pipeline->threads);
    bool done = stage->run(pipeline->spec.owner, slot_of(pipeline, unit));
    os_threads_lock(pipeline->threads);
    if (!done) {
      announce_change(pipeline);
      return;
    }
    pipeline->turns[unit->stage++]++;
    if (stage->in_order) announce_change(pipeline);
  }
  unit->phase = stage ? UNIT_PARKED : UNIT_FINISHED;
  announce_change(pipeline);
}

static void *help_pipeline(void *argument);

static void enter_unit(Pipeline *pipeline, Unit *unit) {
  unit->stage = 0;
  unit->sequence = pipeline->entered++;
  if (pipeline->entered < 3 || !pipeline->helpers_left || pipeline->stopping) return;
  context_bind_to_process(pipeline->context);
  context_temp_folder(pipeline->context);
  if (os_threads_start(pipeline->threads, help_pipeline, pipeline)) {
    pipeline->helpers_left--;
    count_at_least(pipeline->context, COUNT_THREADS, 1 + ++pipeline->helpers);
  } else {
    pipeline->helpers_left = 0;
  }
}

static void claim_unit(Pipeline *pipeline, Unit *unit) {
  unit->was_used = true;
  unit->phase = UNIT_BUSY;
  pipeline->claiming = true;
  os_threads_unlock(pipeline->threads);
  bool claimed = pipeline->spec.claim(pipeline->spec.owner, slot_of(pipeline, unit));
  os_threads_lock(pipeline->threads);
  pipeline->claiming = false;
  pipeline->exhausted = !claimed;
  announce_change(pipeline);
  if (!claimed) return;
  enter_unit(pipeline, unit);
  follow_unit(pipeline, unit);
}

/* False if there is nothing that this thread can do now. */
static bool do_some_work(Pipeline *pipeline) {
  Unit *unit = oldest_unit(pipeline, UNIT_PARKED);
  if (unit) {
    follow_unit(pipeline, unit);
  } else if (pipeline->spec.claim && !pipeline->claiming && !pipeline->exhausted) {
    unit = vacant_unit(pipeline);
    if (unit) claim_unit(pipeline, unit);
  }
  return unit != NULL;
}

static void *help_pipeline(void *argument) {
  Pipeline *pipeline = argument;
  os_threads_lock(pipeline->threads);
  while (!is_halted(pipeline))
    if (!do_some_work(pipeline)) await_change(pipeline, false);
  pipeline->helpers_ended++;
  announce_change(pipeline);
  os_threads_unlock(pipeline->threads);
  return NULL;
}

Pipeline *pipeline_new(Context *context, const PipelineSpec *spec) {
  unsigned helpers = context->options.threads - 1, unit_count = helpers ? 2 * helpers + 2 : 1;
  if (spec->slots_without_threads) {
    helpers = 0;
    unit_count = spec->slots_without_threads;
  }
  size_t head = sizeof(Pipeline) + unit_count * sizeof(Unit);
  size_t stride = (spec->slot_size / CACHE_LINE + 1) * CACHE_LINE;
  Pipeline *pipeline = allocate_zeroed(context, head + CACHE_LINE + unit_count * stride);
  if (!pipeline) return NULL;
  pipeline->threads = os_threads_new(helpers);
  if (!pipeline->threads) {
    release(context, pipeline);
    fail_as(context, STATUS_NO_MEMORY, "out of memory");
    return NULL;
  }
  pipeline->context = context;
  pipeline->spec = *spec;
  pipeline->slots = (uint8_t *)pipeline + head;
  pipeline->slots += -(uintptr_t)pipeline->slots % CACHE_LINE;
  pipeline->slot_stride = stride;
  pipeline->helpers_left = helpers;
  pipeline->unit_count = unit_count;
  return pipeline;
}

static void take_back_unit(Pipeline *pipeline) {
  if (!pipeline->lent) return;
  pipeline->lent->phase = UNIT_VACANT;
  pipeline->lent = NULL;
  announce_change(pipeline);
}

void *pipeline_next(Pipeline *pipeline) {
  bool over = false;
  while (!over && keep_going(pipeline->context)) {
    os_threads_lock(pipeline->threads);
    take_back_unit(pipeline);
    Unit *unit = oldest_unit(pipeline, UNIT_FINISHED);
    if (unit && unit->sequence == pipeline->delivered) {
      unit->phase = UNIT_BUSY;
      pipeline->lent = unit;
      pipeline->delivered++;
      over = true;
    } else if (pipeline->delivered == pipeline->entered &&
               (pipeline->exhausted || !pipeline->spec.claim)) {
      over = true;
    } else if (!do_some_work(pipeline)) {
      await_change(pipeline, true);
    }
    os_threads_unlock(pipeline->threads);
  }
  return over && pipeline->lent ? slot_of(pipeline, pipeline->lent) : NULL;
}

bool pipeline_drain(Pipeline *pipeline) {
  while (pipeline_next(pipeline)) continue;
  return !failed(pipeline->context);
}

bool pipeline_help(Pipeline *pipeline) {
  os_threads_lock(pipeline->threads);
  while (!is_halted(pipeline) && do_some_work(pipeline)) continue;
  os_threads_unlock(pipeline->threads);
  return !failed(pipeline->context);
}

void *pipeline_vacant(Pipeline *pipeline) {
  if (context_is_forked(pipeline->context)) return NULL;
  os_threads_lock(pipeline->threads);
  take_back_unit(pipeline);
  Unit *unit = pipeline->lent = vacant_unit(pipeline);
  if (unit) unit->phase = UNIT_BUSY;
  if (unit) unit->was_used = true;
  os_threads_unlock(pipeline->threads);
  return unit ? slot_of(pipeline, unit) : NULL;
}

void pipeline_submit(Pipeline *pipeline) {
  if (context_is_forked(pipeline->context)) return;
  os_threads_lock(pipeline->threads);
  enter_unit(pipeline, pipeline->lent);
  pipeline->lent->phase = UNIT_PARKED;
  pipeline->lent = NULL;
  announce_change(pipeline);
  os_threads_unlock(pipeline->threads);
}

void pipeline_free(Pipeline *pipeline) {
  if (!pipeline || context_is_forked(pipeline->context)) return;
  os_threads_lock(pipeline->threads);
  pipeline->stopping = true;
  announce_change(pipeline);
  /* A helper may be waiting for an errand, and only this thread can run that. */
  while (pipeline->context->errands && pipeline->helpers_ended < pipeline->helpers)
    await_change(pipeline, true);
  os_threads_unlock(pipeline->threads);
  os_threads_free(pipeline->threads);
  for (unsigned i = 0; pipeline->spec.free_slot && i < pipeline->unit_count; i++)
    if (pipeline->units[i].was_used)
      pipeline->spec.free_slot(pipeline->spec.owner, slot_of(pipeline, &pipeline->units[i]));
  release(pipeline->context, pipeline);
}

bool pipeline_run(Context *context, const PipelineSpec *spec) {
  Pipeline *pipeline = pipeline_new(context, spec);
  bool drained = pipeline && pipeline_drain(pipeline);
  pipeline_free(pipeline);
  return drained;
}
