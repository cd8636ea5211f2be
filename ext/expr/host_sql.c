/* Calls inside calls go into one statement, and the rest comes to it as inputs. So
 * `round(abs(a - b), 2)` is "round"("abs"(c0),2) with a - b for c0. The SQL is written from the
 * tree with every name quoted, so that no text of the user's can be more than an expression. */
#include "expr/host_sql.h"

#include "base/names.h"
#include "expr/calculator.h"
#include "expr/conversions.h"
#include "expr/parse.h"
#include "value/collations.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
  Context *context;
  Arena *arena;
  const char *option;
  Buffer sql;
  const Expr *inputs[CALCULATION_INPUTS_MAX];
  size_t input_count;
  bool is_deterministic;
  const char *reducer_meant; /* if a call has a name that other tools give to a reducer */
} SqlWriter;

static const char *reducer_known_as(const char *name) {
  static const char *const synonyms[][2] = {
      {"mean", "avg"},          {"average", "avg"},           {"total", "sum"},
      {"group_concat", "list"}, {"string_agg", "list"},       {"array_agg", "list"},
      {"collect_list", "list"}, {"json_group_array", "list"}, {"std", "stddev"},
      {"stdev", "stddev"},      {"stddev_samp", "stddev"},    {"percentile", "quantile"}};
  for (size_t i = 0; i < COUNT_OF(synonyms); i++)
    if (same_name(name, synonyms[i][0])) return synonyms[i][1];
  return NULL;
}

static bool names_a_collation(const Expr *expr) {
  const char *name = collation_of_expr(expr);
  return name && !same_name(name, "auto");
}

/* A collation has no say in a comparison with a number. */
bool is_for_host(const Expr *expr) {
  if (expr->kind == EXPR_CALL || expr->kind == EXPR_CAST) return true;
  bool has_collation = false;
  for (size_t i = 0; i < expr->operand_count; i++) {
    if (!is_compared_operand(expr, i)) continue;
    if (gives_number(expr->operands[i])) return false;
    has_collation |= names_a_collation(expr->operands[i]);
  }
  return has_collation;
}

/* The writers leave a failure in the context. */

static void write_sql(SqlWriter *writer, const char *text) {
  buffer_append(writer->context, &writer->sql, text, strlen(text));
}

static void write_quoted_name(SqlWriter *writer, const char *name) {
  write_sql(writer, "\"");
  for (; *name; name++) {
    if (*name == '"') write_sql(writer, "\"");
    buffer_append(writer->context, &writer->sql, name, 1);
  }
  write_sql(writer, "\"");
}

static void write_sql_integer(SqlWriter *writer, int64_t integer) {
  char digits[NUMBER_TEXT_MAX];
  snprintf(digits, sizeof digits, "%" PRId64, integer);
  write_sql(writer, digits);
}

static void write_sql_literal(SqlWriter *writer, const Expr *literal) {
  if (literal->cell.type == CELL_NULL)
    write_sql(writer, "NULL");
  else if (literal->cell.type == CELL_INTEGER)
    write_sql_integer(writer, literal->cell.integer);
  else
    buffer_append(writer->context, &writer->sql, literal->text, (size_t)literal->text_size);
}

static void write_sql_input(SqlWriter *writer, const Expr *expr) {
  if (writer->input_count == CALCULATION_INPUTS_MAX) {
    fail(writer->context, "a call in %s= has more than %d arguments that are not literals",
         writer->option, CALCULATION_INPUTS_MAX);
    return;
  }
  write_sql(writer, "c");
  write_sql_integer(writer, (int64_t)writer->input_count);
  writer->inputs[writer->input_count++] = expr;
}

static void write_sql_node(SqlWriter *writer, const Expr *expr);

static void write_sql_operand(SqlWriter *writer, const Expr *expr) {
  const Expr *bare = expr;
  while (bare->kind == EXPR_COLLATE) bare = bare->operands[0];
  if (bare->kind == EXPR_LITERAL)
    write_sql_literal(writer, bare);
  else if (bare->kind == EXPR_CALL || bare->kind == EXPR_CAST)
    write_sql_node(writer, bare);
  else
    write_sql_input(writer, bare);
  if (!names_a_collation(expr)) return;
  write_sql(writer, " COLLATE ");
  write_quoted_name(writer, registered_collation_name(collation_of_expr(expr)));
}

