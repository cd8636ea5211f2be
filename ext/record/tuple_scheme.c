/* Chooses each field's kind, and lays the fields out from the top of the tuple down. */
#include "record/tuple_scheme.h"

#include "record/tuple_limits.h"
#include "record/tuple_placeholders.h"

static void size_ranges(TupleField *field) {
  memset(field->ranges, 0, sizeof field->ranges);
  field->choice = (BitRange){.count = bit_length(field->placeholder_count)};
  if (field->kind == FIELD_INTERNED) {
    field->ranges[1].count = bit_length((uint64_t)field->most);
    field->ranges[0].count = field->term ? field->ranges[1].count : 0;
    return;
  }
  if (field->kind != FIELD_TEXT) {
    field->ranges[0].count = bit_length((uint64_t)field->most - (uint64_t)field->least);
    if (field->kind == FIELD_DIGITS)
      field->ranges[1].count =
          bit_length(fraction_size(field->scale) - fraction_size(field->least_scale));
    return;
  }
  for (size_t word = 0; word < text_word_count(field); word++) {
    size_t byte_count = lesser(field->longest - field->prefix_size - 8 * word, 8);
    field->ranges[word].count = (unsigned)byte_count * bits_a_byte(field);
  }
}

static size_t count_field_bits(TupleField *field) {
  size_ranges(field);
  size_t bit_count = field->choice.count;
  for (size_t i = 0; i < TEXT_WORDS_MAX; i++) bit_count += field->ranges[i].count;
  return bit_count;
}

static TupleField field_of_kind(FieldKind kind, uint32_t column, const TermKey *term) {
  if (!term) return (TupleField){.kind = kind, .column = column};
  return (TupleField){.kind = kind,
                      .column = column,
                      .term = term,
                      .descending = term->flip,
                      .is_auto = term->collation == COLLATE_AUTO,
                      .is_lowered = kind == FIELD_TEXT && term->collation == COLLATE_NOCASE,
                      .is_word = kind == FIELD_TEXT && collates_numbers(term->collation)};
}

/* Of the kinds that suit the term, the one that takes the most rows. With no term, the cells are
 * only carried. Returns how many rows that is. */
static size_t choose_field(TupleField *chosen, uint32_t column, const TermKey *term,
                           RowRange rows) {
  bool reads_numbers = term && collates_numbers(term->collation);
  bool is_auto = term && term->collation == COLLATE_AUTO;
  bool is_lowered = term && term->collation == COLLATE_NOCASE;
  const bool suits[] = {[FIELD_DIGITS] = !term || reads_numbers,
                        [FIELD_TEXT] = !term || reads_numbers || is_lowered ||
                                       term->collation == COLLATE_BINARY,
                        [FIELD_INTEGER] = true,
                        [FIELD_REAL] = true,
                        [FIELD_TIME] = is_auto,
                        [FIELD_AMOUNT] = is_auto};
  size_t most_taken = 0;
  for (size_t kind = 0; kind < COUNT_OF(suits) && most_taken < rows.count; kind++) {
    if (!suits[kind]) continue;
    TupleField field = field_of_kind((FieldKind)kind, column, term);
    size_t taken = widen_field(&field, rows);
    if (taken > most_taken) *chosen = field;
    most_taken = greater(most_taken, taken);
  }
  return most_taken;
}

typedef struct {
  TupleScheme scheme;
  RowRange rows;
  bool may_intern;
} SchemeChoice;

/* A few odd rows among the first do not rule tuples out. */
static bool takes_enough(size_t taken, RowRange rows) {
  return taken >= rows.count - rows.count / 32;
}

