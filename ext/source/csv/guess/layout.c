/* Finding the header. In doubt a row is data, so that a guess never loses one. */
#include "source/csv/guess/layout.h"

#include "base/names.h"
#include "source/csv/guess/kind.h"

enum { TITLE_ROWS_MAX = 50, ROWS_TO_TELL = 4, GUESSED_NAME_MAX = 1000 };

typedef struct {
  Context *context;
  Sample sample;
  const FileOptions *options;
  Survey survey;
  Buffer scratch;
  Cell *cells, *below; /* two rows of the widest, in `scratch` */
  size_t room;
} HeaderSearch;

static bool cell_names(const Cell *cell, const char *name) {
  uint8_t plain[GUESSED_NAME_MAX];
  if (!is_quoted_cell(cell) || cell->size > sizeof plain)
    return text_is_name((const char *)cell->bytes, cell->size, name);
  memcpy(plain, cell->bytes, cell->size);
  return text_is_name((const char *)plain, unescape_quotes(plain, cell->size), name);
}

static bool make_room_for_rows(HeaderSearch *search) {
  search->room = 1;
  for (size_t i = 0; i < search->survey.row_count; i++)
    search->room = clamp(search->survey.widths[i], search->room, ROW_CELLS_MAX);
  if (!buffer_reserve(search->context, &search->scratch, 2 * search->room * sizeof(Cell)))
    return false;
  search->cells = ITEMS(search->scratch, Cell);
  search->below = search->cells + search->room;
  return true;
}

/* Returns its number of cells, or 0 if it is malformed. */
static size_t load_row(const HeaderSearch *search, size_t index, Cell *cells) {
  const Survey *survey = &search->survey;
  Row row =
      split_row(&survey->dialect, survey->starts[index], search->sample.end, cells, search->room);
  return row.kind == ROW_CELLS && row.cell_count <= search->room ? row.cell_count : 0;
}

/* How many of the options' names the row holds. */
static size_t count_names(const HeaderSearch *search, size_t index) {
  size_t width = load_row(search, index, search->cells), found = 0;
  for (size_t i = 0; i < search->options->header_name_count; i++) {
    size_t tried = 0; /* from its own place on, where a later file's header has it */
    while (tried < width &&
           !cell_names(&search->cells[(i + tried) % width], search->options->header_names[i]))
      tried++;
    found += tried < width;
    if (i - found + 1 > TITLE_ROWS_MAX) break;
  }
  return found;
}

static bool holds_value(const HeaderSearch *search, const Cell *cell) {
  TextKind kind = kind_of_text(cell, search->options);
  return kind == TEXT_NUMBER || kind == TEXT_TIME;
}

static bool follows_empty_line(const HeaderSearch *search, size_t index) {
  const uint8_t *const *starts = search->survey.starts;
  return next_line(starts[index - 1], search->sample.end) != starts[index];
}

/* Whether the row has numbers, and just where the one right above it has them. */
static bool continues_data(const HeaderSearch *search, size_t index) {
  size_t width = load_row(search, index, search->below), values = 0;
  if (!index || follows_empty_line(search, index) ||
      load_row(search, index - 1, search->cells) != width)
    return false;
  for (size_t column = 0; column < width; column++) {
    bool is_value = holds_value(search, &search->below[column]);
    if (is_value != holds_value(search, &search->cells[column])) return false;
    values += is_value;
  }
  return values > 0;
}

/* The row with most of the names. A title may hold one too, but is not as wide as the table. */
static bool find_named_row(const HeaderSearch *search, size_t *index) {
  const Survey *survey = &search->survey;
  size_t best = 0, name_count = search->options->header_name_count;
  *index = 0;
  for (size_t i = 0; i < lesser(survey->row_count, TITLE_ROWS_MAX) && best <= 2 * name_count; i++) {
    size_t score = 2 * count_names(search, i) + (survey->widths[i] == survey->width);
    if (score <= best || continues_data(search, i)) continue;
    best = score;
    *index = i;
  }
  return best >= 2 * name_count;
}

