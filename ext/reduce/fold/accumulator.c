/* What all kinds of accumulator share. */
#include "reduce/fold/accumulator.h"

#include "reduce/fold/exact.h"

static bool reserve_for(const Accumulator *accumulator, Buffer *buffer, size_t extra) {
  if (accumulator->is_in_table) return buffer_reserve_amply(accumulator->context, buffer, extra);
  return buffer_reserve(accumulator->context, buffer, extra);
}

bool accumulator_allocate(Accumulator *accumulator, size_t size, size_t *offset) {
  *offset = accumulator->heap.size;
  size = round_up(size, 16);
  if (!reserve_for(accumulator, &accumulator->heap, size)) return false;
  accumulator->heap.size += size;
  return true;
}

bool holds_operand(Accumulator *accumulator, const Column *column, size_t row) {
  const Value *value = &column->values[row];
  ValueType type = value_type(value);
  if (type == VALUE_FIXED || type == VALUE_REAL) return true;
  if (type == VALUE_DECIMAL) {
    Decimal decimal;
    decimal_parse(value->digits, value_size(value), &decimal);
    if (decimal_fits_exact(&decimal)) return true;
  }
  if (type == VALUE_EMPTY || !column->cells) return false;
  if (type == VALUE_TEXT && is_missing_mark(&column->cells[row])) return false;
  accumulator->refused_row = lesser(accumulator->refused_row, row);
  return false;
}

bool accumulators_prepare(Context *context, Accumulators *set, const AccumulatorSpec *specs,
                          size_t spec_count) {
  if (set->items || !spec_count) return true;
  set->items = allocate(context, spec_count * sizeof *set->items);
  if (!set->items) return false;
  set->count = spec_count;
  for (size_t i = 0; i < spec_count; i++) set->row_size += specs[i].kind->state_size;
  size_t padded = round_up(set->row_size, CACHE_LINE / 2);
  if (padded - set->row_size <= set->row_size / 3) set->row_size = padded;
  for (size_t i = 0; i < spec_count; i++)
    set->items[i] =
        (Accumulator){.context = context, .spec = &specs[i], .is_in_table = set->is_in_table};
  return true;
}

/* The rows start at a cache line, so that each takes as few as it can. */
static bool grow_rows(Accumulators *set, size_t group_count) {
  Context *context = set->items->context;
  Buffer rows = {0};
  size_t capacity = greater(group_count, set->capacity + set->capacity / 2);
  if (!reserve_for(set->items, &rows, CACHE_LINE + capacity * set->row_size)) return false;
  uint8_t *states = rows.bytes + -(uintptr_t)rows.bytes % CACHE_LINE;
  if (set->group_count) memcpy(states, state_of(set->items, 0), set->group_count * set->row_size);
  buffer_free(context, &set->rows);
  set->rows = rows;
  set->capacity = (rows.capacity - CACHE_LINE) / set->row_size;
  for (size_t i = 0; i < set->count; i++) {
    set->items[i].states = (States){states, set->row_size};
    states += set->items[i].spec->kind->state_size;
  }
  return true;
}

bool accumulators_extend(Accumulators *set, size_t group_count) {
  if (group_count <= set->group_count || !set->count) return true;
  if (group_count > set->capacity && !grow_rows(set, group_count)) return false;
  size_t added = group_count - set->group_count;
  memset(state_of(set->items, set->group_count), 0, added * set->row_size);
  set->group_count = group_count;
  for (size_t i = 0; i < set->count; i++) set->items[i].group_count = group_count;
  return true;
}

bool accumulators_reset(Accumulators *set, size_t group_count) {
  for (size_t i = 0; i < set->count; i++) set->items[i].heap.size = 0;
  set->group_count = 0;
  return accumulators_extend(set, group_count);
}

void accumulators_prefetch(const Accumulators *set, const uint32_t *groups, size_t row_count) {
  States states = set->items->states;
  size_t last = lesser(states.stride, CACHE_LINE + 1) - 1;
  bool may_straddle = CACHE_LINE % states.stride;
  for (size_t i = 0; i < row_count; i++) {
    const uint8_t *row = state_at(states, groups[i]);
    prefetch(row);
    if (may_straddle) prefetch(row + last);
  }
}

bool accumulators_are_flat(const Accumulators *set) {
  for (size_t i = 0; i < set->count; i++)
    if (set->items[i].heap.size) return false;
  return true;
}

void accumulators_get_words(const Accumulators *set, size_t word, size_t first_group,
                            size_t group_count, Cell *cells) {
  States states = set->items->states;
  for (size_t i = 0; i < group_count; i++) {
    const int64_t *words = state_at(states, first_group + i);
    cells[i] = (Cell){.integer = (int64_t)load64(words + word), .type = CELL_INTEGER};
  }
}

void accumulators_set_words(Accumulators *set, size_t word, const Cell *cells) {
  States states = set->items->states;
  for (size_t i = 0, group_count = set->group_count; i < group_count; i++)
    store64((int64_t *)state_at(states, i) + word, (uint64_t)cells[i].integer);
}

/* So that the next call to save does not count their rows twice. */
static void empty_saved_states(Accumulators *set, size_t group) {
  for (size_t i = 0; i < set->count; i++) {
    Accumulator *accumulator = &set->items[i];
    size_t size = accumulator->spec->kind->state_size;
    if (!accumulator->has_more) memset(state_of(accumulator, group), 0, size);
  }
}

bool accumulators_save(Accumulators *set, size_t group, Buffer *bytes, bool *has_more) {
  *has_more = false;
  for (size_t i = 0; i < set->count; i++) {
    Accumulator *accumulator = &set->items[i];
    if (!accumulator->spec->kind->save(accumulator, group, bytes)) return false;
    *has_more |= accumulator->has_more;
  }
  if (*has_more) empty_saved_states(set, group);
  return true;
}

bool accumulators_add(Accumulators *set, const uint32_t *groups, Accumulators *from,
                      const uint32_t *sources, size_t total, Buffer *saved) {
  for (size_t item = 0; item < set->count; item++) {
    Accumulator *to = &set->items[item], *more = &from->items[item];
    const AccumulatorKind *kind = to->spec->kind;
    for (size_t i = 0; i < total; i++) {
      if (kind->add && kind->add(state_of(to, groups[i]), state_of(more, sources[i]))) continue;
      saved->size = 0;
      if (!kind->save(more, sources[i], saved) || !kind->merge(to, groups[i], saved->bytes))
        return false;
    }
  }
  return true;
}

void accumulators_copy(Accumulators *set, const Accumulators *from, const uint32_t *sources) {
  for (size_t i = 0; i < set->group_count; i++)
    memcpy(state_of(set->items, i), state_of(from->items, sources[i]), set->row_size);
}

size_t accumulators_size(const Accumulators *set) {
  size_t size = set->group_count * set->row_size;
  for (size_t i = 0; i < set->count; i++) size += set->items[i].heap.size;
  return size;
}

void accumulators_free(Accumulators *set) {
  if (!set->items) return;
  Context *context = set->items->context;
  for (size_t i = 0; i < set->count; i++) {
    buffer_free(context, &set->items[i].heap);
    spool_free(context, &set->items[i].spilled);
  }
  buffer_free(context, &set->rows);
  release(context, set->items);
  *set = (Accumulators){0};
}
