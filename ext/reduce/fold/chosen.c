/* Accumulators that choose one cell of each group: min, max, first and last.
 *
 * The cell keeps its spelling. Most are plainly spelled numbers, which their value gives back, so
 * the state holds just that. Any other is copied to the heap.
 *
 * Equal values may be spelled in several ways, such as 1.5, 1.50 and $1.50. The order of the rows
 * must not decide among them, so the plainest wins, and then the first by its bytes. */
#include "base/simd/vector.h"
#include "reduce/fold/result.h"
#include "value/packed.h"

/* A glance at the chosen cell, whose detail is the low bits of `form`. That is all of a plain
 * number. Any other cell has a Copy, whose offset is the high bits. */
typedef struct {
  uint64_t form;
  int64_t units;
} Chosen;

enum { CHOSEN_NONE = 0, CHOSEN_PLAIN = 8, CHOSEN_COPY = 1 << 9, COPY_OFFSET_SHIFT = 10 };

_Static_assert((int)VALUE_EMPTY < CHOSEN_PLAIN &&
                   (VALUE_SCALE_MAX + 1) << VALUE_TYPE_BITS <= CHOSEN_COPY,
               "a glance's detail leaves the flags free");

/* The packed cell follows, and then the digits of a VALUE_DECIMAL. */
typedef struct {
  Value value;
  size_t capacity;
  uint8_t bytes[];
} Copy;

/* A plain one has no cell. */
typedef struct {
  Value value;
  Cell cell;
} Contender;

static bool contender_is_plain(const Contender *contender) {
  return contender->cell.type == CELL_NULL;
}

static size_t borrowed_digits(const Value *value) {
  return value_type(value) == VALUE_DECIMAL ? value_size(value) : 0;
}

static size_t contender_room(const Contender *contender) {
  return PACKED_OVERHEAD + contender->cell.size + borrowed_digits(&contender->value);
}

static uint8_t *pack_spelling(uint8_t *to, const Contender *contender) {
  size_t digit_count = borrowed_digits(&contender->value);
  to = pack_cell(to, &contender->cell);
  if (digit_count) memcpy(to, contender->value.digits, digit_count);
  return to + digit_count;
}

/* The contender has its value already. */
ALWAYS_INLINE const uint8_t *unpack_spelling(const uint8_t *from, Contender *contender) {
  from = unpack_cell(from, &contender->cell);
  if (value_type(&contender->value) == VALUE_DECIMAL) contender->value.digits = from;
  return from + borrowed_digits(&contender->value);
}

static Copy *copy_of(const Accumulator *accumulator, const Chosen *chosen) {
  return (Copy *)(void *)(accumulator->heap.bytes + (chosen->form >> COPY_OFFSET_SHIFT));
}

/* Enough of a cell to show that it loses, most times. A VALUE_FIXED is its own glance. Of any other
 * type, the units rise with the cells, though many cells may share them. */
ALWAYS_INLINE Value glance_at(const Cell *cell, const Value *value) {
  Value glance = bare_value(value_type(value));
  if (value_type(value) == VALUE_FIXED) return *value;
  if (value_type(value) == VALUE_TIME) glance.units = value->seconds;
  if (value_type(value) == VALUE_TEXT && cell->type == CELL_TEXT)
    glance.units = (int64_t)(leading_word(cell->bytes, cell->size) >> 1);
  if (value_type(value) == VALUE_REAL) {
    double real = value->real + 0.0; /* as -0.0 equals 0.0 */
    glance.units = (int64_t)turn_real_bits(load64(&real));
  }
  return glance;
}

ALWAYS_INLINE Value chosen_glance(const Chosen *chosen) {
  return (Value){.units = chosen->units, .detail = chosen->form & (CHOSEN_COPY - 1 - CHOSEN_PLAIN)};
}

