/* Puts expressions in the place of names, for the names that AS gives. */
#pragma once

#include "expr/tree.h"

/* Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  Arena *arena;       /* for the nodes that change */
  const char *option; /* for messages */
  const void *self;
  /* NULL if the name stays, or on failure. The names in a meaning are replaced in turn. */
  const Expr *(*meaning)(const void *self, const char *option, const char *name);

  size_t nodes_added;
} Substitution;

/* Takes an unbound tree, and leaves it as it is. NULL on failure. */
const Expr *substitute_names(Substitution *substitution, const Expr *expr);
