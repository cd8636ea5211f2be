/* A field is checked a vector at a time while it is copied. The put_ functions write to room that
 * is already made, and return the end of what they wrote, or NULL if the field is not plain. */
#include "record/field_text.h"

#include "value/quote.h"

#include <math.h>

/* Stores the block, and finds a control byte, a quote or `special`. */
ALWAYS_INLINE size_t copy_until_special(uint8_t *to, Bytes16 block, uint8_t special) {
  store16(to, block);
  return first_special_byte(block, special);
}

ALWAYS_INLINE uint8_t *put_text(uint8_t *to, const uint8_t *text, size_t size, uint8_t special) {
  for (; size > 16; size -= 16, to += 16, text += 16)
    if (copy_until_special(to, load16(text), special) < 16) return NULL;
  return copy_until_special(to, load16(text), special) >= size ? to + size : NULL;
}

ALWAYS_INLINE uint8_t *put_term_text(uint8_t *to, const TermKey *term, const uint8_t *key,
                                     uint8_t special) {
  if (term->prefix_size && term_tag(term, key) == TAG_TEXT_PREFIXED) {
    to = put_text(to, term->prefix, term->prefix_size, special);
    if (!to) return NULL;
  }
  for (key++;; key += 16, to += 16) {
    size_t clean = copy_until_special(to, load16(key) ^ (uint8_t)term->flip, special);
    if (clean < 16) return key[clean] == (uint8_t)term->flip ? to + clean : NULL;
  }
}

ALWAYS_INLINE bool holds_number(Place place) {
  return place.term ? is_number_tag(*place.at) : *place.at == PACKED_TYPE + CELL_INTEGER;
}

ALWAYS_INLINE uint8_t *put_packed_field(uint8_t *to, const uint8_t *cell, uint8_t special) {
  if (LIKELY(*cell < PACKED_TYPE)) return put_text(to, cell + 1, *cell, special);
  if (*cell != PACKED_TYPE + CELL_INTEGER) return NULL;
  return to + integer_text((int64_t)load64(cell + 1), to);
}

ALWAYS_INLINE uint8_t *put_field(uint8_t *to, Place place, uint8_t special) {
  if (!place.term) return put_packed_field(to, place.at, special);
  size_t digit_count = small_integer_digits(place.at);
  if (LIKELY(digit_count <= 15))
    return format_first_digits(to, place.at, place.term->flip) + digit_count;
  if (is_text_tag(term_tag(place.term, place.at)))
    return put_term_text(to, place.term, place.at, special);
  return holds_number(place) ? format_number_key(to, place.at, place.term->flip) : NULL;
}

ALWAYS_INLINE uint8_t *put_json_field(uint8_t *to, Place place) {
  bool quoted = !holds_number(place) || (place.term && place.term->numbers_are_text);
  *to = '"';
  uint8_t *end = put_field(to + quoted, place, '\\');
  if (!end) return NULL;
  *end = '"';
  return end + quoted;
}

/* In a line of CSV, such a field needs quotes whatever its other bytes are. */
ALWAYS_INLINE bool is_empty_or_padded(const uint8_t *field, const uint8_t *end) {
  return field == end || *field == ' ';
}

bool format_field(Buffer *text, Place place, const FieldStyle *style) {
  if (style->numbers_need_care && holds_number(place)) return false;
  uint8_t *end = style->json ? put_json_field(buffer_end(text), place)
                             : put_field(buffer_end(text), place, style->special);
  if (!end || (style->long_list_size && is_empty_or_padded(buffer_end(text), end))) return false;
  buffer_end_at(text, end);
  return true;
}

/* The loops below take only records with the short header, whose fields have a bounded size. */
enum { SHORT_FIELD_ROOM = 2 * UINT8_MAX + PREFIX_MAX + 8 }; /* with separators and quotes */

/* A field that starts before this has room. */
ALWAYS_INLINE uint8_t *room_end(const Buffer *text) {
  return text->bytes + text->capacity - lesser(SHORT_FIELD_ROOM, text->capacity);
}

