/* The first cell of a column says which loop to try. Cells that it leaves go the general way. */
#include "record/drafts.h"

#include "record/record.h"
#include "source/csv/spelled.h"

Cell respell_cell(const Respeller *respeller, uint32_t column, const Cell *cell,
                  uint8_t plain[RESPELLED_MAX]) {
  Respell respell = respeller ? respeller->columns[column] : RESPELL_NONE;
  Decimal decimal;
  if (!respell || cell->type != CELL_TEXT ||
      (respell == RESPELL_NON_NUMBERS && decimal_parse(cell->bytes, cell->size, &decimal)))
    return *cell;
  size_t size = respeller->respell(respeller->self, column, cell, plain);
  return size ? text_cell(plain, size) : *cell;
}

static uint8_t *encode_unusual(uint8_t *key, const TermKey *term, const Cell *cell,
                               const Respeller *respeller, bool *exact) {
  uint8_t plain[RESPELLED_MAX + SLACK];
  Cell sorted = term->collation == COLLATE_NUMERIC
                    ? respell_cell(respeller, term->column, cell, plain)
                    : *cell;
  *exact = sorted.type != CELL_TEXT || sorted.bytes != plain;
  return term_encode_any(key, term, &sorted, exact);
}

typedef enum {
  MOSTLY_ANYTHING,
  MOSTLY_BYTES,
  MOSTLY_WORDS,
  MOSTLY_DATES,
  MOSTLY_NUMBERS,
  MOSTLY_INTEGERS
} Usual;

static Usual usual_cells(const TermKey *term, const Cell *first, const Respeller *respeller) {
  Respell respell = respeller ? respeller->columns[term->column] : RESPELL_NONE;
  if (first->type == CELL_INTEGER && !term->numbers_are_text) return MOSTLY_INTEGERS;
  if (term->collation == COLLATE_BINARY) return MOSTLY_BYTES;
  if (term->collation != COLLATE_NUMERIC) return MOSTLY_ANYTHING;
  if (first->type == CELL_TEXT && is_iso_date(first)) return MOSTLY_DATES;
  if (first->type == CELL_TEXT && !respell && cannot_be_number(first)) return MOSTLY_WORDS;
  return term->numbers_are_text && respell != RESPELL_ALL ? MOSTLY_NUMBERS : MOSTLY_ANYTHING;
}

/* NULL for a cell that is not of the usual kind. */
ALWAYS_INLINE uint8_t *encode_usual(Usual usual, uint8_t *key, const TermKey *term,
                                    const Cell *cell, bool *exact) {
  if (UNLIKELY(cell->type != (usual == MOSTLY_INTEGERS ? CELL_INTEGER : CELL_TEXT))) return NULL;
  if (usual == MOSTLY_INTEGERS) return pack_short_integer(key, cell->integer, term->flip);
  if (usual == MOSTLY_NUMBERS)
    return pack_short_number(key, cell->bytes, cell->size, term->flip, exact);
  if (usual == MOSTLY_WORDS ? !cannot_be_number(cell) : usual == MOSTLY_DATES && !is_iso_date(cell))
    return NULL;
  return term_encode_usual_text(key, term, cell);
}

/* One bit for each draft. */
typedef struct {
  uint64_t left, inexact; /* not encoded; not given back by the term */
} Drafted;

/* Calls nothing, so that all it needs stays in registers. */
ALWAYS_INLINE Drafted draft_usual(Usual usual, Drafts *drafts, const TermKey *term) {
  const TermKey copy = *term; /* which no store can be taken to change */
  const Cell *cell = drafts->cells + term->column;
  uint8_t *body = drafts->bodies;
  Drafted drafted = {0};
  for (size_t i = 0, total = drafts->count, width = drafts->width, stride = drafts->stride;
       i < total; i++, cell += width, body += stride) {
    bool exact = true;
    uint8_t *end = encode_usual(usual, body + drafts->sizes[i], &copy, cell, &exact);
    if (UNLIKELY(!end)) {
      drafted.left |= 1ULL << i;
      continue;
    }
    if (UNLIKELY(!exact)) drafted.inexact |= 1ULL << i;
    drafts->sizes[i] = (uint32_t)(end - body);
  }
  return drafted;
}

