/* Reads a column of cells at a time.
 *
 * Most columns keep to one spelling. So there is a quick reader for each usual one, which goes down
 * the column until it meets a cell that is not its own. The others are then tried on that cell, the
 * most recently useful first, and read_value takes what none of them will. A quick reader gives
 * just what read_value would, so the choice affects only speed. */
#include "value/column_amounts.h"
#include "value/column_short.h"
#include "value/column_stamps.h"
#include "value/column_text.h"
#include "value/column_times.h"

/* ---- Values */

typedef enum {
  SPELLING_COUNT,
  SPELLING_LONG_INTEGER,
  SPELLING_LONG_DECIMAL,
  SPELLING_TEXT,
  SPELLING_YEAR_FIRST,
  SPELLING_YEAR_LAST,
  SPELLING_NAMED_MONTH,
  SPELLING_CLOCK,
  SPELLING_AMOUNT
} UsualSpelling;

typedef struct {
  const Cell *cells;
  size_t cell_count;
  Value *values;
  Convention convention;
  ColumnReading found;
  unsigned unusual_types; /* of the cells that no quick reader took, which `found` leaves out */
  AmountCache amounts;
} ColumnReader;

ALWAYS_INLINE bool read_usual_cell(UsualSpelling spelling, const Cell *cell, Convention convention,
                                   AmountCache *amounts, Value *value, Clues *clues) {
  switch (spelling) {
  case SPELLING_COUNT: return read_count_cell(cell, value);
  case SPELLING_LONG_INTEGER: return read_long_integer_cell(cell, value);
  case SPELLING_LONG_DECIMAL: return read_long_decimal_cell(cell, convention, value, clues);
  case SPELLING_YEAR_FIRST: return read_year_first_cell(cell, value);
  case SPELLING_YEAR_LAST: return read_year_last_cell(cell, convention, value, clues);
  case SPELLING_NAMED_MONTH: return read_named_month_cell(cell, convention, value);
  case SPELLING_CLOCK: return read_lone_clock_cell(cell, convention, value, clues);
  case SPELLING_AMOUNT: return read_amount_cell(cell, convention, amounts, value, clues);
  default: *value = bare_value(VALUE_TEXT); return is_surely_text(cell);
  }
}

/* Reads from `row` on, and returns the first row whose text is in another spelling. */
ALWAYS_INLINE size_t read_rows_spelled(UsualSpelling spelling, ColumnReader *reader, size_t row) {
  /* Copies, which the compiler can keep in registers while values are stored. */
  const Cell *cells = reader->cells;
  Value *values = reader->values;
  const size_t cell_count = reader->cell_count;
  const Convention convention = reader->convention;
  ColumnReading found = reader->found;
  for (; row < cell_count; row++) {
    Value value;
    Clues clues = 0;
    if (UNLIKELY(!has_text(&cells[row]))) {
      values[row] = value_without_text(&cells[row]);
      found.types |= 1U << value_type(&values[row]);
      continue;
    }
    if (!read_usual_cell(spelling, &cells[row], convention, &reader->amounts, &value, &clues))
      break;
    values[row] = value;
    found.types |= 1U << value_type(&value);
    found.clues |= clues;
  }
  reader->found = found;
  return row;
}

/* Each spelling has a loop, and so registers, of its own. */
#define ROW_READER(name, spelling)                                                                 \
  VECTORISED(size_t, name, (ColumnReader * reader, size_t row), (reader, row)) {                   \
    return read_rows_spelled(spelling, reader, row);                                               \
  }

ROW_READER(read_count_rows, SPELLING_COUNT)
ROW_READER(read_long_integer_rows, SPELLING_LONG_INTEGER)
ROW_READER(read_long_decimal_rows, SPELLING_LONG_DECIMAL)
ROW_READER(read_text_rows, SPELLING_TEXT)
ROW_READER(read_year_first_rows, SPELLING_YEAR_FIRST)
ROW_READER(read_year_last_rows, SPELLING_YEAR_LAST)
ROW_READER(read_named_month_rows, SPELLING_NAMED_MONTH)
ROW_READER(read_clock_rows, SPELLING_CLOCK)
ROW_READER(read_amount_rows, SPELLING_AMOUNT)

/* Gives their values to those of four cells that have no text. Returns the first of the four whose
 * text was refused, or WORD_LANES. */
