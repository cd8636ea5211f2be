/* Each batch is encoded by the thread that read it. Under a host's collation it waits in the ranker
 * instead, and is encoded once the input has ended and its texts have ranks. */
#include "job/intake.h"

#include "base/pipeline.h"

typedef struct {
  Encoder encoder;
  ValueReader values;
  BatchBuilder builder;
  Buffer unranked, stand_ins; /* packed */
} IntakeChunk;

static void free_intake_chunk(void *intake, void *state) {
  Context *context = ((Intake *)intake)->context;
  IntakeChunk *chunk = state;
  value_reader_free(context, &chunk->values);
  encoder_free(context, &chunk->encoder);
  buffer_free(context, &chunk->builder.memory);
  buffer_free(context, &chunk->unranked);
  buffer_free(context, &chunk->stand_ins);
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
  if (intake->ranker) return batch_pack(intake->context, &chunk->unranked, &batch);
  return encode_batch(intake->context, intake->codec, &chunk->encoder, &batch);
}

static bool store_records(void *intake, void *state) {
  return sorter_add(((Intake *)intake)->sorter, &((IntakeChunk *)state)->encoder.records);
}

/* Neither the ranker nor the sorter calls the host here, so any thread may. */
static bool end_intake_chunk(void *self, void *state, const ChunkOrigin *origin) {
  const Intake *intake = self;
  IntakeChunk *chunk = state;
  Buffer *unranked = &chunk->unranked;
  if (intake->doubts && !doubts_end_chunk(intake->doubts, &chunk->values, origin)) return false;
  if (!unranked->size) return store_records(self, state);
  bool added = ranker_add(intake->ranker, unranked);
  unranked->size = 0;
  return added;
}

static void preview_row(void *intake, const Cell *row) {
  codec_preview_row(((Intake *)intake)->codec, row);
}

Consumer intake_consumer(Intake *intake) {
  return (Consumer){.self = intake,
                    .state_size = sizeof(IntakeChunk),
                    .take = take_batch,
                    .end_chunk = end_intake_chunk,
                    .free_state = free_intake_chunk,
                    .preview = intake->codec->part_size ? preview_row : NULL};
}

static bool claim_ranked_chunk(void *intake, void *slot) {
  IntakeChunk *chunk = slot;
  return ranker_next(((Intake *)intake)->ranker, &chunk->unranked, &chunk->stand_ins);
}

static bool encode_ranked_chunk(void *owner, void *slot) {
  const Intake *intake = owner;
  IntakeChunk *chunk = slot;
  const uint8_t *batches = chunk->unranked.bytes, *stand_ins = chunk->stand_ins.bytes;
  while (batches < buffer_end(&chunk->unranked)) {
    Batch batch;
    if (!ranker_unpack(intake->ranker, &chunk->builder, &batches, &stand_ins, &batch)) return false;
    if (!encode_batch(intake->context, intake->codec, &chunk->encoder, &batch)) return false;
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
      .stages = {{.run = encode_ranked_chunk}, {.run = store_records, .in_order = true}}};
  return pipeline_run(intake->context, &spec);
}
