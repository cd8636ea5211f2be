/* How far a stage has got, and the bar that the `progress` option draws of it on standard error. */
#pragma once

#include "base/bytes.h"

#include <stdatomic.h>

/* An automatic bar is only for a terminal. It waits for a second, and is erased at the end. */
typedef enum { PROGRESS_UNSET, PROGRESS_NO, PROGRESS_YES, PROGRESS_AUTO } ProgressMode;

typedef struct {
  ProgressMode mode;
  bool output_may_show; /* the job's output may reach the same terminal, as through a pipe */
  bool has_begun;
  uint64_t opened_at;           /* microseconds */
  const char *activity;         /* NULL while there is no bar to draw */
  _Atomic uint64_t done, total; /* in any one unit; a total of 0 is unknown */
  uint64_t drawn_at;            /* microseconds; 0 while the line is clear */
} Progress;

/* These four are for the caller's thread. */
void progress_open(Progress *progress, ProgressMode mode);
void progress_begin(Progress *progress, const char *activity, uint64_t total);
void progress_draw(Progress *progress);
void progress_end(Progress *progress);

/* What a count will have grown to by the end of the stage. If that is unknown, it is the count. */
static inline double progress_project(const Progress *progress, uint64_t so_far) {
  uint64_t done = progress->done, total = progress->total;
  return (double)so_far * (done && done < total ? (double)total / (double)done : 1);
}

static inline void progress_advance(Progress *progress, uint64_t amount) {
  atomic_fetch_add_explicit(&progress->done, amount, memory_order_relaxed);
}
