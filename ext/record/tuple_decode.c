/* Each text is written into a slot of its field's greatest size, and its cell points there. */
#include "record/tuple_decode.h"

#include "record/tuple_placeholders.h"
#include "record/wide_digits.h"

static size_t slot_size_for(const TupleField *field) {
  if (field->kind == FIELD_TEXT) return field->prefix_size + 8 * text_word_count(field);
  if (has_wide_digits(field)) return WIDE_DIGITS_SLOT;
  return field->kind == FIELD_DIGITS ? NARROW_DIGITS_MAX : 0;
}

/* Where a field's slots start among the texts. A prefix is copied in whole vectors. */
static size_t slots_offset(const TupleScheme *scheme, const TupleField *field) {
  size_t offset = 0;
  for (const TupleField *earlier = scheme->fields; earlier < field; earlier++)
    offset += slot_size_for(earlier) * TUPLE_STRIP + 16;
  return offset;
}

bool tuple_decoder_prepare(Context *context, TupleDecoder *decoder, const TupleScheme *scheme) {
  size_t size = slots_offset(scheme, scheme->fields + scheme->field_count);
  return batch_reserve(context, &decoder->builder, shape_sorted_width(scheme->codec->shape),
                       TUPLE_STRIP) &&
         buffer_reserve(context, &decoder->texts, size);
}

/* Some tuples, of which a multiple of WORD_LANES may be read. */
typedef struct {
  const uint64_t *words;
  size_t count, word_count;
} Strip;

ALWAYS_INLINE Words extract_codes(Strip strip, size_t row, BitRange range, bool descending) {
  const uint64_t *word = strip.words + row * strip.word_count + range.low / 64;
  size_t stride = strip.word_count * sizeof *word;
  unsigned shift = range.low % 64;
  Words codes = (strip.word_count == 1 ? load_words(word) : load_apart(word, stride)) >> shift;
  if (shift + range.count > 64) codes |= load_apart(word + 1, stride) << (64 - shift);
  return (codes ^ -(uint64_t)descending) & bit_mask(range.count);
}

VECTORISED(Cell *, decode_texts,
           (const TupleField *field, Strip strip, uint8_t *slots, Cell *cells),
           (field, strip, slots, cells)) {
  size_t stride = slot_size_for(field), prefix_size = field->prefix_size;
  for (size_t row = 0; prefix_size && row < strip.count; row++)
    copy_short(slots + row * stride, field->prefix, prefix_size);
  uint64_t present[TUPLE_STRIP]; /* for each place in a word, how many words have a byte there */
  memset(present, 0, round_up(strip.count, WORD_LANES) * sizeof *present);
  int bits = (int)bits_a_byte(field);
  uint8_t below_lowest = field->lowest - 1;
  bool descending = field->descending;
  for (size_t word = 0; word < text_word_count(field); word++) {
    BitRange range = field->ranges[word];
    for (size_t row = 0; row < strip.count; row += WORD_LANES) {
      Words codes = extract_codes(strip, row, range, descending) << (8 * bits - (int)range.count);
      Bytes32 bytes = (Bytes32)spread_bytes(codes, bits);
      store_words(present + row,
                  load_words(present + row) + ((Words)(bytes | -bytes) >> 7 & EACH_BYTE(1)));
      store_apart(slots + row * stride + prefix_size + 8 * word, stride,
                  (Words)(bytes + below_lowest));
    }
  }
  Words starts = (uintptr_t)slots + (Words){0, stride, 2 * stride, 3 * stride};
  for (size_t row = 0; row < strip.count; row += WORD_LANES, starts += WORD_LANES * stride) {
    Words sizes = load_words(present + row);
    sizes += sizes >> 32;
    sizes += sizes >> 16;
    store_text_cells(cells + row, starts, ((sizes + (sizes >> 8)) & 0xFF) + prefix_size);
  }
  return cells;
}

/* A number is written with zeros before it, and its cell starts after those. The last two are
 * constant.
 */
