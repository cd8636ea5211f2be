/* Finds the collations that options name, and fills in what they leave out. */
#include "job/plan.h"

#include "base/names.h"
#include "base/sizes.h"
#include "job/plan_groups.h"

typedef struct {
  Context *context;
  Options *options;
  const SourceColumns *source;
  ColumnScope scope;
  /* Columns are the scope's until narrow_to_wanted makes them the batch's. */
  Term *keys, *orders;
  uint32_t *values;
  size_t listed_count; /* the values, and after them the columns of any list(DISTINCT) */
  Shape *shape;
  bool reduces;
  GroupPlanner groups;
} Planner;

const Listing every_row = {.separator = ",", .limit = UINT64_MAX, .keep_nulls = true, .rows = true};

static void *plan_array(Planner *planner, size_t item_count, size_t item_size) {
  return arena_zeroed(planner->context, &planner->options->arena, (item_count + 1) * item_size);
}

static bool find_column(Planner *planner, const char *option, const TermSpec *spec,
                        uint32_t *column) {
  ColumnScope *scope = &planner->scope;
  return plan_column(scope, option, term_expr(scope, option, spec), RESULT_CELLS, column);
}

static Collation collation_named(const char *name, bool utf16) {
  static const char *const own[] = {[COLLATE_NUMERIC] = "secsort_numeric",
                                    [COLLATE_NATURAL] = "secsort_natural",
                                    [COLLATE_NATURAL_NOCASE] = "secsort_natural_nocase"};
  if (same_name(name, "auto")) return COLLATE_AUTO;
  if (same_name(name, "binary")) return utf16 ? COLLATE_HOST : COLLATE_BINARY;
  for (size_t i = COLLATE_NUMERIC; i < COUNT_OF(own); i++)
    if (same_name(name, own[i]) || same_name(name, own[i] + strlen("secsort_")))
      return (Collation)i;
  return COLLATE_HOST;
}

/* `usual` has the defaults for what the term does not say. */
static Term settle_term(const TermSpec *spec, const TermSpec *usual, const char *fallback,
                        bool utf16) {
  const char *chosen = spec->collation ? spec->collation : usual->collation;
  const char *name = chosen ? chosen : fallback;
  Term term = {.collation = collation_named(name, utf16), .named = chosen != NULL};
  if (term.collation == COLLATE_HOST) term.host_name = name;
  term.descending = (spec->descending ? spec->descending : usual->descending) == CHOICE_YES;
  term.nulls_last = term.descending || term.collation == COLLATE_AUTO;
  if (spec->nulls_last) term.nulls_last = spec->nulls_last == CHOICE_YES;
  return term;
}

static const TermSpec silent_term = {0};

static Term order_term(const Options *options, const TermSpec *spec, bool utf16) {
  TermSpec usual = {.collation = options->collation,
                    .descending = options->descending ? CHOICE_YES : CHOICE_NO};
  return settle_term(spec, &usual, "auto", utf16);
}

bool term_orders_as_sql(const TermSpec *term) {
  bool descending = term->descending == CHOICE_YES;
  return (!term->collation || same_name(term->collation, "binary")) &&
         (!term->nulls_last || (term->nulls_last == CHOICE_YES) == descending);
}

static bool plan_keys(Planner *planner) {
  const TermList *list = &planner->options->keys;
  size_t key_count = planner->shape->key_count = list->given ? list->count : 1;
  planner->shape->keys = planner->keys = plan_array(planner, key_count, sizeof(Term));
  for (size_t i = 0; planner->keys && i < key_count; i++) {
    const TermSpec *spec = list->given ? &list->terms[i] : &silent_term;
    Term *term = &planner->keys[i];
    *term = settle_term(spec, &silent_term, "binary", planner->source->utf16);
    if (list->given && !find_column(planner, "key", spec, &term->column)) return false;
  }
  return planner->keys != NULL;
}

