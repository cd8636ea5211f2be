/* The texts are sorted as records of their one term, so they get the order that rows would. */
#include "sort/interned_ranks.h"

#include "base/pipeline.h"
#include "record/tuple_storage.h"
#include "sort/task.h"

typedef struct {
  Context *context;
  const TupleScheme *scheme;
  const TupleField *field;
  Buffer ranks; /* uint32_t, by id */
  const Block *next, *end;
} Ranking;

typedef struct {
  const Block *first, *end;
} BlockStretch;

static bool add_text_records(const Ranking *ranking, size_t last_id, Records *records) {
  for (uint64_t id = 1; id <= last_id; id++) {
    uint8_t key[TERM_GROWTH * INTERNED_SIZE_MAX + NUMBER_KEY_ROOM];
    Cell text;
    find_interned(ranking->field->interned, &id, 1, &text);
    const uint8_t *end = term_encode_any(key, ranking->field->term, &text, &(bool){true});
    if (!records_add_plain(ranking->context, records, 0, text_cell(key, (size_t)(end - key)),
                           text_cell(&id, sizeof(uint32_t))))
      return false;
  }
  return true;
}

static void note_ranks(const SortTask *sorted, uint32_t *ranks) {
  const Entry *entries = ITEMS(sorted->entries, Entry);
  uint32_t rank = ranks[0] = 0;
  for (size_t i = 0; i < task_row_count(sorted); i++) {
    rank += i && compare_records(entries[i - 1].record, entries[i].record);
    ranks[load32(plain_payload(entries[i].record).bytes)] = rank;
  }
}

static bool rank_interned_texts(Ranking *ranking, size_t last_id) {
  Context *context = ranking->context;
  Records records = {0};
  SortTask task = {.shared = sizeof(uint64_t)};
  bool ranked =
      buffer_reserve(context, &ranking->ranks, (last_id + 1) * sizeof(uint32_t)) &&
      buffer_reserve(context, &records.bytes, 0) && add_text_records(ranking, last_id, &records) &&
      task_add_slice(context, &task, (Slice){records.bytes.bytes, buffer_end(&records.bytes)}) &&
      task_sort(context, &task);
  if (ranked) note_ranks(&task, ITEMS(ranking->ranks, uint32_t));
  task_free(context, &task);
  records_free(context, &records);
  return ranked;
}

static bool claim_blocks_to_rank(void *owner, void *slot) {
  Ranking *ranking = owner;
  const Block *first = ranking->next;
  for (size_t size = 0; size < chunk_size(ranking->context) && ranking->next < ranking->end;)
    size += ranking->next++->size;
  *(BlockStretch *)slot = (BlockStretch){first, ranking->next};
  return first < ranking->next;
}

/* A range has fewer than 25 bits, so it lies within the four bytes from the one that it starts in.
 */
static void fill_block_ranks(const Ranking *ranking, const Block *block) {
  const uint32_t *ranks = ITEMS(ranking->ranks, uint32_t);
  BitRange rank = ranking->field->ranges[RANGE_RANK], id = ranking->field->ranges[RANGE_ID];
  size_t size = ranking->scheme->stored_size, unused = unused_bytes(ranking->scheme);
  uint8_t *tuple = (uint8_t *)block->bytes;
  uint32_t id_mask = (uint32_t)bit_mask(id.count);
  for (size_t done = 0; done < block->count; done += TUPLE_STRIP) {
    uint32_t found[TUPLE_STRIP];
    size_t total = lesser(block->count - done, TUPLE_STRIP);
    for (size_t i = 0; i < total; i++)
      found[i] = ranks[load32(tuple + i * size + id.low / 8 - unused) >> id.low % 8 & id_mask];
    for (size_t i = 0; i < total; i++, tuple += size) {
      uint8_t *bytes = tuple + rank.low / 8 - unused;
      store32(bytes, load32(bytes) | found[i] << rank.low % 8);
    }
  }
}

static bool fill_claimed_ranks(void *ranking, void *slot) {
  const BlockStretch *stretch = slot;
  for (const Block *block = stretch->first; block < stretch->end; block++)
    if (block->scheme) fill_block_ranks(ranking, block);
  return true;
}

static bool rank_field(Context *context, Blocks *blocks, const TupleField *field, size_t last_id) {
  const Block *first = ITEMS(blocks->list, Block);
  Ranking ranking = {context, blocks->tally.widest_scheme, field, .next = first,
                     .end = first + ITEM_COUNT(blocks->list, Block)};
  PipelineSpec spec = {.owner = &ranking,
                       .slot_size = sizeof(BlockStretch),
                       .claim = claim_blocks_to_rank,
                       .stages = {{.run = fill_claimed_ranks}}};
  bool ranked = rank_interned_texts(&ranking, last_id) && pipeline_run(context, &spec);
  buffer_free(context, &ranking.ranks);
  return ranked;
}

bool rank_interned_terms(Context *context, Blocks *blocks) {
  const TupleScheme *scheme = blocks->tally.widest_scheme;
  for (size_t i = 0; scheme && i < scheme->field_count; i++) {
    const TupleField *field = &scheme->fields[i];
    if (field->kind != FIELD_INTERNED || !field->term) continue;
    /* Later ids, which other threads may have added by now, need not fit the field. */
    size_t last_id = lesser(settle_interned(field->interned), (uint64_t)field->most);
    if (!rank_field(context, blocks, field, last_id)) return false;
  }
  return true;
}
