/* Runs the stages. After the intake, each task passes through one pipeline:
 *
 *   claim -> sort -> select (in order) -> format -> take (in order) -> write
 *
 * The last two are the sink's. The sink for SQL has neither, as the caller reads its outputs. */
#include "job/job.h"

#include "reduce/distinct_sort.h"
#include "sink/writer.h"
#include "source/row_feed.h"

struct Job {
  Context *context;
  const Shape *shape;
  const Listing *listing;
  Intake intake; /* its codec, ranker and sorter are the job's to free */
  Consumer consumer;
  RowFeed feed;
  bool input_ended;
  Counter timed;     /* the stage that the time goes to */
  uint64_t timed_at; /* microseconds */
  Spool known_repeats;
  Selector selector;
  Pipeline *tasks;
  Sink *sink; /* one of these two */
  ResultReader results;
  Writer writer;
};

typedef struct {
  GroupedTask grouped;
  Output output;
} JobSlot;

static void time_stage(Job *job, Counter next) {
  uint64_t now = os_microseconds();
  if (job->timed != COUNTER_COUNT) count(job->context, job->timed, now - job->timed_at);
  job->timed = next;
  job->timed_at = now;
}

static bool trim_job_task(const void *self, SortTask *task) {
  const Job *job = self;
  return trim_task(job->context, job->intake.codec, job->listing, task);
}

/* Rows past the limit still count where they bridge a gap, part two repeats or weigh a range. */
static Pruning pruning_for(const Job *job) {
  const Listing *listing = job->listing;
  if (listing->limit == UINT64_MAX || listing->gap || listing->distinct == DISTINCT_ADJACENT ||
      job->shape->partitioning.partitioner == PARTITION_RANGE)
    return (Pruning){0};
  return (Pruning){listing->distinct ? 0 : listing->limit, job, trim_job_task};
}

static bool open_intake(Job *job) {
  Context *context = job->context;
  Intake *intake = &job->intake;
  CodecOptions options = {.skips_nulls = !job->listing->keep_nulls,
                          .keeps_first_order = job->listing->gap,
                          .ranked = shape_needs_host(job->shape)};
  intake->codec = codec_new(context, job->shape, options);
  intake->ranker = options.ranked ? ranker_new(context, job->shape) : NULL;
  intake->sorter = sorter_new(context, pruning_for(job));
  if (failed(context)) return false;
  job->consumer = intake_consumer(intake);
  job->feed = (RowFeed){.context = context, .consumer = &job->consumer, .width = job->shape->width};
  return true;
}

Job *job_new(Context *context, const Shape *shape, const Listing *listing,
             const KeyFilter *filter) {
  Job *job = allocate(context, sizeof *job);
  if (!job) return NULL;
  *job = (Job){.context = context,
               .shape = shape,
               .listing = listing,
               .intake = {.context = context, .filter = filter},
               .timed = COUNT_MAP_TIME,
               .timed_at = os_microseconds(),
               .known_repeats = {.allowance = side_share(context) / 2}};
  count_at_least(context, COUNT_PARTS, shape->partitioning.parts);
  if (open_intake(job)) return job;
  job_free(job);
  return NULL;
}

bool job_add_row(Job *job, const Cell *cells) { return row_feed_add(&job->feed, cells); }

void job_read_values(Job *job, Doubts *doubts) { job->intake.doubts = doubts; }

bool job_add_source(Job *job, Source *source, const WantedColumn *wanted) {
  return source_scan(job->context, source, wanted, job->shape->width, &job->consumer);
}

static bool end_input(Job *job) {
  Intake *intake = &job->intake;
  Selector *selector = &job->selector;
  job->input_ended = true;
  if (!row_feed_finish(&job->feed) || !intake_finish(intake)) return false;
  ranker_free(intake->ranker);
  intake->ranker = NULL;
  time_stage(job, COUNT_SORT_TIME);
  *selector = selector_for(job->context, intake->codec, job->listing);
  selector->has_unlisted = sorter_has_unlisted(intake->sorter);
  if (job->shape->partitioning.partitioner == PARTITION_RANGE)
    selector->range_rows = sorter_record_count(intake->sorter);
  if (!distinct_needs_sorting(job->context, intake->codec, job->listing, intake->sorter))
    return true;
  selector->filter.known_repeats = &job->known_repeats;
  return find_repeats_by_sorting(job->context, intake->codec, job->listing, intake->sorter,
                                 &job->known_repeats);
}