ALWAYS_INLINE void write_digits(const TupleField *field, Strip strip, uint8_t *slots, Cell *cells,
                                bool is_long, bool is_signed) {
  BitRange range = field->ranges[RANGE_CODE], padding = field->ranges[RANGE_PADDING];
  uint64_t zeros_before = EACH_BYTE('0') ^ point_bits(field, false);
  uint64_t zeros_last = EACH_BYTE('0') ^ point_bits(field, true);
  uint64_t least = (uint64_t)field->least;
  uint64_t always_shown = UINT64_C(1) << 4 * (field->shortest - 1 + fraction_size(field->scale));
  bool descending = field->descending;
  size_t stride = is_long ? 16 : 8;
  Words ends = (uintptr_t)slots + (Words){stride, 2 * stride, 3 * stride, 4 * stride};
  for (size_t row = 0; row < strip.count; row += WORD_LANES, ends += WORD_LANES * stride) {
    Words code = extract_codes(strip, row, range, descending) + least;
    Words negative = is_signed ? top_bit_words(code) : (Words){0},
          digits = (code ^ negative) - negative;
    Words shown = digits | always_shown;
    Words is_past_word = is_long ? top_bit_words(-(shown >> 32)) : (Words){0};
    Words size = highest_bits(choose_words(is_past_word, shown >> 32, shown)) / 4 + 1;
    size += (is_past_word & 8) - negative;
    Words minus = (negative & ('-' ^ '0')) << 8 * (-size % 8);
    Words is_minus_before = is_long ? top_bit_words(8 - size) : (Words){0};
    Words last = spread_bytes(digits & UINT32_MAX, 4) ^ zeros_last ^ (minus & ~is_minus_before);
    Words before = spread_bytes(digits >> 32, 4) ^ zeros_before ^ (minus & is_minus_before);
    if (is_long) {
      store_words(slots + row * stride, (Words){before[0], last[0], before[1], last[1]});
      store_words(slots + (row + 2) * stride, (Words){before[2], last[2], before[3], last[3]});
    } else {
      store_words(slots + row * stride, last);
    }
    Words starts = ends - size;
    if (padding.count) size -= extract_codes(strip, row, padding, false);
    store_text_cells(cells + row, starts, size);
  }
}

VECTORISED(Cell *, decode_digits,
           (const TupleField *field, Strip strip, uint8_t *slots, Cell *cells),
           (field, strip, slots, cells)) {
  WITH_DIGITS_FORM(field, write_digits, field, strip, slots, cells);
  return cells;
}

VECTORISED(uint64_t *, read_codes,
           (Strip strip, BitRange range, bool descending, uint64_t least, uint64_t *codes),
           (strip, range, descending, least, codes)) {
  for (size_t row = 0; row < strip.count; row += WORD_LANES)
    store_words(codes + row, extract_codes(strip, row, range, descending) + least);
  return codes;
}

static void read_number_codes(const TupleField *field, Strip strip, uint64_t *codes) {
  read_codes(strip, field->ranges[RANGE_CODE], field->descending, (uint64_t)field->least, codes);
}

static Cell *decode_wide_digits(const TupleField *field, Strip strip, uint8_t *slots, Cell *cells) {
  WideCodes codes;
  read_codes(strip, field->ranges[RANGE_CODE], field->descending, 0, codes.high);
  read_codes(strip, field->ranges[RANGE_PADDING], false, 0, codes.paddings);
  read_codes(strip, field->ranges[RANGE_LOW_WORD], field->descending, 0, codes.low);
  write_wide_digits(field, &codes, strip.count, slots, cells);
  return cells;
}

static Cell *decode_stored_numbers(const TupleField *field, Strip strip, Cell *cells) {
  uint64_t codes[TUPLE_STRIP];
  read_number_codes(field, strip, codes);
  bool is_real = field->kind == FIELD_REAL;
  for (size_t row = 0; row < strip.count; row++)
    cells[row] = (Cell){.integer = (int64_t)(is_real ? turn_real_bits(codes[row]) : codes[row]),
                        .type = is_real ? CELL_REAL : CELL_INTEGER};
  return cells;
}

static void decode_interned(const TupleField *field, Strip strip, Cell *cells) {
  uint64_t ids[TUPLE_STRIP];
  read_codes(strip, field->ranges[RANGE_ID], false, 0, ids);
  find_interned(field->interned, ids, strip.count, cells);
}

static Value time_of_code(int64_t code, unsigned scale) {
  int64_t units_a_second = (int64_t)powers_of_ten[scale], units = code % units_a_second;
  bool borrows = units < 0;
  return time_value(code / units_a_second - borrows,
                    (uint64_t)(units + borrows * units_a_second) * powers_of_ten[18 - scale]);
}

