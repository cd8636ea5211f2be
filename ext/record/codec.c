/* Works out a job's record layout, and finds the fields in a record's payload. */
#include "record/codec.h"

static size_t part_size_for(const Partitioning *partitioning) {
  if (partitioning->partitioner == PARTITION_RANGE) return 0; /* known only once sorted */
  size_t size = 0;
  for (uint32_t last = partitioning->parts - 1; last; last >>= 8) size++;
  return size;
}

static void add_term(Codec *codec, const Term *term) {
  enum { WITHIN_KIND = 3 }; /* see term_key.h */
  bool reverses_kinds = term->descending && term->collation != COLLATE_AUTO;
  codec->terms[codec->term_count++] = (TermKey){
      .column = term->column,
      .collation = term->collation == COLLATE_HOST ? COLLATE_BINARY : term->collation,
      .flip = -(uint64_t)term->descending,
      .tag_flip = reverses_kinds ? UINT8_MAX : WITHIN_KIND * term->descending,
      .nulls_high = term->nulls_last != reverses_kinds,
  };
}

static void sort_by_stand_ins(Codec *codec) {
  uint32_t column = (uint32_t)shape_sorted_width(codec->shape);
  for (size_t i = 0; i < codec->term_count; i++)
    if (shape_term(codec->shape, i)->collation == COLLATE_HOST) codec->terms[i].column = column++;
}

/* Natural keys lose zeros and case, so their text would need its original every time. */
static bool can_give_back(const TermKey *term, uint32_t column) {
  return term->column == column && !term->is_lossy &&
         (term->collation == COLLATE_BINARY || collates_numbers(term->collation));
}

/* Only terms from `first` to before `end` are tried, so that a list need not look through the key.
 */
static void add_field(Codec *codec, uint32_t column, size_t first, size_t end) {
  for (size_t tried = 0; tried < end - first; tried++) {
    size_t i = first + (codec->field_count - first + tried) % (end - first); /* likeliest first */
    if (shape_term(codec->shape, i)->column != column) continue;
    if (!can_give_back(&codec->terms[i], column)) break; /* going on is quadratic in a wide row */
    codec->terms[i].gives_field = true;
    codec->terms_shown = greater(codec->terms_shown, i + 1);
    codec->fields[codec->field_count++] = (uint32_t)i;
    return;
  }
  codec->fields[codec->field_count++] = (uint32_t)codec_place_count(codec);
  codec->carried[codec->carried_count++] = column;
}

static void choose_fields(Codec *codec) {
  const Shape *shape = codec->shape;
  size_t keys = shape->key_count, terms = codec->term_count;
  codec->field_count = codec->carried_count = codec->terms_shown = 0;
  for (size_t i = 0; i < terms; i++) codec->terms[i].gives_field = false;
  if (shape->has_states) codec->carried[codec->carried_count++] = (uint32_t)shape->width;
  for (size_t i = 0; i < shape->argument_count; i++)
    codec->carried[codec->carried_count++] = shape->arguments[i];
  for (size_t i = 0; i < keys; i++) add_field(codec, shape->keys[i].column, 0, keys);
  for (size_t i = 0; i < shape->value_count; i++) add_field(codec, shape->values[i], keys, terms);
  if (codec->options.keeps_first_order) add_field(codec, shape->orders[0].column, keys, terms);
}

void codec_learn(Codec *codec, const Batch *batch) {
  enum { LEARNED_ROWS_MAX = 256 };
  /* Tasks are cut by the size of their records, so the results may not be far longer than those. */
  uint32_t prefix_room = 2 * PREFIX_MAX;
  for (TermKey *term = codec->terms; term < codec->terms + codec->term_count; term++) {
    term_learn(term, &batch->columns[term->column], lesser(batch->row_count, LEARNED_ROWS_MAX));
    term->prefix_size = (uint32_t)lesser(term->prefix_size, prefix_room);
    prefix_room -= term->prefix_size;
  }
  choose_fields(codec);
}

Codec *codec_new(Context *context, const Shape *shape, CodecOptions options) {
  size_t keys = shape->key_count, terms = keys + shape->order_count;
  size_t fields = keys + shape->value_count + shape->argument_count + 2;
  size_t words = 2 * fields + keys;
  Codec *codec =
      allocate_zeroed(context, sizeof *codec + terms * sizeof(TermKey) + words * sizeof(uint32_t));
  if (!codec) return NULL;
  codec->shape = shape;
  codec->options = options;
  codec->part_size = part_size_for(&shape->partitioning);
  codec->terms = (TermKey *)(codec + 1);
  codec->carried = (uint32_t *)(codec->terms + terms);
  codec->fields = codec->carried + fields;
  codec->hashed_number_types = (CellType *)(codec->fields + fields);

  for (size_t i = 0; i < terms; i++) add_term(codec, shape_term(shape, i));
  for (size_t i = 0; i < keys; i++) codec->terms[i].needs_digits = codec_has_parts(codec);
  if (options.keeps_first_order) codec->terms[keys].needs_digits = true;
  if (options.ranked) sort_by_stand_ins(codec);
  choose_fields(codec);
  return codec;
}

void codec_preview_row(Codec *codec, const Cell *cells) {
  for (size_t i = 0; codec->part_size && i < codec->shape->key_count; i++) {
    const Cell *cell = &cells[codec->shape->keys[i].column];
    bool whole =
        cell->type == CELL_INTEGER || (cell->type == CELL_REAL && is_whole_real(cell->real));
    if (whole && !codec->hashed_number_types[i]) codec->hashed_number_types[i] = cell->type;
  }
}

void locate_payload(const Codec *codec, const uint8_t *record, Place *places) {
  const uint8_t *at = record_body(record) + record_sort_size(record);
  const uint8_t *end = record + record_size(record);
  for (size_t next = codec->term_count; at < end; next++) {
    size_t place = next;
    if (next >= codec_place_count(codec))
      place = load32(at) % (1U << 8 * TERM_NUMBER_SIZE), at += TERM_NUMBER_SIZE;
    places[place] = (Place){.at = at};
    Cell skipped;
    at = unpack_cell(at, &skipped);
  }
}
