/* Outside a reducer, a name in having= or order_groups= is that of a result or of a key. Each is
 * replaced by what it means before the expression is bound, so that with
 *
 *   key=substr(zip, 1, 2), value=sum(price) AS total, having=(total > 9 AND substr(zip, 1, 2) > 1)
 *
 * the condition is bound as `sum(price) > 9 AND the first key > 1`. */
#include "job/plan_groups.h"

#include "base/names.h"
#include "job/plan_folding.h"
#include "value/affinity.h"

#include <stdlib.h>

static void *group_array(const GroupPlanner *planner, size_t item_count, size_t item_size) {
  const ColumnScope *scope = planner->reducers.scope;
  return arena_zeroed(scope->context, &scope->options->arena, (item_count + 1) * item_size);
}

bool options_reduce(const ColumnScope *scope) {
  const Options *options = scope->options;
  if (options->having || options->group_orders.given || options->group_limit) return true;
  for (size_t i = 0; i < options->values.count; i++)
    if (find_in_expr(term_expr(scope, "value", &options->values.terms[i]), EXPR_REDUCER))
      return true;
  return false;
}

/* The result of that name, or else NULL. A value comes before a key. */
static const Expr *result_named(const GroupPlanner *planner, const char *name, size_t known_count) {
  size_t key_count = planner->reducers.key_count;
  for (size_t i = 0; name && i < known_count; i++) {
    size_t result = (i + key_count) % known_count;
    if (same_name(planner->results[result].name, name)) return planner->meanings[result];
  }
  return NULL;
}

static bool refuse_group_name(const GroupPlanner *planner, const char *option, const char *name) {
  NameList known = {0};
  Suggestion suggestion = {.typed = name};
  for (size_t i = 0; i < planner->result_count && planner->results[i].name; i++) {
    name_list_add(&known, planner->results[i].name);
    suggestion_offer(&suggestion, planner->results[i].name);
  }
  if (strcmp(option, "value") == 0)
    return fail(planner->reducers.scope->context,
                "value= has '%s' beside a reducer, but it is not a key; use a reducer such as "
                "first(%s)",
                name, name);
  if (suggestion.nearest)
    return fail(planner->reducers.scope->context,
                "%s= has '%s', which is not a key or a result; did you mean '%s'?", option, name,
                suggestion.nearest);
  return fail(
      planner->reducers.scope->context,
      "%s= has '%s', which is not a key or a result; use a reducer such as max(%s), or one of %s",
      option, name, name, known.text);
}

/* The key that is this column or expression of a row, or else NULL. */
static const Expr *key_matching(const GroupPlanner *planner, const Expr *expr) {
  const ReducerScope *reducers = &planner->reducers;
  uint32_t column;
  if (!find_planned_column(reducers->scope, expr, &column)) return NULL;
  for (size_t i = 0; i < reducers->key_count; i++)
    if (reducers->keys[i].column == column) return planner->meanings[i];
  return NULL;
}

/* It gives way to a column of that name. */
static bool is_hidden_n(const GroupPlanner *planner, const char *option, const Expr *expr) {
  uint32_t column;
  return expr->kind == EXPR_NAME && same_name(expr->name, "n") && strcmp(option, "value") != 0 &&
         !find_planned_column(planner->reducers.scope, expr, &column);
}

/* Names may be those of the first `known_count` results. */
static const Expr *resolve_names(const GroupPlanner *planner, const char *option, const Expr *expr,
                                 size_t known_count) {
  if (!expr || expr->kind == EXPR_REDUCER || expr->kind == EXPR_LITERAL) return expr;
  const Expr *known = NULL;
  if (expr->kind == EXPR_NAME) known = result_named(planner, expr->name, known_count);
  if (!known) known = key_matching(planner, expr);
  if (known) return known;
  if (is_hidden_n(planner, option, expr))
    return group_column(&planner->reducers, planner->reducers.key_count + GROUP_N, expr->name);
  if (expr->kind == EXPR_NAME) {
    refuse_group_name(planner, option, expr->name);
    return NULL;
  }
  Expr *copy = group_array(planner, 0, sizeof *copy);
  const Expr **operands = group_array(planner, expr->operand_count, sizeof *operands);
  if (!copy || !operands) return NULL;
  *copy = *expr;
  copy->operands = operands;
  for (size_t i = 0; i < expr->operand_count; i++) {
    operands[i] = resolve_names(planner, option, expr->operands[i], known_count);
    if (!operands[i]) return NULL;
  }
  return copy;
}

