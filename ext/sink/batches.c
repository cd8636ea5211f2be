/* Rows from batches of finished results. */
#include "sink/sink.h"

#include "base/sizes.h"
#include "value/quote.h"
#include "value/real.h"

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

bool sink_pass_spooled_list(Sink *sink, const Span *span) {
  const SpooledList *list = &span->list;
  RowBuffer *row = &sink->open.row;
  sink->open.part = span->part;
  row->list_has_left = false;
  for (uint64_t done = 0, size = 0; done < list->size; done += size) {
    size = lesser(list->size - done, chunk_size(sink->context));
    uint8_t *bytes = buffer_push(sink->context, &row->bytes, size);
    if (!bytes || !keep_going(sink->context)) return false;
    if (!spool_read(sink->context, list->spool, list->offset + done, bytes, size)) return false;
    if (!sink->kind->list_grew(sink)) return false;
  }
  return sink->format->end_list(sink, row, CELL_TEXT);
}

enum { PLAIN_CELL_MAX = 2 * NUMBER_TEXT_MAX };

/* Returns the end, or NULL unless the cell is a number or short text that needs no quotes. */
ALWAYS_INLINE uint8_t *put_plain_cell(const Sink *sink, uint8_t *to, Cell cell, uint8_t special) {
  if (cell.type == CELL_INTEGER) return to + integer_text(cell.integer, to);
  if (cell.type == CELL_REAL) return to + cell_as_text(sink->context->host, &cell, to).size;
  if (cell.type != CELL_TEXT || cell.size - 1 >= PLAIN_CELL_MAX || *cell.bytes == ' ') return NULL;
  if (holds_special_byte(cell.bytes, cell.size, special)) return NULL;
  return copy_short(to, cell.bytes, cell.size);
}

/* False, with the rows as they were, unless every cell is plain. Room has been made. */
static bool add_plain_line(const Sink *sink, const Batch *batch, size_t row, Buffer *rows) {
  uint8_t delimiter = (uint8_t)*sink->format->plain->separator;
  uint8_t special = sink->format->plain->special;
  uint8_t *to = buffer_end(rows);
  for (const Column *column = batch->columns, *end = column + sink->width; column < end; column++) {
    to = put_plain_cell(sink, to, column->cells[row], special);
    if (!to) return false;
    *to++ = delimiter;
  }
  to[-1] = '\n';
  buffer_end_at(rows, to);
  return true;
}

static bool may_have_plain_lines(const Sink *sink) {
  const FieldStyle *line = sink->format->plain;
  for (size_t column = 0; column < sink->width; column++)
    if (sink->kinds[column] == COLUMN_LIST) return false;
  return sink->width && line && !line->json && !line->numbers_need_care;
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
  return sink->format->end_row(sink, &rows->bytes, n, part);
}

bool sink_add_batch(const Sink *sink, const Batch *batch, Output *output) {
  size_t row_count = batch->selection ? batch->selected_count : batch->row_count;
  output->row_count += row_count;
  Buffer *rows = &output->rows.bytes;
  bool may_be_plain = may_have_plain_lines(sink);
  for (size_t i = 0; i < row_count; i++) {
    size_t row = batch->selection ? batch->selection[i] : i;
    if (may_be_plain && !buffer_reserve(sink->context, rows, sink->width * (PLAIN_CELL_MAX + 1)))
      return false;
    bool is_plain = may_be_plain && add_plain_line(sink, batch, row, rows);
    if (!is_plain && !add_batch_row(sink, batch, row, output)) return false;
    Span *span =
        open_span(sink, output, (uint32_t)batch->columns[sink->width + 1].cells[row].integer);
    if (!span) return false;
    span->end = rows->size;
  }
  return true;
}
