/* Where a file's rows begin and how they are split: its dialect, title and header. */
#pragma once

#include "base/memory.h"
#include "source/csv/guess/dialect.h"

typedef struct {
  Dialect dialect;
  size_t width;          /* cells in a row; 0 if there is no row */
  const uint8_t *header; /* in the sample; NULL if there is none */
  const uint8_t *data;   /* in the sample */
  bool has_names;        /* the header holds every one of the options' `header_names` */
  bool doubtful_title;   /* the first row may be a title, or data */
  bool may_have_header;  /* the first row is words, and a column under it has nothing to tell by */
  bool needs_more;       /* the sample has too few rows to tell */
} Layout;

/* Depends on nothing but its arguments. `width` is the number of cells to expect, or 0. */
bool guess_layout(Context *context, Sample sample, const FileOptions *given, size_t width,
                  Layout *layout);
