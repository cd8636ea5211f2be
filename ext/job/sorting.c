/* Sets up the sorter and the selector for what the listing needs. */
#include "job/sorting.h"

#include "reduce/distinct_sort.h"

static bool trim_sorted_task(const void *self, SortTask *task, Buffer *cutoffs) {
  const Sorting *sorting = self;
  return trim_task(sorting->intake.context, sorting->intake.codec, sorting->listing, task, cutoffs);
}

/* Rows past the limit still count where they are reduced, bridge a gap, part two repeats or weigh a
 * range. */
static Pruning pruning_for(const Sorting *sorting) {
  const Listing *listing = sorting->listing;
  if (listing->limit == UINT64_MAX || listing->reduction || listing->gap ||
      listing->distinct == DISTINCT_ADJACENT ||
      sorting->shape->partitioning.partitioner == PARTITION_RANGE)
    return (Pruning){0};
  return (Pruning){.keeps_ties = listing->ties, .self = sorting, .trim = trim_sorted_task};
}

bool sorting_open(Sorting *sorting, Context *context, const Shape *shape, const Listing *listing) {
  *sorting = (Sorting){.shape = shape,
                       .listing = listing,
                       .intake = {.context = context},
                       .known_repeats = {.allowance = side_share(context) / 2}};
  Intake *intake = &sorting->intake;
  Pruning pruning = pruning_for(sorting);
  CodecOptions options = {.skips_nulls = !listing->keep_nulls,
                          .keeps_first_order = listing->gap,
                          .ranked = shape_needs_host(shape),
                          .allows_ranks = !pruning.trim,
                          .allows_tuples = !pruning.trim || selects_tuples(shape, listing)};
  intake->codec = codec_new(context, shape, options);
  intake->ranker = options.ranked ? ranker_new(context, shape) : NULL;
  intake->sorter = sorter_new(context, pruning);
  return !failed(context);
}

bool sorting_end_input(Sorting *sorting) {
  Intake *intake = &sorting->intake;
  Context *context = intake->context;
  Selector *selector = &sorting->selector;
  ranker_free(intake->ranker);
  intake->ranker = NULL;
  *selector = selector_for(context, intake->codec, sorting->listing);
  selector->has_unlisted = sorter_has_unlisted(intake->sorter);
  if (sorting->shape->partitioning.partitioner == PARTITION_RANGE)
    selector->range_rows = sorter_record_count(intake->sorter);
  if (!distinct_needs_sorting(context, intake->codec, sorting->listing, intake->sorter))
    return true;
  selector->filter.known_repeats = &sorting->known_repeats;
  return find_repeats_by_sorting(context, intake->codec, sorting->listing, intake->sorter,
                                 &sorting->known_repeats);
}

bool sorting_rewind(Sorting *sorting) {
  Context *context = sorting->intake.context;
  sorting->is_being_read = true;
  if (!sorter_rewind(sorting->intake.sorter)) return false;
  progress_begin(&context->progress, "sort", sorter_record_count(sorting->intake.sorter));
  selector_restart(&sorting->selector);
  if (sorting->counts_groups) context->counters[COUNT_GROUPS] = context->counters[COUNT_ITEMS] = 0;
  return true;
}

bool sorting_claim(Sorting *sorting, GroupedTask *task) {
  return sorter_claim(sorting->intake.sorter, &task->task);
}

bool sorting_sort(const Sorting *sorting, GroupedTask *task) {
  Context *context = sorting->intake.context;
  if (!(sorting->gives_tuples ? task_sort_as_stored : task_sort)(context, &task->task))
    return false;
  task->row_count = task_row_count(&task->task);
  return find_groups(&sorting->selector, task);
}

bool sorting_select(Sorting *sorting, GroupedTask *task) {
  Context *context = sorting->intake.context;
  if (!select_pieces(&sorting->selector, task)) return false;
  progress_advance(&context->progress, task->row_count);
  if (!sorting->counts_groups) return true;
  uint64_t groups = 0, items = 0;
  for (size_t i = 0; i < ITEM_COUNT(task->pieces, Piece); i++) {
    groups += ITEMS(task->pieces, Piece)[i].opens;
    items += ITEMS(task->pieces, Piece)[i].count;
  }
  count(context, COUNT_GROUPS, groups);
  if (!sorting->listing->reduction || sorting->shape->value_count)
    count(context, COUNT_ITEMS, items);
  return true;
}

void sorting_close(Sorting *sorting) {
  Context *context = sorting->intake.context;
  selector_free(&sorting->selector);
  spool_free(context, &sorting->known_repeats);
  sorter_free(sorting->intake.sorter);
  ranker_free(sorting->intake.ranker);
  release(context, sorting->intake.codec);
  *sorting = (Sorting){0};
}
