/* Total is also a company, and a key like any other in many tables. So a last row that starts with
 * it is a footer only if no other row that was seen does, it has no other text, and the columns
 * above bear it out:
 *
 *   ann,3        2024-03-14,3       BP,3
 *   ben,4        2024-03-15,4       Shell,4
 *   Total,7      Total,9            Total,9
 *   a sum        not a date         data
 *
 * Only the first rows are at hand. In a longer file, a sum is a number that is at least theirs. */
#include "source/csv/guess/footer.h"

#include "base/names.h"
#include "base/sizes.h"
#include "base/text.h"
#include "source/csv/guess/evidence.h"
#include "source/csv/guess/kind.h"

#include <math.h>

enum { NOTES_MAX = 8, FOOTER_BYTES_MAX = 16 * KB }; /* with the notes and empty lines after it */

bool is_footer_label(const Cell *cell) {
  static const char *const labels[] = {
      "total",          "totals",    "grand total", "sum",    "summe",  "gesamt", "gesamtsumme",
      "gesamtergebnis", "insgesamt", "totale",      "totaal", "totalt", "totaux", "somme",
      "suma",           "summa",     "razem",       "celkem", "toplam", "Итого",  "ИТОГО",
      "Всего",          "合计",      "总计",        "合計",   "總計",   "総計",   "합계"};
  const char *text = (const char *)cell->bytes;
  size_t size = trim_blanks(&text, cell->size);
  for (size_t i = 0; i < COUNT_OF(labels); i++) {
    size_t own = strlen(labels[i]);
    if (own > size || !is_word(text, own, labels[i])) continue;
    if (own == size || text[own] == ' ' || text[own] == ':' || text[own] == '%') return true;
  }
  return false;
}

/* ---- Finding the row */

typedef struct {
  Cell cells[WEIGHED_COLUMNS_MAX];
  size_t cell_count;
  size_t label; /* the first cell that is not empty */
} LastRow;

/* Returns how many of its cells are filled. */
static size_t load_last_row(const Dialect *dialect, const uint8_t *start, const uint8_t *end,
                            LastRow *last) {
  Row row = split_row(dialect, start, end, last->cells, WEIGHED_COLUMNS_MAX);
  size_t filled = 0;
  last->cell_count = lesser(row.cell_count, WEIGHED_COLUMNS_MAX);
  for (size_t i = last->cell_count; i--;) {
    if (!last->cells[i].size) continue;
    last->label = i;
    filled++;
  }
  return filled;
}

/* The start of the last row before `end`, if it has a label. Otherwise NULL. Rows of one cell, such
 * as "Source: census", may follow it as notes. */
static const uint8_t *find_labelled_row(const Dialect *dialect, const uint8_t *text,
                                        const uint8_t *end, LastRow *last) {
  const uint8_t *limit = end - lesser((size_t)(end - text), FOOTER_BYTES_MAX), *start = end;
  for (size_t notes = 0, filled = 0; !filled || !is_footer_label(&last->cells[last->label]);) {
    notes += filled;
    if (filled > 1 || notes > NOTES_MAX || start == limit) return NULL;
    start--;
    while (start > limit && !is_line_end(start[-1])) start--;
    if (!is_line_end(start[-1])) return NULL;
    filled = load_last_row(dialect, start, end, last);
  }
  /* The line may be part of a quoted cell. */
  size_t before = (size_t)(start - text);
  return whole_rows_size(dialect, text, before + 1) == before ? start : NULL;
}

size_t size_before_footer(const Dialect *dialect, const uint8_t *text, size_t size) {
  LastRow last;
  const uint8_t *row = find_labelled_row(dialect, text, text + size, &last);
  if (!row) return size;
  const uint8_t *previous = find_labelled_row(dialect, text, row, &last);
  return (size_t)((previous ? previous : row) - text);
}

/* ---- Judging it */

static const char decimal_marks[] = {'.', ','};

/* Of the cells above one of the last row's. */
typedef struct {
  size_t filled, values, terms; /* values are numbers or times, and terms are numbers but 0 */
  double sums[COUNT_OF(decimal_marks)];
  bool has_negative, has_label;
} ColumnAbove;

static Value value_with_mark(const Cell *cell, size_t mark) {
  uint8_t digits[VALUE_DIGITS_MAX];
  Value value;
  read_value(cell, (Convention){.dates = DATES_MDY, .decimal = decimal_marks[mark]}, digits,
             &value);
  return value_type(&value) == VALUE_FIXED
             ? value
             : real_value(value_is_number(&value) ? value_as_real(&value) : 0);
}

