/* What a job makes of each sorted group. */
#pragma once

#include "base/context.h"

typedef enum { FORMAT_LIST, FORMAT_PLAIN, FORMAT_JSON } Format;
typedef enum { DISTINCT_NO, DISTINCT_ALL, DISTINCT_ADJACENT } Distinct;

typedef struct {
  Format format;
  const char *separator;
  uint64_t limit; /* UINT64_MAX for none */
  Distinct distinct;
  bool keep_nulls; /* always so with `rows`, and unless there is just one value column */
  const char *gap; /* a number that is not negative, as written; NULL for none */
  bool rows;
} Listing;