static bool is_key_column(const Planner *planner, uint32_t column) {
  for (size_t i = 0; i < planner->shape->key_count; i++)
    if (planner->keys[i].column == column) return true;
  return false;
}

static bool plan_values(Planner *planner) {
  const TermList *list = &planner->options->values;
  Shape *shape = planner->shape;
  size_t most = list->given ? list->count : planner->source->column_count;
  shape->values = planner->values = plan_array(planner, most, sizeof(uint32_t));
  for (uint32_t i = 0; planner->values && i < most; i++) {
    uint32_t column = i;
    if (list->given && !find_column(planner, "value", &list->terms[i], &column)) return false;
    if (list->given ||
        !(is_key_column(planner, column) || planner->source->columns[column].is_padding))
      planner->values[shape->value_count++] = column;
  }
  planner->listed_count = shape->value_count;
  return planner->values != NULL;
}

/* A job with reducers sorts only its plain lists as values. */
static bool plan_reduced_values(Planner *planner) {
  const Options *options = planner->options;
  const TermList *orders = &options->group_orders;
  GroupPlanner *groups = &planner->groups;
  Shape *shape = planner->shape;
  if (!options->values.given && !plan_values(planner)) return false;
  *groups = (GroupPlanner){
      .reducers = {.scope = &planner->scope, .keys = shape->keys, .key_count = shape->key_count},
      .default_values = shape->values,
      .default_value_count = shape->value_count,
      .group_orders = plan_array(planner, orders->count, sizeof(Term))};
  if (!groups->group_orders) return false;
  for (size_t i = 0; i < orders->count; i++)
    groups->group_orders[i] =
        settle_term(&orders->terms[i], &silent_term, "auto", planner->source->utf16);
  planner->values = plan_group_results(groups, shape, &planner->listed_count);
  return planner->values != NULL;
}

static bool plan_orders(Planner *planner) {
  const TermList *list = &planner->options->orders;
  Shape *shape = planner->shape;
  shape->order_count = list->given ? list->count : planner->listed_count;
  shape->orders = planner->orders = plan_array(planner, shape->order_count, sizeof(Term));
  for (size_t i = 0; planner->orders && i < shape->order_count; i++) {
    const TermSpec *spec = list->given ? &list->terms[i] : &silent_term;
    Term *term = &planner->orders[i];
    *term = order_term(planner->options, spec, planner->source->utf16);
    if (!list->given) term->column = planner->values[i];
    if (list->given && !find_column(planner, "order", spec, &term->column)) return false;
  }
  if (planner->reduces && !order_matters(&planner->groups)) shape->order_count = 0;
  return planner->orders != NULL;
}

static bool plan_partitioning(Planner *planner) {
  const Options *options = planner->options;
  Partitioning *partitioning = &planner->shape->partitioning;
  partitioning->parts = options->parts ? options->parts : 1;
  partitioning->partitioner = options->partitioner;
  return !options->partition.given ||
         find_column(planner, "partition", options->partition.terms, &partitioning->column);
}

static bool plan_listing(Context *context, const Options *options, Plan *plan) {
  const Shape *shape = &plan->shape;
  plan->listing = options->listing;
  plan->listing.keep_nulls =
      options->keep_nulls == CHOICE_YES || options->listing.rows || shape->value_count != 1;
  if (options->keep_nulls == CHOICE_NO && shape->value_count > 1)
    return fail(context, "several lists keep their NULLs so that they line up; drop nulls=skip, or "
                         "name one column in value=");
  if (options->listing.gap && !shape->order_count)
    return fail(context, "gap= measures the first column of order=, and there is none; name one");
  return true;
}

/* What is known of each source column, and then its place in the batch. */
typedef struct {
  bool wanted, by_value, needs_values;
  uint32_t place;
} ColumnNeed;

static void need_terms(ColumnNeed *needs, const Term *terms, size_t term_count) {
  for (size_t i = 0; i < term_count; i++) {
    needs[terms[i].column].wanted = true;
    needs[terms[i].column].by_value |= terms[i].collation == COLLATE_AUTO;
  }
}

