/* The short way from a record to text: a field is copied straight out, and checked a vector at a
 * time as it goes. These write to room that is already made, and return the end. They return NULL
 * for a field that may need quoting or is not text, which list.c then looks at properly. */
#ifndef SECSORT_RECORD_PUT_H
#define SECSORT_RECORD_PUT_H

#include "reduce/list.h"

/* Stores the block, and finds a control byte, a quote or `special`. */
ALWAYS_INLINE size_t copy_until_special(uint8_t *to, Bytes16 block, uint8_t special) {
  store16(to, block);
  return first_set((Bytes16)((block <= 0x1F) | (block == '"') | (block == special)));
}

ALWAYS_INLINE uint8_t *put_text(uint8_t *to, const uint8_t *text, size_t size, uint8_t special) {
  for (; size > 16; size -= 16, to += 16, text += 16)
    if (copy_until_special(to, load16(text), special) < 16) return NULL;
  return copy_until_special(to, load16(text), special) >= size ? to + size : NULL;
}

ALWAYS_INLINE uint8_t *put_term_text(uint8_t *to, const TermKey *term, const uint8_t *key,
                                     uint8_t special) {
  if (term->prefix_size && term_tag(term, key) == TAG_TEXT_PREFIXED &&
      !(to = put_text(to, term->prefix, term->prefix_size, special)))
    return NULL;
  for (key++;; key += 16, to += 16) {
    size_t clean = copy_until_special(to, load16(key) ^ (uint8_t)term->flip, special);
    if (clean < 16) return key[clean] == (uint8_t)term->flip ? to + clean : NULL;
  }
}

ALWAYS_INLINE bool holds_number(Place place) {
  return place.term && is_number_tag(term_tag(place.term, place.at));
}

ALWAYS_INLINE uint8_t *put_field(uint8_t *to, Place place, uint8_t special, bool numbers_are_safe) {
  if (!place.term)
    return *place.at < PACKED_TYPE ? put_text(to, place.at + 1, *place.at, special) : NULL;
  size_t digit_count = small_integer_digits(place.at);
  if (LIKELY(digit_count <= 15 && numbers_are_safe))
    return format_first_digits(to, place.at, place.term->flip) + digit_count;
  if (is_text_tag(term_tag(place.term, place.at)))
    return put_term_text(to, place.term, place.at, special);
  return holds_number(place) && numbers_are_safe ? format_number_key(to, place.at, place.term->flip)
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

enum { SHORT_FIELD_ROOM = 2 * UINT8_MAX + PREFIX_MAX + 4 }; /* with its separator and quotes */

/* How the items of a job lie and are written. Each kind gets loops of its own. */
typedef enum { ITEMS_LEADING, ITEMS_LOCATED, ITEMS_JSON } ItemKind;

/* Where a loop writes, and what it needs of the lister, in a form that can live in registers. */
typedef struct {
  uint8_t *to, *last; /* a short record's field has room until `last` */
  const TermKey *first_order, *item_term;
  uint8_t separator, special;
} Pen;

ALWAYS_INLINE Pen take_pen(const Lister *lister, const Buffer *text) {
  return (Pen){buffer_end(text),
               text->bytes + text->capacity - lesser(SHORT_FIELD_ROOM, text->capacity),
               lister->codec->terms + lister->codec->shape->key_count,
               lister->item_term,
               (uint8_t)*lister->listing->separator,
               lister->separator_start};
}

/* Goes straight to where the item of a short record usually lies. */
ALWAYS_INLINE Place find_item(const Lister *lister, const Pen *pen, const uint8_t *record,
                              ItemKind kind) {
  const uint8_t *body = record + RECORD_HEADER, *at = body + record[2] % RECORD_FLAG;
  if (kind != ITEMS_LEADING && !pen->item_term && lister->codec->carried_count == 1)
    return (Place){.at = body + record[1] % RECORD_FLAG};
  if (UNLIKELY(record_has_originals(record) || (kind != ITEMS_LEADING && !pen->item_term)))
    return locate_only_item(lister, record);
  for (const TermKey *term = pen->first_order; kind != ITEMS_LEADING && term < pen->item_term;
       term++)
    at = term_skip(term, at);
  return (Place){at, pen->item_term};
}

/* False, with the pen unmoved, unless the record is short and its item needs no care. */
ALWAYS_INLINE bool put_item(const Lister *lister, Pen *pen, const uint8_t *record, bool first,
                            ItemKind kind) {
  if (UNLIKELY(pen->to >= pen->last || !record[0])) return false;
  Place item = find_item(lister, pen, record, kind);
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

static inline bool items_lead(const Lister *lister) {
  return lister->item_term == lister->codec->terms + lister->codec->shape->key_count;
}

static inline bool has_simple_separator(const Lister *lister) {
  return lister->listing->format != FORMAT_JSON && lister->separator_size == 1 &&
         lister->numbers_are_safe;
}

#endif
