/* Separators, quoting and JSON. Most fields take the short way of put.h. */
#include "group/list.h"

#include "group/json.h"
#include "group/put.h"

bool lister_prepare(Lister *lister) {
  if (lister->places) return true;
  const Listing *listing = lister->listing;
  size_t place_count = codec_place_count(lister->codec),
         value_count = lister->codec->shape->value_count;
  bool guards_separator = listing->format == FORMAT_LIST && *listing->separator;
  if (lister->for_tsv && !listing->rows && listing->format != FORMAT_JSON &&
      strpbrk(listing->separator, "\t\r\n"))
    return fail(
        lister->context,
        "sep= holds a tab or a line end, which a TSV cell cannot: use another, or format=json");
  lister->separator_size = strlen(listing->separator);
  lister->separator_start = guards_separator ? (uint8_t)*listing->separator : '"';
  lister->numbers_are_safe = !strchr("0123456789.-", lister->separator_start);
  const Codec *codec = lister->codec;
  size_t first_order = codec->shape->key_count;
  if (value_count && codec->shape->order_count && codec->fields[first_order] == first_order)
    lister->leading = &codec->terms[first_order];
  lister->places =
      allocate_zeroed(lister->context, place_count * sizeof(Place) + value_count * sizeof(Buffer));
  if (lister->places) lister->lists = (Buffer *)(lister->places + place_count);
  return lister->places != NULL;
}

void lister_free(Lister *lister) {
  if (!lister->places) return;
  for (size_t i = 0; i < lister->codec->shape->value_count; i++)
    buffer_free(lister->context, &lister->lists[i]);
  buffer_free(lister->context, &lister->scratch);
  release(lister->context, lister->places);
  lister->places = NULL;
}

static bool holds_byte(const Cell *text, char byte) {
  return memchr(text->bytes, byte, text->size);
}
static bool holds_line_end(const Cell *text) {
  return holds_byte(text, '\n') || holds_byte(text, '\r');
}
static bool breaks_tsv(const Cell *text) { return holds_byte(text, '\t') || holds_line_end(text); }

static bool fail_on_tsv_break(Context *context, const Cell *text) {
  return fail(context, "TSV cannot hold the tab or line end in '%.*s': use format=json",
              (int)lesser(text->size, 40), text->bytes);
}

bool append_tsv_cell(Context *context, const Listing *listing, Buffer *line, const Cell *cell) {
  uint8_t digits[NUMBER_TEXT_MAX];
  Cell text = cell_as_text(context->host, cell, digits);
  bool breaks = breaks_tsv(&text);
  if (listing->format == FORMAT_JSON && (breaks || (text.size && text.bytes[0] == '"')))
    return json_append(context, line, &text);
  return breaks ? fail_on_tsv_break(context, &text)
                : buffer_append(context, line, text.bytes, text.size);
}

/* Whether a reader would find the separator before the item's end: within it, or run on from it,
 * as "a-" does before "--". */
static bool meets_separator(const Cell *text, const char *separator, size_t separator_size) {
  if (!separator_size) return false;
  if (memmem(text->bytes, text->size, separator, separator_size)) return true;
  for (size_t overlap = 1; overlap < separator_size && overlap <= text->size; overlap++)
    if (memcmp(text->bytes + text->size - overlap, separator, overlap) == 0 &&
        memcmp(separator + overlap, separator, separator_size - overlap) == 0)
      return true;
  return false;
}

static bool append_quoted(Context *context, Buffer *list, const Cell *text) {
  if (!buffer_reserve(context, list, 2 * (size_t)text->size + 2)) return false;
  uint8_t *to = buffer_end(list);
  *to++ = '"';
  for (size_t i = 0; i < text->size; i++)
    if ((*to++ = text->bytes[i]) == '"') *to++ = '"';
  *to++ = '"';
  buffer_end_at(list, to);
  return true;
}

