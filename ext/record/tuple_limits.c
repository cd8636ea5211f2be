/* Every widening makes the job encode its earlier rows again. So a limit that has to move goes
 * further than these rows need, to where later ones are likely to end. */
#include "record/tuple_limits.h"

#include "record/tuple_placeholders.h"

enum { TIME_SCALE_MAX = 9 };

static void admit_bytes(TupleField *field, const uint8_t *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) {
    field->lowest = (uint8_t)lesser(field->lowest, bytes[i]);
    field->highest = (uint8_t)greater(field->highest, bytes[i]);
  }
}

static void admit_whole_class(TupleField *field, uint8_t first, uint8_t last) {
  if (field->lowest < first || field->highest > last || field->highest < field->lowest) return;
  field->lowest = first;
  field->highest = last;
}

static bool admit_text(TupleField *field, const Cell *cell, const Value *value) {
  if (cell->type != CELL_TEXT || cell->size > TEXT_SIZE_MAX) return false;
  if (field->is_word && (!cannot_be_number(cell) || (value && value_type(value) != VALUE_TEXT)))
    return false;
  if (memchr(cell->bytes, 0, cell->size)) return false;
  if (!field->has_limits) {
    field->has_limits = true;
    field->lowest = UINT8_MAX;
    field->shortest = 1;
    field->prefix_size = lesser(cell->size, PREFIX_MAX);
    memcpy(field->prefix, cell->bytes, field->prefix_size);
  }
  size_t shared = shared_prefix(field->prefix, cell->bytes, lesser(field->prefix_size, cell->size));
  size_t longest = greater(field->longest, cell->size);
  if (longest - shared > 8 * TEXT_WORDS_MAX) return false;
  admit_bytes(field, field->prefix + shared, field->prefix_size - shared);
  admit_bytes(field, cell->bytes + shared, cell->size - shared);
  field->prefix_size = shared;
  field->longest = longest;
  field->shortest = greater(shared, field->shortest && cell->size);
  return true;
}

/* A prefix that has lost a digit will probably lose the next few too, as in a sorted file. */
static void admit_counting_digits(TupleField *field) {
  enum { DIGITS_MOST = 4 };
  size_t least = field->longest - lesser(field->longest, 8 * text_word_count(field));
  for (size_t i = 0; i < DIGITS_MOST && field->prefix_size > least; i++) {
    if (!is_digit(field->prefix[field->prefix_size - 1])) return;
    admit_bytes(field, &field->prefix[--field->prefix_size], 1);
  }
}

static size_t widen_text_field(TupleField *field, FieldCells from) {
  LoweredCells lowered;
  if (field->is_lowered) from.cells = lower_cells(from, &lowered);
  size_t old_prefix_size = field->prefix_size;
  size_t taken = 0;
  for (size_t i = 0; i < from.count; i++)
    taken += admit_text(field, &from.cells[i], from.values ? &from.values[i] : NULL);
  if (field->prefix_size < old_prefix_size) admit_counting_digits(field);
  admit_whole_class(field, '0', '9');
  admit_whole_class(field, 'a', 'z');
  return taken;
}

/* Under `auto`, a text with no Value sorts by itself alone, but an empty one ties with NULL. */
static bool may_be_interned(const TupleField *field, const Cell *cell, const Value *value) {
  return cell->type == CELL_TEXT && cell->size <= INTERNED_SIZE_MAX &&
         cell->size >= field->is_auto && (!value || value_type(value) == VALUE_TEXT);
}

static size_t widen_interned_field(TupleField *field, FieldCells from) {
  size_t taken = 0;
  for (size_t i = 0; i < from.count; i++) {
    if (!may_be_interned(field, &from.cells[i], from.values ? &from.values[i] : NULL)) continue;
    taken++;
    size_t size = from.cells[i].size;
    if (size > field->longest) field->longest = lesser(size + size / 4, INTERNED_SIZE_MAX);
  }
  size_t last_id = (field->interned ? settle_interned(field->interned) : 0) + from.count;
  if (last_id > (uint64_t)field->most)
    field->most = (int64_t)bit_mask(bit_length(lesser(4 * last_id, INTERNED_MAX - 1)));
  field->shortest = field->is_auto;
  field->has_limits = true;
  return taken;
}

bool stop_interning(TupleField *field) {
  InternTable *interned = field->interned;
  size_t last_id = settle_interned(interned);
  field->kind = FIELD_TEXT;
  field->is_word = field->term && collates_numbers(field->term->collation);
  if (field->term && !field->is_word && field->term->collation != COLLATE_BINARY) return false;
  field->interned = NULL;
  field->has_limits = false;
  field->longest = 0;
  for (uint64_t id = 1; id <= last_id; id++) {
    Cell text;
    find_interned(interned, &id, 1, &text);
    if (!widen_text_field(field, (FieldCells){&text, .count = 1})) return false;
  }
  return true;
}

