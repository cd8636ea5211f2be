#include "source/log/fixed_columns.h"

typedef struct {
  FileFormat format;
  Context *context;
  const ColumnSpec *own_columns;
  size_t own_column_count;
} FixedFormat;

typedef struct {
  const WantedColumn *wanted;
  size_t wanted_count;
} FixedFile;

static bool examine_fixed(FileFormat *format, Input *input) {
  FixedFormat *fixed = (FixedFormat *)format;
  const FileOptions *options = input->options;
  size_t own_count = fixed->own_column_count;
  if (options->column_count && options->column_count != own_count)
    return fail(fixed->context, "input=%s has %zu column%s, but columns= names %zu", format->name,
                own_count, own_count == 1 ? "" : "s", options->column_count);
  if (!format->column_count) {
    format->columns = options->column_count ? options->columns : fixed->own_columns;
    format->column_count = own_count;
  }
  input->layout = arena_zeroed(fixed->context, &input->arena, sizeof(FixedFile));
  return input->layout != NULL;
}

static bool begin_fixed(FileFormat *format, Input *input, const WantedColumn *wanted,
                        size_t wanted_count) {
  (void)format;
  *(FixedFile *)input->layout = (FixedFile){wanted, wanted_count};
  input_begin_rows(input, input_sample(input).text);
  return true;
}

static void free_fixed(FileFormat *format) { release(((FixedFormat *)format)->context, format); }

FileFormat *fixed_format_new(Context *context, const char *name, const ColumnSpec *columns,
                             size_t column_count, ChunkParser *parse) {
  FixedFormat *fixed = allocate(context, sizeof *fixed);
  if (!fixed) return NULL;
  FileFormat format = {.name = name,
                       .examine = examine_fixed,
                       .begin = begin_fixed,
                       .whole_rows_size = whole_line_rows_size,
                       .parse = parse,
                       .free = free_fixed};
  *fixed = (FixedFormat){format, context, columns, column_count};
  return &fixed->format;
}

void find_fixed_columns(const Parser *parser, Cell **cells, size_t column_count) {
  const FixedFile *file = parser->input->layout;
  for (size_t i = 0; i < column_count; i++) cells[i] = NULL;
  for (size_t i = 0; i < file->wanted_count; i++)
    cells[file->wanted[i].source] = builder_cells(&parser->builder, i);
}
