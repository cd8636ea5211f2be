/* Each cell of the row gives points for a header or for data. A side wins if it has twice the
 * other's points, and more than a hint. Otherwise the user is asked.
 *
 *   state  jobs    state: a usual name, 3, and unlike its column, 2. jobs: a word over numbers, 4,
 *   OH     120     and a usual name, 3. That is 12 to 0, so it is a header.
 *
 *   ava    ill     ava recurs in its column, 8 for data. ill is a word over numbers, 4 for a
 *   ava    3       header. That is 8 to 4, so it is data.
 *
 *   X      DMD     X is a word over numbers, 4. DMD is a code like those under it, 4. Neither side
 *   7      CFTR    wins. */
#include "source/csv/guess/evidence.h"

#include "base/text.h"
#include "source/csv/guess/kind.h"
#include "source/csv/guess/traits.h"
#include "source/csv/guess/vocabulary.h"

#include <stdlib.h>

enum { HINT = 1, SLIGHT = 2, USUAL_NAME = 3, STRONG = 4, DECISIVE = 8 }; /* points */

/* Some headers have many numbers or plain words, so the points for those are capped. */
enum { NUMBER_POINTS_MAX = 5, LIKENESS_POINTS_MAX = 2 };

enum {
  HEADING_SIZE_MAX = 1000,
  KIND_ROWS_MAX = 100,
  SORTED_WORDS_LEAST = 6, /* fewer may be in order by chance */
  YEAR_LEAST = 1800,
  YEAR_MOST = 2100,
  YEARS_APART_MAX = 25
};

typedef struct {
  const SampleTable *table;
  const FileOptions *options;
  bool is_copy[WEIGHED_ROWS_MAX]; /* each row: whether it repeats the whole first row */
  /* Points for a header, and three sorts of points for data. */
  unsigned header, data, numbers, likeness;
  bool has_faint_likeness; /* a plain word, among others that mostly recur while it does not */
  bool has_usual_name, has_word_over_values;
  bool breaks_order; /* a word stands out of order above a sorted column */
  /* The column in hand: its first cell, and those under it that are not empty. */
  const Cell *first;
  size_t cell_count;
  const Cell *cells[WEIGHED_ROWS_MAX];
} Scales;

/* ---- A cell beside its column */

static bool column_shares(const Scales *scales, Trait *trait) {
  uint64_t own = trait(scales->first);
  for (size_t i = 0; i < scales->cell_count; i++)
    if (trait(scales->cells[i]) == own) return true;
  return false;
}

