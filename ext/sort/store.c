/* Fills segments, scatters each by bucket, and hands the buckets out as tasks. */
#include "sort/store.h"

#include "base/pipeline.h"

/* A copy may run this far past a record's end, so buckets lie this far apart. */
enum { BUCKET_GAP = 16, BUCKETS_MAX = 4096 };

typedef struct {
  Buffer records;
  size_t count;
  const uint32_t *starts; /* of each bucket, and of one more; at the end of `records` */
} Segment;

static size_t most_buckets(const Context *context) {
  return clamp(segment_size(context) / 256, 16, BUCKETS_MAX);
}

static size_t room_for_buckets(size_t buckets) {
  return buckets * BUCKET_GAP + (buckets + 2) * sizeof(uint32_t);
}

static uint64_t store_weight(const Store *store) {
  return store->size + (uint64_t)store->count * ENTRY_WEIGHT;
}

bool store_is_full(const Context *context, const Store *store) {
  uint64_t heaviest = task_reserve(context) / context->options.threads / 15;
  return store_weight(store) > heaviest * most_buckets(context);
}

/* A full-sized segment keeps room for buckets, so that another can be scattered into its block. */
static size_t segment_room(const Context *context, const Segment *segment) {
  size_t full = segment_size(context);
  size_t most = full - lesser(room_for_buckets(most_buckets(context)), full / 2);
  most = lesser(most, segment->records.capacity);
  return most - lesser(most, segment->records.size);
}

/* Segments start small and double, so that a small job touches little memory. */
static Segment *add_segment(Context *context, Store *store, size_t least) {
  Segment *segment = buffer_push(context, &store->segments, sizeof *segment);
  if (!segment) return NULL;
  *segment = (Segment){0};
  size_t size = greater(least, lesser(2 * store->size, segment_size(context)));
  return buffer_reserve(context, &segment->records, size) ? segment : NULL;
}

/* What is still to be stored of some records. */
typedef struct {
  const uint8_t *bytes;
  Mark start, end;
  const Mark *mark, *marks_end;
} Unstored;

static bool copy_to_segment(Context *context, Store *store, Segment *segment, Unstored *rest,
                            Mark cut) {
  uint8_t *copy = buffer_end(&segment->records);
  size_t start = rest->start.offset, size = cut.offset - start;
  memcpy(copy, rest->bytes + start, size);
  segment->records.size += size;
  segment->count += cut.count - rest->start.count;
  store->size += size;
  for (rest->start = cut; rest->mark < rest->marks_end && rest->mark->offset < cut.offset;
       rest->mark++) {
    const uint8_t *record = copy + (rest->mark->offset - start);
    Slice slice = {record, record + record_size(record)};
    if (!buffer_append(context, &store->sample, &slice, sizeof slice)) return false;
  }
  return true;
}

/* Records are divided between two segments at a mark, the only starts that are known unread. */
static Mark last_cut_within(const Unstored *rest, size_t room) {
  Mark cut = rest->start;
  if (rest->end.offset <= room) return rest->end;
  for (const Mark *mark = rest->mark; mark < rest->marks_end && mark->offset <= room; mark++)
    cut = *mark;
  return cut;
}

bool store_add(Context *context, Store *store, const Records *records) {
  const Mark *marks = ITEMS(records->marks, Mark);
  Unstored rest = {records->bytes.bytes,
                   {0},
                   {records->bytes.size, records->count},
                   marks,
                   records->marks.size ? marks + ITEM_COUNT(records->marks, Mark) : marks};
  store->count += records->count;
  if (records->count && store->segments.size) {
    Segment *last = ITEMS(store->segments, Segment) + ITEM_COUNT(store->segments, Segment) - 1;
    if (!copy_to_segment(context, store, last, &rest,
                         last_cut_within(&rest, segment_room(context, last))))
      return false;
  }
  size_t size = rest.end.offset - rest.start.offset;
  if (!size) return true;
  Segment *segment = add_segment(context, store, size);
  return segment && copy_to_segment(context, store, segment, &rest, rest.end);
}

/* Keeps one record in `step`, and any that alone outweighs a step. */
static void thin_sample(Buffer *sample, size_t step, size_t entry_weight) {
  Slice *slices = ITEMS(*sample, Slice);
  size_t kept = 0;
  for (size_t i = 0; i < ITEM_COUNT(*sample, Slice); i++)
    if (i % step == 0 || (size_t)(slices[i].end - slices[i].start) > entry_weight)
      slices[kept++] = slices[i];
  sample->size = kept * sizeof *slices;
}

static bool choose_buckets(Context *context, Store *store) {
  size_t bucket_weight =
      greater(task_size(context), store_weight(store) / (most_buckets(context) * 2 / 3));
  size_t step = bucket_weight / task_size(context);
  SortedSample sample = {.entry_weight = step * mark_stride(context)};
  SortTask task = {.slices = store->sample, .in_place = true};
  store->sample = (Buffer){0};
  thin_sample(&task.slices, step, sample.entry_weight);
  bool chosen = task_sort(context, &task);
  sample.entries = ITEMS(task.entries, Entry);
  sample.count = ITEM_COUNT(task.entries, Entry);
  chosen = chosen && splitters_choose(context, &store->splitters, &sample, bucket_weight);
  task_free(context, &task);
  return chosen;
}

typedef struct {
  Context *context;
  Store *store;
} Scatter;

typedef struct {
  Segment *segment;
  Buffer spare;   /* changes places with the segment's records */
  Buffer buckets; /* uint16_t for each record */
} ScatterSlot;

