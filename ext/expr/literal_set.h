/* IN over a list of literals, in time that does not grow with the list. */
#pragma once

#include "expr/operand.h"

typedef struct LiteralSet LiteralSet;

/* For an EXPR_IN whose list is all literals. NULL on failure. */
const LiteralSet *literal_set_new(Context *context, Arena *arena, const Expr *in);

/* The operand has its cells, and its values if the list has a number. */
void find_in_literal_set(const LiteralSet *set, const Operand *operand, Rows rows, Truth *truths);
