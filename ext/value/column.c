/* Reads a column of cells at a time.
 *
 * Most columns keep to one spelling. So there is a quick reader for each usual one, which goes down
 * the column until it meets a cell that is not its own. The others are then tried on that cell, the
 * most recently useful first, and read_value takes what none of them will. A quick reader gives
 * just what read_value would, so the choice affects only speed. */
#include "value/column_numbers.h"
#include "value/column_times.h"

/* ---- Text that is surely no number or time */

/* Letters between two digits, as in a UUID or a hash. Only e and T stand there in a value, so those
 * do not count. Adding a run's first bit to the run carries to the byte after it. */
ALWAYS_INLINE bool has_letters_between_digits(uint32_t digits, uint32_t letters) {
  uint32_t run_starts = letters & digits << 1;
  return (letters + run_starts) & digits;
}

/* Three dots among digits, as in an IP address, unless they could group thousands. */
ALWAYS_INLINE bool has_three_uneven_dots(uint32_t digits, uint32_t dots, size_t size) {
  if (size > 15 || (digits | dots) != low_bits(size) || !(digits >> (size - 1))) return false;
  uint32_t later_dots = dots & (dots - 1);
  return (later_dots & (later_dots - 1)) && dots != 0x1111U >> (16 - size);
}

/* For a cell that starts as a value may. Only its first 16 bytes are looked at. */
ALWAYS_INLINE bool has_shape_of_text(const Cell *cell) {
  Bytes16 bytes = load16(cell->bytes), lower = bytes | 0x20;
  uint32_t inside = low_bits(lesser(cell->size, 16));
  uint32_t digits = lane_bits(digit_lanes(bytes)) & inside;
  uint32_t letters = lane_bits(letter_lanes(bytes)) & inside;
  /* Of bare words, only infinity is a value. */
  if (letters == inside) return lower[0] != 'i';
  uint32_t joiners = lane_bits((Bytes16)((lower == 'e') | (lower == 't')));
  if (has_letters_between_digits(digits, letters & ~joiners)) return true;
  return has_three_uneven_dots(digits, lane_bits((Bytes16)(bytes == '.')) & inside, cell->size);
}

ALWAYS_INLINE bool is_surely_text(const Cell *cell) {
  return !may_start_value(cell->bytes) || has_shape_of_text(cell);
}

/* ---- Values */

typedef enum {
  SPELLING_SHORT_INTEGER,
  SPELLING_SIMPLE_NUMBER,
  SPELLING_TEXT,
  SPELLING_YEAR_FIRST,
  SPELLING_YEAR_LAST,
  SPELLING_NAMED_MONTH,
  SPELLING_CLOCK,
  SPELLING_AMOUNT,
  SPELLING_COUNT
} UsualSpelling;

typedef struct {
  const Cell *cells;
  size_t cell_count;
  Value *values;
  Convention convention;
  ColumnReading found;
  AffixCache affixes;
} ColumnReader;

ALWAYS_INLINE bool read_usual_cell(UsualSpelling spelling, const Cell *cell, Convention convention,
                                   AffixCache *affixes, Value *value, Clues *clues) {
  switch (spelling) {
  case SPELLING_SHORT_INTEGER: return read_short_integer_cell(cell, value);
  case SPELLING_SIMPLE_NUMBER: return read_simple_number_cell(cell, convention, value, clues);
  case SPELLING_YEAR_FIRST: return read_year_first_cell(cell, value);
  case SPELLING_YEAR_LAST: return read_year_last_cell(cell, convention, value, clues);
  case SPELLING_NAMED_MONTH: return read_named_month_cell(cell, convention, value);
  case SPELLING_CLOCK: return read_lone_clock_cell(cell, convention, value, clues);
  case SPELLING_AMOUNT: return read_amount_cell(cell, convention, affixes, value, clues);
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
    if (!read_usual_cell(spelling, &cells[row], convention, &reader->affixes, &value, &clues))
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

ROW_READER(read_short_integer_rows, SPELLING_SHORT_INTEGER)
ROW_READER(read_simple_number_rows, SPELLING_SIMPLE_NUMBER)
ROW_READER(read_text_rows, SPELLING_TEXT)
ROW_READER(read_year_first_rows, SPELLING_YEAR_FIRST)
ROW_READER(read_year_last_rows, SPELLING_YEAR_LAST)
ROW_READER(read_named_month_rows, SPELLING_NAMED_MONTH)
ROW_READER(read_clock_rows, SPELLING_CLOCK)
ROW_READER(read_amount_rows, SPELLING_AMOUNT)

typedef size_t UsualRowReader(ColumnReader *reader, size_t row);

static bool read_unusual_row(Context *context, ColumnReader *reader, size_t row, Arena *arena) {
  uint8_t digits[VALUE_DIGITS_MAX];
  Value *value = &reader->values[row];
  reader->found.clues |= read_value(&reader->cells[row], reader->convention, digits, value);
  reader->found.types |= 1U << value_type(value);
  if (value_type(value) != VALUE_DECIMAL || value->digits != digits) return true;
  value->digits = (const uint8_t *)arena_string(context, arena, digits, value_size(value));
  return value->digits != NULL;
}

bool read_values(Context *context, const Cell *cells, size_t cell_count, Convention convention,
                 Arena *digits, Value *values, ColumnReading *reading) {
  UsualRowReader *quick[SPELLING_COUNT] = {
      read_short_integer_rows, read_simple_number_rows, read_text_rows,  read_year_first_rows,
      read_year_last_rows,     read_named_month_rows,   read_clock_rows, read_amount_rows};
  ColumnReader reader = {
      .cells = cells, .cell_count = cell_count, .values = values, .convention = convention};
  /* At the top of this loop, the first of the readers has stopped at `row`. */
  for (size_t row = quick[0](&reader, 0); row < cell_count;) {
    size_t tried = 1, stop = row;
    while (tried < SPELLING_COUNT && (stop = quick[tried](&reader, row)) == row) tried++;
    if (stop == row) {
      if (!read_unusual_row(context, &reader, row, digits)) return false;
      row = quick[0](&reader, row + 1);
      continue;
    }
    UsualRowReader *useful = quick[tried];
    for (; tried; tried--) quick[tried] = quick[tried - 1];
    quick[0] = useful;
    row = stop;
  }
  *reading = reader.found;
  return true;
}

/* ---- Plain columns */

static bool unusual_cell_is_plain(const Cell *cell, Convention convention, Clues *clues) {
  uint8_t digits[VALUE_DIGITS_MAX];
  Value value;
  Decimal decimal;
  *clues = read_value(cell, convention, digits, &value);
  if (value_type(&value) == VALUE_TEXT) return true;
  return decimal_parse(cell->bytes, cell->size, &decimal);
}

VECTORISED(bool, cells_are_plain,
           (const Cell *cells, size_t cell_count, Convention convention, Clues *clues),
           (cells, cell_count, convention, clues)) {
  Clues found = 0;
  for (const Cell *cell = cells; cell < cells + cell_count; cell++) {
    if (cell->type != CELL_TEXT) continue;
    if (first_clear(digit_lanes(load16(cell->bytes))) >= cell->size) continue;
    if (!may_start_value(cell->bytes)) continue;
    SimpleNumber number;
    if (find_simple_number(cell, &number)) {
      if (number.clues & (CLUE_DECIMAL_COMMA | CLUE_DOUBTFUL_COMMA)) return false;
      found |= number.clues;
    } else if (!has_shape_of_text(cell)) {
      if (!unusual_cell_is_plain(cell, convention, clues)) return false;
      found |= *clues;
    }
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
