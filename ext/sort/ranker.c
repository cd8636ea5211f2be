/* Numbers distinct texts, has the host rank them, and joins the ranks back to the rows.
 *
 * The texts "b", "A", "b", "a" get the ids 0, 1, 0, 2. Under NOCASE the host gives back 1, 2 (tied)
 * and 0, so the rows come out with the ranks 1, 0, 1, 0.
 *
 * The ranks are sorted by id, on disk if need be, so that the join holds one round's at a time. */
#include "sort/ranker.h"

#include "base/sizes.h"
#include "sort/sorter.h"
#include "value/collations.h"

typedef struct {
  Buffer ids, batches;
} HeldChunk;

struct Ranker {
  Context *context;
  bool hashes_keys;
  TextIds numbered;
  Buffer held;      /* a HeldChunk for each of the first chunks, whose own buffers it took */
  size_t held_size; /* bytes */
  Spool rows;       /* the later chunks, as pairs of blocks */

  /* While the host sorts one term: */
  size_t term_at, next_block, block_at;
  Buffer block;
  uint64_t rank;
  Buffer stand_in;
  Records ranked;
  Sorter *by_id; /* plain records: an id, and its stand-in */

  /* While rows come out: */
  size_t next_held;
  uint64_t offset; /* of the next block of `rows` */
  Buffer ids;
  SortTask task;
  size_t task_at, next_round;
  uint64_t round_start, next_id;
  Buffer round_stand_ins, round_offsets;
};

Ranker *ranker_new(Context *context, const Shape *shape) {
  Ranker *ranker = allocate_zeroed(context, sizeof *ranker);
  if (!ranker) return NULL;
  ranker->context = context;
  ranker->hashes_keys = partitions_by_hash(&shape->partitioning);
  if (text_ids_open(&ranker->numbered, context, shape)) return ranker;
  ranker_free(ranker);
  return NULL;
}

bool ranker_take(Ranker *ranker, RankerChunk *chunk, const Batch *batch) {
  return text_ids_look_up(&ranker->numbered, batch, &chunk->numbers) &&
         batch_pack(ranker->context, &chunk->batches, batch);
}

static bool spool_chunk(Ranker *ranker, Buffer *ids, Buffer *batches) {
  bool spooled = spool_append_block(ranker->context, &ranker->rows, ids->bytes, ids->size) &&
                 spool_append_block(ranker->context, &ranker->rows, batches->bytes, batches->size);
  ids->size = batches->size = 0;
  return spooled;
}

bool ranker_add(Ranker *ranker, RankerChunk *chunk) {
  Context *context = ranker->context;
  Buffer *ids = &chunk->numbers.ids, *batches = &chunk->batches;
  if (!text_ids_complete(&ranker->numbered, batches, &chunk->numbers)) return false;
  size_t held_size = ranker->held_size + sizeof(HeldChunk) + ids->capacity + batches->capacity;
  if (spool_size(&ranker->rows) || held_size > 2 * side_share(context))
    return spool_chunk(ranker, ids, batches);
  if (!buffer_append(context, &ranker->held, &(HeldChunk){*ids, *batches}, sizeof(HeldChunk)))
    return false;
  ranker->held_size = held_size;
  /* The next chunk is likely of the same size, and is spared growing to it. */
  size_t room = batches->size + batches->size / 16;
  *ids = *batches = (Buffer){0};
  return buffer_reserve(context, batches, room);
}

void ranker_chunk_free(Context *context, RankerChunk *chunk) {
  FREE_BUFFERS(context, &chunk->batches, &chunk->numbers.ids, &chunk->numbers.unknown,
               &chunk->stand_ins);
}

