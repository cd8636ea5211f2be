/* The best delimiter is the one that gives the largest share of rows the same number of cells. */
#include "source/csv/guess/dialect.h"

#include "source/csv/guess/kind.h"

enum { SURVEY_CELLS = 64 }; /* of each row, those whose quotes are looked at */

static const char *const usual_delimiters[DIALECTS_MAX] = {"\t", ";", ",", "|", ""};
enum { COMMA_DIALECT = 2, BLANKS_DIALECT = 4 };

/* Whether every text cell of the first row is quoted. Lines of one cell may be its title. */
static bool quotes_all_text(Sample sample, Dialect dialect, const FileOptions *options) {
  Cell cells[SURVEY_CELLS];
  Row row = {.next = sample.text};
  dialect.quote = true;
  for (size_t i = 0; i < SURVEY_ROWS && row.next < sample.end; i++) {
    row = split_row(&dialect, row.next, next_line(row.next, sample.end), cells, SURVEY_CELLS);
    if (row.kind != ROW_EMPTY && (row.kind != ROW_CELLS || row.cell_count > 1)) break;
  }
  if (row.kind != ROW_CELLS || !row.has_quotes) return false;
  for (size_t i = 0; i < lesser(row.cell_count, SURVEY_CELLS); i++)
    if (!is_quoted_cell(&cells[i]) && kind_of_text(&cells[i], options) >= TEXT_WORD) return false;
  return true;
}

/* Whether a space follows every delimiter, as people type them. */
static bool pads_every_cell(Sample sample, Dialect dialect) {
  Cell cells[SURVEY_CELLS];
  Row row = {.next = sample.text};
  bool padded = false;
  dialect.padded = true;
  for (size_t rows = 0; rows < SURVEY_ROWS && row.next < sample.end; rows++) {
    row = split_row(&dialect, row.next, sample.end, cells, SURVEY_CELLS);
    for (size_t i = 1; row.kind == ROW_CELLS && i < lesser(row.cell_count, SURVEY_CELLS); i++) {
      bool quoted = is_quoted_cell(&cells[i]), spaced = cells[i].bytes[-1 - quoted] == ' ';
      if (!spaced && !quoted && cells[i].size) return false;
      padded |= spaced && cells[i].size;
    }
  }
  return padded;
}

static Dialect make_dialect(Sample sample, const FileOptions *options, const char *delimiter) {
  Dialect dialect = {.delimiter = delimiter,
                     .delimiter_size = strlen(delimiter),
                     .comment = options->comment,
                     .quote = options->quote != CHOICE_NO};
  if (*delimiter && strcmp(delimiter, "\t") != 0)
    dialect.padded = !options->delimiter && pads_every_cell(sample, dialect);
  else if (options->quote == CHOICE_UNSET)
    dialect.quote = quotes_all_text(sample, dialect, options);
  return dialect;
}

/* Half of a pair of quotes is a sign that a quoted cell was split. */
static bool has_lone_quote(const Cell *cells, size_t cell_count) {
  for (const Cell *cell = cells; cell < cells + cell_count; cell++) {
    bool odd = false;
    for (size_t i = 0; i < cell->size; i++) odd ^= cell->bytes[i] == '"';
    if (odd) return true;
  }
  return false;
}

static void survey_rows(Sample sample, Survey *survey) {
  Dialect unquoted = survey->dialect;
  unquoted.quote = false;
  for (const uint8_t *at = sample.text; at < sample.end && survey->row_count < SURVEY_ROWS;) {
    Cell cells[SURVEY_CELLS];
    Row row = split_row(&survey->dialect, at, sample.end, cells, SURVEY_CELLS);
    survey->cut_short = row.kind == ROW_OPEN_QUOTE;
    if (row.kind >= ROW_TEXT_AFTER_QUOTE) {
      row.cell_count = split_row(&unquoted, at, sample.end, NULL, 0).cell_count;
      survey->blemished++;
    } else if (row.kind == ROW_CELLS && memchr(at, '"', (size_t)(row.next - at))) {
      survey->quoted += row.has_quotes;
      survey->blemished += has_lone_quote(cells, lesser(row.cell_count, SURVEY_CELLS));
    }
    if (row.kind != ROW_EMPTY) {
      survey->starts[survey->row_count] = at;
      survey->widths[survey->row_count++] = row.cell_count;
    }
    at = row.next;
  }
}

