/* Text that is a column's name is that column. So `a-b` is a subtraction only if no column is
 * called a-b, and which it is cannot be known until the source is open. */
#include "job/plan_columns.h"

#include "base/names.h"
#include "expr/bind.h"
#include "expr/parse.h"
#include "expr/substitute.h"
#include "source/csv/guess/footer.h"

#include <stdlib.h>

typedef struct ComputedColumn {
  const Expr *expr;
  const char *option;
  unsigned form;
  struct ComputedColumn *older;
} ComputedColumn;

static void *scope_array(const ColumnScope *scope, size_t item_count, size_t item_size) {
  return arena_zeroed(scope->context, &scope->options->arena, (item_count + 1) * item_size);
}

/* N for a name such as cN or N, or 0. */
static size_t column_position(const char *name) {
  if (lower_ascii((uint8_t)*name) == 'c') name++;
  size_t digits = strspn(name, "0123456789");
  return digits && digits < 10 && *name != '0' && !name[digits] ? strtoul(name, NULL, 10) : 0;
}

static bool is_written_as(const ColumnSpec *column, const char *name) {
  size_t size = column->written_size;
  return size && strncmp(column->name, name, size) == 0 && !name[size];
}

/* `column_count` if there is none. The exact spelling wins. */
static size_t column_named(const ColumnSpec *columns, size_t column_count, const char *name) {
  size_t found = column_count;
  for (size_t i = 0; i < column_count; i++) {
    if (strcmp(columns[i].name, name) == 0 || is_written_as(&columns[i], name)) return i;
    if (found == column_count && same_name(columns[i].name, name)) found = i;
  }
  return found;
}

/* By its name, or else by its position. Accepts NULL. */
static bool look_up_column(const SourceColumns *source, const char *name, uint32_t *column) {
  if (!name) return false;
  size_t found = column_named(source->columns, source->column_count, name);
  if (found == source->column_count) found = column_position(name) - 1;
  *column = (uint32_t)found;
  return found < source->column_count;
}

static bool is_column(const SourceColumns *source, const char *name) {
  uint32_t column = 0;
  return look_up_column(source, name, &column);
}

static const char *nearest_column(const SourceColumns *source, const char *name) {
  Suggestion suggestion = {.typed = name};
  for (size_t i = 0; i < source->column_count; i++)
    suggestion_offer(&suggestion, source->columns[i].name);
  return column_position(name) ? NULL : suggestion.nearest;
}

/* The term of key= or value= that AS gives this name, or NULL. */
static const TermSpec *term_called(const Options *options, const char *name) {
  const TermList *lists[] = {&options->keys, &options->values};
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    for (size_t j = 0; j < lists[i]->count; j++) {
      const TermSpec *term = &lists[i]->terms[j];
      if (term->alias && same_name(term->alias, name)) return term;
    }
  }
  return NULL;
}

static bool expr_mentions(const Expr *expr, const char *name) {
  if (!expr) return false;
  if (expr->kind == EXPR_NAME) return same_name(expr->name, name);
  for (size_t i = 0; i < expr->operand_count; i++)
    if (expr_mentions(expr->operands[i], name)) return true;
  return false;
}

/* In `x + 1 AS x`, the first x is the source's. */
static bool term_reads_name(const TermSpec *term, const char *name) {
  return same_name(term->column, name) || expr_mentions(term->expr, name);
}

/* The term that this name can stand for in an expression of one row, or NULL. */
static const TermSpec *row_term_called(const Options *options, const char *name) {
  const TermSpec *term = term_called(options, name);
  if (!term || term_reads_name(term, name) || find_in_expr(term->expr, EXPR_REDUCER)) return NULL;
  return term;
}

/* As `price dsc` and `price:desc` have after `price`. */
static bool has_word_after(const char *typed, const char *name) {
  size_t size = strlen(name);
  return strlen(typed) > size && is_word(typed, size, name) && strchr(" :", typed[size]);
}

