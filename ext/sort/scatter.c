/* One pass finds each row's bucket, and a second copies it there. The segments that this empties
 * take the next rows, so it needs little fresh memory. */
#include "sort/scatter.h"

#include "base/pipeline.h"

typedef struct {
  Context *context;
  Segments *segments;
  const Buckets *buckets;
  Block *blocks;
  Misfit *misfits;
  Scattered *next, *end;
} Scatter;

typedef struct {
  Scattered *scattered;
  Buffer buckets; /* uint16_t for each row */
} ScatterSlot;

static size_t room_for_buckets(size_t bucket_count) {
  return bucket_count * BUCKET_GAP + (bucket_count + 2) * sizeof(uint32_t);
}

static bool has_misfits(const Buckets *buckets, const Block *block) {
  return block->scheme != buckets->of_tuples.scheme;
}

static bool plan_scatter(Context *context, const Buckets *buckets, const Blocks *blocks,
                         Misfit *misfits, Buffer *scattered) {
  size_t full = segment_capacity(context);
  size_t most = full - lesser(room_for_buckets(count_buckets(buckets)), full / 2);
  Scattered *last = NULL;
  for (size_t i = 0, misfit_count = 0; i < ITEM_COUNT(blocks->list, Block); i++) {
    const Block *block = ITEMS(blocks->list, Block) + i;
    if (!last || last->size + block->size > most) {
      last = buffer_push(context, scattered, sizeof *last);
      if (!last) return false;
      *last = (Scattered){.first_block = i, .first_misfit = misfit_count};
    }
    last->block_count++;
    if (has_misfits(buckets, block)) {
      for (size_t end = misfit_count + block->count; misfit_count < end; misfit_count++)
        misfits[misfit_count].scattered = ITEM_COUNT(*scattered, Scattered) - 1;
      continue;
    }
    last->size += block->size;
    last->count += block->count;
  }
  return true;
}

static bool claim_scattered(void *owner, void *slot) {
  Scatter *scatter = owner;
  if (scatter->next == scatter->end) return false;
  ((ScatterSlot *)slot)->scattered = scatter->next++;
  return true;
}

static void scatter_records(const Block *block, const uint16_t *bucket, uint8_t *to,
                            uint32_t *filled) {
  for (const uint8_t *record = block->bytes, *end = record + block->size; record < end; bucket++) {
    size_t size = record_size(record);
    uint8_t *target = to + filled[*bucket];
    filled[*bucket] += (uint32_t)size;
    __builtin_prefetch(target + CACHE_LINE, 1);
    copy_short(target, record, size);
    record += size;
  }
}

ALWAYS_INLINE void scatter_tuples(const Block *block, const uint16_t *restrict buckets,
                                  uint8_t *restrict to, uint32_t *restrict filled,
                                  size_t word_count) {
  const uint8_t *restrict tuples = block->bytes;
  size_t size = block->scheme->stored_size, tuple_count = block->count;
#pragma GCC unroll 4
  for (size_t i = 0; i < tuple_count; i++) {
    uint8_t *target = to + filled[buckets[i]];
    filled[buckets[i]] += (uint32_t)size;
    __builtin_prefetch(target + CACHE_LINE, 1);
    memcpy(target, tuples + i * size, word_count * sizeof(uint64_t));
  }
}

static void scatter_block(const Block *block, const uint16_t *buckets, uint8_t *to,
                          uint32_t *filled) {
  if (block->scheme)
    WITH_WORD_COUNT(block->scheme, scatter_tuples, block, buckets, to, filled);
  else
    scatter_records(block, buckets, to, filled);
}

static void classify_block(const Buckets *buckets, const Block *block, uint16_t *found,
                           uint32_t *sizes) {
  if (block->scheme)
    tuple_splitters_classify(&buckets->of_tuples, block->bytes, block->count, found, sizes);
  else
    splitters_classify(&buckets->of_records, block->bytes, block->count, found, sizes);
}

