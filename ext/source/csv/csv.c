/* The first file with rows gives the columns. If it has a header, later files are matched to it by
 * name, so their columns may come in any order. */
#include "source/csv/csv.h"

#include "base/names.h"
#include "source/csv/column_names.h"
#include "source/csv/guess/preamble.h"
#include "source/csv/quoting.h"

#include <inttypes.h>

typedef struct {
  FileFormat format;
  Context *context;
  const ColumnSpec *header; /* as the first file names the columns; NULL if it does not */
  Buffer written;           /* const char *: the names that stand in that header */
  const char *first_name;   /* of that file */
  Arena arena;
} CsvFormat;

/* Guesses again from a longer sample while there are too few rows to tell. */
static bool guess_input(Input *input, const FileOptions *options, size_t width, Layout *layout) {
  Context *context = input->files->context;
  do {
    if (!guess_layout(context, input_sample(input), options, width, layout)) return false;
  } while (layout->needs_more && input_grow_sample(input));
  return !failed(context);
}

static bool sample_holds_line(Sample sample, const uint8_t *line) {
  size_t size = (size_t)(find_stop(line, '\n', '\n') - line);
  for (const uint8_t *at = sample.text; at < sample.end; at = next_line(at, sample.end))
    if ((size_t)(sample.end - at) > size && is_line_end(at[size]) && memcmp(at, line, size) == 0)
      return true;
  return false;
}

/* Where the first file cannot show that it has a header, one of the next few may: it has the same
 * line over rows that do show it. If the first is in doubt, any rows under that line will do. */
static bool later_file_shows_header(const Input *first, bool in_doubt) {
  enum { FILES_TO_ASK = 32 };
  FileList *files = first->files;
  const FileOptions *options = first->options;
  size_t end = files_hold_stream(files) ? 0 : lesser(files_count(files), FILES_TO_ASK);
  bool shown = false;
  for (size_t i = files->taken; i < end && !shown && !failed(files->context); i++) {
    Layout layout;
    Input *input = input_open_aside(files, ITEMS(files->paths, InputPath) + i, options);
    if (input && guess_input(input, options, options->column_count, &layout) && layout.header) {
      bool has_rows = layout.data < input_sample(input).end;
      shown = (!layout.doubt || (in_doubt && has_rows)) &&
              sample_holds_line(input_sample(first), layout.header);
    }
    input_close(input);
  }
  return shown;
}

static bool guess_first_file(Input *input, Layout *layout) {
  FileOptions options = *input->options;
  if (!guess_input(input, &options, options.column_count, layout)) return false;
  /* The job will fail for want of a column, and can say so best from the names in that row. */
  if (layout->names_held < options.header_name_count) layout->doubt = NULL;
  if (!layout->is_tentative || !later_file_shows_header(input, layout->doubt)) return true;
  options.header = CHOICE_YES;
  return guess_input(input, &options, options.column_count, layout);
}

/* The options with the first file's names, so that a row which holds them is the header. */
static FileOptions with_first_names(const CsvFormat *csv, const FileOptions *options) {
  FileOptions named = *options;
  named.header = CHOICE_YES;
  named.header_names = ITEMS(csv->written, const char *);
  named.header_phrases = NULL;
  named.header_name_count = ITEM_COUNT(csv->written, const char *);
  return named;
}

/* A later file has a header if it shares a name with the first one's, or plainly has its own.
 * Otherwise it is read by position. */
static bool guess_later_file(const CsvFormat *csv, Input *input, CsvFile *file) {
  FileOptions options = *input->options, named = with_first_names(csv, &options);
  Layout *layout = &file->layout;
  bool shares_name = false;
  if (csv->header) {
    if (!guess_input(input, &named, options.column_count, layout)) return false;
    file->has_first_names = layout->names_held == named.header_name_count;
    if (file->has_first_names) return true;
    shares_name = layout->names_held > 0;
  }
  if (options.header != CHOICE_NO) {
    if (!guess_input(input, &options, options.column_count, layout)) return false;
    if (layout->header && (!layout->doubt || shares_name)) {
      layout->doubt = csv->header ? NULL : "this looks like a header, but the first file has none";
      return true;
    }
  }
  options.header = CHOICE_NO;
  return guess_input(input, &options, csv->format.column_count, layout);
}

static bool take_columns(CsvFormat *csv, const Input *input, const Layout *layout) {
  const FileOptions *options = input->options;
  ColumnSpec *names =
      name_columns(csv->context, &csv->arena, input_sample(input), layout, &csv->written);
  csv->header = layout->header ? names : NULL;
  csv->first_name = input_name(input);
  csv->format.columns = options->column_count ? options->columns : names;
  csv->format.column_count = layout->width;
  if (layout->dialect.delimiter_size == 1) csv->format.delimiter = layout->dialect.delimiter[0];
  return names != NULL;
}

