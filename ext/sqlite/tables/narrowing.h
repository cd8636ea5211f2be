/* Turns what a statement asks of a table into a lookup in its source, where that changes no
 * result. */
#pragma once

#include "sqlite/host/table_lookup.h"
#include "sqlite/tables/matcher.h"
#include "sqlite/tables/planner.h"

/* A constraint that has become a condition on a column of the source. */
typedef struct {
  size_t constraint; /* which of the scan's */
  const char *column, *collation;
  Affinity affinity;
  bool result_is_numeric; /* the table's own column has a numeric affinity */
  Choice can_find_text;   /* an index serves `find_text` */
  sqlite3_stmt *find_text;
} Condition;

/* For the scans of one plan. Set the first members, and zero the rest. */
typedef struct {
  Query *query;
  const Declaration *declared;
  Matcher *matcher;

  Choice is_possible;
  Condition conditions[SCAN_CONSTRAINTS_MOST];
  size_t condition_count;
  bool is_constant; /* every scan asks for the same rows */
  Choice writers_may_change;
  Lookup lookup;
  sqlite3_value *copies[SCAN_CONSTRAINTS_MOST + 1]; /* for a walk that may go on after xFilter */
} Narrowing;

/* Readies the lookup for this scan. False if the whole source must be read, and on failure.
 * `lists_are_binary` says that the collation of an IN can be trusted. */
bool narrowing_begin(Narrowing *narrowing, const ScanPlan *scan, bool lists_are_binary);

/* Readies it for more keys, after a job that stopped early. False if there are none. */
bool narrowing_go_on(Narrowing *narrowing);

/* Forgets the last scan's values. */
void narrowing_end(Narrowing *narrowing);
