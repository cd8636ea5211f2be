/* TSV, as Hadoop and the Unix tools have it: tabs between cells, and no quoting. */
#include "sink/text_format.h"
#include "value/json.h"
#include "value/quote.h"

#define TSV_BREAKS "\t\r\n"

static bool check_tsv_listing(Context *context, const Listing *listing) {
  if (listing->rows || listing->format == FORMAT_JSON || !strpbrk(listing->separator, TSV_BREAKS))
    return true;
  return fail(
      context,
      "sep= holds a tab or a line end, which a TSV cell cannot: use another, or format=json");
}

static bool check_tsv_text(Context *context, const Cell *text) {
  if (!text_holds_any(text, TSV_BREAKS)) return true;
  return fail(context, "TSV cannot hold the tab or line end in '%.*s': use format=json",
              (int)lesser(text->size, 40), text->bytes);
}

static bool begin_tsv_cell(const Sink *sink, Buffer *rows, size_t column, bool is_list) {
  (void)is_list;
  return !column || buffer_append(sink->context, rows, "\t", 1);
}

/* Under format=json, a cell that TSV cannot hold is a JSON string, and so is one that looks like
 * a JSON string. */
static bool add_tsv_cell(const Sink *sink, Buffer *rows, const Cell *cell) {
  Context *context = sink->context;
  uint8_t digits[NUMBER_TEXT_MAX];
  Cell text = cell_as_text(context->host, cell, digits);
  if (sink->listing->format == FORMAT_JSON &&
      (text_holds_any(&text, TSV_BREAKS) || (text.size && text.bytes[0] == '"')))
    return json_append(context, rows, &text);
  return check_tsv_text(context, &text) && buffer_append(context, rows, text.bytes, text.size);
}

static bool end_tsv_list(const Sink *sink, RowBuffer *rows, CellType type) {
  (void)sink, (void)rows, (void)type;
  return true;
}

static bool end_tsv_row(const Sink *sink, Buffer *rows, uint64_t n, uint32_t part) {
  (void)n, (void)part;
  return buffer_append(sink->context, rows, "\n", 1);
}

static const FieldStyle tsv_line = {.separator = "\t", .separator_size = 1, .special = '"'};

const TextFormat tsv_format = {.rows = {.begin_cell = begin_tsv_cell,
                                        .add_cell = add_tsv_cell,
                                        .end_list = end_tsv_list,
                                        .end_row = end_tsv_row,
                                        .check_item = check_tsv_text,
                                        .plain = &tsv_line},
                               .check_listing = check_tsv_listing};
