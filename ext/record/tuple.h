/* The tuple: one row as a number of one to four words, which sorts by comparing it.
 *
 * Most columns hold short cells of one kind, and such a cell fits a few bits. If all keys are "str"
 * and up to five digits, and all values have up to six, the row `str219 4070` is 44 bits:
 *
 *   key: 3 2 A 0 0      each byte after the prefix, counted from '0' as 1, and then zeros
 *   value: 0 0 4 0 7 0  each digit
 *
 * A record of that row has 13 bytes, and needs 32 more to be sorted. The tuple is sorted as it is,
 * and is made and read four rows at a time. A scheme says which cells fit and where their bits lie.
 * A row that does not fit is a record, and tuples can always become records too. */
#pragma once

#include "record/codec.h"
#include "record/intern.h"

enum {
  TUPLE_WORDS_MAX = 4,
  TUPLE_FIELDS_MAX = 12,
  TEXT_WORDS_MAX = 5, /* of a text's bytes after its prefix, eight in each */
  TEXT_SIZE_MAX = PREFIX_MAX + 8 * TEXT_WORDS_MAX,
  NARROW_DIGITS_MAX = 16, /* bytes of a number whose code is one word */
  DIGITS_SIZE_MAX = 31,
  PLACEHOLDERS_MAX = 3,
  PLACEHOLDER_SIZE_MAX = 8,
  TUPLE_STRIP = 128 /* rows that are encoded or decoded at a time */
};

typedef enum {
  FIELD_DIGITS, /* text that is a plain number, such as -12.50; its code has four bits a byte */
  FIELD_TEXT,
  FIELD_INTERNED, /* text by its id, and for a term by its rank too */
  FIELD_INTEGER,
  FIELD_REAL,
  /* These two keep a text's Value alone, so they cannot give the cell back. */
  FIELD_TIME,
  FIELD_AMOUNT
} FieldKind;

/* Where a code lies in a tuple. Bit 0 is the lowest of word 0, and the last word is the highest. */
typedef struct {
  unsigned low, count;
} BitRange;

/* The ranges of a number. A DIGITS also has the count of bytes that it was padded by, and if it is
 * wide, the low word of its code apart. */
enum { RANGE_CODE, RANGE_PADDING, RANGE_LOW_WORD };

/* The ranges of an INTERNED. */
enum { RANGE_RANK, RANGE_ID };

/* A cell that stands for a missing value: see tuple_placeholders.h. */
typedef struct {
  uint8_t bytes[PLACEHOLDER_SIZE_MAX]; /* zeros after its size */
  uint32_t size;
  CellType type;
} Placeholder;

/* One column's part of a tuple, and the limits of the cells that fit it. */
typedef struct {
  FieldKind kind;
  uint32_t column;     /* of the batch */
  const TermKey *term; /* NULL if the results only need it carried along */
  bool descending;
  bool is_auto;    /* a term whose cells may have Values */
  bool is_lowered; /* text in small letters, for NOCASE */
  bool is_word;    /* text that a term would sort elsewhere if it were a number */

  bool has_limits;
  /* TEXT has these sizes with its prefix. DIGITS has them before its point, the longest with its
   * sign, and one more if it needs the sign's bit. Zeros fill it up to the shortest, as in 00501.
   */
  size_t shortest, longest;
  uint8_t lowest, highest; /* of the bytes after the prefix */
  size_t prefix_size;
  uint8_t prefix[PREFIX_MAX + 16];

  InternTable *interned; /* the first scheme owns it */

  int64_t least, most;         /* of a number's codes, or of ids */
  unsigned scale, least_scale; /* digits after the point */
  bool is_signed;              /* a DIGITS may have a minus */

  Placeholder placeholders[PLACEHOLDERS_MAX];    /* in the term's order */
  size_t placeholder_count, placeholders_before; /* the ordinary cells */
  BitRange choice;                               /* among those */

  BitRange ranges[TEXT_WORDS_MAX]; /* TEXT has one for each eight bytes */
} TupleField;

/* The terms lie at the top of a tuple, keys first. Below them is what does not count in its order.
 */
