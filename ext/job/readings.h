/* A doubt that no cell settles, such as 3/4/2024 in a column of such dates, is an error unless it
 * cannot matter. Whether it can is found by running the job in each reading. */
#pragma once

#include "job/job.h"
#include "job/plan.h"

typedef struct {
  Job *(*load)(void *self); /* makes a job that has read its source to the end; NULL on failure */
  void *self;
  const Plan *plan;
  Source *source;  /* that the job reads */
  bool is_written; /* the results will go to a file */
} JobLoader;

/* Loads the job once, or once for each reading if a doubt is left. `values` is the value_source
 * that it reads, directly or through others. NULL on failure, if the results differ, and if a group
 * mixes units. */
Job *load_in_every_reading(Context *context, Source *values, const JobLoader *loader);
