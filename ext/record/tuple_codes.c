/* The code of a number in text is its digits, a half byte each, with the point as a zero digit and
 * the sign as an integer's: 12.50 is 0x12050, and -7.00 is -0x7000. That needs no arithmetic in
 * either direction. Every loop here notes a misfit and goes on, so none branches on the data. */
#include "record/tuple_codes.h"

FieldCells pad_cells(FieldCells from, PaddedCells *padded) {
  size_t padded_count = round_up(from.count, WORD_LANES);
  if (padded_count == from.count) return from;
  memcpy(padded->cells, from.cells, from.count * sizeof(Cell));
  if (from.values) memcpy(padded->values, from.values, from.count * sizeof(Value));
  for (size_t i = from.count; i < padded_count; i++) {
    padded->cells[i] = padded->cells[i - 1];
    if (from.values) padded->values[i] = padded->values[i - 1];
  }
  return (FieldCells){padded->cells, from.values ? padded->values : NULL, padded_count};
}

const Cell *lower_cells(FieldCells from, LoweredCells *lowered) {
  uint8_t *text = lowered->texts;
  for (size_t i = 0; i < from.count; i++) {
    Cell cell = from.cells[i];
    if (LIKELY(cell.type == CELL_TEXT && cell.size <= TEXT_SIZE_MAX)) {
      size_t at = 0;
      do store16(text + at, load16(cell.bytes + at) | capital_bits(load16(cell.bytes + at)));
      while ((at += 16) < cell.size);
      cell.bytes = text;
      text += cell.size;
    }
    lowered->cells[i] = cell;
  }
  return lowered->cells;
}

VECTORISED(bool, read_text_sizes,
           (const Cell *cells, size_t cell_count, size_t shortest, size_t longest, uint64_t *sizes),
           (cells, cell_count, shortest, longest, sizes)) {
  Words misfits = {0};
  for (size_t i = 0; i < cell_count; i += WORD_LANES) {
    Words size = cell_sizes(cells + i);
    misfits |= (size - shortest) | (longest - size);
    store_words(sizes + i, size);
  }
  return !(any_lane(misfits) >> 63);
}

bool text_sizes(FieldCells from, size_t shortest, size_t longest, uint64_t *sizes) {
  return read_text_sizes(from.cells, from.count, shortest, longest, sizes);
}

/* The digits of four numbers, 0 to 9 in each byte, with the last at the end of `last`. */
typedef struct {
  Words before, last;
} AlignedDigits;

ALWAYS_INLINE AlignedDigits align_to_end(Words first, const Cell *cells, Words size, bool is_long) {
  if (!is_long) return (AlignedDigits){.last = first << 8 * (8 - size)};
  Words second = cell_words(cells, 8) ^ EACH_BYTE('0');
  Words shift = 8 * (16 - size) % 64, is_short = top_bit_words(size - 9);
  Words moved = first << shift;
  return (AlignedDigits){
      .before = moved & ~is_short,
      .last = choose_words(is_short, moved, second << shift | first >> 1 >> (63 - shift))};
}

/* Sets the top bit of each byte that is no digit, or that is not the point where that belongs. */
ALWAYS_INLINE Words strange_bytes(Words digits, uint64_t point) {
  return bytes_above(digits, EACH_BYTE(9) & ~(point / ('.' ^ '0') * 0xFF));
}

/* The last two are constant. */
ALWAYS_INLINE bool read_digits(const TupleField *field, FieldCells from, const uint64_t *sizes,
                               uint64_t *codes, bool is_long, bool is_signed) {
  uint64_t point_before = point_bits(field, false), point_last = point_bits(field, true);
  uint64_t least_size = field->shortest + fraction_size(field->scale);
  Words strange = {0}, misfits = {0};
  for (size_t i = 0; i < from.count; i += WORD_LANES) {
    Words size = load_words(sizes + i), first = cell_words(from.cells + i, 0) ^ EACH_BYTE('0');
    Words negative = is_signed ? take_minus(&first) : (Words){0};
    misfits |= find_odd_wholes(first, negative, size - negative - least_size);
    AlignedDigits digits = align_to_end(first, from.cells + i, size, is_long);
    digits.last ^= point_last;
    strange |= strange_bytes(digits.last, point_last);
    Words code = squeeze_bytes(digits.last, 4);
    if (is_long) {
      digits.before ^= point_before;
      strange |= strange_bytes(digits.before, point_before);
      code |= squeeze_bytes(digits.before, 4) << 32;
    }
    misfits |= (code - negative) | code; /* the first is -0 */
    store_words(codes + i, (code ^ -negative) + negative);
  }
  return !(any_lane(strange) & EACH_BYTE(0x80)) && !(any_lane(misfits) >> 63);
}

VECTORISED(bool, read_digit_codes,
           (const TupleField *field, FieldCells from, const uint64_t *sizes, uint64_t *codes),
           (field, from, sizes, codes)) {
  return WITH_DIGITS_FORM(field, read_digits, field, from, sizes, codes);
}

