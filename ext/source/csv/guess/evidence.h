/* Whether a row is a header, judged by how its cells compare with the columns under them. */
#pragma once

#include "source/file_options.h"

enum { WEIGHED_COLUMNS_MAX = 256, WEIGHED_ROWS_MAX = 1000 };

/* The row in question, then the rows under it. Cells have no blanks around them. */
typedef struct {
  const Cell *cells;
  size_t width, row_count;
} SampleTable;

typedef enum { VERDICT_DATA, VERDICT_DOUBT, VERDICT_HEADER } RowVerdict;

typedef struct {
  RowVerdict verdict;
  bool has_sign_of_data;                       /* one that is more than slight */
  bool has_word_over_values;                   /* so no row of data is the same */
  bool speaks_for_header[WEIGHED_COLUMNS_MAX]; /* each cell, by itself */
} Evidence;

Evidence weigh_first_row(const SampleTable *table, const FileOptions *options);
