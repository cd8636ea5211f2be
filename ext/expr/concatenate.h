/* The || operator. */
#pragma once

#include "expr/operand.h"

/* The results borrow from `texts`. */
bool concatenate_rows(Context *context, Arena *texts, const Operand halves[2], Rows rows,
                      Cell *results);