ALWAYS_INLINE Contender chosen_contender(const Accumulator *accumulator, const Chosen *chosen) {
  if (chosen->form == CHOSEN_NONE) return (Contender){.value = bare_value(VALUE_EMPTY)};
  if (chosen->form & CHOSEN_PLAIN) return (Contender){.value = chosen_glance(chosen)};
  Contender contender = {.value = copy_of(accumulator, chosen)->value};
  unpack_spelling(copy_of(accumulator, chosen)->bytes, &contender);
  return contender;
}

static bool choose(Accumulator *accumulator, Chosen *chosen, const Contender *contender) {
  if (contender_is_plain(contender)) {
    *chosen = (Chosen){contender->value.detail + CHOSEN_PLAIN, contender->value.units};
    return true;
  }
  size_t room = contender_room(contender), offset = (size_t)(chosen->form >> COPY_OFFSET_SHIFT);
  size_t capacity = chosen->form & CHOSEN_COPY ? copy_of(accumulator, chosen)->capacity : 0;
  if (capacity < room) {
    capacity = room + room / 2;
    if (!accumulator_allocate(accumulator, sizeof(Copy) + capacity, &offset)) return false;
  }
  Value glance = glance_at(&contender->cell, &contender->value);
  *chosen =
      (Chosen){(uint64_t)offset << COPY_OFFSET_SHIFT | CHOSEN_COPY | glance.detail, glance.units};
  copy_of(accumulator, chosen)->capacity = capacity;
  copy_of(accumulator, chosen)->value = contender->value;
  pack_spelling(copy_of(accumulator, chosen)->bytes, contender);
  return true;
}

/* The value was read from this text, so only its marks need be looked at. */
static bool is_short_and_plain(const Cell *text, const Value *value) {
  size_t start = value->units < 0, scale = value_scale(value);
  size_t point = text->size - scale - (scale > 0);
  if (text->size > sizeof(Bytes16) || point > text->size || point <= start) return false;
  uint64_t marks = lane_bits((Bytes16)(load16(text->bytes) - '0' > 9)) & bit_mask(text->size);
  return marks == (start | (uint64_t)(scale > 0) << point) && (!start || *text->bytes == '-') &&
         (!scale || text->bytes[point] == '.') && (point == start + 1 || text->bytes[start] != '0');
}

static bool spells_plainly(const Cell *cell, const Value *value) {
  if (value_type(value) != VALUE_FIXED) return false;
  if (cell->type != CELL_TEXT) return cell->type == CELL_INTEGER && !value_scale(value);
  if (is_short_and_plain(cell, value)) return true;
  Value plain = plain_number_value(cell);
  return plain.detail == value->detail && plain.units == value->units;
}

/* A column that was not read by value has only cells. */
static Contender row_contender(const Column *column, size_t row) {
  const Cell *cell = &column->cells[row];
  if (is_empty_cell(cell)) return (Contender){.value = bare_value(VALUE_EMPTY)};
  if (!column->values) return (Contender){bare_value(VALUE_TEXT), *cell};
  const Value *value = &column->values[row];
  return (Contender){*value, spells_plainly(cell, value) ? (Cell){.type = CELL_NULL} : *cell};
}

