/* Separators, quoting and JSON. Most fields take the short way of put.h. */
#include "reduce/list.h"

#include "record/put.h"
#include "value/json.h"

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
  if (value_count && codec->fields[first_order] < codec->term_count)
    lister->item_term = &codec->terms[codec->fields[first_order]];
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
bool breaks_tsv(const Cell *text) { return holds_byte(text, '\t') || holds_line_end(text); }

bool check_tsv_text(Context *context, const Cell *text) {
  return !breaks_tsv(text) ||
         fail(context, "TSV cannot hold the tab or line end in '%.*s': use format=json",
              (int)lesser(text->size, 40), text->bytes);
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
  if (lister->for_tsv && !check_tsv_text(context, &text)) return false;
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

Place locate_only_item(const Lister *lister, const uint8_t *record) {
  const Codec *codec = lister->codec;
  locate_fields(codec, record, codec->shape->key_count, codec->terms_shown, lister->places);
  return lister->places[codec->fields[codec->shape->key_count]];
}

VECTORISED(const Entry *, append_usual_items,
           (const Lister *lister, Buffer *list, const Entry *entry, const Entry *end, bool first),
           (lister, list, entry, end, first)) {
  Pen pen = take_pen(lister, list);
  if (lister->listing->format == FORMAT_JSON)
    entry = put_items(lister, &pen, entry, end, first, ITEMS_JSON);
  else if (has_simple_separator(lister))
    entry = items_lead(lister) ? put_items(lister, &pen, entry, end, first, ITEMS_LEADING)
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
