/* Builds batches, and packs them as bytes and back. */
#include "value/batch.h"

#include "value/packed.h"

/* A builder's memory holds the Column structs, the cells of each column, the values of each, and
 * last the lines. */
bool batch_reserve(Context *context, BatchBuilder *builder, size_t column_count, size_t capacity) {
  size_t column_size = sizeof(Column) + capacity * (sizeof(Cell) + sizeof(Value));
  if (!buffer_reserve(context, &builder->memory,
                      column_count * column_size + capacity * sizeof(uint32_t)))
    return false;
  builder->columns = ITEMS(builder->memory, Column);
  builder->column_count = column_count;
  builder->capacity = capacity;
  for (size_t i = 0; i < column_count; i++)
    builder->columns[i] = (Column){.cells = builder_cells(builder, i)};
  return true;
}

static Value *builder_values(const BatchBuilder *builder, size_t column) {
  return (Value *)builder_cells(builder, builder->column_count) + column * builder->capacity;
}

static uint32_t *builder_lines(const BatchBuilder *builder) {
  return (uint32_t *)builder_values(builder, builder->column_count);
}

Value *builder_add_values(BatchBuilder *builder, size_t column) {
  builder->columns[column].values = builder_values(builder, column);
  builder->columns[column].value_types = ~0U;
  return builder_values(builder, column);
}

const uint8_t *batch_from_rows(BatchBuilder *builder, const uint8_t *rows, size_t row_count) {
  size_t column_count = builder->column_count, capacity = builder->capacity;
  Cell *cells = builder_cells(builder, 0);
  for (size_t row = 0; row < row_count; row++)
    for (size_t i = 0; i < column_count; i++) rows = unpack_cell(rows, &cells[i * capacity + row]);
  return rows;
}

/* `size` is constant. */
ALWAYS_INLINE void gather_items(void *to, const void *from, size_t size, const Batch *batch) {
  const uint16_t *selection = batch->selection;
  for (size_t i = 0, total = batch->selected_count; i < total; i++)
    memcpy((uint8_t *)to + i * size, (const uint8_t *)from + selection[i] * size, size);
}

bool batch_gather(Context *context, BatchBuilder *builder, Batch *batch) {
  if (!batch->selection) return true;
  if (!batch_reserve(context, builder, batch->column_count, batch->selected_count)) return false;
  for (size_t i = 0; i < batch->column_count; i++) {
    const Column *column = &batch->columns[i];
    gather_items(builder_cells(builder, i), column->cells, sizeof(Cell), batch);
    if (column->values)
      gather_items(builder_add_values(builder, i), column->values, sizeof(Value), batch);
    builder->columns[i].value_types = column->value_types;
  }
  uint32_t *lines = batch->lines ? builder_lines(builder) : NULL;
  if (lines) gather_items(lines, batch->lines, sizeof *lines, batch);
  *batch = builder_batch(builder, batch->selected_count);
  batch->lines = lines;
  return true;
}

/* A packed batch is this, and any lines. Then each column is a byte of its value types, which is 0
 * if it has no values; its packed cells; and any values, followed by the digits that they borrow.
 */
typedef struct {
  uint32_t column_count;
  uint16_t row_count, line_count;
} PackedBatchHead;

static bool pack_values(Context *context, Buffer *packed, const Column *column, size_t row_count) {
  if (!buffer_append(context, packed, column->values, row_count * sizeof(Value))) return false;
  if (!(column->value_types & 1U << VALUE_DECIMAL)) return true;
  for (const Value *value = column->values; value < column->values + row_count; value++)
    if (value_type(value) == VALUE_DECIMAL &&
        !buffer_append(context, packed, value->digits, value_size(value)))
      return false;
  return true;
}

static const uint8_t *unpack_values(const uint8_t *at, Value *values, size_t row_count) {
  memcpy(values, at, row_count * sizeof *values);
  at += row_count * sizeof *values;
  for (Value *value = values; value < values + row_count; value++) {
    if (value_type(value) != VALUE_DECIMAL) continue;
    value->digits = at;
    at += value_size(value);
  }
  return at;
}

bool batch_pack(Context *context, Buffer *packed, const Batch *batch) {
  uint16_t row_count = (uint16_t)batch->row_count;
  PackedBatchHead head = {(uint32_t)batch->column_count, row_count, batch->lines ? row_count : 0};
  if (!buffer_append(context, packed, &head, sizeof head)) return false;
  if (!buffer_append(context, packed, batch->lines, head.line_count * sizeof(uint32_t)))
    return false;
  for (size_t i = 0; i < batch->column_count; i++) {
    const Column *column = &batch->columns[i];
    uint8_t value_types = column->values ? (uint8_t)column->value_types : 0;
    if (!buffer_append(context, packed, &value_types, 1)) return false;
    if (!pack_cells(context, packed, column->cells, row_count)) return false;
    if (value_types && !pack_values(context, packed, column, row_count)) return false;
  }
  return true;
}

bool batch_unpack(Context *context, BatchBuilder *builder, const uint8_t **packed,
                  size_t extra_count, Batch *batch) {
  PackedBatchHead head;
  memcpy(&head, *packed, sizeof head);
  const uint8_t *at = *packed + sizeof head;
  if (!batch_reserve(context, builder, head.column_count + extra_count, head.row_count))
    return false;
  *batch = builder_batch(builder, head.row_count);
  if (head.line_count)
    batch->lines = memcpy(builder_lines(builder), at, head.line_count * sizeof(uint32_t));
  at += head.line_count * sizeof(uint32_t);
  for (size_t i = 0; i < head.column_count; i++) {
    uint8_t value_types = *at;
    at = unpack_cells(at + 1, builder_cells(builder, i), head.row_count);
    if (value_types) at = unpack_values(at, builder_add_values(builder, i), head.row_count);
    builder->columns[i].value_types = value_types;
  }
  *packed = at;
  return true;
}
