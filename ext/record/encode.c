/* Drafts the terms and payloads of a batch, a few dozen rows at a time, and then lays the drafts
 * end to end under their headers. */
#include "record/encode.h"

#include "os/os.h"
#include "record/drafts.h"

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

/* The cells of a batch have slack, so short text is moved as one vector. */
ALWAYS_INLINE uint8_t *carry_cell(uint8_t *to, const Cell *cell) {
  size_t size = cell->size;
  if (cell->type != CELL_TEXT || size >= PACKED_TYPE) return pack_cell(to, cell);
  copy_short(to + 1, cell->bytes, size);
  *to = (uint8_t)size;
  return to + 1 + size;
}

static void draft_payload(const Codec *codec, Drafts *drafts) {
  size_t total = drafts->count, width = drafts->width, stride = drafts->stride;
  for (size_t field = 0; field < codec->carried_count; field++) {
    const Cell *cell = drafts->cells + codec->carried[field];
    uint8_t *body = drafts->bodies;
    for (size_t i = 0; i < total; i++, cell += width, body += stride)
      drafts->sizes[i] = (uint32_t)(carry_cell(body + drafts->sizes[i], cell) - body);
  }
  for (uint32_t term = 0; term < codec->terms_shown; term++) {
    for (uint64_t left = codec->terms[term].gives_field ? drafts->inexact[term] : 0; left;
         left &= left - 1) {
      size_t i = (size_t)__builtin_ctzll(left);
      uint8_t *body = drafts->bodies + i * stride, *end = body + drafts->sizes[i];
      store32(end, term);
      end =
          carry_cell(end + TERM_NUMBER_SIZE, &drafts->cells[i * width + codec->terms[term].column]);
      drafts->sizes[i] = (uint32_t)(end - body);
      drafts->flags[i] |= HAS_ORIGINALS;
    }
  }
}

static bool draft_records(Context *context, const Codec *codec, Encoder *encoder, Drafts *drafts,
                          const Respeller *respeller) {
  const Shape *shape = codec->shape;
  size_t term = 0;
  for (size_t i = 0; i < DRAFTS_MAX; i++)
    drafts->sizes[i] = (uint32_t)codec->part_size, drafts->flags[i] = 0;
  for (; term < shape->key_count; term++)
    drafts->inexact[term] = draft_term(drafts, &codec->terms[term], respeller);
  memcpy(drafts->key_sizes, drafts->sizes, sizeof drafts->sizes);
  for (; term < codec->term_count; term++)
    drafts->inexact[term] = draft_term(drafts, &codec->terms[term], respeller);
  memcpy(drafts->sort_sizes, drafts->sizes, sizeof drafts->sizes);
  draft_payload(codec, drafts);
  if (!codec_has_parts(codec)) return true;
  for (size_t i = 0; i < drafts->count; i++)
    if (!put_part(context, codec, encoder, drafts->cells + i * drafts->width,
                  drafts->bodies + i * drafts->stride))
      return false;
  return true;
}

static void find_unlisted(const Codec *codec, Drafts *drafts, Records *records) {
  const Cell *value = drafts->cells + codec->shape->values[0];
  for (size_t i = 0; i < drafts->count; i++, value += drafts->width) {
    drafts->flags[i] |= value->type == CELL_NULL ? IS_UNLISTED : 0;
    records->has_unlisted |= value->type == CELL_NULL;
  }
}

/* False unless every draft has a short header. */
static bool make_short_headers(const Drafts *drafts, uint32_t *headers) {
  Quad sizes_seen = {0};
  for (size_t i = 0; i < drafts->count; i += 4) {
    Quad sizes = (Quad)load16(drafts->sizes + i);
    Quad words = SHORT_HEADER(sizes, (Quad)load16(drafts->sort_sizes + i),
                              (Quad)load16(drafts->key_sizes + i));
    store16(headers + i, (Bytes16)words | load16(drafts->flags + i));
    sizes_seen |= sizes;
  }
  return !quad_bits((Bytes16)(sizes_seen >= RECORD_FLAG));
}

static bool seal_drafts(Context *context, const Drafts *drafts, Records *records) {
  size_t total = drafts->count, stride = drafts->stride;
  size_t room = total == 1 ? RECORD_LONG_HEADER + (size_t)drafts->sizes[0] : total * stride;
  if (!buffer_reserve(context, &records->bytes, room)) return false;
  const uint8_t *body = drafts->bodies, *ends[DRAFTS_MAX];
  uint8_t *record = buffer_end(&records->bytes);
  uint32_t headers[DRAFTS_MAX];
  if (make_short_headers(drafts, headers)) {
    for (size_t i = 0; i < total; i++, body += stride) {
      store32(record, headers[i]);
      ends[i] = record = copy_short(record + RECORD_HEADER, body, drafts->sizes[i]);
    }
  } else {
    for (size_t i = 0; i < total; i++, body += stride) {
      memcpy(record + RECORD_HEADER, body, drafts->sizes[i]);
      ends[i] = record =
          record_seal(record, (RecordHeader){drafts->key_sizes[i], drafts->sort_sizes[i],
                                             drafts->sizes[i], drafts->flags[i]});
    }
  }
  return records_extend_many(context, records, ends, total);
}

