/* The codes of numbers: 64-bit integers in the same order, before they are cut down to a field's
 * bits. Encoding needs them, and so does the search for the scheme that some cells need. */
#pragma once

#include "record/bodies.h"
#include "record/cell_words.h"
#include "record/tuple.h"

/* The cells of one field in up to TUPLE_STRIP rows. */
typedef struct {
  const Cell *cells;
  const Value *values; /* NULL unless the field goes by them, and the batch has them */
  size_t count;
} FieldCells;

static inline FieldCells field_cells(const TupleField *field, RowRange rows) {
  const Value *values = field->is_auto ? rows.columns[field->column].values : NULL;
  return (FieldCells){range_cells(rows, field->column), values ? values + rows.first : NULL,
                      rows.count};
}

typedef struct {
  Cell cells[TUPLE_STRIP];
  Value values[TUPLE_STRIP];
} PaddedCells;

/* Repeats the last cell up to a multiple of WORD_LANES, which the functions below need. */
FieldCells pad_cells(FieldCells from, PaddedCells *padded);

typedef struct {
  Cell cells[TUPLE_STRIP];
  uint8_t texts[TUPLE_STRIP * TEXT_SIZE_MAX + SLACK];
} LoweredCells;

/* Copies texts in small letters. Any cell that is too long for a tuple, or no text, stays as it is.
 */
const Cell *lower_cells(FieldCells from, LoweredCells *lowered);

/* Sets each cell's size. False unless all are TEXT of a size within the limits. */
bool text_sizes(FieldCells from, size_t shortest, size_t longest, uint64_t *sizes);

/* False unless every cell is of the field's kind, size and scale; its range is not looked at. For
 * narrow DIGITS of several scales, `paddings` gets the bytes that each cell lacks of the greatest.
 */
bool number_codes(const TupleField *field, FieldCells from, uint64_t *codes, uint64_t *paddings);

/* Under another convention, 1.234 is not the number that its digits say. */
static inline bool value_follows_point(const Value *value, unsigned scale) {
  return value->detail == fixed_value(0, scale).detail || value_type(value) == VALUE_DECIMAL;
}

/* The same for the cells of a DIGITS. `paddings` is NULL if they all have its scale. */
bool values_follow_points(const TupleField *field, FieldCells from, const uint64_t *paddings);

/* What XOR turns the point of a DIGITS into a '0', in the word that ends its text or the one
 * before.
 */
static inline uint64_t point_bits(const TupleField *field, bool in_last_word) {
  if (!field->scale || (field->scale < 8) != in_last_word) return 0;
  return (uint64_t)('.' ^ '0') << 8 * (7 - field->scale % 8);
}

/* Runs `call(arguments..., is_long, is_signed)` with those as constants: whether the text of a
 * DIGITS may take two words, and whether it may have a minus. */
#define WITH_DIGITS_FORM(field, call, ...)                                                         \
  (digits_size(field) > 8                                                                          \
       ? ((field)->is_signed ? call(__VA_ARGS__, true, true) : call(__VA_ARGS__, true, false))     \
       : ((field)->is_signed ? call(__VA_ARGS__, false, true) : call(__VA_ARGS__, false, false)))