/* Looking a text up costs about as much as one more word in its tuple. */
static bool add_tuple_field(SchemeChoice *choice, uint32_t column, const TermKey *term) {
  TupleScheme *scheme = &choice->scheme;
  if (scheme->field_count == TUPLE_FIELDS_MAX) return false;
  TupleField *field = &scheme->fields[scheme->field_count++];
  bool fits = takes_enough(choose_field(field, column, term, choice->rows), choice->rows);
  bool is_long = field->kind == FIELD_TEXT && !field->is_lowered && count_field_bits(field) > 64;
  bool may_intern = choice->may_intern && (!term || scheme->codec->options.allows_ranks);
  if (!may_intern || (fits && !is_long)) return fits;
  TupleField interned = field_of_kind(FIELD_INTERNED, column, term);
  if (!takes_enough(widen_field(&interned, choice->rows), choice->rows)) return fits;
  *field = interned;
  return true;
}

static bool keep_cells(SchemeChoice *choice, uint32_t column) {
  return field_of_column(&choice->scheme, column) || add_tuple_field(choice, column, NULL);
}

static bool choose_tuple_fields(SchemeChoice *choice) {
  const TupleScheme *scheme = &choice->scheme;
  const Shape *shape = scheme->codec->shape;
  const TermKey *terms = scheme->codec->terms;
  for (size_t i = 0; i < shape_term_count(shape); i++)
    if (!add_tuple_field(choice, terms[i].column, &terms[i])) return false;
  for (size_t i = 0; i < shape->key_count; i++)
    if (!keep_cells(choice, shape->keys[i].column)) return false;
  for (size_t i = 0; i < shape->value_count; i++)
    if (!keep_cells(choice, shape->values[i])) return false;
  for (size_t column = shape->width; column < shape_sorted_width(shape); column++)
    if (!keep_cells(choice, (uint32_t)column)) return false;
  return !scheme->codec->options.keeps_first_order || keep_cells(choice, shape->orders[0].column);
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
    bool counts_in_order = field->term && (field->kind == FIELD_TEXT || i == 0);
    if (counts_in_order == in_order) place_range(&field->ranges[i], top);
  }
}

static void set_top_bits(uint64_t *mask, size_t word_count, unsigned bit_count) {
  for (size_t word = word_count; word--; bit_count -= (unsigned)lesser(bit_count, 64))
    mask[word] = ~bit_mask(64 - (unsigned)lesser(bit_count, 64));
}

