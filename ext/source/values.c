/* Nearly always a batch's values are read and handed straight on. But a file in date order may open
 * with thousands of rows such as 1/2/2024, and only a later 1/13/2024 says what they mean. So from
 * the first cell in doubt, rows wait in a backlog. They go on when a clue settles the doubt, or
 * when the input ends. The result is then the same for any order of the rows, also from a pipe. */
#include "source/values.h"

#include "source/backlog.h"
#include "source/doubts.h"

typedef struct {
  Source source;
  Source *inner;
  DoubtPolicy policy;
  const Consumer *consumer;
  Consumer fresh, replayed; /* this source as the consumer of `inner`, and of the backlog */
  Doubts doubts;
  Backlog backlog;
  _Atomic bool is_holding; /* a chunk waits in the backlog, so all later ones must */
  bool is_replaying, has_ended;
  bool has_handed_on; /* some row before the input ended, so the backlog lacks it */
  size_t reading, reading_count;
  bool keeps_doubts; /* the next scan is of the same rows */
} ValueSource;

typedef struct {
  ValueReader reader;
  Buffer waiting; /* packed batches */
  bool is_begun;  /* the consumer has taken rows of it */
  _Alignas(16) uint8_t state[];
} ValueChunk;

static bool hand_on_batch(const ValueSource *source, ValueChunk *chunk, const Batch *batch) {
  chunk->is_begun = true;
  return source->consumer->take(source->consumer->self, chunk->state, batch);
}

static bool take_fresh_batch(void *self, void *state, const Batch *given) {
  ValueSource *source = self;
  ValueChunk *chunk = state;
  Batch batch = *given;
  if (!read_batch_values(&source->doubts, &chunk->reader, &batch)) return false;
  if (!chunk->reader.is_unsettled && !chunk->waiting.size && !source->is_holding)
    return hand_on_batch(source, chunk, &batch);
  return batch_pack(source->doubts.context, &chunk->waiting, given);
}

/* The doubts that held it are settled, whatever new ones later chunks have brought. */
static bool take_replayed_batch(void *self, void *state, const Batch *given) {
  ValueSource *source = self;
  Batch batch = *given;
  return read_batch_values(&source->doubts, &((ValueChunk *)state)->reader, &batch) &&
         hand_on_batch(source, state, &batch);
}

static bool flush_value_chunk(void *self, void *state) {
  return consumer_flush(((ValueSource *)self)->consumer, ((ValueChunk *)state)->state);
}

static bool hand_on_chunk(void *self, void *state, const ChunkOrigin *origin) {
  ValueSource *source = self;
  ValueChunk *chunk = state;
  source->has_handed_on |= chunk->is_begun && !source->has_ended;
  chunk->is_begun = false;
  return source->consumer->end_chunk(source->consumer->self, chunk->state, origin);
}

/* Most doubts are settled within their own chunk, which then needs no backlog. */
static bool take_waiting_batches(ValueSource *source, ValueChunk *chunk) {
  Context *context = source->doubts.context;
  BatchBuilder builder = {0};
  bool taken = take_packed_batches(context, &source->replayed, chunk, &builder, &chunk->waiting);
  buffer_free(context, &builder.memory);
  chunk->waiting.size = 0;
  return taken;
}

static bool hold_chunk(ValueSource *source, ValueChunk *chunk, const ChunkOrigin *origin) {
  Buffer waiting = chunk->waiting;
  chunk->waiting.size = 0;
  source->is_holding = true;
  source->has_handed_on |= chunk->is_begun;
  return backlog_add(&source->backlog, origin, &waiting, chunk->is_begun ? chunk : NULL);
}

static bool end_fresh_chunk(void *self, void *state, const ChunkOrigin *origin) {
  ValueSource *source = self;
  ValueChunk *chunk = state;
  if (!doubts_end_chunk(&source->doubts, &chunk->reader, origin)) return false;
  if (source->is_holding || (chunk->waiting.size && !doubts_are_settled(&source->doubts)))
    return hold_chunk(source, chunk, origin);
  return take_waiting_batches(source, chunk) && hand_on_chunk(source, chunk, origin);
}

static void free_value_chunk(void *self, void *state) {
  const ValueSource *source = self;
  ValueChunk *chunk = state;
  value_reader_free(source->doubts.context, &chunk->reader);
  buffer_free(source->doubts.context, &chunk->waiting);
  source->consumer->free_state(source->consumer->self, chunk->state);
}

static void preview_fresh_row(void *self, const Cell *row) {
  const Consumer *consumer = ((ValueSource *)self)->consumer;
  consumer->preview(consumer->self, row);
}

static void forget_doubts(ValueSource *source) {
  Doubts *doubts = &source->doubts;
  backlog_free(&source->backlog);
  release(doubts->context, doubts->columns);
  buffer_free(doubts->context, &doubts->sites);
  *doubts = (Doubts){.context = doubts->context, .notation = doubts->notation};
  source->has_handed_on = false;
  source->reading = source->reading_count = 0;
}