static bool append_any_item(Lister *lister, Buffer *list, Place place) {
  Context *context = lister->context;
  const Listing *listing = lister->listing;
  uint8_t digits[NUMBER_TEXT_MAX];
  Cell cell;
  if (!place_cell(context, place, &lister->scratch, &cell)) return false;
  if (listing->format == FORMAT_JSON) return json_append(context, list, &cell);
  Cell text = cell_as_text(context->host, &cell, digits);
  if (lister->for_tsv && breaks_tsv(&text)) return fail_on_tsv_break(context, &text);
  if (listing->format == FORMAT_LIST &&
      (holds_byte(&text, '"') || holds_line_end(&text) ||
       meets_separator(&text, listing->separator, lister->separator_size)))
    return append_quoted(context, list, &text);
  return buffer_append(context, list, text.bytes, text.size);
}

static bool append_item(Lister *lister, Buffer *list, const uint8_t *record, Place place,
                        bool first) {
  if (!buffer_reserve(lister->context, list, field_room(record) + lister->separator_size))
    return false;
  uint8_t *start = buffer_end(list), *end;
  if (lister->listing->format == FORMAT_JSON) {
    *start++ = first ? '[' : ',';
    end = put_json_field(start, place);
  } else {
    const char *separator = lister->listing->separator;
    *start = (uint8_t)*separator;
    if (UNLIKELY(lister->separator_size > 1)) memcpy(start, separator, lister->separator_size);
    start += first ? 0 : lister->separator_size;
    end = put_field(start, place, lister->separator_start, lister->numbers_are_safe);
  }
  buffer_end_at(list, end ? end : start);
  return LIKELY(end) || append_any_item(lister, list, place);
}

static Place locate_only_item(const Lister *lister, const uint8_t *record) {
  const Codec *codec = lister->codec;
  locate_fields(codec, record, codec->shape->key_count, codec->terms_shown, lister->places);
  return lister->places[codec->fields[codec->shape->key_count]];
}

/* How the items of a job lie and are written. Each kind gets loops of its own. */
typedef enum { ITEMS_LEADING, ITEMS_LOCATED, ITEMS_JSON } ItemKind;

/* Where a loop writes, and what it needs of the lister, in a form that can live in registers. */
typedef struct {
  uint8_t *to, *last; /* a short record's field has room until `last` */
  const TermKey *leading;
  uint8_t separator, special;
} Pen;

ALWAYS_INLINE Pen take_pen(const Lister *lister, const Buffer *text) {
  return (Pen){buffer_end(text),
               text->bytes + text->capacity - lesser(SHORT_FIELD_ROOM, text->capacity),
               lister->leading, (uint8_t)*lister->listing->separator, lister->separator_start};
}

/* False, with the pen unmoved, unless the record is short and its item needs no care. */
ALWAYS_INLINE bool put_item(const Lister *lister, Pen *pen, const uint8_t *record, bool first,
                            ItemKind kind) {
  if (UNLIKELY(pen->to >= pen->last || !record[0])) return false;
  bool leads = kind == ITEMS_LEADING || (kind == ITEMS_JSON && pen->leading);
  Place item = leads && LIKELY(!record_has_originals(record))
                   ? (Place){record + RECORD_HEADER + record[2] % RECORD_FLAG, pen->leading}
                   : locate_only_item(lister, record);
  *pen->to = kind != ITEMS_JSON ? pen->separator : first ? '[' : ',';
  uint8_t *end = kind == ITEMS_JSON ? put_json_field(pen->to + 1, item)
                                    : put_field(pen->to + !first, item, pen->special, true);
  if (LIKELY(end)) pen->to = end;
  return end != NULL;
}

/* Returns the first entry that it did not put. */
ALWAYS_INLINE const Entry *put_items(const Lister *lister, Pen *pen, const Entry *entry,
                                     const Entry *end, bool first, ItemKind kind) {
  if (first && (entry == end || !put_item(lister, pen, entry->record, true, kind))) return entry;
  for (entry += first; entry < end && put_item(lister, pen, entry->record, false, kind);) entry++;
  return entry;
}

static bool has_simple_separator(const Lister *lister) {
  return lister->listing->format != FORMAT_JSON && lister->separator_size == 1 &&
         lister->numbers_are_safe;
}

VECTORISED(const Entry *, append_usual_items,
           (const Lister *lister, Buffer *list, const Entry *entry, const Entry *end, bool first),
           (lister, list, entry, end, first)) {
  Pen pen = take_pen(lister, list);
  if (lister->listing->format == FORMAT_JSON)
    entry = put_items(lister, &pen, entry, end, first, ITEMS_JSON);
  else if (has_simple_separator(lister))
    entry = pen.leading ? put_items(lister, &pen, entry, end, first, ITEMS_LEADING)
                        : put_items(lister, &pen, entry, end, first, ITEMS_LOCATED);
  buffer_end_at(list, pen.to);
  return entry;
}