/* A row that holds the names settles the delimiter too. */
static bool find_names_in_any_dialect(HeaderSearch *search, size_t *index) {
  if (find_named_row(search, index)) return true;
  Survey best = search->survey;
  for (size_t i = 0; survey_dialect(search->sample, search->options, i, &search->survey); i++)
    if (make_room_for_rows(search) && find_named_row(search, index) &&
        search->survey.widths[*index] > 1 && search->survey.widths[*index] == search->survey.width)
      return true;
  search->survey = best;
  return make_room_for_rows(search) && find_named_row(search, index);
}

/* Sets bit 1 << kind in `size` of `cells` for each kind of cell in the column under that row. */
static void mark_kinds_below(const HeaderSearch *search, size_t index, size_t width) {
  for (size_t column = 0; column < width; column++) search->cells[column].size = 0;
  for (size_t i = index + 1; i < search->survey.row_count; i++) {
    if (load_row(search, i, search->below) != width) continue;
    for (size_t column = 0; column < width; column++) {
      uint32_t *kinds = &search->cells[column].size;
      if (*kinds & (1U << TEXT_WORD | 1U << TEXT_OTHER)) continue;
      *kinds |= 1U << kind_of_text(&search->below[column], search->options);
    }
  }
}

static bool holds_word(const HeaderSearch *search, const Cell *cell) {
  return cell->size <= GUESSED_NAME_MAX && kind_of_text(cell, search->options) == TEXT_WORD;
}

/* Such as Jan-24 or March 2024, which may head a column of figures. */
static bool holds_month(const HeaderSearch *search, const Cell *cell) {
  return kind_of_text(cell, search->options) == TEXT_TIME && is_letter(*pass_blanks(cell->bytes));
}

/* Its width if the row is words, months and empty cells, or else 0. */
static size_t width_in_words(const HeaderSearch *search, size_t index) {
  size_t width = load_row(search, index, search->cells), words = 0;
  for (const Cell *cell = search->cells; cell < search->cells + width; cell++) {
    if (cell->size && !holds_word(search, cell) && !holds_month(search, cell)) return 0;
    words += cell->size > 0;
  }
  return words < lesser(width, 2) ? 0 : width;
}

/* All words, one of them over a column of numbers or times, or else of missing cells alone. R and
 * pandas leave the name of their index out, and spreadsheets pad with empty columns. */
static bool has_word_over(const HeaderSearch *search, size_t index, bool over_values) {
  size_t width = width_in_words(search, index);
  if (!width) return false;
  mark_kinds_below(search, index, width);
  load_row(search, index, search->below);
  bool found = false;
  for (size_t column = 0; column < width; column++) {
    const Cell *name = &search->below[column];
    unsigned kinds = search->cells[column].size & ~(1U << TEXT_MISSING);
    if (name->size ? holds_month(search, name) && kinds & 1U << TEXT_TIME : kinds && column > 0)
      return false;
    found |= name->size && (over_values ? kinds && kinds < 1U << TEXT_WORD : !kinds);
  }
  return found;
}

static bool looks_like_header(const HeaderSearch *search, size_t index) {
  return has_word_over(search, index, true);
}

static bool repeats_given_columns(const HeaderSearch *search, size_t index) {
  const FileOptions *options = search->options;
  if (!options->column_count || load_row(search, index, search->cells) != options->column_count)
    return false;
  for (size_t i = 0; i < options->column_count; i++)
    if (!cell_names(&search->cells[i], options->columns[i].name)) return false;
  return true;
}

/* Leaves the row in `cells`. */
static size_t count_filled_cells(const HeaderSearch *search, size_t index) {
  size_t width = load_row(search, index, search->cells), filled = 0;
  for (size_t column = 0; column < width; column++) filled += search->cells[column].size > 0;
  return filled;
}

/* Whether a blank follows each delimiter, as in "Sales, March 2024". */
static bool reads_as_prose(const HeaderSearch *search, size_t index) {
  size_t width = load_row(search, index, search->cells);
  for (size_t column = 1; column < width; column++)
    if (!search->cells[column].size || search->cells[column].bytes[0] != ' ') return false;
  return width > 1;
}

/* Not of the table's width, or one cell padded to it. A wider row with figures is a bad row, and
 * pandas leaves the first of two names out. */
static bool looks_like_title(const HeaderSearch *search, size_t index) {
  size_t width = load_row(search, index, search->cells);
  if (width < search->survey.width) return width > 0;
  if (width > search->survey.width)
    return reads_as_prose(search, index) || width_in_words(search, index) ||
           count_filled_cells(search, index) == 1;
  return width > 1 && count_filled_cells(search, index) == 1 && (width > 2 || search->cells->size);
}

