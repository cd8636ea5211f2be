/* What secsort and secsort_file tell SQLite's planner, and how a scan reads that back. */
#pragma once

#include "sqlite/tables/created.h"

/* Each is the letter that stands for it in a plan's text. */
typedef enum {
  COMPARE_NONE = 0,
  COMPARE_EQUAL = '=',
  COMPARE_IS = 'i',
  COMPARE_IN = 'n',
  COMPARE_GREATER = '>',
  COMPARE_AT_LEAST = ']',
  COMPARE_LESS = '<',
  COMPARE_AT_MOST = '['
} Comparison;

/* SQLite will drop the rows that fail it, so a scan may pass over any of them. */
typedef struct {
  unsigned column; /* its bit in a set of columns */
  Comparison comparison;
  const char *collation; /* NULL for BINARY */
  bool is_constant;      /* a literal, and so the same in every scan */
  sqlite3_value *value;  /* for IN, the list */
} Constraint;

enum { SCAN_CONSTRAINTS_MOST = 8 };

/* What xBestIndex settled, with the values of one xFilter. */
typedef struct {
  uint64_t serial; /* names one loop of one prepared statement */
  uint64_t used_values;
  Constraint constraints[SCAN_CONSTRAINTS_MOST]; /* by column; a range is only on the first */
  size_t constraint_count;
  bool has_limit;
  uint64_t most_rows, likely_rows; /* that will be read; UINT64_MAX for all */
} ScanPlan;

static inline bool is_range(const Constraint *constraint) {
  Comparison comparison = constraint->comparison;
  return comparison != COMPARE_EQUAL && comparison != COMPARE_IS && comparison != COMPARE_IN;
}

/* xBestIndex. */
int plan_job_scan(sqlite3_vtab *base, sqlite3_index_info *index);

/* Takes xFilter's arguments. */
void read_scan_plan(ScanPlan *plan, int given, const char *text, int argc, sqlite3_value **argv);
