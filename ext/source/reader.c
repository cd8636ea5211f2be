/* Runs a job's files through the pipeline. A thread claims a block, fetches it, waits its turn to
 * cut it at a row's end, and parses it while it is still in cache. The caller then takes chunks in
 * order, which is when lines are numbered and faults are reported. */
#include "source/reader.h"

#include "base/pipeline.h"
#include "base/progress.h"
#include "source/csv/chunk.h"
#include "source/csv/parser.h"
#include "source/csv/schema.h"
#include "source/io/files.h"

#include <inttypes.h>

typedef struct {
  Source source;
  Context *context;
  const char *path;
  const FileOptions *options;
  const char *const *protected_paths;
  FileList files;
  Schema schema;
  Input *input; /* whose blocks are being claimed; its last chunk takes it over */
  Remainder remainder;
  const WantedColumn *wanted;
  size_t wanted_count;
  ColumnRule *rules;   /* for each wanted column */
  ClueRecord *records; /* likewise */
  const Consumer *consumer;
  Pipeline *pipeline;
  Arena arena;
} Reader;

typedef struct {
  Chunk chunk;
  Input *input;
  bool owns_input;
  Parser parser;
  Buffer row;
  Arena arena; /* what the parser points to */
} ReaderSlot;

static bool report_fault(Reader *reader, const Input *input, const Fault *fault) {
  const char *name = input_name(input->path);
  if (!input->line) return fail(reader->context, "%s: %s", name, fault->cause);
  return fail(reader->context, "%s line %" PRIu64 ": %s", name, input->line, fault->cause);
}

/* ---- The stages */

static bool open_later_input(Reader *reader) {
  Stream *stream;
  size_t width;
  const InputPath *path = files_take(&reader->files, &stream);
  if (!path) return false;
  FileOptions options = options_for_later_file(&reader->schema, reader->options, &width);
  Input *input = reader->input = input_open(reader->context, path, stream, &options, width);
  if (!input || !match_schema(reader->context, &reader->schema, input, reader->options,
                              reader->wanted, reader->wanted_count))
    return false;
  input_begin_rows(reader->context, input);
  return true;
}

static void drop_slot_input(Reader *reader, ReaderSlot *slot) {
  if (slot->owns_input) input_close(reader->context, slot->input);
  slot->owns_input = false;
}

static bool claim_block(void *owner, void *unit) {
  Reader *reader = owner;
  ReaderSlot *slot = unit;
  if (reader->files.stop || (!reader->input && !open_later_input(reader))) return false;
  slot->input = reader->input;
  if (!chunk_claim(reader->context, &slot->chunk, slot->input)) return false;
  slot->owns_input = slot->chunk.last;
  if (slot->owns_input) reader->input = NULL;
  if (has_fault(&slot->input->fault)) slot->chunk.fault = slot->input->fault;
  return true;
}

static bool fetch_block(void *owner, void *unit) {
  ReaderSlot *slot = unit;
  (void)owner;
  chunk_fetch(&slot->chunk, slot->input);
  return true;
}

static bool cut_block(void *owner, void *unit) {
  Reader *reader = owner;
  ReaderSlot *slot = unit;
  return chunk_cut(reader->context, &slot->chunk, &slot->input->layout.dialect, &reader->remainder);
}

static bool equip_slot(Reader *reader, ReaderSlot *slot) {
  Context *context = reader->context;
  Parser *parser = &slot->parser;
  size_t columns = reader->wanted_count;
  parser->consumer = reader->consumer;
  parser->columns = (ColumnWork){.options = reader->options, .rules = reader->rules};
  parser->columns.clues = arena_zeroed(context, &slot->arena, columns * sizeof(Clues));
  parser->state = arena_zeroed(context, &slot->arena, reader->consumer->state_size);
  return batch_reserve(context, &parser->builder, columns, batch_capacity(columns)) &&
         !failed(context);
}