static bool begin_doubts(ValueSource *source, const WantedColumn *wanted, size_t wanted_count) {
  Doubts *doubts = &source->doubts;
  forget_doubts(source);
  doubts->columns = allocate_zeroed(doubts->context, wanted_count * sizeof *doubts->columns);
  if (!doubts->columns) return false;
  doubts->column_count = wanted_count;
  doubts->is_read_once = source->source.read_once;
  for (size_t i = 0; i < wanted_count && source->inner->column_count; i++) {
    ColumnDoubts *column = &doubts->columns[i];
    const ColumnSpec *spec = &source->inner->columns[wanted[i].source];
    column->name = spec->name;
    column->needs_values = wanted[i].needs_values;
    column->in_expression = wanted[i].in_expression;
    column->by_value = wanted[i].by_value || wanted[i].needs_values;
    if (source->inner->is_untyped) column->affinity = affinity_of(spec->declared_type);
  }
  return true;
}

static bool start_value_source(Source *base, const WantedColumn *wanted, size_t wanted_count,
                               const Consumer *consumer) {
  ValueSource *source = (ValueSource *)base;
  bool is_again = source->keeps_doubts;
  source->keeps_doubts = false;
  if (!is_again && !begin_doubts(source, wanted, wanted_count)) return false;
  source->consumer = consumer;
  source->fresh = (Consumer){.self = source,
                             .state_size = sizeof(ValueChunk) + consumer->state_size,
                             .take = take_fresh_batch,
                             .flush = flush_value_chunk,
                             .end_chunk = end_fresh_chunk,
                             .free_state = free_value_chunk,
                             .preview = consumer->preview ? preview_fresh_row : NULL};
  source->replayed = source->fresh;
  source->replayed.take = take_replayed_batch;
  source->replayed.end_chunk = hand_on_chunk;
  source->is_holding = false;
  source->is_replaying =
      is_again && !source->has_handed_on && (base->read_once || !consumer->preview);
  source->has_ended = source->is_replaying;
  if (source->is_replaying) return true;
  if (is_again && base->read_once) return value_source_refuse(base);
  return source->inner->start(source->inner, wanted, wanted_count, &source->fresh);
}

static bool end_of_input(ValueSource *source) {
  source->has_ended = true;
  source->reading_count = doubts_choose(&source->doubts, source->reading, &(bool){0});
  bool can_go_on = source->reading_count == 1 ||
                   (source->reading_count > 1 && source->policy == DOUBT_IS_COMPARED);
  return can_go_on || doubts_refuse(&source->doubts);
}

static bool advance_value_source(Source *base) {
  ValueSource *source = (ValueSource *)base;
  Context *context = source->doubts.context;
  if (source->is_replaying) {
    if (backlog_replay(&source->backlog)) return true;
    source->is_replaying = false;
    if (source->reading_count <= 1 && !value_source_clashing_units(base))
      backlog_free(&source->backlog);
  }
  if (source->has_ended || failed(context)) return false;
  bool has_more = source->inner->advance(source->inner);
  if (failed(context) || (!has_more && !end_of_input(source))) return false;
  source->is_replaying = source->is_holding && doubts_are_settled(&source->doubts);
  if (source->is_replaying) source->is_holding = false;
  return has_more || source->is_replaying;
}

/* The backlog outlasts the consumer only if it has all the rows, and so none of its states. */
static void stop_value_source(Source *base) {
  ValueSource *source = (ValueSource *)base;
  source->inner->stop(source->inner);
  if (source->has_handed_on || source->is_replaying) backlog_free(&source->backlog);
}

static void free_value_source(Source *base) {
  ValueSource *source = (ValueSource *)base;
  stop_value_source(base);
  forget_doubts(source);
  source_free(source->inner);
  release(source->doubts.context, source);
}

Source *value_source(Context *context, Source *inner, Notation notation, DoubtPolicy policy) {
  ValueSource *source = inner ? allocate_zeroed(context, sizeof *source) : NULL;
  if (!source) {
    source_free(inner);
    return NULL;
  }
  source->source = *inner;
  source->source.start = start_value_source;
  source->source.advance = advance_value_source;
  source->source.stop = stop_value_source;
  source->source.free = free_value_source;
  source->inner = inner;
  source->policy = policy;
  notation.delimiter = inner->delimiter;
  source->doubts = (Doubts){.context = context, .notation = notation};
  source->backlog = (Backlog){.context = context, .consumer = &source->replayed};
  return &source->source;
}

bool value_source_is_settled(const Source *base) {
  Doubts before_choosing = ((const ValueSource *)base)->doubts;
  before_choosing.has_chosen = false;
  return doubts_are_settled(&before_choosing) && !value_source_clashing_units(base);
}

Clues value_source_clashing_units(const Source *source) {
  return doubts_clashing_units(&((const ValueSource *)source)->doubts);
}

bool value_source_refuse_units(Source *source, Clues clashing) {
  return doubts_refuse_units(&((ValueSource *)source)->doubts, clashing);
}

bool value_source_is_in_doubt(const Source *source) {
  return ((const ValueSource *)source)->reading_count > 1;
}

bool value_source_has_misread(const Source *base) {
  const ValueSource *source = (const ValueSource *)base;
  return source->has_handed_on && doubts_have_contradiction(&source->doubts);
}

void value_source_repeat(Source *source) { ((ValueSource *)source)->keeps_doubts = true; }

bool value_source_next_reading(Source *base) {
  ValueSource *source = (ValueSource *)base;
  if (source->reading + 1 >= source->reading_count) return false;
  doubts_choose(&source->doubts, ++source->reading, &(bool){0});
  value_source_repeat(base);
  return true;
}

bool value_source_refuse(Source *source) { return doubts_refuse(&((ValueSource *)source)->doubts); }