static size_t mend_refused_lanes(ColumnReader *reader, size_t row, const Words *refused) {
  for (size_t lane = 0; lane < WORD_LANES; lane++) {
    const Cell *cell = &reader->cells[row + lane];
    Value *value = &reader->values[row + lane];
    if ((*refused)[lane] && has_text(cell)) return lane;
    if ((*refused)[lane]) *value = value_without_text(cell);
    reader->found.types |= 1U << value_type(value);
  }
  return WORD_LANES;
}

/* Leaves the last rows to the other readers, if there are fewer than four. */
VECTORISED(size_t, read_short_number_rows, (ColumnReader * reader, size_t row), (reader, row)) {
  const Cell *cells = reader->cells;
  Value *values = reader->values;
  const size_t cell_count = reader->cell_count;
  const uint8_t mark = (uint8_t)reader->convention.decimal;
  ShortFindings found = {0};
  unsigned types = 0;
  while (row + WORD_LANES <= cell_count) {
    read_four_short_numbers(cells + row, mark, values + row, &found);
    if (LIKELY(!any_lane_set(&found.refused))) {
      types = 1U << VALUE_FIXED;
      row += WORD_LANES;
      continue;
    }
    Words refused = found.refused;
    size_t done = mend_refused_lanes(reader, row, &refused);
    row += done;
    if (done < WORD_LANES) break;
  }
  reader->found.types |= types;
  reader->found.clues |= clues_of_short_numbers(&found, mark);
  return row;
}

VECTORISED(size_t, read_count_lanes, (ColumnReader * reader, size_t row), (reader, row)) {
  const Cell *cells = reader->cells;
  Value *values = reader->values;
  const size_t cell_count = reader->cell_count, first = row;
  while (row + WORD_LANES <= cell_count && read_four_counts(cells + row, values + row))
    row += WORD_LANES;
  if (row > first) reader->found.types |= 1U << VALUE_FIXED;
  return row;
}

VECTORISED(size_t, read_stamp_rows, (ColumnReader * reader, size_t row), (reader, row)) {
  const Cell *cells = reader->cells;
  Value *values = reader->values;
  const size_t cell_count = reader->cell_count, first = row;
  StampShape shape;
  if (row + WORD_LANES > cell_count || !learn_stamp_shape(&cells[row], &shape)) return row;
  while (row + WORD_LANES <= cell_count && read_four_stamps(cells + row, &shape, values + row))
    row += WORD_LANES;
  if (row > first) reader->found.types |= 1U << VALUE_TIME;
  return row;
}

typedef size_t UsualRowReader(ColumnReader *reader, size_t row);

static bool read_unusual_row(Context *context, ColumnReader *reader, size_t row, Arena *arena) {
  uint8_t digits[VALUE_DIGITS_MAX];
  Value *value = &reader->values[row];
  reader->found.clues |= read_value(&reader->cells[row], reader->convention, digits, value);
  reader->unusual_types |= 1U << value_type(value);
  if (value_type(value) != VALUE_DECIMAL || value->digits != digits) return true;
  value->digits = (const uint8_t *)arena_string(context, arena, digits, value_size(value));
  return value->digits != NULL;
}

bool read_values(Context *context, const Cell *cells, size_t cell_count, Convention convention,
                 Arena *digits, Value *values, ColumnReading *reading) {
  UsualRowReader *quick[] = {read_count_lanes,       read_count_rows,        read_text_rows,
                             read_short_number_rows, read_long_integer_rows, read_long_decimal_rows,
                             read_stamp_rows,        read_year_first_rows,   read_year_last_rows,
                             read_named_month_rows,  read_clock_rows,        read_amount_rows};
  ColumnReader reader = {
      .cells = cells, .cell_count = cell_count, .values = values, .convention = convention};
  /* At the top of this loop, the first of the readers has stopped at `row`. */
  for (size_t row = quick[0](&reader, 0), unusual_run = 0; row < cell_count;) {
    size_t tried = 1, stop = row;
    while (tried < COUNT_OF(quick) && (stop = quick[tried](&reader, row)) == row) tried++;
    if (stop == row) {
      /* The longer a run of unusual cells, the less often the quick readers are tried. */
      for (stop = lesser(row + 1 + unusual_run, cell_count); row < stop; row++, unusual_run++)
        if (!read_unusual_row(context, &reader, row, digits)) return false;
      row = quick[0](&reader, row);
      if (row > stop) unusual_run = 0;
      continue;
    }
    unusual_run = 0;
    UsualRowReader *useful = quick[tried];
    for (; tried; tried--) quick[tried] = quick[tried - 1];
    quick[0] = useful;
    row = stop;
  }
  *reading = reader.found;
  if (reading->types & 1U << VALUE_TIME) reading->clues |= CLUES_OF_ORDINARY_TIME;
  reading->types |= reader.unusual_types;
  return true;
}