static bool is_one_character(const char *text) {
  const uint8_t *at = (const uint8_t *)text, *end = at + strlen(text);
  utf8_next(&at, end);
  return at == end;
}

static void check_layout(Input *input, const Layout *layout) {
  const char *delimiter = layout->dialect.delimiter;
  if (layout->width > ROW_CELLS_MAX)
    set_fault(&input->fault, "the row has more than %d cells", ROW_CELLS_MAX);
  if (layout->is_unsplit && *delimiter && !is_one_character(delimiter))
    set_fault(&input->fault,
              "delimiter='%.40s' splits no row; give the characters themselves, or tab, comma, "
              "semicolon, bar, space or blanks",
              delimiter);
  if (layout->width) input_check_heading(input, layout->data);
  if (layout->doubt) set_fault(&input->fault, "%s: give header or header=no", layout->doubt);
}

/* A header that takes several lines is not looked for again, nor one of a single column. */
static bool keep_header_line(Input *input, CsvFile *file) {
  const Layout *layout = &file->layout;
  if (!layout->header || layout->width == 1) return true;
  Cell first;
  const uint8_t *end = split_row(&layout->dialect, layout->header, layout->data, &first, 1).next;
  if (count_lines(layout->header, end) > 1) return true;
  size_t size = (size_t)(find_stop(layout->header, '\n', '\n') - layout->header);
  if (memchr(layout->header, '\0', size)) return true;
  char *line = arena_zeroed(input->files->context, &input->arena, size + 1);
  if (!line) return false;
  for (size_t from = 0, to = 0; from < size; from++)
    if (layout->header[from] != '"') line[to++] = (char)layout->header[from];
  file->header_line = header_line(line, &first, layout->header_is_unlike_data);
  return true;
}

static bool copy_first_rows(Input *input, CsvFile *file) {
  enum { KEPT_SIZE_MAX = 16 * KB };
  Sample sample = input_sample(input);
  size_t size = (size_t)(sample.end - file->layout.data);
  bool is_all = sample.is_last && size <= KEPT_SIZE_MAX;
  if (size > KEPT_SIZE_MAX) size = whole_lines_size(file->layout.data, KEPT_SIZE_MAX);
  uint8_t *copy = arena_zeroed(input->files->context, &input->arena, size + SLACK);
  if (!copy) return false;
  memcpy(copy, file->layout.data, size);
  file->first_rows = (Sample){copy, copy + size, .is_last = is_all};
  return true;
}

static bool examine_csv(FileFormat *format, Input *input) {
  CsvFormat *csv = (CsvFormat *)format;
  CsvFile *file = arena_zeroed(csv->context, &input->arena, sizeof *file);
  if (!file) return false;
  Layout *layout = &file->layout;
  bool is_first = !format->column_count || input_name(input) == csv->first_name;
  if (is_first ? !guess_first_file(input, layout) : !guess_later_file(csv, input, file))
    return false;
  check_layout(input, layout);
  if (is_first && format->column_count && layout->width != format->column_count)
    set_fault(&input->fault, "the file changed while it was being read");
  if (!layout->width || has_fault(&input->fault)) return true;
  file->quoting = layout->dialect.quote ? QUOTING_ON : QUOTING_OFF;
  if (layout->quotes_in_doubt) file->quoting = QUOTING_UNSEEN;
  const uint8_t *first = input_sample(input).text,
                *top = layout->header ? layout->header : layout->data;
  if (top > first) file->lines_above = input->line - 1 + count_lines(first, top);
  if (!keep_header_line(input, file) || !copy_first_rows(input, file)) return false;
  input->layout = file;
  return format->column_count || take_columns(csv, input, layout);
}

/* Looks from `*source` on, since most files have each column where the first one has it. */
static bool find_source(const ColumnSpec *columns, size_t width, const char *name,
                        uint32_t *source) {
  for (size_t tried = 0; tried < width; tried++) {
    size_t position = (*source + tried) % width;
    if (!same_name(columns[position].name, name)) continue;
    *source = (uint32_t)position;
    return true;
  }
  return false;
}

/* Whether the job takes whatever columns the files have. */
static bool takes_every_column(const CsvFormat *csv, const FileOptions *options,
                               size_t wanted_count) {
  size_t named_count = 0;
  for (size_t i = 0; i < csv->format.column_count; i++)
    named_count += !csv->format.columns[i].is_padding;
  return !options->names_values && !options->column_count && wanted_count >= named_count;
}

