/* Walks the tree once for each batch. A node asks its operands for whole columns, and then runs one
 * tight loop over the rows that still matter.
 *
 * For `status = 200 AND ts >= '2025-03-16'`, the first comparison sees every row, and the second
 * only those that passed. A CASE likewise gives each branch only the rows that take it.
 *
 * Arrays come from a stack. A node takes those for its result first, and gives back whatever its
 * operands took, so the memory grows with the depth of the tree and not with its size. */
#include "expr/evaluate.h"

#include "expr/arithmetic.h"
#include "expr/compare.h"
#include "expr/concatenate.h"
#include "expr/conversions.h"
#include "expr/host_call.h"
#include "expr/literal_set.h"
#include "expr/pattern.h"
#include "expr/read_alone.h"

typedef struct {
  Context *context;
  Evaluator *evaluator;
  const Batch *batch;
} Evaluation;

static bool evaluate(const Evaluation *run, const Expr *expr, Rows rows, Operand *result);
static bool evaluate_truths(const Evaluation *run, const Expr *expr, Rows rows, Truth *truths);

static void free_vectors(Context *context, Evaluator *evaluator) {
  for (size_t i = 0; i < ITEM_COUNT(evaluator->vectors, void *); i++)
    release(context, ITEMS(evaluator->vectors, void *)[i]);
  buffer_free(context, &evaluator->vectors);
}

void evaluator_begin(Context *context, Evaluator *evaluator, size_t row_count) {
  arena_free(context, &evaluator->texts);
  evaluator->vectors_used = 0;
  if (row_count <= evaluator->capacity) return;
  free_vectors(context, evaluator);
  evaluator->capacity = row_count;
}

void evaluator_free(Context *context, Evaluator *evaluator) {
  free_vectors(context, evaluator);
  arena_free(context, &evaluator->texts);
  buffer_free(context, &evaluator->all_rows);
  free_memos(context, &evaluator->memos);
  *evaluator = (Evaluator){0};
}

/* An array with room for a cell, or anything smaller, for each row. NULL on failure. */
static void *take_vector(const Evaluation *run) {
  Evaluator *evaluator = run->evaluator;
  if (evaluator->vectors_used == ITEM_COUNT(evaluator->vectors, void *)) {
    void *vector = allocate(run->context, evaluator->capacity * sizeof(Cell));
    if (!vector || !buffer_append(run->context, &evaluator->vectors, &vector, sizeof vector)) {
      release(run->context, vector);
      return NULL;
    }
  }
  return ITEMS(evaluator->vectors, void *)[evaluator->vectors_used++];
}

/* The other rows are NULL, so that the whole array can be read for its values at once. */
static Cell *take_cells(const Evaluation *run, Rows rows) {
  Cell *cells = take_vector(run);
  size_t row_count = run->batch->row_count;
  return cells && rows.count < row_count ? memset(cells, 0, row_count * sizeof *cells) : cells;
}

/* The rows whose truth is `truth`, or with `having` false the others. `to` may be `rows.at`. */
static Rows rows_by_truth(Rows rows, const Truth *truths, Truth truth, bool having, uint16_t *to) {
  size_t kept = 0;
  for (size_t i = 0; i < rows.count; i++) {
    uint16_t row = rows.at[i];
    to[kept] = row;
    kept += (truths[row] == truth) == having;
  }
  return (Rows){to, kept};
}

static void set_truths(Rows rows, Truth *truths, Truth truth) {
  for (size_t i = 0; i < rows.count; i++) truths[rows.at[i]] = truth;
}

/* Conditions. */

/* An AND, an OR or an IN in progress: the rows that its parts have not yet decided. */
typedef struct {
  Truth deciding; /* false for AND, and true for the others */
  Truth *truths, *part;
  Rows open;
  uint16_t *room;
} Junction;

