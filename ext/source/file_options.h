/* What the user says about the files to read. */
#pragma once

#include "source/source.h"

typedef enum { CHOICE_UNSET, CHOICE_YES, CHOICE_NO } Choice;

typedef enum { DATES_UNSET, DATES_MDY, DATES_DMY, DATES_YMD } DateOrder;

typedef enum {
  AFFINITY_NONE,
  AFFINITY_TEXT,
  AFFINITY_NUMERIC,
  AFFINITY_INTEGER,
  AFFINITY_REAL
} Affinity;

/* By SQLite's rules. Accepts NULL. */
Affinity affinity_of(const char *declared_type);

/* Zero stands for an option that was not given. */
typedef struct {
  const char *delimiter; /* empty for runs of blanks */
  Choice header, quote;
  uint64_t skip;
  const char *comment;
  const char *const *nulls;
  size_t null_count;
  char decimal; /* '.' or ',' */
  DateOrder dates;
  const char *encoding;
  const ColumnSpec *columns;
  size_t column_count;
  bool skip_bad_rows;
  /* Columns that other options name, other than by position or by a name in `columns`. */
  const char *const *header_names;
  size_t header_name_count;
} FileOptions;
