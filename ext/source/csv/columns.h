/* From the text of the wanted cells to their values: NULLs, declared types and spellings. */
#pragma once

#include "source/csv/convention.h"
#include "source/csv/guess/layout.h"

typedef struct {
  Affinity affinity;
  bool by_value;  /* it sorts by value, and is not a column of ordinary text */
  bool converts;  /* it is typed, and the file is known to spell numbers its own way */
  unsigned clues; /* that its convention was chosen by */
  Convention convention;
} ColumnRule;

/* What one thread needs to finish cells. */
typedef struct {
  const FileOptions *options;
  const ColumnRule *rules;
  Clues *clues; /* for each column */
  Buffer texts; /* that the batch's values borrow */
} ColumnWork;

/* Makes a rule for each wanted column from the rows in a sample. */
bool make_column_rules(Context *context, Sample sample, const Layout *layout,
                       const FileOptions *options, const WantedColumn *wanted, size_t wanted_count,
                       ColumnRule *rules);

bool finish_cells(Context *context, ColumnWork *work, BatchBuilder *builder, size_t row_count);
