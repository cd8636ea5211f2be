/* The map step as a Source: the rows of another that pass a filter, with computed columns. */
#pragma once

#include "expr/tree.h"
#include "source/source.h"

/* The expressions are bound to the places of the inner source's columns. */
typedef struct {
  const Expr *filter;        /* may be NULL */
  const ColumnSpec *columns; /* the inner source's, and then one for each of `computed` */
  size_t column_count;
  const Expr *const *computed; /* one that is wanted by value must be bound for its values */
  size_t computed_count;
} Mapping;

/* Takes over `inner`, which it returns if there is nothing to map, and frees on failure. The
 * mapping outlives the source. */
Source *map_source(Context *context, Source *inner, const Mapping *mapping);