static bool begin_junction(const Evaluation *run, Truth deciding, Rows rows, Truth *truths,
                           Junction *junction) {
  *junction = (Junction){deciding, truths, take_vector(run), rows, take_vector(run)};
  set_truths(rows, truths, TRUTH_TRUE - deciding);
  return junction->part && junction->room;
}

static void join_part(Junction *junction) {
  Rows open = junction->open;
  const Truth *part = junction->part;
  Truth *truths = junction->truths;
  Truth neutral = TRUTH_TRUE - junction->deciding;
  for (size_t i = 0; i < open.count; i++) {
    size_t row = open.at[i];
    truths[row] = part[row] == neutral ? truths[row] : part[row];
  }
  junction->open = rows_by_truth(open, part, junction->deciding, false, junction->room);
}

static bool evaluate_junction(const Evaluation *run, const Expr *expr, Rows rows, Truth *truths) {
  Junction junction;
  if (!begin_junction(run, truth_of(expr->kind == EXPR_OR), rows, truths, &junction)) return false;
  for (size_t i = 0; i < expr->operand_count && junction.open.count; i++) {
    if (!evaluate_truths(run, expr->operands[i], junction.open, junction.part)) return false;
    join_part(&junction);
  }
  return true;
}

/* Compares the node's first operand, which is `subject`, with another of its operands. */
static bool compare_with(const Evaluation *run, const Expr *expr, const Operand *subject,
                         size_t operand, Rows rows, Truth *truths) {
  size_t vectors_used = run->evaluator->vectors_used;
  Operand other;
  if (!evaluate(run, expr->operands[operand], rows, &other)) return false;
  ComparisonRule comparison = comparison_in(expr, operand);
  compare_rows(&comparison, subject, &other, rows, truths);
  run->evaluator->vectors_used = vectors_used;
  return true;
}

static bool evaluate_comparison(const Evaluation *run, const Expr *expr, Rows rows, Truth *truths) {
  Operand subject;
  if (!evaluate(run, expr->operands[0], rows, &subject)) return false;
  if (expr->set) {
    find_in_literal_set(expr->set, &subject, rows, truths);
    return true;
  }
  if (expr->operand_count == 2) return compare_with(run, expr, &subject, 1, rows, truths);
  Junction junction;
  if (!begin_junction(run, truth_of(expr->kind == EXPR_IN), rows, truths, &junction)) return false;
  for (size_t i = 1; i < expr->operand_count && junction.open.count; i++) {
    if (!compare_with(run, expr, &subject, i, junction.open, junction.part)) return false;
    join_part(&junction);
  }
  return true;
}

static bool evaluate_operands(const Evaluation *run, const Expr *expr, Rows rows,
                              Operand *operands) {
  for (size_t i = 0; i < expr->operand_count; i++)
    if (!evaluate(run, expr->operands[i], rows, &operands[i])) return false;
  return true;
}

static bool evaluate_match(const Evaluation *run, const Expr *expr, Rows rows, Truth *truths) {
  Operand operands[3];
  return evaluate_operands(run, expr, rows, operands) &&
         match_rows(run->context, expr, operands, rows, truths);
}

/* NOT, IS TRUE and IS FALSE. */
static bool evaluate_test(const Evaluation *run, const Expr *expr, Rows rows, Truth *truths) {
  static const Truth outcomes[][3] = {[EXPR_NOT] = {TRUTH_TRUE, TRUTH_UNKNOWN, TRUTH_FALSE},
                                      [EXPR_IS_TRUE] = {TRUTH_FALSE, TRUTH_FALSE, TRUTH_TRUE},
                                      [EXPR_IS_FALSE] = {TRUTH_TRUE, TRUTH_FALSE, TRUTH_FALSE}};
  if (!evaluate_truths(run, expr->operands[0], rows, truths)) return false;
  const Truth *outcome = outcomes[expr->kind];
  for (size_t i = 0; i < rows.count; i++) truths[rows.at[i]] = outcome[truths[rows.at[i]]];
  return true;
}

