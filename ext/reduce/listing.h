/* What a job makes of each sorted group. */
#pragma once

#include "value/position.h"

typedef enum { FORMAT_LIST, FORMAT_PLAIN, FORMAT_JSON } Format;
typedef enum { DISTINCT_NO, DISTINCT_ALL, DISTINCT_ADJACENT } Distinct;

typedef struct {
  Format format;
  const char *separator;
  uint64_t limit; /* UINT64_MAX for none */
  Distinct distinct;
  bool keep_nulls; /* always so with `rows`, and unless there is just one value column */
  bool gap;        /* a group ends where the first order term moves by more than `widest_gap` */
  Position widest_gap;
  Notation notation; /* for `gap`, if that term is not in `auto` order */
  bool rows;
} Listing;
