/* Two more sorts: the rows' places by group and value, and then the repeats' places alone. */
#include "reduce/duplicates.h"

#include "base/pipeline.h"

bool duplicates_need_sorting(const Context *context, const Codec *codec, const Listing *listing,
                             const Sorter *sorter) {
  if (listing->distinct != DISTINCT_ALL || repeats_always_tie(codec->shape)) return false;
  uint64_t rows = greater(sorter_record_count(sorter), 1), weight = sorter_weight(sorter);
  return lesser(listing->limit, rows) * (weight / rows) > side_share(context) / 2;
}

/* Reads one sorter in order, and writes what `visit` makes of each task to another. */
typedef struct DuplicatePass {
  Context *context;
  Sorter *from, *to;
  bool (*visit)(struct DuplicatePass *pass, GroupedTask *grouped);
  Selector selector;
  uint64_t group;
  Records records;
  Buffer kept; /* from one task to the next */
  Spool *duplicates;
} DuplicatePass;

static bool claim_duplicate_task(void *pass, void *slot) {
  return sorter_claim(((DuplicatePass *)pass)->from, &((GroupedTask *)slot)->task);
}

static bool sort_duplicate_task(void *pass, void *slot) {
  Context *context = ((DuplicatePass *)pass)->context;
  return task_sort(context, &((GroupedTask *)slot)->task) && find_groups(context, slot);
}

static void free_duplicate_task(void *pass, void *slot) {
  grouped_task_free(((DuplicatePass *)pass)->context, slot);
}

static bool run_duplicate_pass(DuplicatePass *pass) {
  if (!sorter_make_room(pass->from) || !sorter_rewind(pass->from)) return false;
  Pipeline *pipeline =
      pipeline_new(pass->context, &(PipelineSpec){.owner = pass,
                                                  .slot_size = sizeof(GroupedTask),
                                                  .free_slot = free_duplicate_task,
                                                  .claim = claim_duplicate_task,
                                                  .stages = {{.run = sort_duplicate_task}}});
  for (GroupedTask *grouped; pipeline && (grouped = pipeline_next(pipeline));)
    if (!pass->visit(pass, grouped) || (pass->to && !sorter_add(pass->to, &pass->records))) break;
  pipeline_free(pipeline);
  return !failed(pass->context);
}

/* A record whose key is `number` and `bytes`, and whose payload is `place`. */
static bool add_numbered(DuplicatePass *pass, uint64_t number, const Buffer *bytes,
                         uint64_t place) {
  size_t key_size = sizeof number + (bytes ? bytes->size : 0);
  if (!buffer_reserve(pass->context, &pass->records.bytes,
                      RECORD_LONG_HEADER + key_size + sizeof place))
    return false;
  uint8_t *record = buffer_end(&pass->records.bytes), *body = record + RECORD_HEADER;
  store_big64(body, number);
  if (bytes) memcpy(body + sizeof number, bytes->bytes, bytes->size);
  store64(body + key_size, place);
  RecordHeader header = {.key_size = key_size,
                         .sort_size = key_size,
                         .body_size = key_size + (bytes ? sizeof place : 0)};
  return records_extend(pass->context, &pass->records, record_seal(record, header));
}

static bool note_values(DuplicatePass *pass, GroupedTask *grouped) {
  Selector *selector = &pass->selector;
  uint64_t rows_before = selector->rows_before;
  if (!select_pieces(selector, grouped)) return false;
  for (size_t i = 0; i < ITEM_COUNT(grouped->pieces, Piece); i++) {
    const Piece *piece = ITEMS(grouped->pieces, Piece) + i;
    pass->group += piece->opens;
    for (size_t row = piece->first; row < piece->first + piece->count; row++)
      if (!identify_value(&selector->repeats, ITEMS(grouped->task.entries, Entry)[row].record) ||
          !add_numbered(pass, pass->group, &selector->repeats.identity, rows_before + row))
        return false;
  }
  return true;
}

/* The sort is stable, so all but the first of equal values came later. */
static bool note_repeats(DuplicatePass *pass, GroupedTask *grouped) {
  const uint8_t *previous = pass->kept.size ? pass->kept.bytes : NULL;
  for (size_t i = 0; i < ITEM_COUNT(grouped->task.entries, Entry); i++) {
    const uint8_t *record = ITEMS(grouped->task.entries, Entry)[i].record;
    if (previous && records_share_key(record, previous) &&
        !add_numbered(pass, load64(record_body(record) + record_sort_size(record)), NULL, 0))
      return false;
    previous = record;
  }
  return !previous || keep_record(pass->context, &pass->kept, previous);
}

static bool write_repeats(DuplicatePass *pass, GroupedTask *grouped) {
  size_t total = ITEM_COUNT(grouped->task.entries, Entry);
  pass->kept.size = 0;
  uint64_t *places = buffer_push(pass->context, &pass->kept, total * sizeof *places);
  for (size_t i = 0; places && i < total; i++)
    places[i] = load_big64(record_body(ITEMS(grouped->task.entries, Entry)[i].record));
  return places && spool_append_block(pass->context, pass->duplicates, places, pass->kept.size);
}

bool find_duplicates(Context *context, const Codec *codec, const Listing *listing, Sorter *sorter,
                     Spool *duplicates) {
  bool (*const visits[])(DuplicatePass *, GroupedTask *) = {note_values, note_repeats,
                                                            write_repeats};
  Listing groups_only = {.limit = UINT64_MAX, .gap = listing->gap};
  DuplicatePass pass = {.context = context,
                        .from = sorter,
                        .selector = selector_for(context, codec, &groups_only),
                        .duplicates = duplicates};
  for (size_t i = 0; i < COUNT_OF(visits) && !failed(context); i++) {
    pass.visit = visits[i];
    pass.to = pass.visit == write_repeats ? NULL : sorter_new(context, (Pruning){0});
    if (!failed(context)) run_duplicate_pass(&pass);
    if (pass.from != sorter) sorter_free(pass.from);
    pass.from = pass.to;
  }
  sorter_free(pass.from == sorter ? NULL : pass.from);
  selector_free(&pass.selector);
  records_free(context, &pass.records);
  buffer_free(context, &pass.kept);
  return !failed(context);
}
