/* Rows are laid out as packed cells, but a list is its text and then a mark, since its start may
 * have been hashed before its size is known. */
#include "sink/digest.h"

static bool begin_digested_cell(const Sink *sink, Buffer *rows, size_t column, ColumnKind kind) {
  (void)sink;
  (void)rows;
  (void)column;
  (void)kind;
  return true;
}

static bool add_digested_cell(const Sink *sink, Buffer *rows, const Cell *cell, ColumnKind kind) {
  (void)kind;
  return pack_cells(sink->context, rows, cell, 1);
}

/* No UTF-8 text has these bytes. */
static bool end_digested_list(const Sink *sink, RowBuffer *rows, CellType type) {
  uint64_t mark = UINT64_MAX - type;
  return buffer_append(sink->context, &rows->bytes, &mark, sizeof mark);
}

static bool end_digested_row(const Sink *sink, Buffer *rows, uint64_t n, uint32_t part) {
  uint64_t counts[] = {n, part};
  return buffer_append(sink->context, rows, counts, sizeof counts);
}

static const RowFormat digested_format = {.begin_cell = begin_digested_cell,
                                          .add_cell = add_digested_cell,
                                          .end_list = end_digested_list,
                                          .end_row = end_digested_row};

static void digest_bytes(Sink *sink, const uint8_t *bytes, size_t size) {
  if (size) XXH3_64bits_update(&((Digest *)sink)->hash, bytes, size);
}

static bool digest_open_row(Sink *sink) {
  RowBuffer *row = &sink->open.row;
  digest_bytes(sink, row->bytes.bytes, row->bytes.size);
  row->bytes.size = row->list_start = 0;
  return true;
}

static bool digest_head(Sink *sink, Output *output) {
  bool ended = false;
  return sink_join_head(sink, output, &ended) && (!ended || digest_open_row(sink));
}

static bool digest_output(Sink *sink, Output *output) {
  if (!digest_head(sink, output)) return false;
  for (size_t i = 0; i < ITEM_COUNT(output->spans, Span); i++) {
    const Span *span = ITEMS(output->spans, Span) + i;
    digest_bytes(sink, output->rows.bytes.bytes + span->start, span->end - span->start);
    if (!span->list.spool) continue;
    if (!sink_pass_spooled_list(sink, span) || !digest_open_row(sink)) return false;
  }
  return sink_open_tail(sink, output);
}

static const SinkKind digest_kind = {.list_grew = digest_open_row, .take = digest_output};

void digest_start(Digest *digest) {
  digest->sink.kind = &digest_kind;
  digest->sink.format = &digested_format;
  XXH3_64bits_reset(&digest->hash);
  sink_start(&digest->sink);
}

bool digest_finish(Digest *digest, uint64_t *hash) {
  if (!digest_head(&digest->sink, NULL)) return false;
  *hash = XXH3_64bits_digest(&digest->hash);
  return true;
}
