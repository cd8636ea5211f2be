/* Only one job is held at a time: results are compared by their hashes. */
#include "job/readings.h"

#include "job/mixed_units.h"
#include "source/values.h"

static Job *load_again(Context *context, Job *job, const JobLoader *loader) {
  job_free(job);
  return failed(context) ? NULL : loader->load(loader->self);
}

/* Takes the job of the first scan, and returns one of the last, which may have failed. */
static Job *compare_readings(Context *context, Source *values, Job *job, const JobLoader *loader) {
  if (value_source_has_misread(values)) {
    value_source_repeat(values);
    job = load_again(context, job, loader);
  }
  uint64_t first_hash = 0, hash = 0;
  if (!job || !job_digest(job, loader->is_written, &first_hash)) return job;
  while (value_source_next_reading(values)) {
    job = load_again(context, job, loader);
    if (!job || !job_digest(job, loader->is_written, &hash)) return job;
    if (hash == first_hash) continue;
    value_source_refuse(values);
    return job;
  }
  if (!job_is_tied_to_sink(job)) return job;
  value_source_repeat(values);
  return load_again(context, job, loader);
}

Job *load_in_every_reading(Context *context, Source *values, const JobLoader *loader) {
  Job *job = loader->load(loader->self);
  if (!job) return NULL;
  uint64_t counters[COUNT_MAP_TIME];
  for (size_t i = 0; i < COUNT_OF(counters); i++) counters[i] = context->counters[i];
  if (check_mixed_units(context, loader->plan, loader->source, values) &&
      value_source_is_in_doubt(values))
    job = compare_readings(context, values, job, loader);
  /* The input may have been read several times, but it is counted once. */
  for (size_t i = 0; i < COUNT_OF(counters); i++) context->counters[i] = counters[i];
  if (!failed(context)) return job;
  job_free(job);
  return NULL;
}