static bool refuse_column(const ColumnScope *scope, const char *option, const char *name) {
  const TermSpec *called = term_called(scope->options, name);
  if (called && find_in_expr(called->expr, EXPR_REDUCER) && !term_reads_name(called, name))
    return fail(scope->context,
                "%s= has '%s', which is a group's result; use it in having= or order_groups=",
                option, name);
  const char *nearest = nearest_column(scope->source, name);
  if (nearest && has_word_after(name, nearest) && strncmp(option, "order", strlen("order")) == 0)
    return fail(scope->context,
                "no such column '%s' in %s=; for a direction, write %s desc or %s asc", name,
                option, nearest, nearest);
  if (nearest)
    return fail(scope->context, "no such column '%s' in %s=; did you mean '%s'?%s", name, option,
                nearest, advice_on_quoting(nearest));
  const char *reducer = nearest_reducer_name(name);
  if (reducer && same_name(reducer, name) && strcmp(option, "value") == 0)
    return fail(scope->context, "no such column '%s' in value=; the reducer is written %s(...)",
                name, reducer);
  NameList known = {0};
  for (size_t i = 0; i < scope->source->column_count; i++)
    name_list_add(&known, scope->source->columns[i].name);
  return fail(
      scope->context, "no such column '%s' in %s=; the source has %s%s", name, option, known.text,
      strcmp(option, "where") == 0
          ? ". Text goes in single quotes; in a shell, put double quotes around the whole option"
          : "");
}

static const Expr *name_expr(const ColumnScope *scope, const char *name) {
  Expr *expr = scope_array(scope, 0, sizeof *expr);
  if (expr)
    *expr = (Expr){
        .kind = EXPR_NAME, .depth = 1, .text = name, .text_size = (int)strlen(name), .name = name};
  return expr;
}

/* unit-price is more likely a slip for "unit price" than a subtraction of two unknown columns. */
static bool is_misspelled_name(const SourceColumns *source, const TermSpec *term) {
  const Expr *first_name = find_in_expr(term->expr, EXPR_NAME);
  return first_name && !strchr(term->column, '(') && !is_column(source, first_name->name) &&
         nearest_column(source, term->column);
}

const Expr *term_expr(const ColumnScope *scope, const char *option, const TermSpec *term) {
  const SourceColumns *source = scope->source;
  if (is_column(source, term->text_with_alias)) return name_expr(scope, term->text_with_alias);
  if (is_column(source, term->column) || is_misspelled_name(source, term))
    return name_expr(scope, term->column);
  if (term->expr) return term->expr;
  if (!term->problem || nearest_column(source, term->column)) return name_expr(scope, term->column);
  fail(scope->context, "%s= %s", option, term->problem);
  return NULL;
}

const char *term_alias(const ColumnScope *scope, const TermSpec *term) {
  return is_column(scope->source, term->text_with_alias) ? NULL : term->alias;
}

static bool plan_computed_column(ColumnScope *scope, const char *option, const Expr *expr,
                                 ResultForm form, uint32_t *column) {
  *column = (uint32_t)scope_column_count(scope);
  for (ComputedColumn *computed = scope->newest; computed; computed = computed->older) {
    --*column;
    if ((computed->form ^ form) & NEED_STRAY_TEXT || !same_expr(computed->expr, expr)) continue;
    computed->form |= form;
    return true;
  }
  ComputedColumn *computed = scope_array(scope, 0, sizeof *computed);
  if (!computed) return false;
  *computed = (ComputedColumn){expr, option, form, scope->newest};
  *column = (uint32_t)scope_column_count(scope);
  scope->newest = computed;
  scope->computed_count++;
  return true;
}

/* A column of the source hides a name that AS gives, as in SQL's WHERE. */
static const Expr *meaning_of_alias(const void *self, const char *option, const char *name) {
  const ColumnScope *scope = self;
  if (is_column(scope->source, name)) return NULL;
  const TermSpec *called = row_term_called(scope->options, name);
  return called ? term_expr(scope, option, called) : NULL;
}

const Expr *without_aliases(const ColumnScope *scope, const char *option, const Expr *expr) {
  Substitution aliases = {.context = scope->context,
                          .arena = &scope->options->arena,
                          .option = option,
                          .self = scope,
                          .meaning = meaning_of_alias};
  return substitute_names(&aliases, expr);
}

static const Expr *without_collation(const Expr *expr) {
  while (expr->kind == EXPR_COLLATE) expr = expr->operands[0];
  return expr;
}

