/* Outputs are taken in order, which gives each byte its offset in its file. Where the destination
 * allows it, large spans are deferred, and then written by any thread. All else is written at once.
 */
#include "sink/writer.h"

#include "base/sizes.h"

static bool write_deferred(const Writer *writer, Output *output) {
  for (size_t i = 0; i < ITEM_COUNT(output->spans, Span); i++) {
    Span *span = ITEMS(output->spans, Span) + i;
    if (!span->deferred) continue;
    span->deferred = false;
    if (!destination_write(writer->destination, span->part, span->offset,
                           output->rows.bytes.bytes + span->start, span->end - span->start))
      return false;
  }
  return true;
}

static bool write_now(Writer *writer, const void *bytes, size_t size) {
  uint64_t offset = writer->offset;
  /* A write that is out of reach would wait for spans that this very thread has deferred. */
  if (writer->taking &&
      offset + size - writer->deferred_from > destination_reach(writer->destination)) {
    if (!write_deferred(writer, writer->taking)) return false;
    writer->taking = NULL;
  }
  writer->offset += size;
  return !size || destination_write(writer->destination, writer->part, offset, bytes, size);
}

static bool flush_queued(Writer *writer) {
  size_t size = writer->queued.size;
  writer->queued.size = 0;
  return write_now(writer, writer->queued.bytes, size);
}

static bool is_worth_a_write(const Writer *writer, size_t size) {
  return size >= chunk_size(writer->sink.context) / 16;
}

static bool emit(Writer *writer, const void *bytes, size_t size) {
  Context *context = writer->sink.context;
  if (is_worth_a_write(writer, size)) return flush_queued(writer) && write_now(writer, bytes, size);
  if (!buffer_append(context, &writer->queued, bytes, size)) return false;
  return writer->queued.size < chunk_size(context) || flush_queued(writer);
}

/* Every part that is passed on the way gets its header, even if nothing else. */
static bool move_to_part(Writer *writer, uint32_t part) {
  uint32_t last = lesser(part, destination_file_count(writer->destination) - 1);
  while (writer->part < last) {
    if (!flush_queued(writer) || !keep_going(writer->sink.context)) return false;
    writer->part++;
    writer->offset = 0;
    if (!emit(writer, writer->opening.bytes, writer->opening.size)) return false;
  }
  return true;
}

static bool emit_open_row(Writer *writer) {
  RowBuffer *row = &writer->sink.open.row;
  size_t size = row->bytes.size;
  row->bytes.size = row->list_start = 0;
  return move_to_part(writer, writer->sink.open.part) && emit(writer, row->bytes.bytes, size);
}

static bool emit_list_so_far(Sink *sink) {
  Writer *writer = (Writer *)sink;
  RowBuffer *row = &sink->open.row;
  bool may_leave = true;
  if (writer->format->prepare_list && !writer->format->prepare_list(sink, row, &may_leave))
    return false;
  if (!may_leave) return true;
  row->list_has_left = true;
  return emit_open_row(writer);
}

static bool take_span(Writer *writer, Output *output, Span *span) {
  size_t size = span->end - span->start;
  if (!move_to_part(writer, span->part)) return false;
  span->deferred = false;
  if (destination_reach(writer->destination) && is_worth_a_write(writer, size)) {
    if (!flush_queued(writer)) return false;
    if (!writer->taking) writer->deferred_from = writer->offset;
    writer->taking = output;
    span->deferred = true;
    span->offset = writer->offset;
    writer->offset += size;
  } else if (size && !emit(writer, output->rows.bytes.bytes + span->start, size)) {
    return false;
  }
  if (!span->list.spool) return true;
  return sink_pass_spooled_list(&writer->sink, span) && emit_open_row(writer);
}

static bool take_head(Sink *sink, const Output *output) {
  bool ended = false;
  if (!sink_join_head(sink, output, &ended)) return false;
  return !ended || emit_open_row((Writer *)sink);
}

static bool take_output(Sink *sink, Output *output) {
  count(sink->context, COUNT_LINES_WRITTEN, output->row_count);
  if (!take_head(sink, output)) return false;
  for (size_t i = 0; i < ITEM_COUNT(output->spans, Span); i++)
    if (!take_span((Writer *)sink, output, ITEMS(output->spans, Span) + i)) return false;
  if (!sink_open_tail(sink, output)) return false;
  ((Writer *)sink)->taking = NULL;
  return true;
}

static bool write_output(Sink *sink, Output *output) {
  return write_deferred((Writer *)sink, output);
}

static const SinkKind writer_kind = {
    .list_grew = emit_list_so_far, .take = take_output, .write = write_output};

static bool format_header(Writer *writer, const char *const *names) {
  const Sink *sink = &writer->sink;
  for (size_t column = 0; column < sink->width; column++) {
    Cell name = text_cell(names[column], strlen(names[column]));
    if (!sink_add_cell(sink, &writer->opening, column, &name, COLUMN_KEY)) return false;
  }
  return !sink->width || sink->format->end_row(sink, &writer->opening, 0, 0);
}

bool writer_start(Writer *writer, Destination *destination, const char *const *names) {
  static const TextFormat *const formats[] = {[OUTPUT_TSV] = &tsv_format,
                                              [OUTPUT_CSV] = &csv_format,
                                              [OUTPUT_JSONL] = &jsonl_format,
                                              [OUTPUT_EXCEL] = &excel_format};
  const OutputOptions *options = destination_output(destination);
  Sink *sink = &writer->sink;
  writer->destination = destination;
  writer->format = formats[options->format];
  sink->kind = &writer_kind;
  sink->is_written = true;
  sink->format = &writer->format->rows;
  sink_start(sink);
  if (writer->format->start && !writer->format->start(sink, names, &writer->opening)) return false;
  if (options->header == CHOICE_YES && !format_header(writer, names)) return false;
  return emit(writer, writer->opening.bytes, writer->opening.size);
}

bool writer_finish(Writer *writer) {
  if (!take_head(&writer->sink, NULL)) return false;
  return move_to_part(writer, UINT32_MAX) && flush_queued(writer);
}

void writer_stop(Writer *writer) {
  buffer_free(writer->sink.context, &writer->opening);
  buffer_free(writer->sink.context, &writer->queued);
  sink_stop(&writer->sink);
}
