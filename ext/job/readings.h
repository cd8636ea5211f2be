/* A doubt that no cell settles, such as 3/4/2024 in a column of such dates, is an error unless it
 * cannot matter. Whether it can is found by running the job in each reading. */
#pragma once

#include "job/job.h"

/* Makes a job, and has it read its source to the end. NULL on failure. */
typedef Job *LoadJob(void *self);

/* Loads the job once, or once for each reading if a doubt is left. `values` is the value_source
 * that it reads, directly or through others. NULL on failure, and if the readings give different
 * results.
 */
Job *load_in_every_reading(Context *context, Source *values, LoadJob *load, void *self);

/* Reads all the results of a job. */
uint64_t hash_results(Job *job);
