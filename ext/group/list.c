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

/* The item of a list of one value. `leading` is the first order term, if that gives it. */
ALWAYS_INLINE Place only_item(const Lister *lister, const TermKey *leading, const uint8_t *record) {
  const Codec *codec = lister->codec;
  if (leading && !record_has_originals(record))
    return (Place){record_body(record) + record_key_size(record), leading};
  locate_fields(codec, record, codec->shape->key_count, codec->terms_shown, lister->places);
  return lister->places[codec->fields[codec->shape->key_count]];
}

/* Goes on for as long as records are short and their items need no care. Returns how far. */
ALWAYS_INLINE const Entry *append_usual_items(const Lister *lister, Buffer *list,
                                              const Entry *entry, const Entry *end, bool first,
                                              bool json) {
  if (list->capacity - list->size < SHORT_FIELD_ROOM) return entry;
  const TermKey *leading = lister->leading;
  uint8_t *to = buffer_end(list), *last = list->bytes + list->capacity - SHORT_FIELD_ROOM;
  uint8_t separator = json ? ',' : (uint8_t)*lister->listing->separator,
          special = lister->separator_start;
  for (; entry < end && to < last && entry->record[0]; entry++, first = false) {
    Place item = only_item(lister, leading, entry->record);
    *to = json && first ? '[' : separator;
    uint8_t *after =
        json ? put_json_field(to + 1, item) : put_field(to + !first, item, special, true);
    if (!after) break;
    to = after;
  }
  buffer_end_at(list, to);
  return entry;
}

ALWAYS_INLINE bool list_one_value(Lister *lister, Buffer *list, const Entry *entries,
                                  size_t entry_count, uint64_t place) {
  const Entry *end = entries + entry_count, *first = place ? NULL : entries;
  for (const Entry *entry = entries; entry < end; entry++) {
    if (lister->listing->format == FORMAT_JSON)
      entry = append_usual_items(lister, list, entry, end, entry == first, true);
    else if (lister->separator_size == 1 && lister->numbers_are_safe)
      entry = append_usual_items(lister, list, entry, end, entry == first, false);
    if (entry == end) break;
    if (!append_item(lister, list, entry->record, only_item(lister, lister->leading, entry->record),
                     entry == first))
      return false;
  }
  return true;
}

VECTORISED(bool, append_one_value,
           (Lister * lister, Buffer *list, const Entry *entries, size_t entry_count,
            uint64_t place),
           (lister, list, entries, entry_count, place)) {
  return list_one_value(lister, list, entries, entry_count, place);
}

bool list_items(Lister *lister, Buffer *first_list, const Entry *entries, size_t entry_count,
                uint64_t place) {
  const Codec *codec = lister->codec;
  size_t key_count = codec->shape->key_count, value_count = codec->shape->value_count;
  if (value_count == 1)
    return !lister_uses(lister, 0) ||
           append_one_value(lister, first_list, entries, entry_count, place);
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
         append_tsv_cell(lister->context, lister->listing, line, &cell) &&
         buffer_append(lister->context, line, "\t", 1);
}

ALWAYS_INLINE bool append_tsv_fields(Lister *lister, Buffer *line, const uint8_t *record,
                                     size_t field_count) {
  const uint32_t *fields = lister->codec->fields;
  const Place *places = lister->places;
  locate_first_fields(lister, record, field_count);
  for (size_t i = 0; i < field_count; i++) {
    /* A long record is reserved for field by field, as only one of them may be long. */
    size_t end = record[0] ? field_count : i + 1;
    if (!buffer_reserve(lister->context, line, (end - i) * field_room(record))) return false;
    uint8_t *to = buffer_end(line), *after = to;
    for (; i < end && (after = put_field(to, places[fields[i]], '"', true)); i++, to = after + 1)
      *after = '\t';
    buffer_end_at(line, to);
    if (after)
      i--;
    else if (!append_any_tsv_field(lister, line, places[fields[i]]))
      return false;
  }
  return true;
}

VECTORISED(bool, append_tsv_rows,
           (Lister * lister, Buffer *text, const Entry *entries, size_t entry_count),
           (lister, text, entries, entry_count)) {
  size_t width = lister->codec->shape->key_count + lister->codec->shape->value_count;
  for (size_t i = 0; i < entry_count; i++) {
    if (!(width ? append_tsv_fields(lister, text, entries[i].record, width)
                : buffer_push(lister->context, text, 1) != NULL))
      return false;
    buffer_end(text)[-1] = '\n';
  }
  return true;
}

bool list_tsv_rows(Lister *lister, Buffer *text, const Entry *entries, size_t entry_count) {
  return append_tsv_rows(lister, text, entries, entry_count);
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

VECTORISED(bool, append_tsv_lines,
           (Lister * lister, Buffer *text, const Entry *entries, const Piece *piece,
            const Piece *end),
           (lister, text, entries, piece, end)) {
  size_t key_count = lister->codec->shape->key_count,
         value_count = lister->codec->shape->value_count;
  bool is_bare = value_count == 1 && lister->listing->format != FORMAT_JSON;
  for (; piece < end; piece++) {
    const Entry *first = entries + piece->first;
    if (!append_tsv_fields(lister, text, piece->key_record, key_count)) return false;
    if (!(is_bare
              ? list_one_value(lister, text, first, piece->count, 0)
              : list_items(lister, text, first, piece->count, 0) &&
                    append_other_lists(lister, text, list_closer(lister->listing, piece->count))))
      return false;
    text->size -= key_count && !value_count; /* the last key's tab */
    if (!buffer_append(lister->context, text, "\n", 1)) return false;
  }
  return true;
}

bool list_tsv_lines(Lister *lister, Buffer *text, const Entry *entries, const Piece *pieces,
                    size_t piece_count) {
  return append_tsv_lines(lister, text, entries, pieces, pieces + piece_count);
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
