/* A file's chunks are encoded by the reader's threads. Rows from SQL are only copied on the
 * caller's thread, which SQLite keeps busy, and are encoded and stored by the others. Under a
 * host's collation, either kind waits in the ranker first. */
#include "job/intake.h"

typedef struct IntakeChunk {
  Buffer rows, ranks; /* packed */
  size_t row_count;
  Encoder encoder;
} IntakeChunk;

static void free_intake_chunk(void *intake, void *slot) {
  Context *context = ((Intake *)intake)->context;
  IntakeChunk *chunk = slot;
  buffer_free(context, &chunk->rows);
  buffer_free(context, &chunk->ranks);
  encoder_free(context, &chunk->encoder);
}

/* Empties the chunk. Neither the ranker nor the sorter calls the host here, so any thread may. */
static bool hand_on(void *owner, void *slot) {
  const Intake *intake = owner;
  IntakeChunk *chunk = slot;
  bool handed = chunk->row_count ? ranker_add(intake->ranker, &chunk->rows, chunk->row_count)
                                 : sorter_add(intake->sorter, &chunk->encoder.records);
  chunk->rows.size = chunk->row_count = 0;
  return handed;
}

static bool encode_chunk(void *owner, void *slot) {
  const Intake *intake = owner;
  IntakeChunk *chunk = slot;
  size_t row_count = chunk->row_count;
  chunk->row_count = 0;
  return encode_packed(intake->context, intake->codec, &chunk->encoder, &chunk->rows,
                       intake->ranker ? &chunk->ranks : NULL, row_count);
}

static bool claim_ranked_chunk(void *intake, void *slot) {
  IntakeChunk *chunk = slot;
  return ranker_next(((Intake *)intake)->ranker, &chunk->rows, &chunk->ranks, &chunk->row_count);
}

static bool start_intake(Intake *intake, bool (*claim)(void *, void *), bool encodes) {
  PipelineSpec spec = {.owner = intake,
                       .slot_size = sizeof(IntakeChunk),
                       .free_slot = free_intake_chunk,
                       .claim = claim};
  if (encodes) spec.stages[0] = (Stage){.run = encode_chunk};
  spec.stages[encodes] = (Stage){.run = hand_on, .in_order = true};
  intake->chunk_size = chunk_size(intake->context);
  return (intake->pipeline = pipeline_new(intake->context, &spec)) != NULL;
}

static bool begin_chunk(Intake *intake) {
  if (!intake->pipeline && !start_intake(intake, NULL, !intake->ranker)) return false;
  while (!(intake->filling = pipeline_vacant(intake->pipeline)))
    if (!pipeline_next(intake->pipeline)) return false;
  return true;
}

static void submit_chunk(Intake *intake) {
  if (intake->filling) pipeline_submit(intake->pipeline);
  intake->filling = NULL;
  count(intake->context, COUNT_ROWS_READ, intake->rows_read);
  intake->rows_read = 0;
}

static bool passes_filter(const Intake *intake, const Cell *row) {
  const KeyFilter *filter = intake->filter;
  return !filter || filter->keep(filter->self, &row[intake->codec->shape->keys[0].column]);
}

bool intake_add_row(Intake *intake, const Cell *cells) {
  intake->rows_read++;
  if (intake->codec->part_size) codec_preview_row(intake->codec, cells);
  if (!passes_filter(intake, cells)) return true;
  if (UNLIKELY(!intake->filling) && !begin_chunk(intake)) return false;
  IntakeChunk *chunk = intake->filling;
  if (!pack_cells(intake->context, &chunk->rows, cells, intake->codec->packed_width)) return false;
  if (chunk->rows.size + ++chunk->row_count >= intake->chunk_size) submit_chunk(intake);
  return true;
}

static bool take_rows(const Intake *intake, IntakeChunk *chunk, const Batch *batch) {
  if (!intake->ranker) return encode_batch(intake->context, intake->codec, &chunk->encoder, batch);
  chunk->row_count += batch->row_count;
  return pack_batch(intake->context, intake->codec, &chunk->rows, batch);
}

static bool take_batch(void *self, void *state, const Batch *batch) {
  const Intake *intake = self;
  if (!intake->filter) return take_rows(intake, state, batch);
  Batch one = *batch;
  one.row_count = 1;
  for (size_t i = 0; i < batch->row_count; i++, one.cells += intake->codec->shape->width)
    if (passes_filter(intake, one.cells) && !take_rows(intake, state, &one)) return false;
  return true;
}

bool intake_add_file(Intake *intake, Reader *reader, const WantedColumn *wanted) {
  BatchSink sink = {intake, sizeof(IntakeChunk), take_batch, free_intake_chunk};
  if (!reader_start(reader, wanted, intake->codec->shape->width, &sink)) return false;
  for (IntakeChunk *chunk; (chunk = reader_next(reader));)
    if (!hand_on(intake, chunk)) return false;
  return !failed(intake->context);
}

static bool drain_intake(Intake *intake) {
  if (intake->pipeline) pipeline_drain(intake->pipeline);
  intake_stop(intake);
  return !failed(intake->context);
}

bool intake_finish(Intake *intake) {
  submit_chunk(intake);
  if (!drain_intake(intake)) return false;
  return !intake->ranker ||
         (ranker_rank(intake->ranker) && start_intake(intake, claim_ranked_chunk, true) &&
          drain_intake(intake));
}

void intake_stop(Intake *intake) {
  pipeline_free(intake->pipeline);
  intake->pipeline = NULL;
  intake->filling = NULL;
}
