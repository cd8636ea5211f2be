/* Has the host compute an EXPR_HOST for some rows, from any thread. */
#pragma once

#include "expr/calculator.h"

/* `memos` belongs to one thread at a time, and starts empty. Results may borrow from it until the
 * next call for the same node. `spare_rows` is room for as many rows as the calculation has. */
bool call_host(Context *context, Buffer *memos, const Expr *node, const Calculation *calculation,
               uint16_t *spare_rows);

void free_memos(Context *context, Buffer *memos);
