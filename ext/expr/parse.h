/* SQLite's grammar of expressions, less subqueries, row values and parameters. */
#pragma once

#include "expr/tree.h"

typedef struct {
  const Expr *expr; /* NULL if the text is no expression */
  const char *end;  /* of the expression */
  /* Else why not, to follow the option's name: "needs a value after 'a +', not ')'". */
  const char *problem;
} ParsedExpr;

/* Reads the longest expression at the start of the text, which must outlive the tree. Bad syntax
 * does not fail the context, since the text may yet turn out to be a column's name. */
bool parse_expr(Context *context, Arena *arena, const char *text, const char *end,
                ParsedExpr *parsed);

/* The reducer that a misspelled name may stand for, or NULL. */
const char *nearest_reducer_name(const char *typed);