/* False if the field's codes would no longer fit. */
static bool raise_scale(TupleField *field, unsigned scale) {
  if (scale <= field->scale) return true;
  int64_t factor = field->kind == FIELD_DIGITS
                       ? INT64_C(1) << 4 * (fraction_size(scale) - fraction_size(field->scale))
                       : (int64_t)powers_of_ten[scale - field->scale];
  int64_t least, most;
  if (__builtin_mul_overflow(field->least, factor, &least)) return false;
  if (__builtin_mul_overflow(field->most, factor, &most)) return false;
  field->least = least;
  field->most = most;
  field->scale = scale;
  return true;
}

static bool may_be_digits(const Cell *cell) {
  return cell->type == CELL_TEXT && cell->size && cell->size <= DIGITS_SIZE_MAX;
}

static size_t count_leading_digits(const uint8_t *text, size_t size) {
  size_t digit_count = first_non_digit(load16(text));
  if (digit_count == 16) digit_count += first_non_digit(load16(text + 16));
  return lesser(digit_count, size);
}

/* The width that zeros fill the cells up to, if that suits more of them than it rules out. */
static size_t find_filled_width(FieldCells from) {
  size_t all[DIGITS_SIZE_MAX + 1] = {0}, filled[DIGITS_SIZE_MAX + 1] = {0};
  for (const Cell *cell = from.cells; cell < from.cells + from.count; cell++) {
    if (!may_be_digits(cell)) continue;
    size_t whole = count_leading_digits(cell->bytes, cell->size);
    all[whole]++;
    filled[whole] += *cell->bytes == '0';
  }
  for (size_t width = 2, shorter = all[1]; width <= DIGITS_SIZE_MAX; shorter += all[width++])
    if (filled[width] > shorter) return width;
  return 1;
}

static bool admit_digits(TupleField *field, const Cell *cell, const Value *value) {
  if (!may_be_digits(cell)) return false;
  bool negative = cell->bytes[0] == '-';
  const uint8_t *digits = cell->bytes + negative;
  size_t size = cell->size - negative, whole = count_leading_digits(digits, size);
  unsigned scale = whole < size ? (unsigned)(size - whole - 1) : 0;
  if (whole < field->shortest || (whole > field->shortest && digits[0] == '0')) return false;
  if (whole < size &&
      (digits[whole] != '.' || !scale || count_leading_digits(digits + whole + 1, scale) < scale))
    return false;
  if (value && !value_follows_point(value, scale)) return false;
  bool takes_sign_bit = size == NARROW_DIGITS_MAX && digits[0] >= '8'; /* so it counts as wide */
  size_t longest = greater(field->longest, negative + whole + takes_sign_bit);
  size_t padded_size = longest + fraction_size((unsigned)greater(field->scale, scale));
  if (padded_size > DIGITS_SIZE_MAX) return false;
  if (padded_size > NARROW_DIGITS_MAX) {
    field->least = field->most = 0;
    field->scale = (unsigned)greater(field->scale, scale);
  } else if (!raise_scale(field, scale)) {
    return false;
  }
  field->least_scale = field->longest ? (unsigned)lesser(field->least_scale, scale) : scale;
  field->longest = longest;
  field->is_signed |= negative;
  return true;
}

/* Programs print a REAL with 17 digits, and with up to three zeros between those and the point. */
static void admit_printed_reals(TupleField *field) {
  enum { SCALE_USUAL = 20, LONGEST_USUAL = 6 };
  if (field->least_scale < field->scale && field->longest <= LONGEST_USUAL)
    field->scale = (unsigned)greater(field->scale, SCALE_USUAL);
}

static bool admit_time(TupleField *field, const Value *value) {
  if (!value || value_type(value) != VALUE_TIME) return false;
  for (unsigned scale = field->scale; scale <= TIME_SCALE_MAX; scale += 3)
    if (value_attoseconds(value) % (ATTOSECONDS_A_SECOND / powers_of_ten[scale]) == 0)
      return raise_scale(field, scale);
  return false;
}

/* Widens all but the range of codes. */
static bool admit_number(TupleField *field, const Cell *cell, const Value *value) {
  switch (field->kind) {
  case FIELD_DIGITS: return admit_digits(field, cell, value);
  case FIELD_INTEGER: return cell->type == CELL_INTEGER;
  case FIELD_REAL: return cell->type == CELL_REAL;
  case FIELD_TIME: return admit_time(field, value);
  default:
    return value && value_type(value) == VALUE_FIXED && raise_scale(field, value_scale(value));
  }
}

