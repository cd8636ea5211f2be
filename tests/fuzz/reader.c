/* Any bytes as a file. The first two choose the options. The reader gives rows or one line of error
 * and leaks nothing; and the rows are the same in tiny chunks as when split_row takes one by one or
 * the scanner takes them all at once. */
#include "source/reader.h"
#include "base/names.h"
#include "source/csv/parser.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

enum { FUZZ_WIDTH_MAX = 4 };

static Context context;

static bool always_go_on(void *self, Context *asking) {
  (void)self, (void)asking;
  return true;
}

static void append_cell(Buffer *to, const Cell *cell) {
  REQUIRE(buffer_append(&context, to, &cell->type, sizeof cell->type));
  REQUIRE(buffer_append(&context, to, cell->bytes, cell->size));
}

static bool append_batch(void *self, void *state, const Batch *batch) {
  (void)self;
  for (size_t row = 0; row < batch->row_count; row++)
    for (size_t i = 0; i < batch->column_count; i++)
      append_cell(state, &batch->columns[i].cells[row]);
  return true;
}

static bool append_chunk(void *rows, void *state, const ChunkOrigin *origin) {
  Buffer *chunk = state;
  REQUIRE(origin->file && buffer_append(&context, rows, chunk->bytes, chunk->size));
  chunk->size = 0;
  return true;
}

static void free_rows(void *self, void *state) {
  (void)self;
  buffer_free(&context, state);
}

/* False if the reader refused the file. */
static bool read_file(const char *path, const FileOptions *options, Buffer *rows) {
  Source *source = reader_open(&context, path, options, NULL);
  size_t width = source ? lesser(source->column_count, FUZZ_WIDTH_MAX) : 0;
  WantedColumn wanted[FUZZ_WIDTH_MAX];
  for (uint32_t i = 0; i < width; i++) wanted[i] = (WantedColumn){.source = i};
  Consumer consumer = {rows, sizeof(Buffer), .take = append_batch, .end_chunk = append_chunk,
                       .free_state = free_rows};
  if (source) source_scan(&context, source, wanted, width, &consumer);
  source_free(source);
  bool read = !failed(&context);
  REQUIRE(read || (context.status == STATUS_ERROR && *context.message));
  context.status = STATUS_OK;
  context.failing = false;
  return read;
}

static uint8_t *copy_as_chunk(Buffer *copy, const uint8_t *text, size_t size) {
  copy->size = 0;
  REQUIRE(buffer_append(&context, copy, "\n", 1) && buffer_append(&context, copy, text, size) &&
          buffer_append(&context, copy, "\n", 1));
  return copy->bytes + 1;
}

static void append_split_cell(const Dialect *dialect, Cell cell, Buffer *rows) {
  bool quoted = is_quoted_cell(&cell);
  if (dialect->escape && !quoted && cell.size == 2 && memcmp(cell.bytes, "\\N", 2) == 0)
    cell = (Cell){.bytes = cell.bytes, .type = CELL_NULL};
  cell.size = (uint32_t)unescape_text(dialect, quoted, (uint8_t *)cell.bytes, cell.size);
  append_cell(rows, &cell);
}

static void split_one_by_one(const Layout *layout, uint8_t *text, size_t size, Buffer *rows) {
  Cell cells[FUZZ_WIDTH_MAX + 2];
  for (const uint8_t *at = text; at < text + size;) {
    Row row = split_row(&layout->dialect, at, text + size, cells, COUNT_OF(cells));
    at = row.next;
    while (layout->may_trail && row.cell_count > layout->width &&
           row.cell_count <= layout->usual_width + 1 && !cells[row.cell_count - 1].size)
      row.cell_count--;
    if (row.kind != ROW_CELLS || row.cell_count != layout->width) continue;
    for (size_t i = 0; i < layout->width; i++) append_split_cell(&layout->dialect, cells[i], rows);
  }
}

static bool parse_at_once(const Layout *layout, const FileOptions *options, uint8_t *text,
                          size_t size, Buffer *rows) {
  static uint32_t sources[FUZZ_WIDTH_MAX] = {0, 1, 2, 3}, lines[BATCH_CELLS + SLACK];
  CsvFile file = {.layout = *layout,
                  .quoting = layout->dialect.quote ? QUOTING_ON : QUOTING_OFF,
                  .sources = sources};
  Input input = {.options = options, .layout = &file};
  Consumer consumer = {.take = append_batch};
  Parser parser = {.context = &context,
                   .input = &input,
                   .contents = MAY_HOLD_QUOTES,
                   .row_lines = lines,
                   .consumer = &consumer,
                   .state = rows};
  REQUIRE(batch_reserve(&context, &parser.builder, layout->width, batch_capacity(layout->width)));
  REQUIRE(parse_csv_rows(NULL, &parser, text, size));
  buffer_free(&context, &parser.builder.memory);
  buffer_free(&context, &parser.scratch);
  return !has_fault(&parser.fault);
}

