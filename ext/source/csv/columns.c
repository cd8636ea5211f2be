/* Each pass goes down one column of a batch, and only a column that needs it pays for it. */
#include "source/csv/columns.h"

#include "base/simd/vector.h"
#include "value/decimal.h"

enum { RULE_ROWS_MAX = 1000 }; /* of the sample */

static bool type_mentions(const char *type, const char *word) {
  CellText text = {(const uint8_t *)type, (const uint8_t *)type + strlen(type)};
  for (; text.at < text.end; text.at++)
    if (take_word(&text, word)) return true;
  return false;
}

Affinity affinity_of(const char *declared_type) {
  static const struct {
    const char *word;
    Affinity affinity;
  } rules[] = {{"int", AFFINITY_INTEGER}, {"char", AFFINITY_TEXT}, {"clob", AFFINITY_TEXT},
               {"text", AFFINITY_TEXT},   {"blob", AFFINITY_NONE}, {"real", AFFINITY_REAL},
               {"floa", AFFINITY_REAL},   {"doub", AFFINITY_REAL}};
  if (!declared_type || !*declared_type) return AFFINITY_NONE;
  if (strlen(declared_type) == 3 && type_mentions(declared_type, "any")) return AFFINITY_NONE;
  for (size_t i = 0; i < COUNT_OF(rules); i++)
    if (type_mentions(declared_type, rules[i].word)) return rules[i].affinity;
  return AFFINITY_NUMERIC;
}

static bool stores_numbers(const ColumnRule *rule) { return rule->affinity >= AFFINITY_NUMERIC; }

bool splits_at_semicolons(const Dialect *dialect) {
  return dialect->delimiter_size == 1 && dialect->delimiter[0] == ';';
}

typedef struct {
  unsigned values, texts;
} ColumnTally;

/* A few odd cells among words make no column of values; placeholders among many values do. */
static bool is_ordinary_text(ColumnTally tally) {
  if (tally.values < 2) return tally.texts > 0;
  return tally.texts > tally.values * (tally.values == 2 ? 1 : 4);
}

static void tally_sample(Sample sample, const Layout *layout, const FileOptions *options,
                         const WantedColumn *wanted, size_t wanted_count, ColumnRule *rules,
                         Cell *cells, ColumnTally *tallies) {
  const uint8_t *at = layout->data;
  for (size_t rows = 0; at < sample.end && rows < RULE_ROWS_MAX; rows++) {
    Row row = split_row(&layout->dialect, at, sample.end, cells, layout->width);
    at = row.next;
    if (row.kind != ROW_CELLS || row.cell_count != layout->width) continue;
    for (size_t i = 0; i < wanted_count; i++) {
      if (!rules[i].by_value && !rules[i].converts) continue;
      CellKind kind = cell_kind(&cells[wanted[i].source], options, &rules[i].clues);
      tallies[i].values += kind == KIND_VALUE;
      tallies[i].texts += kind >= KIND_WORD;
    }
  }
}

bool make_column_rules(Context *context, Sample sample, const Layout *layout,
                       const FileOptions *options, const WantedColumn *wanted, size_t wanted_count,
                       ColumnRule *rules) {
  bool semicolons = splits_at_semicolons(&layout->dialect);
  for (size_t i = 0; i < wanted_count; i++) {
    const char *type =
        options->column_count ? options->columns[wanted[i].source].declared_type : NULL;
    rules[i] = (ColumnRule){.affinity = affinity_of(type), .by_value = wanted[i].by_value};
    rules[i].converts = stores_numbers(&rules[i]) && (semicolons || options->decimal);
  }
  Cell *cells = allocate(context, layout->width * sizeof *cells);
  ColumnTally *tallies = allocate_zeroed(context, wanted_count * sizeof *tallies);
  if (cells && tallies) {
    tally_sample(sample, layout, options, wanted, wanted_count, rules, cells, tallies);
    for (size_t i = 0; i < wanted_count; i++) {
      rules[i].by_value &= !is_ordinary_text(tallies[i]);
      if (!rules[i].by_value && !rules[i].converts) rules[i].clues = 0;
      rules[i].convention = choose_convention(options, semicolons, rules[i].clues);
    }
  }
  release(context, cells);
  release(context, tallies);
  return !failed(context);
}

/* A column of a batch. */
typedef struct {
  Cell *first, *end;
  size_t stride;
} CellColumn;

