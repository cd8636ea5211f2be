/* Decides when rows stay in memory, are trimmed, go to disk as a run, or are merged. */
#include "sort/sorter.h"

#include "base/pipeline.h"
#include "sort/runs.h"

struct Sorter {
  Context *context;
  Pruning pruning;
  uint64_t weight;
  bool has_unlisted, input_ended;
  Storage storage;
  Store store;
  uint64_t trim_at, soonest_trim; /* weights of the store */
  Spool file;
  Buffer runs; /* Run, in input order, so that levels never rise along it */
  Merge merge;
};

Sorter *sorter_new(Context *context, Pruning pruning) {
  Sorter *sorter = allocate_zeroed(context, sizeof *sorter);
  if (!sorter) return NULL;
  sorter->context = context;
  sorter->pruning = pruning;
  sorter->storage.context = context;
  sorter->trim_at = sorter->soonest_trim = pruning.trim ? task_size(context) / 2 : UINT64_MAX;
  return sorter;
}

uint64_t sorter_record_count(const Sorter *sorter) { return sorter->storage.row_count; }
bool sorter_has_unlisted(const Sorter *sorter) { return sorter->has_unlisted; }
uint64_t sorter_weight(const Sorter *sorter) { return sorter->weight; }

unsigned sorter_tasks_in_flight(const Sorter *sorter) {
  return store_tasks_in_flight(sorter->context, &sorter->store);
}

/* The store is empty while a merge is open. */
bool sorter_claim(Sorter *sorter, SortTask *task) {
  return sorter->merge.readers.size ? merge_claim(sorter->context, &sorter->merge, task)
                                    : store_claim(sorter->context, &sorter->store, task);
}

/* Writing a run sorts and trims every task, and lays the result out as pages. */
typedef struct {
  SortTask task;
  Buffer pages;
} PassSlot;

static bool claim_for_pass(void *sorter, void *slot) {
  return sorter_claim(sorter, &((PassSlot *)slot)->task);
}

static bool sort_and_trim(void *owner, void *slot) {
  const Sorter *sorter = owner;
  SortTask *task = &((PassSlot *)slot)->task;
  if (!task_sort_as_stored(sorter->context, task)) return false;
  if (task->scheme && task->scheme->has_ranks && !task_make_entries(sorter->context, task))
    return false;
  return !sorter->pruning.trim || sorter->pruning.trim(sorter->pruning.self, task, NULL);
}

static bool copy_to_pages(void *sorter, void *slot_pointer) {
  PassSlot *slot = slot_pointer;
  return pages_from_task(((Sorter *)sorter)->context, &slot->pages, &slot->task);
}

static bool write_pages(void *owner, void *slot) {
  Sorter *sorter = owner;
  const Buffer *pages = &((PassSlot *)slot)->pages;
  return spool_append(sorter->context, &sorter->file, pages->bytes, pages->size);
}

static void free_pass_slot(void *sorter, void *slot_pointer) {
  Context *context = ((Sorter *)sorter)->context;
  PassSlot *slot = slot_pointer;
  task_free(context, &slot->task);
  buffer_free(context, &slot->pages);
}

static bool write_run(Sorter *sorter, Run run) {
  run.start = spool_size(&sorter->file);
  bool written = pipeline_run(sorter->context,
                              &(PipelineSpec){.owner = sorter,
                                              .slot_size = sizeof(PassSlot),
                                              .free_slot = free_pass_slot,
                                              .claim = claim_for_pass,
                                              .slot_count = sorter_tasks_in_flight(sorter),
                                              .stages = {{.run = sort_and_trim},
                                                         {.run = copy_to_pages},
                                                         {.run = write_pages, .in_order = true}}});
  run.end = spool_size(&sorter->file);
  return written && buffer_append(sorter->context, &sorter->runs, &run, sizeof run);
}

static const Run *newest_runs(const Sorter *sorter, size_t run_count) {
  return ITEMS(sorter->runs, Run) + ITEM_COUNT(sorter->runs, Run) - run_count;
}

