/* Finds the row that may be the header, and has evidence.c judge it. That row is the one with the
 * names that the options use, or else the first after any title:
 *
 *   Spring results     a title, as it is narrower than the table
 *   name,score         judged against the rows under it
 *   ann,10
 *
 * A title is dropped only above a header. Otherwise every line is a row, sound or not. */
#include "source/csv/guess/layout.h"

#include "base/names.h"
#include "source/csv/guess/evidence.h"
#include "source/csv/guess/kind.h"
#include "source/csv/guess/preamble.h"
#include "source/csv/guess/subheader.h"

enum { TITLE_ROWS_MAX = 50, ROWS_TO_TELL = 4, WEIGHED_CELLS_MAX = 8192, QUOTED_NAME_MAX = 1000 };

typedef struct {
  Context *context;
  Sample sample;
  const FileOptions *options;
  Survey survey;
  Buffer row, table; /* Cell */
} HeaderSearch;

/* A row of the survey, taken as the header. */
typedef struct {
  size_t index;
  size_t width, usual_width; /* as in Layout */
  bool may_trail, has_row_names;
  bool fits; /* most rows under it are then sound */
  Evidence evidence;
} HeaderRow;

/* ---- Rows of the survey */

/* Its cells, until the next call. There are none if it is malformed or too wide. */
static Cell *load_row(HeaderSearch *search, size_t index, size_t *width) {
  const Survey *survey = &search->survey;
  size_t room = survey->widths[index];
  *width = 0;
  if (room > ROW_CELLS_MAX || !buffer_reserve(search->context, &search->row, room * sizeof(Cell)))
    return NULL;
  Cell *cells = ITEMS(search->row, Cell);
  Row row = split_row(&survey->dialect, survey->starts[index], search->sample.end, cells, room);
  if (row.kind == ROW_CELLS) *width = room;
  return cells;
}

static bool follows_empty_line(const HeaderSearch *search, size_t index) {
  const uint8_t *const *starts = search->survey.starts;
  return split_row(&search->survey.dialect, starts[index - 1], search->sample.end, NULL, 0).next !=
         starts[index];
}

static size_t count_filled_cells(HeaderSearch *search, size_t index) {
  size_t width, filled = 0;
  const Cell *cells = load_row(search, index, &width);
  for (size_t i = 0; i < width; i++) filled += cells[i].size > 0;
  return filled;
}

static bool ends_with_delimiter(HeaderSearch *search, size_t index) {
  size_t width;
  const Cell *cells = load_row(search, index, &width);
  return width && cells[width - 1].type == CELL_NULL;
}

/* ---- Judging one row */

/* Whether all the rows from `first` on that have this width end with a delimiter. */
static bool rows_trail(HeaderSearch *search, size_t first, size_t width) {
  for (size_t i = first; i < search->survey.row_count; i++)
    if (search->survey.widths[i] == width && !ends_with_delimiter(search, i)) return false;
  return true;
}

/* R's row names are distinct. Where there is little to go by, they must be quoted or start at 1. */
static bool rows_have_names(HeaderSearch *search, size_t first, size_t width) {
  const Survey *survey = &search->survey;
  Cell names[SURVEY_ROWS];
  for (size_t i = first; i < survey->row_count - survey->cut_short; i++) {
    if (survey->widths[i] != width) return false;
    split_row(&survey->dialect, survey->starts[i], search->sample.end, &names[i], 1);
    if (!names[i].size) return false;
    for (size_t j = first; j < i; j++)
      if (!compare_bytes(names[i].bytes, names[i].size, names[j].bytes, names[j].size))
        return false;
  }
  if (first == survey->row_count - survey->cut_short) return false;
  if (width > 2 && survey->row_count - first > 1) return true;
  return is_quoted_cell(&names[first]) || (names[first].size == 1 && names[first].bytes[0] == '1');
}

/* A header may be one cell longer or shorter than its rows in three ways. */
static void fit_to_rows(HeaderSearch *search, HeaderRow *header) {
  size_t first = header->index + 1, own = search->survey.widths[header->index];
  size_t usual = usual_width_from(&search->survey, first, own);
  header->width = header->usual_width = own;
  if (usual + 1 == own && ends_with_delimiter(search, header->index)) {
    header->width = header->usual_width = usual;
    header->may_trail = true;
  } else if (usual == own + 1 && rows_trail(search, first, usual)) {
    header->usual_width = usual;
    header->may_trail = true;
  } else if (usual == own + 1 && rows_have_names(search, first, usual)) {
    header->width = header->usual_width = usual;
    header->has_row_names = true;
  }
  header->fits = header->usual_width == usual;
}