static const Expr *converted_operand(SqlWriter *writer, const Expr *parent, size_t index) {
  const Expr *operand = parent->operands[index];
  ExprKind kind = argument_kind(parent, index);
  if (kind == EXPR_CALL) return operand;
  Expr *conversion = arena_zeroed(writer->context, writer->arena, sizeof *conversion);
  if (!conversion) return operand;
  *conversion = (Expr){kind,          parent->operands + index,       1, operand->depth + 1,
                       operand->text, .text_size = operand->text_size};
  return conversion;
}

static void write_sql_list(SqlWriter *writer, const Expr *expr, size_t first) {
  write_sql(writer, "(");
  for (size_t i = first; i < expr->operand_count; i++) {
    if (i > first) write_sql(writer, ",");
    write_sql_operand(writer, converted_operand(writer, expr, i));
  }
  write_sql(writer, ")");
}

static void write_sql_call(SqlWriter *writer, const Expr *call) {
  const Host *host = writer->context->host;
  bool deterministic = false;
  if (!failed(writer->context)) host->calculator->admit(host->self, call->name, &deterministic);
  writer->is_deterministic &= deterministic;
  if (!writer->reducer_meant) writer->reducer_meant = reducer_known_as(call->name);
  /* A deterministic function exists, so its name is no misspelling. */
  if (!writer->reducer_meant && !deterministic)
    writer->reducer_meant = nearest_reducer_name(call->name);
  write_quoted_name(writer, call->name);
  write_sql_list(writer, call, 0);
}

static void write_sql_case(SqlWriter *writer, const Expr *expr) {
  for (size_t i = 0; i < expr->operand_count; i++) {
    if (i == 0)
      write_sql(writer, "CASE ");
    else if (i + 1 == expr->operand_count)
      write_sql(writer, " ELSE ");
    else
      write_sql(writer, i % 2 ? " WHEN " : " THEN ");
    write_sql_operand(writer, expr->operands[i]);
  }
  write_sql(writer, " END");
}

static void write_sql_comparison(SqlWriter *writer, const Expr *expr) {
  static const char *const operators[] = {
      [EXPR_IS] = " IS ",      [EXPR_EQUAL] = " = ",        [EXPR_LESS] = " < ",
      [EXPR_AT_MOST] = " <= ", [EXPR_GREATER] = " > ",      [EXPR_AT_LEAST] = " >= ",
      [EXPR_IN] = " IN ",      [EXPR_BETWEEN] = " BETWEEN "};
  write_sql_operand(writer, expr->operands[0]);
  write_sql(writer, operators[expr->kind]);
  if (expr->kind == EXPR_IN) {
    write_sql_list(writer, expr, 1);
    return;
  }
  write_sql_operand(writer, expr->operands[1]);
  if (expr->kind != EXPR_BETWEEN) return;
  write_sql(writer, " AND ");
  write_sql_operand(writer, expr->operands[2]);
}

static void write_sql_node(SqlWriter *writer, const Expr *expr) {
  if (expr->kind == EXPR_CALL) {
    write_sql_call(writer, expr);
  } else if (expr->kind == EXPR_CAST) {
    write_sql(writer, "CAST(");
    write_sql_operand(writer, expr->operands[0]);
    write_sql(writer, " AS ");
    write_quoted_name(writer, expr->name);
    write_sql(writer, ")");
  } else if (expr->kind == EXPR_CASE_OF) {
    write_sql_case(writer, expr);
  } else {
    write_sql_comparison(writer, expr);
  }
}

bool prepare_for_host(Context *context, Arena *arena, const char *option, Expr *node) {
  const Host *host = context->host;
  SqlWriter writer = {
      .context = context, .arena = arena, .option = option, .is_deterministic = true};
  write_sql_node(&writer, node);
  buffer_append(context, &writer.sql, "", 1);
  char where[MESSAGE_MAX];
  if (writer.reducer_meant)
    snprintf(where, sizeof where, "%s=; did you mean the reducer %s?", option,
             writer.reducer_meant);
  else
    snprintf(where, sizeof where, "%s=", option);
  if (!failed(context))
    host->calculator->prepare(host->self, where, (const char *)writer.sql.bytes, &node->statement);
  buffer_free(context, &writer.sql);

  size_t size = writer.input_count * sizeof *writer.inputs;
  node->operands = arena_zeroed(context, arena, size + 1);
  if (failed(context)) return false;
  memcpy(node->operands, writer.inputs, size);
  node->kind = EXPR_HOST;
  node->operand_count = writer.input_count;
  node->is_deterministic = writer.is_deterministic;
  return true;
}