/* Each run in a merge holds a page in memory, and a page holds a record whole. */
static bool fill_a_merge(const Sorter *sorter, size_t run_count) {
  size_t pages = 0;
  for (size_t i = 0; i < run_count; i++) pages += newest_runs(sorter, run_count)[i].widest;
  return run_count >= 3 && (run_count >= lesser(task_size(sorter->context) / KB, 128) ||
                            pages > sorter->context->options.memory / 8);
}

/* Counts the `least` newest runs, and the older ones that share the level of the last of them. */
static size_t runs_through_level(const Sorter *sorter, size_t least) {
  size_t found = least;
  while (found < ITEM_COUNT(sorter->runs, Run) &&
         newest_runs(sorter, found + 1)->level == newest_runs(sorter, least)->level)
    found++;
  return found;
}

static bool open_newest_runs(Sorter *sorter, size_t run_count) {
  return merge_open(sorter->context, &sorter->merge, &sorter->file, sorter->storage.scheme,
                    newest_runs(sorter, run_count), run_count);
}

static bool merge_newest_runs(Sorter *sorter, size_t run_count) {
  const Run *runs = newest_runs(sorter, run_count);
  Run first = runs[0], last = runs[run_count - 1], merged = {.level = first.level + 1};
  for (size_t i = 0; i < run_count; i++) merged.widest = greater(merged.widest, runs[i].widest);
  if (!open_newest_runs(sorter, run_count)) return false;
  sorter->runs.size -= run_count * sizeof(Run);
  if (!write_run(sorter, merged)) return false;
  merge_free(sorter->context, &sorter->merge);
  spool_discard(&sorter->file, first.start, last.end - first.start);
  return true;
}

/* Runs of one level that fill a merge become one run of the next. */
static bool merge_full_levels(Sorter *sorter) {
  for (size_t run_count; fill_a_merge(sorter, run_count = runs_through_level(sorter, 1));)
    if (!merge_newest_runs(sorter, run_count)) return false;
  return true;
}

/* Rolls the lowest levels up until the last merge has room for all that are left. */
static bool merge_low_levels(Sorter *sorter) {
  while (fill_a_merge(sorter, ITEM_COUNT(sorter->runs, Run) / 2))
    if (!merge_newest_runs(sorter, runs_through_level(sorter, 2))) return false;
  return true;
}

/* Spare segments count as held, so they go before the tasks need memory. */
static bool split_store(Sorter *sorter) {
  bool split = store_split(&sorter->storage, &sorter->store);
  segments_trim(sorter->context, &sorter->storage.segments);
  return split;
}

bool sorter_discard(Sorter *sorter) { return store_discard(sorter->context, &sorter->store); }

static bool spill_store(Sorter *sorter) {
  const Tally *stored = &sorter->store.blocks.tally;
  if (!tally_rows(stored)) return true;
  if (!split_store(sorter) || !write_run(sorter, (Run){.widest = stored->widest_record}))
    return false;
  if (!sorter_discard(sorter)) return false;
  count(sorter->context, COUNT_RUNS, 1);
  return merge_full_levels(sorter);
}

/* The first trims come early, since their cutoffs may spare most rows. A later one waits until it
 * has work for many threads, as far as the budget has room for that, and until the store has grown
 * severalfold. */
static bool trim_and_plan_next(Sorter *sorter) {
  const Tally *stored = &sorter->store.blocks.tally;
  uint64_t before = tally_weight(stored),
           usual = SIZE_OR_TINY(lesser(48 * MB, sorter->context->options.memory / 16), 400);
  if (!trim_store(&sorter->storage, &sorter->pruning, &sorter->store)) return false;
  uint64_t after = tally_weight(stored);
  sorter->soonest_trim = (after < before / 4 * 3 ? 4 : 8) * after + task_size(sorter->context) / 2;
  if (sorter->trim_at < usual) sorter->trim_at *= 2;
  if (sorter->trim_at < sorter->soonest_trim) sorter->trim_at = sorter->soonest_trim;
  return true;
}

static bool is_past_budget(const Sorter *sorter, const Tally *tally) {
  Context *context = sorter->context;
  uint64_t growth = tally_growth(context, tally), size = tally->footprint + growth;
  /* If others hold most of the budget, tiny runs would free nothing. */
  if (size < SIZE_OR_TINY(side_share(context), sorter->pruning.trim ? 32 * KB : 0)) return false;
  return size > row_allowance(context) || context->held + growth > spill_point(context);
}

