/* Asks the inner source for the columns that are passed on and those that the expressions read.
 * Each batch is filtered and computed by the thread that read it, and no cell is moved. */
#include "expr/map.h"

#include "expr/evaluate.h"

typedef struct {
  Source source;
  Context *context;
  Source *inner;
  const Mapping *mapping;
  size_t inner_width; /* the inner source's columns */

  /* From start to stop. */
  const WantedColumn *wanted;
  size_t wanted_count;
  const Consumer *consumer;
  Consumer own_consumer;
  WantedColumn *inputs; /* of the inner source */
  size_t input_count;
  Cell *preview_row;
} MapSource;

typedef struct {
  Evaluator evaluator;
  Column *columns; /* each of the inner source's in its place, and then those handed on */
  BatchBuilder gathered;
  _Alignas(16) uint8_t state[]; /* the consumer's */
} MapChunk;

/* NULL if the column is one of the inner source's. */
static const Expr *computed_column(const MapSource *map, uint32_t column) {
  return column < map->inner_width ? NULL : map->mapping->computed[column - map->inner_width];
}

static bool map_rows(const MapSource *map, MapChunk *chunk, Batch *batch) {
  Context *context = map->context;
  const Expr *filter = map->mapping->filter;
  evaluator_begin(context, &chunk->evaluator, batch->row_count);
  if (filter && !evaluate_filter(context, &chunk->evaluator, filter, batch)) return false;
  if (batch->selection && !batch->selected_count) return true;

  Column *outputs = chunk->columns + map->inner_width;
  for (size_t i = 0; i < map->wanted_count; i++) {
    uint32_t column = map->wanted[i].source;
    const Expr *expr = computed_column(map, column);
    if (!expr)
      outputs[i] = batch->columns[column];
    else if (!evaluate_column(context, &chunk->evaluator, expr, batch, &outputs[i]))
      return false;
  }
  batch->columns = outputs;
  batch->column_count = map->wanted_count;
  return map->consumer->take(map->consumer->self, chunk->state, batch);
}

static Column column_from_row(Column column, size_t first) {
  column.cells += first;
  if (column.values) column.values += first;
  return column;
}

/* A batch that would grow much wider goes on in slices, so that its memory stays small. */
static bool map_batch(void *self, void *state, const Batch *given) {
  const MapSource *map = self;
  MapChunk *chunk = state;
  size_t column_count = map->inner_width + map->wanted_count;
  if (!chunk->columns) chunk->columns = allocate(map->context, column_count * sizeof(Column));
  Batch whole = *given;
  if (!chunk->columns || !batch_gather(map->context, &chunk->gathered, &whole)) return false;

  size_t slice_size = 4 * batch_capacity(map->wanted_count);
  for (size_t first = 0; first < whole.row_count; first += slice_size) {
    for (size_t i = 0; i < map->input_count; i++)
      chunk->columns[map->inputs[i].source] = column_from_row(whole.columns[i], first);
    Batch slice = {.columns = chunk->columns,
                   .column_count = map->inner_width,
                   .row_count = lesser(whole.row_count - first, slice_size),
                   .lines = whole.lines ? whole.lines + first : NULL};
    /* A large expression can make one chunk last for seconds. */
    if (!keep_going(map->context) || !map_rows(map, chunk, &slice)) return false;
  }
  return true;
}

static bool flush_map_chunk(void *self, void *state) {
  return consumer_flush(((MapSource *)self)->consumer, ((MapChunk *)state)->state);
}

static bool end_map_chunk(void *self, void *state, const ChunkOrigin *origin) {
  const Consumer *consumer = ((MapSource *)self)->consumer;
  return consumer->end_chunk(consumer->self, ((MapChunk *)state)->state, origin);
}

static void free_map_chunk(void *self, void *state) {
  const MapSource *map = self;
  MapChunk *chunk = state;
  evaluator_free(map->context, &chunk->evaluator);
  release(map->context, chunk->columns);
  buffer_free(map->context, &chunk->gathered.memory);
  map->consumer->free_state(map->consumer->self, chunk->state);
}

/* The consumer sees the row before the filter does. Its computed cells are left as they are. */
static void preview_mapped_row(void *self, const Cell *row) {
  const MapSource *map = self;
  size_t output = 0;
  for (size_t i = 0; i < map->input_count && output < map->wanted_count; i++)
    if (map->inputs[i].source == map->wanted[output].source) map->preview_row[output++] = row[i];
  map->consumer->preview(map->consumer->self, map->preview_row);
}