static int order_of(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int compare_spellings(const Contender *a, const Contender *b) {
  if (a->cell.type != b->cell.type) return order_of(a->cell.type, b->cell.type);
  if (contender_is_plain(b)) return order_of(value_scale(&a->value), value_scale(&b->value));
  if (a->cell.type < CELL_TEXT) return order_of(load64(&a->cell), load64(&b->cell));
  return compare_bytes(a->cell.bytes, a->cell.size, b->cell.bytes, b->cell.size);
}

/* Numbers, times, text and BLOBs stay in that order whichever end is wanted, as under DESC. */
static ValueType kind_of_value(const Value *value) {
  return value_is_number(value) ? VALUE_FIXED : value_type(value);
}

/* `direction` is 1 for the least, and -1 for the greatest. */
static bool is_better(const Contender *challenger, const Contender *holder, int direction) {
  ValueType kind = kind_of_value(&challenger->value);
  if (kind != kind_of_value(&holder->value)) return kind < kind_of_value(&holder->value);
  if (kind > VALUE_TIME) return direction * compare_spellings(challenger, holder) < 0;
  int order = compare_values(&challenger->value, &holder->value);
  return (order ? direction * order : compare_spellings(challenger, holder)) < 0;
}

static bool offer(Accumulator *accumulator, size_t group, const Contender *contender) {
  const AccumulatorKind *kind = accumulator->spec->kind;
  Chosen *chosen = state_of(accumulator, group);
  if (value_type(&contender->value) == VALUE_EMPTY) return true;
  if (chosen->form == CHOSEN_NONE || kind == &last_cells)
    return choose(accumulator, chosen, contender);
  if (kind == &first_cells) return true;
  Contender holder = chosen_contender(accumulator, chosen);
  if (!is_better(contender, &holder, kind == &least_cells ? 1 : -1)) return true;
  return choose(accumulator, chosen, contender);
}

/* For first and last. It starts from the wanted end, so that of a run of rows in one group, only
 * one is offered. No group has two runs. */
static bool fold_chosen(Accumulator *accumulator, const uint32_t *groups, const Column *column,
                        size_t row_count) {
  bool backwards = accumulator->spec->kind == &last_cells;
  size_t offered_to = SIZE_MAX;
  for (size_t i = 0; i < row_count; i++) {
    size_t row = backwards ? row_count - 1 - i : i;
    if (groups[row] == offered_to) continue;
    Contender contender = row_contender(column, row);
    if (value_type(&contender.value) != VALUE_EMPTY) offered_to = groups[row];
    if (!offer(accumulator, groups[row], &contender)) return false;
  }
  return true;
}

ALWAYS_INLINE bool loses_at_a_glance(const Chosen *chosen, const Column *column, size_t row,
                                     int64_t flip) {
  Value glance = glance_at(&column->cells[row], &column->values[row]), held = chosen_glance(chosen);
  if (chosen->form == CHOSEN_NONE || value_type(&glance) != value_type(&held)) return false;
  if (glance.detail == held.detail) return (glance.units ^ flip) > (held.units ^ flip);
  int order = compare_values(&glance, &held);
  return flip ? order < 0 : order > 0;
}

/* Most rows lose to a plain number of their own scale, or else at a glance. The others are listed
 * first, since a branch on each row would often be guessed wrongly. `flip` reverses the order. */
static bool fold_extremes(Accumulator *accumulator, const uint32_t *groups, const Column *column,
                          size_t row_count) {
  States states = accumulator->states;
  int64_t flip = accumulator->spec->kind == &least_cells ? 0 : -1;
  uint32_t contending[BATCH_CELLS], left[BATCH_CELLS];
  size_t contending_count = 0;
  for (uint32_t i = 0; i < row_count; i++) {
    const Chosen *chosen = state_at(states, groups[i]);
    const Value *value = &column->values[i];
    contending[contending_count] = i;
    contending_count += (chosen->form != (value->detail | CHOSEN_PLAIN)) |
                        ((value->units ^ flip) < (chosen->units ^ flip));
  }
  size_t left_count = 0;
  for (size_t i = 0; i < contending_count; i++) {
    uint32_t row = left[left_count] = contending[i];
    left_count += loses_at_a_glance(state_at(states, groups[row]), column, row, flip) ? 0 : 1;
  }
  for (size_t i = 0; accumulator->heap.size && i < left_count; i++)
    prefetch(copy_of(accumulator, state_at(states, groups[left[i]])));
  for (size_t i = 0; i < left_count; i++) {
    Contender contender = row_contender(column, left[i]);
    if (!offer(accumulator, groups[left[i]], &contender)) return false;
  }
  return true;
}

static bool save_chosen(Accumulator *accumulator, size_t group, Buffer *bytes) {
  const Chosen *chosen = state_of(accumulator, group);
  Contender contender = chosen_contender(accumulator, chosen);
  size_t room = 3 * SAVED_WORD_MAX + contender_room(&contender);
  if (!buffer_reserve(accumulator->context, bytes, room)) return false;
  uint64_t form = chosen->form & CHOSEN_COPY ? CHOSEN_COPY : chosen->form;
  uint8_t *end = save_signed(buffer_end(bytes), (int64_t)form);
  end = save_signed(end, borrowed_digits(&contender.value) ? 0 : contender.value.units);
  if (form == CHOSEN_COPY) end = pack_spelling(save_word(end, contender.value.detail), &contender);
  buffer_end_at(bytes, end);
  return true;
}

static const uint8_t *merge_chosen(Accumulator *accumulator, size_t group, const uint8_t *saved) {
  Chosen more;
  Contender contender;
  saved = load_signed(saved, (int64_t *)&more.form);
  saved = load_signed(saved, &more.units);
  if (more.form == CHOSEN_COPY) {
    contender.value.units = more.units;
    saved = unpack_spelling(load_word(saved, &contender.value.detail), &contender);
  } else {
    contender = chosen_contender(accumulator, &more);
  }
  return offer(accumulator, group, &contender) ? saved : NULL;
}

/* For two plain numbers of one scale. */
ALWAYS_INLINE bool add_plain_extreme(Chosen *chosen, const Chosen *more, int64_t flip) {
  if (chosen->form != more->form || more->form & CHOSEN_COPY) return more->form == CHOSEN_NONE;
  chosen->units = (more->units ^ flip) < (chosen->units ^ flip) ? more->units : chosen->units;
  return true;
}

static bool add_least(void *state, const void *more) { return add_plain_extreme(state, more, 0); }
static bool add_greatest(void *state, const void *more) {
  return add_plain_extreme(state, more, -1);
}

const AccumulatorKind least_cells = {.state_size = sizeof(Chosen),
                                     .combines = true,
                                     .reads = READS_CELLS | READS_VALUES,
                                     .fold = fold_extremes,
                                     .save = save_chosen,
                                     .merge = merge_chosen,
                                     .add = add_least};
const AccumulatorKind greatest_cells = {.state_size = sizeof(Chosen),
                                        .combines = true,
                                        .reads = READS_CELLS | READS_VALUES,
                                        .fold = fold_extremes,
                                        .save = save_chosen,
                                        .merge = merge_chosen,
                                        .add = add_greatest};
const AccumulatorKind first_cells = {
    .state_size = sizeof(Chosen), .fold = fold_chosen, .save = save_chosen, .merge = merge_chosen};
const AccumulatorKind last_cells = {
    .state_size = sizeof(Chosen), .fold = fold_chosen, .save = save_chosen, .merge = merge_chosen};

/* Text stays as it is where a number would lose digits of a whole number, or where its column
 * reads it otherwise, as 1.234 beside decimal commas. */
static Cell as_number_if_plain(const Contender *contender) {
  Value plain = plain_number_value(&contender->cell);
  if (!value_is_number(&plain)) return contender->cell;
  if (value_is_number(&contender->value) && compare_values(&plain, &contender->value))
    return contender->cell;
  const uint8_t *at = contender->cell.bytes + 1, *end = at + contender->cell.size - 1;
  while (at < end && is_digit(*at)) at++;
  bool is_long_integer =
      at == end && value_type(&plain) == VALUE_DECIMAL && contender->cell.size > strlen("-0");
  return is_long_integer ? contender->cell : value_as_cell(&plain);
}

bool finish_chosen(const Outcome *outcome) {
  const Accumulator *accumulator = outcome->accumulators[0];
  Contender contender = chosen_contender(accumulator, state_of(accumulator, outcome->group));
  if (value_type(&contender.value) == VALUE_EMPTY) return true;
  if (contender_is_plain(&contender))
    return give_fixed(outcome, contender.value.units, value_scale(&contender.value));
  bool converts = contender.cell.type == CELL_TEXT && !outcome->is_written;
  *outcome->cell = converts ? as_number_if_plain(&contender) : contender.cell;
  *outcome->value = contender.value;
  return true;
}
