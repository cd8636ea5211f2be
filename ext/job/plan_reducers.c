/* A call is planned when an expression is bound to it, since only then is it known whether its
 * value is needed or just its cell. Calls share accumulators wherever they can. */
#include "job/plan_reducers.h"

#include "expr/bind.h"

/* What a binder's leaves belong to. */
typedef struct {
  ReducerScope *reducers;
  uint32_t value;
} CallSite;

static size_t first_call_column(const ReducerScope *reducers) {
  return reducers->key_count + GROUP_CALLS;
}

static bool plan_accumulator(ReducerScope *reducers, AccumulatorSpec spec, bool needs_values,
                             uint32_t *index) {
  Context *context = reducers->scope->context;
  const AccumulatorSpec *specs = ITEMS(reducers->accumulators, AccumulatorSpec);
  for (*index = 0; *index < ITEM_COUNT(reducers->accumulators, AccumulatorSpec); ++*index) {
    if (specs[*index].kind != spec.kind || specs[*index].column != spec.column) continue;
    ITEMS(reducers->needs_values, bool)[*index] |= needs_values;
    return true;
  }
  return buffer_append(context, &reducers->accumulators, &spec, sizeof spec) &&
         buffer_append(context, &reducers->needs_values, &needs_values, sizeof needs_values);
}

bool reducer_scope_begin(ReducerScope *reducers) {
  uint32_t index;
  return plan_accumulator(reducers, (AccumulatorSpec){.kind = &counts_of_rows}, false, &index);
}

void reducer_scope_free(ReducerScope *reducers) {
  FREE_BUFFERS(reducers->scope->context, &reducers->accumulators, &reducers->needs_values,
               &reducers->calls, &reducers->lists, &reducers->distinct_lists);
}

const Expr *group_column(const ReducerScope *reducers, size_t column, const char *name) {
  const ColumnScope *scope = reducers->scope;
  Expr *leaf = name ? arena_zeroed(scope->context, &scope->options->arena, sizeof *leaf) : NULL;
  if (leaf)
    *leaf = (Expr){.kind = EXPR_NAME,
                   .depth = 1,
                   .text = name,
                   .text_size = (int)strlen(name),
                   .name = name,
                   .column = (uint32_t)column};
  return leaf;
}

static bool same_call(const ReducerCall *a, const ReducerCall *b) {
  return a->reducer == b->reducer && a->accumulators[0] == b->accumulators[0] &&
         a->fraction == b->fraction && a->value == b->value && a->cells_from == b->cells_from;
}

static bool add_call(ReducerScope *reducers, ReducerCall call, uint32_t *column) {
  size_t index = 0, call_count = ITEM_COUNT(reducers->calls, ReducerCall);
  while (index < call_count && !same_call(ITEMS(reducers->calls, ReducerCall) + index, &call))
    index++;
  *column = (uint32_t)(first_call_column(reducers) + index);
  return index < call_count ||
         buffer_append(reducers->scope->context, &reducers->calls, &call, sizeof call);
}

static bool add_list(ReducerScope *reducers, uint32_t source, uint32_t value, uint32_t *column) {
  ReducerCall call = {.reducer = &plain_list,
                      .accumulators = {(uint32_t)ITEM_COUNT(reducers->lists, uint32_t)},
                      .value = value,
                      .cells_from = CELLS_ARE_OWN};
  return buffer_append(reducers->scope->context, &reducers->lists, &source, sizeof source) &&
         add_call(reducers, call, column);
}

const Expr *plan_list(ReducerScope *reducers, uint32_t column, const char *name) {
  uint32_t list_column;
  if (!add_list(reducers, column, CALL_IS_UNUSED, &list_column)) return NULL;
  return group_column(reducers, list_column, name);
}

/* Gives a key or a list the values that its column has in the group's first or least row. Those
 * were read with the rest of the column, so a date such as 3/4/2024 means what it does there. */
static bool add_values_to(ReducerScope *reducers, ReducerKind kind, uint32_t source,
                          uint32_t *column) {
  const Reducer *reducer = reducer_called(&(Expr){.reducer = kind, .operand_count = 1});
  ReducerCall call = {.reducer = reducer, .value = CALL_IS_READ, .cells_from = *column};
  AccumulatorSpec spec = {.kind = reducer->accumulators[0], .column = source};
  return plan_accumulator(reducers, spec, true, call.accumulators) &&
         add_call(reducers, call, column);
}

static bool find_group_column(const CallSite *site, const Expr *leaf, uint32_t *column) {
  ReducerScope *reducers = site->reducers;
  bool by_value = leaf->needs & NEED_VALUES;
  *column = leaf->column;
  if (*column < reducers->key_count && by_value)
    return add_values_to(reducers, REDUCER_MIN, reducers->keys[*column].column, column);
  if (*column < first_call_column(reducers)) return true;
  ReducerCall *list = ITEMS(reducers->calls, ReducerCall) + (*column - first_call_column(reducers));
  list->value = list->value == CALL_IS_UNUSED ? site->value : CALL_IS_READ;
  uint32_t source = ITEMS(reducers->lists, uint32_t)[list->accumulators[0]];
  return !by_value || add_values_to(reducers, REDUCER_FIRST, source, column);
}

