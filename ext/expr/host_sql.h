/* The part of a tree that is the host's to compute, written as SQL. */
#pragma once

#include "expr/tree.h"

/* Whether the host computes this node of an unbound tree. */
bool is_for_host(const Expr *expr);

/* Makes `node`, which is a copy of such a one, an EXPR_HOST. Its operands become the unbound
 * expressions that the statement takes as inputs. */
bool prepare_for_host(Context *context, Arena *arena, const char *option, Expr *node);
