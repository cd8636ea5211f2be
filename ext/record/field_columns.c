/* Keys are usually ascending text or integers, which are read straight out. Any other field is
 * decoded. */
#include "record/field_columns.h"

/* A term of a short record, with its prefix and a vector to spare. */
enum { SHORT_TERM_ROOM = UINT8_MAX + PREFIX_MAX + 16, USUAL_TERM_ROOM = 32 };

static bool fields_are_ascending_terms(const Codec *codec, size_t field_count) {
  for (size_t i = 0; i < field_count; i++)
    if (i >= codec->term_count || codec->fields[i] != i || codec->terms[i].flip) return false;
  return true;
}

/* Each of these two returns the end of the term, or NULL unless it is of the usual kind. */
ALWAYS_INLINE const uint8_t *copy_text_term(const TermKey *term, const uint8_t *key, uint8_t **room,
                                            Cell *cell) {
  uint8_t *text = *room, *end = text;
  if (*key++ == TAG_TEXT_PREFIXED) end = copy_short(end, term->prefix, term->prefix_size);
  size_t clean = copy_until_escape(end, key, 0);
  while (UNLIKELY(clean == 16)) {
    key += 16;
    end += 16;
    clean = copy_until_escape(end, key, 0);
  }
  *room = end + clean;
  *cell = text_cell(text, (size_t)(end + clean - text));
  return key[clean] ? NULL : key + clean + 1;
}

ALWAYS_INLINE const uint8_t *read_integer_term(const TermKey *term, const uint8_t *key,
                                               Cell *cell) {
  Value value;
  if (term->numbers_are_text || !is_number_tag(*key)) return NULL;
  if (!unpack_short_fixed(key, 0, &value) || value_scale(&value)) return NULL;
  *cell = (Cell){.integer = value.units, .type = CELL_INTEGER};
  return skip_number_key(key);
}

/* Reads one term out of each row, and moves the row's cursor past it, or makes that NULL. Going by
 * column lets the processor work on many rows at once, where a term waits for the one before. */
VECTORISED(uint8_t *, read_usual_terms,
           (const TermKey *term, const uint8_t **cursors, size_t row_count, const Buffer *texts,
            Cell *cells),
           (term, cursors, row_count, texts, cells)) {
  const uint8_t *room_end = texts->bytes + texts->capacity - SHORT_TERM_ROOM;
  uint8_t *room = buffer_end(texts);
  for (size_t row = 0; row < row_count; row++) {
    const uint8_t *key = cursors[row];
    if (UNLIKELY(!key)) continue;
    if (!is_text_tag(*key))
      cursors[row] = read_integer_term(term, key, &cells[row]);
    else
      cursors[row] = room <= room_end ? copy_text_term(term, key, &room, &cells[row]) : NULL;
  }
  return room;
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
  const uint8_t *cursors[BATCH_CELLS];
  for (size_t row = 0; row < entry_count; row++) {
    const uint8_t *record = entries[row].record;
    bool is_usual = are_terms && record[0] && !record_has_originals(record);
    cursors[row] = is_usual ? record + RECORD_HEADER + codec->part_size : NULL;
  }
  for (size_t i = 0; are_terms && i < field_count; i++)
    buffer_end_at(texts, read_usual_terms(&codec->terms[i], cursors, entry_count, texts,
                                          builder_cells(builder, i)));
  for (size_t row = 0; row < entry_count; row++) {
    if (cursors[row]) continue;
    const uint8_t *record = entries[row].record;
    Cell *cells = builder_cells(builder, 0) + row;
    if (!decode_fields(reader, record, field_count, arena, cells, builder->capacity)) return false;
  }
  return true;
}
