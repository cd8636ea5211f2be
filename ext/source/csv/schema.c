/* Files with headers are matched by name, so their columns may come in any order. */
#include "source/csv/schema.h"

static bool check_width(Input *input) {
  return input->layout.width <= ROW_CELLS_MAX ||
         set_fault(&input->fault, "the row has more than %d cells", ROW_CELLS_MAX);
}

/* Spreadsheets save columns that were only formatted, and some programs end rows with a delimiter.
 */
static bool mark_padding(Context *context, Sample sample, const Layout *layout,
                         ColumnSpec *columns) {
  Cell *cells = allocate(context, layout->width * sizeof *cells);
  size_t filled = 0;
  for (const uint8_t *at = layout->header; cells && at < sample.end && filled < layout->width;) {
    Row row = split_row(&layout->dialect, at, sample.end, cells, layout->width);
    for (size_t i = filled; i < lesser(row.cell_count, layout->width); i++)
      if (cells[i].size) filled = i + 1;
    at = row.next;
  }
  for (size_t i = filled; i < layout->width; i++) columns[i].is_padding = true;
  release(context, cells);
  return cells != NULL;
}

bool schema_from_input(Context *context, Schema *schema, Input *input) {
  const FileOptions *options = &input->options;
  if (!input->layout.width || !check_width(input)) return true;
  ColumnSpec *names =
      name_columns(context, &schema->arena, input_sample(input), &input->layout, &schema->written);
  schema->header = input->layout.header ? names : NULL;
  schema->columns = options->column_count ? options->columns : names;
  schema->count = input->layout.width;
  schema->first_name = input_name(input->path);
  return names &&
         (!schema->header || mark_padding(context, input_sample(input), &input->layout, names));
}

FileOptions options_for_later_file(const Schema *schema, const FileOptions *options,
                                   size_t *width) {
  FileOptions later = *options;
  later.header_names = ITEMS(schema->written, const char *);
  later.header_name_count = ITEM_COUNT(schema->written, const char *);
  if (!schema->header) later.header = CHOICE_NO;
  *width = schema->header ? options->column_count : schema->count;
  return later;
}

/* A file that does not repeat the first one's header may have another, or none. */
static bool find_own_header(Context *context, const Schema *schema, Input *input,
                            const FileOptions *options) {
  FileOptions own = input->options;
  own.header_names = options->header_names;
  own.header_name_count = options->header_name_count;
  Layout *layout = &input->layout;
  if (!find_layout(context, input_sample(input), &own, options->column_count, layout)) return false;
  own.header = CHOICE_NO;
  return layout->header || find_layout(context, input_sample(input), &own, schema->count, layout);
}

static bool find_source(const ColumnSpec *columns, size_t width, const char *name,
                        uint32_t *source) {
  for (size_t tried = 0; tried < width; tried++) {
    size_t place = (*source + tried) % width;
    Cell cell = text_cell(columns[place].name, strlen(columns[place].name));
    if (!is_same_name(&cell, name, false)) continue;
    *source = (uint32_t)place;
    return true;
  }
  return false;
}

static bool match_by_name(Context *context, const Schema *schema, Input *input,
                          size_t wanted_count) {
  const ColumnSpec *own =
      name_columns(context, &input->arena, input_sample(input), &input->layout, NULL);
  for (size_t i = 0; own && i < wanted_count; i++) {
    const char *name = schema->header[input->sources[i]].name;
    if (find_source(own, input->layout.width, name, &input->sources[i])) continue;
    set_fault(&input->fault,
              "the header has no column '%.80s', which %.120s has; columns= reads by position",
              name, schema->first_name);
    break;
  }
  return own != NULL;
}

bool match_schema(Context *context, const Schema *schema, Input *input, const FileOptions *options,
                  const WantedColumn *wanted, size_t wanted_count) {
  const Layout *layout = &input->layout;
  input->sources = arena_zeroed(context, &input->arena, wanted_count * sizeof *input->sources);
  if (!input->sources) return false;
  for (size_t i = 0; i < wanted_count; i++) input->sources[i] = wanted[i].source;
  if (!layout->width || !schema->header || input_name(input->path) == schema->first_name)
    return true;
  if (!layout->has_names && !find_own_header(context, schema, input, options)) return false;
  /* Under `columns`, a header of other names is only a line to pass over. */
  if (!check_width(input) || !layout->header || (options->column_count && !layout->has_names))
    return true;
  return match_by_name(context, schema, input, wanted_count);
}

void schema_free(Context *context, Schema *schema) {
  buffer_free(context, &schema->written);
  arena_free(context, &schema->arena);
}
