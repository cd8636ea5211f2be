/* A few hundred rows, by column: what a source hands on, and what every stage before the sort
 * takes. A batch is finished when it is handed on, and lasts only for that call. */
#pragma once

#include "value/value.h"

/* Each array has an item for every row, selected or not. */
typedef struct {
  const Cell *cells; /* SLACK bytes may be read after the bytes of each */
  /* What the cells mean, at a fixed width, so that no later stage parses them. NULL unless the
   * column was wanted so: see WantedColumn. */
  const Value *values;
  unsigned value_types; /* 1 << type, for each ValueType that may be among them */
} Column;

typedef struct {
  const Column *columns;
  size_t column_count, row_count;
  /* The rows that count, rising; NULL for all. A filter narrows this, and moves no cell. */
  const uint16_t *selection;
  size_t selected_count;
  /* For messages: each row's line, from 0 at the start of its chunk. NULL if rows have none. */
  const uint32_t *lines;
} Batch;

enum { BATCH_CELLS = 1024 }; /* few enough to stay in the first-level cache */

/* The rows that a batch of this width may have. */
static inline size_t batch_capacity(size_t column_count) {
  return greater(BATCH_CELLS / greater(column_count, 1), 1);
}

/* The memory behind one thread's batches. Zero-initialised is empty. */
typedef struct {
  Buffer memory;
  Column *columns;
  size_t column_count, capacity;
} BatchBuilder;

/* Makes room for `capacity` rows, and points each column at its cells. */
bool batch_reserve(Context *context, BatchBuilder *builder, size_t column_count, size_t capacity);

/* The builder's own room for a column's cells. */
static inline Cell *builder_cells(const BatchBuilder *builder, size_t column) {
  return (Cell *)(builder->columns + builder->column_count) + column * builder->capacity;
}

/* Gives the column values, for the caller to fill. */
Value *builder_add_values(BatchBuilder *builder, size_t column);

static inline Batch builder_batch(const BatchBuilder *builder, size_t row_count) {
  return (Batch){
      .columns = builder->columns, .column_count = builder->column_count, .row_count = row_count};
}

/* Fills the builder from rows that pack_cells laid end to end. Returns the end of those. */
const uint8_t *batch_from_rows(BatchBuilder *builder, const uint8_t *rows, size_t row_count);

/* Makes `*batch` one of its selected rows alone, for a stage whose loops want them side by side. */
bool batch_gather(Context *context, BatchBuilder *builder, Batch *batch);

/* Appends a batch as bytes, so that it can wait. It must have no selection. */
bool batch_pack(Context *context, Buffer *packed, const Batch *batch);

/* Reads one back and advances `*packed`. It gets `extra_count` more columns for the caller to fill.
 */
bool batch_unpack(Context *context, BatchBuilder *builder, const uint8_t **packed,
                  size_t extra_count, Batch *batch);
