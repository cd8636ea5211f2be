/* The value of text that has no column to settle its doubts: a literal, or a computed text. */
#pragma once

#include "expr/tree.h"

/* `cell` is what `expr` gave. A doubt that no option or default settles, such as that of 3/4/2024,
 * is an error. `digits` holds what a long number borrows. */
bool read_alone(Context *context, const Expr *expr, const Cell *cell, Arena *digits, Value *value);
