/* Encodes the terms and payloads of a batch, a few dozen rows at a time, and then lays those bodies
 * end to end under their headers. */
#include "record/encode.h"

#include "os/os.h"
#include "record/bodies.h"
#include "record/part_key.h"
#include "record/states.h"

enum { UNTAUGHT, LEARNING, LEARNED };

void codec_learn_once(Codec *codec, const Batch *batch) {
  int untaught = UNTAUGHT;
  if (codec->learning == LEARNED) return;
  if (atomic_compare_exchange_strong(&codec->learning, &untaught, LEARNING)) {
    codec_learn(codec, batch);
    codec->learning = LEARNED;
  }
  while (codec->learning != LEARNED) os_yield();
}

ALWAYS_INLINE uint8_t *carry_cell(uint8_t *to, const Cell *cell) {
  bool is_short_text = cell->type == CELL_TEXT && cell->size < PACKED_TYPE;
  return is_short_text ? carry_short_text(to, cell) : pack_cell(to, cell);
}

static void append_carried(Bodies *bodies, size_t column) {
  const Cell *cells = range_cells(bodies->rows, column);
  size_t row_count = bodies->rows.count, stride = bodies->stride;
  uint8_t *body = bodies->slots;
  for (size_t i = 0; i < row_count; i++, body += stride)
    bodies->sizes[i] = (uint32_t)(carry_cell(body + bodies->sizes[i], &cells[i]) - body);
}

static void append_states(Bodies *bodies, const Shape *shape) {
  const RowRange rows = bodies->rows;
  const Cell *saved = range_cells(rows, shape->width);
  for (size_t i = 0; i < rows.count; i++) {
    uint8_t *body = bodies->slots + i * bodies->stride, *cell = body + bodies->sizes[i], *end;
    if (saved[i].size) {
      end = carry_cell(cell, &saved[i]);
    } else {
      end = save_state_words(cell + 1, shape, rows.columns, rows.first + i);
      *cell = (uint8_t)(end - cell - 1);
    }
    bodies->sizes[i] = (uint32_t)(end - body);
  }
}

static void append_originals(Bodies *bodies, uint32_t term, size_t column) {
  const Cell *cells = range_cells(bodies->rows, column);
  for (uint64_t left = bodies->inexact[term]; left; left &= left - 1) {
    size_t i = (size_t)__builtin_ctzll(left);
    uint8_t *body = bodies->slots + i * bodies->stride, *end = body + bodies->sizes[i];
    store32(end, term);
    bodies->sizes[i] = (uint32_t)(carry_cell(end + TERM_NUMBER_SIZE, &cells[i]) - body);
    bodies->flags[i] |= HAS_ORIGINALS;
  }
}

static bool fill_bodies(Context *context, const Codec *codec, Encoder *encoder, Bodies *bodies) {
  for (size_t i = 0; i < bodies->rows.count; i += 4) { /* they are read four at a time */
    store16(bodies->flags + i, (Bytes16){0});
    store16(bodies->sizes + i, (Bytes16)((Quad){0} + (uint32_t)codec->part_size));
  }
  for (size_t i = 0; i < codec->shape->key_count; i++)
    bodies->inexact[i] = append_term(bodies, &codec->terms[i]);
  memcpy(bodies->key_sizes, bodies->sizes, sizeof bodies->sizes);
  for (size_t i = codec->shape->key_count; i < codec->term_count; i++)
    bodies->inexact[i] = append_term(bodies, &codec->terms[i]);
  memcpy(bodies->sort_sizes, bodies->sizes, sizeof bodies->sizes);
  if (codec->shape->has_states) append_states(bodies, codec->shape);
  for (size_t i = codec->shape->has_states; i < codec->carried_count; i++)
    append_carried(bodies, codec->carried[i]);
  for (uint32_t i = 0; i < codec->terms_shown; i++)
    if (codec->terms[i].gives_field) append_originals(bodies, i, codec->terms[i].column);
  for (size_t i = 0; codec_has_parts(codec) && i < bodies->rows.count; i++)
    if (!encode_part(context, codec, encoder, bodies->rows.columns, bodies->rows.first + i,
                     bodies->slots + i * bodies->stride))
      return false;
  return true;
}

static void find_unlisted(const Codec *codec, Bodies *bodies, Records *records) {
  const Cell *values = range_cells(bodies->rows, codec->shape->values[0]);
  for (size_t i = 0; i < bodies->rows.count; i++) {
    bodies->flags[i] |= values[i].type == CELL_NULL ? IS_UNLISTED : 0;
    records->has_unlisted |= values[i].type == CELL_NULL;
  }
}

/* False unless every body is short enough for a short header. */
static bool make_short_headers(const Bodies *bodies, uint32_t *headers) {
  Quad sizes_seen = {0};
  for (size_t i = 0; i < bodies->rows.count; i += 4) {
    Quad sizes = (Quad)load16(bodies->sizes + i);
    Quad words = SHORT_HEADER(sizes, (Quad)load16(bodies->sort_sizes + i),
                              (Quad)load16(bodies->key_sizes + i));
    store16(headers + i, (Bytes16)words | load16(bodies->flags + i));
    sizes_seen |= sizes;
  }
  return !quad_bits((Bytes16)(sizes_seen >= RECORD_FLAG));
}

