/* Copies rows into segments, and keeps count of them. */
#include "sort/blocks.h"

#include "record/tuple_storage.h"

static const TupleScheme *wider_scheme(const TupleScheme *a, const TupleScheme *b) {
  return !a || (b && b->generation > a->generation) ? b : a;
}

Tally tally_sum(const Tally *a, const Tally *b) {
  return (Tally){.record_count = a->record_count + b->record_count,
                 .record_bytes = a->record_bytes + b->record_bytes,
                 .record_blocks = a->record_blocks + b->record_blocks,
                 .tuple_count = a->tuple_count + b->tuple_count,
                 .tuple_bytes = a->tuple_bytes + b->tuple_bytes,
                 .expanded_bytes = a->expanded_bytes + b->expanded_bytes,
                 .footprint = a->footprint + b->footprint,
                 .widest_record = greater(a->widest_record, b->widest_record),
                 .widest_scheme = wider_scheme(a->widest_scheme, b->widest_scheme)};
}

static uint64_t tuples_as_records(const Tally *tally) {
  return tally->widest_scheme ? tally->tuple_count * tally->widest_scheme->record_size : 0;
}

uint64_t tally_weight(const Tally *tally) {
  return tally->record_bytes + tuples_as_records(tally) + tally_rows(tally) * ENTRY_WEIGHT;
}

/* Buckets are chosen from the tuples alone, so all the records might fall in one. */
const TupleScheme *tally_scheme(const Context *context, const Tally *tally) {
  bool are_few = tally->record_blocks <= 16 + tally->tuple_count / 8192 &&
                 tally->record_bytes + tally->record_count * ENTRY_WEIGHT <= task_size(context);
  return are_few ? tally->widest_scheme : NULL;
}

uint64_t tally_growth(const Context *context, const Tally *tally) {
  const TupleScheme *scheme = tally_scheme(context, tally);
  uint64_t size = scheme ? tally->tuple_count * scheme->stored_size : tally->expanded_bytes;
  return size > tally->tuple_bytes ? size - tally->tuple_bytes : 0;
}

bool blocks_take_one(Context *context, Blocks *to, Block *block) {
  if (!buffer_append(context, &to->list, block, sizeof *block)) return false;
  Tally *tally = &to->tally;
  *(block->scheme ? &tally->tuple_count : &tally->record_count) += block->count;
  *(block->scheme ? &tally->tuple_bytes : &tally->record_bytes) += block->size;
  tally->expanded_bytes += block->expanded_size;
  tally->record_blocks += !block->scheme;
  tally->footprint += block->size + SLACK + sizeof *block;
  tally->widest_scheme = wider_scheme(tally->widest_scheme, block->scheme);
  block->segment = NULL;
  return true;
}

/* Returns the room for its rows. */
static uint8_t *add_block(Context *context, Segments *segments, Blocks *blocks, Block block) {
  uint8_t *room = segments_share(context, segments, block.size, &block.segment);
  if (!room) return NULL;
  block.bytes = room;
  if (blocks_take_one(context, blocks, &block)) return room;
  segment_release(context, NULL, block.segment);
  return NULL;
}

bool blocks_add_records(Context *context, Segments *segments, Blocks *blocks,
                        const Records *records) {
  if (!records->count) return true;
  Block block = {.size = records->bytes.size, .count = records->count};
  uint8_t *copy = add_block(context, segments, blocks, block);
  if (!copy) return false;
  memcpy(copy, records->bytes.bytes, block.size);
  for (size_t i = 0; i < ITEM_COUNT(records->marks, size_t); i++) {
    const uint8_t *record = copy + ITEMS(records->marks, size_t)[i];
    blocks->tally.widest_record = greater(blocks->tally.widest_record, record_size(record));
    if (!buffer_append(context, &blocks->sample, &record, sizeof record)) return false;
  }
  return true;
}

bool blocks_add_tuples(Context *context, Segments *segments, Blocks *blocks,
                       const TupleScheme *scheme, const Buffer *tuples, size_t expanded_size) {
  if (!tuples->size) return true;
  size_t tuple_count = tuples->size / tuple_size(scheme);
  Block block = {.size = tuple_count * scheme->stored_size,
                 .count = tuple_count,
                 .expanded_size = lesser(expanded_size, tuple_count * scheme->record_size),
                 .scheme = scheme};
  uint8_t *stored = add_block(context, segments, blocks, block);
  if (stored) store_tuples(scheme, stored, ITEMS(*tuples, uint64_t), tuple_count);
  return stored != NULL;
}

bool blocks_take_all(Context *context, Blocks *to, Blocks *from) {
  if (!to->list.bytes && !to->sample.bytes) {
    *to = *from;
    *from = (Blocks){0};
    return true;
  }
  if (from->sample.size &&
      !buffer_append(context, &to->sample, from->sample.bytes, from->sample.size))
    return false;
  /* This is done in order, and every step of growth faults in fresh pages. */
  if (!buffer_reserve_amply(context, &to->list, from->list.size)) return false;
  if (!buffer_append(context, &to->list, from->list.bytes, from->list.size)) return false;
  to->tally = tally_sum(&to->tally, &from->tally);
  from->list.size = from->sample.size = 0;
  from->tally = (Tally){0};
  return true;
}

void blocks_free(Context *context, Blocks *blocks) {
  for (size_t i = 0; !context->forked && i < ITEM_COUNT(blocks->list, Block); i++)
    segment_release(context, NULL, ITEMS(blocks->list, Block)[i].segment);
  FREE_BUFFERS(context, &blocks->list, &blocks->sample);
  *blocks = (Blocks){0};
}
