/* Plain lists are made from the sorted rows themselves, so that they are selected and written as in
 * a job without reducers. */
#include "reduce/groups.h"

#include "base/sizes.h"
#include "record/field_columns.h"
#include "reduce/fold/collection.h"

typedef struct {
  const uint8_t *key_record;
  uint64_t item_count;
  uint32_t part;
} GroupFacts;

static size_t group_count_of(const Groups *groups) { return ITEM_COUNT(groups->facts, GroupFacts); }

static size_t finished_width(const GroupReducer *reducer) {
  return reducer->codec->shape->key_count + GROUP_CALLS + reducer->reduction->call_count;
}

size_t groups_at_a_time(const GroupReducer *reducer) {
  return batch_capacity(finished_width(reducer));
}

static bool call_is_used(const GroupReducer *reducer, const ReducerCall *call) {
  return call->value == CALL_IS_READ || value_is_used(reducer->used_values, call->value);
}

static bool begin_groups(const GroupReducer *reducer, Groups *groups, size_t group_count) {
  Context *context = reducer->context;
  const Reduction *reduction = reducer->reduction;
  groups->has_keys = groups->is_finished = false;
  groups->facts.size = 0;
  groups->workspace.context = context;
  groups->workspace.list_style = reducer->list_style;
  arena_free(context, &groups->workspace.texts);
  if (!accumulators_prepare(context, &groups->folded, reduction->accumulators,
                            reduction->accumulator_count))
    return false;
  if (!accumulators_prepare(context, &groups->lists, reduction->lists,
                            reducer->codec->shape->value_count))
    return false;
  if (!buffer_push(context, &groups->facts, group_count * sizeof(GroupFacts))) return false;
  return accumulators_reset(&groups->folded, group_count) &&
         accumulators_reset(&groups->lists, group_count);
}

static bool is_used_list(const GroupReducer *reducer, const ReducerCall *call) {
  return call->reducer == &plain_list && call_is_used(reducer, call);
}

static bool list_task_tuples(const GroupReducer *reducer, const GroupedTask *task,
                             TaskGroups *scratch) {
  const Reduction *reduction = reducer->reduction;
  TupleDecoder *decoder = &scratch->folder.decoder;
  uint64_t used_lists = 0;
  for (const ReducerCall *call = reduction->calls; call < reduction->calls + reduction->call_count;
       call++)
    if (is_used_list(reducer, call)) used_lists |= value_bit(call->accumulators[0]);
  return !used_lists || (tuple_decoder_prepare(reducer->context, decoder, task->task.scheme) &&
                         make_tuple_lists(reducer->context, reducer->list_style, &task->task, 0,
                                          used_lists, decoder, &scratch->tuple_lists));
}

static bool add_to_list(Groups *groups, size_t value, size_t group, const void *text, size_t size) {
  if (!size) return true;
  uint8_t *end = collection_push(&groups->lists.items[value], group, size);
  if (end) memcpy(end, text, size);
  return end != NULL;
}

/* The text of a piece's items is `scratch->list` and then `*more`. */
static bool list_piece_items(const GroupReducer *reducer, const SortTask *task, const Piece *piece,
                             size_t value, TaskGroups *scratch, Cell *more) {
  scratch->list.size = 0;
  if (!task->scheme)
    return list_partial(reducer->list_style, &scratch->reader, value, &scratch->list);
  *more = tuple_list_of(&scratch->tuple_lists, value, piece);
  return list_begin_item(reducer->context, reducer->list_style, piece->items_before,
                         &scratch->list);
}

static bool fold_piece_lists(const GroupReducer *reducer, const SortTask *task, const Piece *piece,
                             TaskGroups *scratch, Groups *groups, size_t group) {
  const Reduction *reduction = reducer->reduction;
  if (!task->scheme && !field_reader_load(&scratch->reader, ITEMS(task->entries, Entry), piece))
    return false;
  for (size_t i = 0; i < reduction->call_count; i++) {
    if (!is_used_list(reducer, &reduction->calls[i])) continue;
    size_t value = reduction->calls[i].accumulators[0];
    Cell more = {0};
    if (!list_piece_items(reducer, task, piece, value, scratch, &more)) return false;
    if (!add_to_list(groups, value, group, scratch->list.bytes, scratch->list.size)) return false;
    if (!add_to_list(groups, value, group, more.bytes, more.size)) return false;
  }
  return true;
}