static bool parse_chunk(void *owner, void *unit) {
  Reader *reader = owner;
  ReaderSlot *slot = unit;
  Parser *parser = &slot->parser;
  if (!parser->consumer && !equip_slot(reader, slot)) return false;
  parser->lines = parser->rows = parser->bad_rows = 0;
  parser->layout = &slot->input->layout;
  parser->sources = slot->input->sources;
  if (slot->chunk.size) {
    if (!buffer_reserve(reader->context, &slot->row, parser->layout->width * sizeof(Cell)))
      return false;
    parser->row = ITEMS(slot->row, Cell);
    if (!parse_rows(reader->context, parser, slot->chunk.text, slot->chunk.size)) return false;
  }
  if (has_fault(&parser->fault) || has_fault(&slot->chunk.fault))
    reader->files.stop = true; /* every earlier block is claimed already */
  else if (stream_is_compressed(slot->input->stream))
    files_work_ahead(&reader->files);
  return true;
}

static void free_reader_slot(void *owner, void *unit) {
  Reader *reader = owner;
  ReaderSlot *slot = unit;
  if (slot->parser.state) reader->consumer->free_state(reader->consumer->self, slot->parser.state);
  drop_slot_input(reader, slot);
  buffer_free(reader->context, &slot->parser.builder.memory);
  buffer_free(reader->context, &slot->parser.columns.texts);
  buffer_free(reader->context, &slot->chunk.memory);
  buffer_free(reader->context, &slot->row);
  arena_free(reader->context, &slot->arena);
}

/* ---- The caller's side */

static bool check_conventions(Reader *reader) {
  for (size_t i = 0; i < reader->wanted_count; i++) {
    Clue clue;
    const ColumnRule *rule = &reader->rules[i];
    const char *objection = convention_objection(&rule->convention, reader->records[i].seen, &clue);
    /* The rows that were sorted may lack a clue that the sample or a scout did find. */
    Clue other;
    if (!objection ||
        !convention_objection(&rule->convention, reader->records[i].seen | rule->clues, &other))
      continue;
    const ClueSite *site = &reader->records[i].sites[clue];
    return fail(reader->context, "%s line %" PRIu64 ": '%s' in column %s %s%s", site->file,
                site->line, site->text, reader->schema.columns[reader->wanted[i].source].name,
                objection, rule->converts ? "" : "; or collate=binary to sort by bytes");
  }
  return true;
}

static bool sample_holds_line(Sample sample, const uint8_t *line, const uint8_t *line_end) {
  size_t size = 0;
  while (line + size < line_end && !is_line_end(line[size])) size++;
  for (const uint8_t *at = sample.text; at < sample.end; at = next_line(at, sample.end))
    if ((size_t)(sample.end - at) > size && is_line_end(at[size]) && memcmp(at, line, size) == 0)
      return true;
  return false;
}

/* A first file with no rows under its header, or only NA, cannot show that it has one. One of the
 * next few may: it has the same line over numbers. */
static bool later_file_shows_header(Reader *reader, const Input *first) {
  enum { FILES_TO_ASK = 32 };
  Context *context = reader->context;
  const FileOptions *options = reader->options;
  FileList files = {0};
  bool shown = false;
  bool going =
      files_find(&files, context, reader->path, options->encoding, reader->protected_paths);
  for (size_t i = 0; going && !shown && i < FILES_TO_ASK; i++) {
    Stream *stream;
    const InputPath *path = files_take(&files, &stream);
    Input *input = path ? input_open(context, path, stream, options, options->column_count) : NULL;
    going = input != NULL;
    shown = going && input->layout.header &&
            sample_holds_line(input_sample(first), input->layout.header, input_sample(input).end);
    input_close(context, input);
  }
  files_free(&files);
  return shown;
}

