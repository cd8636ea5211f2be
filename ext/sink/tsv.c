/* TSV, as Hadoop and the Unix tools have it: a line for each row, and a tab after each cell but the
 * last. So no cell can hold either. */
#include "sink/text_format.h"
#include "value/json.h"
#include "value/quote.h"

#define TSV_BREAKS "\t\r\n"

static bool check_tsv_separator(Sink *sink, const char *const *names, Buffer *opening) {
  (void)names, (void)opening;
  if (!strpbrk(sink->list_style.items.separator, TSV_BREAKS)) return true;
  return fail(sink->context,
              "sep= holds a tab or a line end, which a TSV cell cannot: use another, "
              "or output=csv, or format=json");
}

static bool check_tsv_text(Context *context, const Cell *text) {
  if (!text_holds_any(text, TSV_BREAKS)) return true;
  return fail(context,
              "TSV cannot hold the tab or line end in '%.*s': use output=csv or format=json",
              (int)lesser(text->size, 40), text->bytes);
}

static bool begin_tsv_cell(const Sink *sink, Buffer *rows, size_t column, ColumnKind kind) {
  (void)kind;
  return !column || append_byte(sink->context, rows, '\t');
}

/* A reader would take the quotes off "x", so with `rows` a cell that starts with one is quoted.
 * Lines with lists have no such quotes, which could not be told from those of the items. Under
 * format=json the cell is a JSON string, as is one that TSV cannot hold. */
static bool add_tsv_cell(const Sink *sink, Buffer *rows, const Cell *cell, ColumnKind kind) {
  (void)kind;
  Context *context = sink->context;
  size_t start = rows->size;
  Cell text;
  if (!append_cell_text(context, rows, cell, &text)) return false;
  if (!holds_special_byte(text.bytes, text.size, '"')) return true;
  Format format = sink->listing->format;
  bool looks_quoted = text.bytes[0] == '"';
  if (format == FORMAT_JSON && (looks_quoted || text_holds_any(&text, TSV_BREAKS))) {
    rows->size = start;
    Cell string = text_cell(cell->bytes, cell->size);
    return json_append(context, rows, &string);
  }
  if (!check_tsv_text(context, &text)) return false;
  if (!looks_quoted || !sink->listing->rows || format == FORMAT_PLAIN) return true;
  return quote_in_place(context, rows, start);
}

static bool end_tsv_list(const Sink *sink, RowBuffer *rows, CellType type) {
  (void)sink, (void)rows, (void)type;
  return true;
}

static const FieldStyle tsv_line = {.separator = "\t", .separator_size = 1, .special = '"'};

const TextFormat tsv_format = {.rows = {.begin_cell = begin_tsv_cell,
                                        .add_cell = add_tsv_cell,
                                        .end_list = end_tsv_list,
                                        .end_row = end_line,
                                        .check_item = check_tsv_text,
                                        .plain = &tsv_line},
                               .start = check_tsv_separator};
