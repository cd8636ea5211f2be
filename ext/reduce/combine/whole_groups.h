/* Reads whole groups straight out of the combiner's tables, for a job whose groups are to be sorted
 * by their results. If every row is still in a table, a sort by key would only bring together the
 * few states of each key, and looking the key up does that for far less. */
#pragma once

#include "reduce/combine/state_table.h"
#include "reduce/groups.h"

/* Past this, a key would be looked up in so many tables that the sort is quicker. */
enum { OWN_TABLES_READ_MAX = 16 };

/* Tables that nothing changes any more. */
typedef struct {
  const Folding *folding;
  StateTable **tables;
  size_t table_count;
  bool are_shards;             /* so no key is in two of them */
  size_t next_table, next_key; /* to be claimed */
} WholeGroups;

/* Some keys of one table. Zero-initialised is empty. */
typedef struct {
  size_t table, first, end;
  Buffer saved;
} KeyRange;

/* For one thread at a time. False if none is left. */
bool claim_key_range(WholeGroups *whole, KeyRange *range);

/* Hands on the groups of those keys, but for any that an earlier table has too. Any thread. */
bool finish_key_range(const WholeGroups *whole, KeyRange *range, const GroupReducer *reducer,
                      TaskGroups *scratch, const Consumer *consumer, void *state);
