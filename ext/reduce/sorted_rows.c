/* The late accumulators fold the rows' arguments, a strip at a time. The early ones merge the state
 * that each row brings. */
#include "reduce/sorted_rows.h"

#include "reduce/tuple_states.h"

static GroupRows rows_of_pieces(const GroupedTask *grouped, size_t first_piece) {
  const SortTask *task = &grouped->task;
  const uint32_t *ends = ITEMS(grouped->group_ends, uint32_t) + first_piece;
  const Buffer *rows = task->scheme ? &task->tuples : &task->entries;
  if (grouped->all_rows.size) rows = &grouped->all_rows;
  return (GroupRows){task->scheme, {rows->bytes}, first_piece ? ends[-1] : 0, ends};
}

/* Gives the cells of the arguments to their columns in a builder, and returns that. */
static const BatchBuilder *read_strip_arguments(const Shape *shape, const GroupRows *rows,
                                                size_t first, size_t row_count, RowFolder *folder) {
  const TupleScheme *scheme = rows->scheme;
  for (size_t i = 0; !scheme && i < row_count; i++)
    read_arguments(shape, rows->entries[first + i].record, &folder->arguments, i);
  for (size_t i = 0; scheme && i < shape->argument_count; i++)
    decode_field(scheme, &folder->decoder, field_of_column(scheme, shape->arguments[i]),
                 rows->tuples + first * scheme->word_count, row_count);
  return scheme ? &folder->decoder.builder : &folder->arguments;
}

/* The first accumulator counts rows, which takes no look at them. */
static bool fold_arguments(const Shape *shape, const GroupRows *rows, RowFolder *folder,
                           Accumulators *folded, size_t late_count) {
  Context *context = folded->items->context;
  for (size_t group = 0; group < folded->group_count; group++)
    store64(state_of(folded->items, group), rows->ends[group] - group_start(rows, group));
  if (!shape->argument_count) return true;
  size_t most = lesser(batch_capacity(shape->width), TUPLE_STRIP);
  if (!rows->scheme && !batch_reserve(context, &folder->arguments, shape->width, most))
    return false;
  uint32_t groups[TUPLE_STRIP], group = 0;
  for (size_t first = rows->first, end = rows->ends[folded->group_count - 1]; first < end;
       first += most) {
    size_t row_count = lesser(most, end - first);
    for (size_t i = 0; i < row_count;) {
      if (first + i == rows->ends[group]) group++;
      size_t group_end = lesser(row_count, rows->ends[group] - first);
      while (i < group_end) groups[i++] = group;
    }
    const BatchBuilder *arguments = read_strip_arguments(shape, rows, first, row_count, folder);
    for (Accumulator *item = folded->items + 1; item < folded->items + late_count; item++) {
      Column column = {.cells = builder_cells(arguments, item->spec->column)};
      if (!item->spec->kind->fold(item, groups, &column, row_count)) return false;
    }
  }
  return true;
}

static bool merge_record_states(const GroupRows *rows, Accumulators *early) {
  for (size_t group = 0, row = rows->first; early->count && group < early->group_count; group++) {
    for (; row < rows->ends[group]; row++) {
      Cell state = record_state(rows->entries[row].record);
      if (state.size && !accumulators_merge(early, group, state.bytes)) return false;
    }
  }
  return true;
}

bool fold_sorted_rows(const Reduction *reduction, const Shape *shape, const GroupedTask *task,
                      size_t first_piece, RowFolder *folder, Accumulators *folded) {
  GroupRows rows = rows_of_pieces(task, first_piece);
  size_t late_count = reduction->late_count;
  if (rows.scheme && !tuple_decoder_prepare(folded->items->context, &folder->decoder, rows.scheme))
    return false;
  if (late_count && !fold_arguments(shape, &rows, folder, folded, late_count)) return false;
  Accumulators early = *folded;
  early.items += late_count;
  early.count -= late_count;
  return rows.scheme ? merge_tuple_states(&rows, &folder->decoder, &early)
                     : merge_record_states(&rows, &early);
}

void row_folder_free(Context *context, RowFolder *folder) {
  tuple_decoder_free(context, &folder->decoder);
  buffer_free(context, &folder->arguments.memory);
}
