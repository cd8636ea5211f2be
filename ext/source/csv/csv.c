/* The first file with rows gives the columns. If it has a header, later files are matched to it by
 * name, so their columns may come in any order. */
#include "source/csv/csv.h"

#include "base/names.h"
#include "source/csv/column_names.h"
#include "source/csv/parser.h"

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

/* A first file with no rows under its header, or only NA, cannot show that it has one. One of the
 * next few may: it has the same line over numbers. */
static bool later_file_shows_header(const Input *first) {
  enum { FILES_TO_ASK = 32 };
  FileList *files = first->files;
  const FileOptions *options = first->options;
  size_t end = files_hold_stream(files) ? 0 : lesser(files_count(files), FILES_TO_ASK);
  bool shown = false;
  for (size_t i = files->taken; i < end && !shown && !failed(files->context); i++) {
    Layout layout;
    Input *input = input_open_aside(files, ITEMS(files->paths, InputPath) + i, options);
    if (input && guess_input(input, options, options->column_count, &layout))
      shown = layout.header && sample_holds_line(input_sample(first), layout.header);
    input_close(input);
  }
  return shown;
}

static bool guess_first_file(Input *input, Layout *layout) {
  FileOptions options = *input->options;
  if (!guess_input(input, &options, options.column_count, layout)) return false;
  if (!layout->may_have_header || !later_file_shows_header(input)) return true;
  options.header = CHOICE_YES;
  return guess_input(input, &options, options.column_count, layout);
}

/* A later file may repeat the first one's header, have another, or have none. */
static bool guess_later_file(const CsvFormat *csv, Input *input, Layout *layout) {
  FileOptions options = *input->options;
  if (csv->header) {
    options.header_names = ITEMS(csv->written, const char *);
    options.header_name_count = ITEM_COUNT(csv->written, const char *);
    if (!guess_input(input, &options, options.column_count, layout)) return false;
    if (layout->has_names) return true;
    if (!guess_input(input, input->options, options.column_count, layout)) return false;
    if (layout->header) return true;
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

static bool examine_csv(FileFormat *format, Input *input) {
  CsvFormat *csv = (CsvFormat *)format;
  CsvFile *file = arena_zeroed(csv->context, &input->arena, sizeof *file);
  if (!file) return false;
  Layout *layout = &file->layout;
  bool is_first = !format->column_count || input_name(input) == csv->first_name;
  if (is_first ? !guess_first_file(input, layout) : !guess_later_file(csv, input, layout))
    return false;
  if (layout->width > ROW_CELLS_MAX)
    set_fault(&input->fault, "the row has more than %d cells", ROW_CELLS_MAX);
  if (layout->doubtful_title)
    set_fault(&input->fault,
              "this could be a title above the header, or data: give header or header=no");
  if (is_first && format->column_count && layout->width != format->column_count)
    set_fault(&input->fault, "the file changed while it was being read");
  if (layout->width) input_check_heading(input, layout->data);
  if (!layout->width || has_fault(&input->fault)) return true;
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

static bool match_by_name(const CsvFormat *csv, Input *input, size_t wanted_count) {
  CsvFile *file = input->layout;
  const ColumnSpec *own =
      name_columns(csv->context, &input->arena, input_sample(input), &file->layout, NULL);
  if (!own) return false;
  for (size_t i = 0; i < wanted_count && !has_fault(&input->fault); i++) {
    const char *name = csv->header[file->sources[i]].name;
    if (!find_source(own, file->layout.width, name, &file->sources[i]))
      set_fault(&input->fault,
                "the header has no column '%.80s', which %.120s has; columns= reads by position",
                name, csv->first_name);
  }
  return true;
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
                 (layout->has_names || !input->options->column_count);
  if (by_name && !match_by_name(csv, input, wanted_count)) return false;
  input_begin_rows(input, layout->data);
  return true;
}

static size_t whole_csv_rows_size(const Input *input, const uint8_t *text, size_t size) {
  const CsvFile *file = input->layout;
  return whole_rows_size(&file->layout.dialect, text, size);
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
                             .whole_rows_size = whole_csv_rows_size,
                             .parse = parse_csv_rows,
                             .free = free_csv};
  return &csv->format;
}