/* The reducers and columns that it mentions, with `_` between: sum(up + down) is sum_up_down. */
static bool append_result_name(const ColumnScope *scope, const Expr *expr, Buffer *name) {
  if (expr->kind == EXPR_REDUCER || expr->kind == EXPR_NAME) {
    if (name->size && !buffer_append(scope->context, name, "_", 1)) return false;
    if (!buffer_append(scope->context, name, expr->name, strlen(expr->name))) return false;
  }
  for (size_t i = 0; i < expr->operand_count; i++)
    if (!append_result_name(scope, expr->operands[i], name)) return false;
  return true;
}

static const char *default_result_name(const ColumnScope *scope, const Expr *expr) {
  Buffer text = {0};
  const char *name = NULL;
  if (append_result_name(scope, expr, &text))
    name = arena_string(scope->context, &scope->options->arena, text.bytes, text.size);
  buffer_free(scope->context, &text);
  return name;
}

/* BLOB is the type that converts nothing. */
static const char *declared_result_type(const Expr *expr) {
  return expr->kind == EXPR_REDUCER ? reducer_called(expr)->type : "BLOB";
}

static bool plan_list_result(GroupPlanner *planner, size_t result, uint32_t column) {
  planner->results[result] = scope_column(planner->reducers.scope, column);
  planner->kinds[result] = COLUMN_LIST;
  planner->meanings[result] = plan_list(&planner->reducers, column, planner->results[result].name);
  return planner->meanings[result] != NULL;
}

static bool plan_value_term(GroupPlanner *planner, size_t result, const TermSpec *term) {
  ColumnScope *scope = planner->reducers.scope;
  const Expr *expr = term_expr(scope, "value", term);
  if (!expr) return false;
  bool is_call = expr->kind == EXPR_REDUCER;
  bool calls_list = is_call && reducer_called(expr) == &plain_list;
  if (calls_list || !find_in_expr(expr, EXPR_REDUCER)) {
    uint32_t column;
    if (!plan_column(scope, "value", calls_list ? expr->operands[0] : expr, RESULT_CELLS, &column))
      return false;
    if (!plan_list_result(planner, result, column)) return false;
  } else {
    planner->kinds[result] =
        is_call && reducer_called(expr)->order == LISTS_IN_ORDER ? COLUMN_LIST : COLUMN_NUMBER;
    planner->results[result].declared_type = declared_result_type(expr);
    planner->meanings[result] = resolve_names(planner, "value", expr, planner->reducers.key_count);
  }
  const char *alias = term_alias(scope, term);
  if (alias || find_in_expr(expr, EXPR_REDUCER))
    planner->results[result].name = alias ? alias : default_result_name(scope, expr);
  return !failed(scope->context);
}

static bool plan_result_meanings(GroupPlanner *planner) {
  ReducerScope *reducers = &planner->reducers;
  const Options *options = reducers->scope->options;
  for (size_t i = 0; i < reducers->key_count; i++) {
    const char *alias = NULL;
    if (options->keys.given) alias = term_alias(reducers->scope, &options->keys.terms[i]);
    planner->results[i] = scope_column(reducers->scope, reducers->keys[i].column);
    if (alias) planner->results[i].name = alias;
    planner->kinds[i] = COLUMN_KEY;
    planner->meanings[i] = group_column(reducers, i, planner->results[i].name);
    if (!planner->meanings[i]) return false;
  }
  for (size_t i = reducers->key_count; i < planner->result_count; i++) {
    size_t value = i - reducers->key_count;
    bool planned = options->values.given
                       ? plan_value_term(planner, i, &options->values.terms[value])
                       : plan_list_result(planner, i, planner->default_values[value]);
    if (!planned) return false;
  }
  return true;
}

/* As in ORDER BY, a bare number is a result's position. */
static const Expr *group_order_meaning(const GroupPlanner *planner, const TermSpec *term) {
  const ColumnScope *scope = planner->reducers.scope;
  size_t result_count = planner->result_count;
  const Expr *named = result_named(planner, term->column, result_count);
  if (named) return named;
  if (*term->column && !term->column[strspn(term->column, "0123456789")]) {
    unsigned long long position = strtoull(term->column, NULL, 10);
    if (position - 1 < result_count) return planner->meanings[position - 1];
    fail(scope->context, "order_groups= has the position %s, but there are only %zu results",
         term->column, result_count);
    return NULL;
  }
  const Expr *expr = term_expr(scope, "order_groups", term);
  return resolve_names(planner, "order_groups", expr, result_count);
}