/* As they came, or in small letters for a NOCASE term. */
static bool has_cells_of(const TupleScheme *scheme, uint32_t column) {
  for (size_t i = 0; i < scheme->field_count; i++)
    if (scheme->fields[i].column == column && scheme->fields[i].is_lowered) return true;
  return field_of_column(scheme, column) != NULL;
}

/* If no other field has the column's cells, any text will do beside the values. */
static Value *decode_values(const TupleScheme *scheme, const TupleField *field, Strip strip,
                            BatchBuilder *builder) {
  static const uint8_t any_text[1 + SLACK] = "0";
  uint64_t codes[TUPLE_STRIP];
  read_number_codes(field, strip, codes);
  Value *values = builder_add_values(builder, field->column);
  builder->columns[field->column].value_types = 1U << VALUE_TIME | 1U << VALUE_FIXED;
  if (field->placeholder_count)
    builder->columns[field->column].value_types |= 1U << VALUE_TEXT | 1U << VALUE_EMPTY;
  for (size_t row = 0; row < strip.count; row++)
    values[row] = field->kind == FIELD_TIME ? time_of_code((int64_t)codes[row], field->scale)
                                            : fixed_value((int64_t)codes[row], field->scale);
  if (has_cells_of(scheme, field->column)) return values;
  for (size_t row = 0; row < strip.count; row++)
    builder_cells(builder, field->column)[row] = text_cell(any_text, 1);
  return values;
}

Cell *decode_field(const TupleScheme *scheme, TupleDecoder *decoder, const TupleField *field,
                   const uint64_t *tuples, size_t tuple_count) {
  uint64_t padded[TUPLE_STRIP * TUPLE_WORDS_MAX];
  Strip strip = {tuples, tuple_count, scheme->word_count};
  if (tuple_count % WORD_LANES) {
    memset(padded, 0, round_up(tuple_count, WORD_LANES) * tuple_size(scheme));
    strip.words = memcpy(padded, tuples, tuple_count * tuple_size(scheme));
  }
  uint8_t *slots = decoder->texts.bytes + slots_offset(scheme, field);
  Cell *cells = builder_cells(&decoder->builder, field->column);
  if (field->is_lowered && field_of_column(scheme, field->column)) return cells;
  Value *values = NULL;
  switch (field->kind) {
  case FIELD_TEXT: decode_texts(field, strip, slots, cells); break;
  case FIELD_INTERNED: decode_interned(field, strip, cells); break;
  case FIELD_DIGITS:
    (has_wide_digits(field) ? decode_wide_digits : decode_digits)(field, strip, slots, cells);
    break;
  case FIELD_INTEGER:
  case FIELD_REAL: decode_stored_numbers(field, strip, cells); break;
  case FIELD_TIME:
  case FIELD_AMOUNT: values = decode_values(scheme, field, strip, &decoder->builder); break;
  }
  if (!field->placeholder_count) return cells;
  uint64_t choices[TUPLE_STRIP];
  read_codes(strip, field->choice, false, 0, choices);
  restore_placeholders(field, choices, tuple_count, cells, values);
  return cells;
}

Batch decode_tuples(const TupleScheme *scheme, TupleDecoder *decoder, const uint64_t *tuples,
                    size_t tuple_count) {
  for (size_t i = 0; i < scheme->field_count; i++)
    decode_field(scheme, decoder, &scheme->fields[i], tuples, tuple_count);
  return builder_batch(&decoder->builder, tuple_count);
}

bool expand_tuples(Context *context, const TupleScheme *scheme, TupleDecoder *decoder,
                   const uint64_t *tuples, size_t tuple_count, Encoder *encoder) {
  if (!tuple_decoder_prepare(context, decoder, scheme)) return false;
  for (size_t done = 0; done < tuple_count; done += TUPLE_STRIP) {
    Batch batch = decode_tuples(scheme, decoder, tuples + done * scheme->word_count,
                                lesser(tuple_count - done, TUPLE_STRIP));
    if (!encode_batch(context, scheme->codec, encoder, &batch)) return false;
  }
  return true;
}

void tuple_decoder_free(Context *context, TupleDecoder *decoder) {
  buffer_free(context, &decoder->builder.memory);
  buffer_free(context, &decoder->texts);
}
