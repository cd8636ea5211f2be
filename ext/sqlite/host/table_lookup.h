/* Reads, through a source's indexes, only the rows of some keys, or only the top rows of each. */
#pragma once

#include "job/presorted.h"
#include "sqlite/host/lookup_sql.h"

enum { LOOKUP_VALUES_MOST = 8 };

typedef struct {
  LookupPlan plan;
  /* An index serves the conditions; gives the keys in order; gives a key's rows in order. */
  bool searches, walks, finds_top;
  /* One gives a key's rows in the job's own order; one gives all the wanted keys' so. */
  bool presorts_one_key, presorts_all_keys;
  bool presorting_fetches; /* that one does not cover the job */

  /* Set for each job. */
  bool key_is_list;
  bool list_rises; /* it holds integers in rising order, which the key column leaves as they are */
  bool counts_rows;
  bool reverses; /* the order given to the rows of a view or a query */
  int value_count;
  sqlite3_value *key;                        /* or the list of an IN */
  sqlite3_value *values[LOOKUP_VALUES_MOST]; /* for the conditions */
  sqlite3_value *first_key; /* of a walk that goes on from an earlier one; else NULL */
  uint64_t enough;          /* a walk may stop after this many keys or, with `counts_rows`, rows */
  Presorted *presorted;     /* takes the rows in place of a job; or NULL */

  /* What the job found. */
  sqlite3_value *next_key; /* if it had enough: a copy of the key that it came to */
  bool gave_up;            /* `presorted` refused, or a view had too many rows to put in order */

  uint64_t work, checked_work; /* since lookup_renew, in rows of a whole job */
  uint64_t rows_read;
  Buffer gathered, entries;
  sqlite3_stmt *statements[KEY_SPAN_COUNT][QUESTION_COUNT], *size_check;
} Lookup;

/* Drops from the plan what no index serves. Whether anything is left. */
bool lookup_open(Lookup *lookup, const LookupPlan *plan);

/* Whether this lookup's rows can go to a Presorted. */
bool lookup_can_presort(const Lookup *lookup);

/* The scan's `read_part`. With `presorted` it is called without a job. */
void lookup_read(void *self);

/* Whether this many more keys, after the lookups so far, still cost less than one whole job. */
bool lookups_pay(Lookup *lookup, uint64_t key_count);

/* Ends a statement's lookups, and frees what an idle plan should not hold. */
void lookup_renew(Lookup *lookup);
void lookup_close(Lookup *lookup);