/* Weighs the row against those under it, less their first `shift` cells. */
static Evidence weigh_row(HeaderSearch *search, size_t index, size_t shift) {
  const Survey *survey = &search->survey;
  size_t width = lesser(survey->widths[index], WEIGHED_COLUMNS_MAX);
  size_t most = lesser(WEIGHED_CELLS_MAX / width, WEIGHED_ROWS_MAX), row_count = 0;
  search->table.size = 0;
  for (const uint8_t *at = survey->starts[index]; at < search->sample.end && row_count < most;) {
    Cell cells[1 + WEIGHED_COLUMNS_MAX];
    at = pass_byte_order_mark(at);
    Row row = split_row(&survey->dialect, at, search->sample.end, cells, width + 1);
    at = row.next;
    if (row.kind != ROW_CELLS && !row_count) break;
    if (row.kind != ROW_CELLS) continue;
    Cell *kept = buffer_push(search->context, &search->table, width * sizeof *kept);
    if (!kept) break;
    for (size_t i = 0, from = row_count ? shift : 0; i < width; i++, from++) {
      const char *text = from < row.cell_count ? (const char *)cells[from].bytes : "";
      size_t size = trim_blanks(&text, from < row.cell_count ? cells[from].size : 0);
      kept[i] = text_cell(text, size);
    }
    row_count++;
  }
  /* A malformed row is left for the parser to report. */
  if (!row_count) return (Evidence){.verdict = VERDICT_DATA, .has_sign_of_data = true};
  return weigh_first_row(&(SampleTable){ITEMS(search->table, Cell), width, row_count},
                         search->options);
}

static bool cell_is_name(const Dialect *dialect, const Cell *cell, const char *name) {
  uint8_t plain[QUOTED_NAME_MAX];
  if (cell->size > sizeof plain) return text_is_name((const char *)cell->bytes, cell->size, name);
  memcpy(plain, cell->bytes, cell->size);
  size_t size = unescape_text(dialect, is_quoted_cell(cell), plain, cell->size);
  return text_is_name((const char *)plain, size, name);
}

static bool repeats_given_columns(HeaderSearch *search, const HeaderRow *header) {
  const FileOptions *options = search->options;
  size_t width;
  const Cell *cells = load_row(search, header->index, &width);
  if (header->width != options->column_count || width < header->width) return false;
  for (size_t i = 0; i < options->column_count; i++)
    if (!cell_is_name(&search->survey.dialect, &cells[i], options->columns[i].name)) return false;
  return true;
}

static bool has_own_filename_column(HeaderSearch *search, size_t index) {
  size_t width;
  const Cell *cells = load_row(search, index, &width);
  for (size_t i = 0; i < width && search->options->names_filename; i++)
    if (cell_is_name(&search->survey.dialect, &cells[i], FILENAME_COLUMN)) return true;
  return false;
}

static HeaderRow judge_row(HeaderSearch *search, size_t index) {
  HeaderRow header = {.index = index};
  fit_to_rows(search, &header);
  header.evidence = weigh_row(search, index, 0);
  /* A row that is like the cells right under it is only short. */
  if (header.has_row_names && header.evidence.verdict != VERDICT_DATA)
    header.evidence = weigh_row(search, index, 1);
  if (repeats_given_columns(search, &header) || has_own_filename_column(search, index))
    header.evidence.verdict = VERDICT_HEADER;
  return header;
}

/* ---- Titles */

/* Whether a blank follows each delimiter, as in "Sales, March 2024". */
static bool reads_as_prose(HeaderSearch *search, size_t index) {
  size_t width;
  const Cell *cells = load_row(search, index, &width);
  for (size_t i = 1; i < width; i++)
    if (!cells[i].size || cells[i].bytes[0] != ' ') return false;
  return width > 1;
}

/* It is narrower than the table, or prose, or one cell padded to the table's width, or wider and
 * without figures. pandas leaves the first of two names out. */
static bool looks_like_title(HeaderSearch *search, size_t index) {
  const Survey *survey = &search->survey;
  if (reads_as_prose(search, index) && !reads_as_prose(search, index + 1)) return true;
  size_t filled = count_filled_cells(search, index), width;
  const Cell *cells = load_row(search, index, &width);
  if (width < survey->width) return width > 0;
  if (filled == 1 && width > 1) return width > 2 || cells->size;
  for (size_t i = 0; i < width && width > survey->width; i++)
    if (is_number_or_time(kind_of_text(&cells[i], search->options))) return false;
  return width > survey->width;
}

