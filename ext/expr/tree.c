/* Questions about a whole tree. */
#include "expr/tree.h"

#include "base/names.h"

const Expr *find_in_expr(const Expr *expr, ExprKind kind) {
  if (!expr || expr->kind == kind) return expr;
  const Expr *found = NULL;
  for (size_t i = 0; i < expr->operand_count && !found; i++)
    found = find_in_expr(expr->operands[i], kind);
  return found;
}

const char *collation_of_expr(const Expr *expr) {
  if (expr->kind == EXPR_COLLATE) return expr->name;
  if (expr->kind != EXPR_CONCATENATE && expr->kind != EXPR_CAST && expr->kind != EXPR_CALL)
    return NULL;
  const char *name = NULL;
  for (size_t i = 0; i < expr->operand_count && !name; i++)
    name = collation_of_expr(expr->operands[i]);
  return name;
}

static bool same_literal(const Expr *a, const Expr *b) {
  if (a->cell.type != b->cell.type) return false;
  if (a->cell.type == CELL_TEXT || a->cell.type == CELL_BLOB)
    return compare_bytes(a->cell.bytes, a->cell.size, b->cell.bytes, b->cell.size) == 0;
  return a->value.detail == b->value.detail && a->value.units == b->value.units;
}

bool same_expr(const Expr *a, const Expr *b) {
  if (a->kind != b->kind || a->operand_count != b->operand_count || a->distinct != b->distinct)
    return false;
  if (a->kind == EXPR_LITERAL) return same_literal(a, b);
  /* Two columns may differ in letter case alone. */
  if (a->kind == EXPR_NAME) return strcmp(a->name, b->name) == 0;
  if (a->name && !same_name(a->name, b->name)) return false;
  for (size_t i = 0; i < a->operand_count; i++)
    if (!same_expr(a->operands[i], b->operands[i])) return false;
  return true;
}
