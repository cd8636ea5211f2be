/* The first cell of a column says which short loop to try. Cells that the loop leaves go the
 * general way. */
#include "record/bodies.h"

#include "record/record.h"

typedef enum {
  MOSTLY_ANYTHING,
  MOSTLY_BYTES,
  MOSTLY_FOLDED, /* under NOCASE, whose terms give no field */
  MOSTLY_WORDS,
  MOSTLY_NUMBERS,
  MOSTLY_INTEGERS,
  MOSTLY_REALS,
  /* These two are text that has Values. */
  MOSTLY_TIMES,
  MOSTLY_AMOUNTS
} Usual;

/* The cells of one term in some rows. */
typedef struct {
  const Cell *cells;
  const Value *values; /* NULL if the term goes by the cells */
} TermCells;

static TermCells term_cells(RowRange rows, const TermKey *term) {
  const Value *values = term_values(term, &rows.columns[term->column]);
  return (TermCells){range_cells(rows, term->column), values ? values + rows.first : NULL};
}

static Usual usual_cells(const TermKey *term, TermCells from) {
  const Cell *first = from.cells;
  if (term->holds_reals) return MOSTLY_REALS;
  if (first->type == CELL_INTEGER && !term->numbers_are_text) return MOSTLY_INTEGERS;
  if (term->collation == COLLATE_BINARY) return MOSTLY_BYTES;
  if (term->collation == COLLATE_NOCASE) return MOSTLY_FOLDED;
  if (!collates_numbers(term->collation)) return MOSTLY_ANYTHING;
  if (from.values && value_type(from.values) == VALUE_TEXT) return MOSTLY_WORDS;
  if (from.values) return value_type(from.values) == VALUE_TIME ? MOSTLY_TIMES : MOSTLY_AMOUNTS;
  if (first->type == CELL_TEXT && cannot_be_number(first)) return MOSTLY_WORDS;
  return term->numbers_are_text ? MOSTLY_NUMBERS : MOSTLY_ANYTHING;
}

/* NULL for a cell that is not of the usual kind. */
ALWAYS_INLINE uint8_t *encode_usual(Usual usual, uint8_t *key, const TermKey *term, TermCells from,
                                    size_t row, bool *exact) {
  const Cell *cell = &from.cells[row];
  CellType stored = usual == MOSTLY_REALS ? CELL_REAL : CELL_INTEGER;
  bool is_stored = usual == MOSTLY_INTEGERS || usual == MOSTLY_REALS;
  if (UNLIKELY(cell->type != (is_stored ? stored : CELL_TEXT))) return NULL;
  switch (usual) {
  case MOSTLY_REALS:
    return is_negative_zero(cell->real) ? NULL : term_encode_real(key, term, cell->real);
  case MOSTLY_FOLDED: return term_encode_folded_text(key, term, cell);
  case MOSTLY_INTEGERS: return pack_short_fixed(key, cell->integer, 0, term->flip);
  case MOSTLY_NUMBERS: return pack_short_number(key, cell->bytes, cell->size, term->flip, exact);
  case MOSTLY_TIMES:
    *exact = false;
    if (UNLIKELY(value_type(&from.values[row]) != VALUE_TIME)) return NULL;
    return term_encode_time(key, term, &from.values[row]);
  case MOSTLY_AMOUNTS:
    *exact = false;
    if (UNLIKELY(value_type(&from.values[row]) != VALUE_FIXED)) return NULL;
    return pack_short_fixed(key, from.values[row].units, value_scale(&from.values[row]),
                            term->flip);
  case MOSTLY_WORDS:
    if (from.values ? value_type(&from.values[row]) != VALUE_TEXT : !cannot_be_number(cell))
      return NULL;
    return term_encode_usual_text(key, term, cell);
  default: return term_encode_usual_text(key, term, cell);
  }
}

/* One bit for each row. */
typedef struct {
  uint64_t left, inexact; /* not encoded; not given back by the term */
} Encoded;

/* Calls nothing, so that all it needs stays in registers. */
ALWAYS_INLINE Encoded append_usual(Usual usual, Bodies *bodies, const TermKey *term,
                                   TermCells cells) {
  const TermKey copy = *term; /* which no store can be taken to change */
  size_t row_count = bodies->rows.count, stride = bodies->stride;
  uint8_t *body = bodies->slots;
  Encoded encoded = {0};
  for (size_t i = 0; i < row_count; i++, body += stride) {
    bool exact = true;
    uint8_t *end = encode_usual(usual, body + bodies->sizes[i], &copy, cells, i, &exact);
    if (UNLIKELY(!end)) {
      encoded.left |= 1ULL << i;
      continue;
    }
    if (UNLIKELY(!exact)) encoded.inexact |= 1ULL << i;
    bodies->sizes[i] = (uint32_t)(end - body);
  }
  return encoded;
}