static size_t count_title_rows(HeaderSearch *search) {
  size_t most = lesser(search->survey.row_count, TITLE_ROWS_MAX) - 1, rows = 0;
  while (rows < most && looks_like_title(search, rows)) rows++;
  return rows;
}

/* Whether most of its cells, and at least two, speak for a header, and none for data. */
static bool is_plain_header(const HeaderRow *header) {
  size_t width = lesser(header->width, WEIGHED_COLUMNS_MAX), speaking = 0;
  for (size_t i = 0; i < width; i++) speaking += header->evidence.speaks_for_header[i];
  return speaking > greater(width / 2, 1) && !header->evidence.has_sign_of_data;
}

/* Rows are a title too above a header that is fuller than they are, if an empty line parts them. So
 * are the names of groups of columns, as in Who,,What, right above it. */
static bool find_header_under_block(HeaderSearch *search, HeaderRow *header) {
  size_t rows = lesser(search->survey.row_count, TITLE_ROWS_MAX), top = count_title_rows(search);
  size_t fullest = count_filled_cells(search, 0);
  for (size_t i = 1; i + 1 < rows; i++) {
    size_t filled = count_filled_cells(search, i);
    bool is_apart = follows_empty_line(search, i) && !follows_empty_line(search, i + 1);
    bool is_under_groups = i == top + 1 && filled >= fullest + 2;
    if (filled > fullest && (is_apart || is_under_groups)) {
      *header = judge_row(search, i);
      if (header->evidence.verdict == VERDICT_HEADER && (is_apart || is_plain_header(header)))
        return true;
    }
    fullest = greater(fullest, filled);
  }
  return false;
}

static HeaderRow find_likeliest_header(HeaderSearch *search) {
  HeaderRow first;
  if (find_header_under_block(search, &first)) return first;
  first = judge_row(search, count_title_rows(search));
  if (!first.index || first.evidence.verdict == VERDICT_HEADER) return first;
  /* What looked like the title's last row may be a header of another width. */
  HeaderRow above = judge_row(search, first.index - 1);
  bool is_full = count_filled_cells(search, above.index) > 1;
  if (first.evidence.verdict == VERDICT_DOUBT) return above.may_trail && is_full ? above : first;
  if (above.fits || (is_full && above.evidence.verdict == VERDICT_HEADER)) return above;
  return search->options->header == CHOICE_YES ? judge_row(search, 0) : first;
}

/* ---- The names in the options */

/* The column that has the name with this index, or `width`. The search starts where a later file's
 * header has it. */
static size_t find_name(const HeaderSearch *search, const Cell *cells, size_t width, size_t index) {
  const FileOptions *options = search->options;
  const Dialect *dialect = &search->survey.dialect;
  const char *phrase = options->header_phrases ? options->header_phrases[index] : NULL;
  for (size_t tried = 0; tried < width; tried++) {
    size_t column = (index + tried) % width;
    if (cell_is_name(dialect, &cells[column], options->header_names[index])) return column;
    if (phrase && cell_is_name(dialect, &cells[column], phrase)) return column;
  }
  return width;
}

/* It gives up after a few dozen that the row lacks. */
static size_t count_names(HeaderSearch *search, size_t index) {
  size_t width, found = 0;
  const Cell *cells = load_row(search, index, &width);
  for (size_t i = 0; i < search->options->header_name_count && i - found < TITLE_ROWS_MAX; i++)
    found += find_name(search, cells, width, i) < width;
  return found;
}

static bool names_speak_for_header(HeaderSearch *search, const HeaderRow *header) {
  size_t width;
  const Cell *cells = load_row(search, header->index, &width);
  for (size_t i = 0; i < search->options->header_name_count; i++) {
    size_t column = find_name(search, cells, width, i);
    if (column < WEIGHED_COLUMNS_MAX && !header->evidence.speaks_for_header[column]) return false;
  }
  return true;
}

/* The names make a header of the table's first row, unless they are cells of plain data. A row
 * further down needs more: it must be set apart, or be a header without them. */
static bool names_make_header(HeaderSearch *search, const HeaderRow *header) {
  const Evidence *evidence = &header->evidence;
  if (evidence->verdict == VERDICT_HEADER) return true;
  if (header->index > count_title_rows(search) && !follows_empty_line(search, header->index))
    return false;
  if (search->options->header == CHOICE_YES || !evidence->has_sign_of_data) return true;
  return names_speak_for_header(search, header);
}

