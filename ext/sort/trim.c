/* Each task is sorted, trimmed and copied on any thread, and the copies are then taken in order. */
#include "sort/trim.h"

#include <stdlib.h>

#include "base/pipeline.h"
#include "record/tuple_storage.h"

typedef struct {
  Storage *storage;
  const Pruning *pruning;
  Store *store;
  Blocks kept;
  Buffer cutoff_rows;
  size_t cutoff_count;
} Trim;

typedef struct {
  SortTask task;
  Records records;
  Buffer origins, tuples; /* for a task of both forms */
  Blocks kept;
  Buffer cutoffs, cutoff_rows;
  size_t cutoff_count;
} TrimSlot;

static bool claim_for_trim(void *owner, void *slot) {
  Trim *trim = owner;
  return store_claim(trim->storage->context, trim->store, &((TrimSlot *)slot)->task);
}

/* The slot has tuples or records, never both. */
static bool finish_kept_block(Storage *storage, TrimSlot *slot, const TupleScheme *scheme) {
  Context *context = storage->context;
  bool added =
      blocks_add_records(context, &storage->segments, &slot->kept, &slot->records) &&
      blocks_add_tuples(context, &storage->segments, &slot->kept, scheme, &slot->tuples, SIZE_MAX);
  records_clear(&slot->records);
  slot->tuples.size = 0;
  return added;
}

static bool keep_task_rows(Storage *storage, TrimSlot *slot) {
  Context *context = storage->context;
  const SortTask *task = &slot->task;
  if (task->scheme)
    return blocks_add_tuples(context, &storage->segments, &slot->kept, task->scheme, &task->tuples,
                             SIZE_MAX);
  for (size_t i = 0; i < task_row_count(task); i++)
    if (!records_append(context, &slot->records, ITEMS(task->entries, Entry)[i].record))
      return false;
  return finish_kept_block(storage, slot, NULL);
}

static bool copy_cutoff_rows(Context *context, TrimSlot *slot) {
  const SortTask *task = &slot->task;
  for (size_t i = 0; i < ITEM_COUNT(slot->cutoffs, uint32_t); i++) {
    size_t row = ITEMS(slot->cutoffs, uint32_t)[i];
    const uint8_t *bytes = task->scheme ? (const uint8_t *)task_tuple(task, row)
                                        : ITEMS(task->entries, Entry)[row].record;
    size_t size = task->scheme ? tuple_size(task->scheme) : record_size(bytes);
    if (!buffer_append(context, &slot->cutoff_rows, bytes, size)) return false;
    slot->cutoff_count++;
  }
  return true;
}

static int compare_addresses(const void *left, const void *right) {
  const uint8_t *a = ((const Entry *)left)->record, *b = ((const Entry *)right)->record;
  return (a > b) - (a < b);
}

/* Leaves them in input order, each with a word that says whether it is a cutoff. */
static void unsort_entries(TrimSlot *slot) {
  Entry *entries = ITEMS(slot->task.entries, Entry);
  for (size_t i = 0; i < task_row_count(&slot->task); i++) entries[i].word = false;
  for (size_t i = 0; i < ITEM_COUNT(slot->cutoffs, uint32_t); i++)
    entries[ITEMS(slot->cutoffs, uint32_t)[i]].word = true;
  qsort(entries, task_row_count(&slot->task), sizeof *entries, compare_addresses);
}

/* Each row gets its old form back. Otherwise one misfit would leave a whole task as records, and
 * those would soon be too many for the job to keep any tuples. */
