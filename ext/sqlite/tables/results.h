/* A job's results as a table's rows, which SQLite may scan many times while the job runs once.
 *
 * The first scan reads from the job as it sorts. A second keeps every row in a store, and one that
 * looks for values in some columns gets an index on them, so that a join is not quadratic. */
#pragma once

#include "job/result_store.h"
#include "sqlite/tables/declaration.h"
#include "sqlite/tables/matcher.h"

enum { RESULT_INDEXES_MAX = 3 };

/* What the statement lets a job leave out. */
typedef struct {
  uint64_t used_values;
  uint64_t row_limit;       /* only this many rows will be read; UINT64_MAX for all */
  sqlite3_value *first_key; /* only rows where column 0 equals this will pass; or NULL */
} Shortcuts;

typedef struct {
  Query *query;
  const Declaration *declared;
  uint64_t used_values, row_limit;
  bool filtered; /* the job has only the groups that may be `sought` */
  SoughtKey sought;
  KeyFilter filter;
  Matcher matcher;

  const Result *row; /* NULL at the end */
  uint64_t rowid;    /* the row's number among the job's results, from 1 */
  Buffer json;

  bool scanned, kept;
  ResultStore store;
  struct {
    uint64_t columns; /* bits */
    bool usable;
    HashIndex index;
  } indexes[RESULT_INDEXES_MAX];
} Results;

/* Takes a planned query, even if it fails for want of memory. */
Results *results_new(Query *query, const Declaration *declared);

/* These leave a failure in the query's session. */
bool results_load(Results *results, const Shortcuts *shortcuts);

/* Whether a job that was loaded under other shortcuts has every row that these ask for. */
bool results_suffice(Results *results, const Shortcuts *shortcuts);

/* Goes to the first row. The scan may pass over rows unless the `columns` (bits) equal `values`. */
bool results_start(Results *results, uint64_t columns, sqlite3_value **values);
bool results_next(Results *results);

/* A visible column of the row. It lasts until the next call. */
bool results_cell(Results *results, size_t column, Cell *cell, bool *is_json);

/* Accepts NULL. */
void results_free(Results *results);
