/* Cells that are one key must hash alike, whatever their spelling. */
#include "record/part_key.h"

/* The same cell for all that are one key under the term: `key` is its bytes. */
static bool cell_to_hash(Context *context, const Codec *codec, Encoder *encoder, size_t index,
                         const uint8_t *key, Cell *cell) {
  const TermKey *term = &codec->terms[index];
  if (cell->type == CELL_TEXT && term->column >= codec->shape->width) {
    *cell = first_spelling_of(cell);
  } else if (cell->type == CELL_TEXT ? term->collation != COLLATE_BINARY
                                     : collates_numbers(term->collation)) {
    return term_decode(context, term, key, &encoder->scratch, cell);
  } else if (cell->type == CELL_INTEGER && codec->hashed_number_types[index] == CELL_REAL) {
    double real = (double)cell->integer;
    if (real < 0x1p63 && (int64_t)real == cell->integer)
      *cell = (Cell){.real = real, .type = CELL_REAL};
  } else if (cell->type == CELL_REAL && is_whole_real(cell->real) &&
             codec->hashed_number_types[index] == CELL_INTEGER) {
    *cell = (Cell){.integer = (int64_t)cell->real, .type = CELL_INTEGER};
  }
  if (cell->type == CELL_REAL) cell->real += 0.0; /* -0.0 becomes 0.0 */
  return true;
}

static bool hash_part(Context *context, const Codec *codec, Encoder *encoder, const Column *columns,
                      size_t row, const uint8_t *key, uint32_t *part) {
  const Shape *shape = codec->shape;
  encoder->key_cells.size = encoder->key_texts.size = 0;
  Cell *cells = buffer_push(context, &encoder->key_cells, shape->key_count * sizeof *cells);
  if (!cells) return false;
  for (size_t i = 0; i < shape->key_count; i++) {
    if (i) key = term_skip(&codec->terms[i - 1], key);
    cells[i] = columns[codec->terms[i].column].cells[row];
    if (!cell_to_hash(context, codec, encoder, i, key, &cells[i])) return false;
    /* The next column would reuse the scratch that this one may borrow. */
    if (shape->key_count > 1 && !pack_cells(context, &encoder->key_texts, &cells[i], 1))
      return false;
  }
  if (shape->key_count > 1) unpack_cells(encoder->key_texts.bytes, cells, shape->key_count);
  *part = part_by_hash(&shape->partitioning, cells, shape->key_count);
  return true;
}

bool encode_part(Context *context, const Codec *codec, Encoder *encoder, const Column *columns,
                 size_t row, uint8_t *body) {
  const Partitioning *partitioning = &codec->shape->partitioning;
  uint32_t part = 0;
  if (partitioning->partitioner == PARTITION_COLUMN) {
    const Cell *cell = &columns[partitioning->column].cells[row];
    if (!part_from_cell(context, partitioning, cell, &part)) return false;
  } else if (!hash_part(context, codec, encoder, columns, row, body + codec->part_size, &part)) {
    return false;
  }
  for (size_t i = codec->part_size; i--; part >>= 8) body[i] = (uint8_t)part;
  return true;
}
