/* Drops rows that cannot be among the first N of their key, before they are stored.
 *
 * From time to time a job with a limit sorts the rows that it holds, and keeps the first N of each
 * key. The last of those is the key's cutoff: no later row that sorts after it can be listed. With
 * N = 2, the orders 5, 9, 7 leave the cutoff 7, so a later 8 is dropped and a 3 passes. That is a
 * cheap bound, not the answer: what passes is still sorted and cut to N.
 *
 * A table of cutoffs never changes, so all threads read the one table with no lock. */
#pragma once

#include "base/latch.h"
#include "record/records.h"
#include "record/tuple.h"

typedef struct Cutoffs Cutoffs;

/* The most keys that a table may have. The rows of any others all pass. */
size_t cutoffs_most(const Context *context);

/* Takes over `rows`, which holds tuples of the scheme, or records if that is NULL. A key that has
 * several has its best first. Returns NULL if there are none, or on failure. */
Cutoffs *cutoffs_new(Context *context, const TupleScheme *scheme, Buffer *rows, size_t row_count,
                     bool keeps_ties);

/* The newest table. Zero-initialised is none. */
typedef struct {
  Latch latch;
  Cutoffs *_Atomic table;
} SharedCutoffs;

/* Accepts NULL. The old table lasts until no thread has it. */
void cutoffs_replace(Context *context, SharedCutoffs *shared, Cutoffs *table);

/* NULL if there is no table, or if it has proved to drop too little. cutoffs_return accepts that.
 */
Cutoffs *cutoffs_borrow(SharedCutoffs *shared);
void cutoffs_return(Context *context, Cutoffs *table);

/* These two take rows that came after the table's. Rows of another form than its own all pass. */
void cut_off_tuples(Cutoffs *table, const TupleScheme *scheme, Buffer *tuples);
/* Returns those that pass, which may be in `passed`; NULL on failure. */
Records *cut_off_records(Context *context, Cutoffs *table, Records *records, Records *passed);
