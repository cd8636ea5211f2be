/* Texts are read and written a cell at a time, and their codes are checked and shifted four at a
 * time. Nothing branches on the data. */
#include "record/wide_digits.h"

/* The bit of the high word that a signed field sets for a number that is not negative. */
static uint64_t plus_bit(const TupleField *field) {
  return UINT64_C(1) << 4 * (digits_size(field) - NARROW_DIGITS_MAX);
}

/* Any of the first `size` bytes that is no digit counts as a zero, and so do all later ones. */
ALWAYS_INLINE uint64_t sixteen_half_bytes(Bytes16 text, size_t size) {
  return __builtin_bswap64(pack_half_bytes((text - '0') & digit_lanes(text) & first_lanes(size)));
}

/* Puts each text's first byte at the top of its code, and finds its point or else its end. False
 * unless all are digits, perhaps after a minus and with one point. */
VECTORISED(bool, pack_wide_texts,
           (FieldCells from, WideCodes *restrict codes, uint64_t *restrict points),
           (from, codes, points)) {
  uint64_t strange = 0;
  for (size_t i = 0; i < from.count; i++) {
    const uint8_t *text = from.cells[i].bytes;
    size_t size = from.cells[i].size, head_size = lesser(size, 16);
    Bytes16 head = load16(text), tail = load16(text + 16);
    codes->high[i] = sixteen_half_bytes(head, head_size);
    codes->low[i] = sixteen_half_bytes(tail, size - head_size);
    uint64_t digits = lane_bits(digit_lanes(head)) | lane_bits(digit_lanes(tail)) << 16;
    uint64_t stops = ~(digits | (*text == '-')) | UINT64_MAX << size;
    size_t point = points[i] = (size_t)__builtin_ctzll(stops);
    size_t end = (size_t)__builtin_ctzll(stops & (stops - 1));
    strange |= ((text[point] ^ '.') | (end ^ size)) * (size - point);
  }
  return !strange;
}

/* Lines the points up, and gives the codes their signs. The paddings come in as the sizes. */
VECTORISED(bool, align_wide_codes,
           (const TupleField *field, FieldCells from, const uint64_t *points,
            WideCodes *restrict codes),
           (field, from, points, codes)) {
  const uint64_t shortest = field->shortest, longest = field->longest, is_signed = field->is_signed;
  const uint64_t after_whole = fraction_size(field->scale), plus = plus_bit(field);
  const uint64_t least_after_whole = fraction_size(field->least_scale);
  Words misfits = {0};
  for (size_t i = 0; i < from.count; i += WORD_LANES) {
    Words point = load_words(points + i), fraction = load_words(codes->paddings + i) - point;
    Words first = cell_words(from.cells + i, 0) ^ EACH_BYTE('0'), negative = take_minus(&first);
    Words padding = after_whole - fraction;
    misfits |= find_odd_wholes(first, negative, point - negative - shortest) | (longest - point);
    misfits |= padding | (fraction - least_after_whole) | ((fraction ^ 1) - 1);

    Words distance = 4 * (WIDE_DIGITS_SLOT - point - after_whole), shift = distance % 64;
    Words is_near = top_bit_words(distance - 64), top = load_words(codes->high + i);
    Words bottom = load_words(codes->low + i) >> shift | top << 1 << (63 - shift);
    Words high = top >> shift & is_near, low = choose_words(is_near, bottom, top >> shift);
    Words is_zero = ~(high | low | -(high | low));
    misfits |= (is_signed - negative) | (is_zero & -negative);
    store_words(codes->high + i, (high | plus * is_signed) ^ (-negative & (2 * plus - 1)));
    store_words(codes->low + i, low ^ -negative);
    store_words(codes->paddings + i, padding);
  }
  return !(any_lane(misfits) >> 63);
}

bool read_wide_digits(const TupleField *field, FieldCells from, WideCodes *codes) {
  uint64_t points[TUPLE_STRIP];
  return text_sizes(from, 1, digits_size(field), codes->paddings) &&
         pack_wide_texts(from, codes, points) && align_wide_codes(field, from, points, codes) &&
         values_follow_points(field, from, codes->paddings);
}

/* A number is written with zeros before it, and its cell starts after those. */
VECTORISED(Cell *, write_wide_texts,
           (const TupleField *field, const WideCodes *codes, size_t row_count, uint8_t *slots,
            Cell *cells),
           (field, codes, row_count, slots, cells)) {
  uint8_t blank[WIDE_DIGITS_SLOT];
  memset(blank, '0', sizeof blank);
  if (field->scale) blank[WIDE_DIGITS_SLOT - fraction_size(field->scale)] = '.';
  const Bytes16 blank_head = load16(blank), blank_tail = load16(blank + 16);
  const uint64_t magnitude = plus_bit(field) - 1, plus = field->is_signed * plus_bit(field);
  const size_t least_size = field->shortest + fraction_size(field->scale);
  for (size_t row = 0; row < row_count; row++, slots += WIDE_DIGITS_SLOT) {
    uint64_t negative = (codes->high[row] - plus) >> 63;
    uint64_t high = (codes->high[row] ^ -negative) & magnitude, low = codes->low[row] ^ -negative;
    store16(slots, unpack_half_bytes(__builtin_bswap64(high)) | blank_head);
    store16(slots + 16, unpack_half_bytes(__builtin_bswap64(low)) | blank_tail);
    size_t bit_count =
        greater(bit_length(low | 1), (64 + bit_length(high | 1)) & -(size_t)(high != 0));
    size_t size = greater((bit_count + 3) / 4, least_size);
    slots[WIDE_DIGITS_SLOT - size - 1] = '-';
    size += negative;
    cells[row] = text_cell(slots + WIDE_DIGITS_SLOT - size, size - codes->paddings[row]);
  }
  return cells;
}

void write_wide_digits(const TupleField *field, const WideCodes *codes, size_t row_count,
                       uint8_t *slots, Cell *cells) {
  write_wide_texts(field, codes, row_count, slots, cells);
}
