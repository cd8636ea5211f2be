/* Rows to records. */
#include "base/os.h"
#include "sort/codec.h"
#include "sort/ranker.h"

enum { UNTAUGHT, LEARNING, LEARNED, LEARNED_ROWS_MAX = 256 };

/* The first batch to arrive fits the terms, and any other waits for it. */
static void learn_once(Codec *codec, const Batch *batch) {
  int untaught = UNTAUGHT;
  if (codec->learning == LEARNED) return;
  if (atomic_compare_exchange_strong(&codec->learning, &untaught, LEARNING)) {
    for (TermKey *term = codec->terms; term < codec->terms + codec->term_count; term++)
      term_learn(term, batch->cells + term->column, lesser(batch->row_count, LEARNED_ROWS_MAX),
                 codec->width);
    codec->learning = LEARNED;
  }
  while (codec->learning != LEARNED) os_yield();
}

/* What the cell sorts as, which may be spelled into `plain`. */
static Cell respell_cell(const Respeller *respeller, uint32_t column, const Cell *cell,
                         uint8_t plain[RESPELLED_MAX]) {
  Respell respell = respeller ? respeller->columns[column] : RESPELL_NONE;
  Decimal decimal;
  if (!respell || cell->type != CELL_TEXT ||
      (respell == RESPELL_NON_NUMBERS && decimal_parse(cell->bytes, cell->size, &decimal)))
    return *cell;
  size_t size = respeller->respell(respeller->self, column, cell, plain);
  return size ? text_cell(plain, size) : *cell;
}

static uint8_t *encode_unusual(uint8_t *key, const TermKey *term, const Cell *cell,
                               const Respeller *respeller, bool *exact) {
  uint8_t plain[RESPELLED_MAX + SLACK];
  Cell sorted = term->collation == COLLATE_NUMERIC
                    ? respell_cell(respeller, term->column, cell, plain)
                    : *cell;
  *exact = sorted.type != CELL_TEXT || sorted.bytes != plain;
  return term_encode_any(key, term, &sorted, exact);
}

ALWAYS_INLINE uint8_t *encode_term(uint8_t *key, const TermKey *term, const Cell *cell,
                                   const Respeller *respeller, bool *exact) {
  uint8_t *end = NULL;
  if (LIKELY(cell->type == CELL_TEXT)) {
    Respell respell = respeller ? respeller->columns[term->column] : RESPELL_NONE;
    if (term->collation == COLLATE_BINARY)
      end = term_encode_usual_text(key, term, cell);
    else if (term->collation != COLLATE_NUMERIC || respell == RESPELL_ALL)
      end = NULL;
    else if (cell->bytes[0] > '9' || cell->bytes[0] == '/')
      end = respell ? NULL : term_encode_usual_text(key, term, cell);
    else if (term->numbers_are_text)
      end = pack_short_number(key, cell->bytes, cell->size, term->flip, exact);
  }
  if (LIKELY(end)) return end;
  bool is_exact; /* apart, so that the caller's can live in a register */
  end = encode_unusual(key, term, cell, respeller, &is_exact);
  *exact = is_exact;
  return end;
}

/* The same cell for all that are one key under the term: `key` is its bytes. */
static bool cell_to_hash(Context *context, const Codec *codec, Encoder *encoder, size_t index,
                         const uint8_t *key, Cell *cell) {
  const TermKey *term = &codec->terms[index];
  if (cell->type == CELL_TEXT && term->column >= codec->packed_width) {
    *cell = first_spelling_of(cell);
  } else if (cell->type == CELL_TEXT ? term->collation != COLLATE_BINARY
                                     : term->collation == COLLATE_NUMERIC) {
    return term_decode(context, term, key, &encoder->scratch, cell);
  } else if (cell->type == CELL_INTEGER && codec->hashed_number_types[index] == CELL_REAL) {
    double real = (double)cell->integer;
    if (real < 0x1p63 && (int64_t)real == cell->integer)
      *cell = (Cell){.real = real, .type = CELL_REAL};
  } else if (cell->type == CELL_REAL && codec->hashed_number_types[index] == CELL_INTEGER) {
    if (cell->real >= -0x1p63 && cell->real < 0x1p63 && cell->real == (double)(int64_t)cell->real)
      *cell = (Cell){.integer = (int64_t)cell->real, .type = CELL_INTEGER};
  }
  if (cell->type == CELL_REAL) cell->real += 0.0; /* -0.0 becomes 0.0 */
  return true;
}

static bool hash_part(Context *context, const Codec *codec, Encoder *encoder, const Cell *row,
                      const uint8_t *key, uint32_t *part) {
  const Shape *shape = codec->shape;
  encoder->key_cells.size = encoder->key_texts.size = 0;
  Cell *cells = buffer_push(context, &encoder->key_cells, shape->key_count * sizeof *cells);
  if (!cells) return false;
  for (size_t i = 0; i < shape->key_count; i++) {
    if (i) key = term_skip(&codec->terms[i - 1], key);
    cells[i] = row[codec->terms[i].column];
    if (!cell_to_hash(context, codec, encoder, i, key, &cells[i])) return false;
    /* The next column would reuse the scratch that this one may borrow. */
    if (shape->key_count > 1 && !pack_cells(context, &encoder->key_texts, &cells[i], 1))
      return false;
  }
  if (shape->key_count > 1) unpack_cells(encoder->key_texts.bytes, cells, shape->key_count);
  *part = part_by_hash(context->host, &shape->partitioning, cells, shape->key_count);
  return true;
}

