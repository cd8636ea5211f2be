/* Hands the buckets out as tasks. */
#include "sort/store.h"

#include "base/pipeline.h"
#include "record/tuple_scheme.h"
#include "sort/convert.h"
#include "sort/interned_ranks.h"

/* A thread's tasks, with their lists, take this many times the weight of one. */
enum { HELD_FOR_A_BUCKET = 15 };

bool store_is_full(const Context *context, const Store *store) {
  uint64_t heaviest = task_reserve(context) / HELD_FOR_A_BUCKET;
  return tally_weight(&store->blocks.tally) >
         heaviest * most_buckets(context, affordable_threads(context));
}

unsigned store_tasks_in_flight(const Context *context, const Store *store) {
  unsigned threads = context->options.threads;
  size_t held = context->held, idle = held < spill_point(context) ? spill_point(context) - held : 0;
  uint64_t bucket_weight = tally_weight(&store->blocks.tally) / most_buckets(context, threads);
  uint64_t fitting = (task_reserve(context) + idle / 2) / HELD_FOR_A_BUCKET / (bucket_weight + 1);
  return units_in_flight(context) / threads * (unsigned)clamp(fitting, 1, threads);
}

static bool makes_one_task(const Context *context, const Tally *tally) {
  if (!tally->tuple_count) return tally_weight(tally) <= task_size(context);
  return tally->tuple_count <= task_tuple_count(context, tally->widest_scheme);
}

bool store_split(Storage *storage, Store *store) {
  Context *context = storage->context;
  settle_scheme_texts(storage->scheme);
  if (!convert_blocks(storage, &store->blocks)) return false;
  if (!rank_interned_terms(context, &store->blocks)) return false;
  if (makes_one_task(context, &store->blocks.tally)) return true;
  bool split = misfits_collect(context, &store->misfits, &store->blocks) &&
               buckets_choose(context, &store->buckets, &store->blocks, &store->misfits) &&
               scatter_blocks(context, &storage->segments, &store->buckets, &store->blocks,
                              &store->misfits, &store->scattered);
  misfits_sort(&store->misfits);
  return split;
}

void store_rewind(Store *store) {
  store->next_bucket = store->next_slice = store->next_offset = store->next_misfit = 0;
}

/* Shortens the slice to the rows that `*allowed` weight covers, and takes theirs from it. */
static Slice take_weight(const Context *context, Slice slice, const TupleScheme *scheme,
                         ptrdiff_t *allowed) {
  const uint8_t *end = slice.start;
  if (scheme && *allowed > 0) {
    size_t weight = greater(task_size(context) / task_tuple_count(context, scheme), 1);
    size_t size = scheme->stored_size;
    size_t taken = lesser((size_t)(slice.end - end) / size, (size_t)*allowed / weight + 1);
    *allowed -= (ptrdiff_t)(taken * weight);
    return (Slice){end, end + taken * size};
  }
  for (; *allowed > 0 && end != slice.end; end += record_size(end))
    *allowed -= (ptrdiff_t)(record_size(end) + ENTRY_WEIGHT);
  return (Slice){slice.start, end};
}

/* NULL if there are no more in the slice where the next task starts. */
static const Misfit *next_misfit_in_slice(const Store *store) {
  if (store->next_misfit == ITEM_COUNT(store->misfits.list, Misfit)) return NULL;
  const Misfit *misfit = ITEMS(store->misfits.list, Misfit) + store->next_misfit;
  bool is_here = misfit->bucket == store->next_bucket && misfit->scattered == store->next_slice;
  return is_here ? misfit : NULL;
}

static bool claim_from_bucket(Context *context, Store *store, SortTask *task) {
  const TupleScheme *scheme = store->buckets.of_tuples.scheme;
  size_t bucket = store->next_bucket;
  bool divisible = holds_one_key(&store->buckets, bucket);
  ptrdiff_t allowed = (ptrdiff_t)task_size(context);
  task->shared = scheme ? 0 : bucket_shared_size(&store->buckets.of_records, bucket);
  while (store->next_slice < ITEM_COUNT(store->scattered, Scattered)) {
    Slice slice = bucket_slice(ITEMS(store->scattered, Scattered) + store->next_slice, bucket);
    const Misfit *misfit = next_misfit_in_slice(store);
    slice.start += store->next_offset;
    if (misfit) slice.end = misfit->place;
    Slice taken = divisible ? take_weight(context, slice, scheme, &allowed) : slice;
    if (!task_add_rows(context, task, taken, scheme)) return false;
    store->next_offset += (size_t)(taken.end - taken.start);
    if (taken.end < slice.end) return true;
    if (misfit) {
      if (!task_add_record(context, task, misfit->record)) return false;
      store->next_misfit++;
    } else {
      store->next_slice++;
      store->next_offset = 0;
    }
  }
  store->next_slice = 0;
  store->next_bucket++;
  return true;
}

static bool claim_all_blocks(Context *context, Store *store, SortTask *task) {
  store->next_bucket++;
  task->shared = 0;
  for (size_t i = 0; i < ITEM_COUNT(store->blocks.list, Block); i++) {
    const Block *block = ITEMS(store->blocks.list, Block) + i;
    if (!task_add_rows(context, task, (Slice){block->bytes, block->bytes + block->size},
                       block->scheme))
      return false;
  }
  return true;
}

bool store_claim(Context *context, Store *store, SortTask *task) {
  task->slices.size = 0;
  while (!task->slices.size && store->next_bucket < count_buckets(&store->buckets))
    if (!(store->scattered.size ? claim_from_bucket : claim_all_blocks)(context, store, task))
      return false;
  return task->slices.size > 0;
}

typedef struct {
  Context *context;
  Buffer *scattered;
} Discarding;

static bool claim_last_segment(void *owner, void *slot) {
  Buffer *scattered = ((Discarding *)owner)->scattered;
  if (!scattered->size) return false;
  scattered->size -= sizeof(Scattered);
  *(Segment **)slot = ITEMS(*scattered, Scattered)[ITEM_COUNT(*scattered, Scattered)].segment;
  return true;
}

static void free_claimed_segment(void *owner, void *slot) {
  segment_release(((Discarding *)owner)->context, NULL, *(Segment **)slot);
  *(Segment **)slot = NULL;
}

static bool discard_segment(void *owner, void *slot) {
  free_claimed_segment(owner, slot);
  return true;
}

bool store_discard(Context *context, Store *store) {
  Discarding discarding = {context, &store->scattered};
  PipelineSpec spec = {.owner = &discarding,
                       .slot_size = sizeof(Segment *),
                       .free_slot = free_claimed_segment,
                       .claim = claim_last_segment,
                       .stages = {{.run = discard_segment}}};
  bool discarded = !store->scattered.size || pipeline_run(context, &spec);
  store_free(context, NULL, store);
  return discarded;
}

void store_free(Context *context, Segments *segments, Store *store) {
  for (size_t i = 0; !context->forked && i < ITEM_COUNT(store->scattered, Scattered); i++)
    segment_release(context, segments, ITEMS(store->scattered, Scattered)[i].segment);
  buffer_free(context, &store->scattered);
  blocks_free(context, &store->blocks);
  misfits_free(context, &store->misfits);
  buckets_free(context, &store->buckets);
  *store = (Store){0};
}
