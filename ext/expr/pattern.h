/* LIKE and GLOB, as SQLite has them by default: LIKE ignores ASCII case, and GLOB does not. */
#pragma once

#include "expr/operand.h"

/* Plain text with a wildcard at neither end, at one or at both. Most patterns are no more than
 * that. For any other this is its longest plain part, which rules out most rows quickly. */
typedef struct Pattern {
  const uint8_t *text; /* in lower case, for LIKE */
  size_t size;
  bool any_before, any_after, ignores_case;
  bool is_whole;
} Pattern;

/* Sets the `pattern` of an EXPR_LIKE or EXPR_GLOB, if it has a literal one and no ESCAPE. */
bool prepare_pattern(Context *context, Arena *arena, Expr *node);

/* `operands` are the node's, with their cells. */
bool match_rows(Context *context, const Expr *node, const Operand *operands, Rows rows,
                Truth *truths);
