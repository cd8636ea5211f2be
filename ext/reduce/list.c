/* Separators, quoting and JSON. Plain items take the short way of record/field_text.h. */
#include "reduce/list.h"

#include "base/search.h"
#include "value/json.h"
#include "value/quote.h"

ListStyle list_style_for(const Listing *listing, ItemCheck *check_item) {
  bool json = listing->format == FORMAT_JSON;
  const char *separator = json ? "," : listing->separator;
  uint8_t special = listing->format == FORMAT_LIST && *separator ? (uint8_t)*separator : '"';
  return (ListStyle){
      .format = listing->format,
      .exact_reals = listing->exact_reals,
      .check_item = check_item,
      .items = {.separator = separator,
                .separator_size = strlen(separator),
                .special = special,
                .numbers_need_care = strchr("0123456789.-", special) != NULL,
                .reals_need_care = listing->exact_reals || strchr("+e", special) != NULL,
                .json = json}};
}

/* Whether a reader would find the separator before the item's end: within it, or run on from it,
 * as "a-" does before "--". */
static bool meets_separator(const Cell *text, const char *separator, size_t separator_size) {
  if (!separator_size) return false;
  if (contains_bytes(text->bytes, text->size, separator, separator_size)) return true;
  for (size_t overlap = 1; overlap < separator_size && overlap <= text->size; overlap++)
    if (memcmp(text->bytes + text->size - overlap, separator, overlap) == 0 &&
        memcmp(separator + overlap, separator, separator_size - overlap) == 0)
      return true;
  return false;
}

static bool list_append_cell(Context *context, const ListStyle *style, const Cell *cell,
                             Buffer *list) {
  uint8_t digits[NUMBER_TEXT_MAX];
  if (style->exact_reals) return json_append_exactly(context, list, cell);
  if (style->format == FORMAT_JSON) return json_append(context, list, cell);
  Cell text = cell_as_text(context->host, cell, digits);
  if (style->check_item && !style->check_item(context, &text)) return false;
  if (style->format == FORMAT_LIST &&
      (text_holds_any(&text, "\"\r\n") ||
       meets_separator(&text, style->items.separator, style->items.separator_size)))
    return append_quoted(context, list, &text);
  return buffer_append(context, list, text.bytes, text.size);
}

bool list_begin_item(Context *context, const ListStyle *style, uint64_t items_before,
                     Buffer *list) {
  const FieldStyle *items = &style->items;
  if (items_before) return buffer_append(context, list, items->separator, items->separator_size);
  return !items->json || buffer_append(context, list, "[", 1);
}

/* NULL unless the cell is an INTEGER, or text that is plain but for the separator, as $1,200 is. It
 * is looked at once copied, where it has slack. */
ALWAYS_INLINE uint8_t *put_plain_item(uint8_t *to, const Cell *cell, const FieldStyle *items) {
  if (cell->type == CELL_INTEGER && !items->numbers_need_care)
    return to + integer_text(cell->integer, to);
  if (cell->type != CELL_TEXT) return NULL;
  *to = '"';
  to += items->json;
  copy_exactly(to, cell->bytes, cell->size);
  bool is_quoted = items->json;
  if (holds_special_byte(to, cell->size, items->json ? '\\' : items->special)) {
    if (items->json || holds_special_byte(to, cell->size, '"')) return NULL;
    is_quoted = true;
    *to++ = '"';
    copy_exactly(to, cell->bytes, cell->size);
  }
  to[cell->size] = '"';
  return to + cell->size + is_quoted;
}

bool list_add_item(Context *context, const ListStyle *style, uint64_t items_before,
                   const Cell *cell, Buffer *list) {
  const FieldStyle *items = &style->items;
  if (!buffer_reserve(context, list, (size_t)cell->size + 1 + NUMBER_TEXT_MAX)) return false;
  uint8_t *to = buffer_end(list);
  *to = items_before ? (uint8_t)*items->separator : '[';
  to += items_before || items->json;
  uint8_t *end = items->separator_size == 1 ? put_plain_item(to, cell, items) : NULL;
  if (LIKELY(end)) {
    buffer_end_at(list, end);
    return true;
  }
  return list_begin_item(context, style, items_before, list) &&
         list_append_cell(context, style, cell, list);
}

static bool append_item(const ListStyle *style, FieldReader *rows, size_t row, size_t value,
                        Buffer *list) {
  const FieldStyle *items = &style->items;
  if (!list_begin_item(rows->context, style, rows->items_before + row, list)) return false;
  if (!buffer_reserve(rows->context, list, field_room(rows->entries[row].record))) return false;
  Place place = locate_value(rows, row, value);
  if (format_field(list, place, items)) return true;
  Cell cell;
  return read_place(rows, place, &cell) && list_append_cell(rows->context, style, &cell, list);
}

bool list_partial(const ListStyle *style, FieldReader *rows, size_t value, Buffer *list) {
  for (size_t row = 0; row < rows->row_count;) {
    row = format_items(rows, list, value, row, &style->items);
    if (row == rows->row_count) break;
    if (!append_item(style, rows, row, value, list)) return false;
    row++;
  }
  return true;
}

bool list_finish(Context *context, const ListStyle *style, uint64_t item_count, Buffer *list) {
  return !item_count || !style->items.json || buffer_append(context, list, "]", 1);
}

bool check_list_length(Context *context, size_t size) {
  return size <= context->host->max_length ||
         fail_as(context, STATUS_TOO_BIG,
                 "a list is longer than SQLite's limit of %zu bytes: use limit= or rows, or write "
                 "it to a file with secsort_write",
                 context->host->max_length);
}
