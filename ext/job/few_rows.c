/* An insertion sort that finds each row's position by halving, since a comparison may be a call to
 * the host. */
#include "job/few_rows.h"

#include "value/collations.h"
#include "value/column_text.h"
#include "value/packed.h"

static bool text_can_be_compared(const Term *term, const Cell *text) {
  if (term->collation == COLLATE_AUTO) return text->size && is_surely_text(text);
  if (term->collation == COLLATE_NOCASE) return !memchr(text->bytes, 0, text->size);
  return term->collation != COLLATE_RTRIM;
}

static bool term_can_be_compared(const FewRows *few, const Term *term) {
  bool has_numbers = false, has_texts = false;
  for (size_t i = 0; i < few->row_count; i++) {
    const Cell *cell = &few->rows[i][term->column];
    if (cell->type > CELL_TEXT) return false;
    if (cell->type == CELL_TEXT && !text_can_be_compared(term, cell)) return false;
    has_texts |= cell->type == CELL_TEXT;
    has_numbers |= cell->type == CELL_INTEGER || cell->type == CELL_REAL;
  }
  return !has_numbers || !has_texts;
}

bool few_rows_take(FewRows *few, const uint8_t *packed, size_t row_count) {
  const Shape *shape = few->shape;
  const Listing *listing = few->listing;
  if (row_count > FEW_ROWS_MAX || row_count * shape->width > FEW_CELLS_MAX) return false;
  if (listing->distinct || listing->ties) return false;
  unpack_cells(packed, few->cells, row_count * shape->width);
  few->row_count = 0;
  for (const Cell *row = few->cells; row_count--; row += shape->width)
    if (listing->keep_nulls || row[shape->values[0]].type != CELL_NULL)
      few->rows[few->row_count++] = row;
  for (size_t i = 0; i < shape->order_count; i++)
    if (!term_can_be_compared(few, &shape->orders[i])) return false;
  return true;
}

static int compare_without_case(const Cell *a, const Cell *b) {
  for (size_t i = 0; i < lesser(a->size, b->size); i++) {
    int order = lower_ascii(a->bytes[i]) - lower_ascii(b->bytes[i]);
    if (order) return order;
  }
  return (a->size > b->size) - (a->size < b->size);
}

static int compare_term_texts(Context *context, const Term *term, const Cell *a, const Cell *b) {
  int order = 0;
  switch (term->collation) {
  case COLLATE_NUMERIC: return compare_numeric(a->bytes, a->size, b->bytes, b->size);
  case COLLATE_NATURAL:
  case COLLATE_NATURAL_NOCASE:
    return compare_natural(a->bytes, a->size, b->bytes, b->size,
                           term->collation == COLLATE_NATURAL_NOCASE);
  case COLLATE_NOCASE: return compare_without_case(a, b);
  case COLLATE_HOST:
    if (compare_bytes(a->bytes, a->size, b->bytes, b->size) != 0)
      context->host->collator->compare(context->host->self, term->host_name, a, b, &order);
    return order;
  default: return compare_bytes(a->bytes, a->size, b->bytes, b->size);
  }
}

/* Ascending, for two texts or two numbers. */
ALWAYS_INLINE int compare_term_cells(Context *context, const Term *term, const Cell *a,
                                     const Cell *b) {
  if (a->type == CELL_TEXT) return compare_term_texts(context, term, a, b);
  if (a->type == CELL_INTEGER && b->type == CELL_INTEGER)
    return (a->integer > b->integer) - (a->integer < b->integer);
  Value a_value = value_without_text(a), b_value = value_without_text(b);
  return compare_values(&a_value, &b_value);
}

ALWAYS_INLINE bool row_comes_before(const FewRows *few, const Cell *a_row, const Cell *b_row) {
  const Term *term = few->shape->orders, *end = term + few->shape->order_count;
  for (; term < end; term++) {
    const Cell *a = &a_row[term->column], *b = &b_row[term->column];
    if (UNLIKELY(a->type == CELL_NULL || b->type == CELL_NULL)) {
      if (a->type != b->type) return (b->type == CELL_NULL) == term->nulls_last;
      continue;
    }
    int order = compare_term_cells(few->context, term, a, b);
    if (order) return (order < 0) != term->descending;
  }
  return false;
}

static void sort_few_rows(FewRows *few) {
  for (size_t sorted = 1; sorted < few->row_count; sorted++) {
    const Cell *row = few->rows[sorted];
    size_t low = 0;
    for (size_t high = sorted; low < high;) {
      size_t middle = (low + high) / 2;
      bool is_before = row_comes_before(few, row, few->rows[middle]);
      high = is_before ? middle : high;
      low = is_before ? low : middle + 1;
    }
    memmove(few->rows + low + 1, few->rows + low, (sorted - low) * sizeof(Cell *));
    few->rows[low] = row;
  }
}

bool few_rows_list(FewRows *few, const ListStyle *style, Buffer *list) {
  sort_few_rows(few);
  if (few->row_count > few->listing->limit) few->row_count = (size_t)few->listing->limit;
  for (size_t i = 0; i < few->row_count; i++)
    if (!list_add_item(few->context, style, i, &few->rows[i][few->shape->values[0]], list))
      return false;
  return !failed(few->context);
}