static bool list_one_value(Lister *lister, Buffer *list, const Entry *entries, size_t entry_count,
                           uint64_t place) {
  const Entry *end = entries + entry_count, *first = place ? NULL : entries;
  if (!buffer_reserve(lister->context, list, SHORT_FIELD_ROOM)) return false;
  for (const Entry *entry = entries;
       (entry = append_usual_items(lister, list, entry, end, entry == first)) < end; entry++)
    if (!append_item(lister, list, entry->record, locate_only_item(lister, entry->record),
                     entry == first))
      return false;
  return true;
}

bool list_items(Lister *lister, Buffer *first_list, const Entry *entries, size_t entry_count,
                uint64_t place) {
  const Codec *codec = lister->codec;
  size_t key_count = codec->shape->key_count, value_count = codec->shape->value_count;
  if (value_count == 1)
    return !lister_uses(lister, 0) ||
           list_one_value(lister, first_list, entries, entry_count, place);
  for (size_t value = 1; value < value_count; value++) lister->lists[value].size = 0;
  for (size_t i = 0; lister->used_values && i < entry_count; i++) {
    locate_fields(codec, entries[i].record, key_count, codec->terms_shown, lister->places);
    for (size_t value = 0; value < value_count; value++)
      if (lister_uses(lister, value) &&
          !append_item(lister, value ? &lister->lists[value] : first_list, entries[i].record,
                       lister->places[codec->fields[key_count + value]], place + i == 0))
        return false;
  }
  return true;
}

/* A key's fields are never given by order terms. */
ALWAYS_INLINE void locate_first_fields(const Lister *lister, const uint8_t *record,
                                       size_t field_count) {
  const Codec *codec = lister->codec;
  size_t key_count = codec->shape->key_count;
  locate_fields(codec, record, 0, field_count > key_count ? codec->terms_shown : key_count,
                lister->places);
}

static bool append_any_tsv_field(Lister *lister, Buffer *line, Place place) {
  Cell cell;
  return place_cell(lister->context, place, &lister->scratch, &cell) &&
         append_tsv_cell(lister->context, lister->listing, line, &cell);
}

static bool append_tsv_fields(Lister *lister, Buffer *line, const uint8_t *record,
                              size_t field_count) {
  locate_first_fields(lister, record, field_count);
  for (size_t i = 0; i < field_count; i++) {
    Place place = lister->places[lister->codec->fields[i]];
    if (!buffer_reserve(lister->context, line, field_room(record))) return false;
    uint8_t *end = put_field(buffer_end(line), place, '"', true);
    if (end) buffer_end_at(line, end);
    if (!(end || append_any_tsv_field(lister, line, place)) ||
        !buffer_append(lister->context, line, "\t", 1))
      return false;
  }
  return true;
}

/* As put_item, but the pen may have moved. Each field is followed by a tab. */
ALWAYS_INLINE bool put_tsv_fields(const Lister *lister, Pen *pen, const uint8_t *record,
                                  size_t field_count) {
  const uint32_t *fields = lister->codec->fields;
  const Place *places = lister->places;
  if (UNLIKELY(!record[0])) return false;
  locate_first_fields(lister, record, field_count);
  for (size_t i = 0; i < field_count; i++) {
    if (UNLIKELY(pen->to >= pen->last ||
                 !(pen->to = put_field(pen->to, places[fields[i]], '"', true))))
      return false;
    *pen->to++ = '\t';
  }
  return true;
}

VECTORISED(const Entry *, append_usual_rows,
           (const Lister *lister, Buffer *text, const Entry *entry, const Entry *end),
           (lister, text, entry, end)) {
  size_t width = lister->codec->shape->key_count + lister->codec->shape->value_count;
  Pen pen = take_pen(lister, text);
  uint8_t *line_end = pen.to;
  for (; width && entry < end && put_tsv_fields(lister, &pen, entry->record, width); entry++)
    (line_end = pen.to)[-1] = '\n';
  buffer_end_at(text, line_end);
  return entry;
}