static size_t size_in_record(const TupleField *field) {
  if (field->kind == FIELD_TEXT) return field->longest - !!field->term * field->prefix_size + 2;
  if (field->kind == FIELD_INTERNED) return field->longest + PACKED_OVERHEAD;
  if (field->kind != FIELD_DIGITS) return PACKED_OVERHEAD;
  return (field->longest + fraction_size(field->scale)) / (1 + !!field->term) + 2;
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

/* False if the fields need too many bits. */
static bool lay_out_fields(TupleScheme *scheme) {
  TupleField *fields = scheme->fields;
  size_t bit_count = scheme->part.count;
  scheme->record_size = RECORD_HEADER + scheme->codec->part_size;
  scheme->has_ranks = false;
  for (TupleField *field = fields; field < fields + scheme->field_count; field++) {
    bit_count += count_field_bits(field);
    scheme->has_ranks |= field->kind == FIELD_INTERNED && field->term;
    scheme->record_size += size_in_record(field);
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

/* Any other key is first given its one spelling, which only a record has: see part_key.c. */
static bool keys_hash_as_they_stand(const TupleScheme *scheme) {
  const Codec *codec = scheme->codec;
  for (size_t i = 0; scheme->part.count && i < codec->shape->key_count; i++) {
    const TupleField *field = &scheme->fields[i];
    bool is_integer = field->kind == FIELD_INTEGER && codec->hashed_number_types[i] == CELL_INTEGER;
    if (field->term->collation != COLLATE_BINARY || !(is_integer || field_has_any_text(field)))
      return false;
  }
  return true;
}

static TupleScheme *keep_scheme(Context *context, TupleScheme *scheme) {
  TupleScheme *kept = lay_out_fields(scheme) ? allocate(context, sizeof *kept) : NULL;
  if (kept) *kept = *scheme;
  return kept;
}

TupleScheme *tuple_scheme_new(Context *context, Codec *codec, RowRange rows) {
  const Shape *shape = codec->shape;
  if (shape->partitioning.partitioner == PARTITION_COLUMN || codec->options.ranked ||
      !codec->term_count || shape->width > TUPLE_FIELDS_MAX)
    return NULL;
  if (shape->has_states && !shape->state_word_count) return NULL;
  SchemeChoice choice = {{.codec = codec}, rows, .may_intern = context->is_long};
  if (codec->part_size) choice.scheme.part.count = bit_length(shape->partitioning.parts - 1);
  if (!choose_tuple_fields(&choice) || !keys_hash_as_they_stand(&choice.scheme)) return NULL;
  TupleScheme *scheme = keep_scheme(context, &choice.scheme);
  for (size_t i = 0; scheme && i < scheme->field_count; i++)
    if (scheme->fields[i].kind == FIELD_INTERNED)
      scheme->fields[i].interned = intern_table_new(context);
  if (!failed(context)) return scheme;
  tuple_scheme_free(context, scheme);
  return NULL;
}

/* The whole scheme must still fit a tuple. */
static void replace_closed_table(TupleScheme *scheme, size_t index) {
  InternTable *interned = scheme->fields[index].interned;
  if (!interned || !intern_table_needs_replacing(interned)) return;
  TupleScheme replaced = *scheme;
  if (spell_out_field(&replaced.fields[index]) && lay_out_fields(&replaced))
    *scheme = replaced;
  else
    intern_table_must_stay(interned);
}

TupleScheme *tuple_scheme_widen(Context *context, TupleScheme *narrower, RowRange rows) {
  TupleScheme scheme = *narrower;
  scheme.narrower = narrower;
  scheme.generation++;
  bool is_wider = false;
  for (size_t i = 0; i < scheme.field_count; i++) {
    replace_closed_table(&scheme, i);
    widen_field(&scheme.fields[i], rows);
    is_wider |= !have_same_limits(&scheme.fields[i], &narrower->fields[i]);
  }
  return is_wider ? keep_scheme(context, &scheme) : NULL;
}

void tuple_scheme_free(Context *context, TupleScheme *scheme) {
  for (size_t i = 0; scheme && !scheme->narrower && i < scheme->field_count; i++)
    intern_table_free(scheme->fields[i].interned);
  release(context, scheme);
}

void settle_scheme_texts(const TupleScheme *scheme) {
  while (scheme && scheme->narrower) scheme = scheme->narrower;
  for (size_t i = 0; scheme && i < scheme->field_count; i++)
    if (scheme->fields[i].interned) settle_interned(scheme->fields[i].interned);
}

static bool is_plain_range(uint8_t lowest, uint8_t highest, uint8_t special) {
  return lowest > '"' && (special < lowest || special > highest);
}

static bool are_plain_bytes(const uint8_t *bytes, size_t size, uint8_t special) {
  for (size_t i = 0; i < size; i++)
    if (!is_plain_range(bytes[i], bytes[i], special)) return false;
  return true;
}

bool field_is_plain(const TupleField *field, uint8_t special) {
  for (size_t i = 0; i < field->placeholder_count; i++) {
    const Placeholder *placeholder = &field->placeholders[i];
    if (!placeholder->size || !are_plain_bytes(placeholder->bytes, placeholder->size, special))
      return false;
  }
  if (field->kind == FIELD_INTERNED) return interned_texts_are_plain(field->interned, special);
  if (field->kind != FIELD_TEXT) return is_plain_range('-', '9', special);
  if (!are_plain_bytes(field->prefix, field->prefix_size, special)) return false;
  return field->shortest && is_plain_range(field->lowest, field->highest, special);
}