static size_t rows_of_width(const Survey *survey, size_t width) {
  size_t rows = 0;
  for (size_t i = 0; i < survey->row_count; i++) rows += survey->widths[i] == width;
  return rows;
}

/* Rows that are not split count for nothing, unless one cell is what is wanted. */
static void find_usual_width(Survey *survey, size_t wanted) {
  survey->width = wanted ? wanted : 1;
  survey->fitting = rows_of_width(survey, wanted);
  for (size_t i = 0; !wanted && i < survey->row_count; i++) {
    size_t width = survey->widths[i];
    size_t rows = width == 1 || width == survey->width ? 0 : rows_of_width(survey, width);
    if (rows <= survey->fitting) continue;
    survey->width = width;
    survey->fitting = rows;
  }
}

bool survey_dialect(Sample sample, const FileOptions *options, size_t index, Survey *survey) {
  if (index >= (options->delimiter ? 1 : DIALECTS_MAX)) return false;
  const char *delimiter = options->delimiter ? options->delimiter : usual_delimiters[index];
  *survey = (Survey){.dialect = make_dialect(sample, options, delimiter)};
  survey_rows(sample, survey);
  find_usual_width(survey, 0);
  return true;
}

static bool splits_better(const Survey *a, const Survey *b) {
  size_t a_share = a->fitting * b->row_count, b_share = b->fitting * a->row_count;
  if (a_share != b_share) return a_share > b_share;
  return a->fitting && a->blemished < b->blemished;
}

/* Blanks are the last resort: for when no delimiter splits even half of the rows. */
static bool needs_blanks(const Survey *best, const Survey *blanks) {
  if (best->fitting && best->fitting * 2 >= best->row_count) return false;
  if (splits_better(blanks, best)) return true;
  /* A stray delimiter in a file of one column. */
  return best->widths[0] == 1 && blanks->fitting == 0 && best->fitting <= 1;
}

static bool replaces_best(const Survey *survey, size_t index, const Survey *best) {
  if (index == BLANKS_DIALECT)
    return (best->fitting || !best->quoted) && needs_blanks(best, survey);
  if (splits_better(survey, best)) return true;
  if (best->fitting) return false;
  /* Nothing splits: the rows may be only delimiters, or one column of CSV. */
  return !survey->row_count || (index == COMMA_DIALECT && survey->quoted && !survey->blemished);
}

/* Whether the commas are the decimal marks that the options speak of, one in each row. */
static bool splits_numbers(Sample sample, const FileOptions *options, const Survey *commas) {
  if (options->notation.decimal != ',' || commas->width != 2) return false;
  for (const uint8_t *at = sample.text; at < sample.end; at++)
    if (*at == ',' && (at == sample.text || !is_digit(at[-1]) || !is_digit(at[1]))) return false;
  return !commas->quoted;
}

static void compare_dialects(Sample sample, const FileOptions *options, size_t width,
                             Survey *best) {
  Survey survey;
  survey_dialect(sample, options, 0, best);
  find_usual_width(best, width);
  for (size_t i = 1; best->fitting < best->row_count || best->blemished; i++) {
    if (!survey_dialect(sample, options, i, &survey)) return;
    if (i == COMMA_DIALECT && splits_numbers(sample, options, &survey)) continue;
    find_usual_width(&survey, width);
    if (replaces_best(&survey, i, best)) *best = survey;
  }
}

void survey_best_dialect(Sample sample, const FileOptions *options, size_t width, Survey *best) {
  compare_dialects(sample, options, width, best);
  if (width < 2 || (best->fitting && best->dialect.delimiter_size)) return;
  /* If a delimiter splits the rows, they are of the wrong width, whatever blanks would give. */
  Survey natural;
  compare_dialects(sample, options, 0, &natural);
  if (!natural.fitting || !natural.dialect.delimiter_size) return;
  *best = natural;
  find_usual_width(best, width);
}
