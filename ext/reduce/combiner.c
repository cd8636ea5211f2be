/* A table fills until it has its share of the budget, or shows that hardly any key comes twice. It
 * then drains, a little with each batch, while that batch's rows pass by singly. If it had not at
 * least halved its rows, it rests for many times as many before it tries again.
 *
 * A group shows the key of its first row, and some keys have several spellings, such as 1 and 1.0.
 * Tables drain in no fixed order. So such a row also goes on at once, with an empty state, until
 * its key is known to have reached the sorter that way. */
#include "reduce/combiner.h"

#include "base/pipeline.h"
#include "base/sizes.h"
#include "os/os.h"
#include "reduce/key_table.h"
#include "reduce/refusal.h"
#include "value/packed.h"

/* What one thread at a time works with. */
typedef struct {
  _Atomic bool busy, holds_keys;
  _Atomic uintptr_t thread; /* the last to use it, whose cache holds it */
  KeyTable keys;
  Accumulators by_key, by_row;
  uint64_t rows_folded, rows_to_rest;
  bool draining, has_respelled_keys;
  size_t keys_drained;
  /* The first `keys_shown` have reached the sorter. The first `keys_sent` will have, once the first
   * `chunks_awaited` chunks have ended. */
  size_t keys_shown, keys_sent;
  uint64_t chunks_awaited;
  BatchBuilder gathered, output;
  Buffer states;
  uint8_t apart[CACHE_LINE];
} CombinerTable;

struct Combiner {
  Context *context;
  const Shape *shape;
  const Reduction *reduction;
  Consumer next;
  uint32_t *key_columns; /* with the partition column */
  size_t key_column_count;
  bool collates;
  /* Chunks are numbered from 1 as they begin, which is not quite their order in the input. */
  _Atomic uint64_t chunks_begun, chunks_ended; /* all up to the second have ended */
  Buffer ended_early;                          /* uint64_t: any others that have */
  size_t table_count;
  CombinerTable tables[];
};

typedef struct {
  uint64_t number; /* 0 until it has begun */
  size_t table;    /* that its last batch used */
  Refusal refusal;
  _Alignas(16) uint8_t next_state[];
} CombinerChunk;

static bool try_table(CombinerTable *table) {
  return !atomic_load_explicit(&table->busy, memory_order_relaxed) &&
         !atomic_exchange_explicit(&table->busy, true, memory_order_acquire);
}

static void release_table(CombinerTable *table) {
  table->holds_keys = table->keys.count > 0;
  atomic_store_explicit(&table->busy, false, memory_order_release);
}

/* There is one for each thread. Threads come and go, so one without takes any that is free. */
static CombinerTable *acquire_table(Combiner *combiner, CombinerChunk *chunk) {
  uintptr_t thread = os_thread_id();
  for (size_t tried = 0;; tried++) {
    size_t index = (chunk->table + tried) % combiner->table_count;
    CombinerTable *table = &combiner->tables[index];
    size_t round = tried / combiner->table_count;
    if (round > 2) os_yield();
    bool suits = table->thread == thread || (round == 1 && !table->thread) || round > 1;
    if (!suits || !try_table(table)) continue;
    atomic_store_explicit(&table->thread, thread, memory_order_relaxed);
    chunk->table = index;
    return table;
  }
}

static bool fold_batch(Accumulators *set, const Batch *batch, CombinerChunk *chunk) {
  const Accumulator *refusing = set->items;
  for (Accumulator *item = set->items; item < set->items + set->count; item++) {
    item->refused_row = SIZE_MAX;
    const Column *column = item == set->items ? NULL : &batch->columns[item->spec->column];
    if (!item->spec->kind->fold(item, batch->key_ids, column, batch->row_count)) return false;
    if (item->refused_row < refusing->refused_row) refusing = item;
  }
  if (refusing->refused_row != SIZE_MAX) note_refusal(refusing, batch, &chunk->refusal);
  return true;
}

static size_t state_column(const Combiner *combiner) { return combiner->shape->width; }

/* Readies the table's output to be these rows, with states still to come. */
static Cell *output_same_rows(const Combiner *combiner, CombinerTable *table, const Batch *batch) {
  BatchBuilder *output = &table->output;
  if (!batch_reserve(combiner->context, output, state_column(combiner) + 1, batch->row_count))
    return NULL;
  for (size_t i = 0; i < state_column(combiner); i++) output->columns[i] = batch->columns[i];
  return builder_cells(output, state_column(combiner));
}