static bool claim_segment(void *owner, void *slot) {
  Store *store = ((Scatter *)owner)->store;
  if (store->next_segment == ITEM_COUNT(store->segments, Segment)) return false;
  ((ScatterSlot *)slot)->segment = ITEMS(store->segments, Segment) + store->next_segment++;
  return true;
}

static bool scatter_segment(void *owner, void *slot_pointer) {
  Context *context = ((Scatter *)owner)->context;
  const Splitters *splitters = &((Scatter *)owner)->store->splitters;
  ScatterSlot *slot = slot_pointer;
  Buffer from = slot->segment->records;
  size_t buckets = bucket_count(splitters), size = from.size + room_for_buckets(buckets);
  if (slot->spare.capacity <= size || slot->spare.capacity > 2 * size + SLACK)
    buffer_free(context, &slot->spare);
  slot->spare.size = 0;
  if (!buffer_reserve(context, &slot->spare, size) ||
      !buffer_reserve(context, &slot->buckets, slot->segment->count * sizeof(uint16_t)))
    return false;

  /* `filled[i]` is first the size of bucket i, then its end so far, and last the next one's start.
   */
  uint8_t *to = slot->spare.bytes;
  uint32_t *starts = (uint32_t *)(void *)to + (from.size + buckets * BUCKET_GAP + 3) / 4;
  uint32_t *filled = starts + 1, total = 0;
  memset(starts, 0, (buckets + 1) * sizeof *starts);
  splitters_classify(splitters, &from, slot->segment->count, ITEMS(slot->buckets, uint16_t),
                     filled);
  for (size_t i = 0; i < buckets; i++) {
    uint32_t bucket_size = filled[i];
    filled[i] = total;
    total += bucket_size + BUCKET_GAP;
  }
  const uint16_t *bucket = ITEMS(slot->buckets, uint16_t);
  for (const uint8_t *record = from.bytes, *end = buffer_end(&from); record < end; bucket++) {
    size_t record_bytes = record_size(record);
    uint8_t *target = to + filled[*bucket];
    filled[*bucket] += (uint32_t)record_bytes;
    __builtin_prefetch(target + 64, 1);
    copy_short(target, record, record_bytes);
    record += record_bytes;
  }
  for (size_t i = 0; i < buckets; i++) filled[i] += BUCKET_GAP;
  *slot->segment = (Segment){.records = slot->spare, .starts = starts};
  slot->spare = from;
  return true;
}

static void free_scatter_slot(void *owner, void *slot) {
  buffer_free(((Scatter *)owner)->context, &((ScatterSlot *)slot)->spare);
  buffer_free(((Scatter *)owner)->context, &((ScatterSlot *)slot)->buckets);
}

bool store_split(Context *context, Store *store) {
  if (store_weight(store) <= task_size(context)) return true;
  if (!choose_buckets(context, store)) return false;
  Scatter scatter = {context, store};
  Pipeline *pipeline = pipeline_new(context, &(PipelineSpec){.owner = &scatter,
                                                             .slot_size = sizeof(ScatterSlot),
                                                             .free_slot = free_scatter_slot,
                                                             .claim = claim_segment,
                                                             .stages = {{.run = scatter_segment}}});
  bool scattered = pipeline && pipeline_drain(pipeline);
  pipeline_free(pipeline);
  store_rewind(store);
  return scattered;
}

void store_rewind(Store *store) {
  store->next_bucket = store->next_segment = store->next_offset = 0;
}

static Slice bucket_slice(const Segment *segment, size_t bucket) {
  const uint8_t *bytes = segment->records.bytes;
  if (!segment->starts) return (Slice){bytes, bytes + segment->records.size};
  return (Slice){bytes + segment->starts[bucket], bytes + segment->starts[bucket + 1] - BUCKET_GAP};
}

/* Shortens the slice to the records that `*allowed` weight covers, and takes theirs from it. */
static Slice take_weight(Slice slice, ptrdiff_t *allowed) {
  const uint8_t *end = slice.start;
  for (; *allowed > 0 && end != slice.end; end += record_size(end))
    *allowed -= (ptrdiff_t)(record_size(end) + ENTRY_WEIGHT);
  return (Slice){slice.start, end};
}

static bool claim_from_bucket(Context *context, Store *store, SortTask *task) {
  size_t bucket = store->next_bucket;
  bool divisible = bucket_has_one_key(&store->splitters, bucket);
  ptrdiff_t allowed = (ptrdiff_t)task_size(context);
  task->shared = bucket_shared_size(&store->splitters, bucket);
  for (; store->next_segment < ITEM_COUNT(store->segments, Segment); store->next_segment++) {
    Slice slice = bucket_slice(ITEMS(store->segments, Segment) + store->next_segment, bucket);
    slice.start += store->next_offset;
    Slice taken = divisible ? take_weight(slice, &allowed) : slice;
    if (!task_add_slice(context, task, taken)) return false;
    store->next_offset += (size_t)(taken.end - taken.start);
    if (taken.end < slice.end) return true;
    store->next_offset = 0;
  }
  store->next_segment = 0;
  store->next_bucket++;
  return true;
}

bool store_claim(Context *context, Store *store, SortTask *task) {
  task->slices.size = 0;
  while (!task->slices.size && store->next_bucket < bucket_count(&store->splitters))
    if (!claim_from_bucket(context, store, task)) return false;
  return task->slices.size > 0;
}

void store_free(Context *context, Store *store) {
  for (size_t i = 0; i < ITEM_COUNT(store->segments, Segment); i++)
    buffer_free(context, &ITEMS(store->segments, Segment)[i].records);
  buffer_free(context, &store->segments);
  buffer_free(context, &store->sample);
  splitters_free(context, &store->splitters);
  *store = (Store){0};
}
