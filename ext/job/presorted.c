/* Items go straight to their lists. Ties must keep input order, so rows that come with their ties
 * reversed wait until the order term changes, and are then listed from the last to the first. */
#include "job/presorted.h"

#include "base/sizes.h"
#include "value/packed.h"

static size_t presorted_width(const Presorted *presorted) {
  return presorted->shape->key_count + presorted->shape->value_count;
}

bool presorted_begin(Presorted *presorted) {
  presorted->refused = presorted->is_open = false;
  presorted->ties.size = presorted->item_count = 0;
  presorted->row_total = presorted->group_total = presorted->item_total = 0;
  if (presorted->lists) return true;
  size_t lists_size = presorted->shape->value_count * sizeof(Buffer);
  size_t cell_count = presorted_width(presorted) + presorted->shape->width;
  presorted->lists = allocate_zeroed(presorted->context, lists_size + cell_count * sizeof(Cell));
  if (!presorted->lists) return false;
  presorted->cells = (Cell *)(presorted->lists + presorted->shape->value_count);
  presorted->style = list_style_for(presorted->listing, NULL);
  return true;
}

/* As SQL's IS under BINARY. */
static bool is_same_value(const Cell *a, const Cell *b) {
  if (a->type == CELL_REAL && b->type == CELL_INTEGER)
    return is_whole_real(a->real) && (int64_t)a->real == b->integer;
  if (a->type == CELL_INTEGER && b->type == CELL_REAL)
    return is_whole_real(b->real) && (int64_t)b->real == a->integer;
  if (a->type != b->type) return false;
  if (a->type >= CELL_TEXT) return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
  if (a->type == CELL_REAL) return a->real == b->real;
  return a->type == CELL_NULL || a->integer == b->integer;
}

static bool is_where_sql_puts_it(const Term *order, const Cell *cell) {
  if (collates_numbers(order->collation))
    return cell->type == CELL_INTEGER || cell->type == CELL_REAL;
  return cell->type != CELL_NULL || order->nulls_last == order->descending;
}

/* A group shows the key of its first row. */
static bool open_group(Presorted *presorted, const Cell *row) {
  const Shape *shape = presorted->shape;
  presorted->is_open = true;
  presorted->key.size = 0;
  for (size_t i = 0; i < shape->value_count; i++) presorted->lists[i].size = 0;
  for (size_t i = 0; i < shape->key_count; i++)
    if (!pack_cells(presorted->context, &presorted->key, &row[shape->keys[i].column], 1))
      return false;
  unpack_cells(presorted->key.bytes, presorted->cells, shape->key_count);
  return true;
}

static bool add_row_result(Presorted *presorted, const Cell *row) {
  const Shape *shape = presorted->shape;
  Cell *cells = presorted->cells;
  for (size_t i = 0; i < shape->key_count; i++) cells[i] = row[shape->keys[i].column];
  for (size_t i = 0; i < shape->value_count; i++)
    cells[shape->key_count + i] = value_is_used(presorted->used_values, i)
                                      ? row[shape->values[i]]
                                      : (Cell){.type = CELL_NULL};
  bool added = result_store_add(presorted->context, presorted->store,
                                &(Result){cells, presorted->item_count, 0});
  unpack_cells(presorted->key.bytes, cells, shape->key_count);
  return added;
}

static bool list_row(Presorted *presorted, const Cell *row) {
  const Shape *shape = presorted->shape;
  if (!presorted->is_open && !open_group(presorted, row)) return false;
  if (!presorted->listing->keep_nulls && row[shape->values[0]].type == CELL_NULL) return true;
  presorted->item_count++;
  if (presorted->listing->rows) return add_row_result(presorted, row);
  for (size_t i = 0; i < shape->value_count; i++) {
    Buffer *list = &presorted->lists[i];
    if (!value_is_used(presorted->used_values, i)) continue;
    if (!list_add_item(presorted->context, &presorted->style, presorted->item_count - 1,
                       &row[shape->values[i]], list))
      return false;
    if (UNLIKELY(list->size > presorted->context->host->max_length))
      return check_list_length(presorted->context, list->size);
  }
  return true;
}

