/* A pass reads one sort to its end as batches, and gives them to the next sort or to the sink. The
 * first pass makes those batches with the reducers, and the others just read rows back. */
#include "job/reducing.h"

#include "record/field_columns.h"

typedef struct {
  Output output;
  GroupedTask task;
  bool is_last; /* an empty task, which ends the open group */
  TaskGroups groups;
  BatchBuilder rows;
  Buffer texts;
  KeyRange keys;
  _Alignas(16) uint8_t next_state[];
} ReducingSlot;

static Context *reducing_context(const Reducing *reducing) { return reducing->sink->context; }

static bool reads_groups(const Reducing *reducing) { return reducing->reading->listing->reduction; }

static bool claim_reducing_task(void *owner, void *unit) {
  Reducing *reducing = owner;
  ReducingSlot *slot = unit;
  if (reducing->has_claimed_last) return false;
  slot->is_last = !sorting_claim(reducing->reading, &slot->task);
  reducing->has_claimed_last = slot->is_last;
  return !failed(reducing_context(reducing));
}

static bool sort_reducing_task(void *reducing, void *unit) {
  ReducingSlot *slot = unit;
  slot->task.pieces.size = 0;
  return slot->is_last || sorting_sort(((Reducing *)reducing)->reading, &slot->task);
}

static bool select_reducing_task(void *reducing, void *unit) {
  ReducingSlot *slot = unit;
  return slot->is_last || sorting_select(((Reducing *)reducing)->reading, &slot->task);
}

static bool fold_edges(void *owner, void *unit) {
  const Reducing *reducing = owner;
  ReducingSlot *slot = unit;
  return !reads_groups(reducing) || fold_task_edges(&reducing->reducer, &slot->task, &slot->groups);
}

static bool merge_edges(void *owner, void *unit) {
  Reducing *reducing = owner;
  ReducingSlot *slot = unit;
  return !reads_groups(reducing) ||
         merge_task_edges(&reducing->reducer, &slot->groups, slot->is_last);
}

static bool hand_on_tuples(const Reducing *reducing, SortTask *task, const Piece *piece,
                           const Consumer *consumer, void *state) {
  if (!tuple_decoder_prepare(reducing_context(reducing), &task->decoder, task->scheme))
    return false;
  for (size_t done = 0; done < piece->count; done += TUPLE_STRIP) {
    Batch batch = decode_tuples(task->scheme, &task->decoder, task_tuple(task, piece->first + done),
                                lesser(piece->count - done, TUPLE_STRIP));
    batch.column_count = reducing->reading->shape->value_count;
    if (!consumer->take(consumer->self, state, &batch)) return false;
  }
  return true;
}

/* A later sort has no key, so a task has one piece at most. */
static bool hand_on_sorted_rows(const Reducing *reducing, ReducingSlot *slot,
                                const Consumer *consumer, void *state) {
  Context *context = reducing_context(reducing);
  if (!slot->task.pieces.size) return true;
  const Piece *piece = ITEMS(slot->task.pieces, Piece);
  if (slot->task.task.scheme)
    return hand_on_tuples(reducing, &slot->task.task, piece, consumer, state);
  size_t row_count = piece->count;
  size_t width = reducing->reading->shape->value_count, most = batch_capacity(width);
  FieldReader *reader = &slot->groups.reader;
  if (!field_reader_prepare(reader, context, reducing->reading->intake.codec)) return false;
  if (!batch_reserve(context, &slot->rows, width, most)) return false;
  bool taken = true;
  for (size_t done = 0; taken && done < row_count; done += most) {
    const Entry *entries = ITEMS(slot->task.task.entries, Entry) + piece->first + done;
    Batch batch = builder_batch(&slot->rows, lesser(most, row_count - done));
    Arena decoded = {0};
    taken = read_field_columns(reader, entries, batch.row_count, width, &slot->rows, &slot->texts,
                               &decoded) &&
            consumer->take(consumer->self, state, &batch);
    arena_free(context, &decoded);
  }
  return taken;
}

static bool add_to_output(void *sink, void *output, const Batch *batch) {
  return sink_add_batch(sink, batch, output);
}

/* Leaves them ready for another task. */
static void free_task_buffers(Context *context, ReducingSlot *slot) {
  grouped_task_free(context, &slot->task);
  task_groups_free(context, &slot->groups);
  slot->task = (GroupedTask){0};
  slot->groups = (TaskGroups){0};
}

static bool hand_on_task(void *owner, void *unit) {
  const Reducing *reducing = owner;
  ReducingSlot *slot = unit;
  Consumer to_sink = {.self = reducing->sink, .take = add_to_output};
  const Consumer *consumer = reducing->next.take ? &reducing->next : &to_sink;
  void *state = reducing->next.take ? (void *)slot->next_state : &slot->output;
  output_clear(&slot->output);
  bool handed_on = reads_groups(reducing) ? finish_task_groups(&reducing->reducer, &slot->task,
                                                               &slot->groups, consumer, state)
                                          : hand_on_sorted_rows(reducing, slot, consumer, state);
  /* The later sort may be about to spill, which takes the budget's one reserve for tasks. */
  Context *context = reducing_context(reducing);
  if (reducing->next.take && context->held > context->options.memory / 4)
    free_task_buffers(context, slot);
  return handed_on && consumer_flush(consumer, state);
}

static bool take_reduced_task(void *owner, void *unit) {
  const Reducing *reducing = owner;
  const Consumer *next = &reducing->next;
  ReducingSlot *slot = unit;
  Sink *sink = reducing->sink;
  if (next->take) return next->end_chunk(next->self, slot->next_state, &(ChunkOrigin){0});
  return !sink->kind->take || sink->kind->take(sink, &slot->output);
}

