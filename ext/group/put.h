/* The short way from a record to text: a field is copied straight out, and checked a vector at a
 * time as it goes. These write to room that is already made, and return the end. They return NULL
 * for a field that may need quoting or is not text, which list.c then looks at properly. */
#ifndef SECSORT_GROUP_PUT_H
#define SECSORT_GROUP_PUT_H

#include "sort/codec.h"

/* Finds a control byte, a quote or `special`. */
ALWAYS_INLINE unsigned first_special(Bytes16 block, uint8_t special) {
  return first_set((Bytes16)((block < ' ') | (block == '"') | (block == special)));
}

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

enum { SHORT_FIELD_ROOM = 2 * UINT8_MAX + PREFIX_MAX + 4 }; /* with its separator and quotes */

#endif
