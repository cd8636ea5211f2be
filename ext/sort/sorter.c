/* Decides when records stay in memory, are trimmed, go to disk as a run, or are merged. */
#include "sort/sorter.h"

#include "base/pipeline.h"
#include "sort/runs.h"
#include "sort/store.h"
#include "sort/top_n.h"

struct Sorter {
  Context *context;
  Pruning pruning;
  uint64_t record_count, weight;
  size_t widest; /* bytes in a record of the store */
  bool has_unlisted, input_ended;
  TopN top;
  Store store;
  uint64_t trim_at; /* bytes in the store */
  Spool file;
  Buffer runs; /* Run, in input order, so that levels never rise along it */
  Merge merge;
};

Sorter *sorter_new(Context *context, Pruning pruning) {
  Sorter *sorter = allocate_zeroed(context, sizeof *sorter);
  if (!sorter) return NULL;
  sorter->context = context;
  sorter->pruning = pruning;
  sorter->top.limit = pruning.first_of_key;
  sorter->top.keeps_ties = pruning.keeps_ties;
  sorter->trim_at = pruning.trim ? SIZE_OR_TINY(24 * MB, 100) : SIZE_MAX;
  return sorter;
}

uint64_t sorter_record_count(const Sorter *sorter) { return sorter->record_count; }
bool sorter_has_unlisted(const Sorter *sorter) { return sorter->has_unlisted; }
uint64_t sorter_weight(const Sorter *sorter) { return sorter->weight; }

/* The store is empty while a merge is open. */
bool sorter_claim(Sorter *sorter, SortTask *task) {
  return sorter->merge.readers.size ? merge_claim(sorter->context, &sorter->merge, task)
                                    : store_claim(sorter->context, &sorter->store, task);
}

/* A pass sorts and trims every task, and copies the result to pages or to records. */
typedef struct {
  SortTask task;
  Buffer pages;
  Records records;
} PassSlot;

static bool claim_for_pass(void *sorter, void *slot) {
  return sorter_claim(sorter, &((PassSlot *)slot)->task);
}

static bool sort_and_trim(void *owner, void *slot) {
  const Sorter *sorter = owner;
  SortTask *task = &((PassSlot *)slot)->task;
  if (!task_sort(sorter->context, task)) return false;
  return !sorter->pruning.trim || sorter->pruning.trim(sorter->pruning.self, task);
}

static bool copy_to_pages(void *sorter, void *slot_pointer) {
  PassSlot *slot = slot_pointer;
  return pages_from_entries(((Sorter *)sorter)->context, &slot->pages,
                            ITEMS(slot->task.entries, Entry),
                            ITEM_COUNT(slot->task.entries, Entry));
}

static bool write_pages(void *owner, void *slot) {
  Sorter *sorter = owner;
  const Buffer *pages = &((PassSlot *)slot)->pages;
  return spool_append(sorter->context, &sorter->file, pages->bytes, pages->size);
}

static bool copy_to_records(void *sorter, void *slot_pointer) {
  PassSlot *slot = slot_pointer;
  records_clear(&slot->records);
  for (size_t i = 0; i < ITEM_COUNT(slot->task.entries, Entry); i++)
    if (!records_append(((Sorter *)sorter)->context, &slot->records,
                        ITEMS(slot->task.entries, Entry)[i].record))
      return false;
  return true;
}

static void free_pass_slot(void *sorter, void *slot_pointer) {
  Context *context = ((Sorter *)sorter)->context;
  PassSlot *slot = slot_pointer;
  task_free(context, &slot->task);
  buffer_free(context, &slot->pages);
  records_free(context, &slot->records);
}

static Pipeline *start_pass(Sorter *sorter, Stage copy, Stage last) {
  return pipeline_new(sorter->context,
                      &(PipelineSpec){.owner = sorter,
                                      .slot_size = sizeof(PassSlot),
                                      .free_slot = free_pass_slot,
                                      .claim = claim_for_pass,
                                      .stages = {{.run = sort_and_trim}, copy, last}});
}

