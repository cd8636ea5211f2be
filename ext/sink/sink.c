/* Builds rows from a task's pieces, and joins those of a group that spans tasks. */
#include "sink/sink.h"

#include "base/sizes.h"
#include "sink/tuples.h"

static size_t sink_key_count(const Sink *sink) { return sink->codec->shape->key_count; }
static size_t sink_list_count(const Sink *sink) { return sink->codec->shape->value_count; }

/* The first list goes into the open row as it comes, and the joiner holds the others. */
void sink_start(Sink *sink) {
  sink->list_style = list_style_for(sink->listing, sink->format->check_item);
  sink->joiner.context = sink->context;
  if (sink->codec) sink->joiner.list_count = greater(sink_list_count(sink), 1) - 1;
}

bool sink_begin_list(const Sink *sink, RowBuffer *rows, size_t column) {
  bool begun = sink->format->begin_cell(sink, &rows->bytes, column, COLUMN_LIST);
  rows->list_start = rows->bytes.size;
  rows->list_has_left = false;
  return begun;
}

/* Adds the first fields of a record: the key columns, or those and the values. */
static bool add_fields(const Sink *sink, FieldReader *reader, Buffer *rows, const uint8_t *record,
                       size_t field_count) {
  const RowFormat *format = sink->format;
  size_t key_count = sink_key_count(sink);
  locate_first_fields(reader, record, field_count);
  for (size_t column = 0; column < field_count; column++) {
    Place place = located_field(reader, column);
    ColumnKind kind = column < key_count ? COLUMN_KEY : COLUMN_CELL;
    if (!format->begin_cell(sink, rows, column, kind)) return false;
    if (format->plain) {
      if (!buffer_reserve(sink->context, rows, field_room(record))) return false;
      if (format_field(rows, place, format->plain)) continue;
    }
    Cell cell = {.type = CELL_NULL};
    bool used = column < key_count || sink_uses_value(sink, column - key_count);
    if (used && !read_place(reader, place, &cell)) return false;
    if (!format->add_cell(sink, rows, &cell, kind)) return false;
  }
  return true;
}

static bool begin_list(const Sink *sink, RowBuffer *rows, size_t value) {
  return sink_begin_list(sink, rows, sink_key_count(sink) + value);
}

/* Each of the next three takes a piece of a task in either form. */
static bool add_keys(const Sink *sink, Output *output, const SortTask *task, const Piece *piece,
                     Buffer *rows) {
  if (task->scheme) return add_tuple_keys(sink, output, piece, rows);
  return add_fields(sink, &output->reader, rows, piece->key_record, sink_key_count(sink));
}

static bool load_piece(Output *output, const SortTask *task, const Piece *piece) {
  return task->scheme || field_reader_load(&output->reader, ITEMS(task->entries, Entry), piece);
}

static bool add_items(const Sink *sink, Output *output, const SortTask *task, const Piece *piece,
                      size_t value, Buffer *list) {
  if (!sink_uses_value(sink, value)) return true;
  if (task->scheme) return add_tuple_items(sink, output, piece, value, list);
  return list_partial(&sink->list_style, &output->reader, value, list);
}

static bool end_list(const Sink *sink, RowBuffer *rows, size_t value, uint64_t item_count) {
  if (!sink_uses_value(sink, value)) item_count = 0;
  if (!list_finish(sink->context, &sink->list_style, item_count, &rows->bytes)) return false;
  return sink->format->end_list(sink, rows, item_count ? CELL_TEXT : CELL_NULL);
}

/* For a group that lies wholly in this task. */
static bool add_group(const Sink *sink, Output *output, const SortTask *task, const Piece *piece) {
  RowBuffer *rows = &output->rows;
  if (!add_keys(sink, output, task, piece, &rows->bytes)) return false;
  if (!load_piece(output, task, piece)) return false;
  for (size_t value = 0; value < sink_list_count(sink); value++) {
    if (!begin_list(sink, rows, value)) return false;
    if (!add_items(sink, output, task, piece, value, &rows->bytes)) return false;
    if (!end_list(sink, rows, value, piece->count)) return false;
  }
  return sink->format->end_row(sink, &rows->bytes, piece->count, piece->part);
}