typedef struct {
  Cell cells[TUPLE_STRIP];
  uint8_t texts[TUPLE_STRIP][32];
} ScaledCells;

/* Copies 12 and 12.5 as 12.00 and 12.50. */
static bool pad_to_scale(const TupleField *field, FieldCells from, ScaledCells *scaled,
                         uint64_t *paddings) {
  static const char zeros[] = ".0000000000000000";
  size_t after_whole = fraction_size(field->scale);
  size_t most_padding = after_whole - fraction_size(field->least_scale);
  bool fits = text_sizes(from, 1, digits_size(field), paddings);
  for (size_t i = 0; fits && i < from.count; i++) {
    Bytes16 text = load16(from.cells[i].bytes);
    size_t size = from.cells[i].size, whole = lesser(first_set((Bytes16)(text == '.')), size);
    store16(scaled->texts[i], text);
    store16(scaled->texts[i] + size, load16(zeros + (whole < size)));
    scaled->cells[i] = text_cell(scaled->texts[i], whole + after_whole);
    paddings[i] = whole + after_whole - size;
    fits = (paddings[i] <= most_padding) & (whole + 1 != size);
  }
  return fits;
}

bool values_follow_points(const TupleField *field, FieldCells from, const uint64_t *paddings) {
  bool follow = true;
  for (size_t i = 0; from.values && i < from.count; i++) {
    unsigned scale = field->scale - (paddings ? (unsigned)lesser(paddings[i], field->scale) : 0);
    follow &= value_follows_point(&from.values[i], scale);
  }
  return follow;
}

static bool digit_codes(const TupleField *field, FieldCells from, uint64_t *codes,
                        uint64_t *paddings) {
  ScaledCells scaled;
  uint64_t sizes[TUPLE_STRIP];
  size_t after_whole = fraction_size(field->scale);
  bool is_padded = field->least_scale < field->scale;
  if (is_padded && !pad_to_scale(field, from, &scaled, paddings)) return false;
  if (is_padded) from.cells = scaled.cells;
  return text_sizes(from, 1 + after_whole, digits_size(field), sizes) &&
         read_digit_codes(field, from, sizes, codes) &&
         values_follow_points(field, from, is_padded ? paddings : NULL);
}

/* The sort takes -0.0 for 0.0, and their codes would differ. */
static bool stored_number_codes(CellType type, FieldCells from, uint64_t *codes) {
  bool fits = true;
  for (size_t i = 0; i < from.count; i++) {
    uint64_t bits = (uint64_t)from.cells[i].integer;
    codes[i] = type == CELL_REAL ? turn_real_bits(bits) : bits;
    fits &= (from.cells[i].type == type) & (type != CELL_REAL || bits != UINT64_C(1) << 63);
  }
  return fits;
}

/* Seconds, in units of the field's scale. The division is a guess that is then checked. */
static bool time_codes(const TupleField *field, FieldCells from, uint64_t *codes) {
  int64_t units_a_second = (int64_t)powers_of_ten[field->scale];
  uint64_t unit = ATTOSECONDS_A_SECOND / (uint64_t)units_a_second;
  double per_attosecond = 1 / (double)unit;
  bool fits = true;
  for (size_t i = 0; i < from.count; i++) {
    uint64_t attoseconds = value_attoseconds(&from.values[i]);
    int64_t units = (int64_t)((double)(int64_t)attoseconds * per_attosecond + 0.25), code;
    fits &= (value_type(&from.values[i]) == VALUE_TIME) & ((uint64_t)units * unit == attoseconds);
    fits &= !__builtin_mul_overflow(from.values[i].seconds, units_a_second, &code);
    fits &= !__builtin_add_overflow(code, units, &code);
    codes[i] = (uint64_t)code;
  }
  return fits;
}

static bool amount_codes(const TupleField *field, FieldCells from, uint64_t *codes) {
  for (size_t i = 0; i < from.count; i++) {
    const Value *value = &from.values[i];
    if (value_type(value) != VALUE_FIXED || value_scale(value) > field->scale) return false;
    int64_t factor = (int64_t)powers_of_ten[field->scale - value_scale(value)], code;
    if (__builtin_mul_overflow(value->units, factor, &code)) return false;
    codes[i] = (uint64_t)code;
  }
  return true;
}

bool number_codes(const TupleField *field, FieldCells from, uint64_t *codes, uint64_t *paddings) {
  switch (field->kind) {
  case FIELD_DIGITS: return digit_codes(field, from, codes, paddings);
  case FIELD_INTEGER: return stored_number_codes(CELL_INTEGER, from, codes);
  case FIELD_REAL: return stored_number_codes(CELL_REAL, from, codes);
  case FIELD_TIME: return from.values && time_codes(field, from, codes);
  case FIELD_AMOUNT: return from.values && amount_codes(field, from, codes);
  case FIELD_TEXT:
  case FIELD_INTERNED: break;
  }
  return false;
}