/* Where the items of a list lie in their records. Each has a loop of its own. */
typedef enum {
  ITEM_LEADS,    /* it is the first order term */
  ITEM_ANYWHERE, /* in a job of one value */
  ITEM_AT_OFFSET /* the reader has noted where */
} ItemPosition;

/* What a loop over items needs, in a form that can live in registers. */
typedef struct {
  uint8_t *to, *room_end;
  const Entry *entries;
  const uint32_t *offsets;
  const TermKey *first_order, *item_term;
  uint8_t separator, special;
} ItemLoop;

ALWAYS_INLINE ItemLoop start_item_loop(const FieldReader *reader, const Buffer *text, size_t value,
                                       const FieldStyle *style) {
  const Codec *codec = reader->codec;
  return (ItemLoop){.to = buffer_end(text),
                    .room_end = room_end(text),
                    .entries = reader->entries,
                    .first_order = codec->terms + codec->shape->key_count,
                    .item_term = value_term(codec, value),
                    .separator = (uint8_t)*style->separator,
                    .special = style->special};
}

ALWAYS_INLINE Place find_item(FieldReader *reader, const ItemLoop *loop, const Entry *entry,
                              ItemPosition position) {
  const uint8_t *record = entry->record, *body = record + RECORD_HEADER;
  if (position == ITEM_AT_OFFSET)
    return place_at_offset(record, loop->offsets[entry - loop->entries], loop->item_term);
  bool is_carried = position == ITEM_ANYWHERE && !loop->item_term;
  if (is_carried && reader->codec->carried_count == 1)
    return (Place){.at = body + record[1] % RECORD_FLAG};
  if (UNLIKELY(is_carried || record_has_originals(record)))
    return locate_only_value(reader, record);
  const uint8_t *at = body + record[2] % RECORD_FLAG;
  if (position == ITEM_ANYWHERE)
    for (const TermKey *term = loop->first_order; term < loop->item_term; term++)
      at = term_skip(term, at);
  return (Place){at, loop->item_term};
}

/* For a short item such as $1,200.00, which is plain but for the separator. */
ALWAYS_INLINE uint8_t *put_quoted_item(uint8_t *to, Place item) {
  uint8_t *end = item.term ? NULL : put_field(to + 1, item, '"');
  if (!end) return NULL;
  *to = *end = '"';
  return end + 1;
}

ALWAYS_INLINE bool put_item(FieldReader *reader, ItemLoop *loop, const Entry *entry, bool first,
                            ItemPosition position, bool json) {
  if (UNLIKELY(loop->to >= loop->room_end || !entry->record[0])) return false;
  Place item = find_item(reader, loop, entry, position);
  *loop->to = json && first ? '[' : loop->separator;
  uint8_t *end =
      json ? put_json_field(loop->to + 1, item) : put_field(loop->to + !first, item, loop->special);
  /* A leading item may be in a line of CSV, whose loop does not expect quotes in a list. */
  if (UNLIKELY(!end) && !json && position != ITEM_LEADS)
    end = put_quoted_item(loop->to + !first, item);
  if (LIKELY(end)) loop->to = end;
  return end != NULL;
}

/* Returns the first entry left. */
ALWAYS_INLINE const Entry *put_items(FieldReader *reader, ItemLoop *loop, const Entry *entry,
                                     const Entry *end, bool first, ItemPosition position,
                                     bool json) {
  if (first && (entry == end || !put_item(reader, loop, entry, true, position, json))) return entry;
  entry += first;
  while (entry < end && put_item(reader, loop, entry, false, position, json)) entry++;
  return entry;
}

static bool suits_item_loop(const FieldStyle *style) {
  return style->separator_size == 1 && !style->numbers_need_care;
}

