/* Binding takes two passes. The first goes from the leaves up: it copies the tree, hands calls to
 * the host, and computes whatever is constant, so that `day > date('now', '-7 days')` compares with
 * a literal. The second goes from the root down: it tells each node whether its cells or its values
 * are needed, and only then asks for the columns. */
#include "expr/bind.h"

#include "expr/compare.h"
#include "expr/evaluate.h"
#include "expr/host_sql.h"
#include "expr/literal_set.h"
#include "expr/pattern.h"
#include "expr/read_alone.h"

static bool settle_needs(const Binder *binder, Expr *node, unsigned needs);

static bool is_column_leaf(const Expr *expr) {
  return expr->kind == EXPR_NAME || expr->kind == EXPR_REDUCER;
}

static bool has_literals_from(const Expr *expr, size_t first) {
  for (size_t i = first; i < expr->operand_count; i++)
    if (expr->operands[i]->kind != EXPR_LITERAL) return false;
  return true;
}

/* A doubt is passed over here. It is an error only if the value turns out to be needed. */
static bool guess_literal_value(const Binder *binder, Expr *literal) {
  ColumnReading reading;
  return read_values(binder->context, &literal->cell, 1, choose_convention(&binder->notation, 0),
                     binder->arena, &literal->value, &reading);
}

static bool become_literal(const Binder *binder, Expr *node, const Column *result) {
  *node = (Expr){.kind = EXPR_LITERAL,
                 .text = node->text,
                 .text_size = node->text_size,
                 .cell = *result->cells,
                 .notation = node->notation};
  if (node->cell.type == CELL_TEXT || node->cell.type == CELL_BLOB) {
    node->cell.bytes = (const uint8_t *)arena_string(binder->context, binder->arena,
                                                     node->cell.bytes, node->cell.size);
    if (!node->cell.bytes) return false;
  }
  if (!result->values) return guess_literal_value(binder, node);
  node->value = *result->values;
  return true;
}

static bool fold_constant(const Binder *binder, Expr *node) {
  if (!settle_needs(binder, node, gives_number(node) ? RESULT_VALUES : RESULT_CELLS)) return false;
  Evaluator evaluator = {0};
  Column result;
  evaluator_begin(binder->context, &evaluator, 1);
  bool folded =
      evaluate_column(binder->context, &evaluator, node, &(Batch){.row_count = 1}, &result) &&
      become_literal(binder, node, &result);
  evaluator_free(binder->context, &evaluator);
  return folded;
}

static Expr *copy_and_fold(const Binder *binder, const Expr *expr) {
  Context *context = binder->context;
  while (expr->kind == EXPR_COLLATE) expr = expr->operands[0];
  Expr *node = arena_zeroed(context, binder->arena, sizeof *node);
  if (!node) return NULL;
  *node = *expr;
  node->notation = binder->notation;
  if (is_column_leaf(node)) return node;
  if (node->kind == EXPR_LITERAL)
    return is_stored_number(&node->cell) || guess_literal_value(binder, node) ? node : NULL;
  if (is_for_host(node) && !prepare_for_host(context, binder->arena, binder->option, node))
    return NULL;

  const Expr **operands =
      arena_zeroed(context, binder->arena, (node->operand_count + 1) * sizeof *operands);
  if (!operands) return NULL;
  for (size_t i = 0; i < node->operand_count; i++)
    if (!(operands[i] = copy_and_fold(binder, node->operands[i]))) return NULL;
  node->operands = operands;
  bool varies = !has_literals_from(node, 0) || (node->kind == EXPR_HOST && !node->is_deterministic);
  return varies || fold_constant(binder, node) ? node : NULL;
}

/* What a node takes of the first operand, which it compares with one or more of the others. */
static unsigned subject_needs(const Expr *node) {
  unsigned needs = node->kind == EXPR_IN ? NEED_CELLS : 0;
  for (size_t i = 1; i < node->operand_count; i++)
    if (is_compared_operand(node, i)) needs |= comparison_needs(comparison_in(node, i));
  return needs;
}

static unsigned operand_needs(const Expr *node, size_t operand) {
  if (is_compared_operand(node, operand))
    return operand ? comparison_needs(comparison_in(node, operand)) : subject_needs(node);
  if (is_arithmetic(node->kind)) return NEED_VALUES | (node->needs & NEED_STRAY_TEXT);
  switch (node->kind) {
  case EXPR_CASE:
    if (operand % 2 == 0 && operand + 1 < node->operand_count) return NEED_VALUES;
    return node->needs | NEED_CELLS;
  case EXPR_CASE_OF: return node->needs | NEED_CELLS;
  case EXPR_LIKE:
  case EXPR_GLOB:
  case EXPR_CONCATENATE:
  case EXPR_HOST: return NEED_CELLS;
  case EXPR_AS_NUMBER:
  case EXPR_AS_TIME: return NEED_CELLS | NEED_VALUES;
  default: return NEED_VALUES;
  }
}

static bool settle_needs(const Binder *binder, Expr *node, unsigned needs) {
  Context *context = binder->context;
  node->needs = needs;
  if (is_column_leaf(node)) {
    if (!binder->find_column(binder, node, &node->column)) return false;
    node->kind = EXPR_COLUMN;
    node->operand_count = 0;
    return true;
  }
  if (node->kind == EXPR_LITERAL && node->cell.type == CELL_TEXT && needs & NEED_VALUES)
    return read_alone(context, node, &node->cell, binder->arena, &node->value);

  /* The operands are this tree's own copies. */
  for (size_t i = 0; i < node->operand_count; i++)
    if (!settle_needs(binder, (Expr *)node->operands[i], operand_needs(node, i))) return false;
  if (node->kind == EXPR_IN && node->operand_count > 2 && has_literals_from(node, 1))
    return (node->set = literal_set_new(context, binder->arena, node)) != NULL;
  if (node->kind == EXPR_LIKE || node->kind == EXPR_GLOB)
    return prepare_pattern(context, binder->arena, node);
  return true;
}

static const Expr *bind_for(const Binder *binder, const Expr *expr, unsigned needs) {
  Expr *root = copy_and_fold(binder, expr);
  return root && settle_needs(binder, root, needs) ? root : NULL;
}

const Expr *bind_expr(const Binder *binder, const Expr *expr, ResultForm form) {
  return bind_for(binder, expr, form);
}

const Expr *bind_condition(const Binder *binder, const Expr *expr) {
  return bind_for(binder, expr, NEED_VALUES);
}
