/* What the loops of the evaluator take and give. Every array is indexed by the row's place in the
 * batch, and is set only for the rows that were asked for. */
#pragma once

#include "expr/tree.h"

typedef struct {
  const uint16_t *at; /* rising */
  size_t count;
} Rows;

/* Either array may be NULL if it was not needed. */
typedef struct {
  const Cell *cells;
  const Value *values;
  size_t row_mask; /* ALL_ROWS, or 0 for a literal, whose one item stands for every row */
} Operand;

#define ALL_ROWS SIZE_MAX

ALWAYS_INLINE const Cell *operand_cell(const Operand *operand, size_t row) {
  return &operand->cells[row & operand->row_mask];
}

ALWAYS_INLINE const Value *operand_value(const Operand *operand, size_t row) {
  return &operand->values[row & operand->row_mask];
}

static inline Operand literal_operand(const Expr *literal) {
  return (Operand){.cells = &literal->cell, .values = &literal->value};
}

/* SQL's three truths. In this order AND is the lesser of two, and OR the greater. */
typedef uint8_t Truth;
enum { TRUTH_FALSE, TRUTH_UNKNOWN, TRUTH_TRUE };

ALWAYS_INLINE Truth truth_of(bool holds) { return holds ? TRUTH_TRUE : TRUTH_FALSE; }

/* A time counts as its Unix seconds. */
ALWAYS_INLINE bool is_quantity(const Value *value) { return value_type(value) <= VALUE_TIME; }
