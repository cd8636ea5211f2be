/* CSV as in RFC 4180, but with LF. A cell has quotes only if it needs them. */
#include "sink/text_format.h"
#include "value/quote.h"

/* A list of this size is quoted whatever it holds, so that it can be written before it ends. */
enum { LONG_LIST_SIZE = 1 << 14 };

bool begin_csv_cell(const Sink *sink, Buffer *rows, size_t column, ColumnKind kind) {
  (void)kind;
  return !column || append_byte(sink->context, rows, ',');
}

/* Some readers drop the blanks before a cell, and take a row of blanks for no row. */
static bool needs_quotes(const Sink *sink, const Cell *text, CellType type) {
  if (!text->size) return type != CELL_NULL;
  if (text->bytes[0] == ' ') return true;
  if (sink->width == 1 && text_holds_any(text, ";|")) return true;
  return holds_special_byte(text->bytes, text->size, ',') && text_holds_any(text, ",\"\r\n\t");
}

bool end_csv_cell(const Sink *sink, Buffer *rows, size_t start, CellType type) {
  if (!buffer_reserve(sink->context, rows, 0)) return false;
  Cell text = text_cell(rows->bytes + start, rows->size - start);
  return !needs_quotes(sink, &text, type) || quote_in_place(sink->context, rows, start);
}

static bool add_csv_cell(const Sink *sink, Buffer *rows, const Cell *cell, ColumnKind kind) {
  (void)kind;
  Cell text;
  if (!append_cell_text(sink->context, rows, cell, &text)) return false;
  return end_csv_cell(sink, rows, rows->size - text.size, cell->type);
}

static bool is_long_list(const RowBuffer *row) {
  return row->list_has_left || row->bytes.size - row->list_start >= LONG_LIST_SIZE;
}

static bool prepare_csv_list(const Sink *sink, RowBuffer *row, bool *may_leave) {
  *may_leave = is_long_list(row);
  if (!*may_leave) return true;
  return escape_quotes(sink->context, &row->bytes, row->list_start, !row->list_has_left);
}

static bool end_csv_list(const Sink *sink, RowBuffer *rows, CellType type) {
  bool is_long = false;
  if (!prepare_csv_list(sink, rows, &is_long)) return false;
  if (is_long) return append_byte(sink->context, &rows->bytes, '"');
  return end_csv_cell(sink, &rows->bytes, rows->list_start, type);
}

bool mark_null_row(const Sink *sink, Buffer *rows) {
  size_t start = rows->size;
  while (start && rows->bytes[start - 1] == ',') start--;
  bool is_all_null = sink->width && (!start || rows->bytes[start - 1] == '\n');
  return !is_all_null || buffer_append(sink->context, rows, "\"\"", 2);
}

static bool end_csv_row(const Sink *sink, Buffer *rows, uint64_t n, uint32_t part) {
  return mark_null_row(sink, rows) && end_line(sink, rows, n, part);
}

/* A file of one column has no commas to show its delimiter, so cells with another likely one get
 * quotes too. The short way for plain fields does not look for those. */
static bool start_csv(Sink *sink, const char *const *names, Buffer *opening) {
  static const RowFormat one_column = {.begin_cell = begin_csv_cell,
                                       .add_cell = add_csv_cell,
                                       .end_list = end_csv_list,
                                       .end_row = end_csv_row};
  (void)names, (void)opening;
  if (sink->width == 1) sink->format = &one_column;
  return true;
}

static const FieldStyle csv_line = {
    .separator = ",", .separator_size = 1, .special = ',', .long_list_size = LONG_LIST_SIZE};

const TextFormat csv_format = {.rows = {.begin_cell = begin_csv_cell,
                                        .add_cell = add_csv_cell,
                                        .end_list = end_csv_list,
                                        .end_row = end_csv_row,
                                        .plain = &csv_line},
                               .start = start_csv,
                               .prepare_list = prepare_csv_list};