static bool evaluate_as_truths(const Evaluation *run, const Expr *expr, Rows rows, Truth *truths) {
  Operand operand;
  if (!evaluate(run, expr, rows, &operand)) return false;
  for (size_t i = 0; i < rows.count; i++) {
    size_t row = rows.at[i];
    const Value *value = operand_value(&operand, row);
    truths[row] = is_quantity(value) ? truth_of(value_as_real(value) != 0)
                                     : truth_of_no_number(&operand, row);
  }
  return true;
}

static bool evaluate_truths(const Evaluation *run, const Expr *expr, Rows rows, Truth *truths) {
  size_t vectors_used = run->evaluator->vectors_used;
  bool done = false;
  if (!is_condition(expr->kind))
    done = evaluate_as_truths(run, expr, rows, truths);
  else if (expr->kind == EXPR_AND || expr->kind == EXPR_OR)
    done = evaluate_junction(run, expr, rows, truths);
  else if (expr->kind == EXPR_LIKE || expr->kind == EXPR_GLOB)
    done = evaluate_match(run, expr, rows, truths);
  else if (is_comparison(expr->kind))
    done = evaluate_comparison(run, expr, rows, truths);
  else
    done = evaluate_test(run, expr, rows, truths);
  run->evaluator->vectors_used = vectors_used;
  return done;
}

/* Numbers. */

static bool evaluate_as_numbers(const Evaluation *run, const Expr *expr, Rows rows, Value *values) {
  Truth *truths = take_vector(run);
  if (!truths || !evaluate_truths(run, expr, rows, truths)) return false;
  const Value numbers[] = {fixed_value(0, 0), bare_value(VALUE_EMPTY), fixed_value(1, 0)};
  for (size_t i = 0; i < rows.count; i++) values[rows.at[i]] = numbers[truths[rows.at[i]]];
  return true;
}

static bool evaluate_arithmetic(const Evaluation *run, const Expr *expr, Rows rows, Value *values) {
  Operand operands[2];
  if (!evaluate_operands(run, expr, rows, operands)) return false;
  calculate_rows(expr, &operands[0], &operands[expr->operand_count - 1], rows, values);
  return true;
}

/* Cells of any type. */

static bool evaluate_concatenation(const Evaluation *run, const Expr *expr, Rows rows,
                                   Cell *cells) {
  Operand halves[2];
  return evaluate_operands(run, expr, rows, halves) &&
         concatenate_rows(run->context, &run->evaluator->texts, halves, rows, cells);
}

static bool evaluate_conversion(const Evaluation *run, const Expr *expr, Rows rows, Cell *cells) {
  Operand given;
  return evaluate(run, expr->operands[0], rows, &given) &&
         convert_arguments(run->context, &run->evaluator->texts, expr->kind, &given, rows, cells);
}

static bool evaluate_in_host(const Evaluation *run, const Expr *expr, Rows rows, Cell *cells) {
  Evaluator *evaluator = run->evaluator;
  uint16_t *spare_rows = take_vector(run);
  Operand *inputs =
      arena_zeroed(run->context, &evaluator->texts, (expr->operand_count + 1) * sizeof *inputs);
  if (!spare_rows || !inputs || !evaluate_operands(run, expr, rows, inputs)) return false;
  Calculation calculation = {expr->statement, inputs, rows, cells, &evaluator->texts};
  return call_host(run->context, &evaluator->memos, expr, &calculation, spare_rows);
}

/* Either array may be NULL. */
static void copy_operand(const Operand *from, Rows rows, Cell *cells, Value *values) {
  for (size_t i = 0; cells && i < rows.count; i++)
    cells[rows.at[i]] = *operand_cell(from, rows.at[i]);
  for (size_t i = 0; values && i < rows.count; i++)
    values[rows.at[i]] = *operand_value(from, rows.at[i]);
}

