/* Outputs are taken in order, which gives each byte its offset in its file. Large spans of part
 * files are then written by any thread, and all else at once. */
#include "sink/writer.h"

#include "base/sizes.h"

static bool write_now(Writer *writer, const void *bytes, size_t size) {
  uint64_t offset = writer->offset;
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
  count(context, COUNT_BYTES_WRITTEN, size);
  if (is_worth_a_write(writer, size)) return flush_queued(writer) && write_now(writer, bytes, size);
  if (!buffer_append(context, &writer->queued, bytes, size)) return false;
  return writer->queued.size < chunk_size(context) || flush_queued(writer);
}

/* Every part that is passed on the way gets its header, even if nothing else. */
static bool move_to_part(Writer *writer, uint32_t part) {
  while (destination_has_parts(writer->destination) && writer->part < part) {
    if (!flush_queued(writer) || !keep_going(writer->sink.context)) return false;
    writer->part++;
    writer->offset = 0;
    if (!emit(writer, writer->header.bytes, writer->header.size)) return false;
  }
  return true;
}

static bool emit_open_row(Sink *sink) {
  Writer *writer = (Writer *)sink;
  RowBuffer *row = &sink->open.row;
  size_t size = row->bytes.size;
  row->bytes.size = row->list_start = 0;
  return move_to_part(writer, sink->open.part) && emit(writer, row->bytes.bytes, size);
}

static bool take_span(Writer *writer, const Output *output, Span *span) {
  size_t size = span->end - span->start;
  if (!move_to_part(writer, span->part)) return false;
  span->deferred = destination_has_parts(writer->destination) && is_worth_a_write(writer, size);
  if (!span->deferred) return !size || emit(writer, output->rows.bytes.bytes + span->start, size);
  if (!flush_queued(writer)) return false;
  count(writer->sink.context, COUNT_BYTES_WRITTEN, size);
  span->offset = writer->offset;
  writer->offset += size;
  return true;
}

static bool take_head(Sink *sink, const Output *output) {
  bool ended = false;
  if (!sink_join_head(sink, output, &ended)) return false;
  return !ended || emit_open_row(sink);
}

static bool take_output(Sink *sink, Output *output) {
  count(sink->context, COUNT_LINES_WRITTEN, output->row_count);
  if (!take_head(sink, output)) return false;
  for (size_t i = 0; i < ITEM_COUNT(output->spans, Span); i++)
    if (!take_span((Writer *)sink, output, ITEMS(output->spans, Span) + i)) return false;
  return sink_open_tail(sink, output);
}

static bool write_deferred_spans(Sink *sink, const Output *output) {
  for (size_t i = 0; i < ITEM_COUNT(output->spans, Span); i++) {
    const Span *span = ITEMS(output->spans, Span) + i;
    if (span->deferred &&
        !destination_write(((Writer *)sink)->destination, span->part, span->offset,
                           output->rows.bytes.bytes + span->start, span->end - span->start))
      return false;
  }
  return true;
}

static const SinkKind writer_kind = {
    .list_grew = emit_open_row, .take = take_output, .write = write_deferred_spans};

static bool format_header(Writer *writer, const char *const *names) {
  const Sink *sink = &writer->sink;
  for (size_t column = 0; column < sink_width(sink); column++) {
    Cell name = text_cell(names[column], strlen(names[column]));
    if (!sink_add_cell(sink, &writer->header, column, &name)) return false;
  }
  return !sink_width(sink) || sink->format->end_row(sink, &writer->header, 0, 0);
}

bool writer_start(Writer *writer, const char *const *header) {
  Sink *sink = &writer->sink;
  sink->kind = &writer_kind;
  sink->format = &writer->format->rows;
  if (!writer->format->check_listing(sink->context, sink->listing)) return false;
  sink_start(sink);
  if (header && !format_header(writer, header)) return false;
  return emit(writer, writer->header.bytes, writer->header.size);
}

bool writer_finish(Writer *writer) {
  if (!take_head(&writer->sink, NULL)) return false;
  if (!move_to_part(writer, writer->sink.codec->shape->partitioning.parts - 1)) return false;
  return flush_queued(writer);
}

void writer_stop(Writer *writer) {
  buffer_free(writer->sink.context, &writer->header);
  buffer_free(writer->sink.context, &writer->queued);
  sink_stop(&writer->sink);
}