/* Makes a group of each of these pieces. */
static bool fold_pieces(const GroupReducer *reducer, const GroupedTask *task, size_t first,
                        size_t piece_count, TaskGroups *scratch, Groups *groups) {
  if (!begin_groups(reducer, groups, piece_count)) return false;
  if (!piece_count) return true;
  GroupFacts *facts = ITEMS(groups->facts, GroupFacts);
  const Piece *pieces = ITEMS(task->pieces, Piece) + first;
  for (size_t i = 0; i < piece_count; i++)
    facts[i] = (GroupFacts){pieces[i].key_record, pieces[i].count, pieces[i].part};
  for (size_t i = 0; groups->lists.count && i < piece_count; i++)
    if (pieces[i].count && !fold_piece_lists(reducer, &task->task, pieces + i, scratch, groups, i))
      return false;
  return fold_sorted_rows(reducer->reduction, reducer->codec->shape, task, first, &scratch->folder,
                          &groups->folded);
}

static bool has_head(const GroupedTask *task) {
  return task->pieces.size && !ITEMS(task->pieces, Piece)->opens;
}

bool fold_task_edges(const GroupReducer *reducer, const GroupedTask *task, TaskGroups *groups) {
  Context *context = reducer->context;
  size_t piece_count = ITEM_COUNT(task->pieces, Piece);
  bool has_tail = piece_count > has_head(task);
  if (!field_reader_prepare(&groups->reader, context, reducer->codec)) return false;
  if (piece_count && task->task.scheme && !list_task_tuples(reducer, task, groups)) return false;
  if (!fold_pieces(reducer, task, 0, has_head(task), groups, &groups->head)) return false;
  if (!fold_pieces(reducer, task, piece_count - has_tail, has_tail, groups, &groups->tail))
    return false;
  if (!has_tail) return true;
  GroupFacts *facts = ITEMS(groups->tail.facts, GroupFacts);
  if (!keep_record(context, &groups->tail.key_copy, facts->key_record)) return false;
  facts->key_record = groups->tail.key_copy.bytes;
  return true;
}

static bool finish_call(const GroupReducer *reducer, Groups *groups, size_t index) {
  const ReducerCall *call = &reducer->reduction->calls[index];
  bool is_plain_list = call->reducer == &plain_list;
  const Accumulator *accumulators = is_plain_list ? groups->lists.items : groups->folded.items;
  size_t column = reducer->codec->shape->key_count + GROUP_CALLS + index;
  Outcome outcome = {
      .accumulators = {accumulators + call->accumulators[0], accumulators + call->accumulators[1]},
      .fraction = call->fraction,
      .item_count = reducer->reduction->limit,
      .is_written = reducer->is_written && call->value != CALL_IS_READ,
      .workspace = &groups->workspace,
      .cell = builder_cells(&groups->results, column),
      .value = builder_add_values(&groups->results, column),
      .text = groups->number_texts.bytes + index * group_count_of(groups) * NUMBER_TEXT_ROOM};
  bool is_used = call_is_used(reducer, call);
  unsigned types = 0;
  for (; outcome.group < group_count_of(groups); outcome.group++) {
    *outcome.cell = (Cell){.type = CELL_NULL};
    *outcome.value = bare_value(VALUE_EMPTY);
    if (is_plain_list)
      outcome.item_count = ITEMS(groups->facts, GroupFacts)[outcome.group].item_count;
    if (is_used && !call->reducer->finish(&outcome)) return false;
    types |= 1U << value_type(outcome.value);
    outcome.cell++;
    outcome.value++;
    outcome.text += NUMBER_TEXT_ROOM;
  }
  Column *columns = groups->results.columns;
  columns[column].value_types = types;
  if (call->cells_from != CELLS_ARE_OWN) columns[column].cells = columns[call->cells_from].cells;
  return true;
}

static bool reserve_results(const GroupReducer *reducer, Groups *groups) {
  return batch_reserve(reducer->context, &groups->results, finished_width(reducer),
                       group_count_of(groups));
}

