/* One term of a sort key: a cell of any type as bytes in its collation's order, and back.
 *
 * A tag orders the types. Text follows it with bytes 0 and 1 escaped, up to a 0. Text that starts
 * with the term's usual prefix leaves the prefix out. A descending term has every bit flipped.
 *
 * Under `auto`, DESC leaves the kinds in place. So there a tag that is not a number's has only its
 * two low bits flipped, which reverses the three tags of text and moves no kind past another. */
#pragma once

#include "base/memory.h"
#include "record/real_key.h"
#include "record/shape.h"
#include "record/time_key.h"
#include "value/batch.h"

/* The two NULL tags are each other flipped, and the tags of numbers lie between them and these. */
enum {
  TAG_NULL_LOW = 0x01,
  TAG_REAL = 0xA8, /* every number of a term that holds_reals */
  TAG_TIME = 0xB0,
  TAG_TEXT_BELOW = 0xC0, /* the prefix */
  TAG_TEXT_PREFIXED,
  TAG_TEXT_ABOVE,
  TAG_BLOB = 0xC4,
  TAG_NULL_HIGH = 0xFE
};

enum { TEXT_ESCAPE = 1, PREFIX_MAX = 64 };

/* Zero-initialised is an ascending binary term for cells that only need telling apart. */
typedef struct {
  uint32_t column;     /* of the batch */
  Collation collation; /* a host's is encoded as binary */
  uint64_t flip;
  uint8_t tag_flip;      /* for the tags that are not of numbers */
  bool nulls_high;       /* before flipping */
  bool numbers_are_text; /* what a number is given back as; INTEGER otherwise */
  bool needs_digits;     /* parts or gaps are read from the decimal keys of its numbers */
  bool holds_reals;      /* its numbers have the keys of real_key.h */
  bool is_lossy;         /* many cells would need their originals, so it gives no field */
  bool gives_field;      /* the cell must come back as it was given */
  uint32_t prefix_size;
  uint8_t prefix[PREFIX_MAX + 16];
} TermKey;

/* A cell's key and its original take at most this many bytes for each of its own. */
enum { TERM_GROWTH = 3 };

/* Enough to encode a cell of this size, or to decode a key of it. */
static inline size_t term_room(size_t size) { return TERM_GROWTH * size + NUMBER_KEY_ROOM; }

/* Returns the key's end, and clears `*exact` if decoding it would not give the cell back. */
uint8_t *term_encode_any(uint8_t *key, const TermKey *term, const Cell *cell, bool *exact);

/* The same under `auto`, for a cell that has a Value. */
uint8_t *term_encode_value(uint8_t *key, const TermKey *term, const Cell *cell, const Value *value,
                           bool *exact);

/* The values that the term sorts a column by; NULL if it goes by the cells. */
static inline const Value *term_values(const TermKey *term, const Column *column) {
  return term->collation == COLLATE_AUTO ? column->values : NULL;
}

ALWAYS_INLINE uint8_t *term_encode_time(uint8_t *key, const TermKey *term, const Value *time) {
  *key = TAG_TIME ^ term->tag_flip;
  return pack_time(key + 1, time, term->flip);
}

ALWAYS_INLINE uint8_t *term_encode_real(uint8_t *key, const TermKey *term, double real) {
  *key = TAG_REAL ^ term->tag_flip;
  return pack_binary_real(key + 1, real, term->flip);
}

/* Tells most words, dates, paths and hashes from numbers. */
ALWAYS_INLINE bool cannot_be_number(const Cell *text) {
  if (UNLIKELY(!text->size)) return false;
  if (text->bytes[0] > '9' || text->bytes[0] == '/') return true;
  Bytes16 start = load16(text->bytes);
  if (first_set((Bytes16)((start > '9') & ((start | 0x20) != 'e'))) < lesser(text->size, 16))
    return true;
  size_t digit_count = first_non_digit(start);
  uint8_t next = text->bytes[digit_count];
  return digit_count && digit_count < text->size && next > ' ' && !is_digit(next) && next != '.' &&
         (next | 0x20) != 'e';
}

