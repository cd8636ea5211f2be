/* A column's kind is that of most of its cells, missing ones aside. */
#include "source/describe.h"

#include "base/text.h"
#include "value/real.h"

enum { DESCRIBED_ROWS_MAX = 1000 };
enum { KIND_NUMBER, KIND_TIME, KIND_TEXT, KIND_COUNT };

typedef struct {
  size_t counts[KIND_COUNT];
  const char *examples[KIND_COUNT];
  Clues clues;
} ColumnTally;

typedef struct {
  Context *context;
  Arena *arena;
  Notation notation;
  ColumnTally *tallies;
  size_t row_count;
} Describer;

static void tally_cell(Describer *describer, ColumnTally *tally, const Cell *cell) {
  if (cell->type == CELL_NULL || is_missing_mark(cell)) return;
  uint8_t digits[VALUE_DIGITS_MAX];
  Value value;
  tally->clues |= read_value(cell, choose_convention(&describer->notation, 0), digits, &value);
  int kind = value_is_number(&value) ? KIND_NUMBER : KIND_TEXT;
  if (value_type(&value) == VALUE_TIME) kind = KIND_TIME;
  if (tally->counts[kind]++) return;
  uint8_t number[NUMBER_TEXT_MAX];
  Cell text = cell_as_text(describer->context->host, cell, number);
  tally->examples[kind] = arena_string(describer->context, describer->arena, text.bytes, text.size);
}

static bool tally_batch(void *self, void *state, const Batch *batch) {
  (void)state;
  Describer *describer = self;
  size_t row_count = lesser(batch->row_count, DESCRIBED_ROWS_MAX - describer->row_count);
  for (size_t i = 0; i < batch->column_count; i++)
    for (size_t row = 0; row < row_count; row++)
      tally_cell(describer, &describer->tallies[i], &batch->columns[i].cells[row]);
  describer->row_count += row_count;
  return !failed(describer->context);
}

static bool end_tallied_chunk(void *self, void *state, const ChunkOrigin *origin) {
  (void)self, (void)state, (void)origin;
  return true;
}

static void free_tallied_chunk(void *self, void *state) { (void)self, (void)state; }

static bool tally_first_rows(Describer *describer, Source *reader, size_t column_count) {
  Context *context = describer->context;
  WantedColumn *wanted = arena_zeroed(context, describer->arena, column_count * sizeof *wanted);
  describer->tallies = arena_zeroed(context, describer->arena, column_count * sizeof(ColumnTally));
  if (!wanted || !describer->tallies || failed(context)) return false;
  for (uint32_t i = 0; i < column_count; i++) wanted[i].source = i;
  Consumer consumer = {describer, .take = tally_batch, .end_chunk = end_tallied_chunk,
                       .free_state = free_tallied_chunk};
  if (reader->start(reader, wanted, column_count, &consumer))
    while (describer->row_count < DESCRIBED_ROWS_MAX && reader->advance(reader)) continue;
  reader->stop(reader);
  return !failed(context);
}

/* Only what the cells have settled is pinned down. */
static void pin_notation(const Describer *describer, Clues clues, Buffer *options) {
  static const char *const orders[] = {
      [DATES_MDY] = "mdy", [DATES_DMY] = "dmy", [DATES_YMD] = "ymd"};
  const Notation *given = &describer->notation;
  if (describe_doubt(given, clues, &(Clues){0})) return;
  Convention settled = choose_convention(given, clues);
  Clues marks = CLUE_DECIMAL_COMMA | CLUE_DOUBTFUL_COMMA | CLUE_COMMA_AFTER_CURRENCY |
                CLUE_COMMA_BEFORE_CURRENCY;
  if (!given->decimal && clues & marks)
    append_option(describer->context, options, "decimal",
                  settled.decimal == ',' ? "comma" : "point");
  if (!given->dates && clues & (CLUE_NOT_MDY | CLUE_NOT_DMY | CLUE_DOUBTFUL_DATE))
    append_option(describer->context, options, "dates", orders[settled.dates]);
}

static DescribedColumn describe_tally(const Describer *describer, const ColumnTally *tally,
                                      const char *name, Buffer *options) {
  static const char *const kinds[KIND_COUNT] = {"number", "time", "text"};
  const size_t *counts = tally->counts;
  int kind = counts[KIND_TIME] > counts[KIND_NUMBER] ? KIND_TIME : KIND_NUMBER;
  if (counts[kind] <= counts[KIND_TEXT]) kind = KIND_TEXT;
  size_t shared_size = options->size;
  if (kind != KIND_TEXT) pin_notation(describer, tally->clues, options);
  DescribedColumn column = {.kind = kinds[kind], .example = tally->examples[kind]};
  column.name = arena_string(describer->context, describer->arena, name, strlen(name));
  column.options =
      arena_string(describer->context, describer->arena, options->bytes, options->size);
  options->size = shared_size;
  return column;
}

bool describe_file(Context *context, Arena *arena, Source *reader, const FileOptions *options,
                   const char *given, Description *description) {
  Describer describer = {.context = context, .arena = arena, .notation = options->notation};
  describer.notation.delimiter = reader->delimiter;
  size_t column_count = reader->column_count;
  if (column_count && reader->columns[column_count - 1].is_hidden) column_count--;
  DescribedColumn *columns = arena_zeroed(context, arena, column_count * sizeof *columns);

  Buffer pinned = {0};
  size_t given_size = trim_blanks(&given, strlen(given));
  if (given_size && given[given_size - 1] == ',') given_size--;
  buffer_append(context, &pinned, given, given_size);
  if (reader_pin_guesses(reader, &pinned) && tally_first_rows(&describer, reader, column_count)) {
    for (size_t i = 0; i < column_count && !failed(context); i++)
      columns[i] =
          describe_tally(&describer, &describer.tallies[i], reader->columns[i].name, &pinned);
  }
  buffer_free(context, &pinned);
  if (failed(context)) return false;
  *description = (Description){columns, column_count};
  return true;
}
