/* An expression as a tree. parse.h makes one whose columns are names, bind.h copies it with the
 * columns of a batch in their place, and evaluate.h runs the copy. */
#pragma once

#include "value/value.h"

/* Operands are in the order in which they are written. `a NOT IN (b)` is NOT over IN, and so on. */
typedef enum {
  EXPR_LITERAL,
  EXPR_NAME,    /* a column, before binding */
  EXPR_REDUCER, /* a call such as sum(x), before binding; count(*) has no operand */
  EXPR_COLUMN,  /* either of those, after it */

  EXPR_NOT,
  EXPR_AND, /* this and the next have two operands or more */
  EXPR_OR,
  EXPR_IS_TRUE,
  EXPR_IS_FALSE,
  EXPR_IS,
  EXPR_EQUAL, /* a <> b is NOT over this */
  EXPR_LESS,
  EXPR_AT_MOST,
  EXPR_GREATER,
  EXPR_AT_LEAST,
  EXPR_BETWEEN,
  EXPR_IN,
  EXPR_LIKE, /* the text, the pattern, and perhaps the escape */
  EXPR_GLOB,

  EXPR_NEGATE,
  EXPR_ADD,
  EXPR_SUBTRACT,
  EXPR_MULTIPLY,
  EXPR_DIVIDE,
  EXPR_REMAINDER,
  EXPR_BIT_NOT,
  EXPR_BIT_AND,
  EXPR_BIT_OR,
  EXPR_SHIFT_LEFT,
  EXPR_SHIFT_RIGHT,

  EXPR_CONCATENATE,
  EXPR_CASE,    /* a condition and a result for each WHEN, then the ELSE */
  EXPR_CASE_OF, /* the same after a first operand, which each WHEN is compared with */

  EXPR_AS_NUMBER, /* binding puts these two over some arguments of calls: see conversions.h */
  EXPR_AS_TIME,

  EXPR_COLLATE, /* these three have a `name` */
  EXPR_CAST,
  EXPR_CALL, /* also REGEXP, MATCH, -> and ->>, as the functions that SQLite makes of them */
  EXPR_HOST  /* after binding, whatever the host computes; its operands are the inputs */
} ExprKind;

typedef enum {
  REDUCER_COUNT,
  REDUCER_SUM,
  REDUCER_AVG,
  REDUCER_MIN,
  REDUCER_MAX,
  REDUCER_MEDIAN,
  REDUCER_QUANTILE,
  REDUCER_STDDEV,
  REDUCER_FIRST,
  REDUCER_LAST,
  REDUCER_LIST
} ReducerKind;

enum { EXPR_DEPTH_MAX = 200 };

/* The forms in which a result can be asked for. */
enum {
  NEED_CELLS = 1,
  NEED_VALUES = 2,
  /* With both: arithmetic on text that is no number gives that text in place of NULL, so that a
   * reducer can name it. */
  NEED_STRAY_TEXT = 4
};

typedef enum {
  RESULT_CELLS = NEED_CELLS,
  RESULT_VALUES = NEED_CELLS | NEED_VALUES,
  RESULT_SUMMANDS = NEED_CELLS | NEED_VALUES | NEED_STRAY_TEXT
} ResultForm;

typedef struct Expr Expr;

struct Expr {
  ExprKind kind;
  const Expr **operands;
  size_t operand_count;
  unsigned depth; /* 1 for a leaf */

  const char *text; /* as it was written, for messages and for the names of results */
  int text_size;

  const char *name; /* of a column, function, reducer, collation or type, without its quotes */
  ReducerKind reducer;
  bool distinct; /* the reducer's argument follows DISTINCT */
  Cell cell;     /* of a literal */
  Value value;   /* of a literal: 0.1 is exact here. That of text is set by binding. */

  /* Set by binding. */
  unsigned needs; /* what the node above takes of it */
  uint32_t column;
  Notation notation;
  const struct LiteralSet *set;  /* for IN, if the list has only literals */
  const struct Pattern *pattern; /* for LIKE and GLOB, if the pattern is a literal */
  void *statement;               /* for EXPR_HOST */
  bool is_deterministic;         /* for EXPR_HOST */
};

static inline bool is_stored_number(const Cell *cell) {
  return cell->type == CELL_INTEGER || cell->type == CELL_REAL;
}

static inline bool is_condition(ExprKind kind) { return kind >= EXPR_NOT && kind <= EXPR_GLOB; }
static inline bool is_comparison(ExprKind kind) { return kind >= EXPR_IS && kind <= EXPR_IN; }
static inline bool is_arithmetic(ExprKind kind) {
  return kind >= EXPR_NEGATE && kind <= EXPR_SHIFT_RIGHT;
}

/* Whether it gives a number or NULL, whatever the row. */
static inline bool gives_number(const Expr *expr) {
  if (expr->kind == EXPR_LITERAL) return is_stored_number(&expr->cell);
  return is_condition(expr->kind) || is_arithmetic(expr->kind);
}

/* Whether the node compares this operand: its first with some or all of the others. */
static inline bool is_compared_operand(const Expr *expr, size_t operand) {
  if (expr->kind != EXPR_CASE_OF) return is_comparison(expr->kind);
  return operand == 0 || (operand % 2 && operand + 1 < expr->operand_count);
}

/* The first node of that kind, outermost first. NULL if there is none, or if `expr` is NULL. */
const Expr *find_in_expr(const Expr *expr, ExprKind kind);

/* The collation that a COLLATE gives it, also through ||, CAST and calls; or NULL. */
const char *collation_of_expr(const Expr *expr);

/* Whether two unbound trees say the same, whatever their blanks and parentheses. */
bool same_expr(const Expr *a, const Expr *b);