/* A padded title right above a header of two columns is as likely a row with a missing value. */
static bool is_doubtful_title(const HeaderSearch *search, size_t index) {
  const Survey *survey = &search->survey;
  return index > 0 && survey->width == 2 && survey->widths[index - 1] == 2 &&
         !follows_empty_line(search, index);
}

/* The header under a title of several cells, or 0. Such a title is a line of prose, or rows with
 * fewer cells than the header, which an empty line sets apart. */
static size_t header_under_long_title(const HeaderSearch *search, size_t title, size_t rows) {
  size_t index = title + 1, most_filled = count_filled_cells(search, title);
  if (index < rows && reads_as_prose(search, title) && !reads_as_prose(search, index) &&
      looks_like_header(search, index))
    return index;
  for (; index + 1 < rows; index++) {
    size_t filled = count_filled_cells(search, index);
    if (filled > most_filled && follows_empty_line(search, index) &&
        !follows_empty_line(search, index + 1) && looks_like_header(search, index))
      return index;
    most_filled = greater(most_filled, filled);
  }
  return 0;
}

static bool guess_header(const HeaderSearch *search, size_t *index, Layout *layout) {
  size_t rows = lesser(search->survey.row_count, TITLE_ROWS_MAX), first = 0;
  bool promised = search->options->header == CHOICE_YES;
  while (first < rows && looks_like_title(search, first)) first++;
  if (first == rows) return promised;
  *index = first;
  if (repeats_given_columns(search, first)) return true;
  if (looks_like_header(search, first)) {
    layout->doubtful_title = !promised && is_doubtful_title(search, first);
    return true;
  }
  *index = header_under_long_title(search, first, rows);
  if (*index) return true;
  *index = promised && width_in_words(search, first) ? first : 0;
  layout->may_have_header = !promised && has_word_over(search, first, false);
  return promised;
}

static void place_header(HeaderSearch *search, size_t width, Layout *layout) {
  const FileOptions *options = search->options;
  const Survey *survey = &search->survey;
  size_t index = 0;
  bool has_header = options->header != CHOICE_NO && survey->row_count;
  if (has_header && options->header_name_count)
    layout->has_names = find_names_in_any_dialect(search, &index);
  else if (has_header)
    has_header = guess_header(search, &index, layout);
  layout->dialect = survey->dialect;
  if (survey->row_count) layout->width = width ? width : survey->width;
  layout->data = search->sample.text;
  layout->needs_more = survey->row_count - survey->cut_short < ROWS_TO_TELL;
  if (!has_header) return;
  Row row = split_row(&survey->dialect, survey->starts[index], search->sample.end, NULL, 0);
  /* A malformed header is left for the parser to report. */
  layout->data = row.kind == ROW_CELLS ? row.next : survey->starts[index];
  if (row.kind == ROW_CELLS) layout->header = survey->starts[index];
  if (!width) layout->width = survey->widths[index];
}

/* The delimiter that Excel's line sep=; names, or NULL. */
static const char *declared_delimiter(Sample sample) {
  static const char *const marks[] = {"\t", ";", ",", "|", ":", " "};
  const char *text = (const char *)sample.text;
  if (sample.end - sample.text < 6 || !is_word(text, 4, "sep=") || !is_line_end(text[5]))
    return NULL;
  for (size_t i = 0; i < COUNT_OF(marks); i++)
    if (text[4] == marks[i][0]) return marks[i];
  return NULL;
}

bool guess_layout(Context *context, Sample sample, const FileOptions *given, size_t width,
                  Layout *layout) {
  FileOptions options = *given;
  const char *declared = options.skip ? NULL : declared_delimiter(sample);
  if (declared) sample.text = next_line(sample.text, sample.end);
  if (!options.delimiter) options.delimiter = declared;
  HeaderSearch search = {.context = context, .sample = sample, .options = &options};
  *layout = (Layout){0};
  survey_best_dialect(sample, &options, width, &search.survey);
  if (make_room_for_rows(&search)) place_header(&search, width, layout);
  buffer_free(context, &search.scratch);
  return !failed(context);
}
