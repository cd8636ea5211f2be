/* Runs a job's files through the pipeline. A thread claims a block, fetches it, waits its turn to
 * cut it at a row's end, and parses it while it is still in cache. The caller then takes chunks in
 * order, which is when lines are numbered and faults are reported. */
#include "source/reader.h"

#include "base/names.h"
#include "base/pipeline.h"
#include "base/sizes.h"
#include "source/choose_format.h"
#include "source/io/utf8.h"
#include "value/affinity.h"

#include <inttypes.h>

/* While the caller takes its turn at inflating, the others may parse so many chunks for it. */
enum { CHUNKS_DURING_INFLATING = 12 };

typedef struct {
  Source source;
  Context *context;
  const FileOptions *options;
  FileList files;
  FileFormat *format; /* NULL until a file has a line */
  Input *input;       /* whose blocks are being claimed; its last chunk takes it over */
  Remainder remainder;
  SpareTexts spare_texts;
  const WantedColumn *wanted;
  size_t wanted_count; /* of the file's own columns */
  bool wants_filename;
  uint64_t row_count, bad_row_count;
  const Consumer *consumer;
  Pipeline *pipeline;
  Arena arena;
} Reader;

typedef struct {
  Chunk chunk;
  Input *input;
  bool owns_input;
  Parser parser;
  Cell *filenames; /* a batch of them, if they are wanted */
  Arena arena;     /* what the parser points to */
} ReaderSlot;

static bool report_fault(Reader *reader, const Input *input, const Fault *fault) {
  const char *name = input_name(input);
  if (!input->line) return fail(reader->context, "%s: %s", name, fault->cause);
  return fail(reader->context, "%s line %" PRIu64 ": %s", name, input->line, fault->cause);
}

/* ---- Opening files */

/* False after the last file, or on failure. */
static bool open_next_input(Reader *reader) {
  Input *input = reader->input = input_open_next(&reader->files, reader->options);
  if (!input) return false;
  if (!is_empty_sample(input_sample(input))) {
    if (!reader->format) reader->format = choose_format(reader->context, input);
    if (!reader->format || !reader->format->examine(reader->format, input)) return false;
  }
  if (!input->layout) input_end_without_rows(input);
  return true;
}

/* Files with no rows say nothing of the columns. Leaves `input` NULL if all are so. */
static bool open_first_input(Reader *reader) {
  while (open_next_input(reader)) {
    Input *input = reader->input;
    if (has_fault(&input->fault)) return report_fault(reader, input, &input->fault);
    if (input->layout) return true;
    input_close(input);
  }
  return !failed(reader->context);
}

static bool begin_input(Reader *reader) {
  if (!reader->input->layout) return true;
  return reader->format->begin(reader->format, reader->input, reader->wanted, reader->wanted_count);
}

/* ---- The stages */

static void drop_slot_input(ReaderSlot *slot) {
  if (slot->owns_input) input_close(slot->input);
  slot->owns_input = false;
}

static bool claim_block(void *owner, void *unit) {
  Reader *reader = owner;
  ReaderSlot *slot = unit;
  if (reader->files.stop) return false;
  if (!reader->input) {
    if (!open_next_input(reader)) return false;
    if (!begin_input(reader)) return false;
  }
  slot->input = reader->input;
  spare_texts_take(&reader->spare_texts, &slot->chunk.memory);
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
  const FileFormat *format = reader->format;
  Chunk *chunk = &slot->chunk;
  if (!chunk_join(reader->context, chunk, &reader->remainder)) return false;
  if (chunk->size && format->inspect && !format->inspect(slot->input, chunk)) return false;
  return chunk_cut(reader->context, chunk, slot->input, format->whole_rows_size,
                   &reader->remainder);
}

static bool equip_slot(Reader *reader, ReaderSlot *slot) {
  Context *context = reader->context;
  Parser *parser = &slot->parser;
  size_t columns = reader->wanted_count;
  size_t capacity = batch_capacity(columns + reader->wants_filename);
  parser->context = context;
  parser->consumer = reader->consumer;
  parser->state = arena_zeroed(context, &slot->arena, reader->consumer->state_size);
  parser->row_lines = arena_zeroed(context, &slot->arena, capacity * sizeof(uint32_t) + SLACK);
  batch_reserve(context, &parser->builder, columns, capacity);
  if (reader->wants_filename) {
    parser->with_filename = arena_zeroed(context, &slot->arena, (columns + 1) * sizeof(Column));
    slot->filenames = arena_zeroed(context, &slot->arena, capacity * sizeof(Cell));
  }
  return !failed(context);
}

