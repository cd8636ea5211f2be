/* One chunk of whole rows to batches of cells. */
#ifndef SECSORT_SOURCE_CSV_PARSER_H
#define SECSORT_SOURCE_CSV_PARSER_H

#include "source/csv/columns.h"

typedef struct {
  /* Given */
  const Layout *layout;
  const uint32_t *sources; /* for each wanted column, its place in the row */
  ColumnWork columns;
  const Consumer *consumer;
  void *state;
  BatchBuilder builder; /* with room for batch_capacity() rows of the wanted columns */
  Cell *row;            /* room for the layout's width */
  /* Found */
  uint64_t lines; /* all of them, or those before the fault */
  uint64_t rows, bad_rows;
  Fault fault;
} Parser;

/* A line end comes before `text` and ends it, and SLACK follows. Escapes are undone in place.
 * Stops at a fault; false only if the context has failed. */
bool parse_rows(Context *context, Parser *parser, uint8_t *text, size_t size);

#endif