static bool claim_job_task(void *job, void *slot) {
  return sorter_claim(((Job *)job)->intake.sorter, &((JobSlot *)slot)->grouped.task);
}

static bool sort_job_task(void *job, void *slot) {
  Context *context = ((Job *)job)->context;
  GroupedTask *grouped = &((JobSlot *)slot)->grouped;
  return task_sort(context, &grouped->task) && find_groups(context, grouped);
}

static bool select_job_task(void *owner, void *slot) {
  Job *job = owner;
  GroupedTask *grouped = &((JobSlot *)slot)->grouped;
  uint64_t groups = 0, items = 0;
  if (!select_pieces(&job->selector, grouped)) return false;
  for (size_t i = 0; i < ITEM_COUNT(grouped->pieces, Piece); i++) {
    groups += ITEMS(grouped->pieces, Piece)[i].opens;
    items += ITEMS(grouped->pieces, Piece)[i].count;
  }
  count(job->context, COUNT_GROUPS, groups);
  count(job->context, COUNT_ITEMS, items);
  progress_advance(&job->context->progress, ITEM_COUNT(grouped->task.entries, Entry));
  return true;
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

static bool start_tasks(Job *job, Sink *sink) {
  Context *context = job->context;
  if (failed(context)) return false;
  if (!job->input_ended && !end_input(job)) return false;
  if (!sorter_rewind(job->intake.sorter)) return false;
  time_stage(job, COUNT_GROUP_TIME);
  progress_begin(&context->progress, "sort", sorter_record_count(job->intake.sorter));
  selector_restart(&job->selector);
  context->counters[COUNT_GROUPS] = context->counters[COUNT_ITEMS] = 0;
  job->sink = sink;
  PipelineSpec spec = {
      .owner = job,
      .slot_size = sizeof(JobSlot),
      .free_slot = free_job_slot,
      .claim = claim_job_task,
      .stages = {{.run = sort_job_task},
                 {.run = select_job_task, .in_order = true},
                 {.run = format_job_task},
                 {.run = sink->kind->take ? take_job_task : NULL, .in_order = true},
                 {.run = write_job_task}}};
  job->tasks = pipeline_new(context, &spec);
  return job->tasks != NULL;
}

static const Output *next_job_output(void *self) {
  Job *job = self;
  const JobSlot *slot = job->tasks ? pipeline_next(job->tasks) : NULL;
  if (slot) return &slot->output;
  if (job->tasks && !failed(job->context)) job->context->progress.done = UINT64_MAX;
  stop_tasks(job);
  return NULL;
}

static Sink sink_for(const Job *job, uint64_t used_values) {
  return (Sink){.context = job->context,
                .codec = job->intake.codec,
                .listing = job->listing,
                .width = job_result_width(job),
                .used_values = used_values};
}

bool job_rewind(Job *job, uint64_t used_values) {
  stop_tasks(job);
  result_reader_stop(&job->results);
  job->results = (ResultReader){sink_for(job, used_values), next_job_output, .self = job};
  return result_reader_start(&job->results) && start_tasks(job, &job->results.sink);
}

const Result *job_next(Job *job) { return read_result(&job->results); }

size_t job_result_width(const Job *job) { return job->shape->key_count + job->shape->value_count; }

bool job_write(Job *job, Destination *destination, const char *const *names) {
  job->writer = (Writer){.sink = sink_for(job, UINT64_MAX)};
  if (!writer_start(&job->writer, destination, names)) return false;
  if (!start_tasks(job, &job->writer.sink)) return false;
  while (next_job_output(job)) continue;
  return !failed(job->context) && writer_finish(&job->writer);
}

void job_free(Job *job) {
  if (!job) return;
  Context *context = job->context;
  stop_tasks(job);
  row_feed_stop(&job->feed);
  progress_end(&context->progress);
  writer_stop(&job->writer);
  result_reader_stop(&job->results);
  selector_free(&job->selector);
  spool_free(context, &job->known_repeats);
  sorter_free(job->intake.sorter);
  ranker_free(job->intake.ranker);
  release(context, job->intake.codec);
  release(context, job);
}
