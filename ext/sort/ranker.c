/* Numbers distinct texts, has the host rank them, and joins the ranks back to the rows.
 *
 * A dictionary that outgrows its memory is written out and starts again with new ids: each such
 * stretch of the input is an era. The ranks are sorted by id, on disk if need be, so that the join
 * holds one era's at a time. */
#include "sort/ranker.h"

#include "base/dictionary.h"
#include "base/packed.h"
#include "base/spool.h"
#include "sort/sorter.h"

/* What precedes a block's ids and its rows in the spool. */
typedef struct {
  uint64_t row_count, first_id; /* of its era */
} BlockHead;

/* The texts of one term. */
typedef struct {
  const Term *term;
  bool hashed;
  Dictionary dictionary;
  Buffer ids; /* uint32_t: from the dictionary's to the era's, which all terms share */
} RankedTerm;

struct Ranker {
  Context *context;
  size_t width;
  Spool rows;  /* blocks: a BlockHead, then an id for each text, then the packed rows */
  Spool texts; /* blocks: for each text its term, its id and itself, packed */
  uint64_t era_start, next_id;
  Buffer era_ends; /* uint64_t: ids */
  Buffer cells, ids, block;
  uint64_t offset; /* of the next block to read */

  /* While the host sorts one term: */
  size_t ranking, block_at;
  uint64_t rank;
  Buffer stand_in;
  Records placed;
  Sorter *by_id; /* records: an id as the sort key, and its packed stand-in */

  /* While rows come out: */
  SortTask task;
  size_t task_at, next_era;
  Buffer era_stand_ins, era_offsets;

  size_t term_count;
  RankedTerm terms[];
};

Ranker *ranker_new(Context *context, const Shape *shape, size_t width) {
  Ranker *ranker =
      allocate_zeroed(context, sizeof *ranker + shape_term_count(shape) * sizeof(RankedTerm));
  if (!ranker) return NULL;
  ranker->context = context;
  ranker->width = width;
  ranker->rows.allowance = 2 * side_share(context);
  ranker->texts.allowance = side_share(context) / 2;
  for (size_t i = 0; i < shape_term_count(shape); i++)
    if (shape_term(shape, i)->collation == COLLATE_HOST)
      ranker->terms[ranker->term_count++] =
          (RankedTerm){.term = shape_term(shape, i),
                       .hashed = i < shape->key_count && shape->partitioning.parts > 1};
  if (buffer_reserve(context, &ranker->cells, width * sizeof(Cell))) return ranker;
  ranker_free(ranker);
  return NULL;
}

static bool flush_texts(Ranker *ranker) {
  size_t size = ranker->block.size;
  ranker->block.size = 0;
  return !size || (keep_going(ranker->context) &&
                   spool_append_block(ranker->context, &ranker->texts, ranker->block.bytes, size));
}

static bool end_era(Ranker *ranker) {
  Context *context = ranker->context;
  for (size_t i = 0; i < ranker->term_count; i++) {
    RankedTerm *term = &ranker->terms[i];
    for (uint32_t id = 0; id < dictionary_count(&term->dictionary); id++) {
      uint64_t job_id = ranker->era_start + ITEMS(term->ids, uint32_t)[id];
      Cell text[] = {{.integer = (int64_t)i, .type = CELL_INTEGER},
                     {.integer = (int64_t)job_id, .type = CELL_INTEGER},
                     dictionary_text(&term->dictionary, id)};
      if (!pack_cells(context, &ranker->block, text, COUNT_OF(text))) return false;
      if (ranker->block.size >= chunk_size(context) && !flush_texts(ranker)) return false;
    }
    dictionary_free(context, &term->dictionary);
    buffer_free(context, &term->ids);
  }
  ranker->era_start = ranker->next_id;
  return flush_texts(ranker) &&
         buffer_append(context, &ranker->era_ends, &ranker->next_id, sizeof(uint64_t));
}

