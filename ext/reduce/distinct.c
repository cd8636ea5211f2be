/* A value's identity is its exact key, or its order term's where the user named the collation. */
#include "reduce/distinct.h"

static size_t order_terms_on(const Shape *shape, uint32_t column) {
  size_t found = 0;
  for (size_t i = 0; i < shape->order_count; i++) found += shape->orders[i].column == column;
  return found;
}

bool equal_values_always_tie(const Shape *shape) {
  size_t alike = 0; /* the default order, which may be very wide */
  while (alike < lesser(shape->order_count, shape->value_count) &&
         shape->orders[alike].column == shape->values[alike] &&
         (!alike || shape->values[alike] > shape->values[alike - 1]))
    alike++;
  if (alike == greater(shape->order_count, shape->value_count)) return true;
  for (size_t i = 0; i < shape->order_count; i++) {
    size_t value = 0;
    while (value < shape->value_count && shape->values[value] != shape->orders[i].column) value++;
    if (value == shape->value_count) return false;
  }
  for (size_t i = 0; i < shape->value_count; i++)
    if (order_terms_on(shape, shape->values[i]) != 1) return false;
  return true;
}

static bool append_identity(DistinctFilter *filter, const uint8_t *record, size_t value) {
  const Codec *codec = filter->codec;
  const Shape *shape = codec->shape;
  Place *places = ITEMS(filter->places, Place);
  for (size_t i = shape->key_count; i < codec->term_count; i++) {
    if (!shape_term(shape, i)->named || shape_term(shape, i)->column != shape->values[value])
      continue;
    locate_terms(codec, record, shape->key_count, i + 1, places);
    size_t size = (size_t)(term_skip(places[i].term, places[i].at) - places[i].at);
    bool added = buffer_append(filter->context, &filter->identity, places[i].at, size);
    if (record_has_originals(record)) locate_payload(codec, record, places);
    return added;
  }
  static const TermKey exact_term;
  bool exact = true;
  Cell cell;
  Place place = places[codec->fields[shape->key_count + value]];
  if (!place_cell(filter->context, place, &filter->scratch, &cell)) return false;
  if (!buffer_reserve(filter->context, &filter->identity, term_room(cell.size))) return false;
  buffer_end_at(&filter->identity,
                term_encode_any(buffer_end(&filter->identity), &exact_term, &cell, &exact));
  return true;
}

bool identify_value(DistinctFilter *filter, const uint8_t *record) {
  const Codec *codec = filter->codec;
  filter->identity.size = 0;
  if (!buffer_reserve(filter->context, &filter->places, codec_place_count(codec) * sizeof(Place)))
    return false;
  locate_fields(codec, record, codec->shape->key_count, codec->terms_shown,
                ITEMS(filter->places, Place));
  for (size_t i = 0; i < codec->shape->value_count; i++)
    if (!append_identity(filter, record, i)) return false;
  return buffer_reserve(filter->context, &filter->identity, 0);
}

static bool see_value(DistinctFilter *filter, const uint8_t *record, bool *repeat) {
  size_t known = dictionary_count(&filter->seen);
  uint32_t id;
  if (!identify_value(filter, record)) return false;
  const Buffer *identity = &filter->identity;
  if (!dictionary_add(filter->context, &filter->seen, identity->bytes, identity->size, &id))
    return false;
  *repeat = id < known;
  return true;
}

static bool is_known_repeat(DistinctFilter *filter, uint64_t row, bool *repeat) {
  for (Buffer *block = &filter->known_block;; filter->known_at++) {
    if (filter->known_at == ITEM_COUNT(*block, uint64_t)) {
      if (filter->known_offset == spool_size(filter->known_repeats)) return true;
      if (!spool_read_block(filter->context, filter->known_repeats, &filter->known_offset, block))
        return false;
      filter->known_at = 0;
    }
    uint64_t known = ITEMS(*block, uint64_t)[filter->known_at];
    *repeat = known == row;
    if (known >= row) return true;
  }
}

/* Values are looked up only where the records alone cannot tell: so `seen` may lack `last`. */
bool is_repeat(DistinctFilter *filter, const uint8_t *record, uint64_t row, bool *repeat) {
  const uint8_t *last = filter->last;
  filter->last = record;
  *repeat = false;
  if (filter->known_repeats) return is_known_repeat(filter, row, repeat);
  if (!last || (filter->always_tie && compare_records(last, record))) {
    dictionary_clear(&filter->seen);
    return true;
  }
  *repeat = records_are_identical(last, record);
  if (*repeat) return true;
  if (filter->distinct == DISTINCT_ADJACENT) dictionary_clear(&filter->seen);
  if (!dictionary_count(&filter->seen) && !see_value(filter, last, repeat)) return false;
  return see_value(filter, record, repeat);
}

bool distinct_end_task(DistinctFilter *filter) {
  if (!filter->last) return true;
  bool kept = keep_record(filter->context, &filter->last_copy, filter->last);
  filter->last = filter->last_copy.bytes;
  return kept;
}

void distinct_free(DistinctFilter *filter) {
  FREE_BUFFERS(filter->context, &filter->last_copy, &filter->identity, &filter->places,
               &filter->scratch, &filter->known_block);
  dictionary_free(filter->context, &filter->seen);
}