VECTORISED(Encoded, append_usual_cells, (Bodies * bodies, const TermKey *term, TermCells cells),
           (bodies, term, cells)) {
  switch (usual_cells(term, cells)) {
  case MOSTLY_BYTES: return append_usual(MOSTLY_BYTES, bodies, term, cells);
  case MOSTLY_FOLDED: return append_usual(MOSTLY_FOLDED, bodies, term, cells);
  case MOSTLY_WORDS: return append_usual(MOSTLY_WORDS, bodies, term, cells);
  case MOSTLY_NUMBERS: return append_usual(MOSTLY_NUMBERS, bodies, term, cells);
  case MOSTLY_INTEGERS: return append_usual(MOSTLY_INTEGERS, bodies, term, cells);
  case MOSTLY_REALS: return append_usual(MOSTLY_REALS, bodies, term, cells);
  case MOSTLY_TIMES: return append_usual(MOSTLY_TIMES, bodies, term, cells);
  case MOSTLY_AMOUNTS: return append_usual(MOSTLY_AMOUNTS, bodies, term, cells);
  default: return (Encoded){.left = UINT64_MAX >> (64 - bodies->rows.count)};
  }
}

uint64_t append_term(Bodies *bodies, const TermKey *term) {
  TermCells from = term_cells(bodies->rows, term);
  Encoded encoded = append_usual_cells(bodies, term, from);
  for (; encoded.left; encoded.left &= encoded.left - 1) {
    size_t i = (size_t)__builtin_ctzll(encoded.left);
    uint8_t *body = bodies->slots + i * bodies->stride;
    bool exact = true;
    uint8_t *key = body + bodies->sizes[i];
    uint8_t *end = from.values
                       ? term_encode_value(key, term, &from.cells[i], &from.values[i], &exact)
                       : term_encode_any(key, term, &from.cells[i], &exact);
    bodies->sizes[i] = (uint32_t)(end - body);
    encoded.inexact |= (uint64_t)!exact << i;
  }
  return encoded.inexact;
}

/* Stops at a row that is long, or has a cell of another kind or one that needs its original.
 * `usual` and `carries` are constant. */
ALWAYS_INLINE size_t encode_pairs_as(Usual usual, bool carries, const Codec *codec, RowRange rows,
                                     uint8_t *record, const uint8_t **ends) {
  const TermKey key_term = codec->terms[0], order_term = codec->terms[1];
  TermCells keys = {.cells = range_cells(rows, key_term.column)};
  TermCells orders = term_cells(rows, &order_term);
  const Cell *carried = carries ? range_cells(rows, codec->carried[0]) : NULL;
  if (!carries) orders.values = NULL;
  for (size_t i = 0; i < rows.count; i++) {
    uint8_t *body = record + RECORD_HEADER;
    bool exact = true;
    size_t carried_size = carries ? carried[i].size : 0;
    if (UNLIKELY(carries && carried[i].type != CELL_TEXT)) return i;
    if (UNLIKELY(carried_size + keys.cells[i].size + orders.cells[i].size > PAIR_TEXT_MAX))
      return i;
    uint8_t *key_end = encode_usual(MOSTLY_BYTES, body, &key_term, keys, i, &exact);
    if (UNLIKELY(!key_end)) return i;
    uint8_t *sort_end = encode_usual(usual, key_end, &order_term, orders, i, &exact);
    if (UNLIKELY(!sort_end || (order_term.gives_field && !exact))) return i;
    uint8_t *end = carries ? carry_short_text(sort_end, &carried[i]) : sort_end;
    uint32_t header = (uint32_t)SHORT_HEADER(end - body, sort_end - body, key_end - body);
    memcpy(record, &header, RECORD_HEADER);
    ends[i] = record = end;
  }
  return rows.count;
}

ALWAYS_INLINE size_t encode_pairs_with(bool carries, const Codec *codec, RowRange rows,
                                       uint8_t *record, const uint8_t **ends) {
  TermCells orders = term_cells(rows, &codec->terms[1]);
  if (!carries && orders.values) return 0;
  switch (usual_cells(&codec->terms[1], orders)) {
  case MOSTLY_FOLDED:
    return carries ? encode_pairs_as(MOSTLY_FOLDED, true, codec, rows, record, ends) : 0;
  case MOSTLY_WORDS: return encode_pairs_as(MOSTLY_WORDS, carries, codec, rows, record, ends);
  case MOSTLY_NUMBERS: return encode_pairs_as(MOSTLY_NUMBERS, carries, codec, rows, record, ends);
  case MOSTLY_INTEGERS: return encode_pairs_as(MOSTLY_INTEGERS, carries, codec, rows, record, ends);
  case MOSTLY_REALS: return encode_pairs_as(MOSTLY_REALS, carries, codec, rows, record, ends);
  case MOSTLY_TIMES:
    return carries ? encode_pairs_as(MOSTLY_TIMES, true, codec, rows, record, ends) : 0;
  case MOSTLY_AMOUNTS:
    return carries ? encode_pairs_as(MOSTLY_AMOUNTS, true, codec, rows, record, ends) : 0;
  default: return 0;
  }
}

VECTORISED(size_t, encode_usual_pairs,
           (const Codec *codec, RowRange rows, uint8_t *record, const uint8_t **ends),
           (codec, rows, record, ends)) {
  if (codec->carried_count) return encode_pairs_with(true, codec, rows, record, ends);
  return encode_pairs_with(false, codec, rows, record, ends);
}

size_t encode_pairs(const Codec *codec, RowRange rows, uint8_t *record, const uint8_t **ends) {
  return encode_usual_pairs(codec, rows, record, ends);
}
