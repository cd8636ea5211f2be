/* The reduce side of the reducers: from sorted tasks to batches of finished groups.
 *
 *   task    a a | b b b | c | d d
 *           head  inner----   tail
 *
 * Inner groups are finished by whichever thread has the task. The head goes on with a group from
 * the task before, and the next task may go on with the tail. So those two are only folded there,
 * and are then merged into the open group one task at a time, in order. */
#pragma once

#include "expr/evaluate.h"
#include "reduce/sorted_rows.h"
#include "reduce/tuple_lists.h"
#include "source/source.h"

/* The states of some groups, and then their results. Zero-initialised is empty. */
typedef struct {
  Accumulators folded, lists;
  Buffer facts;    /* the key, part and n of each */
  Buffer key_copy; /* for a group that outlasts its task */
  bool has_keys;   /* among its results, so that it needs no record */
  bool is_finished;
  BatchBuilder results;
  Buffer key_texts, number_texts;
  Workspace workspace;
} Groups;

/* Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  const Codec *codec;
  const Reduction *reduction;
  const ListStyle *list_style;
  uint64_t used_values; /* as for job_rewind */
  bool is_written;      /* the results go to a file */

  Groups open;
  Buffer saved;
  Spool long_lists;
} GroupReducer;

/* What one task is reduced in. Zero-initialised is empty. */
typedef struct {
  Groups head, inner, tail; /* after the merge, the last is the group that this task ended */
  FieldReader reader;
  RowFolder folder;
  TupleLists tuple_lists;
  Buffer list, outputs;
  Evaluator evaluator;
} TaskGroups;

/* The three steps for each selected task. After the last task, run them on one that is empty and
 * `is_last`. The second is for one task at a time, in order, and the others for any thread. */
bool fold_task_edges(const GroupReducer *reducer, const GroupedTask *task, TaskGroups *groups);
bool merge_task_edges(GroupReducer *reducer, TaskGroups *groups, bool is_last);
bool finish_task_groups(const GroupReducer *reducer, const GroupedTask *task, TaskGroups *groups,
                        const Consumer *consumer, void *state);

/* For groups that need no sort, a batch at a time: begin them, add their states to `folded`, set
 * the keys in `results`, and hand them on. */
size_t groups_at_a_time(const GroupReducer *reducer);
bool begin_whole_groups(const GroupReducer *reducer, Groups *groups, size_t group_count);
bool hand_on_groups(const GroupReducer *reducer, Groups *groups, TaskGroups *scratch,
                    const Consumer *consumer, void *state);

void task_groups_free(Context *context, TaskGroups *groups);
void group_reducer_free(GroupReducer *reducer);
