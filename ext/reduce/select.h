/* Decides where lists start and which sorted records they hold: limit, distinct, gap, NULLs and
 * range parts. Any thread selects the groups that lie inside a task. Its first and last may span
 * many tasks, so one selector sees those, in order. */
#pragma once

#include "record/fields.h"
#include "reduce/distinct.h"
#include "reduce/gap.h"
#include "sort/task.h"

/* Zero-initialised is empty. */
typedef struct {
  SortTask task;
  size_t row_count;  /* before any were dropped */
  Buffer group_ends; /* uint32_t: rows, before any were dropped. A gap ends a group too. */
  Gaps gaps;
  Buffer pieces;
  Buffer all_rows; /* empty, or the entries or tuples as they were before they were selected */
} GroupedTask;

/* Whether tasks of tuples can be selected as they are, with no look at any one cell. */
static inline bool selects_tuples(const Shape *shape, const Listing *listing) {
  if (listing->distinct &&
      (listing->limit != UINT64_MAX || listing->reduction || !equal_values_always_tie(shape)))
    return false;
  return listing->limit && !listing->gap && !listing->ties &&
         shape->partitioning.partitioner != PARTITION_RANGE;
}

void grouped_task_free(Context *context, GroupedTask *grouped);

typedef struct {
  Context *context;
  const Codec *codec;
  const Listing *listing;
  bool has_unlisted;   /* false spares it looking for them */
  uint64_t range_rows; /* all rows of the job if parts are by range, or else 0 */
  DistinctFilter filter;
  GapMark last_mark;     /* of the task before */
  uint64_t rows_before;  /* the present task */
  uint64_t listed;       /* of the present group */
  uint64_t items_before; /* as in Piece */
  bool is_full;          /* a row of the group has been found past the limit and its ties */
  uint32_t part;
  Buffer last_record; /* of the task before */
} Selector;

Selector selector_for(Context *context, const Codec *codec, const Listing *listing);

/* Finds the groups of a sorted task, and selects those that depend on no other task. It reads only
 * the selector's settings, so any thread may call it. */
bool find_groups(const Selector *selector, GroupedTask *grouped);

/* For each task in turn, after find_groups. Between them they fill `pieces`, and move the entries
 * that are listed to the front of their group. */
bool select_pieces(Selector *selector, GroupedTask *grouped);

/* Drops the rows of a sorted task that no list could hold, whatever other tasks have. `cutoffs` is
 * as in Pruning. */
bool trim_task(Context *context, const Codec *codec, const Listing *listing, SortTask *task,
               Buffer *cutoffs);

/* For another job's worth of tasks. */
void selector_restart(Selector *selector);
void selector_free(Selector *selector);
