/* Gathers a task's rows, and hands them to the sort for their form. */
#include "sort/task.h"

#include "record/tuple_storage.h"
#include "sort/radix.h"
#include "sort/tuple_radix.h"

enum { PREFETCHED_MAX = 1024 }; /* bytes of a slice */

typedef struct {
  const uint8_t *bytes;
  size_t size;
  const TupleScheme *scheme;
} TaskSlice;

bool task_add_rows(Context *context, SortTask *task, Slice slice, const TupleScheme *scheme) {
  TaskSlice added = {slice.start, (size_t)(slice.end - slice.start), scheme};
  return !added.size || buffer_append(context, &task->slices, &added, sizeof added);
}

static size_t gathered_size(const TaskSlice *slice) {
  const TupleScheme *scheme = slice->scheme;
  return scheme ? slice->size / scheme->stored_size * tuple_size(scheme) : slice->size;
}

/* Slices of many segments lie at like offsets in their pages, and would evict each other from the
 * cache. Side by side they do not. */
static bool gather_slices(Context *context, const TaskSlice *slices, size_t slice_count,
                          Buffer *to) {
  size_t size = 0;
  for (size_t i = 0; i < slice_count; i++) size += gathered_size(&slices[i]);
  to->size = 0;
  if (!buffer_reserve(context, to, size)) return false;
  for (size_t i = 0; i < slice_count; i++) {
    const TaskSlice *slice = &slices[i], *ahead = &slices[lesser(i + 2, slice_count - 1)];
    for (size_t at = 0; at < lesser(ahead->size, PREFETCHED_MAX); at += CACHE_LINE)
      __builtin_prefetch(ahead->bytes + at);
    if (slice->scheme)
      load_tuples(slice->scheme, (uint64_t *)(void *)buffer_end(to), slice->bytes,
                  slice->size / slice->scheme->stored_size);
    else
      memcpy(buffer_end(to), slice->bytes, slice->size);
    to->size += gathered_size(slice);
  }
  return true;
}

static bool append_as_records(Context *context, SortTask *task, const TaskSlice *slice) {
  if (!slice->scheme)
    return buffer_append(context, &task->encoder.records.bytes, slice->bytes, slice->size);
  return gather_slices(context, slice, 1, &task->tuples) &&
         task_expand(context, task, slice->scheme, task->tuples.bytes,
                     slice->size / slice->scheme->stored_size);
}

static bool gather_as_records(Context *context, SortTask *task) {
  records_clear(&task->encoder.records);
  for (size_t i = 0; i < ITEM_COUNT(task->slices, TaskSlice); i++)
    if (!append_as_records(context, task, ITEMS(task->slices, TaskSlice) + i)) return false;
  return true;
}

VECTORISED(bool, make_entries,
           (Context * context, SortTask *task, const uint8_t *record, size_t size),
           (context, task, record, size)) {
  size_t depth = task->shared;
  for (const uint8_t *end = record + size; record < end;) {
    if (!buffer_reserve(context, &task->entries, sizeof(Entry))) return false;
    Entry *entry = (Entry *)(void *)buffer_end(&task->entries);
    Entry *last = ITEMS(task->entries, Entry) + (task->entries.capacity - 1) / sizeof(Entry);
    while (record < end && entry < last) {
      size_t record_bytes = record_size(record);
      *entry++ = (Entry){record_word_at(record, depth), record};
      record += record_bytes;
    }
    buffer_end_at(&task->entries, (uint8_t *)entry);
  }
  return true;
}

static bool make_task_entries(Context *context, SortTask *task, bool mixed) {
  const TaskSlice *slices = ITEMS(task->slices, TaskSlice);
  size_t slice_count = ITEM_COUNT(task->slices, TaskSlice);
  if (mixed || (slice_count > 1 && !task->in_place)) {
    Buffer *all = mixed ? &task->encoder.records.bytes : &task->copies;
    bool gathered =
        mixed ? gather_as_records(context, task) : gather_slices(context, slices, slice_count, all);
    return gathered && make_entries(context, task, all->bytes, all->size);
  }
  for (size_t i = 0; i < slice_count; i++)
    if (!make_entries(context, task, slices[i].bytes, slices[i].size)) return false;
  return true;
}

static bool sort_task_tuples(Context *context, SortTask *task) {
  if (!gather_slices(context, ITEMS(task->slices, TaskSlice), ITEM_COUNT(task->slices, TaskSlice),
                     &task->tuples))
    return false;
  task->spare.size = 0;
  if (!buffer_push(context, &task->spare, task->tuples.size)) return false;
  if (!buffer_reserve(context, &task->scratch, tuple_bins_size(task_row_count(task)))) return false;
  uint64_t *spare = ITEMS(task->spare, uint64_t);
  uint32_t *bins = ITEMS(task->scratch, uint32_t);
  if (sort_tuples(task->scheme, task_tuple(task, 0), spare, task_row_count(task), bins) == spare) {
    Buffer sorted = task->spare;
    task->spare = task->tuples;
    task->tuples = sorted;
  }
  task->spare.size = 0;
  return true;
}

static bool is_mixed(const SortTask *task) {
  const TaskSlice *slices = ITEMS(task->slices, TaskSlice);
  for (size_t i = 1; i < ITEM_COUNT(task->slices, TaskSlice); i++)
    if (slices[i].scheme != slices->scheme) return true;
  return false;
}

bool task_list_origins(Context *context, const SortTask *task, Buffer *origins) {
  origins->size = 0;
  if (!is_mixed(task)) return true;
  for (size_t i = 0; i < ITEM_COUNT(task->slices, TaskSlice); i++) {
    const TaskSlice *slice = ITEMS(task->slices, TaskSlice) + i;
    for (const uint8_t *row = slice->bytes; row < slice->bytes + slice->size;) {
      const uint8_t *tuple = slice->scheme ? row : NULL;
      if (!buffer_append(context, origins, &tuple, sizeof tuple)) return false;
      row += slice->scheme ? slice->scheme->stored_size : record_size(row);
    }
  }
  return true;
}

bool task_sort_as_stored(Context *context, SortTask *task) {
  bool mixed = is_mixed(task);
  task->scheme = task->slices.size && !mixed ? ITEMS(task->slices, TaskSlice)->scheme : NULL;
  task->entries.size = 0;
  bool sorted = task->scheme ? sort_task_tuples(context, task)
                             : make_task_entries(context, task, mixed) &&
                                   sort_records(context, &task->entries, task->shared, &task->spare,
                                                &task->scratch);
  task->slices.size = 0;
  return sorted;
}

bool task_sort(Context *context, SortTask *task) {
  return task_sort_as_stored(context, task) && task_make_entries(context, task);
}

bool task_make_entries(Context *context, SortTask *task) {
  if (!task->scheme) return true;
  Records *records = &task->encoder.records;
  records_clear(records);
  if (!task_expand(context, task, task->scheme, task->tuples.bytes, task_row_count(task)))
    return false;
  task->scheme = NULL;
  return make_entries(context, task, records->bytes.bytes, records->bytes.size);
}

void task_free(Context *context, SortTask *task) {
  FREE_BUFFERS(context, &task->slices, &task->tuples, &task->entries, &task->copies, &task->spare,
               &task->scratch);
  tuple_decoder_free(context, &task->decoder);
  encoder_free(context, &task->encoder);
}
