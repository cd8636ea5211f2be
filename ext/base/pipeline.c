/* Schedules units over stages. The pool's lock guards the bookkeeping, and is never held while a
 * stage runs. A unit whose turn has not come is parked, so no thread waits while there is work. */
#include "base/pipeline.h"

#include "base/memory.h"
#include "base/pool.h"
#include "base/sizes.h"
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
  Workload workload; /* first, so that the pool's calls find the pipeline */
  Context *context;
  PipelineSpec spec;
  Pool *pool;
  uint8_t *slots;
  size_t slot_stride;
  uint64_t entered, delivered; /* units */
  uint64_t turns[STAGES_MAX];  /* the unit that each in-order stage takes next */
  Unit *lent;                  /* to the caller */
  unsigned running;            /* threads that are at work on it */
  bool claiming, exhausted, stopping;
  unsigned unit_count;
  Unit units[];
};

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
    pool_unlock(pipeline->pool);
    bool done = stage->run(pipeline->spec.owner, slot_of(pipeline, unit));
    pool_lock(pipeline->pool);
    if (!done) return;
    pipeline->turns[unit->stage++]++;
    if (stage->in_order) pool_announce_change(pipeline->pool);
  }
  unit->phase = stage ? UNIT_PARKED : UNIT_FINISHED;
}

static void enter_unit(Pipeline *pipeline, Unit *unit) {
  unit->stage = 0;
  unit->sequence = pipeline->entered++;
  bool pays = pipeline->entered >= 3 || pipeline->spec.is_long;
  if (pays && !pipeline->stopping) pool_grow(pipeline->pool);
}

static void claim_unit(Pipeline *pipeline, Unit *unit) {
  unit->was_used = true;
  unit->phase = UNIT_BUSY;
  pipeline->claiming = true;
  pool_unlock(pipeline->pool);
  bool claimed = pipeline->spec.claim(pipeline->spec.owner, slot_of(pipeline, unit));
  pool_lock(pipeline->pool);
  pipeline->claiming = false;
  pipeline->exhausted = !claimed;
  pool_announce_change(pipeline->pool);
  if (!claimed) return;
  enter_unit(pipeline, unit);
  follow_unit(pipeline, unit);
}

static bool may_claim(const Pipeline *pipeline) {
  return pipeline->spec.claim && !pipeline->claiming && !pipeline->exhausted;
}

static bool pipeline_is_ready(Workload *workload) {
  Pipeline *pipeline = (Pipeline *)workload;
  if (is_halted(pipeline)) return false;
  return (may_claim(pipeline) && vacant_unit(pipeline)) || oldest_unit(pipeline, UNIT_PARKED);
}

static void advance_pipeline(Workload *workload) {
  Pipeline *pipeline = (Pipeline *)workload;
  Unit *parked = oldest_unit(pipeline, UNIT_PARKED);
  pipeline->running++;
  if (parked)
    follow_unit(pipeline, parked);
  else
    claim_unit(pipeline, vacant_unit(pipeline));
  pipeline->running--;
  pool_announce_change(pipeline->pool);
}

Pipeline *pipeline_new(Context *context, const PipelineSpec *spec) {
  unsigned unit_count = spec->slot_count ? spec->slot_count : units_in_flight(context);
  size_t head = sizeof(Pipeline) + unit_count * sizeof(Unit);
  size_t stride = (spec->slot_size / CACHE_LINE + 1) * CACHE_LINE;
  Pipeline *pipeline = allocate_zeroed(context, head + CACHE_LINE + unit_count * stride);
  if (!pipeline) return NULL;
  pipeline->workload = (Workload){.is_ready = pipeline_is_ready, .advance = advance_pipeline};
  pipeline->context = context;
  pipeline->spec = *spec;
  pipeline->slots = (uint8_t *)pipeline + head;
  pipeline->slots += -(uintptr_t)pipeline->slots % CACHE_LINE;
  pipeline->slot_stride = stride;
  pipeline->unit_count = unit_count;
  pipeline->pool = pool_of(context);
  if (!pipeline->pool) {
    release(context, pipeline);
    return NULL;
  }
  pool_attach(pipeline->pool, &pipeline->workload);
  return pipeline;
}

static void take_back_unit(Pipeline *pipeline) {
  if (!pipeline->lent) return;
  pipeline->lent->phase = UNIT_VACANT;
  pipeline->lent = NULL;
  pool_announce_change(pipeline->pool);
}

void *pipeline_next(Pipeline *pipeline) {
  bool over = false;
  while (!over && keep_going(pipeline->context)) {
    pool_lock(pipeline->pool);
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
    } else if (!pool_work(pipeline->pool, &pipeline->workload)) {
      pool_await_change(pipeline->pool);
    }
    pool_unlock(pipeline->pool);
  }
  return over && pipeline->lent ? slot_of(pipeline, pipeline->lent) : NULL;
}

bool pipeline_drain(Pipeline *pipeline) {
  while (pipeline_next(pipeline)) continue;
  return !failed(pipeline->context);
}

void *pipeline_vacant(Pipeline *pipeline) {
  if (context_is_forked(pipeline->context)) return NULL;
  pool_lock(pipeline->pool);
  take_back_unit(pipeline);
  Unit *unit = pipeline->lent = vacant_unit(pipeline);
  if (unit) unit->phase = UNIT_BUSY;
  if (unit) unit->was_used = true;
  if (!unit) pipeline->context->is_long = true;
  pool_unlock(pipeline->pool);
  return unit ? slot_of(pipeline, unit) : NULL;
}

void pipeline_submit(Pipeline *pipeline) {
  if (context_is_forked(pipeline->context)) return;
  pool_lock(pipeline->pool);
  enter_unit(pipeline, pipeline->lent);
  pipeline->lent->phase = UNIT_PARKED;
  pipeline->lent = NULL;
  pool_announce_change(pipeline->pool);
  pool_unlock(pipeline->pool);
}

void pipeline_free(Pipeline *pipeline) {
  if (!pipeline || context_is_forked(pipeline->context)) return;
  pool_lock(pipeline->pool);
  pipeline->stopping = true;
  while (pipeline->running) pool_await_change(pipeline->pool);
  pool_unlock(pipeline->pool);
  pool_detach(pipeline->pool, &pipeline->workload);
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
