/* A job's results as a table's rows, which SQLite may scan many times in one statement.
 *
 * If the source's indexes can serve a scan, it gets a small job of its own over just its keys. That
 * goes on for as long as it is cheaper than one whole job. Otherwise the whole job runs once: the
 * first scan reads from it as it sorts, and a second keeps every row for those that follow. */
#pragma once

#include "sqlite/tables/kept.h"
#include "sqlite/tables/narrowing.h"

/* Which of the whole job's results are at hand. */
typedef enum {
  SCOPE_NONE,
  SCOPE_ONE_SCAN, /* those that the present scan may want */
  SCOPE_ONE_PLAN, /* those that any scan under the same plan may want */
  SCOPE_ALL
} Scope;

/* A row as any job with its key has it: the hash of that key, and which of the key's rows it is. */
typedef struct {
  uint64_t key, count;
} RowMark;

/* It must not move. */
typedef struct Results {
  Query *query;
  Arguments arguments;
  Declaration declared;
  uint64_t serial, used_values; /* of the plan that it was made for */
  uint64_t own_limit;           /* the job's, which a LIMIT may lower */
  Matcher matcher;
  Narrowing narrowing;
  Presorted presorted;
  int refusals;          /* how many more times it has refused than not */
  uint64_t lists_serial; /* the plan that this is known for: */
  bool lists_are_binary;
  sqlite3_stmt *sentinel; /* see idle.h */

  Scope scope;
  bool wants_all;        /* lookups have stopped paying, for the rest of the statement */
  sqlite3_int64 changes; /* that the connection had made when the job ran */
  SoughtKey sought;
  KeyFilter filter;
  bool is_scanned, is_kept;
  KeptResults kept;

  const Result *row; /* NULL at the end */
  uint64_t number;   /* the row's, among those at hand, from 1 */
  RowMark walked;    /* the last row given by a walk that may go on */
  Buffer json;
} Results;

/* Plans the job for xFilter's arguments. On failure it sets the table's error. */
int results_new(CreatedTable *table, const ScanPlan *scan, int given, sqlite3_value **argv,
                Results **made);

/* These leave a failure in the query's session. The first goes to the scan's first row. */
bool results_start(Results *results, const ScanPlan *scan);
bool results_next(Results *results);

/* The row's number among all the job's results. */
bool results_rowid(Results *results, uint64_t *rowid);

/* Frees the job and its results, and keeps the plan. */
void results_clear(Results *results);

/* Accepts NULL. */
void results_free(Results *results);