VECTORISED(size_t, format_short_items,
           (FieldReader * reader, Buffer *text, size_t value, size_t row, const FieldStyle *style),
           (reader, text, value, row, style)) {
  ItemLoop loop = start_item_loop(reader, text, value, style);
  const Entry *entry = loop.entries + row, *end = loop.entries + reader->row_count;
  bool first = reader->items_before + row == 0;
  if (reader->codec->shape->value_count > 1) {
    loop.offsets = ITEMS(reader->offsets, uint32_t) + value * reader->row_count;
    entry = put_items(reader, &loop, entry, end, first, ITEM_AT_OFFSET, style->json);
  } else if (style->json) {
    entry = put_items(reader, &loop, entry, end, first, ITEM_ANYWHERE, true);
  } else if (loop.item_term == loop.first_order) {
    entry = put_items(reader, &loop, entry, end, first, ITEM_LEADS, false);
  } else {
    entry = put_items(reader, &loop, entry, end, first, ITEM_ANYWHERE, false);
  }
  buffer_end_at(text, loop.to);
  return (size_t)(entry - loop.entries);
}

/* False unless the field is a finite REAL. */
ALWAYS_INLINE bool read_real_field(Place place, double *real) {
  if (!place.term) {
    if (*place.at != PACKED_TYPE + CELL_REAL) return false;
    memcpy(real, place.at + 1, sizeof *real);
  } else {
    if (term_tag(place.term, place.at) != TAG_REAL) return false;
    *real = unpack_binary_real(place.at + 1, place.term->flip);
  }
  return !isinf(*real);
}

/* Appends a few dozen items at most, as long as they are REALs. Returns the first row left. */
static size_t format_real_items(FieldReader *reader, Buffer *text, size_t value, size_t row,
                                const FieldStyle *style) {
  ItemLoop loop = start_item_loop(reader, text, value, style);
  ItemPosition position = ITEM_ANYWHERE;
  if (reader->codec->shape->value_count > 1) {
    position = ITEM_AT_OFFSET;
    loop.offsets = ITEMS(reader->offsets, uint32_t) + value * reader->row_count;
  }
  if (loop.to >= loop.room_end) return row;
  size_t room = (size_t)(loop.room_end - loop.to) / NUMBER_TEXT_MAX;
  size_t most = lesser(lesser(reader->row_count - row, REALS_AT_ONCE), room), found = 0;
  double reals[REALS_AT_ONCE];
  for (const Entry *entry = loop.entries + row; found < most && entry->record[0]; entry++, found++)
    if (!read_real_field(find_item(reader, &loop, entry, position), &reals[found])) break;
  if (!found) return row;
  bool first = reader->items_before + row == 0;
  *loop.to = first ? '[' : loop.separator;
  loop.to += !first || style->json;
  buffer_end_at(text,
                format_reals(reader->context->host, reals, found, loop.separator, loop.to, NULL));
  return row + found;
}

size_t format_items(FieldReader *reader, Buffer *text, size_t value, size_t row,
                    const FieldStyle *style) {
  if (!suits_item_loop(style) || !reader->entries[row].record[0]) return row;
  if (!buffer_reserve(reader->context, text, 2 * SHORT_FIELD_ROOM)) return row;
  for (;;) {
    size_t left = format_short_items(reader, text, value, row, style);
    if (left == reader->row_count || style->reals_need_care) return left;
    row = format_real_items(reader, text, value, left, style);
    if (row == left) return row;
  }
}

/* Whether a list of plain items can stand in a line of CSV without quotes. */
ALWAYS_INLINE bool is_plain_list(const uint8_t *list, const uint8_t *end, const FieldStyle *line) {
  size_t size = (size_t)(end - list);
  return !is_empty_or_padded(list, end) && size < line->long_list_size &&
         !holds_special_byte(list, size, line->special);
}