static void mark_named_nulls(CellColumn column, const FileOptions *options) {
  for (Cell *cell = column.first; cell < column.end; cell += column.stride)
    if (is_named_null(cell, options) && !is_quoted_cell(cell)) *cell = (Cell){.type = CELL_NULL};
}

ALWAYS_INLINE bool has_point(const Cell *cell) {
  for (size_t done = 0; done < lesser(cell->size, RESPELLED_MAX); done += 16) {
    unsigned lane = first_set((Bytes16)(load16(cell->bytes + done) == '.'));
    if (lane < 16) return done + lane < cell->size;
  }
  return false;
}

/* The engine reads 1.234 as it stands without asking, so the clues of such cells are taken here.
 * Returns whether any must be respelled after all. */
static bool watch_points(CellColumn column, const Convention *convention, Clues *clues) {
  for (const Cell *cell = column.first; cell < column.end; cell += column.stride) {
    if (LIKELY(!has_point(cell))) continue;
    if (convention->decimal == ',') return true;
    if (clues->seen & clue_bit(CLUE_NOT_COMMA)) break;
    uint8_t plain[RESPELLED_MAX];
    note_clues(clues, read_spelled_number(cell, '.', plain).clues, cell);
  }
  return false;
}

ALWAYS_INLINE bool read_small_integer(const Cell *cell, int64_t *integer) {
  enum { SAFE_DIGITS = 18 };
  bool negative = cell->bytes[0] == '-';
  if (cell->size == negative || cell->size > SAFE_DIGITS) return false;
  int64_t value = 0;
  for (size_t i = negative; i < cell->size; i++) {
    if (!is_digit(cell->bytes[i])) return false;
    value = value * 10 + (cell->bytes[i] - '0');
  }
  *integer = negative ? -value : value;
  return true;
}

static bool read_typed_number(const ColumnRule *rule, const Cell *cell, Clues *clues,
                              uint8_t plain[RESPELLED_MAX], Decimal *number) {
  Reading reading = {0};
  if (rule->converts || rule->convention.decimal == ',')
    reading = read_spelled_number(cell, rule->convention.decimal, plain);
  if (!reading.size || reading.has_unit) return decimal_parse(cell->bytes, cell->size, number);
  note_clues(clues, reading.clues, cell);
  return decimal_parse(plain, reading.size, number);
}

static void store_as_numbers(CellColumn column, const ColumnRule *rule, Clues *clues) {
  for (Cell *cell = column.first; cell < column.end; cell += column.stride) {
    if (cell->size == 0) continue;
    uint8_t plain[RESPELLED_MAX];
    Decimal number;
    int64_t integer;
    if (!read_small_integer(cell, &integer)) {
      if (!read_typed_number(rule, cell, clues, plain, &number)) continue;
      if (!decimal_to_integer(&number, &integer)) {
        *cell = (Cell){.real = decimal_to_real(&number), .type = CELL_REAL};
        continue;
      }
    }
    *cell = rule->affinity == AFFINITY_REAL ? (Cell){.real = (double)integer, .type = CELL_REAL}
                                            : (Cell){.integer = integer, .type = CELL_INTEGER};
  }
}

bool finish_cells(ColumnWork *work, Cell *cells, size_t row_count, CellText text) {
  bool respells = false;
  for (size_t i = 0; i < work->count; i++) {
    const ColumnRule *rule = &work->rules[i];
    CellColumn column = {cells + i, cells + row_count * work->count, work->count};
    if (work->options->null_count) mark_named_nulls(column, work->options);
    work->respell[i] = rule->by_value ? RESPELL_NON_NUMBERS : RESPELL_NONE;
    if (rule->by_value && !rule->convention.points_are_plain &&
        memchr(text.at, '.', (size_t)(text.end - text.at)) &&
        watch_points(column, &rule->convention, &work->clues[i]))
      work->respell[i] = RESPELL_ALL;
    if (stores_numbers(rule)) store_as_numbers(column, rule, &work->clues[i]);
    respells |= rule->by_value;
  }
  return respells;
}

size_t respell_in_column(void *work, uint32_t column, const Cell *cell,
                         uint8_t plain[RESPELLED_MAX]) {
  ColumnWork *columns = work;
  return respell_by_convention(&columns->rules[column].convention, cell, &columns->clues[column],
                               plain);
}
