/* A reducer meets all the cells of a group. An order term meets those that also tie on the terms
 * before it. Each such set of cells has a slot in a hash table, which gathers their units. If the
 * sets outgrow the table, they are dealt by their hashes among several scans. */
#include "job/mixed_units.h"

#include "base/hash.h"
#include "source/values.h"

enum { SLOTS_TRIED_MAX = 64, SHARE_OF_MEMORY = 16 };

typedef struct {
  _Atomic uint64_t hash; /* 0 while it is free */
  _Atomic Clues units;
} UnitSlot;

typedef struct {
  const Shape *shape;
  const WantedColumn *wanted; /* NULL if there is no reducer */
  UnitSlot *slots;
  size_t slot_count;
  uint64_t scan, scan_count;
  _Atomic bool is_full;
  _Atomic Clues clashing;
} UnitCheck;

static uint64_t hash_cell(const Cell *cell, uint64_t seed) {
  bool is_number = cell->type == CELL_INTEGER || cell->type == CELL_REAL;
  if (is_number) return hash_bytes(&cell->integer, sizeof cell->integer, seed);
  return hash_bytes(cell->size ? cell->bytes : NULL, cell->size, seed);
}

static void gather_units(UnitCheck *check, uint64_t set, uint32_t column, const Cell *cell) {
  uint64_t hash = hash_word(set, column) | 1;
  if ((hash >> 32) % check->scan_count != check->scan) return;
  uint8_t digits[VALUE_DIGITS_MAX];
  Convention any = {.dates = DATES_MDY, .decimal = '.'};
  Clues units = read_value(cell, any, digits, &(Value){0}) & CLUES_OF_UNITS;
  if (!units) return;
  for (size_t tried = 0; tried < SLOTS_TRIED_MAX; tried++) {
    UnitSlot *slot = &check->slots[((uint32_t)hash / 2 + tried) % check->slot_count];
    uint64_t held = slot->hash;
    if (!held && atomic_compare_exchange_strong(&slot->hash, &held, hash)) held = hash;
    if (held != hash) continue;
    if (!(units & ~slot->units)) return;
    Clues clashing = clashing_units(atomic_fetch_or(&slot->units, units) | units);
    if (clashing) atomic_fetch_or(&check->clashing, clashing);
    return;
  }
  check->is_full = true;
}

static void gather_row_units(UnitCheck *check, const Column *columns, size_t row) {
  const Shape *shape = check->shape;
  uint64_t set = 0;
  for (size_t i = 0; i < shape->key_count; i++)
    set = hash_cell(&columns[shape->keys[i].column].cells[row], set);
  for (uint32_t i = 0; check->wanted && i < shape->width; i++)
    if (check->wanted[i].needs_values) gather_units(check, set, i, &columns[i].cells[row]);
  for (const Term *term = shape->orders; term < shape->orders + shape->order_count; term++) {
    const Cell *cell = &columns[term->column].cells[row];
    if (term->collation == COLLATE_AUTO) gather_units(check, set, term->column, cell);
    set = hash_cell(cell, set);
  }
}

static bool gather_batch_units(void *self, void *state, const Batch *batch) {
  (void)state;
  size_t total = batch->selection ? batch->selected_count : batch->row_count;
  for (size_t i = 0; i < total; i++)
    gather_row_units(self, batch->columns, batch->selection ? batch->selection[i] : i);
  return true;
}

static bool end_checked_chunk(void *self, void *state, const ChunkOrigin *origin) {
  (void)self;
  (void)state;
  (void)origin;
  return true;
}

static void free_checked_chunk(void *self, void *state) {
  (void)self;
  (void)state;
}

/* Hands all the rows to the consumer. */
typedef bool UnitScan(void *self, const Consumer *consumer);

/* Sets `check->clashing`. */
static bool run_unit_check(Context *context, UnitCheck *check, uint64_t row_count, UnitScan *scan,
                           void *self) {
  uint64_t enough = 2 * row_count * check->shape->width;
  size_t affordable = context->options.memory / SHARE_OF_MEMORY / sizeof(UnitSlot);
  check->slot_count = SLOTS_TRIED_MAX + (enough < affordable ? (size_t)enough : affordable);
  check->scan_count = 1;
  Consumer consumer = {check, .take = gather_batch_units, .end_chunk = end_checked_chunk,
                       .free_state = free_checked_chunk};
  while (check->scan < check->scan_count && !check->clashing) {
    check->slots = allocate_zeroed(context, check->slot_count * sizeof(UnitSlot));
    if (!check->slots) return false;
    bool scanned = scan(self, &consumer);
    release(context, check->slots);
    if (!scanned) return false;
    check->scan++;
    if (!check->is_full) continue;
    check->is_full = false;
    check->scan = 0;
    check->scan_count *= 4;
  }
  return true;
}

/* ---- The rows of a job */

typedef struct {
  Context *context;
  const Plan *plan;
  Source *source, *values;
} SourceRescan;

static bool rescan_source(void *self, const Consumer *consumer) {
  const SourceRescan *rescan = self;
  const Plan *plan = rescan->plan;
  value_source_repeat(rescan->values);
  return source_scan(rescan->context, rescan->source, plan->wanted, plan->shape.width, consumer);
}

bool check_mixed_units(Context *context, const Plan *plan, Source *source, Source *values) {
  if (!value_source_clashing_units(values)) return true;
  UnitCheck check = {.shape = &plan->shape, .wanted = plan->wanted};
  SourceRescan rescan = {context, plan, source, values};
  if (!run_unit_check(context, &check, context->counters[COUNT_ROWS_READ], rescan_source, &rescan))
    return false;
  /* A computed cell may have a unit that no column has. */
  Clues clashing = check.clashing & value_source_clashing_units(values);
  return !clashing || value_source_refuse_units(values, clashing);
}

/* ---- The rows of secsort_group */

typedef struct {
  FrameRows *rows;
  BatchBuilder builder;
  const Consumer *consumer;
} FrameRescan;

static bool hand_on_frame_row(void *self, const uint8_t *row, uint64_t number) {
  (void)number;
  FrameRescan *rescan = self;
  Batch batch = builder_batch(&rescan->builder, 1);
  batch_from_rows(&rescan->builder, row, 1);
  return rescan->consumer->take(rescan->consumer->self, NULL, &batch);
}

static bool rescan_frame(void *self, const Consumer *consumer) {
  FrameRescan *rescan = self;
  rescan->consumer = consumer;
  return frame_rows_replay(rescan->rows, false, hand_on_frame_row, rescan);
}

bool find_mixed_units(Context *context, const Shape *shape, FrameRows *rows, Clues *clashing) {
  UnitCheck check = {.shape = shape};
  FrameRescan rescan = {.rows = rows};
  bool checked = batch_reserve(context, &rescan.builder, shape->width, 1) &&
                 run_unit_check(context, &check, rows->end - rows->first, rescan_frame, &rescan);
  buffer_free(context, &rescan.builder.memory);
  *clashing &= check.clashing;
  return checked;
}