/* ---- Plain columns */

/* Digits, perhaps after a minus, with at most one point between them. */
ALWAYS_INLINE bool is_pointed_number(const Cell *cell, Clues *clues) {
  bool negative = cell->bytes[0] == '-';
  const uint8_t *at = cell->bytes + negative;
  size_t size = cell->size - negative;
  if (size >= 32) return false;
  uint32_t marks = ~digit_bits(at, size) & low_bits(size);
  if (!marks) return true;
  size_t point = (size_t)__builtin_ctz(marks), fraction_size = size - point - 1;
  if (marks & (marks - 1) || at[point] != '.' || fraction_size == 0) return false;
  *clues = clue_of_fraction(at, point, fraction_size, (Convention){.decimal = '.'}, 0);
  return true;
}

static bool unusual_cell_is_plain(const Cell *cell, Convention convention, Clues *clues) {
  uint8_t digits[VALUE_DIGITS_MAX];
  Value value;
  Decimal decimal;
  Convention point = {.decimal = '.'};
  *clues = 0;
  /* This is for an exponent. */
  if (read_long_decimal_cell(cell, point, &value, clues)) return true;
  *clues = read_value(cell, convention, digits, &value);
  if (value_type(&value) == VALUE_TEXT) return true;
  return decimal_parse(cell->bytes, cell->size, &decimal);
}

/* The lanes that may be part of a whole number: digits, and a minus in the first. */
ALWAYS_INLINE Bytes16 integer_lanes(Bytes16 text) {
  const Bytes16 minus_first = (Bytes16){'-' - '0'} + '0';
  return digit_lanes(text) | (Bytes16)(text == minus_first);
}

/* Returns the first of four cells among which is a text other than a whole number of up to 15
 * bytes. */
ALWAYS_INLINE const Cell *pass_short_integers(const Cell *cell, const Cell *end) {
  for (; end - cell >= 4; cell += 4) {
    if ((cell[0].size | cell[1].size | cell[2].size | cell[3].size) > 15) break;
    Bytes16 others = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
      others |= ~integer_lanes(load16(readable_bytes(&cell[i]))) & first_lanes(cell[i].size);
    if (lane_bits(others)) break;
  }
  return cell;
}

ALWAYS_INLINE const Cell *pass_words(const Cell *cell, const Cell *end) {
  while (cell < end && cell->type == CELL_TEXT && !may_start_value(cell->bytes)) cell++;
  return cell;
}

VECTORISED(bool, cells_are_plain,
           (const Cell *cells, size_t cell_count, Convention convention, Clues *clues),
           (cells, cell_count, convention, clues)) {
  const Cell *end = cells + cell_count;
  Clues found = 0;
  for (const Cell *cell = pass_short_integers(cells, end); cell < end; cell++) {
    if (cell->type != CELL_TEXT) continue;
    if (first_clear(integer_lanes(load16(cell->bytes))) >= cell->size) continue;
    if (!may_start_value(cell->bytes)) {
      cell = pass_words(cell + 1, end) - 1;
      continue;
    }
    Clues own = 0;
    if (is_pointed_number(cell, &own) || has_shape_of_text(cell)) {
      found |= own;
      continue;
    }
    if (!unusual_cell_is_plain(cell, convention, clues)) return false;
    found |= *clues;
  }
  *clues = found;
  return !(found & CLUE_DOUBTFUL_POINT && convention.decimal == ',');
}

bool column_is_plain(const Cell *cells, size_t cell_count, Convention convention, Clues *clues) {
  Clues found;
  if (!cells_are_plain(cells, cell_count, convention, &found)) return false;
  *clues = found;
  return true;
}