static bool seal_bodies(Context *context, const Bodies *bodies, Records *records) {
  size_t total = bodies->rows.count, stride = bodies->stride;
  size_t room = total == 1 ? RECORD_LONG_HEADER + (size_t)bodies->sizes[0] : total * stride;
  if (!buffer_reserve(context, &records->bytes, room)) return false;
  const uint8_t *body = bodies->slots, *ends[BODIES_MAX];
  uint8_t *record = buffer_end(&records->bytes);
  uint32_t headers[BODIES_MAX];
  if (make_short_headers(bodies, headers)) {
    for (size_t i = 0; i < total; i++, body += stride) {
      store32(record, headers[i]);
      ends[i] = record = copy_short(record + RECORD_HEADER, body, bodies->sizes[i]);
    }
  } else {
    for (size_t i = 0; i < total; i++, body += stride) {
      memcpy(record + RECORD_HEADER, body, bodies->sizes[i]);
      ends[i] = record =
          record_seal(record, (RecordHeader){bodies->key_sizes[i], bodies->sort_sizes[i],
                                             bodies->sizes[i], bodies->flags[i]});
    }
  }
  return records_extend_many(context, records, ends, total);
}

/* The bits of all the cells' sizes, which is at least the longest. Clears `*all_text` for a cell of
 * another type. */
static uint64_t survey_column(RowRange rows, size_t column, bool *all_text) {
  const Cell *cells = range_cells(rows, column);
  const Quad text = (Quad)load16(&(Cell){.type = CELL_TEXT});
  Quad differing = {0};
  Cell any;
#pragma GCC unroll 4
  for (size_t i = 0; i < rows.count; i++) differing |= (Quad)load16(&cells[i]) ^ text;
  store16(&any, (Bytes16)differing);
  *all_text &= !any.type;
  return any.size;
}

/* Room for the longest cell of every column. */
static uint64_t slot_size(const Codec *codec, RowRange rows, bool *all_text) {
  uint64_t size = 2 * RECORD_LONG_HEADER;
  *all_text = true;
  for (size_t i = 0; i < codec->term_count; i++)
    size += TERM_GROWTH * survey_column(rows, codec->terms[i].column, all_text);
  for (size_t i = 0; i < codec->carried_count; i++)
    size += survey_column(rows, codec->carried[i], all_text) + PACKED_OVERHEAD;
  size += codec->term_count * TEXT_KEY_ROOM + codec->shape->state_word_count * SAVED_WORD_MAX;
  return round_up(size, 64) | 64; /* an odd count of cache lines uses all the cache's sets */
}

/* Each of these two encodes the first of `rows`, and leaves in `rows->count` how many. */
static bool encode_in_slots(Context *context, const Codec *codec, Encoder *encoder,
                            RowRange *rows) {
  size_t room = SIZE_OR_TINY(chunk_size(context) / 2, 4 * KB);
  bool all_text;
  Bodies bodies; /* its arrays are large, so it is not zeroed */
  uint64_t stride = slot_size(codec, *rows, &all_text);
  if (rows->count * stride > room) {
    rows->count = greater(room / stride, 1);
    stride = slot_size(codec, *rows, &all_text);
  }
  if (stride > UINT32_MAX / 4 * 3)
    return fail_as(context, STATUS_TOO_BIG, "a row is too large to sort: the limit is about 1 GB");
  bodies.stride = stride;
  if (!buffer_reserve(context, &encoder->slots, rows->count * bodies.stride)) return false;
  if (!buffer_reserve(context, &encoder->inexact, codec->term_count * sizeof(uint64_t)))
    return false;
  bodies.rows = *rows;
  bodies.slots = encoder->slots.bytes;
  bodies.inexact = ITEMS(encoder->inexact, uint64_t);
  if (!fill_bodies(context, codec, encoder, &bodies)) return false;
  if (!all_text && codec->options.skips_nulls) find_unlisted(codec, &bodies, &encoder->records);
  return seal_bodies(context, &bodies, &encoder->records);
}

static bool encode_as_pairs(Context *context, const Codec *codec, Encoder *encoder,
                            RowRange *rows) {
  Records *records = &encoder->records;
  const uint8_t *ends[BODIES_MAX];
  if (!buffer_reserve(context, &records->bytes, rows->count * PAIR_ROOM)) return false;
  rows->count = encode_pairs(codec, *rows, buffer_end(&records->bytes), ends);
  return records_extend_many(context, records, ends, rows->count);
}

static bool rows_are_pairs(const Codec *codec) {
  return codec->shape->key_count == 1 && codec->term_count == 2 && codec->carried_count <= 1 &&
         !codec->shape->state_word_count && !codec_has_parts(codec) &&
         codec->terms[0].collation == COLLATE_BINARY;
}

bool encode_part_of_batch(Context *context, Codec *codec, Encoder *encoder, const Batch *batch,
                          size_t first, size_t row_count) {
  if (!row_count) return true;
  codec_learn_once(codec, batch);
  size_t end = first + row_count;
  bool as_pairs = rows_are_pairs(codec);
  for (RowRange rows = {batch->columns, .first = first}; rows.first < end;
       rows.first += rows.count) {
    size_t offered = rows.count = lesser(end - rows.first, BODIES_MAX);
    if (!(as_pairs ? encode_as_pairs : encode_in_slots)(context, codec, encoder, &rows))
      return false;
    as_pairs = rows_are_pairs(codec) && rows.count == offered;
  }
  if (encoder->slots.capacity > SIZE_OR_TINY(chunk_size(context), MB))
    buffer_free(context, &encoder->slots);
  return true;
}

void encoder_free(Context *context, Encoder *encoder) {
  records_free(context, &encoder->records);
  FREE_BUFFERS(context, &encoder->slots, &encoder->inexact, &encoder->key_cells,
               &encoder->key_texts, &encoder->scratch);
}
