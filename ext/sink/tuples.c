/* The output holds one strip of decoded cells at a time: the keys of some groups, or with `rows`,
 * all the cells of some rows. */
#include "sink/tuples.h"

#include "base/simd/words.h"
#include "reduce/tuple_lists.h"

struct TupleOutput {
  const GroupedTask *grouped;
  TupleDecoder decoder;
  TupleLists lists;
  size_t first, end; /* the pieces or rows that the strip has */
  bool odd[TUPLE_STRIP];
  size_t longest_cell; /* of the plain ones */
  FieldStrip columns[];
};

static const Shape *sink_shape(const Sink *sink) { return sink->codec->shape; }

/* NULL unless plain cells make a line with just a delimiter between them. */
static const FieldStyle *plain_line(const Sink *sink) {
  const FieldStyle *line = sink->format->plain;
  return line && !line->json && sink->width ? line : NULL;
}

static size_t strip_width(const Sink *sink) {
  return sink->listing->rows ? sink->width : sink_shape(sink)->key_count;
}

bool load_tuple_task(const Sink *sink, const GroupedTask *grouped, Output *output) {
  Context *context = sink->context;
  if (!output->tuples) {
    output->tuples =
        allocate(context, sizeof(TupleOutput) + strip_width(sink) * sizeof(FieldStrip));
    if (!output->tuples) return false;
    memset(output->tuples, 0, sizeof(TupleOutput));
  }
  TupleOutput *tuples = output->tuples;
  tuples->grouped = grouped;
  tuples->first = tuples->end = 0;
  if (!tuple_decoder_prepare(context, &tuples->decoder, grouped->task.scheme)) return false;
  return sink->listing->rows ||
         make_tuple_lists(context, &sink->list_style, &grouped->task,
                          ITEMS(grouped->pieces, Piece)->first, sink->used_values, &tuples->decoder,
                          &tuples->lists);
}

static void read_strip(const Sink *sink, TupleOutput *tuples, const uint64_t *words) {
  const Shape *shape = sink_shape(sink);
  memset(tuples->odd, !plain_line(sink), sizeof tuples->odd);
  tuples->longest_cell = 0;
  for (size_t i = 0; i < strip_width(sink); i++) {
    uint32_t column =
        i < shape->key_count ? shape->keys[i].column : shape->values[i - shape->key_count];
    read_field_strip(sink->context->host, tuples->grouped->task.scheme, &tuples->decoder, column,
                     words, tuples->end - tuples->first, plain_line(sink), &tuples->columns[i],
                     tuples->odd);
    tuples->longest_cell = greater(tuples->longest_cell, tuples->columns[i].longest);
  }
}

ALWAYS_INLINE void gather_first_tuples(const SortTask *task, const Piece *pieces,
                                       size_t piece_count, uint64_t *to, size_t word_count) {
  const uint64_t *tuples = task_tuple(task, 0);
  for (size_t i = 0; i < piece_count; i++)
    copy_tuple(to + i * word_count, tuples + pieces[i].first_row * word_count, word_count);
}

/* Returns the piece's place in the strip. */
static size_t turn_to_piece(const Sink *sink, TupleOutput *tuples, const Piece *piece) {
  const GroupedTask *grouped = tuples->grouped;
  size_t index = (size_t)(piece - ITEMS(grouped->pieces, Piece));
  if (index < tuples->first || index >= tuples->end) {
    uint64_t words[TUPLE_STRIP * TUPLE_WORDS_MAX];
    tuples->first = index;
    tuples->end = lesser(index + TUPLE_STRIP, ITEM_COUNT(grouped->pieces, Piece));
    WITH_WORD_COUNT(grouped->task.scheme, gather_first_tuples, &grouped->task, piece,
                    tuples->end - index, words);
    read_strip(sink, tuples, words);
    for (size_t i = 0; grouped->task.scheme->has_unlisted && i < tuples->end - index; i++)
      tuples->odd[i] |= !piece[i].count;
  }
  return index - tuples->first;
}