/* The buffer may move as it fills, so until then a state's cell has only its size. */
static bool save_state(CombinerTable *table, Accumulators *set, size_t group, Cell *state,
                       bool *has_more) {
  size_t start = table->states.size;
  if (!accumulators_save(set, group, &table->states, has_more)) return false;
  *state = text_cell(NULL, table->states.size - start);
  return true;
}

static bool hand_on_states(const Combiner *combiner, CombinerTable *table, CombinerChunk *chunk,
                           size_t row_count) {
  Cell *states = builder_cells(&table->output, state_column(combiner));
  const uint8_t *bytes = table->states.bytes;
  for (size_t i = 0; i < row_count; bytes += states[i++].size) states[i].bytes = bytes;
  table->states.size = 0;
  Batch batch = builder_batch(&table->output, row_count);
  return combiner->next.take(combiner->next.self, chunk->next_state, &batch);
}

static bool pass_rows(const Combiner *combiner, CombinerTable *table, CombinerChunk *chunk,
                      const Batch *batch) {
  uint32_t rows[BATCH_CELLS];
  for (uint32_t i = 0; i < batch->row_count; i++) rows[i] = i;
  if (!accumulators_reset(&table->by_row, batch->row_count)) return false;
  Batch apart = *batch;
  apart.key_ids = rows;
  if (!fold_batch(&table->by_row, &apart, chunk)) return false;
  Cell *states = output_same_rows(combiner, table, batch);
  bool has_more;
  for (size_t i = 0; states && i < batch->row_count; i++)
    if (!save_state(table, &table->by_row, i, &states[i], &has_more)) return false;
  return states && hand_on_states(combiner, table, chunk, batch->row_count);
}

static void note_keys_shown(const Combiner *combiner, CombinerTable *table) {
  if (combiner->chunks_ended < table->chunks_awaited) return;
  table->keys_shown = table->keys_sent;
  table->keys_sent = table->keys.count;
  table->chunks_awaited = combiner->chunks_begun;
}

static bool keys_may_be_respelled(const Combiner *combiner, const Batch *batch) {
  unsigned types = 0;
  for (size_t key = 0; key < combiner->shape->key_count; key++) {
    const Cell *cells = batch->columns[combiner->key_columns[key]].cells;
    for (size_t i = 0; i < batch->row_count; i++) types |= cells[i].type ^ CELL_TEXT;
  }
  return types || combiner->collates;
}

static bool show_new_keys(const Combiner *combiner, CombinerTable *table, CombinerChunk *chunk,
                          const Batch *batch) {
  uint16_t selection[BATCH_CELLS];
  size_t selected_count = 0;
  table->has_respelled_keys = true;
  for (size_t i = 0; i < batch->row_count; i++) {
    selection[selected_count] = (uint16_t)i;
    selected_count += batch->key_ids[i] >= table->keys_shown;
  }
  if (!selected_count) return true;
  Cell *states = output_same_rows(combiner, table, batch);
  if (!states) return false;
  for (size_t i = 0; i < batch->row_count; i++) states[i] = (Cell){.type = CELL_NULL};
  Batch shown = builder_batch(&table->output, batch->row_count);
  shown.selection = selection;
  shown.selected_count = selected_count;
  return combiner->next.take(combiner->next.self, chunk->next_state, &shown);
}

static bool should_drain(const Context *context, const CombinerTable *table) {
  size_t key_count = table->keys.count;
  size_t size = key_table_size(&table->keys) + accumulators_size(&table->by_key);
  if (size > SIZE_OR_TINY(lesser(thread_share(context) / 12, 512 * MB), 2600)) return true;
  if (context->held > spill_point(context) && size > SIZE_OR_TINY(chunk_size(context), SIZE_MAX))
    return true;
  /* Few keys that collect many numbers had better hand them on than outgrow the cache. */
  if (size > 8 * MB && size / KB > key_count) return true;
  return key_count > 1 << 16 && table->rows_folded - key_count < key_count / 512;
}

