/* Where a file's rows begin and how they are split: its dialect, title and header. */
#pragma once

#include "base/memory.h"
#include "source/csv/guess/dialect.h"

typedef struct {
  Dialect dialect;
  size_t width;          /* columns; 0 if there is no row */
  size_t usual_width;    /* cells in most rows: more if they end with delimiters */
  bool may_trail;        /* a row may have empty cells past `width` */
  bool has_row_names;    /* the header has no cell for the first column, as R writes it */
  bool quotes_in_doubt;  /* `dialect.quote` holds only if the whole file bears it out */
  const uint8_t *header; /* in the sample; NULL if there is none */
  bool header_is_unlike_data;
  const uint8_t *data; /* in the sample */
  size_t names_held;   /* of the options' `header_names`, by the header */
  const char *doubt;   /* what to ask if the header may be data; else NULL */
  bool is_tentative;   /* little speaks for the first row being data */
  bool needs_more;     /* the sample has too few rows to tell */
  bool is_unsplit;     /* the delimiter splits no row of the sample */
} Layout;

/* Depends on nothing but its arguments. `width` is the number of cells to expect, or 0. */
bool guess_layout(Context *context, Sample sample, const FileOptions *given, size_t width,
                  Layout *layout);