static bool refuse_varying_fraction(const Binder *binder, const Expr *leaf, uint32_t *column) {
  (void)column;
  return fail(binder->context, "%s= has a quantile that depends on %.*s; give a number from 0 to 1",
              binder->option, leaf->text_size, leaf->text);
}

static bool plan_fraction(const Binder *binder, const Expr *call, double *fraction) {
  *fraction = call->reducer == REDUCER_MEDIAN ? 0.5 : 0;
  if (call->reducer != REDUCER_QUANTILE) return true;
  Binder constants = *binder;
  constants.find_column = refuse_varying_fraction;
  const Expr *given = bind_expr(&constants, call->operands[1], RESULT_VALUES);
  if (!given) return false;
  bool is_number = given->kind == EXPR_LITERAL && value_is_number(&given->value);
  *fraction = is_number ? value_as_real(&given->value) : -1;
  return (*fraction >= 0 && *fraction <= 1) ||
         fail(binder->context, "%s= has %.*s, but a quantile is from 0 to 1, such as 0.95",
              binder->option, call->text_size, call->text);
}

/* Beside decimal commas, only the rest of its column can say whether 1.234 is plainly spelled. */
static bool argument_needs_values(const Binder *binder, const Expr *call, const Reducer *reducer) {
  if (call->reducer != REDUCER_FIRST && call->reducer != REDUCER_LAST)
    return reducer->argument & NEED_VALUES;
  const Notation *notation = &binder->notation;
  return call->needs & NEED_VALUES || notation->decimal == ',' || notation->delimiter == ';';
}

static bool plan_argument(const Binder *binder, const Expr *call, const Reducer *reducer,
                          uint32_t *source) {
  const CallSite *site = binder->self;
  *source = 0;
  if (!call->operand_count) return true;
  const Expr *argument = call->operands[0], *inner = find_in_expr(argument, EXPR_REDUCER);
  if (inner)
    return fail(binder->context, "%s= has the reducer %.*s inside another", binder->option,
                inner->text_size, inner->text);
  const Expr *meaning = without_aliases(site->reducers->scope, binder->option, argument);
  if (!meaning) return false;
  if (meaning->kind == EXPR_COLLATE)
    return fail(binder->context,
                "%s= has %.*s, but reducers take no collation; compute what is to be compared, "
                "such as lower(x)",
                binder->option, call->text_size, call->text);
  return plan_column(site->reducers->scope, binder->option, argument, reducer->argument, source);
}

static bool plan_call(const Binder *binder, const Expr *leaf, uint32_t *column) {
  const CallSite *site = binder->self;
  ReducerScope *reducers = site->reducers;
  const Reducer *reducer = reducer_called(leaf);
  ReducerCall call = {.reducer = reducer, .value = site->value, .cells_from = CELLS_ARE_OWN};
  AccumulatorSpec spec = {
      .call = arena_string(binder->context, binder->arena, leaf->text, (size_t)leaf->text_size)};
  if (!spec.call || !plan_argument(binder, leaf, reducer, &spec.column)) return false;
  if (!plan_fraction(binder, leaf, &call.fraction)) return false;
  if (reducer == &plain_list) {
    if (!add_list(reducers, spec.column, site->value, column)) return false;
  } else {
    bool needs_values = argument_needs_values(binder, leaf, reducer);
    for (size_t i = 0; i < COUNT_OF(reducer->accumulators) && reducer->accumulators[i]; i++) {
      spec.kind = reducer->accumulators[i];
      if (!plan_accumulator(reducers, spec, needs_values, &call.accumulators[i])) return false;
    }
    if (!add_call(reducers, call, column)) return false;
    if (reducer->order != LISTS_IN_ORDER) return true;
    if (!buffer_append(binder->context, &reducers->distinct_lists, &spec.column, sizeof(uint32_t)))
      return false;
  }
  return !(leaf->needs & NEED_VALUES) ||
         add_values_to(reducers, REDUCER_FIRST, spec.column, column);
}

static bool find_group_leaf(const Binder *binder, const Expr *leaf, uint32_t *column) {
  if (leaf->kind == EXPR_REDUCER) return plan_call(binder, leaf, column);
  return find_group_column(binder->self, leaf, column);
}

static Binder group_binder(CallSite *site, const char *option) {
  const ColumnScope *scope = site->reducers->scope;
  return (Binder){.context = scope->context,
                  .arena = &scope->options->arena,
                  .option = option,
                  .notation = scope->source->notation,
                  .self = site,
                  .find_column = find_group_leaf};
}

const Expr *bind_group_expr(ReducerScope *reducers, const char *option, const Expr *expr,
                            ResultForm form, uint32_t value) {
  if (!expr) return NULL;
  bool is_leaf = expr->kind == EXPR_REDUCER || expr->kind == EXPR_NAME;
  CallSite site = {reducers, is_leaf ? value : CALL_IS_READ};
  Binder binder = group_binder(&site, option);
  return bind_expr(&binder, expr, form);
}

const Expr *bind_group_condition(ReducerScope *reducers, const char *option, const Expr *expr) {
  CallSite site = {reducers, CALL_IS_READ};
  Binder binder = group_binder(&site, option);
  return expr ? bind_condition(&binder, expr) : NULL;
}