static void fill_filenames(ReaderSlot *slot) {
  const BatchBuilder *builder = &slot->parser.builder;
  Cell name = text_cell(slot->input->path->path, strlen(slot->input->path->path));
  for (size_t row = 0; row < builder->capacity; row++) slot->filenames[row] = name;
  slot->parser.with_filename[builder->column_count].cells = slot->filenames;
}

/* The rows before a byte that is not UTF-8 are parsed too, as they may have an earlier fault. */
static bool parse_text(const FileFormat *format, Parser *parser, const Chunk *chunk) {
  uint8_t *text = chunk->text;
  size_t size = chunk->size;
  Fault misencoded;
  misencoded.cause[0] = '\0';
  parser->contents = chunk->contents;
  size_t sound = chunk->contents & MAY_HOLD_NON_ASCII ? check_utf8(text, size, &misencoded) : size;
  if (sound < size) {
    Chunk start = {.text = text, .size = sound + 1, .contents = chunk->contents};
    text[sound] = '?';
    size = format->whole_rows_size(parser->input, &start);
  }
  if (!format->parse(format, parser, text, size)) return false;
  if (has_fault(&misencoded) && !has_fault(&parser->fault)) {
    parser->line_count += count_lines(text + size, text + sound);
    parser->fault = misencoded;
  }
  return consumer_flush(parser->consumer, parser->state);
}

static bool parse_chunk(void *owner, void *unit) {
  Reader *reader = owner;
  ReaderSlot *slot = unit;
  Parser *parser = &slot->parser;
  if (!parser->consumer && !equip_slot(reader, slot)) return false;
  parser->input = slot->input;
  if (slot->filenames) fill_filenames(slot);
  parser->line_count = parser->delivered = parser->bad_rows = 0;
  if (slot->chunk.size && !parse_text(reader->format, parser, &slot->chunk)) return false;
  spare_texts_add(&reader->spare_texts, &slot->chunk);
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
  drop_slot_input(slot);
  buffer_free(reader->context, &slot->parser.builder.memory);
  buffer_free(reader->context, &slot->chunk.memory);
  buffer_free(reader->context, &slot->parser.scratch);
  arena_free(reader->context, &slot->arena);
}

/* ---- The caller's side */

bool path_is_stream(Context *context, const char *path) {
  FileList files = {0};
  bool stream = files_find(&files, context, path, NULL, NULL) && files_hold_stream(&files);
  files_free(&files);
  return stream;
}

/* A column of any type is shown as an INTEGER, so that 1 and 1.0 in it are taken for the same. */
static bool preview_columns(const Reader *reader) {
  size_t width = reader->wanted_count + reader->wants_filename;
  Cell *row = allocate_zeroed(reader->context, width * sizeof *row);
  for (size_t i = 0; row && i < reader->wanted_count; i++) {
    const char *type = reader->source.columns[reader->wanted[i].source].declared_type;
    if (type && affinity_of(type) == AFFINITY_NONE) row[i].type = CELL_INTEGER;
  }
  if (row) reader->consumer->preview(reader->consumer->self, row);
  release(reader->context, row);
  return row != NULL;
}

static bool reader_start(Source *source, const WantedColumn *wanted, size_t wanted_count,
                         const Consumer *consumer) {
  Reader *reader = (Reader *)source;
  if (!reader->files.taken && !open_first_input(reader)) return false;
  reader->wanted = wanted;
  reader->wants_filename =
      reader->input && wanted_count && source->columns[wanted[wanted_count - 1].source].is_hidden;
  reader->wanted_count = reader->input ? wanted_count - reader->wants_filename : 0;
  reader->row_count = reader->bad_row_count = 0;
  reader->consumer = consumer;
  if (reader->input && !begin_input(reader)) return false;
  if (reader->input && consumer->preview && !preview_columns(reader)) return false;
  count(reader->context, COUNT_FILES_READ, files_count(&reader->files));
  progress_begin(&reader->context->progress, "read", files_total_size(&reader->files));
  PipelineSpec spec = {.owner = reader,
                       .slot_size = sizeof(ReaderSlot),
                       .free_slot = free_reader_slot,
                       .claim = claim_block,
                       .stages = {{fetch_block, false}, {cut_block, true}, {parse_chunk, false}},
                       .is_long = files_total_size(&reader->files) >= MB};
  if (reader->input && stream_is_parallel(reader->input->stream))
    spec.slot_count = 2 * reader->context->options.threads + CHUNKS_DURING_INFLATING;
  reader->pipeline = pipeline_new(reader->context, &spec);
  return reader->pipeline != NULL;
}

