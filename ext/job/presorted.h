/* A job's results from rows that an index gives in the job's own order, with nothing to sort.
 *
 * SQL's order is the job's only for some values. On any other, the rows are refused, and the caller
 * runs the job itself. */
#pragma once

#include "job/result_store.h"
#include "reduce/list.h"

/* Set the first members, and zero the rest. The job has one part, at most one order term, and no
 * option that chooses among a group's rows but `limit`. */
typedef struct {
  Context *context;
  const Shape *shape;
  const Listing *listing;
  uint64_t used_values;
  ResultStore *store; /* takes the results */

  /* Of the rows to come. */
  bool ties_are_reversed; /* an index is read backwards, and ties are equal under BINARY */
  bool keys_change;       /* they are of many groups, which have one BINARY key and no limit */
  bool refused;

  ListStyle style;
  Cell *cells;   /* one result, and then one row */
  Buffer *lists; /* of the open group */
  Buffer key;    /* its packed cells */
  bool is_open;
  uint64_t item_count;
  Buffer ties; /* the rows that tie with the last, each packed and followed by its offset */
  Cell tied;   /* their order term */
  uint64_t row_total, group_total, item_total; /* not yet counted */
} Presorted;

/* Call it before each set of results. */
bool presorted_begin(Presorted *presorted);

/* False if the group wants no more rows, if they are refused, and on failure. */
bool presorted_add(Presorted *presorted, const Cell *row);

static inline bool presorted_is_full(const Presorted *presorted) {
  return presorted->item_count == presorted->listing->limit;
}

bool presorted_end_group(Presorted *presorted);

/* Counts what was read and listed. */
void presorted_end(Presorted *presorted);

/* The bytes in its buffers. */
size_t presorted_held(const Presorted *presorted);

/* It may then begin again. */
void presorted_free(Presorted *presorted);
