/* Any bytes as a file. The first two choose the options. The reader gives rows or one line of error
 * and leaks nothing; and the rows are the same in tiny chunks as when split_row takes one by one or
 * the scanner takes them all at once. */
#include "source/reader.h"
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
static bool read_file(const char *path, const FileOptions *options, bool by_value, Buffer *rows) {
  Source *source = reader_open(&context, path, options, NULL);
  size_t width = source ? lesser(source->column_count, FUZZ_WIDTH_MAX) : 0;
  WantedColumn wanted[FUZZ_WIDTH_MAX];
  for (uint32_t i = 0; i < width; i++) wanted[i] = (WantedColumn){i, by_value};
  Consumer consumer = {rows, sizeof(Buffer), append_batch, append_chunk, free_rows, NULL};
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

static void split_one_by_one(const Layout *layout, uint8_t *text, size_t size, Buffer *rows) {
  Cell cells[FUZZ_WIDTH_MAX];
  for (const uint8_t *at = text; at < text + size;) {
    Row row = split_row(&layout->dialect, at, text + size, cells, FUZZ_WIDTH_MAX);
    at = row.next;
    for (size_t i = 0;
         row.kind == ROW_CELLS && row.cell_count == layout->width && i < layout->width; i++) {
      if (is_quoted_cell(&cells[i]))
        cells[i].size = (uint32_t)unescape_quotes((uint8_t *)cells[i].bytes, cells[i].size);
      append_cell(rows, &cells[i]);
    }
  }
}

static bool parse_at_once(const Layout *layout, const FileOptions *options, uint8_t *text,
                          size_t size, Buffer *rows) {
  static uint32_t sources[FUZZ_WIDTH_MAX] = {0, 1, 2, 3}, lines[BATCH_CELLS + SLACK];
  static const ColumnRule rules[FUZZ_WIDTH_MAX];
  CsvFile file = {*layout, sources};
  Input input = {.options = options, .layout = &file};
  Consumer consumer = {.take = append_batch};
  Parser parser = {.context = &context,
                   .input = &input,
                   .row_lines = lines,
                   .columns = {.options = options, .rules = rules},
                   .consumer = &consumer,
                   .state = rows};
  REQUIRE(batch_reserve(&context, &parser.builder, layout->width, batch_capacity(layout->width)));
  REQUIRE(parse_csv_rows(NULL, &parser, text, size));
  buffer_free(&context, &parser.builder.memory);
  buffer_free(&context, &parser.scratch);
  return !has_fault(&parser.fault);
}

static void require_same(const Buffer *a, const Buffer *b) {
  REQUIRE(compare_bytes(a->bytes, a->size, b->bytes, b->size) == 0);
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
                         .skip_bad_rows = true};
  Layout layout = {.dialect = {options.delimiter, strlen(options.delimiter), options.comment,
                               options.quote == CHOICE_YES, false},
                   .width = options.column_count};
  Buffer copy = {0}, chunked = {0}, single = {0}, whole = {0};
  bool sound = parse_at_once(&layout, &options, copy_as_chunk(&copy, text, size), size + 1, &whole);
  split_one_by_one(&layout, copy_as_chunk(&copy, text, size), size + 1, &single);
  if (sound) require_same(&whole, &single);
  /* Only the reader knows of magic bytes, a byte order mark and a sep= line. */
  if (read_file(path, &options, false, &chunked) && size && *text > ' ' && *text < '(')
    require_same(&chunked, &single);
  Buffer *buffers[] = {&copy, &chunked, &single, &whole};
  for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(&context, buffers[i]);
}

static void read_by_guessing(const char *path, unsigned choice) {
  static const char *const names[] = {"k", "v"}, *const encodings[] = {NULL, NULL, "utf-16", "gbk"};
  static const ColumnSpec typed[] = {{"k", "REAL", false}, {"v", "INTEGER", false}};
  FileOptions options = {.header = choice & 1 ? CHOICE_YES : CHOICE_UNSET,
                         .header_names = names,
                         .header_name_count = choice & 2,
                         .columns = typed,
                         .column_count = choice >> 1 & 2,
                         .nulls = names,
                         .null_count = choice >> 3 & 1,
                         .skip = choice >> 4 & 1,
                         .dates = choice & 32 ? DATES_YMD : DATES_UNSET,
                         .encoding = encodings[choice >> 6]};
  Buffer rows = {0};
  read_file(path, &options, true, &rows);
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
