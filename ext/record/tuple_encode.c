/* Each field's codes are shifted into planes, which hold one word of every row's tuple. The planes
 * are woven together at the end. */
#include "record/tuple_encode.h"

#include "record/tuple_placeholders.h"
#include "record/wide_digits.h"

typedef uint64_t Planes[TUPLE_WORDS_MAX][TUPLE_STRIP];

ALWAYS_INLINE void deposit_codes(Planes planes, size_t row, BitRange range, Words codes) {
  uint64_t *plane = planes[range.low / 64] + row;
  unsigned shift = range.low % 64;
  store_words(plane, load_words(plane) | codes << shift);
  if (shift + range.count <= 64) return;
  plane = planes[range.low / 64 + 1] + row;
  store_words(plane, load_words(plane) | codes >> (64 - shift));
}

static uint64_t flip_for(const TupleField *field, BitRange range) {
  return field->descending ? bit_mask(range.count) : 0;
}

/* False unless each code is from `least` to `most`. */
VECTORISED(bool, deposit_numbers,
           (Planes planes, BitRange range, const uint64_t *codes, size_t row_count, uint64_t least,
            uint64_t most, uint64_t flip),
           (planes, range, codes, row_count, least, most, flip)) {
  Words misfits = {0};
  for (size_t row = 0; row < row_count; row += WORD_LANES) {
    Words above_least = load_words(codes + row) - least;
    misfits |= ABOVE(above_least, most - least);
    deposit_codes(planes, row, range, above_least ^ flip);
  }
  return !(any_lane(misfits) >> 63);
}

static bool encode_numbers(const TupleField *field, FieldCells from, Planes planes) {
  uint64_t codes[TUPLE_STRIP], paddings[TUPLE_STRIP];
  if (!number_codes(field, from, codes, paddings)) return false;
  if (field->ranges[RANGE_PADDING].count)
    deposit_numbers(planes, field->ranges[RANGE_PADDING], paddings, from.count, 0, 0, 0);
  return deposit_numbers(planes, field->ranges[RANGE_CODE], codes, from.count,
                         (uint64_t)field->least, (uint64_t)field->most,
                         flip_for(field, field->ranges[RANGE_CODE]));
}

static bool encode_wide_digits(const TupleField *field, FieldCells from, Planes planes) {
  WideCodes codes;
  if (!read_wide_digits(field, from, &codes)) return false;
  const BitRange *ranges = field->ranges;
  deposit_numbers(planes, ranges[RANGE_CODE], codes.high, from.count, 0, 0,
                  flip_for(field, ranges[RANGE_CODE]));
  deposit_numbers(planes, ranges[RANGE_LOW_WORD], codes.low, from.count, 0, 0,
                  flip_for(field, ranges[RANGE_LOW_WORD]));
  if (ranges[RANGE_PADDING].count)
    deposit_numbers(planes, ranges[RANGE_PADDING], codes.paddings, from.count, 0, 0, 0);
  return true;
}

static bool have_prefix(const TupleField *field, FieldCells from) {
  for (size_t at = 0; at < field->prefix_size; at += 16) {
    Bytes16 prefix = load16(field->prefix + at), differing = {0};
#pragma GCC unroll 4
    for (size_t row = 0; row < from.count; row++)
      differing |= load16(from.cells[row].bytes + at) ^ prefix;
    if (first_clear((Bytes16)(differing == 0)) < lesser(field->prefix_size - at, 16)) return false;
  }
  return true;
}

static bool starts_a_word(uint8_t byte) { return byte > '9' || byte == '/'; }

static bool have_no_other_values(FieldCells from) {
  bool have_none = true;
  for (size_t row = 0; from.values && row < from.count; row++)
    have_none &= value_type(&from.values[row]) == VALUE_TEXT;
  return have_none;
}

static bool are_words(const TupleField *field, FieldCells from) {
  bool are_all = have_no_other_values(from);
  if (field->prefix_size ? starts_a_word(*field->prefix) : field->lowest > '9') return are_all;
  for (size_t row = 0; row < from.count; row++) are_all &= cannot_be_number(&from.cells[row]);
  return are_all;
}

/* False unless the bytes after the prefix are all from the field's lowest to its highest. */
VECTORISED(bool, deposit_texts,
           (Planes planes, const TupleField *field, FieldCells from, uint64_t *sizes),
           (planes, field, from, sizes)) {
  for (size_t row = 0; row < from.count; row += WORD_LANES) {
    Words size = load_words(sizes + row);
    size |= size << 32;
    size |= size << 16;
    store_words(sizes + row, size | size << 8);
  }
  int bits = (int)bits_a_byte(field);
  Bytes32 lowest = (Bytes32){0} + field->lowest;
  Bytes32 span = (Bytes32){0} + (uint8_t)(field->highest - field->lowest);
  Words misfits = {0};
  for (size_t word = 0; word < text_word_count(field); word++) {
    BitRange range = field->ranges[word];
    uint64_t flip = flip_for(field, range);
    size_t offset = field->prefix_size + 8 * word;
    Bytes32 places = (Bytes32)((Words){0} + (EACH_BYTE(offset) + UINT64_C(0x0706050403020100)));
    for (size_t row = 0; row < from.count; row += WORD_LANES) {
      Words within = top_bit_bytes(places - (Bytes32)load_words(sizes + row));
      Bytes32 bytes = (Bytes32)cell_words(from.cells + row, offset) - lowest;
      misfits |= (Words)ABOVE(bytes, span) & within;
      Words codes = squeeze_bytes((Words)(bytes + 1) & within, bits);
      deposit_codes(planes, row, range, codes >> (8 * bits - (int)range.count) ^ flip);
    }
  }
  return !(any_lane(misfits) & EACH_BYTE(0x80));
}

