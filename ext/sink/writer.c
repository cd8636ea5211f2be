/* Outputs are taken in order, which gives each byte its offset in its file. Where the destination
 * allows it, the writes are deferred: they stay with the output, for any thread to make. */
#include "sink/writer.h"

#include "base/sizes.h"

typedef struct {
  uint32_t part;
  uint64_t offset;
  const uint8_t *bytes;
  size_t size;
} DeferredWrite;

static bool write_deferred(const Writer *writer, Output *output) {
  for (size_t i = 0; i < ITEM_COUNT(output->deferred, DeferredWrite); i++) {
    const DeferredWrite *each = ITEMS(output->deferred, DeferredWrite) + i;
    if (!destination_write(writer->destination, each->part, each->offset, each->bytes, each->size))
      return false;
  }
  output->deferred.size = 0;
  return true;
}

static bool may_defer(const Writer *writer) {
  return writer->taking && destination_reach(writer->destination);
}

/* The bytes are the output's. */
static bool defer_write(Writer *writer, const uint8_t *bytes, size_t size) {
  DeferredWrite deferred = {writer->part, writer->offset, bytes, size};
  writer->offset += size;
  return buffer_append(writer->sink.context, &writer->taking->deferred, &deferred, sizeof deferred);
}

static bool write_now(Writer *writer, const void *bytes, size_t size) {
  uint64_t offset = writer->offset;
  Output *output = writer->taking;
  /* A write that is out of reach would wait for those that this very thread has deferred. */
  if (output && output->deferred.size) {
    uint64_t reach = offset + size - ITEMS(output->deferred, DeferredWrite)->offset;
    if (reach > destination_reach(writer->destination) && !write_deferred(writer, output))
      return false;
  }
  writer->offset += size;
  return destination_write(writer->destination, writer->part, offset, bytes, size);
}

/* Writes one of the writer's own buffers, or trades it for one of the output's. It is left empty.
 */
static bool write_buffer(Writer *writer, Buffer *buffer) {
  Buffer full = *buffer;
  buffer->size = 0;
  if (!full.size) return true;
  bool is_usual = full.capacity <= 2 * task_size(writer->sink.context);
  if (!may_defer(writer) || !is_usual || writer->held_count == COUNT_OF(writer->taking->held))
    return write_now(writer, full.bytes, full.size);
  Buffer *held = &writer->taking->held[writer->held_count++];
  *buffer = (Buffer){held->bytes, 0, held->capacity};
  *held = full;
  return defer_write(writer, full.bytes, full.size);
}

static bool flush_queued(Writer *writer) { return write_buffer(writer, &writer->queued); }

static bool is_worth_a_write(const Writer *writer, size_t size) {
  return size >= chunk_size(writer->sink.context) / 16;
}

static bool emit(Writer *writer, const void *bytes, size_t size) {
  Context *context = writer->sink.context;
  if (!size) return true;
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
  row->list_start = 0;
  if (!move_to_part(writer, writer->sink.open.part)) return false;
  if (is_worth_a_write(writer, size))
    return flush_queued(writer) && write_buffer(writer, &row->bytes);
  row->bytes.size = 0;
  return emit(writer, row->bytes.bytes, size);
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

static bool emit_span(Writer *writer, const Output *output, const Span *span) {
  size_t size = span->end - span->start;
  if (!size) return true;
  const uint8_t *bytes = output->rows.bytes.bytes + span->start;
  if (!may_defer(writer) || !is_worth_a_write(writer, size)) return emit(writer, bytes, size);
  return flush_queued(writer) && defer_write(writer, bytes, size);
}

static bool take_span(Writer *writer, const Output *output, const Span *span) {
  if (!move_to_part(writer, span->part) || !emit_span(writer, output, span)) return false;
  if (!span->list.spool) return true;
  return sink_pass_spooled_list(&writer->sink, span) && emit_open_row(writer);
}

static bool take_head(Sink *sink, Output *output) {
  bool ended = false;
  if (!sink_join_head(sink, output, &ended)) return false;
  return !ended || emit_open_row((Writer *)sink);
}

static bool take_output(Sink *sink, Output *output) {
  Writer *writer = (Writer *)sink;
  writer->taking = output;
  writer->held_count = 0;
  count(sink->context, COUNT_LINES_WRITTEN, output->row_count);
  if (!take_head(sink, output)) return false;
  for (size_t i = 0; i < ITEM_COUNT(output->spans, Span); i++)
    if (!take_span(writer, output, ITEMS(output->spans, Span) + i)) return false;
  if (!sink_open_tail(sink, output)) return false;
  writer->taking = NULL;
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
