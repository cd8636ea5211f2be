/* The stages after the sort, in a job that has reducers:
 *
 *   claim -> sort -> select -> fold edges -> merge edges -> finish -> take -> write
 *
 * Select, merge and take run in order. With order_groups= or limit_groups=, the finished groups are
 * the rows of a later sort, and it is those rows that go to the sink. */
#pragma once

#include "base/pipeline.h"
#include "job/sorting.h"
#include "reduce/combine/combiner.h"
#include "sink/sink.h"

/* Zero-initialised is ready. It owns any combiner that it is given. */
typedef struct {
  Sorting later[GROUP_SORTS_MAX];
  size_t later_count; /* that have been filled */
  Combiner *combiner; /* if set, the groups are all in its tables, and the first sort is empty */
  WholeGroups *whole;
  Sorting *reading;
  GroupReducer reducer;
  bool has_claimed_last;
  Consumer next; /* the later sort that is being filled; without `take` if it is the sink */
  Sink *sink;
} Reducing;

/* Takes a sort whose input has ended, and may close it. Each unit of the pipeline starts with an
 * Output. Free the pipeline before the next call, which goes back to the first result. */
Pipeline *reducing_start(Reducing *reducing, Sorting *first, const Reduction *reduction,
                         Sink *sink);

void reducing_free(Reducing *reducing);
