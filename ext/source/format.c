/* The steps between a format's cells and the consumer, which are the same for every format. */
#include "source/format.h"

bool deliver_batch(Parser *parser) {
  Batch batch = builder_batch(&parser->builder, parser->row_count);
  batch.lines = parser->row_lines;
  parser->delivered += parser->row_count;
  parser->row_count = 0;
  if (!batch.row_count) return true;
  if (!finish_cells(parser->context, &parser->columns, &parser->builder, batch.row_count))
    return false;
  return parser->consumer->take(parser->consumer->self, parser->state, &batch);
}