/* A line's last tab gives way to its end. */
static bool end_tsv_line(Context *context, Buffer *text, bool after_tab) {
  text->size -= after_tab;
  return buffer_append(context, text, "\n", 1);
}

bool list_tsv_rows(Lister *lister, Buffer *text, const Entry *entries, size_t entry_count) {
  size_t width = lister->codec->shape->key_count + lister->codec->shape->value_count;
  const Entry *end = entries + entry_count;
  if (!buffer_reserve(lister->context, text, SHORT_FIELD_ROOM)) return false;
  for (const Entry *entry = entries; (entry = append_usual_rows(lister, text, entry, end)) < end;
       entry++)
    if (!append_tsv_fields(lister, text, entry->record, width) ||
        !end_tsv_line(lister->context, text, width))
      return false;
  return true;
}

bool list_tsv_key(Lister *lister, Buffer *line, const uint8_t *record) {
  return append_tsv_fields(lister, line, record, lister->codec->shape->key_count);
}

static bool append_other_lists(Lister *lister, Buffer *text, const char *closer) {
  for (size_t value = 0; value < lister->codec->shape->value_count; value++)
    if ((value && (!buffer_append(lister->context, text, "\t", 1) ||
                   !buffer_append(lister->context, text, lister->lists[value].bytes,
                                  lister->lists[value].size))) ||
        !buffer_append(lister->context, text, closer, strlen(closer)))
      return false;
  return true;
}

/* For the commonest job: one key column, and one list in the order of its own items. */
VECTORISED(const Piece *, append_usual_lines,
           (const Lister *lister, Buffer *text, const Entry *entries, const Piece *piece,
            const Piece *end),
           (lister, text, entries, piece, end)) {
  Pen pen = take_pen(lister, text);
  const TermKey *key_term = lister->codec->terms;
  size_t key_offset = RECORD_HEADER + lister->codec->part_size;
  uint8_t *line_end = pen.to;
  for (; piece < end && pen.to < pen.last; piece++, line_end = pen.to) {
    const uint8_t *record = piece->key_record;
    const Entry *first = entries + piece->first, *last = first + piece->count;
    if (!record[0] || record_has_originals(record) ||
        !(pen.to = put_field(pen.to, (Place){record + key_offset, key_term}, '"', true)))
      break;
    *pen.to++ = '\t';
    if (put_items(lister, &pen, first, last, true, ITEMS_LEADING) < last) break;
    *pen.to++ = '\n';
  }
  buffer_end_at(text, line_end);
  return piece;
}

bool list_tsv_lines(Lister *lister, Buffer *text, const Entry *entries, const Piece *pieces,
                    size_t piece_count) {
  const Codec *codec = lister->codec;
  size_t key_count = codec->shape->key_count, value_count = codec->shape->value_count;
  bool usual = key_count == 1 && codec->fields[0] == 0 && value_count == 1 && lister->leading &&
               has_simple_separator(lister);
  if (!buffer_reserve(lister->context, text, SHORT_FIELD_ROOM)) return false;
  for (const Piece *piece = pieces, *end = pieces + piece_count; piece < end; piece++) {
    if (usual && (piece = append_usual_lines(lister, text, entries, piece, end)) == end) break;
    if (!list_tsv_key(lister, text, piece->key_record) ||
        !list_items(lister, text, entries + piece->first, piece->count, 0) ||
        !append_other_lists(lister, text, list_closer(lister->listing, piece->count)) ||
        !end_tsv_line(lister->context, text, key_count && !value_count))
      return false;
  }
  return true;
}

bool list_packed_fields(Lister *lister, Buffer *packed, const uint8_t *record, size_t field_count) {
  size_t key_count = lister->codec->shape->key_count;
  locate_first_fields(lister, record, field_count);
  for (size_t i = 0; i < field_count; i++) {
    Cell cell = {.type = CELL_NULL};
    if ((i < key_count || lister_uses(lister, i - key_count)) &&
        !place_cell(lister->context, lister->places[lister->codec->fields[i]], &lister->scratch,
                    &cell))
      return false;
    if (!pack_cells(lister->context, packed, &cell, 1)) return false;
  }
  return true;
}