static bool read_group_keys(const GroupReducer *reducer, Groups *groups, FieldReader *reader) {
  size_t group_count = group_count_of(groups), key_count = reducer->codec->shape->key_count;
  Entry key_records[BATCH_CELLS];
  if (!reserve_results(reducer, groups)) return false;
  for (size_t i = 0; i < group_count; i++)
    key_records[i].record = ITEMS(groups->facts, GroupFacts)[i].key_record;
  return read_field_columns(reader, key_records, group_count, key_count, &groups->results,
                            &groups->key_texts, &groups->workspace.texts);
}

static bool take_decoded_keys(const GroupReducer *reducer, Groups *groups,
                              const TupleDecoder *decoder) {
  const Shape *shape = reducer->codec->shape;
  if (!reserve_results(reducer, groups)) return false;
  for (size_t i = 0; i < shape->key_count; i++)
    groups->results.columns[i].cells = builder_cells(&decoder->builder, shape->keys[i].column);
  groups->has_keys = true;
  return true;
}

bool begin_whole_groups(const GroupReducer *reducer, Groups *groups, size_t group_count) {
  if (!begin_groups(reducer, groups, group_count)) return false;
  memset(groups->facts.bytes, 0, groups->facts.size);
  groups->has_keys = true;
  return reserve_results(reducer, groups);
}

/* With no plain list, n counts the rows. */
static bool finish_groups(const GroupReducer *reducer, Groups *groups, FieldReader *reader) {
  size_t group_count = group_count_of(groups), key_count = reducer->codec->shape->key_count;
  BatchBuilder *results = &groups->results;
  if (groups->is_finished) return true;
  groups->is_finished = true;
  if (!groups->has_keys && !read_group_keys(reducer, groups, reader)) return false;
  Cell *counts = builder_cells(results, key_count + GROUP_N);
  Value *count_values = builder_add_values(results, key_count + GROUP_N);
  results->columns[key_count + GROUP_N].value_types = 1U << VALUE_FIXED;
  Cell *parts = builder_cells(results, key_count + GROUP_PART);
  for (size_t i = 0; i < group_count; i++) {
    const GroupFacts *facts = ITEMS(groups->facts, GroupFacts) + i;
    uint64_t n =
        groups->lists.count ? facts->item_count : load64(state_of(groups->folded.items, i));
    counts[i] = (Cell){.integer = (int64_t)n, .type = CELL_INTEGER};
    count_values[i] = fixed_value((int64_t)n, 0);
    parts[i] = (Cell){.integer = facts->part, .type = CELL_INTEGER};
  }
  size_t call_count = reducer->reduction->call_count;
  if (!buffer_reserve(reducer->context, &groups->number_texts,
                      call_count * group_count * NUMBER_TEXT_ROOM))
    return false;
  for (size_t i = 0; i < call_count; i++)
    if (!finish_call(reducer, groups, i)) return false;
  return true;
}

/* Moves the states of the one group in `from` to that in `to`, which spills if it must. */
static bool merge_states(GroupReducer *reducer, Accumulators *from, Accumulators *to) {
  for (bool has_more = from->count > 0; has_more;) {
    reducer->saved.size = 0;
    if (!accumulators_save(from, 0, &reducer->saved, &has_more)) return false;
    if (!accumulators_merge(to, 0, reducer->saved.bytes)) return false;
  }
  return spill_collections(to, side_share(reducer->context) / 4);
}

static void free_group_scratch(Context *context, Groups *groups) {
  free_large_collections(&groups->folded);
  free_large_collections(&groups->lists);
  buffer_free(context, &groups->workspace.list);
  dictionary_free(context, &groups->workspace.seen);
}

/* Several ended groups may wait for threads at once, so a large one is finished here instead. */
static bool finish_if_large(GroupReducer *reducer, Groups *ended, FieldReader *reader) {
  Context *context = reducer->context;
  uint64_t weight = collections_weight(&ended->folded) + collections_weight(&ended->lists);
  if (weight <= side_share(context) / 8 / context->options.threads) return true;
  ended->workspace.long_lists = &reducer->long_lists;
  bool finished = finish_groups(reducer, ended, reader);
  ended->workspace.long_lists = NULL;
  free_group_scratch(context, ended);
  return finished;
}

/* As in SQL, no rows at all are still one group if there is no key, so that count() gives 0. */
static bool open_empty_group(GroupReducer *reducer) {
  const Codec *codec = reducer->codec;
  if (codec->shape->key_count || codec->options.keeps_first_order) return true;
  if (!begin_groups(reducer, &reducer->open, 1)) return false;
  *ITEMS(reducer->open.facts, GroupFacts) = (GroupFacts){0};
  return true;
}

