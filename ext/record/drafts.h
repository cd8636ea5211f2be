/* A few dozen records in the making, each in a roomy draft of its own, so that they can be written
 * column by column. That keeps every loop short and about one kind of cell. */
#ifndef SECSORT_RECORD_DRAFTS_H
#define SECSORT_RECORD_DRAFTS_H

#include "record/term_key.h"
#include "value/batch.h"

enum { DRAFTS_MAX = 64 };

typedef struct {
  const Cell *cells;
  size_t width, count;
  uint8_t *bodies; /* `stride` apart */
  size_t stride;
  uint32_t sizes[DRAFTS_MAX], key_sizes[DRAFTS_MAX], sort_sizes[DRAFTS_MAX];
  uint32_t flags[DRAFTS_MAX];
  uint64_t *inexact; /* for each term, a bit for each draft that needs its original */
} Drafts;

/* Appends a term to every draft. Returns a bit for each whose cell the term does not give back. */
uint64_t draft_term(Drafts *drafts, const TermKey *term, const Respeller *respeller);

enum { PAIR_TEXT_MAX = 100, PAIR_ROOM = PAIR_TEXT_MAX + 28 }; /* bytes: its cells; its record */

/* The main job's rows, a binary key and one order term with no payload, need no drafts. This writes
 * whole records for as many of `rows` as are usual, notes where each ends, and returns how many. */
size_t put_pairs(const TermKey *terms, const Drafts *rows, const Respeller *respeller,
                 uint8_t *record, const uint8_t **ends);

/* What the cell sorts as in numeric order, which may be spelled into `plain`. */
Cell respell_cell(const Respeller *respeller, uint32_t column, const Cell *cell,
                  uint8_t plain[RESPELLED_MAX]);

#endif