static bool number_text(Ranker *ranker, RankedTerm *term, const Cell *text) {
  Context *context = ranker->context;
  uint32_t id, fresh = (uint32_t)(ranker->next_id - ranker->era_start);
  if (!dictionary_add(context, &term->dictionary, text->bytes, text->size, &id)) return false;
  if (id == ITEM_COUNT(term->ids, uint32_t)) {
    if (!buffer_append(context, &term->ids, &fresh, sizeof fresh)) return false;
    ranker->next_id++;
  }
  return buffer_append(context, &ranker->ids, ITEMS(term->ids, uint32_t) + id, sizeof id);
}

bool ranker_add(Ranker *ranker, const Buffer *rows, size_t row_count) {
  Context *context = ranker->context;
  Cell *cells = ITEMS(ranker->cells, Cell);
  BlockHead head = {row_count, ranker->era_start};
  if (!row_count) return true;
  ranker->ids.size = 0;
  if (!buffer_append(context, &ranker->ids, &head, sizeof head)) return false;
  const uint8_t *at = rows->bytes;
  for (size_t row = 0; row < row_count; row++) {
    at = unpack_cells(at, cells, ranker->width);
    for (RankedTerm *term = ranker->terms; term < ranker->terms + ranker->term_count; term++) {
      const Cell *cell = &cells[term->term->column];
      if (cell->type == CELL_TEXT && !number_text(ranker, term, cell)) return false;
    }
  }
  size_t footprint = 0;
  for (size_t i = 0; i < ranker->term_count; i++)
    footprint += dictionary_footprint(&ranker->terms[i].dictionary);
  return spool_append_block(context, &ranker->rows, ranker->ids.bytes, ranker->ids.size) &&
         spool_append_block(context, &ranker->rows, rows->bytes, rows->size) &&
         (footprint <= lesser(2 * side_share(context), UINT32_MAX) || end_era(ranker));
}

static bool next_text_to_rank(void *self, uint64_t *id, Cell *text) {
  Ranker *ranker = self;
  Cell cells[3];
  do {
    if (ranker->block_at == ranker->block.size) {
      if (ranker->offset == spool_size(&ranker->texts) ||
          !spool_read_block(ranker->context, &ranker->texts, &ranker->offset, &ranker->block))
        return false;
      ranker->block_at = 0;
    }
    const uint8_t *end =
        unpack_cells(ranker->block.bytes + ranker->block_at, cells, COUNT_OF(cells));
    ranker->block_at = (size_t)(end - ranker->block.bytes);
  } while ((size_t)cells[0].integer != ranker->ranking);
  *id = (uint64_t)cells[1].integer;
  *text = cells[2];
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
                       ranker->terms[ranker->ranking].hashed ? text->size : 0);
}

static bool place_ranked_text(void *self, uint64_t id, const Cell *text, bool tied) {
  Ranker *ranker = self;
  Context *context = ranker->context;
  Buffer *bytes = &ranker->placed.bytes;
  if (!tied && !start_rank(ranker, text)) return false;
  Cell stand_in = text_cell(ranker->stand_in.bytes, ranker->stand_in.size);
  if (!buffer_reserve(context, bytes,
                      RECORD_LONG_HEADER + sizeof id + PACKED_OVERHEAD + stand_in.size))
    return false;
  uint8_t *record = buffer_end(bytes), *body = record + RECORD_HEADER;
  store_big64(body, id);
  size_t size = (size_t)(pack_cell(body + sizeof id, &stand_in) - body);
  RecordHeader header = {.sort_size = sizeof id, .body_size = size};
  return records_extend(context, &ranker->placed, record_seal(record, header)) &&
         (bytes->size < chunk_size(context) || sorter_add(ranker->by_id, &ranker->placed));
}

