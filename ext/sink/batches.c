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

ALWAYS_INLINE uint8_t *put_plain_integer(uint8_t *to, int64_t integer) {
  if ((uint64_t)integer >= 100000000) return to + integer_text(integer, to);
  uint64_t digits = eight_digits((uint64_t)integer);
  unsigned zeros = leading_zero_digits(digits);
  store64(to, digits >> 8 * zeros);
  return to + 8 - zeros;
}

/* Returns the end, or NULL unless the cell is a number or short text that needs no quotes. The text
 * is searched for special bytes only if `checks`. */
ALWAYS_INLINE uint8_t *put_plain_cell(const Sink *sink, uint8_t *to, const Cell *cell,
                                      bool checks) {
  if (cell->type == CELL_TEXT) {
    const uint8_t *text = cell->bytes;
    size_t size = cell->size;
    if (UNLIKELY(size - 1 >= PLAIN_CELL_MAX || *text == ' ')) return NULL;
    if (checks && holds_special_byte(text, size, sink->format->plain->special)) return NULL;
    return copy_short(to, text, size);
  }
  if (cell->type == CELL_INTEGER) return put_plain_integer(to, cell->integer);
  return cell->type == CELL_REAL ? to + cell_as_text(sink->context->host, cell, to).size : NULL;
}

static size_t selected_row(const Batch *batch, size_t index) {
  return batch->selection ? batch->selection[index] : index;
}

static uint32_t part_of_row(const Sink *sink, const Batch *batch, size_t index) {
  return (uint32_t)batch->columns[sink->width + 1].cells[selected_row(batch, index)].integer;
}

static size_t plain_line_room(const Sink *sink) { return sink->width * (PLAIN_CELL_MAX + 1); }

/* Adds the selected rows from `index` on, and returns the index of the first that it did not:
 * `end`, or one that has no room or a cell that is not plain. */
ALWAYS_INLINE size_t put_plain_lines(const Sink *sink, const Batch *batch, size_t index, size_t end,
                                     Buffer *rows, bool checks) {
  const uint8_t delimiter = (uint8_t)*sink->format->plain->separator;
  const uint8_t *room_end = rows->bytes + rows->capacity - plain_line_room(sink);
  const Column *first = batch->columns, *after_last = first + sink->width;
  for (uint8_t *to = buffer_end(rows); index < end && to < room_end; index++) {
    size_t row = selected_row(batch, index);
    for (const Column *column = first; column < after_last; column++) {
      to = put_plain_cell(sink, to, &column->cells[row], checks);
      if (UNLIKELY(!to)) return index;
      *to++ = delimiter;
    }
    to[-1] = '\n';
    buffer_end_at(rows, to);
  }
  return index;
}

/* The same. It is quicker to search whole lines than each cell, and their delimiters and line ends
 * should be all the special bytes that they have. If not, it sets `*checks_cells` and starts over.
 */
VECTORISED(size_t, add_plain_lines,
           (const Sink *sink, const Batch *batch, size_t index, size_t end, Buffer *rows,
            bool *checks_cells),
           (sink, batch, index, end, rows, checks_cells)) {
  if (!*checks_cells) {
    size_t start = rows->size, next = put_plain_lines(sink, batch, index, end, rows, false);
    size_t found =
        count_special_bytes(rows->bytes + start, rows->size - start, sink->format->plain->special);
    if (found == (next - index) * sink->width) return next;
    *checks_cells = true;
    rows->size = start;
  }
  return put_plain_lines(sink, batch, index, end, rows, true);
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

static bool end_span(const Sink *sink, Output *output, uint32_t part) {
  Span *span = open_span(sink, output, part);
  if (span) span->end = output->rows.bytes.size;
  return span != NULL;
}

/* The selected rows from `index` to `end`, which are of this part. */
static bool add_rows_of_part(const Sink *sink, const Batch *batch, size_t index, size_t end,
                             uint32_t part, Output *output) {
  Buffer *rows = &output->rows.bytes;
  bool may_be_plain = may_have_plain_lines(sink), checks_cells = false;
  while (index < end) {
    if (may_be_plain && !buffer_reserve(sink->context, rows, plain_line_room(sink))) return false;
    size_t next =
        may_be_plain ? add_plain_lines(sink, batch, index, end, rows, &checks_cells) : index;
    if (next == index && !add_batch_row(sink, batch, selected_row(batch, index), output))
      return false;
    if (!end_span(sink, output, part)) return false;
    index = greater(next, index + 1);
  }
  return true;
}

bool sink_add_batch(const Sink *sink, const Batch *batch, Output *output) {
  size_t row_count = batch->selection ? batch->selected_count : batch->row_count;
  output->row_count += row_count;
  for (size_t index = 0, end; index < row_count; index = end) {
    uint32_t part = part_of_row(sink, batch, index);
    end = index + 1;
    while (end < row_count && part_of_row(sink, batch, end) == part) end++;
    if (!add_rows_of_part(sink, batch, index, end, part, output)) return false;
  }
  return true;
}
