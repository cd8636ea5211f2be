/* Sorts a sample, and has it cut. Records were sampled as they came, since they can only be walked
 * from the start. Tuples are picked here. */
#include "sort/buckets.h"

#include "sort/task.h"

enum { BUCKETS_MAX = 4096 };

size_t most_buckets(const Context *context, size_t threads) {
  return clamp(segment_size_for(context, threads) / 256, 16, BUCKETS_MAX);
}

/* A task's tuples may all have to become records, so a tight budget allows fewer than the cache. */
size_t task_tuple_count(const Context *context, const TupleScheme *scheme) {
  size_t size = task_size(context);
  size_t weight = SIZE_OR_TINY(greater(size, thread_share(context) / 288), size);
  size_t affordable = weight / (scheme->record_size + ENTRY_WEIGHT);
  size_t cached = size / greater(2 * tuple_size(scheme), scheme->record_size / 2);
  return greater(lesser(cached, affordable), 2);
}

static size_t usual_buckets_most(const Context *context) {
  return most_buckets(context, context->options.threads) * 2 / 3;
}

static bool choose_for_records(Context *context, Buckets *buckets, const Blocks *blocks,
                               SortTask *task) {
  size_t bucket_weight =
      greater(task_size(context), tally_weight(&blocks->tally) / usual_buckets_most(context));
  size_t step = bucket_weight / task_size(context);
  SortedSample sample = {.entry_weight = step * mark_stride(context)};
  for (size_t i = 0; i < ITEM_COUNT(blocks->sample, const uint8_t *); i++) {
    const uint8_t *record = ITEMS(blocks->sample, const uint8_t *)[i];
    if (i % step && record_size(record) <= sample.entry_weight) continue;
    if (!task_add_record(context, task, record)) return false;
  }
  task->in_place = true;
  if (!task_sort(context, task)) return false;
  sample.entries = ITEMS(task->entries, Entry);
  sample.count = ITEM_COUNT(task->entries, Entry);
  return splitters_choose(context, &buckets->of_records, &sample, bucket_weight);
}

/* Picks one from each `stride`, at random so that no pattern in the input can hide from it. */
static bool sample_tuples(Context *context, const Blocks *blocks, size_t stride, SortTask *task) {
  uint64_t random = os_random_seed(), first = 0, stretch = 0,
           picked = random_below(&random, stride);
  for (size_t i = 0; i < ITEM_COUNT(blocks->list, Block); i++) {
    const Block *block = ITEMS(blocks->list, Block) + i;
    if (!block->scheme) continue;
    size_t size = block->scheme->stored_size;
    for (; picked < first + block->count;
         picked = ++stretch * stride + random_below(&random, stride)) {
      const uint8_t *tuple = block->bytes + (picked - first) * size;
      if (!task_add_rows(context, task, (Slice){tuple, tuple + size}, block->scheme)) return false;
    }
    first += block->count;
  }
  return true;
}

/* The splitters are rows of the sample, so as records they make the same cuts. */
static bool copy_splitters(Context *context, Buckets *buckets, SortTask *task) {
  const TupleSplitters *from = &buckets->of_tuples;
  for (size_t i = 0; i + 1 < tuple_bucket_count(from); i++) {
    const TupleSplitter *splitter = ITEMS(from->splitters, TupleSplitter) + i;
    records_clear(&task->encoder.records);
    if (!task_expand(context, task, from->scheme, splitter->words, 1)) return false;
    if (!splitters_add(context, &buckets->of_records, task->encoder.records.bytes.bytes,
                       splitter->closes))
      return false;
  }
  return splitters_finish(context, &buckets->of_records);
}

/* A tuple that fills a bucket takes two splitters for a step and a half, so the even cuts make at
 * most four buckets for three steps. The misfits may have the rest. */
static bool choose_around_misfits(Context *context, Buckets *buckets, const Misfits *misfits,
                                  TupleSample sample, SortTask *task) {
  const TupleScheme *scheme = task->scheme;
  size_t most = most_buckets(context, context->options.threads);
  size_t spare = most - lesser(sample.count / sample.step * 4 / 3 + 2, most);
  bool *cuts = allocate_zeroed(context, sample.count);
  bool chosen = cuts && task_make_entries(context, task);
  if (chosen) misfits_mark_cuts(misfits, ITEMS(task->entries, Entry), sample.count, spare, cuts);
  sample.cuts = cuts;
  chosen = chosen && tuple_splitters_choose(context, &buckets->of_tuples, scheme, &sample);
  release(context, cuts);
  return chosen && copy_splitters(context, buckets, task);
}

static bool choose_for_tuples(Context *context, Buckets *buckets, const Blocks *blocks,
                              const Misfits *misfits, SortTask *task) {
  const TupleScheme *scheme = blocks->tally.widest_scheme;
  size_t bucket_rows = greater(task_tuple_count(context, scheme),
                               (size_t)blocks->tally.tuple_count / usual_buckets_most(context));
  size_t stride = greater(bucket_rows / MARKS_PER_TASK, 1);
  if (!sample_tuples(context, blocks, stride, task) || !task_sort_as_stored(context, task))
    return false;
  TupleSample sample = {ITEMS(task->tuples, uint64_t), task_row_count(task),
                        .step = bucket_rows / stride};
  return misfits->list.size ? choose_around_misfits(context, buckets, misfits, sample, task)
                            : tuple_splitters_choose(context, &buckets->of_tuples, scheme, &sample);
}

bool buckets_choose(Context *context, Buckets *buckets, Blocks *blocks, const Misfits *misfits) {
  SortTask task = {0};
  bool chosen = blocks->tally.tuple_count
                    ? choose_for_tuples(context, buckets, blocks, misfits, &task)
                    : choose_for_records(context, buckets, blocks, &task);
  task_free(context, &task);
  buffer_free(context, &blocks->sample);
  return chosen;
}

void buckets_free(Context *context, Buckets *buckets) {
  splitters_free(context, &buckets->of_records);
  tuple_splitters_free(context, &buckets->of_tuples);
}