bool merge_task_edges(GroupReducer *reducer, TaskGroups *groups, bool is_last) {
  Groups *open = &reducer->open, *head = &groups->head;
  if (group_count_of(head)) {
    ITEMS(open->facts, GroupFacts)->item_count += ITEMS(head->facts, GroupFacts)->item_count;
    if (!merge_states(reducer, &head->folded, &open->folded)) return false;
    if (!merge_states(reducer, &head->lists, &open->lists)) return false;
  }
  if (!group_count_of(&groups->tail) && !is_last) return true;
  if (is_last && !group_count_of(open) && !open_empty_group(reducer)) return false;
  Groups ended = *open;
  *open = groups->tail;
  groups->tail = ended;
  return !group_count_of(&ended) || finish_if_large(reducer, &groups->tail, &groups->reader);
}

bool hand_on_groups(const GroupReducer *reducer, Groups *groups, TaskGroups *scratch,
                    const Consumer *consumer, void *state) {
  Context *context = reducer->context;
  const Reduction *reduction = reducer->reduction;
  Evaluator *evaluator = &scratch->evaluator;
  if (!finish_groups(reducer, groups, &scratch->reader)) return false;
  Batch batch = builder_batch(&groups->results, group_count_of(groups));
  evaluator_begin(context, evaluator, batch.row_count);
  if (reduction->having && !evaluate_filter(context, evaluator, reduction->having, &batch))
    return false;
  if (!buffer_reserve(context, &scratch->outputs, reduction->output_count * sizeof(Column)))
    return false;
  Column *outputs = ITEMS(scratch->outputs, Column);
  for (size_t i = 0; i < reduction->output_count; i++)
    if (!evaluate_column(context, evaluator, reduction->outputs[i], &batch, &outputs[i]))
      return false;
  batch.columns = outputs;
  batch.column_count = reduction->output_count;
  return consumer->take(consumer->self, state, &batch);
}

bool finish_task_groups(const GroupReducer *reducer, const GroupedTask *task, TaskGroups *groups,
                        const Consumer *consumer, void *state) {
  if (group_count_of(&groups->tail)) {
    if (!hand_on_groups(reducer, &groups->tail, groups, consumer, state)) return false;
    free_group_scratch(reducer->context, &groups->tail);
  }
  size_t piece_count = ITEM_COUNT(task->pieces, Piece);
  bool has_tuples = piece_count && task->task.scheme;
  size_t most = lesser(groups_at_a_time(reducer), has_tuples ? TUPLE_STRIP : SIZE_MAX);
  for (size_t first = has_head(task); first + 1 < piece_count; first += most) {
    size_t group_count = lesser(most, piece_count - 1 - first);
    if (!fold_pieces(reducer, task, first, group_count, groups, &groups->inner)) return false;
    if (has_tuples && !take_decoded_keys(reducer, &groups->inner, &groups->folder.decoder))
      return false;
    if (!hand_on_groups(reducer, &groups->inner, groups, consumer, state)) return false;
  }
  return true;
}

static void free_groups(Context *context, Groups *groups) {
  free_group_scratch(context, groups);
  accumulators_free(&groups->folded);
  accumulators_free(&groups->lists);
  buffer_free(context, &groups->facts);
  buffer_free(context, &groups->key_copy);
  buffer_free(context, &groups->results.memory);
  FREE_BUFFERS(context, &groups->key_texts, &groups->number_texts);
  arena_free(context, &groups->workspace.texts);
}

void task_groups_free(Context *context, TaskGroups *groups) {
  free_groups(context, &groups->head);
  free_groups(context, &groups->inner);
  free_groups(context, &groups->tail);
  field_reader_free(&groups->reader);
  row_folder_free(context, &groups->folder);
  tuple_lists_free(context, &groups->tuple_lists);
  buffer_free(context, &groups->list);
  buffer_free(context, &groups->outputs);
  evaluator_free(context, &groups->evaluator);
}

void group_reducer_free(GroupReducer *reducer) {
  free_groups(reducer->context, &reducer->open);
  buffer_free(reducer->context, &reducer->saved);
  spool_free(reducer->context, &reducer->long_lists);
}