/* What the cells of a batch have between them. */
typedef struct {
  size_t size;   /* at least that of the longest */
  bool all_text; /* so none is NULL, and no REAL needs room for its digits */
} CellSurvey;

static CellSurvey survey_cells(const Cell *cells, size_t cell_count) {
  const Quad text = (Quad)load16(&(Cell){.type = CELL_TEXT});
  Quad differing = {0};
  Cell any;
#pragma GCC unroll 4
  for (size_t i = 0; i < cell_count; i++) differing |= (Quad)load16(&cells[i]) ^ text;
  store16(&any, (Bytes16)differing);
  return (CellSurvey){any.size, !any.type};
}

/* Room for the longest cell in every column, or for a row that goes alone, for its own. */
static size_t draft_stride(const Codec *codec, const Drafts *drafts, CellSurvey survey) {
  size_t size = 0;
  if (drafts->count > 1)
    size = (TERM_GROWTH * codec->term_count + codec->carried_count) * survey.size;
  for (size_t i = 0; drafts->count == 1 && i < codec_place_count(codec); i++)
    size += i < codec->term_count ? TERM_GROWTH * (size_t)drafts->cells[codec->terms[i].column].size
                                  : drafts->cells[codec->carried[i - codec->term_count]].size;
  size += codec_place_count(codec) * (survey.all_text ? TEXT_KEY_ROOM : NUMBER_KEY_ROOM);
  return (size + 2 * RECORD_LONG_HEADER + 63) / 64 * 64 | 64; /* odd, to use all the cache's sets */
}

static bool make_room_for_drafts(Context *context, const Codec *codec, Encoder *encoder,
                                 Drafts *drafts, CellSurvey survey) {
  size_t room = SIZE_OR_TINY(chunk_size(context) / 2, 4 * KB);
  drafts->stride = draft_stride(codec, drafts, survey);
  if (drafts->count * drafts->stride > room) {
    drafts->count = greater(room / drafts->stride, 1);
    drafts->stride = draft_stride(codec, drafts, survey);
  }
  if (drafts->stride > UINT32_MAX / 4 * 3)
    return fail_as(context, STATUS_TOO_BIG, "a row is too large to sort: the limit is about 1 GB");
  if (!buffer_reserve(context, &encoder->drafts, drafts->count * drafts->stride) ||
      !buffer_reserve(context, &encoder->inexact, codec->term_count * sizeof(uint64_t)))
    return false;
  drafts->bodies = encoder->drafts.bytes;
  drafts->inexact = ITEMS(encoder->inexact, uint64_t);
  return true;
}

static bool encodes_pairs(const Codec *codec) {
  return codec->shape->key_count == 1 && codec->term_count == 2 && !codec->carried_count &&
         !codec_has_parts(codec) && codec->terms[0].collation == COLLATE_BINARY;
}

/* Each of these two leaves in `rows->count` how many of them it encoded. */
static bool encode_pairs(Context *context, const Codec *codec, Records *records, Drafts *rows,
                         const Respeller *respeller) {
  const uint8_t *ends[DRAFTS_MAX];
  if (!buffer_reserve(context, &records->bytes, rows->count * PAIR_ROOM)) return false;
  rows->count = put_pairs(codec->terms, rows, respeller, buffer_end(&records->bytes), ends);
  return records_extend_many(context, records, ends, rows->count);
}

static bool encode_by_drafts(Context *context, const Codec *codec, Encoder *encoder, Drafts *rows,
                             const Respeller *respeller) {
  CellSurvey survey = survey_cells(rows->cells, rows->count * rows->width);
  if (!make_room_for_drafts(context, codec, encoder, rows, survey) ||
      !draft_records(context, codec, encoder, rows, respeller))
    return false;
  if (!survey.all_text && codec->options.skips_nulls) find_unlisted(codec, rows, &encoder->records);
  return seal_drafts(context, rows, &encoder->records);
}

bool encode_batch(Context *context, Codec *codec, Encoder *encoder, const Batch *batch) {
  if (!batch->row_count) return true;
  learn_once(codec, batch);
  Drafts rows;
  rows.width = codec->width;
  bool pairs = encodes_pairs(codec), as_pairs = pairs;
  for (size_t done = 0; done < batch->row_count; done += rows.count) {
    size_t offered = rows.count = lesser(batch->row_count - done, DRAFTS_MAX);
    rows.cells = batch->cells + done * codec->width;
    if (!(as_pairs ? encode_pairs(context, codec, &encoder->records, &rows, batch->respeller)
                   : encode_by_drafts(context, codec, encoder, &rows, batch->respeller)))
      return false;
    as_pairs = pairs && rows.count == offered;
  }
  if (encoder->drafts.capacity > SIZE_OR_TINY(chunk_size(context), MB))
    buffer_free(context, &encoder->drafts);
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
  buffer_free(context, &encoder->drafts);
  buffer_free(context, &encoder->inexact);
  buffer_free(context, &encoder->key_cells);
  buffer_free(context, &encoder->key_texts);
  buffer_free(context, &encoder->scratch);
}
