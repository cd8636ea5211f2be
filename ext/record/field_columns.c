/* Keys are usually ascending text, which is copied straight out. Any other field is decoded. */
#include "record/field_columns.h"

/* A term of a short record, with its prefix and a vector to spare. */
enum { SHORT_TERM_ROOM = UINT8_MAX + PREFIX_MAX + 16, USUAL_TERM_ROOM = 32 };

static bool fields_are_ascending_terms(const Codec *codec, size_t field_count) {
  for (size_t i = 0; i < field_count; i++)
    if (i >= codec->term_count || codec->fields[i] != i || codec->terms[i].flip) return false;
  return true;
}

/* False, with `texts` as it was, unless each of those terms is text with nothing escaped, and there
 * is room for it. The cells of a row are `stride` apart. */
ALWAYS_INLINE bool copy_text_terms(const Codec *codec, const uint8_t *record, size_t term_count,
                                   Buffer *texts, Cell *cell, size_t stride) {
  if (!record[0] || record_has_originals(record)) return false;
  const uint8_t *key = record + RECORD_HEADER + codec->part_size;
  const uint8_t *room_end = texts->bytes + texts->capacity - SHORT_TERM_ROOM;
  uint8_t *end = buffer_end(texts);
  for (const TermKey *term = codec->terms; term < codec->terms + term_count; term++) {
    uint8_t tag = *key++, *text = end;
    if (!is_text_tag(tag) || end > room_end) return false;
    if (tag == TAG_TEXT_PREFIXED) end = copy_short(end, term->prefix, term->prefix_size);
    for (size_t clean = 16; clean == 16; key += clean, end += clean)
      clean = copy_until_escape(end, key, 0);
    if (*key++) return false;
    *cell = text_cell(text, (size_t)(end - text));
    cell += stride;
  }
  buffer_end_at(texts, end);
  return true;
}

static bool decode_fields(FieldReader *reader, const uint8_t *record, size_t field_count,
                          Arena *arena, Cell *cell, size_t stride) {
  locate_first_fields(reader, record, field_count);
  for (size_t field = 0; field < field_count; field++, cell += stride) {
    Place place = located_field(reader, field);
    if (!read_place(reader, place, cell)) return false;
    if (!place.term || cell->type < CELL_TEXT) continue;
    cell->bytes = (const uint8_t *)arena_string(reader->context, arena, cell->bytes, cell->size);
    if (!cell->bytes) return false;
  }
  return true;
}

bool read_field_columns(FieldReader *reader, const Entry *entries, size_t entry_count,
                        size_t field_count, BatchBuilder *builder, Buffer *texts, Arena *arena) {
  if (!field_count) return true;
  const Codec *codec = reader->codec;
  bool are_terms = fields_are_ascending_terms(codec, field_count);
  size_t room = entry_count * field_count * USUAL_TERM_ROOM + SHORT_TERM_ROOM;
  texts->size = 0;
  if (are_terms && !buffer_reserve(reader->context, texts, room)) return false;
  for (size_t row = 0; row < entry_count; row++) {
    const uint8_t *record = entries[row].record;
    Cell *cells = builder_cells(builder, 0) + row;
    if (are_terms && copy_text_terms(codec, record, field_count, texts, cells, builder->capacity))
      continue;
    if (!decode_fields(reader, record, field_count, arena, cells, builder->capacity)) return false;
  }
  return true;
}
