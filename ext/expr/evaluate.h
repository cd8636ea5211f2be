/* Runs bound expressions on a batch. Any thread may: what only the host can compute is handed to
 * the caller's thread, and waited for. */
#pragma once

#include "expr/tree.h"
#include "value/batch.h"

/* The working memory of one thread at a time. Zero-initialised is empty. */
typedef struct {
  Buffer vectors; /* a stack of arrays with `capacity` cells or values each */
  size_t vectors_used, capacity;
  Buffer all_rows; /* 0, 1, 2, ...: the rows of a batch that has no selection */
  Arena texts;
  Buffer memos; /* what the host has answered so far */
} Evaluator;

/* Call this first for each batch, of up to 65,535 rows. It ends the life of all earlier results. */
void evaluator_begin(Context *context, Evaluator *evaluator, size_t row_count);
void evaluator_free(Context *context, Evaluator *evaluator);

/* Narrows the batch's selection to the rows for which the condition is true. */
bool evaluate_filter(Context *context, Evaluator *evaluator, const Expr *condition, Batch *batch);

/* The result has the form that the expression was bound for. It is unset in the rows that are not
 * selected. */
bool evaluate_column(Context *context, Evaluator *evaluator, const Expr *expr, const Batch *batch,
                     Column *result);