static bool keep_mixed_rows(Storage *storage, TrimSlot *slot, const TupleScheme *scheme) {
  Context *context = storage->context;
  unsort_entries(slot);
  const uint8_t *record = slot->task.encoder.records.bytes.bytes;
  const uint8_t *const *origin = ITEMS(slot->origins, const uint8_t *);
  for (size_t i = 0; i < task_row_count(&slot->task); i++) {
    const Entry *kept = ITEMS(slot->task.entries, Entry) + i;
    for (; record < kept->record; origin++) record += record_size(record);
    bool changes_form = *origin ? slot->records.count : slot->tuples.size;
    if (changes_form && !finish_kept_block(storage, slot, scheme)) return false;
    if (!*origin) {
      if (!records_append(context, &slot->records, record)) return false;
      continue;
    }
    uint64_t *tuple = buffer_push(context, &slot->tuples, tuple_size(scheme));
    if (!tuple) return false;
    load_tuples(scheme, tuple, *origin, 1);
    if (kept->word && !buffer_append(context, &slot->cutoff_rows, tuple, tuple_size(scheme)))
      return false;
    slot->cutoff_count += kept->word;
  }
  return finish_kept_block(storage, slot, scheme);
}

static bool trim_claimed_task(void *owner, void *unit) {
  const Trim *trim = owner;
  Context *context = trim->storage->context;
  TrimSlot *slot = unit;
  const TupleScheme *scheme = trim->store->blocks.tally.widest_scheme;
  slot->cutoffs.size = slot->cutoff_rows.size = slot->cutoff_count = 0;
  if (!task_list_origins(context, &slot->task, &slot->origins)) return false;
  if (!task_sort_as_stored(context, &slot->task)) return false;
  bool has_both_forms = slot->origins.size;
  bool gives_cutoffs = has_both_forms || slot->task.scheme == scheme;
  if (!trim->pruning->trim(trim->pruning->self, &slot->task, gives_cutoffs ? &slot->cutoffs : NULL))
    return false;
  if (has_both_forms) return keep_mixed_rows(trim->storage, slot, scheme);
  return keep_task_rows(trim->storage, slot) && copy_cutoff_rows(context, slot);
}

static bool take_trimmed_task(void *owner, void *unit) {
  Trim *trim = owner;
  Context *context = trim->storage->context;
  TrimSlot *slot = unit;
  const Buffer *rows = &slot->cutoff_rows;
  size_t cutoff_count = trim->cutoff_count + slot->cutoff_count;
  bool has_room = cutoff_count <= cutoffs_most(context) &&
                  trim->cutoff_rows.size + rows->size <= cutoffs_most(context) * 32;
  if (has_room && !buffer_append(context, &trim->cutoff_rows, rows->bytes, rows->size))
    return false;
  if (has_room) trim->cutoff_count = cutoff_count;
  return blocks_take_all(context, &trim->kept, &slot->kept);
}

static void free_trim_slot(void *trim, void *unit) {
  Context *context = ((Trim *)trim)->storage->context;
  TrimSlot *slot = unit;
  task_free(context, &slot->task);
  records_free(context, &slot->records);
  blocks_free(context, &slot->kept);
  FREE_BUFFERS(context, &slot->origins, &slot->tuples, &slot->cutoffs, &slot->cutoff_rows);
}

bool trim_store(Storage *storage, const Pruning *pruning, Store *store) {
  Context *context = storage->context;
  if (!store_split(storage, store)) return false;
  Trim trim = {storage, pruning, .store = store};
  bool trimmed = pipeline_run(
      context, &(PipelineSpec){.owner = &trim,
                               .slot_size = sizeof(TrimSlot),
                               .free_slot = free_trim_slot,
                               .claim = claim_for_trim,
                               .slot_count = store_tasks_in_flight(context, store),
                               .stages = {{.run = trim_claimed_task},
                                          {.run = take_trimmed_task, .in_order = true}}});
  /* Where most rows were kept, most later ones would pass too. */
  if (!trimmed || tally_rows(&trim.kept.tally) > tally_rows(&store->blocks.tally) / 2)
    trim.cutoff_count = 0;
  cutoffs_replace(context, &storage->cutoffs,
                  cutoffs_new(context, store->blocks.tally.widest_scheme, &trim.cutoff_rows,
                              trim.cutoff_count, pruning->keeps_ties));
  store_free(context, &storage->segments, store);
  store->blocks = trim.kept;
  return !failed(context);
}
