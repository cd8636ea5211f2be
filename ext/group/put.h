/* The short way from a record to text: a field is copied straight out, and checked a vector at a
 * time as it goes. These write to room that is already made, and return the end. They return NULL
 * for a field that may need quoting or is not text, which list.c then looks at properly. */
#ifndef SECSORT_GROUP_PUT_H
#define SECSORT_GROUP_PUT_H

#include "sort/codec.h"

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
  if (digit_count <= 15 && numbers_are_safe)
    return spell_first_digits(to, place.at, place.term->flip) + digit_count;
  if (is_text_tag(term_tag(place.term, place.at)))
    return put_term_text(to, place.term, place.at, special);
  return holds_number(place) && numbers_are_safe ? spell_number(to, place.at, place.term->flip)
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