bool plan_column(ColumnScope *scope, const char *option, const Expr *expr, ResultForm form,
                 uint32_t *column) {
  if (!expr) return false;
  expr = without_collation(expr);
  if (expr->kind == EXPR_NAME) expr = without_aliases(scope, option, expr);
  if (!expr) return false;
  expr = without_collation(expr);
  if (expr->kind != EXPR_NAME) return plan_computed_column(scope, option, expr, form, column);
  return look_up_column(scope->source, expr->name, column) ||
         refuse_column(scope, option, expr->name);
}

bool find_planned_column(const ColumnScope *scope, const Expr *expr, uint32_t *column) {
  if (expr->kind == EXPR_NAME) return look_up_column(scope->source, expr->name, column);
  bool found = false;
  uint32_t place = (uint32_t)scope_column_count(scope);
  for (const ComputedColumn *computed = scope->newest; computed; computed = computed->older) {
    place--;
    if (!same_expr(computed->expr, expr)) continue;
    *column = place;
    found = true;
  }
  return found;
}

/* BLOB is the type that converts nothing. */
static ColumnSpec computed_column_spec(const ColumnScope *scope, const Expr *expr) {
  Arena *arena = &scope->options->arena;
  return (ColumnSpec){.name =
                          arena_string(scope->context, arena, expr->text, (size_t)expr->text_size),
                      .declared_type = "BLOB"};
}

ColumnSpec scope_column(const ColumnScope *scope, uint32_t column) {
  if (column < scope->source->column_count) return scope->source->columns[column];
  const ComputedColumn *computed = scope->newest;
  for (size_t newer = scope_column_count(scope) - 1 - column; newer; newer--)
    computed = computed->older;
  return computed_column_spec(scope, computed->expr);
}

static bool find_source_column(const Binder *binder, const Expr *leaf, uint32_t *column) {
  const ColumnScope *scope = binder->self;
  if (leaf->kind == EXPR_NAME)
    return look_up_column(scope->source, leaf->name, column) ||
           refuse_column(scope, binder->option, leaf->name);
  return fail(scope->context,
              "%s= works on one row, and cannot hold the reducer %.*s; reducers go in value=, "
              "having= and order_groups=",
              binder->option, leaf->text_size, leaf->text);
}

static bool is_wanted_by_value(const WantedColumn *wanted, size_t wanted_count, size_t column) {
  for (size_t i = 0; i < wanted_count; i++)
    if (wanted[i].source == column) return wanted[i].by_value || wanted[i].needs_values;
  return false;
}

bool plan_mapping(ColumnScope *scope, const WantedColumn *wanted, size_t wanted_count,
                  Mapping *mapping) {
  const SourceColumns *source = scope->source;
  Binder binder = {.context = scope->context,
                   .arena = &scope->options->arena,
                   .option = "where",
                   .notation = source->notation,
                   .self = scope,
                   .find_column = find_source_column};
  *mapping = (Mapping){.columns = source->columns,
                       .column_count = scope_column_count(scope),
                       .computed_count = scope->computed_count};
  const Expr *where = scope->options->where;
  if (where) where = without_aliases(scope, "where", where);
  if (where) mapping->filter = bind_condition(&binder, where);
  if (failed(scope->context)) return false;
  if (!scope->computed_count) return true;

  ColumnSpec *columns = scope_array(scope, mapping->column_count, sizeof *columns);
  const Expr **bound = scope_array(scope, scope->computed_count, sizeof *bound);
  if (!columns || !bound) return false;
  mapping->columns = memcpy(columns, source->columns, source->column_count * sizeof *columns);
  mapping->computed = bound;
  size_t i = scope->computed_count;
  for (const ComputedColumn *computed = scope->newest; computed; computed = computed->older) {
    const Expr *expr = without_aliases(scope, computed->option, computed->expr);
    if (!expr) return false;
    binder.option = computed->option;
    unsigned form = computed->form;
    if (is_wanted_by_value(wanted, wanted_count, source->column_count + --i)) form |= NEED_VALUES;
    bound[i] = bind_expr(&binder, expr, (ResultForm)form);
    columns[source->column_count + i] = computed_column_spec(scope, computed->expr);
    if (failed(scope->context)) return false;
  }
  return true;
}

/* The names that the options use for the source's columns, each once. */
typedef struct {
  Context *context;
  const Options *options;
  Buffer names;
  Buffer phrases; /* for each name, the text of its term if that may itself be a name; or NULL */
} NameSearch;

