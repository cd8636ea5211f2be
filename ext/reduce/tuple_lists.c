/* Plain items are copied in runs, and each odd one between them goes the general way. */
#include "reduce/tuple_lists.h"

/* Room has been made. The last two are constant. */
ALWAYS_INLINE void copy_plain_items(const Cell *texts, size_t item_count, uint8_t separator,
                                    Buffer *text, uint32_t *restrict offsets, bool quotes,
                                    bool are_short) {
  uint8_t *restrict list = text->bytes;
  size_t size = text->size;
#pragma GCC unroll 4
  for (size_t i = 0; i < item_count; i++) {
    offsets[i] = (uint32_t)size;
    list[size++] = separator;
    if (quotes) list[size++] = '"';
    size_t item_size = texts[i].size;
    copy_short(list + size, texts[i].bytes, are_short ? 16 : item_size);
    size += item_size;
    if (quotes) list[size++] = '"';
  }
  text->size = size;
}

static bool add_strip_items(Context *context, const ListStyle *style, const FieldStrip *strip,
                            const bool *odd, size_t row_count, bool skips_nulls, TupleLists *lists,
                            uint32_t *offsets) {
  Buffer *text = &lists->text;
  uint8_t separator = (uint8_t)*style->items.separator;
  for (size_t row = 0; row < row_count; row++) {
    size_t plain_count = count_plain(odd + row, row_count - row);
    if (!buffer_reserve(context, text, plain_count * (strip->longest + 3))) return false;
    if (style->items.json && strip->is_text)
      copy_plain_items(strip->texts + row, plain_count, separator, text, offsets + row, true,
                       false);
    else if (strip->longest <= 16)
      copy_plain_items(strip->texts + row, plain_count, separator, text, offsets + row, false,
                       true);
    else
      copy_plain_items(strip->texts + row, plain_count, separator, text, offsets + row, false,
                       false);
    row += plain_count;
    if (row == row_count) break;
    offsets[row] = (uint32_t)text->size;
    if (skips_nulls && strip->cells[row].type == CELL_NULL) continue;
    lists->are_plain = false;
    if (!list_add_item(context, style, 1, &strip->cells[row], text)) return false;
  }
  return text->size <= UINT32_MAX ||
         fail_as(context, STATUS_TOO_BIG, "a task's lists are too long");
}

bool make_tuple_lists(Context *context, const ListStyle *style, const SortTask *task,
                      size_t first_row, uint64_t used_values, TupleDecoder *decoder,
                      TupleLists *lists) {
  const Shape *shape = task->scheme->codec->shape;
  size_t row_count = task_row_count(task);
  *lists = (TupleLists){lists->text, lists->offsets, row_count, style->items.separator_size, true};
  lists->text.size = 0;
  if (!buffer_reserve(context, &lists->offsets,
                      shape->value_count * (row_count + 1) * sizeof(uint32_t)))
    return false;
  bool may_be_plain = style->items.separator_size == 1;
  for (size_t value = 0; value < shape->value_count; value++) {
    if (!value_is_used(used_values, value)) continue;
    uint32_t *offsets = ITEMS(lists->offsets, uint32_t) + value * (row_count + 1);
    for (size_t first = first_row; first < row_count; first += TUPLE_STRIP) {
      size_t total = lesser(row_count - first, TUPLE_STRIP);
      FieldStrip strip;
      bool odd[TUPLE_STRIP];
      memset(odd, !may_be_plain, sizeof odd);
      read_field_strip(context->host, task->scheme, decoder, shape->values[value],
                       task_tuple(task, first), total, may_be_plain ? &style->items : NULL, &strip,
                       odd);
      if (!add_strip_items(context, style, &strip, odd, total, task->scheme->has_unlisted, lists,
                           offsets + first))
        return false;
    }
    offsets[row_count] = (uint32_t)lists->text.size;
  }
  return true;
}

void tuple_lists_free(Context *context, TupleLists *lists) {
  FREE_BUFFERS(context, &lists->text, &lists->offsets);
}
