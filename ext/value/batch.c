/* Builds batches, and packs them as bytes and back. */
#include "value/batch.h"

#include "value/packed.h"

/* After the Column structs come the cells of each column, and then the values of each. */
bool batch_reserve(Context *context, BatchBuilder *builder, size_t column_count, size_t capacity) {
  size_t size = column_count * (sizeof(Column) + 2 * capacity * sizeof(Cell));
  if (!buffer_reserve(context, &builder->memory, size)) return false;
  builder->columns = ITEMS(builder->memory, Column);
  builder->column_count = column_count;
  builder->capacity = capacity;
  const Cell *cells = (const Cell *)(builder->columns + column_count);
  for (size_t i = 0; i < column_count; i++)
    builder->columns[i] = (Column){.cells = cells + i * capacity};
  return true;
}

Cell *builder_add_values(BatchBuilder *builder, size_t column) {
  Cell *values = builder_cells(builder, column) + builder->column_count * builder->capacity;
  builder->columns[column].values = values;
  return values;
}

const uint8_t *batch_from_rows(BatchBuilder *builder, const uint8_t *rows, size_t row_count) {
  size_t column_count = builder->column_count, capacity = builder->capacity;
  Cell *cells = column_count ? builder_cells(builder, 0) : NULL;
  for (size_t row = 0; row < row_count; row++)
    for (size_t i = 0; i < column_count; i++) rows = unpack_cell(rows, &cells[i * capacity + row]);
  return rows;
}

static void gather_cells(Cell *to, const Cell *from, const Batch *batch) {
  for (size_t i = 0; i < batch->selected_count; i++) to[i] = from[batch->selection[i]];
}

bool batch_gather(Context *context, BatchBuilder *builder, Batch *batch) {
  if (!batch->selection) return true;
  if (!batch_reserve(context, builder, batch->column_count, batch->selected_count)) return false;
  for (size_t i = 0; i < batch->column_count; i++) {
    const Column *column = &batch->columns[i];
    gather_cells(builder_cells(builder, i), column->cells, batch);
    if (column->values) gather_cells(builder_add_values(builder, i), column->values, batch);
  }
  *batch = builder_batch(builder, batch->selected_count);
  return true;
}

/* A packed batch is its two counts. Then each column is a byte that says whether it has values,
 * its packed cells, and any packed values. */
bool batch_pack(Context *context, Buffer *packed, const Batch *batch) {
  uint32_t counts[] = {(uint32_t)batch->column_count, (uint32_t)batch->row_count};
  if (!buffer_append(context, packed, counts, sizeof counts)) return false;
  for (size_t i = 0; i < batch->column_count; i++) {
    const Column *column = &batch->columns[i];
    bool has_values = column->values != NULL;
    if (!buffer_append(context, packed, &has_values, 1)) return false;
    if (!pack_cells(context, packed, column->cells, batch->row_count)) return false;
    if (has_values && !pack_cells(context, packed, column->values, batch->row_count)) return false;
  }
  return true;
}

bool batch_unpack(Context *context, BatchBuilder *builder, const uint8_t **packed,
                  size_t extra_count, Batch *batch) {
  size_t column_count = load32(*packed), row_count = load32(*packed + 4);
  const uint8_t *at = *packed + 8;
  if (!batch_reserve(context, builder, column_count + extra_count, row_count)) return false;
  for (size_t i = 0; i < column_count; i++) {
    bool has_values = *at;
    at = unpack_cells(at + 1, builder_cells(builder, i), row_count);
    if (has_values) at = unpack_cells(at, builder_add_values(builder, i), row_count);
  }
  *packed = at;
  *batch = builder_batch(builder, row_count);
  return true;
}