_Static_assert(TEXT_SIZE_MAX <= INT8_MAX, "sizes are compared as signed bytes");

static bool encode_texts(const TupleField *field, FieldCells from, Planes planes) {
  uint64_t sizes[TUPLE_STRIP];
  LoweredCells lowered;
  if (field->is_lowered) from.cells = lower_cells(from, &lowered);
  return text_sizes(from, field->shortest, field->longest, sizes) && have_prefix(field, from) &&
         deposit_texts(planes, field, from, sizes) && (!field->is_word || are_words(field, from));
}

_Static_assert((int)TUPLE_STRIP <= (int)INTERNED_AT_ONCE, "a strip is interned in one call");

static bool encode_interned(const TupleField *field, FieldCells from, Planes planes) {
  uint64_t sizes[TUPLE_STRIP], ids[TUPLE_STRIP];
  return text_sizes(from, field->shortest, field->longest, sizes) && have_no_other_values(from) &&
         intern_texts(field->interned, from.cells, from.count, ids) &&
         deposit_numbers(planes, field->ranges[RANGE_ID], ids, from.count, 0, (uint64_t)field->most,
                         0);
}

static bool encode_ordinary_cells(const TupleField *field, FieldCells from, Planes planes) {
  if (!field->has_limits) return false;
  if (field->kind == FIELD_INTERNED) return encode_interned(field, from, planes);
  if (has_wide_digits(field)) return encode_wide_digits(field, from, planes);
  return (field->kind == FIELD_TEXT ? encode_texts : encode_numbers)(field, from, planes);
}

static void clear_codes(const TupleField *field, const PlaceholderRows *found, Planes planes) {
  uint64_t bits[TUPLE_WORDS_MAX] = {0};
  for (size_t i = 0; i < TEXT_WORDS_MAX; i++)
    set_tuple_bits(bits, field->ranges[i], bit_mask(field->ranges[i].count));
  for (size_t word = 0; word < TUPLE_WORDS_MAX; word++)
    for (size_t i = 0; bits[word] && i < found->count; i++)
      planes[word][found->rows[i]] &= ~bits[word];
}

static bool encode_field(const TupleField *field, RowRange rows, Planes planes) {
  PaddedCells copies;
  FieldCells from = pad_cells(field_cells(field, rows), &copies);
  if (!field->placeholder_count) return encode_ordinary_cells(field, from, planes);
  PlaceholderRows found;
  from = set_placeholders_aside(field, from, &copies, &found);
  if (found.count < from.count && !encode_ordinary_cells(field, from, planes)) return false;
  clear_codes(field, &found, planes);
  return deposit_numbers(planes, field->choice, found.choices, from.count, 0, PLACEHOLDERS_MAX, 0);
}

static void encode_parts(const TupleScheme *scheme, RowRange rows, Planes planes) {
  const Shape *shape = scheme->codec->shape;
  const Cell *keys[TUPLE_FIELDS_MAX];
  uint64_t parts[TUPLE_STRIP] = {0};
  for (size_t i = 0; i < shape->key_count; i++) keys[i] = range_cells(rows, shape->keys[i].column);
  parts_by_hash(&shape->partitioning, keys, shape->key_count, rows.count, parts);
  deposit_numbers(planes, scheme->part, parts, rows.count, 0, 0, 0);
}

ALWAYS_INLINE bool encode_words(const TupleScheme *scheme, RowRange rows, uint64_t *restrict tuples,
                                size_t word_count) {
  Planes planes;
  memset(planes, 0, word_count * sizeof *planes);
  for (size_t i = 0; i < scheme->field_count; i++)
    if (!encode_field(&scheme->fields[i], rows, planes)) return false;
  if (scheme->part.count) encode_parts(scheme, rows, planes);
  if (word_count == 1) return memcpy(tuples, planes, rows.count * sizeof *tuples) != NULL;
#pragma GCC unroll 4
  for (size_t row = 0; row < rows.count; row++)
#pragma GCC unroll 4
    for (size_t word = 0; word < word_count; word++)
      tuples[row * word_count + word] = planes[word][row];
  return true;
}

bool encode_tuples(const TupleScheme *scheme, RowRange rows, uint64_t *tuples) {
  return WITH_WORD_COUNT(scheme, encode_words, scheme, rows, tuples);
}