static int compare_traits(const void *a, const void *b) {
  return (*(const uint64_t *)a > *(const uint64_t *)b) -
         (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* How many of the cells under the first share a trait with none of the others. */
static size_t count_alone(const Scales *scales, Trait *trait) {
  uint64_t traits[WEIGHED_ROWS_MAX];
  size_t total = scales->cell_count, alone = 0;
  for (size_t i = 0; i < total; i++) traits[i] = trait(scales->cells[i]);
  qsort(traits, total, sizeof *traits, compare_traits);
  for (size_t i = 0; i < total; i++)
    alone +=
        (i == 0 || traits[i] != traits[i - 1]) && (i + 1 == total || traits[i] != traits[i + 1]);
  return alone;
}

/* Whether the first cell is alone in a trait, while three cells in four share theirs. */
static bool stands_out_by(const Scales *scales, Trait *trait) {
  if (column_shares(scales, trait)) return false;
  return 4 * (count_alone(scales, trait) + 1) <= scales->cell_count + 1;
}

static bool is_same_text(const Cell *a, const Cell *b) {
  return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

static bool recurs_in_row(const SampleTable *table, size_t column) {
  for (size_t i = 0; i < table->width; i++)
    if (i != column && is_same_text(&table->cells[i], &table->cells[column])) return true;
  return false;
}

/* The same shape as some cell under it, and about that cell's length. */
static bool looks_like_the_rest(const Scales *scales) {
  uint64_t shape = shape_of(scales->first);
  uint64_t ignored = shape == CODE_SHAPE ? HAS_DIGIT : 0; /* DMD is like TP53 */
  size_t size = scales->first->size;
  for (size_t i = 0; i < scales->cell_count; i++) {
    size_t other = scales->cells[i]->size;
    bool is_near = 2 * size <= 3 * other + 1 && 2 * other <= 3 * size + 1;
    if (is_near && (shape_of(scales->cells[i]) & ~ignored) == shape) return true;
  }
  return false;
}

/* Whether it is twice as long as every cell under it, or a single letter over words. */
static bool has_odd_length(const Scales *scales) {
  size_t size = scales->first->size;
  for (size_t i = 0; i < scales->cell_count; i++) {
    size_t other = scales->cells[i]->size;
    if (size < 2 * other && (size > 1 || other < 3)) return false;
  }
  return true;
}

static int compare_texts(const Cell *a, const Cell *b) {
  return compare_bytes(a->bytes, a->size, b->bytes, b->size);
}

static bool breaks_sorted_column(const Scales *scales) {
  size_t rises = 0;
  for (size_t i = 1; i < scales->cell_count; i++) {
    int order = compare_texts(scales->cells[i - 1], scales->cells[i]);
    if (order > 0) return false;
    rises += order < 0;
  }
  return rises + 1 >= SORTED_WORDS_LEAST && compare_texts(scales->first, scales->cells[0]) > 0;
}

/* ---- Numbers and times in the first row */

static bool read_whole_number(const Cell *cell, int64_t *number) {
  return parse_short_integer(cell->bytes, cell->size, number);
}

static bool is_year(const Cell *cell) {
  int64_t year;
  return read_whole_number(cell, &year) && year >= YEAR_LEAST && year <= YEAR_MOST;
}

/* Whether the cell is a year near the one in `year`. */
static bool is_nearby_year(const Cell *year, const Cell *cell) {
  int64_t a, b;
  if (!is_year(cell) || !read_whole_number(year, &a) || !read_whole_number(cell, &b)) return false;
  return a != b && llabs(a - b) <= YEARS_APART_MAX;
}

/* Whether it is a year, and the numbers under it are mostly not. */
static bool is_year_over_others(const Scales *scales) {
  size_t years = 0;
  for (size_t i = 0; i < scales->cell_count; i++) years += is_year(scales->cells[i]);
  return is_year(scales->first) && 4 * years < scales->cell_count;
}

/* The length of the longest run of rising integers in a row that takes in this column. */
static size_t rising_run(const Cell *row, size_t width, size_t column, bool evenly) {
  size_t longest = 0, run = 0;
  int64_t last = 0, step = 0;
  for (size_t i = 0; i < width; i++) {
    int64_t number = 0;
    if (!read_whole_number(&row[i], &number))
      run = 0;
    else if (!run || number <= last)
      run = 1;
    else
      run = !evenly || (run > 1 && number - last == step) ? run + 1 : 2;
    step = number - last;
    last = number;
    if (i >= column && i - column < run) longest = greater(longest, run);
  }
  return longest;
}

/* That of the first row, or 0 unless it is longer than the second row's. */
static size_t first_row_run(const SampleTable *table, size_t column, bool evenly) {
  if (table->row_count == 1) return 0;
  size_t run = rising_run(table->cells, table->width, column, evenly);
  return run > rising_run(table->cells + table->width, table->width, column, evenly) ? run : 0;
}

/* Numbers head columns as years, as a count such as 0,1,2, or as codes. A code cannot be told from
 * data, but one that is unlike its column, or in a long rising run, is at least no sign of data. */
static void weigh_number(Scales *scales, size_t column) {
  const SampleTable *table = scales->table;
  const Cell *first = scales->first;
  size_t count = first_row_run(table, column, true);
  bool is_odd = stands_out_by(scales, shape_of) || stands_out_by(scales, length_of);
  bool beside_year = (column > 0 && is_nearby_year(first, first - 1)) ||
                     (column + 1 < table->width && is_nearby_year(first, first + 1));
  if (is_year_over_others(scales))
    scales->header += beside_year ? STRONG : is_odd || !column_shares(scales, length_of);
  else if (count >= 3 && !column_shares(scales, shape_of))
    scales->header += STRONG;
  else if (count >= 4)
    scales->header += HINT;
  else if (recurs_in_row(table, column) || (!is_odd && first_row_run(table, column, false) < 5))
    scales->numbers += STRONG;
}

/* ---- Text in the first row */

/* A usual name counts unless the cells under it are such words too. */
static unsigned points_for_usual_words(Scales *scales) {
  UsualWords own = scales->first->size <= NAME_SIZE_MAX ? usual_words_in(scales->first) : 0;
  if (!own) return 0;
  for (size_t i = 0; i < lesser(scales->cell_count, KIND_ROWS_MAX); i++)
    if (scales->cells[i]->size <= NAME_SIZE_MAX && usual_words_in(scales->cells[i]) >= own)
      return 0;
  scales->has_usual_name |= own == USUAL_WORDS_ALL;
  return own == USUAL_WORDS_ALL ? USUAL_NAME : HINT;
}

static void weigh_text_alone(Scales *scales) {
  unsigned usual = points_for_usual_words(scales);
  scales->header += usual;
  if (usual || scales->table->row_count > 1) return;
  if (is_unlike_a_name(scales->first) || scales->first->size == 1)
    scales->likeness += SLIGHT;
  else if (shape_of(scales->first) == HAS_SMALL)
    scales->likeness += HINT;
}

/* In sorted rows the first key is often a rare one. So a cell that looks like the rest gets little
 * for standing out, and a plain word nothing. */
static unsigned points_for_standing_out(const Scales *scales, bool is_alike, bool is_odd_text) {
  uint64_t shape = shape_of(scales->first);
  bool is_odd_length = stands_out_by(scales, length_of);
  if (is_alike) return (is_odd_length || is_odd_text) && shape != HAS_SMALL ? HINT : 0;
  bool is_odd_form = is_odd_length || stands_out_by(scales, shape_of);
  unsigned points = is_odd_form || is_odd_text ? SLIGHT : 0;
  if (column_shares(scales, shape_of) || is_unlike_a_name(scales->first)) return points;
  /* Any column of names has some of a rare shape, but hardly one in small letters. */
  return is_odd_form && shape & STARTS_CAPITAL ? points : points + HINT;
}

/* For text in which nothing speaks for a header. */
static void weigh_likeness(Scales *scales, bool is_alike) {
  uint64_t shape = shape_of(scales->first);
  if (is_unlike_a_name(scales->first)) {
    if (column_shares(scales, is_unlike_a_name)) scales->likeness += SLIGHT;
  } else if (is_alike && shape == CODE_SHAPE) {
    scales->data += STRONG;
  } else if (is_alike && scales->first->size == 1) {
    scales->likeness += SLIGHT;
  } else if (shape != HAS_SMALL) {
    if (is_alike && shape & HAS_SPACE) scales->likeness += HINT;
  } else if (2 * count_alone(scales, text_of) <= scales->cell_count) {
    scales->has_faint_likeness = true;
  } else if (!has_odd_length(scales)) {
    scales->likeness += HINT;
  }
}

static void weigh_text_over_text(Scales *scales) {
  bool is_alike = looks_like_the_rest(scales);
  bool is_odd_text = stands_out_by(scales, text_of);
  bool is_id = is_alike && is_unlike_a_name(scales->first);
  if (is_id && (!is_odd_text || column_shares(scales, stem_of))) {
    scales->data += STRONG;
    return;
  }
  unsigned points = points_for_usual_words(scales);
  points += points_for_standing_out(scales, is_alike, is_odd_text);
  scales->header += points;
  scales->breaks_order |= breaks_sorted_column(scales);
  if (!points) weigh_likeness(scales, is_alike);
}

/* ---- Columns */

static bool repeats_first_row(const SampleTable *table, size_t row) {
  for (size_t i = 0; i < table->width; i++)
    if (!is_same_text(&table->cells[i], &table->cells[row * table->width + i])) return false;
  return true;
}

/* A copy of the whole row is left out, as it may be the header of a second file. */
static void take_column(Scales *scales, size_t column) {
  const SampleTable *table = scales->table;
  scales->first = &table->cells[column];
  scales->cell_count = 0;
  for (size_t row = 1; row < table->row_count; row++) {
    const Cell *cell = &table->cells[row * table->width + column];
    if (cell->size && !scales->is_copy[row]) scales->cells[scales->cell_count++] = cell;
  }
}

/* R and pandas give their index no name, and spreadsheets pad with empty columns. */
static void weigh_empty_cell(Scales *scales, size_t column) {
  if (!scales->cell_count) return;
  if (column > 0)
    scales->likeness += SLIGHT;
  else if (scales->cell_count + 1 == scales->table->row_count)
    scales->header += scales->table->width > 2 ? USUAL_NAME : SLIGHT;
}

static void weigh_text_over_values(Scales *scales, size_t column, TextKind kind) {
  if (is_placeholder_word(scales->first)) return;
  if (recurs_in_row(scales->table, column)) {
    scales->header += HINT;
    return;
  }
  bool is_only_word = kind == TEXT_WORD && !column_shares(scales, shape_of);
  scales->has_word_over_values |= is_only_word;
  scales->header += is_only_word ? STRONG : SLIGHT;
  scales->header += points_for_usual_words(scales);
}

/* Whether the column has lists, and its first cell starts with a number or a time as they do. */
static bool is_among_lists(const Scales *scales) {
  TextKind kind = kind_of_first_item(scales->first, scales->options);
  if (!is_number_or_time(kind)) return false;
  bool has_list = kind_of_text(scales->first, scales->options) != kind;
  for (size_t i = 0; i < lesser(scales->cell_count, KIND_ROWS_MAX); i++) {
    if (kind_of_first_item(scales->cells[i], scales->options) != kind) return false;
    has_list |= kind_of_text(scales->cells[i], scales->options) != kind;
  }
  return has_list;
}

static void weigh_column(Scales *scales, size_t column) {
  take_column(scales, column);
  size_t kinds[TEXT_OTHER + 1] = {0};
  for (size_t i = 0; i < lesser(scales->cell_count, KIND_ROWS_MAX); i++)
    kinds[kind_of_text(scales->cells[i], scales->options)]++;
  size_t values = kinds[TEXT_NUMBER] + kinds[TEXT_TIME];
  size_t filled = values + kinds[TEXT_WORD] + kinds[TEXT_OTHER];
  TextKind kind = kind_of_text(scales->first, scales->options);

  if (!scales->first->size)
    weigh_empty_cell(scales, column);
  else if (kind == TEXT_MISSING || is_among_lists(scales))
    scales->numbers += STRONG;
  else if (filled && is_position_name(scales->first) && !column_shares(scales, is_position_name))
    scales->header += STRONG;
  else if (is_number_or_time(kind) && filled && !kinds[kind])
    scales->header += kind == TEXT_TIME && values ? STRONG : HINT;
  else if (is_number_or_time(kind))
    weigh_number(scales, column);
  else if (scales->first->size > HEADING_SIZE_MAX || column_shares(scales, text_of))
    scales->data += DECISIVE;
  else if (values > kinds[TEXT_WORD] && values >= kinds[TEXT_OTHER])
    weigh_text_over_values(scales, column, kind);
  else if (filled)
    weigh_text_over_text(scales);
  else
    weigh_text_alone(scales);
}

Evidence weigh_first_row(const SampleTable *table, const FileOptions *options) {
  Scales scales = {.table = table, .options = options};
  Evidence evidence = {.verdict = VERDICT_DOUBT};
  bool row_recurs = false;
  for (size_t row = 1; row < table->row_count; row++) {
    scales.is_copy[row] = repeats_first_row(table, row);
    row_recurs |= scales.is_copy[row];
  }
  for (size_t column = 0; column < table->width; column++) {
    unsigned before = scales.header;
    weigh_column(&scales, column);
    evidence.speaks_for_header[column] = scales.header > before;
  }
  if (starts_with_usual_letters(table->cells, table->width)) scales.header += USUAL_NAME;
  /* A header comes again where files were joined, and at once if the first had no rows. Then only
   * a word over values tells it from a repeated row. */
  bool may_be_joined = scales.has_word_over_values || (scales.has_usual_name && !scales.is_copy[1]);
  if (row_recurs && (scales.numbers || !may_be_joined)) {
    return (Evidence){.verdict = VERDICT_DATA, .has_sign_of_data = true};
  }
  size_t data = scales.data + lesser(scales.numbers, NUMBER_POINTS_MAX);
  evidence.has_sign_of_data = data > 0;
  evidence.has_word_over_values = scales.has_word_over_values;
  data += lesser(scales.likeness + scales.has_faint_likeness, LIKENESS_POINTS_MAX);
  bool may_recur = scales.has_word_over_values && scales.has_usual_name;
  if (scales.header > SLIGHT && scales.header >= 2 * data && (!row_recurs || may_recur))
    evidence.verdict = VERDICT_HEADER;
  if (scales.breaks_order && !evidence.has_sign_of_data) return evidence;
  /* A name may recur in its column, as in Country,Remote. A usual name beside it leaves doubt. */
  if (data > HINT && data >= (scales.has_usual_name ? 4 : 2) * (size_t)scales.header)
    evidence.verdict = VERDICT_DATA;
  return evidence;
}
