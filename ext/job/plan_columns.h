/* The columns that options name or compute. A computed column is numbered after the source's own,
 * and is then like any other. */
#pragma once

#include "expr/map.h"
#include "job/options.h"

typedef struct {
  const ColumnSpec *columns;
  size_t column_count;
  bool utf16;     /* BINARY is then not the order of UTF-8 bytes */
  bool is_stored; /* they are known to be a real table's, so their cells have their affinities */
  Notation notation;
} SourceColumns;

/* Set the first members, and zero the rest. What it makes lives in the options' arena. */
typedef struct {
  Context *context;
  Options *options;
  const SourceColumns *source;

  struct ComputedColumn *newest;
  size_t computed_count;
} ColumnScope;

static inline size_t scope_column_count(const ColumnScope *scope) {
  return scope->source->column_count + scope->computed_count;
}

/* What a term means: the column that its text names, or else its expression. NULL on failure. */
const Expr *term_expr(const ColumnScope *scope, const char *option, const TermSpec *term);

/* What AS calls the term, or NULL. */
const char *term_alias(const ColumnScope *scope, const TermSpec *term);

/* Writes out the names that AS gives, in an expression of one row. NULL on failure. */
const Expr *without_aliases(const ColumnScope *scope, const char *option, const Expr *expr);

/* The column for an expression of one row. Its names may also be those that AS gives. */
bool plan_column(ColumnScope *scope, const char *option, const Expr *expr, ResultForm form,
                 uint32_t *column);

/* False, with no failure, unless it is one of the source's or has been asked for. */
bool find_planned_column(const ColumnScope *scope, const Expr *expr, uint32_t *column);

/* Its name is NULL on failure. */
ColumnSpec scope_column(const ColumnScope *scope, uint32_t column);

/* Binds where= and the computed columns, once it is known which are wanted by value. */
bool plan_mapping(ColumnScope *scope, const WantedColumn *wanted, size_t wanted_count,
                  Mapping *mapping);

/* Sets the names in `options->file` that only a header can give. Call it before reader_open. */
bool plan_header_names(Context *context, Options *options);

/* For an empty file, which has no columns: c1, c2 and any that the options name. */
bool plan_stand_in_columns(Context *context, Options *options, SourceColumns *source);
