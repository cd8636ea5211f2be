/* Folds the sorted rows of some neighbouring groups into their accumulators. */
#pragma once

#include "reduce/reduction.h"
#include "reduce/select.h"

/* One thread's. Zero-initialised is empty. */
typedef struct {
  TupleDecoder decoder;
  BatchBuilder arguments; /* from records */
} RowFolder;

/* `folded` has an empty group for each piece from `first_piece` on: at least one, and in a task of
 * tuples at most TUPLE_STRIP. Their keys are then left in the decoder. */
bool fold_sorted_rows(const Reduction *reduction, const Shape *shape, const GroupedTask *task,
                      size_t first_piece, RowFolder *folder, Accumulators *folded);

void row_folder_free(Context *context, RowFolder *folder);