/* The greatest code of any cell that has the field's size. */
static int64_t greatest_code(const TupleField *field) {
  size_t size = digits_size(field);
  if (field->kind != FIELD_DIGITS || size == NARROW_DIGITS_MAX) return INT64_MAX;
  return (int64_t)(UINT64_C(0x9999999999999999) & bit_mask(4 * (unsigned)size));
}

/* Moves towards `bound` by at most `distance`. */
static int64_t move_towards(int64_t code, int64_t bound, uint64_t distance) {
  uint64_t gap = bound > code ? (uint64_t)bound - (uint64_t)code : (uint64_t)code - (uint64_t)bound;
  if (gap <= distance) return bound;
  return (int64_t)(bound > code ? (uint64_t)code + distance : (uint64_t)code - distance);
}

/* The first rows probably show most of the range. If later ones leave it, it is probably moving. */
static void admit_range(TupleField *field, int64_t least, int64_t most) {
  bool is_new = !field->has_limits;
  bool falls = is_new || least < field->least, rises = is_new || most > field->most;
  if (!falls && !rises) return;
  if (!falls) least = field->least;
  if (!rises) most = field->most;
  int64_t greatest = greatest_code(field);
  uint64_t range = (uint64_t)most - (uint64_t)least;
  uint64_t margin = is_new || range >> 56 ? range / 4 : 2 * range;
  if (falls) least = move_towards(least, least >= 0 ? 0 : -greatest - 1, margin);
  if (rises) most = move_towards(most, greatest, margin);
  field->has_limits = true;
  field->least = least;
  field->most =
      move_towards(least, greatest, bit_mask(bit_length((uint64_t)most - (uint64_t)least)));
}

static size_t widen_number_field(TupleField *field, FieldCells from) {
  PaddedCells taken, padded;
  size_t taken_count = 0;
  if (field->kind == FIELD_DIGITS && !field->has_limits) field->shortest = find_filled_width(from);
  for (size_t i = 0; i < from.count; i++) {
    if (!admit_number(field, &from.cells[i], from.values ? &from.values[i] : NULL)) continue;
    if (from.values) taken.values[taken_count] = from.values[i];
    taken.cells[taken_count++] = from.cells[i];
  }
  if (!taken_count) return 0;
  if (has_wide_digits(field)) {
    field->has_limits = true;
    admit_printed_reals(field);
    return taken_count;
  }
  from =
      pad_cells((FieldCells){taken.cells, from.values ? taken.values : NULL, taken_count}, &padded);
  uint64_t codes[TUPLE_STRIP], paddings[TUPLE_STRIP];
  if (!number_codes(field, from, codes, paddings)) return 0;
  int64_t least = INT64_MAX, most = INT64_MIN;
  for (size_t i = 0; i < taken_count; i++) {
    if ((int64_t)codes[i] < least) least = (int64_t)codes[i];
    if ((int64_t)codes[i] > most) most = (int64_t)codes[i];
  }
  admit_range(field, least, most);
  return taken_count;
}

/* Returns the other cells. */
static FieldCells admit_placeholders(TupleField *field, FieldCells from, PaddedCells *others) {
  size_t other_count = 0;
  for (size_t i = 0; i < from.count; i++) {
    if (admit_placeholder(field, &from.cells[i], from.values ? &from.values[i] : NULL)) continue;
    if (from.values) others->values[other_count] = from.values[i];
    others->cells[other_count++] = from.cells[i];
  }
  return (FieldCells){others->cells, from.values ? others->values : NULL, other_count};
}

size_t widen_field(TupleField *field, RowRange rows) {
  PaddedCells others;
  FieldCells from = admit_placeholders(field, field_cells(field, rows), &others);
  TupleField widened = *field;
  size_t taken = field->kind == FIELD_TEXT       ? widen_text_field(&widened, from)
                 : field->kind == FIELD_INTERNED ? widen_interned_field(&widened, from)
                                                 : widen_number_field(&widened, from);
  if (taken) *field = widened;
  return rows.count - from.count + taken;
}

bool have_same_limits(const TupleField *a, const TupleField *b) {
  return a->kind == b->kind && a->shortest == b->shortest && a->longest == b->longest &&
         a->lowest == b->lowest && a->highest == b->highest && a->prefix_size == b->prefix_size &&
         a->least == b->least && a->most == b->most && a->scale == b->scale &&
         a->least_scale == b->least_scale && a->is_signed == b->is_signed &&
         a->placeholder_count == b->placeholder_count;
}
