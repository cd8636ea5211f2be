/* SQLite's arithmetic on values, exact for integers and decimal text while the result fits. */
#pragma once

#include "expr/operand.h"

/* For the operator of `node`. One that has a single operand gets it as both `a` and `b`. */
void calculate_rows(const Expr *node, const Operand *a, const Operand *b, Rows rows,
                    Value *results);

/* The cells of such results: INTEGER if no operand had a point, and otherwise the nearest REAL. */
void cells_of_results(const Value *results, Rows rows, Cell *cells);

/* A number or a time as a VALUE_FIXED, or if it does not fit one as a VALUE_REAL. */
Value as_plain_number(const Value *quantity);