ALWAYS_INLINE const Piece *put_groups(FieldReader *reader, Buffer *text, const Entry *entries,
                                      const Piece *piece, const Piece *end, const FieldStyle *line,
                                      const FieldStyle *items, bool csv) {
  ItemLoop loop = start_item_loop(reader, text, 0, items);
  const TermKey *key_term = reader->codec->terms;
  size_t key_offset = RECORD_HEADER + reader->codec->part_size;
  uint8_t delimiter = (uint8_t)*line->separator, special = line->special;
  for (; piece < end && loop.to < loop.room_end; piece++) {
    const uint8_t *record = piece->key_record;
    const Entry *first = entries + piece->first, *last = first + piece->count;
    if (!record[0] || record_has_originals(record)) break;
    uint8_t *key_end = put_field(loop.to, (Place){record + key_offset, key_term}, special);
    if (!key_end || (csv && is_empty_or_padded(loop.to, key_end))) break;
    bool quoted = csv && (piece->count > 1) & (loop.separator == delimiter);
    key_end[0] = delimiter;
    key_end[1] = '"';
    loop.to = key_end + 1 + quoted;
    if (put_items(reader, &loop, first, last, true, ITEM_LEADS, false) < last) break;
    if (csv && !quoted && !is_plain_list(key_end + 1, loop.to, line)) break;
    *loop.to = '"';
    loop.to += quoted;
    *loop.to++ = '\n';
    buffer_end_at(text, loop.to);
  }
  return piece;
}

VECTORISED(const Piece *, format_short_groups,
           (FieldReader * reader, Buffer *text, const Entry *entries, const Piece *piece,
            const Piece *end, const FieldStyle *line, const FieldStyle *items),
           (reader, text, entries, piece, end, line, items)) {
  if (line->long_list_size) return put_groups(reader, text, entries, piece, end, line, items, true);
  return put_groups(reader, text, entries, piece, end, line, items, false);
}

const Piece *format_groups(FieldReader *reader, Buffer *text, const Entry *entries,
                           const Piece *piece, const Piece *end, const FieldStyle *line,
                           const FieldStyle *items) {
  const Codec *codec = reader->codec;
  bool suits = codec->shape->key_count == 1 && codec->shape->value_count == 1 &&
               codec->term_count > 1 && codec->fields[0] == 0 && codec->fields[1] == 1 &&
               suits_item_loop(items) && !items->json;
  if (!suits || !text->bytes) return piece;
  return format_short_groups(reader, text, entries, piece, end, line, items);
}

VECTORISED(const Entry *, format_short_rows,
           (FieldReader * reader, Buffer *text, const Entry *entry, const Entry *end,
            const FieldStyle *line),
           (reader, text, entry, end, line)) {
  const Codec codec = *reader->codec; /* a copy, which writing text cannot be taken to change */
  size_t width = codec.shape->key_count + codec.shape->value_count;
  Place *places = reader->places;
  uint8_t *to = buffer_end(text), *last = room_end(text);
  uint8_t delimiter = (uint8_t)*line->separator, special = line->special;
  bool csv = line->long_list_size;
  for (; entry < end && entry->record[0]; entry++) {
    locate_terms(&codec, entry->record, 0, codec.terms_shown, places);
    if (codec.carried_count || record_has_originals(entry->record))
      locate_payload(reader->codec, entry->record, places);
    for (size_t field = 0; field < width; field++) {
      if (UNLIKELY(to >= last)) return entry;
      uint8_t *field_end = put_field(to, places[codec.fields[field]], special);
      if (UNLIKELY(!field_end || (csv && is_empty_or_padded(to, field_end)))) return entry;
      to = field_end;
      *to++ = delimiter;
    }
    to[-1] = '\n';
    buffer_end_at(text, to);
  }
  return entry;
}

const Entry *format_rows(FieldReader *reader, Buffer *text, const Entry *entry, const Entry *end,
                         const FieldStyle *line) {
  const Shape *shape = reader->codec->shape;
  if (!text->bytes || line->json || shape->key_count + shape->value_count == 0) return entry;
  return format_short_rows(reader, text, entry, end, line);
}