static bool reader_advance(Source *source) {
  Reader *reader = (Reader *)source;
  Context *context = reader->context;
  ReaderSlot *slot = pipeline_next(reader->pipeline);
  if (!slot) {
    if (reader->bad_row_count && !reader->row_count)
      fail(context, "bad_rows=skip left no row, as all %" PRIu64 " are bad; drop it to see why",
           reader->bad_row_count);
    if (failed(context)) return false;
    context->progress.done = context->progress.total;
    if (reader->format && reader->format->finish) reader->format->finish(reader->format);
    return false;
  }
  Parser *parser = &slot->parser;
  ChunkOrigin origin = {input_name(slot->input), slot->input->line};
  slot->input->line += parser->line_count;
  const Fault *fault = has_fault(&parser->fault) ? &parser->fault : &slot->chunk.fault;
  if (has_fault(fault)) return report_fault(reader, slot->input, fault);
  drop_slot_input(slot);
  reader->row_count += parser->delivered;
  reader->bad_row_count += parser->bad_rows;
  count(context, COUNT_BYTES_READ, slot->chunk.size);
  count(context, COUNT_ROWS_READ, parser->delivered);
  count(context, COUNT_BAD_ROWS, parser->bad_rows);
  return reader->consumer->end_chunk(reader->consumer->self, parser->state, &origin);
}

static void reader_stop(Source *source) {
  Reader *reader = (Reader *)source;
  reader->files.stop = true;
  pipeline_free(reader->pipeline);
  for (Buffer text; spare_texts_take(&reader->spare_texts, &text);)
    buffer_free(reader->context, &text);
  input_close(reader->input);
  files_rewind(&reader->files);
  buffer_free(reader->context, &reader->remainder.text);
  reader->remainder = (Remainder){0};
  reader->pipeline = NULL;
  reader->input = NULL;
}

static void reader_free(Source *source) {
  Reader *reader = (Reader *)source;
  Context *context = reader->context;
  reader_stop(source);
  files_free(&reader->files);
  if (reader->format) reader->format->free(reader->format);
  arena_free(context, &reader->arena);
  release(context, reader);
}

bool reader_pin_guesses(const Source *source, Buffer *options) {
  const Reader *reader = (const Reader *)source;
  const FileFormat *format = reader->format;
  if (!format) return true;
  if (format->name && !reader->options->input)
    append_option(reader->context, options, "input", format->name);
  if (reader->input && format->describe) format->describe(reader->input, options);
  return !failed(reader->context);
}

/* The statistics are the job's, so they do not count this first reading. */
static bool survey_files(Reader *reader) {
  static const Counter counters[] = {COUNT_FILES_READ, COUNT_BYTES_READ, COUNT_ROWS_READ,
                                     COUNT_BAD_ROWS};
  FileFormat *format = reader->format;
  if (!reader->input || !format->survey || reader->source.read_once) return true;
  if (!format->survey(format, &reader->source)) return false;
  for (size_t i = 0; i < COUNT_OF(counters); i++) reader->context->counters[counters[i]] = 0;
  reader->source.columns = format->columns;
  reader->source.column_count = format->column_count;
  return true;
}

static bool add_filename_column(Reader *reader) {
  Source *source = &reader->source;
  size_t own_count = source->column_count;
  if (!own_count || !(reader->options->is_plain_read || reader->options->names_filename))
    return true;
  for (size_t i = 0; i < own_count; i++)
    if (same_name(source->columns[i].name, FILENAME_COLUMN)) return true;
  ColumnSpec *columns =
      arena_zeroed(reader->context, &reader->arena, (own_count + 1) * sizeof *columns);
  if (!columns) return false;
  memcpy(columns, source->columns, own_count * sizeof *columns);
  columns[own_count] = (ColumnSpec){.name = FILENAME_COLUMN, .is_padding = true, .is_hidden = true};
  source->columns = columns;
  source->column_count++;
  return true;
}

Source *reader_open(Context *context, const char *path, const FileOptions *options,
                    const char *const *protected_paths) {
  Reader *reader = allocate_zeroed(context, sizeof *reader);
  if (!reader) return NULL;
  reader->context = context;
  reader->options = options;
  if (files_find(&reader->files, context, path, options->encoding, protected_paths))
    open_first_input(reader);
  if (failed(context)) {
    reader_free(&reader->source);
    return NULL;
  }
  const FileFormat *format = reader->input ? reader->format : NULL;
  reader->source = (Source){.columns = format ? format->columns : options->columns,
                            .column_count = format ? format->column_count : options->column_count,
                            .delimiter = format ? format->delimiter : 0,
                            .is_untyped = true,
                            .read_once = files_hold_stream(&reader->files),
                            .start = reader_start,
                            .advance = reader_advance,
                            .stop = reader_stop,
                            .free = reader_free};
  if (survey_files(reader) && add_filename_column(reader)) return &reader->source;
  reader_free(&reader->source);
  return NULL;
}