static bool add_strip_cells(const Sink *sink, const TupleOutput *tuples, size_t at, Buffer *rows) {
  size_t key_count = sink_shape(sink)->key_count;
  for (size_t column = 0; column < strip_width(sink); column++) {
    bool is_used = column < key_count || sink_uses_value(sink, column - key_count);
    const Cell *cell =
        is_used ? &tuples->columns[column].cells[at] : &(const Cell){.type = CELL_NULL};
    if (!sink_add_cell(sink, rows, column, cell, column < key_count ? COLUMN_KEY : COLUMN_CELL))
      return false;
  }
  return true;
}

bool add_tuple_keys(const Sink *sink, Output *output, const Piece *piece, Buffer *rows) {
  return add_strip_cells(sink, output->tuples, turn_to_piece(sink, output->tuples, piece), rows);
}

bool add_tuple_items(const Sink *sink, const Output *output, const Piece *piece, size_t value,
                     Buffer *list) {
  if (!piece->count) return true;
  Cell items = tuple_list_of(&output->tuples->lists, value, piece);
  return list_begin_item(sink->context, &sink->list_style, piece->items_before, list) &&
         buffer_append(sink->context, list, items.bytes, items.size);
}

ALWAYS_INLINE uint8_t *put_cell(uint8_t *to, Cell text, uint8_t delimiter) {
  to = copy_short(to, text.bytes, text.size);
  *to = delimiter;
  return to + 1;
}

/* In CSV, plain items need quotes around their list just if it has a comma between them. */
static bool has_plain_lists(const Sink *sink, const TupleLists *lists) {
  const FieldStyle *line = plain_line(sink), *items = &sink->list_style.items;
  if (!line || items->json || !lists->are_plain) return false;
  return !line->long_list_size || items->special == line->special;
}

/* Room has been made. The last three are constant for the commonest lines. */
ALWAYS_INLINE uint8_t *put_tuple_groups(const Sink *sink, const TupleOutput *tuples, size_t at,
                                        const Piece *piece, const Piece *end, uint8_t *to,
                                        size_t key_count, size_t value_count, bool quotes) {
  uint8_t delimiter = (uint8_t)*sink->format->plain->separator;
  const TupleLists lists = tuples->lists; /* a copy, which writing text cannot be taken to change */
  for (; piece < end; piece++, at++) {
    for (size_t key = 0; key < key_count; key++)
      to = put_cell(to, tuples->columns[key].texts[at], delimiter);
    for (size_t value = 0; value < value_count; value++) {
      Cell list = tuple_list_of(&lists, value, piece);
      bool is_quoted = quotes & (piece->count > 1);
      if (quotes) *to = '"';
      to = copy_long(to + is_quoted, list.bytes, list.size);
      if (quotes) *to = '"';
      to += is_quoted;
      *to++ = delimiter;
    }
    to[-1] = '\n';
  }
  return to;
}

VECTORISED(uint8_t *, put_plain_groups,
           (const Sink *sink, const TupleOutput *tuples, size_t at, const Piece *piece,
            const Piece *end, uint8_t *to),
           (sink, tuples, at, piece, end, to)) {
  size_t keys = sink_shape(sink)->key_count, values = sink_shape(sink)->value_count;
  bool quotes = sink->format->plain->long_list_size;
  if (keys == 1 && values == 1 && !quotes)
    return put_tuple_groups(sink, tuples, at, piece, end, to, 1, 1, false);
  return put_tuple_groups(sink, tuples, at, piece, end, to, keys, values, quotes);
}