static bool combine_rows(const Combiner *combiner, CombinerTable *table, CombinerChunk *chunk,
                         const Batch *batch) {
  uint32_t ids[BATCH_CELLS];
  if (!key_table_add(combiner->context, &table->keys, batch, combiner->key_columns,
                     combiner->key_column_count, ids))
    return false;
  if (!accumulators_extend(&table->by_key, table->keys.count)) return false;
  accumulators_prefetch(&table->by_key, ids, batch->row_count);
  Batch keyed = *batch;
  keyed.key_ids = ids;
  if (!fold_batch(&table->by_key, &keyed, chunk)) return false;
  table->rows_folded += batch->row_count;
  table->draining = should_drain(combiner->context, table);
  if (table->draining && table->rows_folded < 2 * table->keys.count)
    table->rows_to_rest = SIZE_OR_TINY(64, 4) * table->rows_folded;
  return !keys_may_be_respelled(combiner, batch) || show_new_keys(combiner, table, chunk, &keyed);
}

/* Hands on one batch of the keys before `end`, and adds its size to `*size`. */
static bool drain_batch(const Combiner *combiner, CombinerTable *table, CombinerChunk *chunk,
                        size_t end, size_t *size) {
  BatchBuilder *output = &table->output;
  size_t width = state_column(combiner) + 1, capacity = batch_capacity(width), row_count = 0;
  if (!batch_reserve(combiner->context, output, width, capacity)) return false;
  memset(builder_cells(output, 0), 0, width * capacity * sizeof(Cell));
  Cell *states = builder_cells(output, state_column(combiner));
  for (; row_count < capacity && table->keys_drained < end; row_count++) {
    if (table->states.size > chunk_size(combiner->context) / 4) break;
    const uint8_t *key = key_table_key(&table->keys, table->keys_drained), *at = key;
    for (size_t i = 0; i < combiner->key_column_count; i++)
      at = unpack_cell(at, builder_cells(output, combiner->key_columns[i]) + row_count);
    *size += (size_t)(at - key);
    bool has_more;
    if (!save_state(table, &table->by_key, table->keys_drained, &states[row_count], &has_more))
      return false;
    table->keys_drained += !has_more;
  }
  *size += table->states.size;
  return hand_on_states(combiner, table, chunk, row_count);
}

/* Hands on about `most` bytes of the keys before `end`. */
static bool drain_table(const Combiner *combiner, CombinerTable *table, CombinerChunk *chunk,
                        size_t end, size_t most) {
  for (size_t size = 0; size <= most && table->keys_drained < end;)
    if (!drain_batch(combiner, table, chunk, end, &size)) return false;
  if (table->keys_drained < table->keys.count) return true;
  key_table_clear(&table->keys);
  table->rows_folded = table->keys_drained = table->keys_shown = table->keys_sent = 0;
  table->draining = table->has_respelled_keys = false;
  return accumulators_reset(&table->by_key, 0);
}

static bool take_in_table(const Combiner *combiner, CombinerTable *table, CombinerChunk *chunk,
                          Batch batch) {
  Context *context = combiner->context;
  const Reduction *reduction = combiner->reduction;
  Accumulators *sets[] = {&table->by_key, &table->by_row};
  for (size_t i = 0; i < COUNT_OF(sets); i++)
    if (!accumulators_prepare(context, sets[i], reduction->accumulators,
                              reduction->accumulator_count))
      return false;
  if (!batch_gather(context, &table->gathered, &batch)) return false;
  if (!batch.row_count) return true;
  note_keys_shown(combiner, table);
  if (reduction->combines && !table->draining && !table->rows_to_rest)
    return combine_rows(combiner, table, chunk, &batch);
  table->rows_to_rest -= lesser(table->rows_to_rest, batch.row_count);
  if (!pass_rows(combiner, table, chunk, &batch)) return false;
  size_t end = table->has_respelled_keys ? table->keys_shown : table->keys.count;
  return !table->draining || drain_table(combiner, table, chunk, end, 64 * batch.row_count);
}

static bool take_combiner_batch(void *self, void *state, const Batch *batch) {
  Combiner *combiner = self;
  CombinerChunk *chunk = state;
  if (chunk->refusal.spec) return true;
  if (!chunk->number) chunk->number = ++combiner->chunks_begun;
  CombinerTable *table = acquire_table(combiner, chunk);
  bool taken = take_in_table(combiner, table, chunk, *batch);
  release_table(table);
  return taken;
}

static bool note_chunk_ended(Combiner *combiner, uint64_t number) {
  Buffer *ended = &combiner->ended_early;
  if (!buffer_append(combiner->context, ended, &number, sizeof number)) return false;
  uint64_t *numbers = ITEMS(*ended, uint64_t);
  for (size_t i = 0; i < ITEM_COUNT(*ended, uint64_t);) {
    if (numbers[i++] != combiner->chunks_ended + 1) continue;
    combiner->chunks_ended++;
    ended->size -= sizeof number;
    numbers[i - 1] = numbers[ITEM_COUNT(*ended, uint64_t)];
    i = 0;
  }
  return true;
}

