/* Holds the quick column readers to read_value, and the settling of doubts to what it promises.
 * The first byte chooses the options, and each line of the rest is a cell. */
#include "value/value.h"

#include <stdio.h>
#include <stdlib.h>

enum { CELLS_MAX = 64 };

static void require(bool holds, const char *claim, const Cell *cell) {
  if (holds) return;
  fprintf(stderr, "not so of '%.*s': %s\n", (int)cell->size, cell->bytes, claim);
  abort();
}

static bool same_value(const Value *a, const Value *b) {
  if (a->detail != b->detail) return false;
  if (value_type(a) != VALUE_DECIMAL) return a->units == b->units;
  return memcmp(a->digits, b->digits, value_size(a)) == 0;
}

typedef struct {
  Value value;
  Clues clues;
  uint8_t digits[VALUE_DIGITS_MAX];
} CellReading;

static void read_cell(const Cell *cell, Convention convention, CellReading *reading) {
  reading->clues = read_value(cell, convention, reading->digits, &reading->value);
}

/* A copy with no slack shows the sanitizer any read past the end. */
static void check_without_slack(const Cell *cell, Convention convention, const Value *expected) {
  uint8_t *copy = malloc(greater(cell->size, 1));
  if (!copy) abort();
  if (cell->size) memcpy(copy, cell->bytes, cell->size);
  Cell bare = text_cell(copy, cell->size);
  CellReading reading;
  read_cell(&bare, convention, &reading);
  require(same_value(&reading.value, expected), "read_values gives what read_value does", cell);
  is_missing_mark(&bare);
  free(copy);
}

static bool is_plain_cell(const Cell *cell, const Value *value) {
  uint8_t digits[REAL_DIGITS_MAX];
  Decimal parsed;
  if (!decimal_parse(cell->bytes, cell->size, &parsed)) return value_type(value) >= VALUE_TEXT;
  require(value_is_number(value), "what decimal_parse reads is a number", cell);
  Decimal meant = value_as_decimal(value, digits);
  return decimal_compare(&parsed, &meant) == 0;
}

static Clues check_column(const Cell *cells, size_t cell_count, Convention convention) {
  static const Host host;
  Context context;
  context_init(&context, &host);
  Arena arena = {0};
  Value values[CELLS_MAX];
  ColumnReading found, expected = {0};
  if (!read_values(&context, cells, cell_count, convention, &arena, values, &found)) abort();
  bool plain = true;
  for (size_t i = 0; i < cell_count; i++) {
    CellReading reading;
    read_cell(&cells[i], convention, &reading);
    check_without_slack(&cells[i], convention, &values[i]);
    expected.clues |= reading.clues;
    expected.types |= 1U << value_type(&reading.value);
    plain &= is_plain_cell(&cells[i], &values[i]);
    if (i == 0 || value_type(&values[i]) > VALUE_TIME || value_type(&values[i - 1]) > VALUE_TIME)
      continue;
    require(compare_values(&values[i], &values[i - 1]) ==
                -compare_values(&values[i - 1], &values[i]),
            "the order is the same from both sides", &cells[i]);
    value_as_cell(&values[i]);
  }
  require(found.clues == expected.clues, "read_values finds the same clues", cells);
  require(found.types == expected.types, "read_values finds the same types", cells);
  Clues clues = 0;
  require(column_is_plain(cells, cell_count, convention, &clues) == plain,
          "column_is_plain knows a plain column", cells);
  require(!plain || clues == expected.clues, "column_is_plain finds the same clues", cells);
  arena_free(&context, &arena);
  return expected.clues;
}

/* A cell that was called settled when it came means the same under every convention that is left.
 */
static void check_settling(const Cell *cells, size_t cell_count, const Notation *notation,
                           Clues all) {
  OpenAnswers open = {0};
  Clues culprit, so_far = 0;
  size_t left_count = add_open_answers(notation, all, &open) ? count_readings(open) : 0;
  const char *doubt = describe_doubt(notation, all, &culprit);
  require(doubt ? left_count != 1 && culprit & all : left_count == 1, "a doubt has a cell", cells);
  for (const Cell *cell = cells; cell < cells + cell_count; cell++) {
    CellReading first, early, late;
    read_cell(cell, choose_convention(notation, 0), &first);
    so_far |= first.clues;
    read_cell(cell, choose_convention(notation, so_far), &early);
    bool settled =
        clues_are_settled(notation, first.clues, so_far) && !clues_contradict(notation, all);
    require(!settled || clues_are_settled(notation, first.clues, all), "it stays settled", cell);
    for (size_t i = 0; i < left_count; i++) {
      read_cell(cell, convention_in_reading(notation, all, open, i), &late);
      require(late.clues == first.clues, "the clues do not follow the convention", cell);
      require(!settled || same_value(&early.value, &late.value), "it was settled", cell);
    }
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2) return 0;
  Notation notation = {"\0\0.,"[data[0] & 3], (DateOrder)(data[0] >> 2 & 3),
                       "\0,;\t"[data[0] >> 4 & 3]};
  /* The cells stand side by side, so that each has the next one in its slack. */
  uint8_t *text = calloc(size + SLACK, 1), *end = text;
  if (!text) abort();
  Cell cells[CELLS_MAX];
  cells[0] = text_cell(text, 0);
  size_t cell_count = 1;
  for (size_t i = 1; i < size; i++) {
    if (data[i] == '\n' && cell_count < CELLS_MAX) {
      cells[cell_count++] = text_cell(end, 0);
    } else {
      *end++ = data[i];
      cells[cell_count - 1].size++;
    }
  }
  Clues all = check_column(cells, cell_count, choose_convention(&notation, 0));
  check_column(cells, cell_count, choose_convention(&notation, all));
  for (size_t i = 0; i < cell_count; i++) {
    /* Alone, and often enough for the readers that take several at once. */
    Cell same[] = {cells[i], cells[i], cells[i], cells[0], cells[i], cells[i], cells[i], cells[i]};
    check_column(same, 1, choose_convention(&notation, all));
    check_column(same, 4, choose_convention(&notation, all));
    check_column(same + 4, 4, choose_convention(&notation, all));
  }
  check_settling(cells, cell_count, &notation, all);
  free(text);
  return 0;
}