static bool is_same(const Buffer *a, const Buffer *b) {
  return compare_bytes(a->bytes, a->size, b->bytes, b->size) == 0;
}

/* Compares the scanner with split_row, whose rows it leaves in `single`. */
static void compare_parsers(const Layout *layout, const FileOptions *options, const uint8_t *text,
                            size_t size, Buffer *single) {
  Buffer copy = {0}, whole = {0};
  bool sound = parse_at_once(layout, options, copy_as_chunk(&copy, text, size), size + 1, &whole);
  split_one_by_one(layout, copy_as_chunk(&copy, text, size), size + 1, single);
  REQUIRE(!sound || is_same(&whole, single));
  buffer_free(&context, &copy);
  buffer_free(&context, &whole);
}

/* It need not be at the start, as comments may come first. */
static bool may_have_sep_line(const uint8_t *text, size_t size) {
  for (size_t i = 0; i + 4 <= size; i++)
    if (is_word((const char *)text + i, 4, "sep=")) return true;
  return false;
}

static void compare_readers(const char *path, unsigned choice, const uint8_t *text, size_t size) {
  static const char *const delimiters[] = {",", "\t", "::", ""};
  static const ColumnSpec columns[FUZZ_WIDTH_MAX] = {
      {.name = "a"}, {.name = "b"}, {.name = "c"}, {.name = "d"}};
  FileOptions options = {.delimiter = delimiters[choice & 3],
                         .columns = columns,
                         .column_count = 1 + (choice >> 2 & 3),
                         .quote = choice & 16 ? CHOICE_NO : CHOICE_YES,
                         .comment = choice & 32 ? "#" : NULL,
                         .header = CHOICE_NO,
                         .backslash_escapes = choice & 128,
                         .skip_bad_rows = true};
  Layout layout = {.dialect = {.delimiter = options.delimiter,
                               .delimiter_size = strlen(options.delimiter),
                               .comment = options.comment,
                               .quote = options.quote == CHOICE_YES,
                               .escape = options.backslash_escapes},
                   .width = options.column_count,
                   .usual_width = options.column_count};
  Buffer chunked = {0}, exact = {0}, trailing = {0};
  compare_parsers(&layout, &options, text, size, &exact);
  layout.may_trail = true;
  layout.usual_width++;
  compare_parsers(&layout, &options, text, size, &trailing);
  /* Only the reader knows of magic bytes, a byte order mark and a sep= line. It also ends the last
   * line only if that has no end, which matters where a line end may be data. */
  bool is_comparable = size && *text > ' ' && *text < '(' && !may_have_sep_line(text, size) &&
                       !(options.backslash_escapes && text[size - 1] == '\r');
  if (read_file(path, &options, &chunked) && is_comparable)
    REQUIRE(is_same(&chunked, &exact) || is_same(&chunked, &trailing));
  Buffer *buffers[] = {&chunked, &exact, &trailing};
  for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(&context, buffers[i]);
}

static void read_by_guessing(const char *path, unsigned choice) {
  static const char *const names[] = {"k", "v"}, *const encodings[] = {NULL, NULL, "utf-16", "gbk"};
  static const ColumnSpec given[] = {{.name = "k"}, {.name = "v"}};
  FileOptions options = {.header = choice & 1 ? CHOICE_YES : CHOICE_UNSET,
                         .header_names = names,
                         .header_name_count = choice & 2,
                         .columns = given,
                         .column_count = choice >> 1 & 2,
                         .nulls = names,
                         .null_count = choice >> 3 & 1,
                         .skip = choice >> 4 & 1,
                         .pad_short_rows = choice & 32,
                         .backslash_escapes = choice % 16 == 8,
                         .names_filename = choice % 4 == 1,
                         .encoding = encodings[choice >> 6]};
  Buffer rows = {0};
  read_file(path, &options, &rows);
  buffer_free(&context, &rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const Host host = {.keep_going = always_go_on};
  if (size < 2) return 0;
  int file = memfd_create("input", 0);
  char path[64];
  REQUIRE(file >= 0 && write(file, data + 2, size - 2) == (ssize_t)size - 2);
  /* The glob reads the file twice, so that the second is matched against the first. */
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  context_init(&context, &host);
  compare_readers(path, data[0], data + 2, size - 2);
  if (data[0] & 64) (void)snprintf(path, sizeof path, "/proc/*self/fd/%d", file);
  read_by_guessing(path, data[1]);
  REQUIRE(context.held == 0);
  close(file);
  return 0;
}