static void add_cell_above(ColumnAbove *column, const Cell *cell, const FileOptions *options) {
  TextKind kind = kind_of_text(cell, options);
  column->filled += kind != TEXT_MISSING;
  column->values += is_number_or_time(kind);
  column->has_label |= is_footer_label(cell);
  for (size_t mark = 0; kind == TEXT_NUMBER && mark < COUNT_OF(decimal_marks); mark++) {
    Value value = value_with_mark(cell, mark);
    double number = value_as_real(&value);
    column->sums[mark] += number;
    column->terms += mark == 0 && number != 0;
    column->has_negative |= number < 0;
  }
}

/* Returns how many rows there are, without the footer itself. */
static size_t add_rows_above(ColumnAbove *columns, size_t width, const Dialect *dialect,
                             Sample rows, const FileOptions *options) {
  Cell cells[WEIGHED_COLUMNS_MAX];
  size_t row_count = 0;
  for (const uint8_t *at = rows.text; at < rows.end;) {
    Row row = split_row(dialect, at, rows.end, cells, width);
    at = row.next;
    if (row.kind != ROW_CELLS) continue;
    row_count++;
    for (size_t i = 0; i < lesser(row.cell_count, width); i++)
      add_cell_above(&columns[i], &cells[i], options);
  }
  return row_count;
}

/* A spreadsheet rounds what it shows, so a sum may be off by a little in its last place. */
static bool is_sum(const Cell *cell, const ColumnAbove *column, bool has_every_row) {
  for (size_t mark = 0; column->terms > 1 && mark < COUNT_OF(decimal_marks); mark++) {
    Value value = value_with_mark(cell, mark);
    double total = value_as_real(&value), sum = column->sums[mark];
    if (!has_every_row && !column->has_negative && total >= sum) return true;
    double unit =
        value_type(&value) == VALUE_FIXED ? 1 / (double)powers_of_ten[value_scale(&value)] : 0;
    double rounding = unit * (double)(column->terms + 1) / 2, off = fabs(total - sum);
    if (off <= fabs(sum) / 1e9 || (off <= rounding && off <= fabs(sum) / 1000)) return true;
  }
  return false;
}

static bool columns_bear_out(const LastRow *last, const ColumnAbove *columns, size_t row_count,
                             bool has_every_row, const FileOptions *options) {
  const ColumnAbove *keys = &columns[last->label];
  bool has_sum = false, may_have_sum = false, has_hole = false;
  for (size_t i = 0; i < last->cell_count; i++) {
    TextKind kind = kind_of_text(&last->cells[i], options);
    if (i != last->label && kind == TEXT_WORD) return false;
    has_hole |= kind == TEXT_MISSING && columns[i].filled == row_count;
    has_sum |= kind == TEXT_NUMBER && is_sum(&last->cells[i], &columns[i], has_every_row);
    may_have_sum |= kind == TEXT_NUMBER && !has_every_row && columns[i].has_negative;
  }
  if (keys->has_label || row_count < 2) return false;
  return has_sum || keys->values == row_count || (may_have_sum && has_hole);
}

const uint8_t *find_footer(Context *context, const Dialect *dialect, Sample last_rows,
                           Sample first_rows, size_t width, const FileOptions *options) {
  if (width == 1) return NULL;
  LastRow last, other;
  const uint8_t *row = find_labelled_row(dialect, last_rows.text, last_rows.end, &last);
  if (!row || options->footer == FOOTER_SKIP) return row;
  /* A short row is a bad row, which has its own rules. */
  bool is_short = last.cell_count < lesser(width, WEIGHED_COLUMNS_MAX) && !options->pad_short_rows;
  if (is_short || find_labelled_row(dialect, last_rows.text, row, &other)) return NULL;
  if (first_rows.is_last)
    first_rows.end -=
        lesser((size_t)(last_rows.end - row), (size_t)(first_rows.end - first_rows.text));
  ColumnAbove *columns = allocate_zeroed(context, last.cell_count * sizeof *columns);
  if (!columns) return NULL;
  size_t row_count = add_rows_above(columns, last.cell_count, dialect, first_rows, options);
  bool is_footer = columns_bear_out(&last, columns, row_count, first_rows.is_last, options);
  release(context, columns);
  return is_footer ? row : NULL;
}
