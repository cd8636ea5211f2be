/* Finds the values of a piece's records. */
#include "record/fields.h"

bool field_reader_prepare(FieldReader *reader, Context *context, const Codec *codec) {
  reader->context = context;
  reader->codec = codec;
  if (!reader->places) reader->places = allocate(context, codec_place_count(codec) * sizeof(Place));
  return reader->places != NULL;
}

void field_reader_free(FieldReader *reader) {
  release(reader->context, reader->places);
  buffer_free(reader->context, &reader->scratch);
  buffer_free(reader->context, &reader->offsets);
  *reader = (FieldReader){0};
}

bool field_reader_load(FieldReader *reader, const Entry *entries, const Piece *piece) {
  const Codec *codec = reader->codec;
  size_t key_count = codec->shape->key_count, value_count = codec->shape->value_count;
  size_t row_count = piece->count;
  reader->entries = entries + piece->first;
  reader->row_count = row_count;
  reader->items_before = piece->items_before;
  if (value_count < 2) return true;
  if (!buffer_reserve(reader->context, &reader->offsets,
                      value_count * row_count * sizeof(uint32_t)))
    return false;
  uint32_t *offsets = ITEMS(reader->offsets, uint32_t);
  for (size_t row = 0; row < row_count; row++) {
    const uint8_t *record = reader->entries[row].record;
    if (UNLIKELY(record_size(record) > UINT32_MAX / 2))
      return fail_as(reader->context, STATUS_TOO_BIG, "a row is too long to list");
    locate_fields(codec, record, key_count, codec->terms_shown, reader->places);
    for (size_t value = 0; value < value_count; value++) {
      Place place = located_field(reader, key_count + value);
      offsets[value * row_count + row] = (uint32_t)(2 * (place.at - record)) + !place.term;
    }
  }
  return true;
}

Place locate_only_value(FieldReader *reader, const uint8_t *record) {
  const Codec *codec = reader->codec;
  locate_fields(codec, record, codec->shape->key_count, codec->terms_shown, reader->places);
  return located_field(reader, codec->shape->key_count);
}