static void refuse_new_column(const CsvFormat *csv, Input *input, const ColumnSpec *own,
                              size_t width) {
  for (uint32_t i = 0; i < width && !has_fault(&input->fault); i++) {
    uint32_t source = i;
    if (own[i].is_padding ||
        find_source(csv->header, csv->format.column_count, own[i].name, &source))
      continue;
    set_fault(&input->fault,
              "the header has a column '%.80s', which %.120s lacks; name the columns to read in "
              "value=, or read the files separately",
              own[i].name, csv->first_name);
  }
}

static bool match_by_name(const CsvFormat *csv, Input *input, size_t wanted_count) {
  CsvFile *file = input->layout;
  const ColumnSpec *own =
      name_columns(csv->context, &input->arena, input_sample(input), &file->layout, NULL);
  if (!own) return false;
  for (size_t i = 0; i < wanted_count && !has_fault(&input->fault); i++) {
    const char *name = csv->header[file->sources[i]].name;
    if (!find_source(own, file->layout.width, name, &file->sources[i]))
      set_fault(&input->fault,
                "the header has no column '%.80s', which %.120s has; to read the files by "
                "position, give columns=",
                name, csv->first_name);
  }
  if (takes_every_column(csv, input->options, wanted_count))
    refuse_new_column(csv, input, own, file->layout.width);
  return true;
}

/* Padding was told from the sample, so a later row must not have anything in it. */
static void watch_padding(CsvFile *file, size_t wanted_count) {
  size_t width = 0;
  for (size_t i = 0; i < wanted_count; i++) width = greater(width, file->sources[i] + 1);
  if (width == file->layout.width) return;
  file->layout.width = width;
  file->layout.may_trail = true;
}

static bool begin_csv(FileFormat *format, Input *input, const WantedColumn *wanted,
                      size_t wanted_count) {
  CsvFormat *csv = (CsvFormat *)format;
  CsvFile *file = input->layout;
  const Layout *layout = &file->layout;
  file->sources = arena_zeroed(csv->context, &input->arena, wanted_count * sizeof *file->sources);
  if (!file->sources) return false;
  for (size_t i = 0; i < wanted_count; i++) file->sources[i] = wanted[i].source;
  /* Under columns=, a header of other names is only a line to pass over. */
  bool by_name = layout->header && input_name(input) != csv->first_name &&
                 (file->has_first_names || !input->options->column_count);
  if (by_name && !match_by_name(csv, input, wanted_count)) return false;
  if (!input->options->is_plain_read && takes_every_column(csv, input->options, wanted_count))
    watch_padding(file, wanted_count);
  input_begin_rows(input, layout->data);
  return true;
}

static bool inspect_csv(Input *input, Chunk *chunk) {
  return settle_quoting(input, chunk) && settle_footer(input, chunk);
}

static bool describe_csv(const Input *input, Buffer *text) {
  static const char *const names[][2] = {{"\t", "tab"}, {",", "comma"}, {";", "semicolon"},
                                         {"|", "bar"},  {" ", "space"}, {"", "blanks"},
                                         {":", "':'"}};
  const CsvFile *file = input->layout;
  const Layout *layout = &file->layout;
  const FileOptions *given = input->options;
  Context *context = input->files->context;
  /* To name the delimiter would keep the spaces around cells. */
  for (size_t i = 0; i < COUNT_OF(names) && !given->delimiter && !layout->dialect.padded; i++)
    if (strcmp(layout->dialect.delimiter, names[i][0]) == 0)
      append_option(context, text, "delimiter", names[i][1]);
  if (!given->quote && file->quoting < QUOTING_UNSEEN)
    append_option(context, text, "quote", file->quoting == QUOTING_ON ? "yes" : "no");
  if (!given->header) append_option(context, text, "header", layout->header ? "yes" : "no");
  if (!given->comment && layout->dialect.comment)
    append_option(context, text, "comment", "'" BED_TRACK_LINE "'");
  if (!given->skip && file->lines_above) {
    char number[sizeof "18446744073709551615"];
    (void)snprintf(number, sizeof number, "%" PRIu64, file->lines_above);
    append_option(context, text, "skip", number);
  }
  return !failed(context);
}

static void free_csv(FileFormat *format) {
  CsvFormat *csv = (CsvFormat *)format;
  buffer_free(csv->context, &csv->written);
  arena_free(csv->context, &csv->arena);
  release(csv->context, csv);
}

FileFormat *csv_format_new(Context *context) {
  CsvFormat *csv = allocate_zeroed(context, sizeof *csv);
  if (!csv) return NULL;
  csv->context = context;
  csv->format = (FileFormat){.examine = examine_csv,
                             .begin = begin_csv,
                             .inspect = inspect_csv,
                             .whole_rows_size = whole_csv_rows_size,
                             .parse = parse_csv_rows,
                             .describe = describe_csv,
                             .free = free_csv};
  return &csv->format;
}
