/* Numbers distinct texts, has the host rank them, and joins the ranks back to the rows.
 *
 * The texts "b", "A", "b", "a" get the ids 0, 1, 0, 2. Under NOCASE the host gives back 1, 2 (tied)
 * and 0, so the rows come out with the ranks 1, 0, 1, 0.
 *
 * A dictionary that outgrows its memory is written out and starts again with new ids: each such
 * stretch of the input is a round. The ranks are sorted by id, on disk if need be, so that the join
 * holds one round's at a time. */
#include "sort/ranker.h"

#include "base/spool.h"
#include "sort/sorter.h"
#include "value/collations.h"
#include "value/dictionary.h"

#define NO_TEXT UINT32_MAX /* in place of an id, for a cell that stands for itself */

/* The texts of one term. */
typedef struct {
  const Term *term;
  bool hashed;
  Dictionary dictionary;
  Buffer ids;    /* uint32_t: from the dictionary's to the round's, which all terms share */
  Buffer blocks; /* uint64_t: where its blocks of texts are */
} RankedTerm;

struct Ranker {
  Context *context;
  Spool rows;  /* pairs of blocks: a round's first id and then an id for each cell; the batches */
  Spool texts; /* blocks of one term: each text after its id, packed */
  uint64_t round_start, next_id;
  Buffer round_ends; /* uint64_t: ids */
  BatchBuilder builder;
  Buffer ids, block;
  uint64_t offset; /* of the next block to read */

  /* While the host sorts one term: */
  size_t term_at, next_block, block_at;
  uint64_t rank;
  Buffer stand_in;
  Records ranked;
  Sorter *by_id; /* plain records: an id, and its stand-in */

  /* While rows come out: */
  SortTask task;
  size_t task_at, next_round;
  Buffer round_stand_ins, round_offsets;

  size_t term_count;
  RankedTerm terms[];
};

Ranker *ranker_new(Context *context, const Shape *shape) {
  Ranker *ranker =
      allocate_zeroed(context, sizeof *ranker + shape_term_count(shape) * sizeof(RankedTerm));
  if (!ranker) return NULL;
  ranker->context = context;
  ranker->rows.allowance = 2 * side_share(context);
  ranker->texts.allowance = side_share(context) / 2;
  for (size_t i = 0; i < shape_term_count(shape); i++)
    if (shape_term(shape, i)->collation == COLLATE_HOST)
      ranker->terms[ranker->term_count++] =
          (RankedTerm){.term = shape_term(shape, i),
                       .hashed = i < shape->key_count && partitions_by_hash(&shape->partitioning)};
  return ranker;
}

static bool flush_texts(Ranker *ranker, RankedTerm *term) {
  uint64_t offset = spool_size(&ranker->texts), size = ranker->block.size;
  ranker->block.size = 0;
  return keep_going(ranker->context) &&
         buffer_append(ranker->context, &term->blocks, &offset, sizeof offset) &&
         spool_append_block(ranker->context, &ranker->texts, ranker->block.bytes, size);
}

static bool write_texts(Ranker *ranker, RankedTerm *term) {
  Context *context = ranker->context;
  for (size_t id = 0, cursor = 0, total = dictionary_count(&term->dictionary); id < total; id++) {
    uint64_t job_id = ranker->round_start + ITEMS(term->ids, uint32_t)[id];
    Cell text[] = {{.integer = (int64_t)job_id, .type = CELL_INTEGER},
                   dictionary_next(&term->dictionary, &cursor)};
    if (!pack_cells(context, &ranker->block, text, COUNT_OF(text))) return false;
    if ((ranker->block.size >= chunk_size(context) || id + 1 == total) &&
        !flush_texts(ranker, term))
      return false;
  }
  dictionary_free(context, &term->dictionary);
  buffer_free(context, &term->ids);
  return true;
}

static bool end_round(Ranker *ranker) {
  for (size_t i = 0; i < ranker->term_count; i++)
    if (!write_texts(ranker, &ranker->terms[i])) return false;
  ranker->round_start = ranker->next_id;
  return buffer_append(ranker->context, &ranker->round_ends, &ranker->next_id, sizeof(uint64_t));
}

/* Gives the texts that are new in the term's dictionary the round's next ids. */
static bool share_ids(Ranker *ranker, RankedTerm *term) {
  while (ITEM_COUNT(term->ids, uint32_t) < dictionary_count(&term->dictionary)) {
    uint32_t fresh = (uint32_t)(ranker->next_id++ - ranker->round_start);
    if (!buffer_append(ranker->context, &term->ids, &fresh, sizeof fresh)) return false;
  }
  return true;
}

/* Appends an id for each of the cells, DICTIONARY_BLOCK at most. */
static bool number_texts(Ranker *ranker, RankedTerm *term, const Cell *cells, size_t cell_count) {
  Cell texts[DICTIONARY_BLOCK];
  uint32_t text_ids[DICTIONARY_BLOCK];
  size_t text_count = 0;
  for (size_t i = 0; i < cell_count; i++)
    if (sorts_as_text(&cells[i])) texts[text_count++] = cells[i];
  if (!dictionary_add_block(ranker->context, &term->dictionary, texts, text_count, text_ids))
    return false;
  uint32_t *ids = buffer_push(ranker->context, &ranker->ids, cell_count * sizeof *ids);
  if (!ids || !share_ids(ranker, term)) return false;
  for (size_t i = 0, text = 0; i < cell_count; i++)
    ids[i] = sorts_as_text(&cells[i]) ? ITEMS(term->ids, uint32_t)[text_ids[text++]] : NO_TEXT;
  return true;
}

