/* A value's identity is its exact key, or its order term's where the user named the collation. */
#include "reduce/repeats.h"

static size_t order_terms_on(const Shape *shape, uint32_t column) {
  size_t found = 0;
  for (size_t i = 0; i < shape->order_count; i++) found += shape->orders[i].column == column;
  return found;
}

bool repeats_always_tie(const Shape *shape) {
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

static bool append_identity(Repeats *repeats, const uint8_t *record, size_t value) {
  const Codec *codec = repeats->codec;
  const Shape *shape = codec->shape;
  Place *places = ITEMS(repeats->places, Place);
  for (size_t i = shape->key_count; i < codec->term_count; i++) {
    if (!shape_term(shape, i)->named || shape_term(shape, i)->column != shape->values[value])
      continue;
    locate_terms(codec, record, shape->key_count, i + 1, places);
    size_t size = (size_t)(term_skip(places[i].term, places[i].at) - places[i].at);
    bool added = buffer_append(repeats->context, &repeats->identity, places[i].at, size);
    if (record_has_originals(record)) locate_payload(codec, record, places);
    return added;
  }
  static const TermKey exact_term;
  bool exact = true;
  Cell cell;
  if (!place_cell(repeats->context, places[codec->fields[shape->key_count + value]],
                  &repeats->scratch, &cell) ||
      !buffer_reserve(repeats->context, &repeats->identity, term_room(cell.size)))
    return false;
  buffer_end_at(&repeats->identity,
                term_encode_any(buffer_end(&repeats->identity), &exact_term, &cell, &exact));
  return true;
}

bool identify_value(Repeats *repeats, const uint8_t *record) {
  const Codec *codec = repeats->codec;
  repeats->identity.size = 0;
  if (!buffer_reserve(repeats->context, &repeats->places, codec_place_count(codec) * sizeof(Place)))
    return false;
  locate_fields(codec, record, codec->shape->key_count, codec->terms_shown,
                ITEMS(repeats->places, Place));
  for (size_t i = 0; i < codec->shape->value_count; i++)
    if (!append_identity(repeats, record, i)) return false;
  return buffer_reserve(repeats->context, &repeats->identity, 0);
}

static bool see_value(Repeats *repeats, const uint8_t *record, bool *repeat) {
  size_t known = dictionary_count(&repeats->seen);
  uint32_t id;
  if (!identify_value(repeats, record) ||
      !dictionary_add(repeats->context, &repeats->seen, repeats->identity.bytes,
                      repeats->identity.size, &id))
    return false;
  *repeat = id < known;
  return true;
}

static bool is_known_duplicate(Repeats *repeats, uint64_t row, bool *repeat) {
  for (Buffer *block = &repeats->duplicate_block;; repeats->duplicate_at++) {
    if (repeats->duplicate_at == ITEM_COUNT(*block, uint64_t)) {
      if (repeats->duplicates_offset == spool_size(repeats->duplicates)) return true;
      if (!spool_read_block(repeats->context, repeats->duplicates, &repeats->duplicates_offset,
                            block))
        return false;
      repeats->duplicate_at = 0;
    }
    uint64_t duplicate = ITEMS(*block, uint64_t)[repeats->duplicate_at];
    *repeat = duplicate == row;
    if (duplicate >= row) return true;
  }
}

/* Values are looked up only where the records alone cannot tell: so `seen` may lack `last`. */
bool is_repeat(Repeats *repeats, const uint8_t *record, uint64_t row, bool *repeat) {
  const uint8_t *last = repeats->last;
  repeats->last = record;
  *repeat = false;
  if (repeats->duplicates) return is_known_duplicate(repeats, row, repeat);
  if (!last || (repeats->always_tie && compare_records(last, record))) {
    dictionary_clear(&repeats->seen);
    return true;
  }
  if ((*repeat = records_are_identical(last, record))) return true;
  if (repeats->distinct == DISTINCT_ADJACENT) dictionary_clear(&repeats->seen);
  return (dictionary_count(&repeats->seen) || see_value(repeats, last, repeat)) &&
         see_value(repeats, record, repeat);
}

bool repeats_end_task(Repeats *repeats) {
  if (!repeats->last) return true;
  bool kept = keep_record(repeats->context, &repeats->last_copy, repeats->last);
  repeats->last = repeats->last_copy.bytes;
  return kept;
}

void repeats_free(Repeats *repeats) {
  Buffer *buffers[] = {&repeats->last_copy, &repeats->identity, &repeats->places, &repeats->scratch,
                       &repeats->duplicate_block};
  for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(repeats->context, buffers[i]);
  dictionary_free(repeats->context, &repeats->seen);
}