static bool plan_outputs(GroupPlanner *planner) {
  ReducerScope *reducers = &planner->reducers;
  const TermList *orders = &reducers->scope->options->group_orders;
  size_t key_count = reducers->key_count, done = 0;
  const Expr **outputs =
      group_array(planner, planner->result_count + GROUP_CALLS + orders->count, sizeof *outputs);
  if (!outputs) return false;
  for (; done < planner->result_count + GROUP_CALLS; done++) {
    const Expr *meaning =
        done < planner->result_count
            ? planner->meanings[done]
            : group_column(reducers, key_count + done - planner->result_count, "");
    uint32_t value = done < key_count ? CALL_IS_READ : (uint32_t)(done - key_count);
    outputs[done] = bind_group_expr(reducers, "value", meaning, RESULT_CELLS, value);
    if (!outputs[done]) return false;
  }
  for (size_t i = 0; i < orders->count; i++, done++) {
    Term *term = &planner->group_orders[i];
    const Expr *meaning = group_order_meaning(planner, &orders->terms[i]);
    ResultForm form = term->collation == COLLATE_AUTO ? RESULT_VALUES : RESULT_CELLS;
    term->column = (uint32_t)done;
    outputs[done] = bind_group_expr(reducers, "order_groups", meaning, form, CALL_IS_READ);
    if (!outputs[done]) return false;
  }
  planner->reduction->outputs = outputs;
  planner->reduction->output_count = done;
  return true;
}

static bool bind_group_options(GroupPlanner *planner) {
  ReducerScope *reducers = &planner->reducers;
  const Options *options = reducers->scope->options;
  size_t result_count =
      reducers->key_count +
      (options->values.given ? options->values.count : planner->default_value_count);
  planner->result_count = result_count;
  planner->results = group_array(planner, result_count, sizeof *planner->results);
  planner->kinds = group_array(planner, result_count, sizeof *planner->kinds);
  planner->meanings = group_array(planner, result_count, sizeof *planner->meanings);
  planner->reduction = group_array(planner, 0, sizeof *planner->reduction);
  if (options->listing.rows)
    return fail(reducers->scope->context,
                "rows gives each row by itself, so it cannot go with reducers, having=, "
                "order_groups= or limit_groups=; drop one of them");
  if (failed(reducers->scope->context) || !reducer_scope_begin(reducers)) return false;
  if (!plan_result_meanings(planner) || !plan_outputs(planner)) return false;
  if (!options->having) return true;
  const Expr *having = resolve_names(planner, "having", options->having, result_count);
  planner->reduction->having = bind_group_condition(reducers, "having", having);
  return planner->reduction->having != NULL;
}

uint32_t *plan_group_results(GroupPlanner *planner, Shape *shape, size_t *listed_count) {
  ReducerScope *reducers = &planner->reducers;
  const Buffer *distinct = &reducers->distinct_lists;
  if (!bind_group_options(planner)) return NULL;
  size_t plain_size = reducers->lists.size;
  uint32_t *columns = group_array(planner, plain_size + distinct->size, 1);
  if (!columns) return NULL;
  shape->values = columns;
  shape->value_count = ITEM_COUNT(reducers->lists, uint32_t);
  *listed_count = shape->value_count + ITEM_COUNT(*distinct, uint32_t);
  if (plain_size) memcpy(columns, reducers->lists.bytes, plain_size);
  if (distinct->size) memcpy(columns + shape->value_count, distinct->bytes, distinct->size);
  return columns;
}

bool order_matters(const GroupPlanner *planner) {
  const ReducerScope *reducers = &planner->reducers;
  bool matters = reducers->scope->options->listing.gap;
  for (size_t i = 0; i < ITEM_COUNT(reducers->calls, ReducerCall); i++)
    matters |= ITEMS(reducers->calls, ReducerCall)[i].reducer->order != IN_ANY_ORDER;
  return matters;
}

/* Whether the combiner's tables can give whole groups, and their keys break ties as in the key
 * sort. */
static bool may_skip_key_sort(const Reduction *reduction, const Shape *shape) {
  const Partitioning *partitioning = &shape->partitioning;
  if (!reduction->combines || has_collections(reduction) || !shape->key_count) return false;
  if (partitioning->parts > 1 || partitioning->partitioner == PARTITION_COLUMN) return false;
  for (size_t i = 0; i < shape->key_count; i++)
    if (shape->keys[i].collation != COLLATE_BINARY) return false;
  return true;
}

/* Each is a stable sort of rows, so groups that tie stay in the order that they had. A limit counts
 * the groups of all parts together, so they go back to their parts in a sort of their own. */