/* Copies 16 bytes, and returns how many come before one that must be escaped. */
ALWAYS_INLINE size_t copy_until_escape(uint8_t *to, const uint8_t *from, uint8_t flip) {
  Bytes16 bytes = load16(from);
  store16(to, bytes ^ flip);
  return first_set((Bytes16)(bytes <= TEXT_ESCAPE));
}

/* Returns the text's tag, and moves past the prefix if it has it. */
ALWAYS_INLINE uint8_t take_prefix(const TermKey *term, const uint8_t **text, size_t *size) {
  size_t skipped = term->prefix_size;
  if (LIKELY(!skipped || (*size >= skipped && same_bytes(*text, term->prefix, skipped)))) {
    *text += skipped;
    *size -= skipped;
    return TAG_TEXT_PREFIXED;
  }
  size_t same = shared_prefix(*text, term->prefix, lesser(*size, skipped));
  return same < *size && (*text)[same] > term->prefix[same] ? TAG_TEXT_ABOVE : TAG_TEXT_BELOW;
}

/* For text that sorts by its bytes. NULL if it has anything to escape. */
ALWAYS_INLINE uint8_t *term_encode_usual_text(uint8_t *key, const TermKey *term, const Cell *cell) {
  size_t size = cell->size;
  const uint8_t *rest = cell->bytes;
  uint8_t flip = (uint8_t)term->flip;
  *key = take_prefix(term, &rest, &size) ^ term->tag_flip;
  key++;
  size_t done = 0;
  for (; UNLIKELY(size - done > 16); done += 16)
    if (copy_until_escape(key + done, rest + done, flip) < 16) return NULL;
  if (copy_until_escape(key + done, rest + done, flip) < size - done) return NULL;
  key[size] = flip;
  return key + size + 1;
}

ALWAYS_INLINE Bytes16 capital_bits(Bytes16 text) {
  return (Bytes16)((Bytes16)(text - 'A') < 26) & 0x20;
}

/* The same under NOCASE, which has no prefix. */
ALWAYS_INLINE uint8_t *term_encode_folded_text(uint8_t *key, const TermKey *term,
                                               const Cell *cell) {
  uint8_t flip = (uint8_t)term->flip;
  size_t size = cell->size, done = 0;
  *key++ = TAG_TEXT_PREFIXED ^ term->tag_flip;
  do {
    Bytes16 bytes = load16(cell->bytes + done);
    store16(key + done, (bytes | capital_bits(bytes)) ^ flip);
    if (UNLIKELY(first_set((Bytes16)(bytes <= TEXT_ESCAPE)) < lesser(size - done, 16))) return NULL;
    done += 16;
  } while (UNLIKELY(done < size));
  key[size] = flip;
  return key + size + 1;
}

/* For a key that is not a number's. is_number_tag takes a key's first byte as it stands. */
ALWAYS_INLINE uint8_t term_tag(const TermKey *term, const uint8_t *key) {
  return (uint8_t)(key[0] ^ term->tag_flip);
}

ALWAYS_INLINE bool is_text_tag(uint8_t tag) { return tag >= TAG_TEXT_BELOW && tag < TAG_BLOB; }

ALWAYS_INLINE const uint8_t *term_skip(const TermKey *term, const uint8_t *key) {
  size_t digit_count = small_integer_digits(key);
  if (digit_count <= 15) return key + 2 + digit_count / 2;
  uint8_t tag = term_tag(term, key);
  if (is_number_tag(*key)) return skip_number_key(key);
  if (tag == TAG_REAL) return skip_binary_real(key + 1, term->flip);
  if (tag == TAG_TIME) return unpack_time(key + 1, term->flip, &(Value){0});
  if (tag == TAG_NULL_LOW || tag == TAG_NULL_HIGH) return key + 1;
  for (key++;; key += 16) {
    size_t end = first_set((Bytes16)(load16(key) == (uint8_t)term->flip));
    if (end < 16) return key + end + 1;
  }
}

/* The one spelling of all cells that have this key, which may borrow from `scratch`. */
bool term_decode(Context *context, const TermKey *term, const uint8_t *key, Buffer *scratch,
                 Cell *cell);

/* Fits the term to a sample of its cells. That saves space, and changes no result. */
void term_learn(TermKey *term, const Column *column, size_t cell_count);
