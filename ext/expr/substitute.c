/* With `x * 2 AS d` and `d + d AS e`, the condition `e > 9` becomes `x * 2 + x * 2 > 9`. Each such
 * name can double the tree, so its growth has a limit. */
#include "expr/substitute.h"

#include "base/names.h"

enum { NODES_ADDED_MAX = 10000 };

/* The names whose meanings are being walked, innermost first. */
typedef struct OpenName {
  const char *name;
  const struct OpenName *outer;
} OpenName;

static const Expr *substitute_in(Substitution *substitution, const Expr *expr, const OpenName *open,
                                 unsigned depth);

static const Expr *substitute_name(Substitution *substitution, const Expr *leaf,
                                   const OpenName *open, unsigned depth) {
  const Expr *meaning = substitution->meaning(substitution->self, substitution->option, leaf->name);
  if (!meaning) return failed(substitution->context) ? NULL : leaf;
  for (const OpenName *outer = open; outer; outer = outer->outer) {
    if (!same_name(outer->name, leaf->name)) continue;
    fail(substitution->context, "%s= has '%s', which is no column, and AS defines it by itself",
         substitution->option, leaf->name);
    return NULL;
  }
  return substitute_in(substitution, meaning, &(OpenName){leaf->name, open}, depth + 1);
}

static Expr *copy_node(const Substitution *substitution, const Expr *node) {
  size_t operands_size = node->operand_count * sizeof *node->operands;
  Expr *copy = arena_zeroed(substitution->context, substitution->arena, sizeof *copy);
  const Expr **operands = arena_zeroed(substitution->context, substitution->arena, operands_size);
  if (!copy || !operands) return NULL;
  *copy = *node;
  copy->operands = memcpy(operands, node->operands, operands_size);
  return copy;
}

static bool is_within_limits(Substitution *substitution, unsigned depth) {
  if (depth <= EXPR_DEPTH_MAX && substitution->nodes_added <= NODES_ADDED_MAX) return true;
  return fail(substitution->context,
              "%s= is too large once the names that AS gives are written out; the limits are %d "
              "terms, nested %d deep",
              substitution->option, NODES_ADDED_MAX, EXPR_DEPTH_MAX);
}

static const Expr *substitute_in(Substitution *substitution, const Expr *expr, const OpenName *open,
                                 unsigned depth) {
  substitution->nodes_added += open != NULL;
  if (open && !is_within_limits(substitution, depth)) return NULL;
  if (expr->kind == EXPR_NAME) return substitute_name(substitution, expr, open, depth);
  Expr *copy = NULL;
  for (size_t i = 0; i < expr->operand_count; i++) {
    const Expr *operand = substitute_in(substitution, expr->operands[i], open, depth + 1);
    if (!operand) return NULL;
    if (operand == expr->operands[i]) continue;
    if (!copy) copy = copy_node(substitution, expr);
    if (!copy) return NULL;
    copy->operands[i] = operand;
    if (copy->depth <= operand->depth) copy->depth = operand->depth + 1;
  }
  return copy ? copy : expr;
}

const Expr *substitute_names(Substitution *substitution, const Expr *expr) {
  return substitute_in(substitution, expr, NULL, 1);
}