static bool plan_group_sorts(const GroupPlanner *planner, const Shape *shape) {
  const Options *options = planner->reducers.scope->options;
  Reduction *reduction = planner->reduction;
  size_t carried_count = planner->result_count + GROUP_CALLS;
  GroupSort *sorts = group_array(planner, GROUP_SORTS_MAX, sizeof *sorts);
  uint32_t *carried = group_array(planner, carried_count, sizeof *carried);
  Term *orders =
      group_array(planner, 1 + options->group_orders.count + shape->key_count, sizeof *orders);
  if (!sorts || !carried || !orders) return false;
  if (!options->group_orders.count && !options->group_limit) return true;
  for (uint32_t i = 0; i < carried_count; i++) carried[i] = i;
  orders[0] = (Term){.column = (uint32_t)planner->result_count + GROUP_PART};
  memcpy(orders + 1, planner->group_orders, options->group_orders.count * sizeof *orders);

  bool has_parts = shape->partitioning.parts > 1;
  bool by_part = has_parts && !options->group_limit;
  Shape sorted = {.values = carried, .value_count = carried_count, .partitioning.parts = 1};
  Listing rows = {.separator = ",", .limit = UINT64_MAX, .keep_nulls = true, .rows = true};
  sorts[0] = sorts[1] = (GroupSort){sorted, rows};
  sorts[0].shape.width = reduction->output_count;
  sorts[0].shape.orders = orders + !by_part;
  sorts[0].shape.order_count = options->group_orders.count + by_part;
  reduction->may_skip_key_sort = may_skip_key_sort(reduction, shape);
  for (uint32_t i = 0; reduction->may_skip_key_sort && i < shape->key_count; i++) {
    Term *term = &orders[1 + sorts[0].shape.order_count++];
    *term = shape->keys[i];
    term->column = i;
  }
  if (options->group_limit) sorts[0].listing.limit = options->group_limit;
  sorts[1].shape.width = carried_count;
  sorts[1].shape.orders = orders;
  sorts[1].shape.order_count = 1;
  reduction->sorts = sorts;
  reduction->sort_count = has_parts && !by_part ? 2 : 1;
  return true;
}

/* An option that would do nothing where it was surely meant to do something, or NULL. */
static const char *misplaced_option(const ReducerScope *reducers, const Shape *shape) {
  const Options *options = reducers->scope->options;
  if (options->descending && !shape->order_count)
    return "desc orders the rows within a group; to reverse the groups, put it after a column of "
           "order_groups=";
  if (options->listing.limit != UINT64_MAX && !reducers->lists.size &&
      !reducers->distinct_lists.size)
    return "limit= shortens lists, and value= has none; to keep the top groups, give order_groups= "
           "and limit_groups=";
  if (options->listing.ties && reducers->distinct_lists.size)
    return "ties cannot go with list(DISTINCT); list the column itself, with the option distinct";
  return NULL;
}

static const bool *find_integer_keys(const GroupPlanner *planner, size_t key_count) {
  bool *are_integers = group_array(planner, key_count, sizeof *are_integers);
  if (!are_integers || !planner->reducers.scope->source->is_stored) return are_integers;
  for (size_t i = 0; i < key_count; i++)
    are_integers[i] = affinity_of(planner->results[i].declared_type) == AFFINITY_INTEGER;
  return are_integers;
}

bool plan_reduction(GroupPlanner *planner, Shape *shape, Listing *listing) {
  const ReducerScope *reducers = &planner->reducers;
  Reduction *reduction = planner->reduction;
  AccumulatorSpec *lists = group_array(planner, shape->value_count, sizeof *lists);
  for (size_t i = 0; lists && i < shape->value_count; i++) lists[i].kind = &list_texts;
  reduction->integer_keys = find_integer_keys(planner, shape->key_count);
  reduction->lists = lists;
  reduction->kinds = planner->kinds;
  reduction->value_count = planner->result_count - shape->key_count;
  reduction->accumulator_count = ITEM_COUNT(reducers->accumulators, AccumulatorSpec);
  reduction->call_count = ITEM_COUNT(reducers->calls, ReducerCall);
  reduction->limit = listing->limit;
  if (failed(reducers->scope->context)) return false;

  const char *problem = misplaced_option(reducers, shape);
  if (problem) return fail(reducers->scope->context, "%s", problem);

  if (!plan_folding(reducers, reduction, shape)) return false;
  listing->reduction = reduction;
  if (!shape->value_count) {
    listing->limit = UINT64_MAX;
    listing->distinct = DISTINCT_NO;
    listing->ties = false;
  }
  return plan_group_sorts(planner, shape);
}