const Piece *add_plain_tuple_groups(const Sink *sink, Output *output, const Piece *piece,
                                    const Piece *end) {
  TupleOutput *tuples = output->tuples;
  Buffer *rows = &output->rows.bytes;
  size_t value_count = sink_shape(sink)->value_count;
  while (piece < end && has_plain_lists(sink, &tuples->lists)) {
    size_t at = turn_to_piece(sink, tuples, piece);
    size_t total = count_plain(tuples->odd + at,
                               lesser(tuples->end - tuples->first - at, (size_t)(end - piece)));
    if (!total) break;
    const Piece *last = piece + total - 1;
    Piece all = {.first = piece->first, .count = last->first + last->count - piece->first};
    size_t room = total * (strip_width(sink) * (tuples->longest_cell + 1) + 3 * value_count);
    for (size_t value = 0; value < value_count; value++)
      room += tuple_list_of(&tuples->lists, value, &all).size;
    if (!buffer_reserve(sink->context, rows, room)) return NULL;
    buffer_end_at(rows, put_plain_groups(sink, tuples, at, piece, last + 1, buffer_end(rows)));
    piece = last + 1;
  }
  return piece;
}

/* Room has been made. The last two are constant for narrow rows of short cells. */
ALWAYS_INLINE uint8_t *put_tuple_rows(const TupleOutput *tuples, size_t at, size_t end,
                                      uint8_t delimiter, uint8_t *restrict to, size_t width,
                                      bool are_short) {
  const Cell *texts[4];
  for (size_t column = 0; are_short && column < width; column++)
    texts[column] = tuples->columns[column].texts;
  for (; at < end; at++) {
#pragma GCC unroll 4
    for (size_t column = 0; column < width; column++) {
      Cell text = are_short ? texts[column][at] : tuples->columns[column].texts[at];
      copy_short(to, text.bytes, are_short ? 16 : text.size);
      to += text.size;
      *to++ = column + 1 < width ? delimiter : '\n';
    }
  }
  return to;
}

static uint8_t *put_plain_rows(const Sink *sink, const TupleOutput *tuples, size_t at, size_t end,
                               uint8_t *to) {
  uint8_t delimiter = (uint8_t)*plain_line(sink)->separator;
  switch (tuples->longest_cell <= 16 ? sink->width : 0) {
  case 2: return put_tuple_rows(tuples, at, end, delimiter, to, 2, true);
  case 3: return put_tuple_rows(tuples, at, end, delimiter, to, 3, true);
  case 4: return put_tuple_rows(tuples, at, end, delimiter, to, 4, true);
  default: return put_tuple_rows(tuples, at, end, delimiter, to, sink->width, false);
  }
}

static bool add_plain_rows(const Sink *sink, Output *output, size_t at, size_t row_count) {
  Buffer *rows = &output->rows.bytes;
  if (!row_count) return true;
  if (!buffer_reserve(sink->context, rows,
                      row_count * sink->width * (output->tuples->longest_cell + 1)))
    return false;
  buffer_end_at(rows, put_plain_rows(sink, output->tuples, at, at + row_count, buffer_end(rows)));
  return true;
}

bool add_tuple_rows(const Sink *sink, Output *output, const Piece *piece, const Piece *end) {
  TupleOutput *tuples = output->tuples;
  Buffer *rows = &output->rows.bytes;
  size_t end_row = end[-1].first + end[-1].count;
  output->row_count += end_row - piece->first;
  for (size_t row = piece->first; row < end_row;) {
    if (row >= tuples->end) {
      tuples->first = row;
      tuples->end = lesser(row + TUPLE_STRIP, end_row);
      read_strip(sink, tuples, task_tuple(&tuples->grouped->task, row));
    }
    size_t at = row - tuples->first;
    size_t plain_count = count_plain(tuples->odd + at, tuples->end - row);
    if (!add_plain_rows(sink, output, at, plain_count)) return false;
    row += plain_count;
    if (plain_count) continue;
    while (row >= piece->first + piece->count) piece++;
    if (!add_strip_cells(sink, tuples, at, rows)) return false;
    if (!sink->format->end_row(sink, rows, piece->items_before + ++row - piece->first, piece->part))
      return false;
  }
  return true;
}

void tuple_output_free(Context *context, TupleOutput *tuples) {
  if (!tuples) return;
  tuple_decoder_free(context, &tuples->decoder);
  tuple_lists_free(context, &tuples->lists);
  release(context, tuples);
}