static void place_misfits(const Buckets *buckets, const Block *block, Misfit *misfit,
                          const uint8_t *to, const uint32_t *filled) {
  for (const Misfit *end = misfit + block->count; misfit < end; misfit++) {
    misfit->bucket = bucket_of_record(&buckets->of_records, misfit->record);
    misfit->place = to + filled[misfit->bucket];
  }
}

static bool scatter_claimed(void *owner, void *unit) {
  const Scatter *scatter = owner;
  Context *context = scatter->context;
  ScatterSlot *slot = unit;
  Scattered *scattered = slot->scattered;
  Block *first = scatter->blocks + scattered->first_block, *end = first + scattered->block_count;
  size_t bucket_count = count_buckets(scatter->buckets);
  if (!buffer_reserve(context, &slot->buckets, scattered->count * sizeof(uint16_t))) return false;
  uint8_t *to =
      segments_take(context, scatter->segments, scattered->size + room_for_buckets(bucket_count),
                    &scattered->segment);
  if (!to) return false;

  /* `filled[i]` is first the size of bucket i, then its end so far, and last the next one's start.
   */
  uint32_t *starts = (uint32_t *)(void *)to + (scattered->size + bucket_count * BUCKET_GAP + 3) / 4;
  uint32_t *filled = starts + 1, total = 0;
  memset(starts, 0, (bucket_count + 1) * sizeof *starts);
  uint16_t *buckets = ITEMS(slot->buckets, uint16_t);
  for (const Block *block = first; block < end; block++) {
    if (has_misfits(scatter->buckets, block)) continue;
    classify_block(scatter->buckets, block, buckets, filled);
    buckets += block->count;
  }
  for (size_t i = 0; i < bucket_count; i++) {
    uint32_t bucket_size = filled[i];
    filled[i] = total;
    total += bucket_size + BUCKET_GAP;
  }
  /* Another core may still have this segment in its cache. Taking the lines from it in order is
   * several times faster than taking them as short rows fall. */
  if (scattered->size < scattered->count * 2 * CACHE_LINE) memset(to, 0, scattered->size);
  buckets = ITEMS(slot->buckets, uint16_t);
  size_t misfit = scattered->first_misfit;
  for (Block *block = first; block < end; block++) {
    if (has_misfits(scatter->buckets, block)) {
      place_misfits(scatter->buckets, block, scatter->misfits + misfit, to, filled);
      misfit += block->count;
    } else {
      scatter_block(block, buckets, to, filled);
      buckets += block->count;
    }
    segment_release(context, scatter->segments, block->segment);
    block->segment = NULL;
  }
  for (size_t i = 0; i < bucket_count; i++) filled[i] += BUCKET_GAP;
  scattered->bytes = to;
  scattered->starts = starts;
  return true;
}

static void free_scatter_slot(void *scatter, void *slot) {
  buffer_free(((Scatter *)scatter)->context, &((ScatterSlot *)slot)->buckets);
}

bool scatter_blocks(Context *context, Segments *segments, const Buckets *buckets, Blocks *blocks,
                    Misfits *misfits, Buffer *scattered) {
  if (!plan_scatter(context, buckets, blocks, ITEMS(misfits->list, Misfit), scattered))
    return false;
  Scatter scatter = {context,
                     segments,
                     buckets,
                     ITEMS(blocks->list, Block),
                     ITEMS(misfits->list, Misfit),
                     .next = ITEMS(*scattered, Scattered)};
  scatter.end = scatter.next + ITEM_COUNT(*scattered, Scattered);
  return pipeline_run(context, &(PipelineSpec){.owner = &scatter,
                                               .slot_size = sizeof(ScatterSlot),
                                               .free_slot = free_scatter_slot,
                                               .claim = claim_scattered,
                                               .stages = {{.run = scatter_claimed}}});
}
