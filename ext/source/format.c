/* The step between a format's cells and the consumer, which is the same for every format. */
#include "source/format.h"

static void mark_named_nulls(Cell *cells, size_t cell_count, const FileOptions *options) {
  for (Cell *cell = cells; cell < cells + cell_count; cell++)
    if (cell->type == CELL_TEXT && is_named_null(cell, options) && cell->bytes[-1] != '"')
      *cell = (Cell){.type = CELL_NULL};
}

bool deliver_batch(Parser *parser) {
  const FileOptions *options = parser->input->options;
  Batch batch = builder_batch(&parser->builder, parser->row_count);
  batch.lines = parser->row_lines;
  parser->delivered += parser->row_count;
  parser->row_count = 0;
  for (size_t i = 0; options->null_count && i < batch.column_count; i++)
    mark_named_nulls(builder_cells(&parser->builder, i), batch.row_count, options);
  if (parser->with_filename) {
    batch.columns =
        memcpy(parser->with_filename, batch.columns, batch.column_count * sizeof(Column));
    batch.column_count++;
  }
  return !batch.row_count || parser->consumer->take(parser->consumer->self, parser->state, &batch);
}