typedef struct TupleScheme {
  Codec *codec;
  struct TupleScheme *narrower; /* the one that it was widened from */
  unsigned generation;          /* how many are narrower */
  size_t word_count;
  size_t stored_size; /* bytes: see tuple_storage.h */
  BitRange part;      /* at the very top, and within the key */
  unsigned key_bits, sort_bits;
  uint64_t key_mask[TUPLE_WORDS_MAX], sort_mask[TUPLE_WORDS_MAX];
  bool has_ranks; /* then tuples that were not sorted together cannot be compared */
  /* Lists skip the rows that have these bits under this mask, where the value is NULL. */
  bool has_unlisted;
  uint64_t unlisted[TUPLE_WORDS_MAX], unlisted_mask[TUPLE_WORDS_MAX];
  size_t record_size; /* about the most that one of its rows takes as a record */
  size_t field_count;
  TupleField fields[TUPLE_FIELDS_MAX];
} TupleScheme;

static inline size_t tuple_size(const TupleScheme *scheme) {
  return scheme->word_count * sizeof(uint64_t);
}

static inline bool field_has_any_text(const TupleField *field) {
  return field->kind == FIELD_TEXT || field->kind == FIELD_INTERNED;
}

static inline bool field_gives_cell(const TupleField *field) {
  return field->kind < FIELD_TIME && !field->is_lowered;
}

/* The field that gives back a column's cells, if there is one. */
static inline const TupleField *field_of_column(const TupleScheme *scheme, uint32_t column) {
  for (size_t i = 0; i < scheme->field_count; i++)
    if (scheme->fields[i].column == column && field_gives_cell(&scheme->fields[i]))
      return &scheme->fields[i];
  return NULL;
}

/* A part has fewer than 64 bits, so it lies in the top word. */
static inline uint32_t tuple_part(const TupleScheme *scheme, const uint64_t *tuple) {
  return (uint32_t)(tuple[scheme->word_count - 1] >> scheme->part.low % 64 &
                    bit_mask(scheme->part.count));
}

/* For one tuple, whose bits there are clear. */
ALWAYS_INLINE void set_tuple_bits(uint64_t *tuple, BitRange range, uint64_t code) {
  unsigned shift = range.low % 64;
  if (!range.count) return;
  tuple[range.low / 64] |= code << shift;
  if (shift + range.count > 64) tuple[range.low / 64 + 1] |= code >> (64 - shift);
}

/* The bits for each byte of a TEXT. Zero stands for no byte. */
static inline unsigned bits_a_byte(const TupleField *field) {
  return field->highest < field->lowest ? 0 : bit_length(field->highest - field->lowest + 1U);
}

static inline size_t text_word_count(const TupleField *field) {
  return (field->longest - field->prefix_size + 7) / 8;
}

/* The point and the digits after it. */
static inline size_t fraction_size(unsigned scale) { return scale + (scale > 0); }

/* Of a DIGITS: the most bytes that a cell has, once it is padded to the scale. */
static inline size_t digits_size(const TupleField *field) {
  return field->longest + fraction_size(field->scale);
}

/* Such a field has no least and most code: see wide_digits.h. */
static inline bool has_wide_digits(const TupleField *field) {
  return field->kind == FIELD_DIGITS && digits_size(field) > NARROW_DIGITS_MAX;
}

/* Runs `call(arguments..., word_count)` with the count as a constant, so that its loops unroll. */
#define WITH_WORD_COUNT(scheme, call, ...)                                                         \
  ((scheme)->word_count == 1   ? call(__VA_ARGS__, 1)                                              \
   : (scheme)->word_count == 2 ? call(__VA_ARGS__, 2)                                              \
   : (scheme)->word_count == 3 ? call(__VA_ARGS__, 3)                                              \
                               : call(__VA_ARGS__, 4))

ALWAYS_INLINE void copy_tuple(uint64_t *to, const uint64_t *from, size_t word_count) {
  memcpy(to, from, word_count * sizeof *to);
}

/* Whether they are equal in the bits of `mask`. */
ALWAYS_INLINE bool tuples_agree(const uint64_t *a, const uint64_t *b, const uint64_t *mask,
                                size_t word_count) {
  uint64_t differing = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < word_count; i++) differing |= (a[i] ^ b[i]) & mask[i];
  return !differing;
}

/* Whether `a` is the greater in the bits of `mask`. If they agree, the answer is `tie`. */
ALWAYS_INLINE bool tuple_follows(const uint64_t *a, const uint64_t *b, const uint64_t *mask,
                                 bool tie, size_t word_count) {
  bool follows = tie;
#pragma GCC unroll 4
  for (size_t i = 0; i < word_count; i++)
    follows = ((a[i] & mask[i]) > (b[i] & mask[i])) | (!((a[i] ^ b[i]) & mask[i]) & follows);
  return follows;
}
