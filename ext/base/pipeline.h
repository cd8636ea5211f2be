/* The one way that secsort uses threads: units of work that pass through stages and come out in
 * the order they went in.
 *
 * Each unit lives in a slot, a zero-initialised struct that is reused with its buffers. The caller
 * works too, and other threads start as a rule once there is a third unit, so a small job starts
 * none. A thread follows its own unit through the stages while it can, which keeps the unit in
 * cache. All of a job's pipelines share one pool of threads, so a stage may run a pipeline of its
 * own. */
#pragma once

#include "base/context.h"

typedef struct Pipeline Pipeline;

typedef struct {
  bool (*run)(void *owner, void *slot); /* false after failing the context */
  bool in_order;                        /* one unit at a time, in sequence */
} Stage;

enum { STAGES_MAX = 8 };

typedef struct {
  void *owner;
  size_t slot_size;
  void (*free_slot)(void *owner, void *slot); /* frees what a slot holds */
  /* Puts the next unit in a slot, one call at a time. False when there is none, or on failure.
   * If NULL, the caller fills slots through pipeline_vacant and pipeline_submit. */
  bool (*claim)(void *owner, void *slot);
  Stage stages[STAGES_MAX]; /* up to the first without `run` */
  unsigned slot_count;      /* 0 for units_in_flight() */
  bool is_long; /* the work is known to pay for threads, so they start at the first unit */
} PipelineSpec;

/* Claims every unit and runs it to its end, for a caller that takes none out. */
bool pipeline_run(Context *context, const PipelineSpec *spec);

Pipeline *pipeline_new(Context *context, const PipelineSpec *spec);

/* The next finished unit, which is the caller's until its next call. NULL on failure, or when no
 * unit is left or on its way. Other threads go on working ahead between calls. */
void *pipeline_next(Pipeline *pipeline);

/* Runs every unit to its end. */
bool pipeline_drain(Pipeline *pipeline);

/* A slot to fill. NULL if all are in use: take one out with pipeline_next first. */
void *pipeline_vacant(Pipeline *pipeline);
void pipeline_submit(Pipeline *pipeline);

/* Waits for the stages that are running, and starts no other. Accepts NULL. */
void pipeline_free(Pipeline *pipeline);
