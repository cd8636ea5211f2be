/* A placeholder's place in the order comes from its key in a record, so the two forms agree. */
#include "record/tuple_placeholders.h"

ALWAYS_INLINE bool is_placeholder(const Placeholder *placeholder, const Cell *cell) {
  bool is_alike = (cell->type == placeholder->type) & (cell->size == placeholder->size);
  if (!placeholder->size) return is_alike;
  const uint8_t *bytes = readable_bytes(cell);
  return is_alike &
         ((load64(bytes) & bit_mask(8 * placeholder->size)) == load64(placeholder->bytes));
}

/* All of a term's ordinary cells must sort on one side of it. */
static bool may_be_placeholder(const TupleField *field, const Cell *cell, const Value *value) {
  if (cell->type == CELL_NULL) return true;
  if (cell->type != CELL_TEXT || cell->size > PLACEHOLDER_SIZE_MAX) return false;
  if (field_has_any_text(field) && field->term) return field->is_auto && !cell->size;
  return is_missing_mark(cell) && (!value || value_type(value) >= VALUE_TEXT);
}

static int compare_as_term(const TermKey *term, Cell a, Cell b) {
  uint8_t keys[2][TERM_GROWTH * PLACEHOLDER_SIZE_MAX + NUMBER_KEY_ROOM];
  bool exact = true;
  size_t size = (size_t)(term_encode_any(keys[0], term, &a, &exact) - keys[0]);
  term_encode_any(keys[1], term, &b, &exact);
  return compare_keys(keys[0], keys[1], size);
}

/* A time is on the same side of any placeholder as a number. */
static bool precedes_ordinary_cells(const TupleField *field, const Cell *cell) {
  static const uint8_t word[1 + SLACK] = "a";
  Cell ordinary = field_has_any_text(field) ? text_cell(word, 1) : (Cell){.type = CELL_INTEGER};
  return field->term && compare_as_term(field->term, *cell, ordinary) < 0;
}

bool admit_placeholder(TupleField *field, const Cell *cell, const Value *value) {
  Placeholder *all = field->placeholders;
  for (size_t i = 0; i < field->placeholder_count; i++)
    if (is_placeholder(&all[i], cell)) return true;
  if (field->placeholder_count == PLACEHOLDERS_MAX || !may_be_placeholder(field, cell, value))
    return false;
  size_t place = 0;
  for (; place < field->placeholder_count; place++) {
    int order =
        field->term ? compare_as_term(field->term, *cell, placeholder_cell(&all[place])) : 1;
    if (!order) return false; /* two that tie would have to keep their input order */
    if (order < 0) break;
  }
  memmove(all + place + 1, all + place, (field->placeholder_count++ - place) * sizeof *all);
  all[place] = (Placeholder){.size = cell->size, .type = cell->type};
  if (cell->size) memcpy(all[place].bytes, cell->bytes, cell->size);
  field->placeholders_before += precedes_ordinary_cells(field, cell);
  return true;
}

static void find_placeholders(const TupleField *field, FieldCells from, PlaceholderRows *found) {
  uint64_t ordinary = field->placeholders_before;
  for (size_t row = 0; row < from.count; row++) found->choices[row] = ordinary;
  size_t total = 0;
  for (size_t i = 0; i < field->placeholder_count; i++) {
    const Placeholder placeholder = field->placeholders[i];
    size_t first = total;
    for (size_t row = 0; row < from.count && total < from.count; row++) {
      found->rows[total] = (uint8_t)row;
      total += is_placeholder(&placeholder, &from.cells[row]);
    }
    for (; first < total; first++)
      found->choices[found->rows[first]] = placeholder_choice(field, i);
  }
  found->count = total;
}

FieldCells set_placeholders_aside(const TupleField *field, FieldCells from, PaddedCells *copies,
                                  PlaceholderRows *found) {
  find_placeholders(field, from, found);
  if (!found->count || found->count == from.count) return from;
  size_t ordinary = 0;
  while (found->choices[ordinary] != field->placeholders_before) ordinary++;
  memmove(copies->cells, from.cells, from.count * sizeof(Cell));
  if (from.values) memmove(copies->values, from.values, from.count * sizeof(Value));
  for (size_t i = 0; i < found->count; i++) {
    copies->cells[found->rows[i]] = from.cells[ordinary];
    if (from.values) copies->values[found->rows[i]] = from.values[ordinary];
  }
  return (FieldCells){copies->cells, from.values ? copies->values : NULL, from.count};
}

void restore_placeholders(const TupleField *field, const uint64_t *choices, size_t row_count,
                          Cell *cells, Value *values) {
  uint8_t rows[TUPLE_STRIP];
  size_t total = 0, before = field->placeholders_before;
  for (size_t row = 0; row < row_count; row++) {
    rows[total] = (uint8_t)row;
    total += choices[row] != before;
  }
  for (size_t i = 0; i < total; i++) {
    uint64_t choice = choices[rows[i]];
    Cell cell = placeholder_cell(&field->placeholders[choice - (choice > before)]);
    cells[rows[i]] = cell;
    if (values) values[rows[i]] = bare_value(cell.size ? VALUE_TEXT : VALUE_EMPTY);
  }
}
