/* Two more sorts. The first orders the rows' numbers by group and value, which puts each repeat
 * after the value's first row. The second puts the repeats' numbers back in order. */
#include "reduce/distinct_sort.h"

#include "base/pipeline.h"

bool distinct_needs_sorting(const Context *context, const Codec *codec, const Listing *listing,
                            const Sorter *sorter) {
  if (listing->distinct != DISTINCT_ALL || equal_values_always_tie(codec->shape)) return false;
  uint64_t rows = greater(sorter_record_count(sorter), 1), weight = sorter_weight(sorter);
  return lesser(most_items(listing), rows) * (weight / rows) > side_share(context) / 2;
}

/* Reads one sorter in order, and writes what `visit` makes of each task to another. */
typedef struct RepeatPass {
  Context *context;
  Sorter *from, *to;
  bool (*visit)(struct RepeatPass *pass, GroupedTask *grouped);
  bool selects; /* the visit needs the groups */
  Selector selector;
  uint64_t group;
  Records records;
  Buffer kept; /* from one task to the next */
  Spool *known_repeats;
} RepeatPass;

static bool claim_repeat_task(void *pass, void *slot) {
  return sorter_claim(((RepeatPass *)pass)->from, &((GroupedTask *)slot)->task);
}

static bool sort_repeat_task(void *owner, void *slot) {
  const RepeatPass *pass = owner;
  if (!task_sort(pass->context, &((GroupedTask *)slot)->task)) return false;
  return !pass->selects || find_groups(&pass->selector, slot);
}

static void free_repeat_task(void *pass, void *slot) {
  grouped_task_free(((RepeatPass *)pass)->context, slot);
}

static bool run_repeat_pass(RepeatPass *pass) {
  if (!sorter_make_room(pass->from) || !sorter_rewind(pass->from)) return false;
  Pipeline *pipeline =
      pipeline_new(pass->context, &(PipelineSpec){.owner = pass,
                                                  .slot_size = sizeof(GroupedTask),
                                                  .free_slot = free_repeat_task,
                                                  .claim = claim_repeat_task,
                                                  .slot_count = sorter_tasks_in_flight(pass->from),
                                                  .stages = {{.run = sort_repeat_task}}});
  while (pipeline) {
    GroupedTask *grouped = pipeline_next(pipeline);
    if (!grouped || !pass->visit(pass, grouped)) break;
    if (pass->to && !sorter_add(pass->to, &pass->records)) break;
  }
  pipeline_free(pipeline);
  return !failed(pass->context);
}

static bool note_values(RepeatPass *pass, GroupedTask *grouped) {
  Selector *selector = &pass->selector;
  uint64_t rows_before = selector->rows_before;
  if (!select_pieces(selector, grouped)) return false;
  for (size_t i = 0; i < ITEM_COUNT(grouped->pieces, Piece); i++) {
    const Piece *piece = ITEMS(grouped->pieces, Piece) + i;
    pass->group += piece->opens;
    for (size_t row = piece->first; row < piece->first + piece->count; row++) {
      const Buffer *identity = &selector->filter.identity;
      uint64_t number = rows_before + row;
      if (!identify_value(&selector->filter, ITEMS(grouped->task.entries, Entry)[row].record))
        return false;
      if (!records_add_plain(pass->context, &pass->records, pass->group,
                             text_cell(identity->bytes, identity->size),
                             text_cell(&number, sizeof number)))
        return false;
    }
  }
  return true;
}

/* The sort is stable, so all but the first of equal values came later. */
static bool note_repeats(RepeatPass *pass, GroupedTask *grouped) {
  const uint8_t *previous = pass->kept.size ? pass->kept.bytes : NULL;
  for (size_t i = 0; i < ITEM_COUNT(grouped->task.entries, Entry); i++) {
    const uint8_t *record = ITEMS(grouped->task.entries, Entry)[i].record;
    bool repeats = previous && records_share_key(record, previous);
    previous = record;
    if (!repeats) continue;
    uint64_t number = load64(plain_payload(record).bytes);
    if (!records_add_plain(pass->context, &pass->records, number, (Cell){0}, (Cell){0}))
      return false;
  }
  return !previous || keep_record(pass->context, &pass->kept, previous);
}

static bool write_repeats(RepeatPass *pass, GroupedTask *grouped) {
  size_t total = ITEM_COUNT(grouped->task.entries, Entry);
  pass->kept.size = 0;
  uint64_t *numbers = buffer_push(pass->context, &pass->kept, total * sizeof *numbers);
  for (size_t i = 0; numbers && i < total; i++)
    numbers[i] = plain_number(ITEMS(grouped->task.entries, Entry)[i].record);
  return numbers &&
         spool_append_block(pass->context, pass->known_repeats, numbers, pass->kept.size);
}

bool find_repeats_by_sorting(Context *context, const Codec *codec, const Listing *listing,
                             Sorter *sorter, Spool *known_repeats) {
  bool (*const visits[])(RepeatPass *, GroupedTask *) = {note_values, note_repeats, write_repeats};
  Listing groups_only = *listing;
  groups_only.limit = UINT64_MAX;
  groups_only.distinct = DISTINCT_NO;
  RepeatPass pass = {.context = context,
                     .from = sorter,
                     .selector = selector_for(context, codec, &groups_only),
                     .known_repeats = known_repeats};
  for (size_t i = 0; i < COUNT_OF(visits) && !failed(context); i++) {
    pass.visit = visits[i];
    pass.selects = pass.visit == note_values;
    pass.to = pass.visit == write_repeats ? NULL : sorter_new(context, (Pruning){0});
    if (!failed(context)) run_repeat_pass(&pass);
    if (pass.from != sorter) sorter_free(pass.from);
    pass.from = pass.to;
  }
  sorter_free(pass.from == sorter ? NULL : pass.from);
  selector_free(&pass.selector);
  records_free(context, &pass.records);
  buffer_free(context, &pass.kept);
  return !failed(context);
}
