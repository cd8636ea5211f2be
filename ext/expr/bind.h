/* Readies a parsed expression to run on batches. */
#pragma once

#include "expr/tree.h"

typedef struct Binder Binder;

struct Binder {
  Context *context;
  Arena *arena;
  const char *option; /* for messages */
  Notation notation;  /* for the numbers and times in literals and in computed text */
  void *self;
  /* Gives the batch's column for an EXPR_NAME or an EXPR_REDUCER, or fails the context. */
  bool (*find_column)(const Binder *binder, const Expr *leaf, uint32_t *column);
};

/* Both are for the caller's thread, and return NULL on failure. */
const Expr *bind_expr(const Binder *binder, const Expr *expr, ResultForm form);
const Expr *bind_condition(const Binder *binder, const Expr *expr);