bool ranker_rank(Ranker *ranker) {
  Context *context = ranker->context;
  TextsToRank texts = {ranker, next_text_to_rank, place_ranked_text};
  if (!end_era(ranker) || !(ranker->by_id = sorter_new(context, (Pruning){0}))) return false;
  for (; ranker->next_id && ranker->ranking < ranker->term_count; ranker->ranking++) {
    ranker->offset = ranker->block_at = ranker->block.size = ranker->rank = 0;
    const char *collation = ranker->terms[ranker->ranking].term->host_name;
    if (!context->host->rank(context->host->self, context, collation, &texts)) return false;
  }
  count(context, COUNT_TEXTS_RANKED, ranker->next_id);
  spool_free(context, &ranker->texts);
  ranker->offset = ranker->era_start = ranker->next_id = 0;
  return sorter_add(ranker->by_id, &ranker->placed) && sorter_make_room(ranker->by_id) &&
         sorter_rewind(ranker->by_id);
}

static const uint8_t *next_placed_record(Ranker *ranker) {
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

static bool load_next_era(Ranker *ranker) {
  uint64_t end = ITEMS(ranker->era_ends, uint64_t)[ranker->next_era++];
  ranker->era_stand_ins.size = ranker->era_offsets.size = 0;
  for (ranker->era_start = ranker->next_id; ranker->next_id < end; ranker->next_id++) {
    const uint8_t *record = next_placed_record(ranker);
    Cell stand_in;
    if (!record) return false;
    unpack_cell(record_body(record) + record_sort_size(record), &stand_in);
    if (!buffer_append(ranker->context, &ranker->era_offsets, &ranker->era_stand_ins.size,
                       sizeof(size_t)) ||
        !pack_cells(ranker->context, &ranker->era_stand_ins, &stand_in, 1))
      return false;
  }
  return true;
}

bool ranker_next(Ranker *ranker, Buffer *rows, Buffer *stand_ins, size_t *row_count) {
  Context *context = ranker->context;
  if (ranker->offset == spool_size(&ranker->rows) ||
      !spool_read_block(context, &ranker->rows, &ranker->offset, &ranker->ids) ||
      !spool_read_block(context, &ranker->rows, &ranker->offset, rows))
    return false;
  const BlockHead *head = ITEMS(ranker->ids, BlockHead);
  while (!ranker->next_era || head->first_id > ranker->era_start)
    if (!load_next_era(ranker)) return false;

  const uint32_t *id = (const uint32_t *)(head + 1);
  const uint8_t *at = rows->bytes;
  Cell *cells = ITEMS(ranker->cells, Cell);
  stand_ins->size = 0;
  *row_count = head->row_count;
  for (size_t row = 0; row < head->row_count; row++) {
    at = unpack_cells(at, cells, ranker->width);
    for (size_t i = 0; i < ranker->term_count; i++) {
      Cell cell = cells[ranker->terms[i].term->column];
      if (cell.type == CELL_TEXT)
        unpack_cell(ranker->era_stand_ins.bytes + ITEMS(ranker->era_offsets, size_t)[*id++], &cell);
      if (!pack_cells(context, stand_ins, &cell, 1)) return false;
    }
  }
  return true;
}

void ranker_free(Ranker *ranker) {
  if (!ranker) return;
  Context *context = ranker->context;
  for (size_t i = 0; i < ranker->term_count; i++) {
    dictionary_free(context, &ranker->terms[i].dictionary);
    buffer_free(context, &ranker->terms[i].ids);
  }
  Buffer *buffers[] = {&ranker->era_ends,   &ranker->cells,    &ranker->ids,
                       &ranker->block,      &ranker->stand_in, &ranker->era_stand_ins,
                       &ranker->era_offsets};
  for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(context, buffers[i]);
  spool_free(context, &ranker->rows);
  spool_free(context, &ranker->texts);
  records_free(context, &ranker->placed);
  task_free(context, &ranker->task);
  sorter_free(ranker->by_id);
  release(context, ranker);
}