static bool number_batch(Ranker *ranker, const Batch *batch) {
  for (RankedTerm *term = ranker->terms; term < ranker->terms + ranker->term_count; term++) {
    const Cell *cells = batch->columns[term->term->column].cells;
    for (size_t row = 0; row < batch->row_count; row += DICTIONARY_BLOCK)
      if (!number_texts(ranker, term, cells + row,
                        lesser(batch->row_count - row, DICTIONARY_BLOCK)))
        return false;
  }
  return true;
}

bool ranker_add(Ranker *ranker, const Buffer *batches) {
  Context *context = ranker->context;
  ranker->ids.size = 0;
  if (!buffer_append(context, &ranker->ids, &ranker->round_start, sizeof(uint64_t))) return false;
  for (const uint8_t *at = batches->bytes; at < buffer_end(batches);) {
    Batch batch;
    if (!batch_unpack(context, &ranker->builder, &at, 0, &batch)) return false;
    if (!number_batch(ranker, &batch)) return false;
  }
  if (!spool_append_block(context, &ranker->rows, ranker->ids.bytes, ranker->ids.size) ||
      !spool_append_block(context, &ranker->rows, batches->bytes, batches->size))
    return false;
  size_t footprint = 0;
  for (size_t i = 0; i < ranker->term_count; i++)
    footprint += dictionary_footprint(&ranker->terms[i].dictionary);
  if (footprint <= lesser(2 * side_share(context), UINT32_MAX)) return true;
  return end_round(ranker);
}

static bool next_text_to_rank(void *self, uint64_t *id, Cell *text) {
  Ranker *ranker = self;
  const Buffer *blocks = &ranker->terms[ranker->term_at].blocks;
  Cell cells[2];
  if (ranker->block_at == ranker->block.size) {
    if (ranker->next_block == ITEM_COUNT(*blocks, uint64_t)) return false;
    uint64_t offset = ITEMS(*blocks, uint64_t)[ranker->next_block++];
    if (!spool_read_block(ranker->context, &ranker->texts, &offset, &ranker->block)) return false;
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
  ranker->rank++;
  ranker->stand_in.size = 0;
  return buffer_append(ranker->context, &ranker->stand_in, bytes, sizeof bytes) &&
         buffer_append(ranker->context, &ranker->stand_in, text->bytes,
                       ranker->terms[ranker->term_at].hashed ? text->size : 0);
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
  if (!ranker->by_id || !end_round(ranker)) return false;
  for (; ranker->next_id && ranker->term_at < ranker->term_count; ranker->term_at++) {
    ranker->next_block = ranker->block_at = ranker->block.size = ranker->rank = 0;
    const char *collation = ranker->terms[ranker->term_at].term->host_name;
    if (!context->host->collator->rank(context->host->self, collation, &texts)) return false;
  }
  count(context, COUNT_TEXTS_RANKED, ranker->next_id);
  spool_free(context, &ranker->texts);
  ranker->round_start = ranker->next_id = 0;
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
  uint64_t end = ITEMS(ranker->round_ends, uint64_t)[ranker->next_round++];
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

bool ranker_next(Ranker *ranker, Buffer *batches, Buffer *stand_ins) {
  Context *context = ranker->context;
  Buffer *ids = &ranker->ids;
  if (ranker->offset == spool_size(&ranker->rows)) return false;
  if (!spool_read_block(context, &ranker->rows, &ranker->offset, ids) ||
      !spool_read_block(context, &ranker->rows, &ranker->offset, batches))
    return false;
  while (!ranker->next_round || load64(ids->bytes) > ranker->round_start)
    if (!load_next_round(ranker)) return false;
  return pack_stand_ins(ranker, ITEMS(*ids, uint32_t) + 2, ITEM_COUNT(*ids, uint32_t) - 2,
                        stand_ins);
}

bool ranker_unpack(const Ranker *ranker, BatchBuilder *builder, const uint8_t **batches,
                   const uint8_t **stand_ins, Batch *batch) {
  if (!batch_unpack(ranker->context, builder, batches, ranker->term_count, batch)) return false;
  for (size_t i = 0; i < ranker->term_count; i++) {
    const Cell *cells = batch->columns[ranker->terms[i].term->column].cells;
    Cell *ranks = builder_cells(builder, batch->column_count - ranker->term_count + i);
    *stand_ins = unpack_cells(*stand_ins, ranks, batch->row_count);
    for (size_t row = 0; row < batch->row_count; row++)
      if (!sorts_as_text(&cells[row])) ranks[row] = cells[row];
  }
  return true;
}

void ranker_free(Ranker *ranker) {
  if (!ranker) return;
  Context *context = ranker->context;
  for (size_t i = 0; i < ranker->term_count; i++) {
    dictionary_free(context, &ranker->terms[i].dictionary);
    buffer_free(context, &ranker->terms[i].ids);
    buffer_free(context, &ranker->terms[i].blocks);
  }
  FREE_BUFFERS(context, &ranker->round_ends, &ranker->builder.memory, &ranker->ids, &ranker->block,
               &ranker->stand_in, &ranker->round_stand_ins, &ranker->round_offsets);
  spool_free(context, &ranker->rows);
  spool_free(context, &ranker->texts);
  records_free(context, &ranker->ranked);
  task_free(context, &ranker->task);
  sorter_free(ranker->by_id);
  release(context, ranker);
}