static bool settle_first_header(Reader *reader, Input *input) {
  if (!input->layout.may_have_header || files_count(&reader->files) == 1 ||
      files_hold_stream(&reader->files) || !later_file_shows_header(reader, input))
    return !failed(reader->context);
  input->options.header = CHOICE_YES;
  return find_layout(reader->context, input_sample(input), &input->options,
                     input->options.column_count, &input->layout);
}

/* Files with no rows say nothing of the columns. */
static bool open_first_input(Reader *reader) {
  const FileOptions *options = reader->options;
  Stream *stream;
  reader->schema.columns = options->columns;
  reader->schema.count = options->column_count;
  for (const InputPath *path; (path = files_take(&reader->files, &stream));) {
    Input *input = reader->input =
        input_open(reader->context, path, stream, options, options->column_count);
    if (!input || !settle_first_header(reader, input) ||
        !schema_from_input(reader->context, &reader->schema, input))
      return false;
    input_begin_rows(reader->context, input);
    if (has_fault(&input->fault)) return report_fault(reader, input, &input->fault);
    if (input->layout.width) return true;
    input_close(reader->context, input);
    reader->input = NULL;
  }
  return true;
}

bool path_is_stream(Context *context, const char *path) {
  FileList files = {0};
  bool stream = files_find(&files, context, path, NULL, NULL) && files_hold_stream(&files);
  files_free(&files);
  return stream;
}

static bool plan_columns(Reader *reader, const WantedColumn *wanted, size_t wanted_count) {
  Context *context = reader->context;
  Input *input = reader->input;
  reader->rules = arena_zeroed(context, &reader->arena, wanted_count * sizeof(ColumnRule));
  reader->records = arena_zeroed(context, &reader->arena, wanted_count * sizeof(ClueRecord));
  if (failed(context)) return false;
  if (!input) return true;
  reader->wanted = wanted;
  reader->wanted_count = wanted_count;
  return match_schema(context, &reader->schema, input, reader->options, wanted, wanted_count) &&
         make_column_rules(context, input_sample(input), &input->layout, reader->options, wanted,
                           wanted_count, reader->rules);
}

static bool start_pipeline(Reader *reader, const Consumer *consumer) {
  reader->consumer = consumer;
  progress_begin(&reader->context->progress, "read", files_total_size(&reader->files));
  PipelineSpec spec = {.owner = reader,
                       .slot_size = sizeof(ReaderSlot),
                       .free_slot = free_reader_slot,
                       .claim = claim_block,
                       .stages = {{fetch_block, false}, {cut_block, true}, {parse_chunk, false}}};
  reader->pipeline = pipeline_new(reader->context, &spec);
  return reader->pipeline != NULL;
}

/* The next chunk, with its lines numbered. NULL at the end or on failure. */
static const ReaderSlot *next_slot(Reader *reader) {
  ReaderSlot *slot = pipeline_next(reader->pipeline);
  if (!slot) return NULL;
  Parser *parser = &slot->parser;
  for (size_t i = 0; i < reader->wanted_count; i++)
    record_clues(&reader->records[i], &parser->columns.clues[i], input_name(slot->input->path),
                 slot->input->line, slot->chunk.text);
  ChunkOrigin origin = {input_name(slot->input->path), slot->input->line};
  slot->input->line += parser->lines;
  const Fault *fault = has_fault(&parser->fault) ? &parser->fault : &slot->chunk.fault;
  if (has_fault(fault)) {
    report_fault(reader, slot->input, fault);
    return NULL;
  }
  drop_slot_input(reader, slot);
  return reader->consumer->end_chunk(reader->consumer->self, parser->state, &origin) ? slot : NULL;
}

/* ---- Scouting. A file sorted by date may open with a thousand rows of 01/02/2024. A second reader
 * then goes ahead until it finds what settles the doubt. */

static bool has_doubts(const Reader *reader) {
  for (size_t i = 0; i < reader->wanted_count; i++)
    if (needs_more_clues(&reader->rules[i].convention, reader->rules[i].clues)) return true;
  return false;
}

