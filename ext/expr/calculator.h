/* What the host computes for an expression: function calls, CAST, and comparisons under COLLATE. */
#pragma once

#include "expr/operand.h"

enum { CALCULATION_INPUTS_MAX = 128 };

/* One statement on some rows of a batch. */
typedef struct {
  void *statement;
  const Operand *inputs; /* with their cells */
  Rows rows;
  Cell *results;
  Arena *texts; /* for the bytes of the results */
} Calculation;

/* `host` is the Host's `self`. Only the caller's thread calls these, and false means that the
 * context has failed. */
typedef struct Calculator {
  /* `sql` is an expression in which input N is the column cN. An error says that it is in
   * `where`, such as "key=". The statement lasts as long as the host. */
  bool (*prepare)(void *host, const char *where, const char *sql, void **statement);
  /* Fails if the function may not be called. Sets whether it is known to give the same result for
   * the same arguments. */
  bool (*admit)(void *host, const char *function, bool *deterministic);
  bool (*calculate)(void *host, const Calculation *calculation);
} Calculator;
