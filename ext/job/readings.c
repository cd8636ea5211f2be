/* Only one job is held at a time: results are compared by their hashes. */
#include "job/readings.h"

#include "source/values.h"
#include "value/packed.h"

uint64_t hash_results(Job *job) {
  uint64_t hash = 0;
  if (!job_rewind(job, UINT64_MAX)) return 0;
  for (const Result *result; (result = job_next(job));) {
    uint64_t counts[] = {result->n, result->part};
    hash = hash_bytes(counts, sizeof counts, hash);
    hash = hash_cells(result->cells, job_result_width(job), hash);
  }
  return hash;
}

Job *load_in_every_reading(Context *context, Source *values, LoadJob *load, void *self) {
  Job *job = load(self);
  if (!job || !value_source_has_other_reading(values)) return job;
  uint64_t counters[COUNT_MAP_TIME];
  for (size_t i = 0; i < COUNT_OF(counters); i++) counters[i] = context->counters[i];
  uint64_t first_hash = hash_results(job);
  do {
    job_free(job);
    job = failed(context) ? NULL : load(self);
    if (job && hash_results(job) != first_hash && !failed(context)) value_source_refuse(values);
  } while (!failed(context) && value_source_has_other_reading(values));
  /* The input may have been read several times, but it is counted once. */
  for (size_t i = 0; i < COUNT_OF(counters); i++) context->counters[i] = counters[i];
  if (!failed(context)) return job;
  job_free(job);
  return NULL;
}
