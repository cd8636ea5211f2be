/* Makes a host's collations sortable as bytes.
 *
 * Only the host can compare under them, on one thread and at the price of a SQL call. So rows wait
 * here while their distinct texts are collected; the host sorts those once; and the rows come out
 * again with a stand-in for each such term, which is the text's rank. */
#ifndef SECSORT_SORT_RANKER_H
#define SECSORT_SORT_RANKER_H

#include "base/memory.h"
#include "record/shape.h"

typedef struct Ranker Ranker;

/* A stand-in for TEXT is a rank of this size and, where keys are hashed, the first spelling of all
 * that share the rank. Any other cell stands for itself. */
enum { RANK_SIZE = 6 };

static inline Cell first_spelling_of(const Cell *stand_in) {
  return text_cell(stand_in->bytes + RANK_SIZE, stand_in->size - RANK_SIZE);
}

Ranker *ranker_new(Context *context, const Shape *shape, size_t width);

/* Packed rows of `width` cells, which start with the shape's. */
bool ranker_add(Ranker *ranker, const Buffer *rows, size_t row_count);

/* Ends the input, and has the host sort. */
bool ranker_rank(Ranker *ranker);

/* Replaces `rows` with the next that were added, and `stand_ins` with theirs, packed term after
 * term and row after row. False at the end or on failure. */
bool ranker_next(Ranker *ranker, Buffer *rows, Buffer *stand_ins, size_t *row_count);

/* Accepts NULL. */
void ranker_free(Ranker *ranker);

#endif
