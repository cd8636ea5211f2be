/* The SQL with which a source's indexes are asked for some of its rows. */
#pragma once

#include "sqlite/host/table_scan.h"

/* A statement's own parameters, for table_parameter. The scan has the first. */
enum { PARAMETER_KEY = 2, PARAMETER_BOUND, PARAMETER_VALUES };

/* The rows that a statement is about, as far as the conditions allow. */
typedef enum { ANY_KEY, ONE_KEY, NULL_KEY, FROM_KEY, AFTER_KEY, KEY_SPAN_COUNT } KeySpan;

typedef enum {
  GATHER_ROWS,      /* in any order, with their rowids */
  GATHER_TOP_ROWS,  /* the same, up to the bound */
  ORDERED_ROWS,     /* in the table's own order, by SQLite's sorter if need be */
  ORDERED_TOP_ROWS, /* the same, up to the bound */
  FILTERED_ROWS,    /* in the table's own order, without an index */
  PRESORTED_ROWS,   /* in the job's order, as an index has them */
  PRESORTED_TOP,    /* the same, as a plain SELECT */
  ROW_COUNT,
  TOP_BOUND, /* the first order term of the last row that can be listed */
  FIRST_KEY,
  KEYS_AHEAD, /* how many different keys the next few rows have */
  QUESTION_COUNT
} Question;

/* What the lookups of one statement have in common. Columns and conditions are SQL, and each
 * condition starts with " AND". */
typedef struct {
  TableScan *scan;
  bool has_keys;
  const char *key, *key_collation; /* of the first key column; NULL if SQL cannot go by it */
  bool keys_descend, null_key_is_last;
  const char *key_test;                         /* "=" or "IS" if keys are given; else NULL */
  const char *near_key_bounds, *far_key_bounds; /* the key's ranges, by which end comes first */
  const char *conditions;                       /* on other columns */

  uint64_t top; /* only this many rows of a key count, with their ties; 0 if all do */
  const char *order, *order_collation; /* the first order term; either may be NULL */
  bool order_descends, nulls_are_first;
  bool numbers_only;  /* SQL's order is the job's only for stored numbers */
  const char *listed; /* the condition for a row to count towards the top */

  bool may_be_presorted;  /* the job only lists, in an order that SQL can name */
  bool ties_are_reversed; /* in the presorted rows */
  bool may_stop_early;    /* the statement has a LIMIT, and takes the keys in their order */
  uint64_t shown_columns; /* bits, for the wanted columns that show in a result */
} LookupPlan;

/* If KEYS_AHEAD gives more than this, keys have too few rows for a walk to pay. */
enum { KEYS_AHEAD_MOST = 8 };

/* It lasts as long as the session. For the questions that give rows it is only what follows FROM.
 */
const char *lookup_sql(const LookupPlan *plan, KeySpan span, Question question);
