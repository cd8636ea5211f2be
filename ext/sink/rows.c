/* A row is its packed cells and then a RowEnd. */
#include "sink/rows.h"

#include "base/sizes.h"

typedef struct {
  uint64_t n, part;
} RowEnd;

/* A list's size is not known until it ends, so it is packed with the long form of header. */
static bool begin_packed_cell(const Sink *sink, Buffer *rows, size_t column, ColumnKind kind) {
  (void)column;
  return kind != COLUMN_LIST || buffer_push(sink->context, rows, PACKED_LONG_HEADER);
}

static bool add_packed_cell(const Sink *sink, Buffer *rows, const Cell *cell, ColumnKind kind) {
  (void)kind;
  return pack_cells(sink->context, rows, cell, 1);
}

static bool end_packed_list(const Sink *sink, RowBuffer *rows, CellType type) {
  size_t size = rows->bytes.size - rows->list_start, start = rows->list_start - PACKED_LONG_HEADER;
  if (type == CELL_NULL) {
    rows->bytes.size = start;
    return add_packed_cell(sink, &rows->bytes, &(Cell){.type = CELL_NULL}, COLUMN_LIST);
  }
  rows->bytes.bytes[start] = PACKED_TYPE + CELL_TEXT;
  store32(rows->bytes.bytes + start + 1, (uint32_t)size);
  return check_list_length(sink->context, size);
}

static bool end_packed_row(const Sink *sink, Buffer *rows, uint64_t n, uint32_t part) {
  return buffer_append(sink->context, rows, &(RowEnd){n, part}, sizeof(RowEnd));
}

static const RowFormat packed_format = {.begin_cell = begin_packed_cell,
                                        .add_cell = add_packed_cell,
                                        .end_list = end_packed_list,
                                        .end_row = end_packed_row};

static bool check_open_list(Sink *sink) {
  return check_list_length(sink->context, sink->open.row.bytes.size - sink->open.row.list_start);
}

static const SinkKind result_reader_kind = {.list_grew = check_open_list};

bool result_reader_start(ResultReader *reader) {
  Sink *sink = &reader->sink;
  sink->kind = &result_reader_kind;
  sink->format = &packed_format;
  sink->joiner.older.allowance = side_share(sink->context);
  reader->cells = allocate(sink->context, sink->width * sizeof(Cell));
  sink_start(sink);
  return reader->cells != NULL;
}

static void turn_to_rows(ResultReader *reader, const Buffer *rows) {
  reader->at = rows->bytes;
  reader->end = rows->size ? buffer_end(rows) : rows->bytes;
}

/* Each output gives the joined row that it ends, if any, and then its own rows. */
static bool find_more_rows(ResultReader *reader) {
  Sink *sink = &reader->sink;
  if (reader->rows_are_next) {
    reader->rows_are_next = false;
    turn_to_rows(reader, &reader->output->rows.bytes);
    return true;
  }
  if (reader->output && !sink_open_tail(sink, reader->output)) return false;
  reader->output = reader->next_output(reader->self);
  bool ended = false;
  if (failed(sink->context) || !sink_join_head(sink, reader->output, &ended)) return false;
  if (ended) turn_to_rows(reader, &sink->open.row.bytes);
  reader->rows_are_next = reader->output != NULL;
  return ended || reader->output;
}

const Result *read_result(ResultReader *reader) {
  if (!reader->cells) return NULL;
  while (reader->at == reader->end)
    if (!find_more_rows(reader)) return NULL;
  RowEnd end;
  reader->at = unpack_cells(reader->at, reader->cells, reader->sink.width);
  memcpy(&end, reader->at, sizeof end);
  reader->at += sizeof end;
  reader->result = (Result){reader->cells, end.n, (uint32_t)end.part};
  return &reader->result;
}

void result_reader_stop(ResultReader *reader) {
  release(reader->sink.context, reader->cells);
  sink_stop(&reader->sink);
  *reader = (ResultReader){0};
}
