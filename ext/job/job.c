/* Runs the stages. After the intake, each task passes through one pipeline:
 *
 *   claim -> sort -> select (in order) -> format -> take (in order) -> write
 *
 * The last two are the sink's. The sink for SQL has neither, as the caller reads its outputs.
 * A job with reducers has the pipeline of reducing.h, and a combiner before the intake if any of
 * them fold early. */
#include "job/job.h"

#include "base/pool.h"
#include "job/reducing.h"
#include "reduce/combine/combiner.h"
#include "sink/digest.h"
#include "sink/writer.h"
#include "source/row_feed.h"

struct Job {
  Context *context;
  const Shape *shape;
  const Listing *listing;
  Sorting sorting;
  Combiner *combiner; /* NULL unless reducers fold before the sort */
  Consumer consumer;
  RowFeed feed;
  bool input_ended;
  bool holds_pool;   /* so that its threads last from one pipeline to the next */
  Counter timed;     /* the stage that the time goes to */
  uint64_t timed_at; /* microseconds */
  Reducing reducing;
  Pipeline *tasks;
  Sink *sink; /* one of these two */
  ResultReader results;
  Writer writer;
};

typedef struct {
  Output output;
  GroupedTask grouped;
} JobSlot;

static void time_stage(Job *job, Counter next) {
  uint64_t now = os_microseconds();
  if (job->timed != COUNTER_COUNT) count(job->context, job->timed, now - job->timed_at);
  job->timed = next;
  job->timed_at = now;
}

static void set_pool_held(Job *job, bool held) {
  if (held && !job->holds_pool) pool_hold(job->context);
  if (!held && job->holds_pool) pool_release(job->context);
  job->holds_pool = held;
}

static bool open_intake(Job *job, const KeyFilter *filter) {
  Context *context = job->context;
  Sorting *sorting = &job->sorting;
  if (!sorting_open(sorting, context, job->shape, job->listing)) return false;
  sorting->counts_groups = true;
  sorting->intake.filter = filter;
  job->consumer = intake_consumer(&sorting->intake);
  job->feed = (RowFeed){.context = context, .consumer = &job->consumer, .width = job->shape->width};
  if (!job->shape->has_states) return true;
  job->combiner = combiner_new(context, job->shape, job->listing->reduction, job->consumer);
  if (job->combiner) job->consumer = combiner_consumer(job->combiner);
  return job->combiner != NULL;
}

Job *job_new(Context *context, const Shape *shape, const Listing *listing,
             const KeyFilter *filter) {
  Job *job = allocate(context, sizeof *job);
  if (!job) return NULL;
  *job = (Job){.context = context,
               .shape = shape,
               .listing = listing,
               .timed = COUNT_MAP_TIME,
               .timed_at = os_microseconds()};
  count_at_least(context, COUNT_PARTS, shape->partitioning.parts);
  set_pool_held(job, true);
  if (open_intake(job, filter)) return job;
  job_free(job);
  return NULL;
}

bool job_add_row(Job *job, const Cell *cells) { return row_feed_add(&job->feed, cells); }

bool job_add_packed_rows(Job *job, const uint8_t *rows, size_t size, size_t row_count) {
  Buffer *block = row_feed_open_block(&job->feed);
  if (!block || !buffer_append(job->context, block, rows, size)) return false;
  row_feed_submit_block(&job->feed, row_count, read_packed_rows, NULL);
  return true;
}

void job_read_values(Job *job, Doubts *doubts) { job->sorting.intake.doubts = doubts; }

bool job_add_source(Job *job, Source *source, const WantedColumn *wanted) {
  return source_scan(job->context, source, wanted, job->shape->width, &job->consumer);
}

static bool end_combining(Job *job) {
  Combiner *combiner = job->combiner;
  job->combiner = NULL;
  bool may_skip_sort = job->listing->reduction->may_skip_key_sort && !job->sorting.intake.filter;
  if (may_skip_sort && combiner_holds_every_row(combiner)) {
    job->reducing.combiner = combiner;
    return true;
  }
  bool finished = combiner_finish(combiner);
  combiner_free(combiner);
  return finished;
}

static bool end_input(Job *job) {
  job->input_ended = true;
  if (!row_feed_finish(&job->feed)) return false;
  if (job->combiner && !end_combining(job)) return false;
  if (!intake_finish(&job->sorting.intake)) return false;
  time_stage(job, COUNT_SORT_TIME);
  return sorting_end_input(&job->sorting);
}

static bool claim_job_task(void *job, void *slot) {
  return sorting_claim(&((Job *)job)->sorting, &((JobSlot *)slot)->grouped);
}

static bool sort_job_task(void *job, void *slot) {
  return sorting_sort(&((Job *)job)->sorting, &((JobSlot *)slot)->grouped);
}

static bool select_job_task(void *job, void *slot) {
  return sorting_select(&((Job *)job)->sorting, &((JobSlot *)slot)->grouped);
}