static bool next_text_to_rank(void *self, uint64_t *id, Cell *text) {
  Ranker *ranker = self;
  const Buffer *blocks = &ranker->numbered.terms[ranker->term_at].blocks;
  Cell cells[2];
  if (ranker->block_at == ranker->block.size) {
    if (ranker->next_block == ITEM_COUNT(*blocks, uint64_t)) return false;
    uint64_t offset = ITEMS(*blocks, uint64_t)[ranker->next_block++];
    if (!spool_read_block(ranker->context, &ranker->numbered.texts, &offset, &ranker->block))
      return false;
    ranker->block_at = 0;
  }
  const uint8_t *end = unpack_cells(ranker->block.bytes + ranker->block_at, cells, COUNT_OF(cells));
  ranker->block_at = (size_t)(end - ranker->block.bytes);
  *id = (uint64_t)cells[0].integer;
  *text = cells[1];
  return true;
}

/* Seven bits a byte, so that none needs escaping in a key. */
static bool start_rank(Ranker *ranker, const Cell *text) {
  uint8_t bytes[RANK_SIZE];
  for (size_t i = 0; i < RANK_SIZE; i++)
    bytes[i] = (uint8_t)(ranker->rank >> 7 * (RANK_SIZE - 1 - i) | 0x80);
  bool is_hashed = ranker->hashes_keys && ranker->numbered.terms[ranker->term_at].is_key;
  ranker->rank++;
  ranker->stand_in.size = 0;
  return buffer_append(ranker->context, &ranker->stand_in, bytes, sizeof bytes) &&
         buffer_append(ranker->context, &ranker->stand_in, text->bytes, is_hashed ? text->size : 0);
}

static bool accept_ranked_text(void *self, uint64_t id, const Cell *text, bool tied) {
  Ranker *ranker = self;
  Context *context = ranker->context;
  if (!tied && !start_rank(ranker, text)) return false;
  Cell stand_in = text_cell(ranker->stand_in.bytes, ranker->stand_in.size);
  if (!records_add_plain(context, &ranker->ranked, id, (Cell){0}, stand_in)) return false;
  if (ranker->ranked.bytes.size < chunk_size(context)) return true;
  return sorter_add(ranker->by_id, &ranker->ranked);
}

bool ranker_rank(Ranker *ranker) {
  Context *context = ranker->context;
  TextsToRank texts = {ranker, next_text_to_rank, accept_ranked_text};
  ranker->by_id = sorter_new(context, (Pruning){0});
  if (!ranker->by_id || !text_ids_end_round(&ranker->numbered)) return false;
  for (; ranker->numbered.next_id && ranker->term_at < ranker->numbered.term_count;
       ranker->term_at++) {
    ranker->next_block = ranker->block_at = ranker->block.size = ranker->rank = 0;
    const char *collation = ranker->numbered.terms[ranker->term_at].term->host_name;
    if (!context->host->collator->rank(context->host->self, collation, &texts)) return false;
  }
  count(context, COUNT_TEXTS_RANKED, ranker->numbered.next_id);
  spool_free(context, &ranker->numbered.texts);
  return sorter_add(ranker->by_id, &ranker->ranked) && sorter_make_room(ranker->by_id) &&
         sorter_rewind(ranker->by_id);
}

static const uint8_t *next_ranked_record(Ranker *ranker) {
  SortTask *task = &ranker->task;
  if (ranker->task_at == ITEM_COUNT(task->entries, Entry)) {
    if (!keep_going(ranker->context) || !sorter_claim(ranker->by_id, task) ||
        !task_sort(ranker->context, task)) {
      fail(ranker->context, "the host did not rank every text");
      return NULL;
    }
    ranker->task_at = 0;
  }
  return ITEMS(task->entries, Entry)[ranker->task_at++].record;
}

static bool load_next_round(Ranker *ranker) {
  uint64_t end = ITEMS(ranker->numbered.round_ends, uint64_t)[ranker->next_round++];
  ranker->round_stand_ins.size = ranker->round_offsets.size = 0;
  for (ranker->round_start = ranker->next_id; ranker->next_id < end; ranker->next_id++) {
    const uint8_t *record = next_ranked_record(ranker);
    uint32_t offset = (uint32_t)ranker->round_stand_ins.size;
    if (!record) return false;
    Cell stand_in = plain_payload(record);
    if (!buffer_append(ranker->context, &ranker->round_offsets, &offset, sizeof offset) ||
        !pack_cells(ranker->context, &ranker->round_stand_ins, &stand_in, 1))
      return false;
  }
  return true;
}