/* A computed column is shown as an INTEGER, so that 1 and 1.0 in it are taken for the same. */
static bool begin_previews(MapSource *map) {
  map->preview_row = allocate_zeroed(map->context, map->wanted_count * sizeof(Cell));
  if (!map->preview_row) return false;
  for (size_t i = 0; i < map->wanted_count; i++)
    if (computed_column(map, map->wanted[i].source)) map->preview_row[i].type = CELL_INTEGER;
  map->consumer->preview(map->consumer->self, map->preview_row);
  map->own_consumer.preview = preview_mapped_row;
  return true;
}

/* While `inputs` has a place for every column, one that is not wanted has this as its source. */
#define NOT_AN_INPUT UINT32_MAX

static void want_inputs_of(WantedColumn *inputs, const Expr *expr) {
  for (size_t i = 0; i < expr->operand_count; i++) want_inputs_of(inputs, expr->operands[i]);
  if (expr->kind != EXPR_COLUMN) return;
  WantedColumn *input = &inputs[expr->column];
  input->source = expr->column;
  if (expr->needs & NEED_VALUES)
    input->by_value = input->needs_values = input->in_expression = true;
}

static bool choose_inputs(MapSource *map) {
  WantedColumn *inputs = map->inputs = allocate(map->context, map->inner_width * sizeof *inputs);
  if (!inputs) return false;
  for (size_t i = 0; i < map->inner_width; i++) inputs[i] = (WantedColumn){.source = NOT_AN_INPUT};
  /* The wanted columns rise, so those that are passed on come before any that is computed. */
  for (size_t i = 0; i < map->wanted_count; i++) {
    const Expr *computed = computed_column(map, map->wanted[i].source);
    if (computed)
      want_inputs_of(inputs, computed);
    else
      inputs[map->wanted[i].source] = map->wanted[i];
  }
  if (map->mapping->filter) want_inputs_of(inputs, map->mapping->filter);

  map->input_count = 0;
  for (size_t i = 0; i < map->inner_width; i++)
    if (inputs[i].source != NOT_AN_INPUT) inputs[map->input_count++] = inputs[i];
  return true;
}

static bool start_map(Source *source, const WantedColumn *wanted, size_t wanted_count,
                      const Consumer *consumer) {
  MapSource *map = (MapSource *)source;
  map->wanted = wanted;
  map->wanted_count = wanted_count;
  map->consumer = consumer;
  map->own_consumer = (Consumer){.self = map,
                                 .state_size = sizeof(MapChunk) + consumer->state_size,
                                 .take = map_batch,
                                 .flush = flush_map_chunk,
                                 .end_chunk = end_map_chunk,
                                 .free_state = free_map_chunk};
  if (!choose_inputs(map) || (consumer->preview && !begin_previews(map))) return false;
  return map->inner->start(map->inner, map->inputs, map->input_count, &map->own_consumer);
}

static bool advance_map(Source *source) {
  Source *inner = ((MapSource *)source)->inner;
  return inner->advance(inner);
}

static void stop_map(Source *source) {
  MapSource *map = (MapSource *)source;
  map->inner->stop(map->inner);
  release(map->context, map->inputs);
  release(map->context, map->preview_row);
  map->inputs = NULL;
  map->preview_row = NULL;
}

static void free_map(Source *source) {
  MapSource *map = (MapSource *)source;
  stop_map(source);
  source_free(map->inner);
  release(map->context, map);
}

Source *map_source(Context *context, Source *inner, const Mapping *mapping) {
  if (!inner || (!mapping->filter && !mapping->computed_count)) return inner;
  MapSource *map = allocate(context, sizeof *map);
  if (!map) {
    source_free(inner);
    return NULL;
  }
  *map = (MapSource){.source = {.columns = mapping->columns,
                                .column_count = mapping->column_count,
                                .read_once = inner->read_once,
                                .start = start_map,
                                .advance = advance_map,
                                .stop = stop_map,
                                .free = free_map},
                     .context = context,
                     .inner = inner,
                     .mapping = mapping,
                     .inner_width = mapping->column_count - mapping->computed_count};
  return &map->source;
}
