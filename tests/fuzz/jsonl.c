/* Any bytes as JSON Lines, a web log or pairs. The first byte chooses the options. The reader gives
 * rows or one line of error, and leaks nothing. For JSON, the walker must give the same cells with
 * the guesses of earlier lines as without, and accept just the lines that a plain check does. */
#include "source/jsonl/walker.h"
#include "source/reader.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

enum { FUZZ_WIDTH_MAX = 16 };

static Context context;

static bool always_go_on(void *self, Context *asking) {
  (void)self, (void)asking;
  return true;
}

/* ---- The walker */

static bool same_cell(const Cell *a, const Cell *b) {
  if (a->type != b->type) return false;
  if (a->type != CELL_TEXT) return a->type == CELL_NULL || a->integer == b->integer;
  return compare_bytes(a->bytes, a->size, b->bytes, b->size) == 0;
}

static bool is_json_object(const uint8_t *line) {
  JsonError error;
  line = pass_blanks(line);
  const uint8_t *end = *line == '{' ? pass_json_value(line, 0, &error) : NULL;
  return end && is_line_end(*pass_blanks(end));
}

static void compare_walkers(const uint8_t *data, size_t size) {
  static const char *const paths[] = {"a", "a.b", "a.b.c", "b", "k"};
  static const FileOptions options;
  _Atomic bool seen;
  JsonTarget targets[COUNT_OF(paths)];
  for (size_t i = 0; i < COUNT_OF(paths); i++)
    targets[i] = (JsonTarget){text_cell(paths[i], strlen(paths[i])), i, i % 2, i == 3, &seen};
  BatchBuilder builder = {0};
  Buffer text = {0};
  REQUIRE(batch_reserve(&context, &builder, COUNT_OF(paths), 2));
  REQUIRE(buffer_append(&context, &text, data, size) && buffer_append(&context, &text, "\n", 1));
  const JsonWalker unused = {.context = &context,
                             .options = &options,
                             .targets = targets,
                             .target_count = COUNT_OF(paths),
                             .builder = &builder};
  JsonWalker practised = unused;
  for (const uint8_t *line = text.bytes, *end = buffer_end(&text); line < end;) {
    JsonWalker fresh = unused;
    Fault bad = {0};
    const uint8_t *line_end = walk_json_line(&practised, line, 0, &bad);
    REQUIRE(walk_json_line(&fresh, line, 1, &bad) == line_end);
    REQUIRE(is_json_object(line) == (line_end != NULL) && has_fault(&bad) == !line_end);
    for (size_t i = 0; line_end && i < COUNT_OF(paths); i++)
      REQUIRE(same_cell(builder_cells(&builder, i), builder_cells(&builder, i) + 1));
    json_walker_free(&fresh);
    line = next_line(line, end);
  }
  json_walker_free(&practised);
  buffer_free(&context, &builder.memory);
  buffer_free(&context, &text);
}

/* ---- The reader */

static bool copy_cells(void *self, void *state, const Batch *batch) {
  (void)self;
  for (size_t i = 0; i < batch->column_count; i++)
    for (const Cell *cell = batch->columns[i].cells;
         cell < batch->columns[i].cells + batch->row_count; cell++)
      REQUIRE(buffer_append(&context, state, cell->bytes, cell->size));
  return true;
}

static bool drop_cells(void *self, void *state, const ChunkOrigin *origin) {
  (void)self, (void)origin;
  ((Buffer *)state)->size = 0;
  return true;
}

static void free_cells(void *self, void *state) {
  (void)self;
  buffer_free(&context, state);
}

static void read_as_file(unsigned choice, const uint8_t *data, size_t size) {
  static const InputFormat formats[] = {INPUT_JSONL, INPUT_BY_CONTENT, INPUT_LOG, INPUT_PAIRS};
  static const char *const names[] = {"a.b", "k"};
  FileOptions options = {.input = formats[choice & 3],
                         .header_names = names,
                         .header_name_count = choice >> 1 & 2,
                         .names_values = choice & 8,
                         .nulls = names,
                         .null_count = choice >> 3 & 2,
                         .skip_bad_rows = choice & 32};
  int file = memfd_create("input", 0);
  char path[64];
  REQUIRE(file >= 0 && write(file, data, size) == (ssize_t)size);
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  Source *source = reader_open(&context, path, &options, NULL);
  size_t width = source ? lesser(source->column_count, FUZZ_WIDTH_MAX) : 0;
  WantedColumn wanted[FUZZ_WIDTH_MAX];
  for (uint32_t i = 0; i < width; i++) wanted[i] = (WantedColumn){.source = i};
  Consumer consumer = {.state_size = sizeof(Buffer),
                       .take = copy_cells,
                       .end_chunk = drop_cells,
                       .free_state = free_cells};
  if (source) source_scan(&context, source, wanted, width, &consumer);
  source_free(source);
  REQUIRE(!failed(&context) || (context.status == STATUS_ERROR && *context.message));
  close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const Host host = {.keep_going = always_go_on};
  if (size < 1) return 0;
  context_init(&context, &host);
  compare_walkers(data + 1, size - 1);
  read_as_file(data[0], data + 1, size - 1);
  REQUIRE(context.held == 0);
  return 0;
}