static bool list_waiting_ties(Presorted *presorted) {
  Buffer *ties = &presorted->ties;
  Cell *row = presorted->cells + presorted_width(presorted);
  while (ties->size && !presorted_is_full(presorted)) {
    ties->size = load64(buffer_end(ties) - sizeof(uint64_t));
    unpack_cells(buffer_end(ties), row, presorted->shape->width);
    if (!list_row(presorted, row)) return false;
  }
  ties->size = 0;
  return true;
}

static bool hold_tie(Presorted *presorted, const Cell *row) {
  Context *context = presorted->context;
  const Shape *shape = presorted->shape;
  uint64_t start = presorted->ties.size;
  presorted->refused = start > side_share(context);
  if (presorted->refused || !pack_cells(context, &presorted->ties, row, shape->width)) return false;
  if (!buffer_append(context, &presorted->ties, &start, sizeof start)) return false;
  const uint8_t *at = presorted->ties.bytes + start;
  for (uint32_t i = 0; i <= shape->orders->column; i++) at = unpack_cell(at, &presorted->tied);
  return true;
}

bool presorted_add(Presorted *presorted, const Cell *row) {
  const Shape *shape = presorted->shape;
  if (presorted->keys_change && presorted->is_open &&
      !is_same_value(presorted->cells, &row[shape->keys->column]) &&
      !presorted_end_group(presorted))
    return false;
  if (presorted->ties.size && !is_same_value(&presorted->tied, &row[shape->orders->column])) {
    if (!list_waiting_ties(presorted) || presorted_is_full(presorted)) return false;
  }
  presorted->refused =
      shape->order_count && !is_where_sql_puts_it(shape->orders, &row[shape->orders->column]);
  if (presorted->refused) return false;
  presorted->row_total++;
  if (presorted->ties_are_reversed) return hold_tie(presorted, row);
  return list_row(presorted, row) && !presorted_is_full(presorted);
}

static bool add_list_result(Presorted *presorted) {
  Context *context = presorted->context;
  const Shape *shape = presorted->shape;
  for (size_t i = 0; i < shape->value_count; i++) {
    Buffer *list = &presorted->lists[i];
    Cell *cell = &presorted->cells[shape->key_count + i];
    *cell = (Cell){.type = CELL_NULL};
    if (!presorted->item_count || !value_is_used(presorted->used_values, i)) continue;
    if (!list_finish(context, &presorted->style, presorted->item_count, list) ||
        !check_list_length(context, list->size))
      return false;
    *cell = text_cell(list->bytes, list->size);
  }
  return result_store_add(context, presorted->store,
                          &(Result){presorted->cells, presorted->item_count, 0});
}

bool presorted_end_group(Presorted *presorted) {
  if (!list_waiting_ties(presorted)) return false;
  if (!presorted->is_open) return true;
  if (!presorted->listing->rows && !add_list_result(presorted)) return false;
  presorted->group_total++;
  presorted->item_total += presorted->item_count;
  presorted->item_count = 0;
  presorted->is_open = false;
  return true;
}

void presorted_end(Presorted *presorted) {
  count(presorted->context, COUNT_ROWS_READ, presorted->row_total);
  count(presorted->context, COUNT_GROUPS, presorted->group_total);
  count(presorted->context, COUNT_ITEMS, presorted->item_total);
  count_at_least(presorted->context, COUNT_PARTS, 1);
}

size_t presorted_held(const Presorted *presorted) {
  size_t held = presorted->key.capacity + presorted->ties.capacity;
  for (size_t i = 0; presorted->lists && i < presorted->shape->value_count; i++)
    held += presorted->lists[i].capacity;
  return held;
}

void presorted_free(Presorted *presorted) {
  if (!presorted->lists) return;
  for (size_t i = 0; i < presorted->shape->value_count; i++)
    buffer_free(presorted->context, &presorted->lists[i]);
  buffer_free(presorted->context, &presorted->key);
  buffer_free(presorted->context, &presorted->ties);
  release(presorted->context, presorted->lists);
  presorted->lists = NULL;
}
