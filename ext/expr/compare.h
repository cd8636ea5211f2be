/* Comparisons, by value or of the cells as they stand. */
#pragma once

#include "expr/operand.h"

typedef struct {
  ExprKind kind; /* from EXPR_IS to EXPR_AT_LEAST */
  bool by_value;
  const Notation *notation;
} ComparisonRule;

/* Equality is by value if a side is known to be a number. Order is by value unless a side is a
 * literal that is no number or time. The two sides are bound, but for their columns. */
ComparisonRule comparison_between(ExprKind kind, const Expr *a, const Expr *b);

/* That between the first operand of a node, such as BETWEEN, and one of its others. */
ComparisonRule comparison_in(const Expr *node, size_t operand);

/* What it takes of its operands. */
static inline unsigned comparison_needs(ComparisonRule comparison) {
  if (!comparison.by_value) return NEED_CELLS;
  return comparison.kind == EXPR_IS ? NEED_CELLS | NEED_VALUES : NEED_VALUES;
}

Truth compare_row(const ComparisonRule *comparison, const Operand *a, const Operand *b, size_t row);
void compare_rows(const ComparisonRule *comparison, const Operand *a, const Operand *b, Rows rows,
                  Truth *truths);

/* What `= 0` gives for an operand that is no number or time: unknown if it is missing, or false. */
Truth truth_of_no_number(const Operand *operand, size_t row);