static bool write_run(Sorter *sorter, Run run) {
  run.start = spool_size(&sorter->file);
  Pipeline *pass = start_pass(sorter, (Stage){.run = copy_to_pages},
                              (Stage){.run = write_pages, .in_order = true});
  bool written = pass && pipeline_drain(pass);
  pipeline_free(pass);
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

static bool merge_newest_runs(Sorter *sorter, size_t run_count) {
  const Run *runs = newest_runs(sorter, run_count);
  Run first = runs[0], last = runs[run_count - 1], merged = {.level = first.level + 1};
  for (size_t i = 0; i < run_count; i++) merged.widest = greater(merged.widest, runs[i].widest);
  if (!merge_open(sorter->context, &sorter->merge, &sorter->file, runs, run_count)) return false;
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

static bool spill_store(Sorter *sorter) {
  if (!sorter->store.count) return true;
  if (!store_split(sorter->context, &sorter->store) ||
      !write_run(sorter, (Run){.widest = sorter->widest}))
    return false;
  sorter->widest = 0;
  store_free(sorter->context, &sorter->store);
  count(sorter->context, COUNT_RUNS, 1);
  return merge_full_levels(sorter);
}

/* Sorts the store to drop what cannot be listed. What is left still precedes all later input, so
 * ties keep their order. */
static bool trim_store(Sorter *sorter) {
  Context *context = sorter->context;
  if (!store_split(context, &sorter->store)) return false;
  Store trimmed = {0};
  Pipeline *pass = start_pass(sorter, (Stage){.run = copy_to_records}, (Stage){0});
  for (const PassSlot *slot; pass && (slot = pipeline_next(pass));)
    if (!store_add(context, &trimmed, &slot->records)) break;
  pipeline_free(pass);
  bool paid = trimmed.size < sorter->store.size / 4 * 3;
  sorter->trim_at = greater(sorter->trim_at, (uint64_t)(paid ? 4 : 16) * trimmed.size);
  store_free(context, &sorter->store);
  sorter->store = trimmed;
  return !failed(context);
}

static bool keep_within_budget(Sorter *sorter) {
  Context *context = sorter->context;
  size_t held = context->held, stored = sorter->store.size;
  /* Trimming holds the old records and the new at once. */
  bool can_trim = held + stored <= SIZE_OR_TINY(spill_point(context), SIZE_MAX);
  if (stored > sorter->trim_at && can_trim && !trim_store(sorter)) return false;
  /* If others hold most of the budget, tiny runs would free nothing. */
  bool over = held > spill_point(context) && stored >= SIZE_OR_TINY(side_share(context), 0);
  if (!over && !store_is_full(context, &sorter->store)) return true;
  return spill_store(sorter);
}

bool sorter_add(Sorter *sorter, Records *records) {
  Context *context = sorter->context;
  if (!records->count) return true;
  sorter->record_count += records->count;
  sorter->has_unlisted |= records->has_unlisted;
  Records *kept = sorter->top.limit ? top_n_filter(context, &sorter->top, records) : records;
  if (!kept) return false;
  sorter->widest = greater(sorter->widest, widest_marked_record(kept));
  sorter->weight += kept->bytes.size + kept->count * ENTRY_WEIGHT;
  count(context, COUNT_ROWS_SORTED, kept->count);
  bool added = store_add(context, &sorter->store, kept);
  records_clear(records);
  return added && keep_within_budget(sorter);
}

bool sorter_make_room(Sorter *sorter) {
  return sorter->store.size <= side_share(sorter->context) || spill_store(sorter);
}

static bool end_sorter_input(Sorter *sorter) {
  sorter->input_ended = true;
  top_n_free(sorter->context, &sorter->top);
  if (!sorter->runs.size) return store_split(sorter->context, &sorter->store);
  return spill_store(sorter) && merge_low_levels(sorter);
}

bool sorter_rewind(Sorter *sorter) {
  Context *context = sorter->context;
  if (!sorter->input_ended && !end_sorter_input(sorter)) return false;
  store_rewind(&sorter->store);
  merge_free(context, &sorter->merge);
  if (!sorter->runs.size) return true;
  return merge_open(context, &sorter->merge, &sorter->file, ITEMS(sorter->runs, Run),
                    ITEM_COUNT(sorter->runs, Run));
}

void sorter_free(Sorter *sorter) {
  if (!sorter) return;
  Context *context = sorter->context;
  top_n_free(context, &sorter->top);
  store_free(context, &sorter->store);
  merge_free(context, &sorter->merge);
  spool_free(context, &sorter->file);
  buffer_free(context, &sorter->runs);
  release(context, sorter);
}