static bool put_part(Context *context, const Codec *codec, Encoder *encoder, const Cell *row,
                     uint8_t *body) {
  const Partitioning *partitioning = &codec->shape->partitioning;
  uint32_t part = 0;
  bool found = partitioning->partitioner == PARTITION_COLUMN
                   ? part_from_cell(context, partitioning, &row[partitioning->column], &part)
                   : hash_part(context, codec, encoder, row, body + codec->part_size, &part);
  for (size_t i = codec->part_size; i--; part >>= 8) body[i] = (uint8_t)part;
  return found;
}

/* The cells of a batch have slack, so short text is moved as one vector. */
ALWAYS_INLINE uint8_t *carry_cell(uint8_t *to, const Cell *cell) {
  if (cell->type != CELL_TEXT || cell->size >= PACKED_TYPE) return pack_cell(to, cell);
  *to = (uint8_t)cell->size;
  return copy_short(to + 1, cell->bytes, cell->size);
}

ALWAYS_INLINE uint8_t *encode_row(uint8_t *record, const Codec *codec, const Cell *row,
                                  const Respeller *respeller, uint32_t *originals) {
  uint8_t *body = record + RECORD_HEADER, *end = body + codec->part_size, *key_end = end;
  size_t original_count = 0, key_count = codec->shape->key_count;
  for (size_t i = 0; i < codec->term_count; i++) {
    const TermKey *term = &codec->terms[i];
    bool exact = true;
    end = encode_term(end, term, &row[term->column], respeller, &exact);
    if (UNLIKELY(!exact) && term->gives_field) originals[original_count++] = (uint32_t)i;
    if (i < key_count) key_end = end;
  }
  RecordHeader header = {.key_size = (size_t)(key_end - body),
                         .sort_size = (size_t)(end - body),
                         .has_originals = original_count > 0,
                         .unlisted = codec->options.skips_nulls &&
                                     row[codec->shape->values[0]].type == CELL_NULL};
  for (size_t i = 0; i < codec->carried_count; i++) end = carry_cell(end, &row[codec->carried[i]]);
  for (size_t i = 0; i < original_count; i++) {
    store32(end, originals[i]);
    end = carry_cell(end + 2, &row[codec->terms[originals[i]].column]);
  }
  header.body_size = (size_t)(end - body);
  return record_seal(record, header);
}

bool encode_batch(Context *context, Codec *codec, Encoder *encoder, const Batch *batch) {
  if (!batch->row_count) return true;
  learn_once(codec, batch);
  if (!buffer_reserve(context, &encoder->originals, codec->term_count * sizeof(uint32_t)))
    return false;
  Records *records = &encoder->records;
  bool has_part = codec->part_size || codec->shape->partitioning.partitioner == PARTITION_COLUMN;
  size_t fixed_room = 2 * RECORD_LONG_HEADER + codec_place_count(codec) * term_room(0);
  const Cell *row = batch->cells;
  for (size_t left = batch->row_count; left--; row += codec->width) {
    size_t room = 0;
    for (size_t i = 0; i < codec->width; i++) room += row[i].size;
    room = room * codec->growth + fixed_room;
    if (UNLIKELY(room > UINT32_MAX))
      return fail_as(context, STATUS_TOO_BIG,
                     "a row is too large to sort: the limit is about 1 GB");
    if (!buffer_reserve(context, &records->bytes, room)) return false;
    uint8_t *record = buffer_end(&records->bytes);
    uint8_t *end =
        encode_row(record, codec, row, batch->respeller, ITEMS(encoder->originals, uint32_t));
    if (has_part &&
        !put_part(context, codec, encoder, row, record + (record_body(record) - record)))
      return false;
    records->has_unlisted |= record_is_unlisted(record);
    if (!records_extend(context, records, end)) return false;
  }
  return true;
}

bool encode_packed(Context *context, Codec *codec, Encoder *encoder, const Buffer *rows,
                   const Buffer *ranks, size_t row_count) {
  size_t width = codec->width, most = lesser(BATCH_CELLS / (width + 1) + 1, row_count);
  if (!buffer_reserve(context, &encoder->cells, most * width * sizeof(Cell))) return false;
  const uint8_t *row = rows->bytes, *rank = ranks ? ranks->bytes : NULL;
  while (row_count) {
    Cell *cells = ITEMS(encoder->cells, Cell);
    Batch batch = {.cells = cells, .row_count = lesser(row_count, most)};
    for (size_t i = 0; i < batch.row_count; i++, cells += width) {
      row = unpack_cells(row, cells, codec->packed_width);
      if (rank) rank = unpack_cells(rank, cells + codec->packed_width, width - codec->packed_width);
    }
    if (!encode_batch(context, codec, encoder, &batch)) return false;
    row_count -= batch.row_count;
  }
  return true;
}

bool pack_batch(Context *context, const Codec *codec, Buffer *rows, const Batch *batch) {
  const Shape *shape = codec->shape;
  const Cell *row = batch->cells;
  for (size_t left = batch->row_count; left--; row += shape->width) {
    if (!pack_cells(context, rows, row, shape->width)) return false;
    for (size_t i = 0; i < codec->term_count; i++) {
      const Term *term = shape_term(shape, i);
      if (term->collation != COLLATE_NUMERIC) continue;
      uint8_t plain[RESPELLED_MAX];
      Cell sorted = respell_cell(batch->respeller, term->column, &row[term->column], plain);
      if (!pack_cells(context, rows, &sorted, 1)) return false;
    }
  }
  return true;
}

void encoder_free(Context *context, Encoder *encoder) {
  buffer_free(context, &encoder->cells);
  records_free(context, &encoder->records);
  buffer_free(context, &encoder->originals);
  buffer_free(context, &encoder->key_cells);
  buffer_free(context, &encoder->key_texts);
  buffer_free(context, &encoder->scratch);
}