static bool add_groups(const Sink *sink, Output *output, const SortTask *task, const Piece *piece,
                       const Piece *end) {
  const FieldStyle *line = sink->format->plain;
  output->row_count += (size_t)(end - piece);
  for (; piece < end; piece++) {
    if (line && task->scheme)
      piece = add_plain_tuple_groups(sink, output, piece, end);
    else if (line)
      piece = format_groups(&output->reader, &output->rows.bytes, ITEMS(task->entries, Entry),
                            piece, end, line, &sink->list_style.items);
    if (piece == end) break;
    if (!piece || !add_group(sink, output, task, piece)) return false;
  }
  return true;
}

/* With `rows`, each entry is a row. */
static bool add_entries(const Sink *sink, Output *output, const Entry *entries,
                        const Piece *piece) {
  const FieldStyle *line = sink->format->plain;
  const Entry *first = entries + piece->first, *end = first + piece->count;
  Buffer *rows = &output->rows.bytes;
  output->row_count += piece->count;
  for (const Entry *entry = first; entry < end; entry++) {
    if (line) entry = format_rows(&output->reader, rows, entry, end, line);
    if (entry == end) break;
    if (!add_fields(sink, &output->reader, rows, entry->record, sink->width)) return false;
    uint64_t n = piece->items_before + (size_t)(entry - first) + 1;
    if (!sink->format->end_row(sink, rows, n, piece->part)) return false;
  }
  return true;
}

static bool add_rows_of(const Sink *sink, Output *output, const SortTask *task, const Piece *piece,
                        const Piece *end) {
  if (task->scheme) return add_tuple_rows(sink, output, piece, end);
  for (; piece < end; piece++)
    if (!add_entries(sink, output, ITEMS(task->entries, Entry), piece)) return false;
  return true;
}

/* The pieces are of one part. */
static bool add_span(const Sink *sink, Output *output, const SortTask *task, const Piece *piece,
                     const Piece *end) {
  Span span = {.part = piece->part, .start = output->rows.bytes.size};
  if (!(sink->listing->rows ? add_rows_of : add_groups)(sink, output, task, piece, end))
    return false;
  span.end = output->rows.bytes.size;
  return buffer_append(sink->context, &output->spans, &span, sizeof span);
}

static bool make_fragment(const Sink *sink, Output *output, const SortTask *task,
                          const Piece *piece, Fragment *fragment) {
  RowBuffer *row = &fragment->row;
  fragment->present = true;
  fragment->part = piece->part;
  fragment->item_count = piece->count;
  row->bytes.size = 0;
  if (piece->opens && !add_keys(sink, output, task, piece, &row->bytes)) return false;
  if (!sink_list_count(sink)) return true;
  if (piece->opens && !begin_list(sink, row, 0)) return false;
  if (!load_piece(output, task, piece)) return false;
  if (!add_items(sink, output, task, piece, 0, &row->bytes)) return false;
  if (!begin_list_block(&sink->joiner, &fragment->partials)) return false;
  for (size_t value = 1; value < sink_list_count(sink); value++) {
    if (!add_items(sink, output, task, piece, value, &fragment->partials)) return false;
    end_block_list(&fragment->partials, value - 1);
  }
  return true;
}