static bool evaluate_branch(const Evaluation *run, const Expr *expr, Rows rows, Cell *cells,
                            Value *values) {
  size_t vectors_used = run->evaluator->vectors_used;
  Operand result;
  if (!rows.count) return true;
  if (!evaluate(run, expr, rows, &result)) return false;
  copy_operand(&result, rows, cells, values);
  run->evaluator->vectors_used = vectors_used;
  return true;
}

static bool evaluate_case(const Evaluation *run, const Expr *expr, Rows rows, Cell *cells,
                          Value *values) {
  bool has_subject = expr->kind == EXPR_CASE_OF;
  Truth *truths = take_vector(run);
  uint16_t *taken_room = take_vector(run), *open_room = take_vector(run);
  Operand subject;
  if (!truths || !taken_room || !open_room) return false;
  if (has_subject && !evaluate(run, expr->operands[0], rows, &subject)) return false;
  size_t last = expr->operand_count - 1;
  for (size_t when = has_subject; when < last && rows.count; when += 2) {
    bool tested = has_subject ? compare_with(run, expr, &subject, when, rows, truths)
                              : evaluate_truths(run, expr->operands[when], rows, truths);
    if (!tested) return false;
    Rows taken = rows_by_truth(rows, truths, TRUTH_TRUE, true, taken_room);
    if (!evaluate_branch(run, expr->operands[when + 1], taken, cells, values)) return false;
    rows = rows_by_truth(rows, truths, TRUTH_TRUE, false, open_room);
  }
  return evaluate_branch(run, expr->operands[last], rows, cells, values);
}

/* Gives values to cells that came without: computed ones, or a source's that are all plain. */
static bool read_operand(const Evaluation *run, const Expr *expr, Rows rows, Operand *operand) {
  Arena *digits = &run->evaluator->texts;
  Value *values = take_vector(run);
  ColumnReading reading;
  if (!values || !read_values(run->context, operand->cells, run->batch->row_count,
                              choose_convention(&expr->notation, 0), digits, values, &reading))
    return false;
  operand->values = values;
  if (expr->kind == EXPR_COLUMN || !(reading.clues & CLUES_OF_DOUBT)) return true;
  for (size_t i = 0; i < rows.count; i++)
    if (!read_alone(run->context, expr, &operand->cells[rows.at[i]], digits, &values[rows.at[i]]))
      return false;
  return true;
}

static bool compute_numbers(const Evaluation *run, const Expr *expr, Rows rows, Operand *result) {
  Value *values = take_vector(run);
  if (!values) return false;
  size_t vectors_used = run->evaluator->vectors_used;
  bool done = is_condition(expr->kind) ? evaluate_as_numbers(run, expr, rows, values)
                                       : evaluate_arithmetic(run, expr, rows, values);
  run->evaluator->vectors_used = vectors_used;
  *result = (Operand){.values = values, .row_mask = ALL_ROWS};
  if (!done || !(expr->needs & NEED_CELLS)) return done;
  Cell *cells = take_cells(run, rows);
  if (cells) cells_of_results(values, rows, cells);
  return (result->cells = cells) != NULL;
}

static bool compute_cells(const Evaluation *run, const Expr *expr, Rows rows, Operand *result) {
  bool is_case = expr->kind == EXPR_CASE || expr->kind == EXPR_CASE_OF;
  Cell *cells = take_cells(run, rows);
  Value *values = is_case && expr->needs & NEED_VALUES ? take_vector(run) : NULL;
  if (!cells || failed(run->context)) return false;
  *result = (Operand){cells, values, ALL_ROWS};
  size_t vectors_used = run->evaluator->vectors_used;
  bool done = false;
  if (is_case)
    done = evaluate_case(run, expr, rows, cells, values);
  else if (expr->kind == EXPR_CONCATENATE)
    done = evaluate_concatenation(run, expr, rows, cells);
  else if (expr->kind == EXPR_HOST)
    done = evaluate_in_host(run, expr, rows, cells);
  else
    done = evaluate_conversion(run, expr, rows, cells);
  run->evaluator->vectors_used = vectors_used;
  return done;
}

