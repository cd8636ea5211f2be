/* An insertion sort that finds each row's position by halving, since a comparison may be a call to
 * the host. */
#include "job/few_rows.h"

#include "value/collations.h"
#include "value/column_numbers.h"
#include "value/column_text.h"
#include "value/column_times.h"
#include "value/packed.h"

/* Bits, so that two kinds in one term show. The last counts as several. */
typedef enum {
  SORTS_AS_NUMBER = 1,
  SORTS_AS_TIME = 2,
  SORTS_AS_TEXT = 4,
  SORTS_OTHERWISE = 7
} CellKind;

/* Only spellings that need no convention, and leave no clue to one. */
static CellKind read_auto_text(const Cell *text, Value *value) {
  if (!text->size) return SORTS_OTHERWISE;
  *value = bare_value(VALUE_TEXT);
  if (is_surely_text(text)) return SORTS_AS_TEXT;
  if (read_long_integer_cell(text, value)) return SORTS_AS_NUMBER;
  return read_year_first_cell(text, value) ? SORTS_AS_TIME : SORTS_OTHERWISE;
}

/* Sets the value of a number, and under `auto` of text. */
static CellKind read_order_cell(const Term *term, const Cell *cell, Value *value) {
  if (cell->type < CELL_TEXT) {
    *value = value_without_text(cell);
    return SORTS_AS_NUMBER;
  }
  if (cell->type != CELL_TEXT || term->collation == COLLATE_RTRIM) return SORTS_OTHERWISE;
  if (term->collation == COLLATE_NOCASE && memchr(cell->bytes, 0, cell->size))
    return SORTS_OTHERWISE;
  return term->collation == COLLATE_AUTO ? read_auto_text(cell, value) : SORTS_AS_TEXT;
}

/* False unless its cells are of one kind, or NULL. */
static bool read_order_term(FewRows *few, const Term *term) {
  unsigned kinds = 0;
  for (size_t i = 0; i < few->row_count && !(kinds & (kinds - 1)); i++) {
    size_t at = few->rows[i] + term->column;
    if (few->cells[at].type != CELL_NULL)
      kinds |= read_order_cell(term, &few->cells[at], &few->values[at]);
  }
  return !(kinds & (kinds - 1));
}

bool few_rows_take(FewRows *few, const uint8_t *packed, size_t row_count) {
  const Shape *shape = few->shape;
  const Listing *listing = few->listing;
  if (row_count > FEW_ROWS_MAX || row_count * shape->width > FEW_CELLS_MAX) return false;
  if (listing->distinct || listing->ties) return false;
  unpack_cells(packed, few->cells, row_count * shape->width);
  few->row_count = 0;
  for (size_t row = 0; row < row_count * shape->width; row += shape->width)
    if (listing->keep_nulls || few->cells[row + shape->values[0]].type != CELL_NULL)
      few->rows[few->row_count++] = (uint8_t)row;
  for (size_t i = 0; i < shape->order_count; i++)
    if (!read_order_term(few, &shape->orders[i])) return false;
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

/* Ascending, for two cells of one kind. */
ALWAYS_INLINE int compare_term_cells(const FewRows *few, const Term *term, size_t a, size_t b) {
  const Value *a_value = &few->values[a], *b_value = &few->values[b];
  if (few->cells[a].type == CELL_TEXT &&
      (term->collation != COLLATE_AUTO || value_type(a_value) == VALUE_TEXT))
    return compare_term_texts(few->context, term, &few->cells[a], &few->cells[b]);
  if (a_value->detail != b_value->detail || value_type(a_value) == VALUE_REAL)
    return compare_values(a_value, b_value);
  return (a_value->units > b_value->units) - (a_value->units < b_value->units); /* or seconds */
}

ALWAYS_INLINE bool row_comes_before(const FewRows *few, size_t a_row, size_t b_row) {
  const Term *term = few->shape->orders, *end = term + few->shape->order_count;
  for (; term < end; term++) {
    size_t a = a_row + term->column, b = b_row + term->column;
    bool a_is_null = few->cells[a].type == CELL_NULL, b_is_null = few->cells[b].type == CELL_NULL;
    if (UNLIKELY(a_is_null != b_is_null)) return b_is_null == term->nulls_last;
    int order = a_is_null ? 0 : compare_term_cells(few, term, a, b);
    if (order) return (order < 0) != term->descending;
  }
  return false;
}

static void sort_few_rows(FewRows *few) {
  for (size_t sorted = 1; sorted < few->row_count; sorted++) {
    uint8_t row = few->rows[sorted];
    size_t low = 0;
    for (size_t high = sorted; low < high;) {
      size_t middle = (low + high) / 2;
      bool is_before = row_comes_before(few, row, few->rows[middle]);
      high = is_before ? middle : high;
      low = is_before ? low : middle + 1;
    }
    memmove(few->rows + low + 1, few->rows + low, sorted - low);
    few->rows[low] = row;
  }
}

bool few_rows_list(FewRows *few, const ListStyle *style, Buffer *list) {
  sort_few_rows(few);
  if (few->row_count > few->listing->limit) few->row_count = (size_t)few->listing->limit;
  for (size_t i = 0; i < few->row_count; i++)
    if (!list_add_item(few->context, style, i, &few->cells[few->rows[i] + few->shape->values[0]],
                       list))
      return false;
  return !failed(few->context);
}