bool sink_format_task(const Sink *sink, const GroupedTask *grouped, Output *output) {
  const SortTask *task = &grouped->task;
  size_t piece_count = ITEM_COUNT(grouped->pieces, Piece);
  output_clear(output);
  if (!piece_count) return true;
  bool is_ready = task->scheme ? load_tuple_task(sink, grouped, output)
                               : field_reader_prepare(&output->reader, sink->context, sink->codec);
  if (!is_ready) return false;

  const Piece *piece = ITEMS(grouped->pieces, Piece), *end = piece + piece_count;
  bool joins = !sink->listing->rows;
  if (joins && !piece->opens && !make_fragment(sink, output, task, piece++, &output->head))
    return false;
  const Piece *tail = joins && piece < end ? --end : NULL;
  while (piece < end) {
    const Piece *span_end = end[-1].part == piece->part ? end : piece;
    while (span_end < end && span_end->part == piece->part) span_end++;
    if (!add_span(sink, output, task, piece, span_end)) return false;
    piece = span_end;
  }
  output->row_count += tail != NULL;
  return !tail || make_fragment(sink, output, task, tail, &output->tail);
}

/* A writer leaves the open row empty, so most of a giant group's text need not be copied in order.
 * A large buffer stays, or each output would come to have one. */
static bool move_to_open_row(Sink *sink, Buffer *text) {
  Buffer open = sink->open.row.bytes;
  if (open.size || !text->size || open.capacity > 2 * task_size(sink->context))
    return buffer_append(sink->context, &sink->open.row.bytes, text->bytes, text->size);
  sink->open.row.bytes = *text;
  *text = open;
  return true;
}

static bool add_fragment(Sink *sink, Fragment *fragment) {
  sink->open.item_count += fragment->item_count;
  if (!move_to_open_row(sink, &fragment->row.bytes)) return false;
  if (sink_list_count(sink) && !sink->kind->list_grew(sink)) return false;
  return joiner_add(&sink->joiner, &fragment->partials);
}

static bool add_held_list(Sink *sink, size_t value) {
  RowBuffer *row = &sink->open.row;
  if (!begin_list(sink, row, value)) return false;
  for (size_t block = 0; block < joiner_block_count(&sink->joiner); block++) {
    if (!keep_going(sink->context)) return false;
    if (!joiner_read_list(&sink->joiner, value - 1, block, &row->bytes)) return false;
    if (!sink->kind->list_grew(sink)) return false;
  }
  return true;
}

static bool end_open_row(Sink *sink) {
  Fragment *open = &sink->open;
  for (size_t value = 0; value < sink_list_count(sink); value++) {
    if (value && !add_held_list(sink, value)) return false;
    if (!end_list(sink, &open->row, value, open->item_count)) return false;
  }
  joiner_clear(&sink->joiner);
  open->present = false;
  return sink->format->end_row(sink, &open->row.bytes, open->item_count, open->part);
}

bool sink_join_head(Sink *sink, Output *output, bool *ended) {
  if (output && output->head.present && !add_fragment(sink, &output->head)) return false;
  *ended = sink->open.present && (!output || output->tail.present);
  return !*ended || end_open_row(sink);
}

bool sink_open_tail(Sink *sink, Output *output) {
  Fragment *open = &sink->open;
  if (!output->tail.present) return true;
  open->present = true;
  open->part = output->tail.part;
  open->item_count = 0;
  open->row = (RowBuffer){open->row.bytes, .list_start = output->tail.row.list_start};
  open->row.bytes.size = 0;
  return add_fragment(sink, &output->tail);
}

void output_clear(Output *output) {
  output->rows.bytes.size = output->spans.size = output->row_count = 0;
  output->head.present = output->tail.present = false;
}

void output_free(Context *context, Output *output) {
  FREE_BUFFERS(context, &output->head.row.bytes, &output->head.partials, &output->tail.row.bytes,
               &output->tail.partials, &output->rows.bytes, &output->spans, &output->deferred,
               &output->held[0], &output->held[1]);
  field_reader_free(&output->reader);
  tuple_output_free(context, output->tuples);
}

void sink_stop(Sink *sink) {
  joiner_free(&sink->joiner);
  arena_free(sink->context, &sink->arena);
  buffer_free(sink->context, &sink->open.row.bytes);
}