VECTORISED(Drafted, draft_as, (Usual usual, Drafts *drafts, const TermKey *term),
           (usual, drafts, term)) {
  switch (usual) {
  case MOSTLY_BYTES: return draft_usual(MOSTLY_BYTES, drafts, term);
  case MOSTLY_WORDS: return draft_usual(MOSTLY_WORDS, drafts, term);
  case MOSTLY_DATES: return draft_usual(MOSTLY_DATES, drafts, term);
  case MOSTLY_NUMBERS: return draft_usual(MOSTLY_NUMBERS, drafts, term);
  case MOSTLY_INTEGERS: return draft_usual(MOSTLY_INTEGERS, drafts, term);
  default: return (Drafted){.left = UINT64_MAX >> (64 - drafts->count)};
  }
}

uint64_t draft_term(Drafts *drafts, const TermKey *term, const Respeller *respeller) {
  Drafted drafted =
      draft_as(usual_cells(term, drafts->cells + term->column, respeller), drafts, term);
  for (; drafted.left; drafted.left &= drafted.left - 1) {
    size_t i = (size_t)__builtin_ctzll(drafted.left);
    uint8_t *body = drafts->bodies + i * drafts->stride;
    const Cell *cell = &drafts->cells[i * drafts->width + term->column];
    bool exact;
    drafts->sizes[i] =
        (uint32_t)(encode_unusual(body + drafts->sizes[i], term, cell, respeller, &exact) - body);
    drafted.inexact |= (uint64_t)!exact << i;
  }
  return drafted.inexact;
}

/* Stops at a row that is long, or has a cell of another kind or one that needs its original. */
ALWAYS_INLINE size_t put_pairs_as(Usual usual, const TermKey *terms, const Drafts *rows,
                                  uint8_t *record, const uint8_t **ends) {
  const TermKey key_term = terms[0], order_term = terms[1];
  const Cell *key = rows->cells + key_term.column, *order = rows->cells + order_term.column;
  const uint8_t **end = ends;
  for (size_t left = rows->count, width = rows->width; left; left--, key += width, order += width) {
    uint8_t *body = record + RECORD_HEADER, *key_end, *sort_end;
    bool exact = true;
    if (UNLIKELY((size_t)key->size + order->size > PAIR_TEXT_MAX ||
                 !(key_end = encode_usual(MOSTLY_BYTES, body, &key_term, key, &exact)) ||
                 !(sort_end = encode_usual(usual, key_end, &order_term, order, &exact)) || !exact))
      break;
    record[0] = (uint8_t)(sort_end - record);
    record[1] = (uint8_t)(sort_end - body);
    record[2] = (uint8_t)(key_end - body);
    *end++ = record = sort_end;
  }
  return (size_t)(end - ends);
}

VECTORISED(size_t, put_usual_pairs,
           (Usual usual, const TermKey *terms, const Drafts *rows, uint8_t *record,
            const uint8_t **ends),
           (usual, terms, rows, record, ends)) {
  switch (usual) {
  case MOSTLY_WORDS: return put_pairs_as(MOSTLY_WORDS, terms, rows, record, ends);
  case MOSTLY_DATES: return put_pairs_as(MOSTLY_DATES, terms, rows, record, ends);
  case MOSTLY_NUMBERS: return put_pairs_as(MOSTLY_NUMBERS, terms, rows, record, ends);
  case MOSTLY_INTEGERS: return put_pairs_as(MOSTLY_INTEGERS, terms, rows, record, ends);
  default: return 0;
  }
}

size_t put_pairs(const TermKey *terms, const Drafts *rows, const Respeller *respeller,
                 uint8_t *record, const uint8_t **ends) {
  return put_usual_pairs(usual_cells(&terms[1], rows->cells + terms[1].column, respeller), terms,
                         rows, record, ends);
}