static void renumber_terms(const ColumnNeed *needs, Term *terms, size_t term_count) {
  for (size_t i = 0; i < term_count; i++) terms[i].column = needs[terms[i].column].place;
}

/* The first accumulator counts rows, and reads no column. */
static void need_arguments(ColumnNeed *needs, const ReducerScope *reducers) {
  for (size_t i = 1; i < ITEM_COUNT(reducers->accumulators, AccumulatorSpec); i++) {
    ColumnNeed *need = &needs[ITEMS(reducers->accumulators, AccumulatorSpec)[i].column];
    need->wanted = true;
    need->needs_values |= ITEMS(reducers->needs_values, bool)[i];
  }
}

static void renumber_arguments(const ColumnNeed *needs, ReducerScope *reducers) {
  AccumulatorSpec *specs = ITEMS(reducers->accumulators, AccumulatorSpec);
  for (size_t i = 1; i < ITEM_COUNT(reducers->accumulators, AccumulatorSpec); i++)
    specs[i].column = needs[specs[i].column].place;
}

static bool narrow_to_wanted(Planner *planner, Plan *plan) {
  Shape *shape = planner->shape;
  size_t column_count = scope_column_count(&planner->scope);
  ColumnNeed *needs = plan_array(planner, column_count, sizeof *needs);
  WantedColumn *wanted = plan_array(planner, column_count, sizeof *wanted);
  if (!needs || !wanted) return false;

  need_terms(needs, planner->keys, shape->key_count);
  need_terms(needs, planner->orders, shape->order_count);
  for (size_t i = 0; i < shape->value_count; i++) needs[planner->values[i]].wanted = true;
  need_arguments(needs, &planner->groups.reducers);
  /* Column 0 stands in where nothing else is wanted, so that rows can still be counted. */
  if (planner->options->partition.given ||
      shape->key_count + shape->order_count + shape->value_count == 0)
    needs[shape->partitioning.column].wanted = true;

  for (uint32_t i = 0; i < column_count; i++) {
    needs[i].place = (uint32_t)shape->width;
    if (needs[i].wanted)
      wanted[shape->width++] = (WantedColumn){
          .source = i, .by_value = needs[i].by_value, .needs_values = needs[i].needs_values};
  }
  renumber_terms(needs, planner->keys, shape->key_count);
  renumber_terms(needs, planner->orders, shape->order_count);
  for (size_t i = 0; i < shape->value_count; i++)
    planner->values[i] = needs[planner->values[i]].place;
  shape->partitioning.column = needs[shape->partitioning.column].place;
  renumber_arguments(needs, &planner->groups.reducers);
  plan->wanted = wanted;
  return true;
}

static ColumnSpec result_column(const Planner *planner, const Plan *plan, const TermList *list,
                                size_t term, uint32_t column) {
  ColumnSpec result = plan->mapping.columns[plan->wanted[column].source];
  const char *alias = list->given ? term_alias(&planner->scope, &list->terms[term]) : NULL;
  if (alias) result.name = alias;
  return result;
}

static bool plan_results(Planner *planner, Plan *plan) {
  const Options *options = planner->options;
  Shape *shape = planner->shape;
  if (planner->reduces) {
    plan->results = planner->groups.results;
    return plan_reduction(&planner->groups, shape, &plan->listing);
  }
  ColumnSpec *result = plan_array(planner, shape->key_count + shape->value_count, sizeof *result);
  if (!(plan->results = result)) return false;
  for (size_t i = 0; i < shape->key_count; i++)
    *result++ = result_column(planner, plan, &options->keys, i, shape->keys[i].column);
  for (size_t i = 0; i < shape->value_count; i++)
    *result++ = result_column(planner, plan, &options->values, i, shape->values[i]);
  return true;
}