/* A title may hold the names too, so a row that fits the table comes first. */
static bool find_named_header(HeaderSearch *search, bool must_fit, HeaderRow *header) {
  for (size_t i = 0; i < lesser(search->survey.row_count, TITLE_ROWS_MAX); i++) {
    if (count_names(search, i) < search->options->header_name_count) continue;
    *header = judge_row(search, i);
    if ((header->fits || !must_fit) && names_make_header(search, header)) return true;
  }
  return false;
}

/* A row that holds the names settles the delimiter too. */
static bool find_names_in_any_dialect(HeaderSearch *search, HeaderRow *header) {
  if (find_named_header(search, true, header) || find_named_header(search, false, header))
    return true;
  Survey best = search->survey;
  for (size_t i = 0; survey_dialect(search->sample, search->options, i, &search->survey); i++)
    if (find_named_header(search, true, header) && header->width > 1) return true;
  search->survey = best;
  return false;
}

/* ---- The layout */

static void lay_out_rows(HeaderSearch *search, size_t width, Layout *layout) {
  const Survey *survey = &search->survey;
  layout->width = width ? width : survey->width;
  for (size_t i = 0; !width && search->options->pad_short_rows && i < survey->row_count; i++)
    layout->width = greater(layout->width, survey->widths[i]);
  size_t usual = usual_width_from(survey, 0, layout->width);
  layout->may_trail = usual == layout->width + 1 && rows_trail(search, 0, usual);
  layout->usual_width = layout->width + layout->may_trail;
}

static void lay_out_header(HeaderSearch *search, const HeaderRow *header, size_t width,
                           Layout *layout) {
  const Survey *survey = &search->survey;
  const uint8_t *start = survey->starts[header->index];
  Row row = split_row(&survey->dialect, start, search->sample.end, NULL, 0);
  layout->header = row.kind == ROW_CELLS ? start : NULL;
  Sample rest = {.text = row.next, .end = search->sample.end};
  layout->data = layout->header ? pass_subheader(&survey->dialect, rest, search->options) : start;
  layout->header_is_unlike_data = header->evidence.has_word_over_values;
  layout->names_held = count_names(search, header->index);
  if (width && width != header->width) return;
  layout->width = header->width;
  layout->usual_width = header->usual_width;
  layout->may_trail = header->may_trail;
  layout->has_row_names = header->has_row_names;
}

/* Such as "Results," right above a header of two columns: as likely a row with a missing value. */
static bool has_doubtful_title(HeaderSearch *search, size_t index) {
  return index > 0 && search->survey.width == 2 && search->survey.widths[index - 1] == 2 &&
         ends_with_delimiter(search, index - 1) && !follows_empty_line(search, index);
}

static void lay_out_sample(HeaderSearch *search, size_t width, Layout *layout) {
  const FileOptions *options = search->options;
  HeaderRow header;
  bool may_have_header = options->header != CHOICE_NO;
  bool is_named =
      may_have_header && options->header_name_count && find_names_in_any_dialect(search, &header);
  lay_out_rows(search, width, layout);
  if (!may_have_header) return;
  if (!is_named) header = find_likeliest_header(search);
  if (!is_named && options->header == CHOICE_UNSET) {
    RowVerdict verdict = header.evidence.verdict;
    layout->is_tentative = verdict != VERDICT_HEADER && !header.evidence.has_sign_of_data;
    if (verdict == VERDICT_DATA) return;
    if (verdict == VERDICT_DOUBT) layout->doubt = "the first row could be a header, or data";
    if (has_doubtful_title(search, header.index))
      layout->doubt = "this could be a title above the header, or data";
  }
  lay_out_header(search, &header, width, layout);
}

bool guess_layout(Context *context, Sample sample, const FileOptions *given, size_t width,
                  Layout *layout) {
  FileOptions options = *given;
  if (!options.skip) sample.text = read_preamble(sample, &options);
  HeaderSearch search = {.context = context, .sample = sample, .options = &options};
  const Survey *survey = &search.survey;
  survey_best_dialect(sample, &options, width, &search.survey);
  *layout = (Layout){.data = sample.text};
  if (survey->row_count) lay_out_sample(&search, width, layout);
  layout->dialect = survey->dialect;
  layout->quotes_in_doubt = survey->quotes_in_doubt;
  layout->needs_more = survey->row_count - survey->cut_short < ROWS_TO_TELL;
  layout->is_unsplit = survey->row_count && survey->widest == 1;
  buffer_free(context, &search.row);
  buffer_free(context, &search.table);
  return !failed(context);
}