static bool keep_within_budget(Sorter *sorter) {
  Context *context = sorter->context;
  const Tally *stored = &sorter->store.blocks.tally;
  /* Trimming holds the old rows and the new at once. */
  uint64_t needed = context->held + stored->footprint + 2 * tally_growth(context, stored);
  bool can_trim = needed <= SIZE_OR_TINY(spill_point(context), SIZE_MAX);
  if (tally_weight(stored) > sorter->trim_at && can_trim && !trim_and_plan_next(sorter))
    return false;
  if (store_is_full(context, &sorter->store)) return spill_store(sorter);
  if (!is_past_budget(sorter, stored)) return true;
  segments_trim(context, &sorter->storage.segments);
  return !is_past_budget(sorter, stored) || spill_store(sorter);
}

static bool store_blocks(Sorter *sorter, Blocks *blocks) {
  Context *context = sorter->context;
  const Tally *stored = &sorter->store.blocks.tally;
  if (!blocks->list.size) return true;
  /* These rows may call for a wider form that the budget cannot give to all the earlier ones. */
  Tally together = tally_sum(stored, &blocks->tally);
  bool widens = tally_scheme(context, &together) != tally_scheme(context, stored);
  if (widens && is_past_budget(sorter, &together) && !spill_store(sorter)) return false;
  if (widens) sorter->trim_at = sorter->soonest_trim; /* the cutoffs are of the old form */
  sorter->weight += tally_weight(&blocks->tally);
  count(context, COUNT_ROWS_SORTED, tally_rows(&blocks->tally));
  return blocks_take_all(context, &sorter->store.blocks, blocks) && keep_within_budget(sorter);
}

bool sorter_encode(Sorter *sorter, BlockWriter *writer, Codec *codec, const Batch *batch) {
  return write_blocks(&sorter->storage, writer, codec, batch);
}

bool sorter_flush(Sorter *sorter, BlockWriter *writer) {
  return flush_block_writer(&sorter->storage, writer);
}

bool sorter_commit(Sorter *sorter, BlockWriter *writer) {
  if (!sorter_flush(sorter, writer)) return false;
  sorter->storage.row_count += writer->row_count;
  sorter->has_unlisted |= writer->has_unlisted;
  writer->row_count = 0;
  return store_blocks(sorter, &writer->blocks);
}

bool sorter_add(Sorter *sorter, Records *records) {
  BlockWriter writer = {.row_count = records->count, .has_unlisted = records->has_unlisted};
  bool added =
      blocks_add_records(sorter->context, &sorter->storage.segments, &writer.blocks, records) &&
      sorter_commit(sorter, &writer);
  blocks_free(sorter->context, &writer.blocks);
  records_clear(records);
  return added;
}

bool sorter_make_room(Sorter *sorter) {
  const Tally *stored = &sorter->store.blocks.tally;
  uint64_t size = stored->footprint + tally_growth(sorter->context, stored);
  return size <= side_share(sorter->context) || spill_store(sorter);
}

static bool end_sorter_input(Sorter *sorter) {
  sorter->input_ended = true;
  cutoffs_replace(sorter->context, &sorter->storage.cutoffs, NULL);
  if (!sorter->runs.size) return split_store(sorter);
  return spill_store(sorter) && merge_low_levels(sorter);
}

bool sorter_rewind(Sorter *sorter) {
  Context *context = sorter->context;
  if (!sorter->input_ended && !end_sorter_input(sorter)) return false;
  store_rewind(&sorter->store);
  merge_free(context, &sorter->merge);
  return !sorter->runs.size || open_newest_runs(sorter, ITEM_COUNT(sorter->runs, Run));
}

void sorter_free(Sorter *sorter) {
  if (!sorter) return;
  Context *context = sorter->context;
  store_free(context, NULL, &sorter->store);
  storage_free(&sorter->storage);
  merge_free(context, &sorter->merge);
  spool_free(context, &sorter->file);
  buffer_free(context, &sorter->runs);
  release(context, sorter);
}