static bool ignore_batch(void *self, void *state, const Batch *batch) {
  (void)self, (void)state, (void)batch;
  return true;
}

static bool ignore_chunk(void *self, void *state, const ChunkOrigin *origin) {
  (void)self, (void)state, (void)origin;
  return true;
}

static void ignore_state(void *self, void *state) { (void)self, (void)state; }

static bool scout_conventions(Reader *reader) {
  static const Consumer nobody = {NULL, 0, ignore_batch, ignore_chunk, ignore_state, NULL};
  Reader *scout = (Reader *)reader_open(reader->context, reader->path, reader->options,
                                        reader->protected_paths);
  bool semicolons = splits_at_semicolons(&reader->input->layout.dialect);
  bool started = scout && scout->schema.count == reader->schema.count &&
                 plan_columns(scout, reader->wanted, reader->wanted_count) &&
                 start_pipeline(scout, &nobody);
  while (started && has_doubts(reader) && next_slot(scout)) {
    for (size_t i = 0; i < reader->wanted_count; i++) {
      ColumnRule *rule = &reader->rules[i];
      if (!needs_more_clues(&rule->convention, rule->clues)) continue;
      rule->clues |= scout->records[i].seen;
      rule->convention = choose_convention(reader->options, semicolons, rule->clues);
    }
  }
  source_free((Source *)scout);
  return !failed(reader->context);
}

static bool reader_start(Source *source, const WantedColumn *wanted, size_t wanted_count,
                         const Consumer *consumer) {
  Reader *reader = (Reader *)source;
  if (!plan_columns(reader, wanted, wanted_count)) return false;
  if (has_doubts(reader) && !source->read_once && !scout_conventions(reader)) return false;
  count(reader->context, COUNT_FILES_READ, files_count(&reader->files));
  return start_pipeline(reader, consumer);
}

static bool reader_advance(Source *source) {
  Reader *reader = (Reader *)source;
  Context *context = reader->context;
  const ReaderSlot *slot = next_slot(reader);
  if (!slot) {
    if (!failed(context) && check_conventions(reader))
      context->progress.done = context->progress.total;
    return false;
  }
  count(context, COUNT_BYTES_READ, slot->chunk.size);
  count(context, COUNT_ROWS_READ, slot->parser.rows);
  count(context, COUNT_BAD_ROWS, slot->parser.bad_rows);
  return true;
}

static void reader_stop(Source *source) {
  Reader *reader = (Reader *)source;
  reader->files.stop = true;
  pipeline_free(reader->pipeline);
  input_close(reader->context, reader->input);
  buffer_free(reader->context, &reader->remainder.text);
  reader->pipeline = NULL;
  reader->input = NULL;
}

static void reader_free(Source *source) {
  Reader *reader = (Reader *)source;
  Context *context = reader->context;
  reader_stop(source);
  files_free(&reader->files);
  schema_free(context, &reader->schema);
  arena_free(context, &reader->arena);
  release(context, reader);
}

Source *reader_open(Context *context, const char *path, const FileOptions *options,
                    const char *const *protected_paths) {
  Reader *reader = allocate_zeroed(context, sizeof *reader);
  if (!reader) return NULL;
  reader->context = context;
  reader->options = options;
  reader->protected_paths = protected_paths;
  reader->path = arena_string(context, &reader->arena, path, strlen(path));
  if (!reader->path ||
      !files_find(&reader->files, context, path, options->encoding, protected_paths) ||
      !open_first_input(reader)) {
    reader_free(&reader->source);
    return NULL;
  }
  reader->source = (Source){.columns = reader->schema.columns,
                            .column_count = reader->schema.count,
                            .read_once = files_hold_stream(&reader->files),
                            .start = reader_start,
                            .advance = reader_advance,
                            .stop = reader_stop,
                            .free = reader_free};
  return &reader->source;
}
