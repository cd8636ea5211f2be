/* Runs of usual lines are put in one loop. It stops at a line that needs care, which is then
 * written field by field. */
#include "sink/lines.h"

#include "record/put.h"
#include "value/json.h"

bool append_tsv_cell(Context *context, const Listing *listing, Buffer *line, const Cell *cell) {
  uint8_t digits[NUMBER_TEXT_MAX];
  Cell text = cell_as_text(context->host, cell, digits);
  if (listing->format == FORMAT_JSON && (breaks_tsv(&text) || (text.size && text.bytes[0] == '"')))
    return json_append(context, line, &text);
  return check_tsv_text(context, &text) && buffer_append(context, line, text.bytes, text.size);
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

enum { USUAL_PLACES_MAX = 64, SPELLED_GAP = 32 };

typedef struct {
  const uint8_t *text;
  size_t size;
} Spelled;

/* Spells a short record's terms and carried fields in the order they lie, each over a gap from the
 * last so that it can be loaded as it was stored. False if one needs care. */
ALWAYS_INLINE bool spell_places(const Codec *codec, const uint8_t *record, uint8_t *to,
                                Spelled *spelled) {
  const uint8_t *at = record + RECORD_HEADER + codec->part_size;
  for (const TermKey *term = codec->terms, *last = term + codec->terms_shown; term < last; term++) {
    size_t digit_count = small_integer_digits(at);
    uint8_t *end = digit_count <= 15   ? format_first_digits(to, at, term->flip) + digit_count
                   : term->gives_field ? put_field(to, (Place){at, term}, '"', true)
                                       : to;
    if (UNLIKELY(!end)) return false;
    at = digit_count <= 15 ? at + 2 + digit_count / 2 : term_skip(term, at);
    *spelled++ = (Spelled){to, (size_t)(end - to)};
    to = end + SPELLED_GAP;
  }
  spelled += codec->term_count - codec->terms_shown;
  at = record + RECORD_HEADER + record[1] % RECORD_FLAG;
  for (size_t left = codec->carried_count; left--; at += 1 + *at) {
    if (UNLIKELY(!put_field(to, (Place){.at = at}, '"', true))) return false;
    *spelled++ = (Spelled){at + 1, *at};
  }
  return true;
}

VECTORISED(const Entry *, append_usual_rows,
           (const Lister *lister, Buffer *text, const Entry *entry, const Entry *end),
           (lister, text, entry, end)) {
  const Codec *codec = lister->codec;
  size_t width = codec->shape->key_count + codec->shape->value_count;
  uint8_t scratch[SHORT_FIELD_ROOM + USUAL_PLACES_MAX * (PREFIX_MAX + SPELLED_GAP) + SLACK];
  Spelled spelled[USUAL_PLACES_MAX];
  const uint32_t *fields = codec->fields;
  Pen pen = take_pen(lister, text);
  if (!width || codec_place_count(codec) > USUAL_PLACES_MAX) return entry;
  for (uint8_t *to; entry < end && entry->record[0] && !record_has_originals(entry->record);
       entry++, pen.to = to) {
    if (!spell_places(codec, entry->record, scratch, spelled)) break;
    size_t field = 0;
    for (to = pen.to; field < width && to < pen.last; *to++ = '\t') {
      Spelled next = spelled[fields[field++]];
      to = copy_short(to, next.text, next.size);
    }
    if (field < width) break;
    to[-1] = '\n';
  }
  buffer_end_at(text, pen.to);
  return entry;
}

/* A line's last tab gives way to its end. */
static bool end_tsv_line(Context *context, Buffer *text, bool after_tab) {
  text->size -= after_tab;
  return buffer_append(context, text, "\n", 1);
}

bool append_row_lines(Lister *lister, Buffer *text, const Entry *entries, size_t entry_count) {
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

bool append_line_key(Lister *lister, Buffer *line, const uint8_t *record) {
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

bool append_list_lines(Lister *lister, Buffer *text, const Entry *entries, const Piece *pieces,
                       size_t piece_count) {
  const Codec *codec = lister->codec;
  size_t key_count = codec->shape->key_count, value_count = codec->shape->value_count;
  bool usual = key_count == 1 && codec->fields[0] == 0 && value_count == 1 && items_lead(lister) &&
               has_simple_separator(lister);
  if (!buffer_reserve(lister->context, text, SHORT_FIELD_ROOM)) return false;
  for (const Piece *piece = pieces, *end = pieces + piece_count; piece < end; piece++) {
    if (usual && (piece = append_usual_lines(lister, text, entries, piece, end)) == end) break;
    if (!append_line_key(lister, text, piece->key_record) ||
        !list_items(lister, text, entries + piece->first, piece->count, 0) ||
        !append_other_lists(lister, text, list_closer(lister->listing, piece->count)) ||
        !end_tsv_line(lister->context, text, key_count && !value_count))
      return false;
  }
  return true;
}
