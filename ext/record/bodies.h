/* The bodies of a few dozen records while they are encoded. Each has a roomy slot of its own, so
 * they can be written column by column. That keeps every loop short and about one kind of cell. */
#pragma once

#include "record/codec.h"

enum { BODIES_MAX = 64 };

/* Some neighbouring rows of a batch, BODIES_MAX at most. */
typedef struct {
  const Column *columns;
  size_t first, count;
} RowRange;

static inline const Cell *range_cells(RowRange rows, size_t column) {
  return rows.columns[column].cells + rows.first;
}

typedef struct {
  RowRange rows;
  uint8_t *slots; /* `stride` apart */
  size_t stride;
  uint32_t sizes[BODIES_MAX], key_sizes[BODIES_MAX], sort_sizes[BODIES_MAX];
  uint32_t flags[BODIES_MAX];
  uint64_t *inexact; /* for each term, a bit for each row whose cell the term does not give back */
} Bodies;

/* Appends a term to every body, and returns its bits for `inexact`. */
uint64_t append_term(Bodies *bodies, const TermKey *term);

enum { PAIR_TEXT_MAX = 100, PAIR_ROOM = PAIR_TEXT_MAX + 28 }; /* bytes: its cells; its record */

/* Most jobs' rows are pairs: a binary key and one order term, with at most one carried text. They
 * need no slots. This writes whole records until it meets a row that is not usual, notes where each
 * ends, and returns how many it wrote. */
size_t encode_pairs(const Codec *codec, RowRange rows, uint8_t *record, const uint8_t **ends);

/* Packs TEXT of less than PACKED_TYPE bytes. It has slack, so it is moved in whole vectors. */
ALWAYS_INLINE uint8_t *carry_short_text(uint8_t *to, const Cell *text) {
  size_t size = text->size;
  copy_short(to + 1, text->bytes, size);
  *to = (uint8_t)size;
  return to + 1 + size;
}
