/* Each batch is encoded by the thread that read it. Under a host's collation it waits in the ranker
 * instead, and is encoded once the input has ended and its texts have ranks. */
#include "job/intake.h"

#include "base/pipeline.h"

typedef struct {
  BlockWriter writer;
  ValueReader values;
  BatchBuilder builder;
  RankerChunk unranked;
} IntakeChunk;

static void free_intake_chunk(void *intake, void *state) {
  Context *context = ((Intake *)intake)->context;
  IntakeChunk *chunk = state;
  value_reader_free(context, &chunk->values);
  block_writer_free(context, &chunk->writer);
  buffer_free(context, &chunk->builder.memory);
  ranker_chunk_free(context, &chunk->unranked);
}

static void select_by_key(const Intake *intake, Batch *batch, uint16_t *selection) {
  const KeyFilter *filter = intake->filter;
  const Cell *keys = batch->columns[intake->codec->shape->keys[0].column].cells;
  size_t total = batch->selection ? batch->selected_count : batch->row_count, kept = 0;
  for (size_t i = 0; i < total; i++) {
    uint16_t row = batch->selection ? batch->selection[i] : (uint16_t)i;
    if (filter->keep(filter->self, &keys[row])) selection[kept++] = row;
  }
  batch->selection = selection;
  batch->selected_count = kept;
}

static bool take_batch(void *self, void *state, const Batch *given) {
  const Intake *intake = self;
  IntakeChunk *chunk = state;
  uint16_t selection[BATCH_CELLS];
  Batch batch = *given;
  if (intake->doubts && !read_batch_values(intake->doubts, &chunk->values, &batch)) return false;
  if (intake->filter) select_by_key(intake, &batch, selection);
  if (!batch_gather(intake->context, &chunk->builder, &batch)) return false;
  if (!batch.row_count) return true;
  if (intake->ranker) return ranker_take(intake->ranker, &chunk->unranked, &batch);
  return sorter_encode(intake->sorter, &chunk->writer, intake->codec, &batch);
}

static bool flush_intake_chunk(void *intake, void *state) {
  return sorter_flush(((Intake *)intake)->sorter, &((IntakeChunk *)state)->writer);
}

static bool commit_chunk(void *intake, void *state) {
  return sorter_commit(((Intake *)intake)->sorter, &((IntakeChunk *)state)->writer);
}

/* Neither the ranker nor the sorter calls the host here, so any thread may. */
static bool end_intake_chunk(void *self, void *state, const ChunkOrigin *origin) {
  const Intake *intake = self;
  IntakeChunk *chunk = state;
  if (intake->doubts && !doubts_end_chunk(intake->doubts, &chunk->values, origin)) return false;
  if (!chunk->unranked.batches.size) return commit_chunk(self, state);
  return ranker_add(intake->ranker, &chunk->unranked);
}

static void preview_row(void *intake, const Cell *row) {
  codec_preview_row(((Intake *)intake)->codec, row);
}

Consumer intake_consumer(Intake *intake) {
  return (Consumer){.self = intake,
                    .state_size = sizeof(IntakeChunk),
                    .take = take_batch,
                    .flush = flush_intake_chunk,
                    .end_chunk = end_intake_chunk,
                    .free_state = free_intake_chunk,
                    .preview = intake->codec->part_size ? preview_row : NULL};
}

static bool claim_ranked_chunk(void *intake, void *slot) {
  IntakeChunk *chunk = slot;
  return ranker_next(((Intake *)intake)->ranker, &chunk->unranked);
}

static bool encode_ranked_chunk(void *owner, void *slot) {
  const Intake *intake = owner;
  IntakeChunk *chunk = slot;
  const uint8_t *batches = chunk->unranked.batches.bytes,
                *stand_ins = chunk->unranked.stand_ins.bytes;
  while (batches < buffer_end(&chunk->unranked.batches)) {
    Batch batch;
    if (!ranker_unpack(intake->ranker, &chunk->builder, &batches, &stand_ins, &batch)) return false;
    if (!sorter_encode(intake->sorter, &chunk->writer, intake->codec, &batch)) return false;
  }
  return true;
}

bool intake_finish(Intake *intake) {
  if (!intake->ranker) return true;
  if (!ranker_rank(intake->ranker)) return false;
  PipelineSpec spec = {
      .owner = intake,
      .slot_size = sizeof(IntakeChunk),
      .free_slot = free_intake_chunk,
      .claim = claim_ranked_chunk,
      .stages = {{.run = encode_ranked_chunk}, {.run = commit_chunk, .in_order = true}}};
  return pipeline_run(intake->context, &spec);
}
