/* A job's results as a table's rows, which SQLite may scan many times while the job runs once.
 *
 * The first scan reads from the job as it sorts. A second keeps every row in a spool, and one that
 * looks for values in some columns gets an index on them, so that a join is not quadratic. */
#ifndef SECSORT_SQLITE_TABLES_RESULTS_H
#define SECSORT_SQLITE_TABLES_RESULTS_H

#include "base/spool.h"
#include "sqlite/tables/matcher.h"
#include "sqlite/tables/query.h"

enum { RESULT_INDEXES_MAX = 3 };

/* The bits of sought columns: the first visible ones, and then these two. */
enum { SOUGHT_COLUMNS_MAX = 61, SOUGHT_N = SOUGHT_COLUMNS_MAX, SOUGHT_ROWID };

/* Which cells make the visible columns. */
typedef struct {
  bool packed;           /* all the keys in one column and all the values in another */
  uint64_t text_columns; /* bits, for those of TEXT affinity */
} ResultLayout;

/* What the statement lets a job leave out. */
typedef struct {
  uint64_t used_values;
  uint64_t row_limit;       /* only this many rows will be read; UINT64_MAX for all */
  sqlite3_value *first_key; /* only rows where column 0 equals this will pass; or NULL */
} Shortcuts;

typedef struct {
  uint64_t columns; /* bits */
  bool usable;
  Spool entries;
  unsigned shift;   /* that leaves a hash its bucket */
  Buffer directory; /* uint64_t: the first entry of each bucket, and the end of the last */
} ResultIndex;

typedef struct {
  Query *query;
  ResultLayout layout;
  uint64_t used_values, row_limit;
  bool filtered; /* the job has only the groups that may be `sought` */
  SoughtKey sought;
  KeyFilter filter;
  Matcher matcher;

  const Result *row; /* NULL at the end */
  uint64_t place;    /* of the row among the job's results, from 1 */
  Buffer json;

  bool scanned, kept;
  Spool kept_rows;
  uint64_t kept_count;
  Buffer block; /* the row that was read from there */
  Cell *cells;
  Result kept_row;
  ResultIndex indexes[RESULT_INDEXES_MAX];
  const ResultIndex *index; /* that this scan follows, or NULL */
  int64_t hash;             /* that it follows */
  uint64_t offset;          /* of the next entry of the index, or else of the next kept row */
} Results;

/* Takes a planned query, even if it fails for want of memory. */
Results *results_new(Query *query, ResultLayout layout);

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

#endif