static bool format_job_task(void *job, void *slot_pointer) {
  JobSlot *slot = slot_pointer;
  return sink_format_task(((Job *)job)->sink, &slot->grouped, &slot->output);
}

static bool take_job_task(void *job, void *slot) {
  Sink *sink = ((Job *)job)->sink;
  return sink->kind->take(sink, &((JobSlot *)slot)->output);
}

static bool write_job_task(void *job, void *slot) {
  Sink *sink = ((Job *)job)->sink;
  return sink->kind->write(sink, &((JobSlot *)slot)->output);
}

static void free_job_slot(void *job, void *slot) {
  Context *context = ((Job *)job)->context;
  grouped_task_free(context, &((JobSlot *)slot)->grouped);
  output_free(context, &((JobSlot *)slot)->output);
}

static void stop_tasks(Job *job) {
  if (!job->tasks) return;
  pipeline_free(job->tasks);
  job->tasks = NULL;
  time_stage(job, COUNTER_COUNT);
  progress_end(&job->context->progress);
}

static Pipeline *start_listing(Job *job, Sink *sink) {
  if (!sorting_rewind(&job->sorting)) return NULL;
  job->sink = sink;
  job->sorting.gives_tuples = selects_tuples(job->shape, job->listing);
  PipelineSpec spec = {
      .owner = job,
      .slot_size = sizeof(JobSlot),
      .free_slot = free_job_slot,
      .claim = claim_job_task,
      .slot_count = sorter_tasks_in_flight(job->sorting.intake.sorter),
      .stages = {{.run = sort_job_task},
                 {.run = select_job_task, .in_order = true},
                 {.run = format_job_task},
                 {.run = sink->kind->take ? take_job_task : NULL, .in_order = true},
                 {.run = sink->kind->write ? write_job_task : NULL}}};
  return pipeline_new(job->context, &spec);
}

static bool start_tasks(Job *job, Sink *sink) {
  const Reduction *reduction = job->listing->reduction;
  if (failed(job->context)) return false;
  set_pool_held(job, true);
  if (!job->input_ended && !end_input(job)) return false;
  job->tasks = reduction ? reducing_start(&job->reducing, &job->sorting, reduction, sink)
                         : start_listing(job, sink);
  set_pool_held(job, false);
  time_stage(job, COUNT_GROUP_TIME);
  return job->tasks != NULL;
}

static Output *next_job_output(void *self) {
  Job *job = self;
  Output *output = job->tasks ? pipeline_next(job->tasks) : NULL; /* a slot starts with it */
  if (output) return output;
  if (job->tasks && !failed(job->context)) job->context->progress.done = UINT64_MAX;
  stop_tasks(job);
  return NULL;
}

static Sink sink_for(const Job *job, uint64_t used_values) {
  const Reduction *reduction = job->listing->reduction;
  return (Sink){.context = job->context,
                .codec = reduction ? NULL : job->sorting.intake.codec,
                .listing = job->listing,
                .width = job_result_width(job),
                .kinds = reduction ? reduction->kinds : NULL,
                .used_values = used_values};
}

bool job_rewind(Job *job, uint64_t used_values) {
  stop_tasks(job);
  result_reader_stop(&job->results);
  job->results = (ResultReader){sink_for(job, used_values), next_job_output, .self = job};
  return result_reader_start(&job->results) && start_tasks(job, &job->results.sink);
}

const Result *job_next(Job *job) { return read_result(&job->results); }

size_t job_result_width(const Job *job) {
  return job->shape->key_count + result_value_count(job->shape, job->listing);
}

bool job_write(Job *job, Destination *destination, const char *const *names) {
  job->writer = (Writer){.sink = sink_for(job, UINT64_MAX)};
  if (!writer_start(&job->writer, destination, names)) return false;
  if (!start_tasks(job, &job->writer.sink)) return false;
  set_pool_held(job, true);
  while (next_job_output(job)) continue;
  if (failed(job->context) || !writer_finish(&job->writer)) return false;
  const Sorting *read = job->reducing.reading ? job->reducing.reading : &job->sorting;
  return sorter_discard(read->intake.sorter);
}

bool job_digest(Job *job, bool is_written, uint64_t *hash) {
  Digest digest = {.sink = sink_for(job, UINT64_MAX)};
  digest.sink.is_written = is_written;
  digest_start(&digest);
  if (start_tasks(job, &digest.sink))
    while (next_job_output(job)) continue;
  bool finished = !failed(job->context) && digest_finish(&digest, hash);
  sink_stop(&digest.sink);
  return finished;
}

bool job_is_tied_to_sink(const Job *job) { return job->reducing.later_count > 0; }

void job_free(Job *job) {
  if (!job) return;
  Context *context = job->context;
  stop_tasks(job);
  row_feed_stop(&job->feed);
  progress_end(&context->progress);
  writer_stop(&job->writer);
  result_reader_stop(&job->results);
  combiner_free(job->combiner);
  reducing_free(&job->reducing);
  sorting_close(&job->sorting);
  set_pool_held(job, false);
  release(context, job);
}
