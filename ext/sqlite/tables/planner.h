/* What secsort and secsort_file tell SQLite's planner, and how a scan reads that back. */
#pragma once

#include "sqlite/tables/created.h"
#include "sqlite/tables/results.h"

/* What xBestIndex settled, and the values that go with it. */
typedef struct {
  Shortcuts shortcuts;
  uint64_t sought_columns; /* bits */
  sqlite3_value **sought_values;
} ScanPlan;

/* xBestIndex. */
int plan_job_scan(sqlite3_vtab *base, sqlite3_index_info *index);

/* Takes xFilter's idxNum, idxStr and `argv`. */
ScanPlan read_scan_plan(int flags, const char *text, sqlite3_value **argv);
