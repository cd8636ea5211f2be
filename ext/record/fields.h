/* Reads the fields of sorted records, so that later stages need not know their bytes. */
#pragma once

#include "record/codec.h"

/* What one task has of one group. */
typedef struct {
  const uint8_t *key_record; /* shows the key */
  uint32_t first, count;     /* entries */
  uint32_t part;
  uint32_t first_row;    /* among tuples, the one that shows the key, listed or not */
  bool opens;            /* else it goes on from the task before */
  uint64_t items_before; /* in the list; with `rows`, in the group */
} Piece;

/* In a shape that has states. It is the first cell of the payload. */
ALWAYS_INLINE Cell record_state(const uint8_t *record) {
  Cell state;
  unpack_cell(record_body(record) + record_sort_size(record), &state);
  return state;
}

/* They follow any state. Each goes to its own column, in this row of the builder. */
ALWAYS_INLINE void read_arguments(const Shape *shape, const uint8_t *record, BatchBuilder *builder,
                                  size_t row) {
  const uint8_t *at = record_body(record) + record_sort_size(record);
  if (shape->has_states) at = unpack_cell(at, &(Cell){0});
  for (size_t i = 0; i < shape->argument_count; i++)
    at = unpack_cell(at, builder_cells(builder, shape->arguments[i]) + row);
}

/* One thread's. Zero it, and call field_reader_prepare. */
typedef struct {
  Context *context;
  const Codec *codec;
  Place *places; /* of the record that was located last */
  Buffer scratch;

  /* The piece that was loaded last. */
  const Entry *entries;
  size_t row_count;
  uint64_t items_before;
  /* With several values, a uint32_t for each value and row: twice the field's offset in its record,
   * plus 1 if it is a packed cell. So each record is walked once, however many columns it has. */
  Buffer offsets;
} FieldReader;

/* Calling it again costs nothing. */
bool field_reader_prepare(FieldReader *reader, Context *context, const Codec *codec);
void field_reader_free(FieldReader *reader);

/* Finds the first fields of one record: the key columns, or those and the values. */
ALWAYS_INLINE void locate_first_fields(FieldReader *reader, const uint8_t *record,
                                       size_t field_count) {
  const Codec *codec = reader->codec;
  size_t key_count = codec->shape->key_count;
  locate_fields(codec, record, 0, field_count > key_count ? codec->terms_shown : key_count,
                reader->places);
}

ALWAYS_INLINE Place located_field(const FieldReader *reader, size_t field) {
  return reader->places[reader->codec->fields[field]];
}

/* Turns to a piece of a task's entries, whose values can then be read in any order. */
bool field_reader_load(FieldReader *reader, const Entry *entries, const Piece *piece);

/* The term that gives a value column; NULL if the payload carries it. */
static inline const TermKey *value_term(const Codec *codec, size_t value) {
  size_t place = codec->fields[codec->shape->key_count + value];
  return place < codec->term_count ? &codec->terms[place] : NULL;
}

ALWAYS_INLINE Place place_at_offset(const uint8_t *record, uint32_t offset, const TermKey *term) {
  return (Place){record + offset / 2, offset % 2 ? NULL : term};
}

/* In a job of one value. */
Place locate_only_value(FieldReader *reader, const uint8_t *record);

/* Of the loaded rows. */
static inline Place locate_value(FieldReader *reader, size_t row, size_t value) {
  const uint8_t *record = reader->entries[row].record;
  if (reader->codec->shape->value_count == 1) return locate_only_value(reader, record);
  uint32_t offset = ITEMS(reader->offsets, uint32_t)[value * reader->row_count + row];
  return place_at_offset(record, offset, value_term(reader->codec, value));
}

/* The cell lasts until the next is read. */
static inline bool read_place(FieldReader *reader, Place place, Cell *cell) {
  return place_cell(reader->context, place, &reader->scratch, cell);
}
