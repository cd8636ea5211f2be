/* The best delimiter is the one that gives the largest share of rows the same number of cells. */
#include "source/csv/guess/dialect.h"

#include "source/csv/guess/kind.h"
#include "source/csv/guess/quotes.h"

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
                     .quote = options->quote != CHOICE_NO,
                     .escape = options->backslash_escapes,
                     .constants = sample.has_mark};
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
  unquoted.quote = unquoted.escape = false;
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
      survey->widest = greater(survey->widest, row.cell_count);
      survey->widths[survey->row_count++] = row.cell_count;
    }
    at = row.next;
  }
}

static size_t rows_of_width(const Survey *survey, size_t first, size_t width) {
  size_t rows = 0;
  for (size_t i = first; i < survey->row_count; i++) rows += survey->widths[i] == width;
  return rows;
}

size_t usual_width_from(const Survey *survey, size_t first, size_t likely) {
  size_t usual = likely, most = rows_of_width(survey, first, likely);
  for (size_t i = first; i + most < survey->row_count; i++) {
    size_t rows = rows_of_width(survey, i, survey->widths[i]);
    if (rows > most) usual = survey->widths[i];
    most = greater(most, rows);
  }
  return usual;
}

/* Rows that are not split count for nothing, unless one cell is what is wanted. */
static void find_usual_width(Survey *survey, size_t wanted) {
  survey->width = wanted ? wanted : 1;
  survey->fitting = rows_of_width(survey, 0, wanted);
  for (size_t i = 0; !wanted && i < survey->row_count; i++) {
    size_t width = survey->widths[i];
    size_t rows = width == 1 || width == survey->width ? 0 : rows_of_width(survey, 0, width);
    if (rows <= survey->fitting) continue;
    survey->width = width;
    survey->fitting = rows;
  }
}

static void survey_as(Sample sample, Dialect dialect, Survey *survey) {
  *survey = (Survey){.dialect = dialect};
  survey_rows(sample, survey);
  find_usual_width(survey, 0);
}

bool survey_dialect(Sample sample, const FileOptions *options, size_t index, Survey *survey) {
  if (index >= (options->delimiter ? 1 : DIALECTS_MAX)) return false;
  const char *delimiter = options->delimiter ? options->delimiter : usual_delimiters[index];
  Dialect dialect = make_dialect(sample, options, delimiter);
  if (*delimiter == '\t' && !dialect.quote && !options->quote && !dialect.escape) {
    Dialect quoting = dialect;
    quoting.quote = true;
    survey_as(sample, quoting, survey);
    survey->quotes_in_doubt = !find_quote_use(quoting, survey->width, sample).lone_row;
    if (survey->quotes_in_doubt) return true;
  }
  survey_as(sample, dialect, survey);
  return true;
}

static bool splits_better(const Survey *a, const Survey *b) {
  size_t a_share = a->fitting * b->row_count, b_share = b->fitting * a->row_count;
  if (a_share != b_share) return a_share > b_share;
  return a->fitting && a->blemished < b->blemished;
}

static bool row_has_number(Sample sample, const FileOptions *options, const Survey *survey,
                           size_t index) {
  Cell cells[SURVEY_CELLS];
  Row row = split_row(&survey->dialect, survey->starts[index], sample.end, cells, SURVEY_CELLS);
  for (size_t i = 0; i < lesser(row.cell_count, SURVEY_CELLS); i++)
    if (kind_of_text(&cells[i], options) == TEXT_NUMBER) return true;
  return false;
}

/* Blanks also part the words of one column of names. So they must split nearly every row alike, or
 * most rows into cells with numbers. A first line of one word must be the title of a sound table.
 */
static bool blanks_make_table(Sample sample, const FileOptions *options, const Survey *blanks) {
  if (blanks->widths[0] == blanks->width && 10 * blanks->fitting >= 9 * blanks->row_count)
    return true;
  size_t numbered = 0, title_rows = 0;
  while (blanks->widths[title_rows] != blanks->width) title_rows++;
  if (title_rows && blanks->widths[0] == 1 && !blanks->quoted &&
      (title_rows + blanks->fitting < blanks->row_count ||
       row_has_number(sample, options, blanks, title_rows)))
    return false;
  for (size_t i = 0; i < blanks->row_count; i++)
    numbered += blanks->widths[i] == blanks->width && row_has_number(sample, options, blanks, i);
  return 2 * blanks->fitting >= blanks->row_count &&
         (blanks->quoted || 2 * numbered >= blanks->fitting);
}

/* Blanks are the last resort: for when no delimiter splits even half of the rows. */
static bool needs_blanks(Sample sample, const FileOptions *options, const Survey *best,
                         const Survey *blanks) {
  if (best->fitting ? best->fitting * 2 >= best->row_count : best->quoted > 0) return false;
  if (splits_better(blanks, best))
    return options->column_count || blanks_make_table(sample, options, blanks);
  /* A stray delimiter in a file of one column. */
  return best->widths[0] == 1 && blanks->fitting == 0 && best->fitting == 1;
}

static bool replaces_best(const Survey *survey, size_t index, const Survey *best) {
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
    if (i == BLANKS_DIALECT ? needs_blanks(sample, options, best, &survey)
                            : replaces_best(&survey, i, best))
      *best = survey;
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
