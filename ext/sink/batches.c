/* Rows from batches of finished results. */
#include "sink/sink.h"

/* The span that the next bytes belong to. */
static Span *open_span(const Sink *sink, Output *output, uint32_t part) {
  size_t span_count = ITEM_COUNT(output->spans, Span);
  Span *span = span_count ? ITEMS(output->spans, Span) + span_count - 1 : NULL;
  if (span && span->part == part && !span->list.spool) return span;
  size_t start = span ? span->end + (span->list.spool != NULL) : 0;
  span = buffer_push(sink->context, &output->spans, sizeof *span);
  if (span) *span = (Span){.part = part, .start = start};
  return span;
}

/* A sink that takes its outputs reads the list then, a little at a time. SQL needs it whole. */
static bool add_spooled_list(const Sink *sink, Output *output, const Cell *cell, uint32_t part) {
  Context *context = sink->context;
  SpooledList list;
  memcpy(&list, cell->bytes, sizeof list);
  if (sink->kind->take) {
    Span *span = open_span(sink, output, part);
    if (!span) return false;
    span->end = output->rows.bytes.size;
    span->list = list;
    /* One byte, which is in no span, shows the format that the cell is not empty. */
    return buffer_append(context, &output->rows.bytes, "*", 1);
  }
  if (!check_list_length(context, list.size)) return false;
  uint8_t *bytes = buffer_push(context, &output->rows.bytes, list.size);
  if (!bytes || !spool_read(context, list.spool, list.offset, bytes, list.size)) return false;
  return sink->format->end_list(sink, &output->rows, CELL_TEXT);
}

static bool add_batch_row(const Sink *sink, const Batch *batch, size_t row, Output *output) {
  RowBuffer *rows = &output->rows;
  uint64_t n = (uint64_t)batch->columns[sink->width].cells[row].integer;
  uint32_t part = (uint32_t)batch->columns[sink->width + 1].cells[row].integer;
  for (size_t column = 0; column < sink->width; column++) {
    const Cell *cell = &batch->columns[column].cells[row];
    if (sink->kinds[column] != COLUMN_LIST) {
      if (!sink_add_cell(sink, &rows->bytes, column, cell, sink->kinds[column])) return false;
      continue;
    }
    if (!sink_begin_list(sink, rows, column)) return false;
    if (cell->type == CELL_BLOB) {
      if (!add_spooled_list(sink, output, cell, part)) return false;
      continue;
    }
    if (!buffer_append(sink->context, &rows->bytes, cell->bytes, cell->size)) return false;
    if (!sink->format->end_list(sink, rows, cell->type)) return false;
  }
  if (!sink->format->end_row(sink, &rows->bytes, n, part)) return false;
  Span *span = open_span(sink, output, part);
  if (span) span->end = rows->bytes.size;
  return span != NULL;
}

bool sink_add_batch(const Sink *sink, const Batch *batch, Output *output) {
  size_t row_count = batch->selection ? batch->selected_count : batch->row_count;
  output->row_count += row_count;
  for (size_t i = 0; i < row_count; i++)
    if (!add_batch_row(sink, batch, batch->selection ? batch->selection[i] : i, output))
      return false;
  return true;
}