static bool write_reduced_task(void *owner, void *unit) {
  Sink *sink = ((Reducing *)owner)->sink;
  return !sink->kind->write || sink->kind->write(sink, &((ReducingSlot *)unit)->output);
}

static void free_reducing_slot(void *owner, void *unit) {
  const Reducing *reducing = owner;
  Context *context = reducing_context(reducing);
  ReducingSlot *slot = unit;
  output_free(context, &slot->output);
  free_task_buffers(context, slot);
  FREE_BUFFERS(context, &slot->rows.memory, &slot->texts, &slot->keys.saved);
  if (reducing->next.take) reducing->next.free_state(reducing->next.self, slot->next_state);
}

/* What a job may hold when a pass begins. A later sort, or a large group, needs the rest. */
static size_t most_held_before_pass(const Reducing *reducing) {
  const Sorting *sorting = reducing->reading;
  const Reduction *reduction = sorting->listing->reduction;
  size_t memory = reducing_context(reducing)->options.memory;
  if (sorting->is_being_read) return SIZE_MAX;
  if (reducing->next.take) return memory / 4;
  bool collects = reduction && (sorting->shape->value_count || has_collections(reduction));
  return collects ? memory / 2 : SIZE_MAX;
}

static Pipeline *start_reducing_pass(Reducing *reducing, Sorting *sorting, Consumer next) {
  Context *context = reducing_context(reducing);
  reducing->reading = sorting;
  reducing->next = next;
  reducing->has_claimed_last = false;
  bool is_crowded = context->held > most_held_before_pass(reducing);
  if (is_crowded && !sorter_make_room(sorting->intake.sorter)) return NULL;
  if (!sorting_rewind(sorting)) return NULL;
  PipelineSpec spec = {.owner = reducing,
                       .slot_size = sizeof(ReducingSlot) + next.state_size,
                       .free_slot = free_reducing_slot,
                       .claim = claim_reducing_task,
                       .slot_count = sorter_tasks_in_flight(sorting->intake.sorter),
                       .stages = {{.run = sort_reducing_task},
                                  {.run = select_reducing_task, .in_order = true},
                                  {.run = fold_edges},
                                  {.run = merge_edges, .in_order = true},
                                  {.run = hand_on_task},
                                  {.run = take_reduced_task, .in_order = true},
                                  {.run = write_reduced_task}}};
  return pipeline_new(context, &spec);
}

static bool claim_whole_groups(void *reducing, void *slot) {
  return claim_key_range(((Reducing *)reducing)->whole, &((ReducingSlot *)slot)->keys);
}

static bool hand_on_whole_groups(void *owner, void *unit) {
  const Reducing *reducing = owner;
  ReducingSlot *slot = unit;
  return finish_key_range(reducing->whole, &slot->keys, &reducing->reducer, &slot->groups,
                          &reducing->next, slot->next_state) &&
         consumer_flush(&reducing->next, slot->next_state);
}

static bool fill_from_combiner(Reducing *reducing, Consumer next) {
  reducing->next = next;
  reducing->whole = combiner_whole_groups(reducing->combiner);
  PipelineSpec spec = {
      .owner = reducing,
      .slot_size = sizeof(ReducingSlot) + next.state_size,
      .free_slot = free_reducing_slot,
      .claim = claim_whole_groups,
      .stages = {{.run = hand_on_whole_groups}, {.run = take_reduced_task, .in_order = true}}};
  bool filled = reducing->whole && pipeline_run(reducing_context(reducing), &spec);
  combiner_free(reducing->combiner);
  reducing->combiner = NULL;
  return filled;
}

static bool fill_from_sort(Reducing *reducing, Sorting *from, Consumer next) {
  Pipeline *pass = start_reducing_pass(reducing, from, next);
  bool filled = pass && pipeline_drain(pass);
  pipeline_free(pass);
  return filled;
}

static bool fill_later_sort(Reducing *reducing, Sorting *from, const GroupSort *plan) {
  Sorting *later = &reducing->later[reducing->later_count++];
  if (!sorting_open(later, reducing_context(reducing), &plan->shape, &plan->listing)) return false;
  later->gives_tuples = selects_tuples(&plan->shape, &plan->listing);
  Consumer next = intake_consumer(&later->intake);
  bool filled = reducing->combiner ? fill_from_combiner(reducing, next)
                                   : fill_from_sort(reducing, from, next);
  sorting_close(from);
  return filled && intake_finish(&later->intake) && sorting_end_input(later);
}

Pipeline *reducing_start(Reducing *reducing, Sorting *first, const Reduction *reduction,
                         Sink *sink) {
  reducing->sink = sink;
  if (!reducing->later_count) {
    first->gives_tuples = selects_tuples(first->shape, first->listing);
    group_reducer_free(&reducing->reducer);
    reducing->reducer =
        (GroupReducer){.context = sink->context,
                       .codec = first->intake.codec,
                       .reduction = reduction,
                       .list_style = &sink->list_style,
                       .used_values = reduction->sort_count ? UINT64_MAX : sink->used_values,
                       .is_written = sink->is_written};
  }
  for (;;) {
    size_t filled = reducing->later_count;
    Sorting *newest = filled ? &reducing->later[filled - 1] : first;
    if (filled == reduction->sort_count)
      return start_reducing_pass(reducing, newest, (Consumer){0});
    if (!fill_later_sort(reducing, newest, &reduction->sorts[filled])) return NULL;
  }
}

void reducing_free(Reducing *reducing) {
  combiner_free(reducing->combiner);
  for (size_t i = 0; i < reducing->later_count; i++) sorting_close(&reducing->later[i]);
  group_reducer_free(&reducing->reducer);
}