static bool plan_steps(Planner *planner, Plan *plan) {
  if (!plan_keys(planner)) return false;
  if (!(planner->reduces ? plan_reduced_values : plan_values)(planner)) return false;
  return plan_orders(planner) && plan_partitioning(planner) &&
         plan_listing(planner->context, planner->options, plan) &&
         narrow_to_wanted(planner, plan) &&
         plan_mapping(&planner->scope, plan->wanted, plan->shape.width, &plan->mapping) &&
         plan_results(planner, plan);
}

bool plan_job(Context *context, Options *options, const SourceColumns *source, Plan *plan) {
  *plan = (Plan){0};
  Planner planner = {.context = context,
                     .options = options,
                     .source = source,
                     .scope = {.context = context, .options = options, .source = source},
                     .shape = &plan->shape};
  planner.reduces = options_reduce(&planner.scope);
  bool planned = !failed(context) && plan_steps(&planner, plan);
  if (planner.groups.reducers.scope) reducer_scope_free(&planner.groups.reducers);
  return planned;
}

bool plan_group(Context *context, Options *options, size_t sort_key_count, bool utf16, Plan *plan) {
  static const uint32_t value_column = 0;
  const TermList *list = &options->orders;
  bool unordered = list->given && !list->count;
  size_t order_count = unordered ? 0 : greater(sort_key_count, 1);
  if (unordered && sort_key_count)
    return fail(context, "order=() keeps input order; drop it, or the sort keys");
  if (list->count > order_count)
    return fail(context, "order= has %zu terms for %zu sort key%s; pass one for each term",
                list->count, sort_key_count, sort_key_count == 1 ? "" : "s");
  Term *orders = arena_zeroed(context, &options->arena, (order_count + 1) * sizeof *orders);
  if (!orders) return false;
  for (uint32_t i = 0; i < order_count; i++) {
    orders[i] = order_term(options, i < list->count ? &list->terms[i] : &silent_term, utf16);
    orders[i].column = sort_key_count ? i + 1 : value_column;
  }
  *plan = (Plan){.shape = {.width = 1 + sort_key_count,
                           .orders = orders,
                           .order_count = order_count,
                           .values = &value_column,
                           .value_count = 1,
                           .partitioning = {.parts = 1}}};
  return plan_listing(context, options, plan);
}

bool plan_keys_are_independent(const Plan *plan) {
  const Shape *shape = &plan->shape;
  const Reduction *reduction = plan->listing.reduction;
  if (shape->partitioning.partitioner == PARTITION_RANGE) return false;
  if (reduction && reduction->sort_count) return false;
  /* Under a host's collation, a key's part is that of its first spelling in any row. */
  for (size_t i = 0; shape->partitioning.parts > 1 && i < shape->key_count; i++)
    if (shape->keys[i].collation == COLLATE_HOST) return false;
  return true;
}

uint64_t plan_rows_that_count(const Plan *plan) {
  const Listing *listing = &plan->listing;
  if (plan->mapping.filter || listing->reduction) return 0;
  if (listing->gap || listing->distinct || plan->shape.partitioning.parts > 1) return 0;
  return listing->limit == UINT64_MAX ? 0 : listing->limit;
}

size_t plan_memory_per_thread(const Plan *plan) {
  const Reduction *reduction = plan->listing.reduction;
  size_t for_columns = plan->shape.width * MEMORY_PER_THREAD_AND_COLUMN;
  if (!reduction) return for_columns;
  return greater(for_columns, SIZE_OR_TINY(MEMORY_PER_REDUCING_THREAD, 0));
}

bool plan_result_is_list(const Plan *plan, size_t cell) {
  const Reduction *reduction = plan->listing.reduction;
  if (reduction) return reduction->kinds[cell] == COLUMN_LIST;
  return cell >= plan->shape.key_count && !plan->listing.rows;
}

bool plan_only_lists(const Plan *plan) {
  if (plan->mapping.filter || plan->mapping.computed_count) return false;
  if (plan->listing.reduction || plan->listing.ties) return false;
  return !plan->listing.gap && !plan->listing.distinct && plan->shape.partitioning.parts == 1;
}
