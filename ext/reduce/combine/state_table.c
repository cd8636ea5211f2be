/* States leave as the last columns of a batch, as in record/states.h. Its others are the keys. */
#include "reduce/combine/state_table.h"

#include "base/sizes.h"

static bool prepare_states(const Folding *folding, Accumulators *set) {
  const Reduction *reduction = folding->reduction;
  return accumulators_prepare(folding->context, set,
                              reduction->accumulators + reduction->late_count,
                              reduction->accumulator_count - reduction->late_count);
}

static bool fold_batch(Accumulators *set, const Batch *batch, const uint32_t *groups,
                       Refusal *refusal) {
  const Accumulator *refusing = set->items;
  for (Accumulator *item = set->items; item < set->items + set->count; item++) {
    item->refused_row = SIZE_MAX;
    bool has_column = item->spec->kind != &counts_of_rows;
    const Column *column = has_column ? &batch->columns[item->spec->column] : NULL;
    if (!item->spec->kind->fold(item, groups, column, batch->row_count)) return false;
    if (item->refused_row < refusing->refused_row) refusing = item;
  }
  if (refusing->refused_row != SIZE_MAX) note_refusal(refusing, batch, refusal);
  return true;
}

/* Sets their ids, and starts to fetch their states. */
static bool enter_keys(const Folding *folding, StateTable *table, const KeyList *keys,
                       uint32_t *ids) {
  if (failed(folding->context)) return false; /* which may have left the table half changed */
  table->states.is_in_table = true;
  if (!prepare_states(folding, &table->states)) return false;
  if (!key_table_add(folding->context, &table->keys, &folding->packer, keys, ids)) return false;
  if (!accumulators_extend(&table->states, table->keys.count)) return false;
  if (table->keys.stays_dense || table->keys.count * table->states.row_size > CACHED_STATES_MAX)
    accumulators_prefetch(&table->states, ids, keys->count);
  table->rows_folded += keys->count;
  return true;
}

bool fold_into_table(const Folding *folding, StateTable *table, const Batch *batch,
                     const KeyList *keys, uint32_t *ids, Refusal *refusal) {
  return enter_keys(folding, table, keys, ids) && fold_batch(&table->states, batch, ids, refusal);
}

bool add_to_table(const Folding *folding, StateTable *table, StateTable *from, KeyBatch *keys) {
  uint32_t ids[BATCH_CELLS];
  KeyList list = key_batch_list(keys);
  return enter_keys(folding, table, &list, ids) &&
         accumulators_add(&table->states, ids, &from->states, keys->ids, keys->count,
                          &from->output.states);
}

size_t state_table_size(const StateTable *table) {
  return key_table_size(&table->keys) + accumulators_size(&table->states);
}

/* Readies the output to be these rows, but for their states. */
static bool output_same_rows(const Folding *folding, StateOutput *output, const Batch *batch) {
  const Shape *shape = folding->shape;
  if (!batch_reserve(folding->context, &output->rows, shape_sorted_width(shape), batch->row_count))
    return false;
  for (size_t i = 0; i < shape->width; i++) output->rows.columns[i] = batch->columns[i];
  return true;
}

static void output_same_cells(StateOutput *output, size_t column, size_t row_count, Cell cell) {
  Cell *cells = builder_cells(&output->rows, column);
  for (size_t i = 0; i < row_count; i++) cells[i] = cell;
}

static void output_no_bytes(const Shape *shape, StateOutput *output, size_t row_count) {
  static const uint8_t slack[SLACK];
  output_same_cells(output, shape->width, row_count, text_cell(slack, 0));
}

static void output_no_words(const Shape *shape, StateOutput *output, size_t row_count) {
  for (size_t i = 0; i < shape->state_word_count; i++)
    output_same_cells(output, shape->width + 1 + i, row_count, (Cell){.type = CELL_INTEGER});
}

static bool gives_words(const Folding *folding, const Accumulators *set) {
  return folding->shape->state_word_count && accumulators_are_flat(set);
}

static bool hand_on_output(const Folding *folding, StateOutput *output, size_t row_count,
                           void *chunk) {
  Batch batch = builder_batch(&output->rows, row_count);
  return folding->next.take(folding->next.self, chunk, &batch);
}

/* The output has the keys of these groups. */
static bool hand_on_words(const Folding *folding, StateOutput *output, const Accumulators *set,
                          size_t first, size_t group_count, void *chunk) {
  const Shape *shape = folding->shape;
  output_no_bytes(shape, output, group_count);
  for (size_t i = 0; i < shape->state_word_count; i++)
    accumulators_get_words(set, i, first, group_count,
                           builder_cells(&output->rows, shape->width + 1 + i));
  return hand_on_output(folding, output, group_count, chunk);
}

