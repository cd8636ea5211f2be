/* Finding a file's delimiter, and whether it quotes, from its first lines. */
#pragma once

#include "source/csv/row.h"
#include "source/file_options.h"

enum { SURVEY_ROWS = 100, DIALECTS_MAX = 5 };

/* How a dialect splits the first rows that are not empty. */
typedef struct {
  Dialect dialect;
  size_t row_count;
  const uint8_t *starts[SURVEY_ROWS];
  size_t widths[SURVEY_ROWS];
  size_t width, fitting; /* the commonest count of cells, and the rows that have it */
  size_t widest;
  bool quotes_in_doubt; /* as in Layout */
  size_t quoted;        /* rows that have a quoted cell */
  size_t blemished;     /* rows whose quotes make no sense */
  bool cut_short;       /* the sample may end inside a quoted cell */
} Survey;

/* The commonest count of cells from row `first` on; `likely` on a tie. */
size_t usual_width_from(const Survey *survey, size_t first, size_t likely);

/* The dialects that `options` leave open, as `index` goes from 0. False past the last. */
bool survey_dialect(Sample sample, const FileOptions *options, size_t index, Survey *survey);

/* The one that best splits the sample, into `width` cells unless that is 0. */
void survey_best_dialect(Sample sample, const FileOptions *options, size_t width, Survey *best);
