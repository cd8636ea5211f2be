/* Chooses each field's kind, and keeps the chain of ever wider schemes. */
#include "record/tuple_scheme.h"

#include "record/tuple_layout.h"
#include "record/tuple_limits.h"

static TupleField field_of_kind(FieldKind kind, uint32_t column, const TermKey *term) {
  size_t shortest = kind == FIELD_DIGITS;
  if (!term) return (TupleField){.kind = kind, .column = column, .shortest = shortest};
  return (TupleField){.kind = kind,
                      .column = column,
                      .shortest = shortest,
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
  bool may_intern, interns_numbers;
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
  is_long |= choice->interns_numbers && has_wide_digits(field);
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
  for (size_t i = 0; i < shape->argument_count; i++)
    if (!keep_cells(choice, shape->arguments[i])) return false;
  for (size_t column = shape->width; column < shape_sorted_width(shape); column++)
    if (!keep_cells(choice, (uint32_t)column)) return false;
  return !scheme->codec->options.keeps_first_order || keep_cells(choice, shape->orders[0].column);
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
  if (!choose_tuple_fields(&choice)) return NULL;
  if (!lay_out_fields(&choice.scheme)) { /* ids of long numbers may fit, if those repeat */
    choice.interns_numbers = true;
    choice.scheme.field_count = 0;
    if (!choose_tuple_fields(&choice)) return NULL;
  }
  if (!keys_hash_as_they_stand(&choice.scheme)) return NULL;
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
  if (stop_interning(&replaced.fields[index]) && lay_out_fields(&replaced))
    *scheme = replaced;
  else
    intern_table_keep_closed(interned);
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