/* The buffer may move as it fills, so until then a state's cell has only its size. */
ALWAYS_INLINE bool save_state(const Folding *folding, StateOutput *output, size_t row,
                              Accumulators *set, size_t group, bool *has_more) {
  size_t start = output->states.size;
  if (!accumulators_save(set, group, &output->states, has_more)) return false;
  builder_cells(&output->rows, folding->shape->width)[row] =
      text_cell(NULL, output->states.size - start);
  return true;
}

static bool hand_on_saved_states(const Folding *folding, StateOutput *output, size_t row_count,
                                 void *chunk) {
  Cell *states = builder_cells(&output->rows, folding->shape->width);
  const uint8_t *bytes = output->states.bytes;
  for (size_t i = 0; i < row_count; i++) {
    states[i].bytes = bytes;
    bytes += states[i].size;
  }
  output->states.size = 0;
  output_no_words(folding->shape, output, row_count);
  return hand_on_output(folding, output, row_count, chunk);
}

bool pass_rows_singly(const Folding *folding, Accumulators *scratch, StateOutput *output,
                      const Batch *batch, Refusal *refusal, void *chunk) {
  uint32_t rows[BATCH_CELLS];
  for (uint32_t i = 0; i < batch->row_count; i++) rows[i] = i;
  if (!prepare_states(folding, scratch)) return false;
  if (!accumulators_reset(scratch, batch->row_count)) return false;
  if (!fold_batch(scratch, batch, rows, refusal)) return false;
  if (!output_same_rows(folding, output, batch)) return false;
  if (gives_words(folding, scratch))
    return hand_on_words(folding, output, scratch, 0, batch->row_count, chunk);
  bool has_more;
  for (size_t i = 0; i < batch->row_count; i++)
    if (!save_state(folding, output, i, scratch, i, &has_more)) return false;
  return hand_on_saved_states(folding, output, batch->row_count, chunk);
}

bool pass_keys_alone(const Folding *folding, StateOutput *output, const Batch *batch, void *chunk) {
  if (!output_same_rows(folding, output, batch)) return false;
  output_no_bytes(folding->shape, output, batch->row_count);
  output_no_words(folding->shape, output, batch->row_count);
  Batch keys = builder_batch(&output->rows, batch->row_count);
  keys.selection = batch->selection;
  keys.selected_count = batch->selected_count;
  return folding->next.take(folding->next.self, chunk, &keys);
}

/* Hands on one batch of the keys before `end`, and adds its size to `*size`. */
static bool drain_batch(const Folding *folding, StateTable *table, size_t end, size_t *size,
                        void *chunk) {
  const Shape *shape = folding->shape;
  StateOutput *output = &table->output;
  size_t width = shape_sorted_width(shape), capacity = batch_capacity(width), row_count = 0;
  size_t states_most = chunk_size(folding->context) / 4, first = table->keys_drained;
  bool as_words = gives_words(folding, &table->states);
  if (!batch_reserve(folding->context, &output->rows, width, capacity)) return false;
  memset(builder_cells(&output->rows, 0), 0, shape->width * capacity * sizeof(Cell));
  for (; row_count < capacity && table->keys_drained < end; row_count++) {
    if (output->states.size > states_most) break;
    size_t id = table->keys_drained;
    *size +=
        unpack_key(key_table_key(&table->keys, id), table->keys.long_bytes.bytes,
                   folding->packer.columns, folding->packer.column_count, &output->rows, row_count);
    bool has_more = false;
    if (!as_words && !save_state(folding, output, row_count, &table->states, id, &has_more))
      return false;
    table->keys_drained += !has_more;
  }
  *size += as_words ? row_count * table->states.row_size : output->states.size;
  if (as_words) return hand_on_words(folding, output, &table->states, first, row_count, chunk);
  return hand_on_saved_states(folding, output, row_count, chunk);
}

bool drain_table(const Folding *folding, StateTable *table, size_t end, size_t most, void *chunk) {
  if (failed(folding->context)) return false;
  for (size_t size = 0; size <= most && table->keys_drained < end;)
    if (!drain_batch(folding, table, end, &size, chunk)) return false;
  if (table->keys_drained < table->keys.count) return true;
  key_table_clear(&table->keys);
  table->rows_folded = table->keys_drained = 0;
  table->draining = false;
  return accumulators_reset(&table->states, 0);
}

void state_table_free(Context *context, StateTable *table) {
  key_table_free(context, &table->keys);
  accumulators_free(&table->states);
  FREE_BUFFERS(context, &table->output.rows.memory, &table->output.states);
}
