/* Lays the fields out from the top of the tuple down. */
#include "record/tuple_layout.h"

#include "record/tuple_placeholders.h"

static void size_ranges(TupleField *field) {
  memset(field->ranges, 0, sizeof field->ranges);
  field->choice = (BitRange){.count = bit_length(field->placeholder_count)};
  if (field->kind == FIELD_INTERNED) {
    field->ranges[RANGE_ID].count = bit_length((uint64_t)field->most);
    field->ranges[RANGE_RANK].count = field->term ? field->ranges[RANGE_ID].count : 0;
    return;
  }
  if (field->kind != FIELD_TEXT) {
    field->ranges[RANGE_CODE].count = bit_length((uint64_t)field->most - (uint64_t)field->least);
    if (has_wide_digits(field)) {
      field->ranges[RANGE_CODE].count = 4 * (unsigned)digits_size(field) + field->is_signed - 64;
      field->ranges[RANGE_LOW_WORD].count = 64;
    }
    if (field->kind == FIELD_DIGITS)
      field->ranges[RANGE_PADDING].count =
          bit_length(fraction_size(field->scale) - fraction_size(field->least_scale));
    return;
  }
  for (size_t word = 0; word < text_word_count(field); word++) {
    size_t byte_count = lesser(field->longest - field->prefix_size - 8 * word, 8);
    field->ranges[word].count = (unsigned)byte_count * bits_a_byte(field);
  }
}

size_t count_field_bits(TupleField *field) {
  size_ranges(field);
  size_t bit_count = field->choice.count;
  for (size_t i = 0; i < TEXT_WORDS_MAX; i++) bit_count += field->ranges[i].count;
  return bit_count;
}

static void place_range(BitRange *range, unsigned *top) {
  if (!range->count) return;
  *top -= range->count;
  range->low = *top;
}

/* Gives bits from `*top` down to the field's ranges that count in the order, or to its others. */
static void place_ranges(TupleField *field, bool in_order, unsigned *top) {
  if ((field->term != NULL) == in_order) place_range(&field->choice, top);
  for (size_t i = 0; i < TEXT_WORDS_MAX; i++) {
    bool is_carried = i == (field->kind == FIELD_INTERNED ? (size_t)RANGE_ID : RANGE_PADDING);
    bool counts_in_order = field->term && (field->kind == FIELD_TEXT || !is_carried);
    if (counts_in_order == in_order) place_range(&field->ranges[i], top);
  }
}

static void set_top_bits(uint64_t *mask, size_t word_count, unsigned bit_count) {
  for (size_t word = word_count; word--; bit_count -= (unsigned)lesser(bit_count, 64))
    mask[word] = ~bit_mask(64 - (unsigned)lesser(bit_count, 64));
}

/* A record leaves out the prefix of any term. But tasks are cut by this size too, and their lists
 * have each item whole, so only a key's prefix goes uncounted. */
static size_t size_in_record(const TupleField *field, bool is_key) {
  if (field->kind == FIELD_TEXT) return field->longest - (is_key ? field->prefix_size : 0) + 2;
  if (field->kind == FIELD_INTERNED) return field->longest + PACKED_OVERHEAD;
  if (field->kind != FIELD_DIGITS) return PACKED_OVERHEAD;
  size_t size = digits_size(field);
  if (!field->term) return size + 2;
  return size / 2 + 2 + (field->shortest > 1 ? size + 1 + TERM_NUMBER_SIZE : 0);
}

size_t size_as_records(const TupleScheme *scheme, RowRange rows) {
  size_t size = rows.count * scheme->record_size;
  for (size_t i = 0; i < scheme->field_count; i++) {
    const TupleField *field = &scheme->fields[i];
    if (field->kind != FIELD_INTERNED) continue;
    const Cell *cells = range_cells(rows, field->column);
    size -= rows.count * field->longest;
    for (size_t row = 0; row < rows.count; row++) size += cells[row].size;
  }
  return size;
}

static void find_unlisted_bits(TupleScheme *scheme) {
  memset(scheme->unlisted, 0, sizeof scheme->unlisted);
  memset(scheme->unlisted_mask, 0, sizeof scheme->unlisted_mask);
  if (!scheme->codec->options.skips_nulls) return;
  const TupleField *field = field_of_column(scheme, scheme->codec->shape->values[0]);
  for (size_t i = 0; i < field->placeholder_count; i++) {
    if (field->placeholders[i].type != CELL_NULL) continue;
    scheme->has_unlisted = true;
    set_tuple_bits(scheme->unlisted, field->choice, placeholder_choice(field, i));
    set_tuple_bits(scheme->unlisted_mask, field->choice, bit_mask(field->choice.count));
  }
}

/* A column that is listed twice has one field, but both lists take room. */
static size_t size_of_repeated_values(const TupleScheme *scheme) {
  const Shape *shape = scheme->codec->shape;
  bool is_listed[TUPLE_FIELDS_MAX] = {0};
  size_t size = 0;
  for (size_t i = 0; i < shape->value_count; i++) {
    uint32_t column = shape->values[i];
    if (is_listed[column]) size += size_in_record(field_of_column(scheme, column), false);
    is_listed[column] = true;
  }
  return size;
}

bool lay_out_fields(TupleScheme *scheme) {
  TupleField *fields = scheme->fields;
  size_t bit_count = scheme->part.count;
  scheme->record_size = RECORD_HEADER + scheme->codec->part_size + size_of_repeated_values(scheme);
  scheme->has_ranks = false;
  for (TupleField *field = fields; field < fields + scheme->field_count; field++) {
    bit_count += count_field_bits(field);
    scheme->has_ranks |= field->kind == FIELD_INTERNED && field->term;
    scheme->record_size += size_in_record(field, field < fields + scheme->codec->shape->key_count);
  }
  scheme->word_count = greater(round_up(bit_count, 64) / 64, 1);
  scheme->stored_size = greater(round_up(bit_count, 8) / 8, 1);
  if (scheme->word_count > TUPLE_WORDS_MAX) return false;
  unsigned all = 64 * (unsigned)scheme->word_count, top = all;
  place_range(&scheme->part, &top);
  scheme->key_bits = all - top;
  for (size_t i = 0; i < scheme->field_count; i++) {
    place_ranges(&fields[i], true, &top);
    if (i < scheme->codec->shape->key_count) scheme->key_bits = all - top;
  }
  scheme->sort_bits = all - top;
  for (size_t i = 0; i < scheme->field_count; i++) place_ranges(&fields[i], false, &top);
  set_top_bits(scheme->key_mask, scheme->word_count, scheme->key_bits);
  set_top_bits(scheme->sort_mask, scheme->word_count, scheme->sort_bits);
  find_unlisted_bits(scheme);
  return true;
}
