/* Runs the stages. After the intake, each task passes through one pipeline:
 *
 *   claim -> sort -> select (in order) -> spell -> place (in order) -> write
 *
 * or, for SQL, is packed after it is selected and then read by the caller. */
#include "job/job.h"

#include "base/progress.h"
#include "os/os.h"
#include "reduce/duplicates.h"
#include "sink/tsv.h"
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
  Spool duplicates;
  Selector selector;
  uint64_t used_values;
  Pipeline *tasks;
  ResultReader results;
  TsvWriter *writer;
};

typedef struct {
  GroupedTask grouped;
  Lister lister;
  Buffer packed;
  Sheet sheet;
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
                          .keeps_first_order = job->listing->gap != NULL,
                          .ranked = shape_needs_host(job->shape)};
  intake->codec = codec_new(context, job->shape, options);
  intake->ranker = options.ranked ? ranker_new(context, job->shape) : NULL;
  intake->sorter = sorter_new(context, pruning_for(job));
  if (failed(context)) return false;
  job->consumer = intake_consumer(intake);
  job->feed = (RowFeed){.context = context, .consumer = &job->consumer, .width = job->shape->width};
  return true;
}

static const Buffer *next_packed_task(void *self);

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
               .duplicates = {.allowance = side_share(context) / 2},
               .results = {.context = context,
                           .shape = shape,
                           .listing = listing,
                           .self = job,
                           .next_task = next_packed_task}};
  count_at_least(context, COUNT_PARTS, shape->partitioning.parts);
  if (open_intake(job)) return job;
  job_free(job);
  return NULL;
}

bool job_add_row(Job *job, const Cell *cells) { return row_feed_add(&job->feed, cells); }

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
  if (!duplicates_need_sorting(job->context, intake->codec, job->listing, intake->sorter))
    return true;
  selector->repeats.duplicates = &job->duplicates;
  return find_duplicates(job->context, intake->codec, job->listing, intake->sorter,
                         &job->duplicates);
}

static bool claim_job_task(void *job, void *slot) {
  return sorter_claim(((Job *)job)->intake.sorter, &((JobSlot *)slot)->grouped.task);
}

static bool sort_job_task(void *owner, void *slot_pointer) {
  const Job *job = owner;
  JobSlot *slot = slot_pointer;
  if (!slot->lister.context)
    slot->lister = (Lister){.context = job->context,
                            .codec = job->intake.codec,
                            .listing = job->listing,
                            .for_tsv = job->writer != NULL,
                            .used_values = job->used_values};
  return lister_prepare(&slot->lister) && task_sort(job->context, &slot->grouped.task) &&
         find_groups(job->context, &slot->grouped);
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

static bool spell_job_task(void *job, void *slot_pointer) {
  JobSlot *slot = slot_pointer;
  return ((Job *)job)->writer ? spell_sheet(&slot->lister, &slot->grouped, &slot->sheet)
                              : pack_results(&slot->lister, &slot->grouped, &slot->packed);
}

static bool place_job_task(void *job, void *slot) {
  return tsv_place_sheet(((Job *)job)->writer, &((JobSlot *)slot)->sheet);
}

static bool write_job_task(void *job, void *slot) {
  return tsv_write_spans(((Job *)job)->writer, &((JobSlot *)slot)->sheet);
}

static void free_job_slot(void *job, void *slot_pointer) {
  Context *context = ((Job *)job)->context;
  JobSlot *slot = slot_pointer;
  grouped_task_free(context, &slot->grouped);
  lister_free(&slot->lister);
  buffer_free(context, &slot->packed);
  sheet_free(context, &slot->sheet);
}

static void stop_tasks(Job *job) {
  if (!job->tasks) return;
  pipeline_free(job->tasks);
  job->tasks = NULL;
  time_stage(job, COUNTER_COUNT);
  progress_end(&job->context->progress);
}

bool job_rewind(Job *job, uint64_t used_values) {
  Context *context = job->context;
  stop_tasks(job);
  result_reader_free(&job->results);
  if (failed(context) || (!job->input_ended && !end_input(job)) ||
      !sorter_rewind(job->intake.sorter))
    return false;
  time_stage(job, COUNT_GROUP_TIME);
  progress_begin(&context->progress, "sort", sorter_record_count(job->intake.sorter));
  selector_restart(&job->selector);
  context->counters[COUNT_GROUPS] = context->counters[COUNT_ITEMS] = 0;
  job->used_values = used_values;
  job->tasks = pipeline_new(
      context,
      &(PipelineSpec){.owner = job,
                      .slot_size = sizeof(JobSlot),
                      .free_slot = free_job_slot,
                      .claim = claim_job_task,
                      .stages = {{.run = sort_job_task},
                                 {.run = select_job_task, .in_order = true},
                                 {.run = spell_job_task},
                                 {.run = job->writer ? place_job_task : NULL, .in_order = true},
                                 {.run = write_job_task}}});
  return job->tasks != NULL;
}

static const Buffer *next_packed_task(void *self) {
  Job *job = self;
  const JobSlot *slot = job->tasks ? pipeline_next(job->tasks) : NULL;
  if (slot) return &slot->packed;
  if (job->tasks && !failed(job->context)) job->context->progress.done = UINT64_MAX;
  stop_tasks(job);
  return NULL;
}

const Result *job_next(Job *job) { return read_result(&job->results); }

bool job_write(Job *job, Destination *destination, const char *const *header) {
  job->writer = tsv_writer_new(job->context, job->shape, job->listing, destination, header);
  if (!job->writer || !job_rewind(job, UINT64_MAX)) return false;
  while (next_packed_task(job)) continue;
  return !failed(job->context) && tsv_finish(job->writer);
}

void job_free(Job *job) {
  if (!job) return;
  Context *context = job->context;
  stop_tasks(job);
  row_feed_stop(&job->feed);
  progress_end(&context->progress);
  tsv_writer_free(job->writer);
  result_reader_free(&job->results);
  selector_free(&job->selector);
  spool_free(context, &job->duplicates);
  sorter_free(job->intake.sorter);
  ranker_free(job->intake.ranker);
  release(context, job->intake.codec);
  release(context, job);
}