static void note_name(NameSearch *search, const char *name, const char *phrase) {
  const char **phrases = ITEMS(search->phrases, const char *);
  size_t name_count = ITEM_COUNT(search->phrases, const char *);
  for (size_t i = 0; i < name_count; i++)
    if (same_name(ITEMS(search->names, const char *)[i], name) && (!phrases[i] || phrase)) return;
  if (name_count < OPTION_ITEMS_MAX * 4 &&
      buffer_append(search->context, &search->names, &name, sizeof name))
    buffer_append(search->context, &search->phrases, &phrase, sizeof phrase);
}

/* With `in_reducers`, only the names inside a reducer are the source's: the others name results. */
static void note_names_in(NameSearch *search, const Expr *expr, bool in_reducers,
                          const char *phrase) {
  if (!expr) return;
  if (expr->kind == EXPR_NAME && !in_reducers && !row_term_called(search->options, expr->name))
    note_name(search, expr->name, phrase);
  for (size_t i = 0; i < expr->operand_count; i++)
    note_names_in(search, expr->operands[i], in_reducers && expr->kind != EXPR_REDUCER, phrase);
}

static void note_names_of_terms(NameSearch *search, const TermList *list) {
  for (size_t i = 0; i < list->count; i++) {
    const TermSpec *term = &list->terms[i];
    if (term->expr)
      note_names_in(search, term->expr, find_in_expr(term->expr, EXPR_REDUCER), term->column);
    else if (!row_term_called(search->options, term->column))
      note_name(search, term->column, term->text_with_alias);
  }
}

static void note_names_of_options(NameSearch *search) {
  const Options *options = search->options;
  note_names_in(search, options->where, false, NULL);
  note_names_of_terms(search, &options->keys);
  note_names_of_terms(search, &options->values);
  note_names_of_terms(search, &options->orders);
  note_names_of_terms(search, &options->partition);
  note_names_in(search, options->having, true, NULL);
  for (size_t i = 0; i < options->group_orders.count; i++)
    note_names_in(search, options->group_orders.terms[i].expr, true, NULL);
}

static bool end_name_search(NameSearch *search) {
  buffer_free(search->context, &search->names);
  buffer_free(search->context, &search->phrases);
  return !failed(search->context);
}

/* A filter such as c1 <> 'Total' deals with the footer itself. */
static bool names_footer(const Expr *expr) {
  for (size_t i = 0; i < expr->operand_count; i++)
    if (names_footer(expr->operands[i])) return true;
  return expr->kind == EXPR_LITERAL && expr->cell.type == CELL_TEXT && is_footer_label(&expr->cell);
}

bool plan_header_names(Context *context, Options *options) {
  FileOptions *file = &options->file;
  if (!file->footer && options->where && names_footer(options->where)) file->footer = FOOTER_KEEP;
  NameSearch search = {.context = context, .options = options};
  note_names_of_options(&search);
  const char **names = arena_zeroed(context, &options->arena, search.names.size + 1);
  const char **phrases = arena_zeroed(context, &options->arena, search.names.size + 1);
  file->header_names = names;
  file->header_phrases = phrases;
  file->header_name_count = 0;
  for (size_t i = 0; names && phrases && i < ITEM_COUNT(search.phrases, const char *); i++) {
    const char *name = ITEMS(search.names, const char *)[i];
    const char *phrase = ITEMS(search.phrases, const char *)[i];
    SourceColumns given = {.columns = file->columns, .column_count = file->column_count};
    if (column_position(name) || is_column(&given, name) || is_column(&given, phrase)) continue;
    if (same_name(name, FILENAME_COLUMN)) {
      file->names_filename = true;
      continue;
    }
    names[file->header_name_count] = name;
    phrases[file->header_name_count++] = phrase;
  }
  return end_name_search(&search);
}

bool plan_stand_in_columns(Context *context, Options *options, SourceColumns *source) {
  NameSearch search = {.context = context, .options = options};
  note_name(&search, "c1", NULL);
  note_name(&search, "c2", NULL);
  note_names_of_options(&search);
  source->column_count = ITEM_COUNT(search.phrases, const char *);
  ColumnSpec *columns =
      arena_zeroed(context, &options->arena, (source->column_count + 1) * sizeof *columns);
  for (size_t i = 0; columns && i < source->column_count; i++)
    columns[i].name = ITEMS(search.names, const char *)[i];
  source->columns = columns;
  return end_name_search(&search);
}
