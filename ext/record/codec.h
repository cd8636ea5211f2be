/* How one job's rows lie in records.
 *
 * The fields are the cells that results need: the key columns, the value columns, and the column
 * that `gap` reads. A field that is also a term is given back by that term's bytes. The payload
 * holds the other fields, packed, and then the original of each cell that its term does not give
 * back as it was (`007`, a time), as the term's number and the packed cell. */
#pragma once

#include "record/record.h"
#include "record/term_key.h"
#include "value/packed.h"

enum { TERM_NUMBER_SIZE = 3 }; /* bytes */

/* Under a host's collation a term sorts by stand-ins, in a column after the shape's. A stand-in for
 * TEXT is a rank of this size and, where keys are hashed, the first spelling of all that share the
 * rank. Any other cell stands for itself. */
enum { RANK_SIZE = 6 };

static inline Cell first_spelling_of(const Cell *stand_in) {
  return text_cell(stand_in->bytes + RANK_SIZE, stand_in->size - RANK_SIZE);
}

typedef struct {
  bool skips_nulls;       /* a row whose one value is NULL is unlisted */
  bool keeps_first_order; /* as the last field */
  bool ranked;            /* terms with a host's collation have stand-ins */
  bool allows_ranks;      /* the order of tuples is not needed until they are sorted */
  bool allows_tuples;     /* rows may be sorted as tuples, if they suit those */
} CodecOptions;

typedef struct {
  const Shape *shape;
  CodecOptions options;
  size_t part_size; /* bytes */
  TermKey *terms;   /* keys, then orders */
  size_t term_count;
  uint32_t *carried; /* columns */
  size_t carried_count;
  uint32_t *fields; /* places: a term, or term_count plus an index into `carried` */
  size_t field_count;
  size_t terms_shown; /* no later term gives a field */
  /* For each key, whether 1 hashes as "1.0" or 1.0 as "1": they are one key, so they share a part.
   */
  CellType *hashed_number_types;
  _Atomic int learning;
} Codec;

Codec *codec_new(Context *context, const Shape *shape, CodecOptions options);

/* Fits the terms and fields to the first batch. That saves space and time, and changes no result.
 */
void codec_learn(Codec *codec, const Batch *batch);

/* Sees a row before it is encoded, in input order. Needed only where a column can mix types. */
void codec_preview_row(Codec *codec, const Cell *cells);

/* Where one record has a term or a carried field. */
typedef struct {
  const uint8_t *at;
  const TermKey *term; /* NULL for a packed cell */
} Place;

/* A part column is checked even where there is one part. */
static inline bool codec_has_parts(const Codec *codec) {
  return codec->part_size || codec->shape->partitioning.partitioner == PARTITION_COLUMN;
}

static inline size_t codec_place_count(const Codec *codec) {
  return codec->term_count + codec->carried_count;
}

void locate_payload(const Codec *codec, const uint8_t *record, Place *places);

/* Finds the terms from `first` to before `end`. `first` is 0 or the first order term. */
ALWAYS_INLINE void locate_terms(const Codec *codec, const uint8_t *record, size_t first, size_t end,
                                Place *places) {
  const uint8_t *at = record_body(record) + (first ? record_key_size(record) : codec->part_size);
  for (size_t i = first; i < end; i++) {
    if (i > first) at = term_skip(&codec->terms[i - 1], at);
    places[i] = (Place){at, &codec->terms[i]};
  }
}

/* The same, and the fields that are in the payload. */
ALWAYS_INLINE void locate_fields(const Codec *codec, const uint8_t *record, size_t first,
                                 size_t end, Place *places) {
  locate_terms(codec, record, first, end, places);
  if (codec->carried_count || record_has_originals(record)) locate_payload(codec, record, places);
}

/* The cell may borrow from `scratch`. */
static inline bool place_cell(Context *context, Place place, Buffer *scratch, Cell *cell) {
  if (place.term) return term_decode(context, place.term, place.at, scratch, cell);
  unpack_cell(place.at, cell);
  return true;
}

static inline uint32_t record_part(const Codec *codec, const uint8_t *record) {
  if (!codec->part_size) return 0;
  return (uint32_t)(load_big64(record_body(record)) >> (64 - 8 * codec->part_size));
}

/* Whether it is a term that holds a number, and has no exponent. */
static inline bool place_has_plain_number(Place place) {
  return place.term && is_plain_number_key(place.at);
}

/* True if the record's first order term holds a time, or a number of at most 15 digits. */
ALWAYS_INLINE bool first_order_value(const Codec *codec, const uint8_t *record, Value *value) {
  const TermKey *term = &codec->terms[codec->shape->key_count];
  const uint8_t *key = record_body(record) + record_key_size(record);
  if (is_number_tag(*key)) return unpack_short_fixed(key, term->flip, value);
  if (term_tag(term, key) != TAG_TIME) return false;
  unpack_time(key + 1, term->flip, value);
  return true;
}
