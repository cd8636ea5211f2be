/* A field goes from its record straight to the output, checked a vector at a time as it is copied.
 * One that may need quoting, or that is not text, is decoded and looked at properly instead. */
#include "group/list.h"

#include "group/json.h"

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

ALWAYS_INLINE unsigned first_special(Bytes16 block, uint8_t special) {
  return first_set((Bytes16)((block < ' ') | (block == '"') | (block == special)));
}

/* The put_ functions return NULL on meeting a control byte, a quote or `special`. */
ALWAYS_INLINE uint8_t *put_text(uint8_t *to, const uint8_t *text, size_t size, uint8_t special) {
  for (size_t done = 0;; done += 16) {
    Bytes16 block = load16(text + done);
    unsigned clean = first_special(block, special);
    store16(to + done, block);
    if (done + clean >= size) return to + size;
    if (clean < 16) return NULL;
  }
}

ALWAYS_INLINE uint8_t *put_term_text(uint8_t *to, const TermKey *term, const uint8_t *key,
                                     uint8_t special) {
  if (term->prefix_size && term_tag(term, key) == TAG_TEXT_PREFIXED &&
      !(to = put_text(to, term->prefix, term->prefix_size, special)))
    return NULL;
  for (key++;; key += 16, to += 16) {
    Bytes16 block = load16(key) ^ (uint8_t)term->flip;
    unsigned clean = first_special(block, special);
    store16(to, block);
    if (clean < 16) return key[clean] == (uint8_t)term->flip ? to + clean : NULL;
  }
}

ALWAYS_INLINE bool holds_number(Place place) {
  return place.term && is_number_tag(term_tag(place.term, place.at));
}

ALWAYS_INLINE uint8_t *put_field(uint8_t *to, Place place, uint8_t special, bool numbers_are_safe) {
  if (!place.term)
    return *place.at < PACKED_TYPE ? put_text(to, place.at + 1, *place.at, special) : NULL;
  if (holds_number(place))
    return numbers_are_safe ? spell_number(to, place.at, place.term->flip) : NULL;
  return is_text_tag(term_tag(place.term, place.at))
             ? put_term_text(to, place.term, place.at, special)
             : NULL;
}

ALWAYS_INLINE uint8_t *put_json_field(uint8_t *to, Place place) {
  bool quoted = !holds_number(place) || place.term->numbers_are_text;
  *to = '"';
  if ((to = put_field(to + quoted, place, '\\', true))) *to = '"', to += quoted;
  return to;
}

/* A field's text is at most twice its key, and its prefix. */
ALWAYS_INLINE size_t field_room(const uint8_t *record) {
  return 2 * record_size(record) + PREFIX_MAX;
}

ALWAYS_INLINE bool append_item(Lister *lister, Buffer *list, const uint8_t *record, Place place,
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

static bool list_one_value(Lister *lister, Buffer *list, const Entry *entries, size_t entry_count,
                           uint64_t place) {
  const Codec *codec = lister->codec;
  size_t first_order = codec->shape->key_count, field = codec->fields[first_order];
  const TermKey *leading =
      field == first_order && field < codec->term_count ? &codec->terms[field] : NULL;
  for (size_t i = 0; i < entry_count; i++) {
    const uint8_t *record = entries[i].record;
    Place item = {record_body(record) + record_key_size(record), leading};
    if (!leading || record_has_originals(record)) {
      locate_fields(codec, record, first_order, codec->terms_shown, lister->places);
      item = lister->places[field];
    }
    if (!append_item(lister, list, record, item, place + i == 0)) return false;
  }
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
         append_tsv_cell(lister->context, lister->listing, line, &cell) &&
         buffer_append(lister->context, line, "\t", 1);
}

bool list_tsv_fields(Lister *lister, Buffer *line, const uint8_t *record, size_t field_count) {
  locate_first_fields(lister, record, field_count);
  for (size_t i = 0; i < field_count; i++) {
    Place place = lister->places[lister->codec->fields[i]];
    if (!buffer_reserve(lister->context, line, field_room(record))) return false;
    uint8_t *end = put_field(buffer_end(line), place, '"', true);
    if (LIKELY(end)) {
      *end = '\t';
      buffer_end_at(line, end + 1);
    } else if (!append_any_tsv_field(lister, line, place)) {
      return false;
    }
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