static bool end_combiner_chunk(void *self, void *state, const ChunkOrigin *origin) {
  Combiner *combiner = self;
  CombinerChunk *chunk = state;
  if (chunk->refusal.spec) return report_refusal(combiner->context, &chunk->refusal, origin);
  if (!combiner->next.end_chunk(combiner->next.self, chunk->next_state, origin)) return false;
  uint64_t number = chunk->number;
  chunk->number = 0;
  return !number || note_chunk_ended(combiner, number);
}

static void free_combiner_chunk(void *combiner, void *chunk) {
  const Consumer *next = &((Combiner *)combiner)->next;
  next->free_state(next->self, ((CombinerChunk *)chunk)->next_state);
}

static void preview_for_next(void *combiner, const Cell *row) {
  const Consumer *next = &((Combiner *)combiner)->next;
  next->preview(next->self, row);
}

Combiner *combiner_new(Context *context, const Shape *shape, const Reduction *reduction,
                       Consumer next) {
  size_t table_count = context->options.threads;
  size_t size = sizeof(Combiner) + table_count * sizeof(CombinerTable);
  Combiner *combiner = allocate_zeroed(context, size + (shape->key_count + 1) * sizeof(uint32_t));
  if (!combiner) return NULL;
  combiner->context = context;
  combiner->shape = shape;
  combiner->reduction = reduction;
  combiner->next = next;
  combiner->table_count = table_count;
  uint32_t *columns = combiner->key_columns = (uint32_t *)(void *)((uint8_t *)combiner + size);
  for (size_t i = 0; i < shape->key_count; i++) {
    columns[combiner->key_column_count++] = shape->keys[i].column;
    combiner->collates |= shape->keys[i].collation != COLLATE_BINARY;
  }
  if (shape->partitioning.partitioner == PARTITION_COLUMN)
    columns[combiner->key_column_count++] = shape->partitioning.column;
  return combiner;
}

Consumer combiner_consumer(Combiner *combiner) {
  return (Consumer){.self = combiner,
                    .state_size = sizeof(CombinerChunk) + combiner->next.state_size,
                    .take = take_combiner_batch,
                    .end_chunk = end_combiner_chunk,
                    .free_state = free_combiner_chunk,
                    .preview = combiner->next.preview ? preview_for_next : NULL};
}

static bool any_table_holds_keys(void *owner, void *slot) {
  (void)slot;
  const Combiner *combiner = owner;
  for (size_t i = 0; i < combiner->table_count; i++)
    if (combiner->tables[i].holds_keys) return true;
  return false;
}

static void free_table(Context *context, CombinerTable *table) {
  key_table_free(context, &table->keys);
  accumulators_free(&table->by_key);
  accumulators_free(&table->by_row);
  buffer_free(context, &table->gathered.memory);
  buffer_free(context, &table->output.memory);
  buffer_free(context, &table->states);
}

static bool drain_any_table(void *owner, void *slot) {
  Combiner *combiner = owner;
  Context *context = combiner->context;
  for (size_t i = 0; i < combiner->table_count; i++) {
    CombinerTable *table = &combiner->tables[i];
    if (!table->holds_keys || !try_table(table)) continue;
    bool drained = drain_table(combiner, table, slot, table->keys.count, chunk_size(context));
    if (!table->keys.count) free_table(context, table);
    release_table(table);
    return drained;
  }
  os_yield();
  return true;
}

static bool end_drained_chunk(void *combiner, void *slot) {
  return end_combiner_chunk(combiner, slot, &(ChunkOrigin){0});
}

bool combiner_finish(Combiner *combiner) {
  PipelineSpec spec = {
      .owner = combiner,
      .slot_size = combiner_consumer(combiner).state_size,
      .free_slot = free_combiner_chunk,
      .claim = any_table_holds_keys,
      .stages = {{.run = drain_any_table}, {.run = end_drained_chunk, .in_order = true}}};
  return pipeline_run(combiner->context, &spec);
}

void combiner_free(Combiner *combiner) {
  if (!combiner) return;
  Context *context = combiner->context;
  for (size_t i = 0; i < combiner->table_count; i++) free_table(context, &combiner->tables[i]);
  buffer_free(context, &combiner->ended_early);
  release(context, combiner);
}