/* The offsets are looked up in a loop of their own, where the loads that miss the cache overlap. */
static bool pack_stand_ins(Ranker *ranker, uint32_t *ids, size_t id_count, Buffer *stand_ins) {
  enum { AHEAD = 16 };
  const uint8_t *all = ranker->round_stand_ins.bytes;
  uint32_t *offsets = ids;
  for (size_t i = 0; i < id_count; i++)
    if (ids[i] != NO_TEXT) offsets[i] = ITEMS(ranker->round_offsets, uint32_t)[ids[i]];
  stand_ins->size = 0;
  for (size_t i = 0; i < id_count; i++) {
    Cell cell = {.type = CELL_NULL};
    if (i + AHEAD < id_count && offsets[i + AHEAD] != NO_TEXT)
      __builtin_prefetch(all + offsets[i + AHEAD]);
    if (offsets[i] != NO_TEXT) unpack_cell(all + offsets[i], &cell);
    if (!pack_cells(ranker->context, stand_ins, &cell, 1)) return false;
  }
  return true;
}

/* False at the end, and on failure. */
static bool load_next_chunk(Ranker *ranker, Buffer *ids, Buffer *batches) {
  Context *context = ranker->context;
  if (ranker->next_held < ITEM_COUNT(ranker->held, HeldChunk)) {
    HeldChunk held = ITEMS(ranker->held, HeldChunk)[ranker->next_held++];
    FREE_BUFFERS(context, ids, batches);
    *ids = held.ids;
    *batches = held.batches;
    return true;
  }
  return ranker->offset < spool_size(&ranker->rows) &&
         spool_read_block(context, &ranker->rows, &ranker->offset, ids) &&
         spool_read_block(context, &ranker->rows, &ranker->offset, batches);
}

bool ranker_next(Ranker *ranker, RankerChunk *chunk) {
  Buffer *ids = &ranker->ids;
  if (!load_next_chunk(ranker, ids, &chunk->batches)) return false;
  while (!ranker->next_round || load64(ids->bytes) > ranker->round_start)
    if (!load_next_round(ranker)) return false;
  return pack_stand_ins(ranker, ITEMS(*ids, uint32_t) + 2, ITEM_COUNT(*ids, uint32_t) - 2,
                        &chunk->stand_ins);
}

bool ranker_unpack(const Ranker *ranker, BatchBuilder *builder, const uint8_t **batches,
                   const uint8_t **stand_ins, Batch *batch) {
  if (!batch_unpack(ranker->context, builder, batches, ranker->numbered.term_count, batch))
    return false;
  for (size_t i = 0; i < ranker->numbered.term_count; i++) {
    const Cell *cells = batch->columns[ranker->numbered.terms[i].term->column].cells;
    Cell *ranks = builder_cells(builder, batch->column_count - ranker->numbered.term_count + i);
    *stand_ins = unpack_cells(*stand_ins, ranks, batch->row_count);
    for (size_t row = 0; row < batch->row_count; row++)
      if (!sorts_as_text(&cells[row])) ranks[row] = cells[row];
  }
  return true;
}

void ranker_free(Ranker *ranker) {
  if (!ranker) return;
  Context *context = ranker->context;
  for (size_t i = ranker->next_held; i < ITEM_COUNT(ranker->held, HeldChunk); i++)
    FREE_BUFFERS(context, &ITEMS(ranker->held, HeldChunk)[i].ids,
                 &ITEMS(ranker->held, HeldChunk)[i].batches);
  text_ids_close(&ranker->numbered);
  FREE_BUFFERS(context, &ranker->held, &ranker->ids, &ranker->block, &ranker->stand_in,
               &ranker->round_stand_ins, &ranker->round_offsets);
  spool_free(context, &ranker->rows);
  records_free(context, &ranker->ranked);
  task_free(context, &ranker->task);
  sorter_free(ranker->by_id);
  release(context, ranker);
}
