/* Each pass goes down one column of a batch, and only a column that needs it pays for it. */
#include "source/csv/columns.h"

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

static bool splits_at_semicolons(const Dialect *dialect) {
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
} CellColumn;

static void mark_named_nulls(CellColumn column, const FileOptions *options) {
  for (Cell *cell = column.first; cell < column.end; cell++)
    if (is_named_null(cell, options) && !is_quoted_cell(cell)) *cell = (Cell){.type = CELL_NULL};
}

/* Whether the cell surely sorts as it stands, and has nothing new to tell of its column. */
ALWAYS_INLINE bool sorts_as_it_stands(const Cell *cell, bool points_are_plain) {
  if (!cell->size) return true;
  size_t sign = cell->bytes[0] == '-';
  size_t digit_count = first_clear((Bytes16)((Bytes16)(load16(cell->bytes + sign) - '0') <= 9));
  if (LIKELY(sign + digit_count >= cell->size) || is_iso_date(cell)) return true;
  Decimal number;
  return (points_are_plain || !memchr(cell->bytes, '.', cell->size)) &&
         decimal_parse(cell->bytes, cell->size, &number);
}

static bool read_spellings(Context *context, ColumnWork *work, BatchBuilder *builder, size_t column,
                           size_t row_count) {
  const Convention *convention = &work->rules[column].convention;
  const Cell *cells = builder_cells(builder, column);
  Clues *clues = &work->clues[column];
  Cell *values = NULL;
  for (size_t row = 0; row < row_count; row++) {
    bool points_are_plain = convention->points_are_plain ||
                            (convention->decimal == '.' && clues->seen & clue_bit(CLUE_NOT_COMMA));
    if (cells[row].type != CELL_TEXT || sorts_as_it_stands(&cells[row], points_are_plain)) continue;
    size_t room = builder->column_count * builder->capacity * RESPELLED_MAX;
    if (!buffer_reserve(context, &work->texts, room)) return false;
    uint8_t *plain = work->texts.bytes + (column * builder->capacity + row) * RESPELLED_MAX;
    size_t size = respell_by_convention(convention, &cells[row], clues, plain);
    if (!size || !compare_bytes(plain, size, cells[row].bytes, cells[row].size)) continue;
    if (!values)
      values = memcpy(builder_add_values(builder, column), cells, row_count * sizeof *cells);
    values[row] = text_cell(plain, size);
  }
  return true;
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
  for (Cell *cell = column.first; cell < column.end; cell++) {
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

bool finish_cells(Context *context, ColumnWork *work, BatchBuilder *builder, size_t row_count) {
  for (size_t i = 0; i < builder->column_count; i++) {
    const ColumnRule *rule = &work->rules[i];
    CellColumn column = {builder_cells(builder, i), builder_cells(builder, i) + row_count};
    builder->columns[i].values = NULL;
    if (work->options->null_count) mark_named_nulls(column, work->options);
    if (stores_numbers(rule)) store_as_numbers(column, rule, &work->clues[i]);
    if (rule->by_value && !read_spellings(context, work, builder, i, row_count)) return false;
  }
  return true;
}