/* The result has what the node `needs`. It has cells in any case, unless it is always a number. */
static bool evaluate(const Evaluation *run, const Expr *expr, Rows rows, Operand *result) {
  if (expr->kind == EXPR_LITERAL) {
    *result = literal_operand(expr);
  } else if (expr->kind == EXPR_COLUMN) {
    const Column *column = &run->batch->columns[expr->column];
    *result = (Operand){column->cells, column->values, ALL_ROWS};
  } else if (gives_number(expr)) {
    return compute_numbers(run, expr, rows, result);
  } else if (!compute_cells(run, expr, rows, result)) {
    return false;
  }
  return result->values || !(expr->needs & NEED_VALUES) || read_operand(run, expr, rows, result);
}

static bool selected_rows(const Evaluation *run, Rows *rows) {
  const Batch *batch = run->batch;
  *rows = (Rows){batch->selection, batch->selected_count};
  if (batch->selection) return true;
  Buffer *all = &run->evaluator->all_rows;
  for (size_t row = ITEM_COUNT(*all, uint16_t); row < batch->row_count; row++)
    if (!buffer_append(run->context, all, &(uint16_t){(uint16_t)row}, sizeof(uint16_t)))
      return false;
  *rows = (Rows){ITEMS(*all, uint16_t), batch->row_count};
  return true;
}

/* A filter need not tell false from unknown, so each part of an AND simply narrows the rows. */
static bool narrow_rows(const Evaluation *run, const Expr *condition, Truth *truths, Rows *rows,
                        uint16_t *room) {
  if (condition->kind == EXPR_AND) {
    for (size_t i = 0; i < condition->operand_count && rows->count; i++)
      if (!narrow_rows(run, condition->operands[i], truths, rows, room)) return false;
    return true;
  }
  if (!evaluate_truths(run, condition, *rows, truths)) return false;
  *rows = rows_by_truth(*rows, truths, TRUTH_TRUE, true, room);
  return true;
}

bool evaluate_filter(Context *context, Evaluator *evaluator, const Expr *condition, Batch *batch) {
  Evaluation run = {context, evaluator, batch};
  Rows rows;
  uint16_t *selection = take_vector(&run);
  Truth *truths = take_vector(&run);
  if (!selection || !truths || !selected_rows(&run, &rows)) return false;
  if (!narrow_rows(&run, condition, truths, &rows, selection)) return false;
  batch->selection = rows.count < batch->row_count ? rows.at : NULL;
  batch->selected_count = rows.count;
  return true;
}

static bool spread_literal(const Evaluation *run, Rows rows, Operand *operand) {
  Cell *cells = take_vector(run);
  Value *values = take_vector(run);
  if (!cells || !values) return false;
  copy_operand(operand, rows, cells, values);
  *operand = (Operand){cells, values, ALL_ROWS};
  return true;
}

static unsigned types_among(const Value *values, Rows rows) {
  _Static_assert(VALUE_FIXED == 0, "the usual type has no bits");
  uint64_t details = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < rows.count; i++) details |= values[rows.at[i]].detail;
  if (value_type(&(Value){.detail = details}) == VALUE_FIXED) return 1U << VALUE_FIXED;
  unsigned types = 0;
  for (size_t i = 0; i < rows.count; i++) types |= 1U << value_type(&values[rows.at[i]]);
  return types;
}

bool evaluate_column(Context *context, Evaluator *evaluator, const Expr *expr, const Batch *batch,
                     Column *result) {
  Evaluation run = {context, evaluator, batch};
  Rows rows;
  Operand operand;
  if (!selected_rows(&run, &rows) || !evaluate(&run, expr, rows, &operand)) return false;
  if (!operand.row_mask && !spread_literal(&run, rows, &operand)) return false;
  *result = (Column){.cells = operand.cells};
  if (!(expr->needs & NEED_VALUES)) return true;
  result->values = operand.values;
  result->value_types = types_among(operand.values, rows);
  return true;
}
