/* SQLite's own functions of numbers and dates know only SQL's spellings: round('$4.60') is 0.0, and
 * date('3/14/2024') is NULL. So they get such a cell as what it means. Every other function, and
 * every cell that SQLite reads rightly, goes as it stands. */
#pragma once

#include "expr/operand.h"

/* EXPR_AS_NUMBER or EXPR_AS_TIME if the call takes that operand so; else EXPR_CALL. */
ExprKind argument_kind(const Expr *call, size_t operand);

/* Evaluates a node of one of those two kinds. The cells may borrow from `texts`. */
bool convert_arguments(Context *context, Arena *texts, ExprKind kind, const Operand *given,
                       Rows rows, Cell *cells);
