/* The bar that the `progress` option draws on standard error. */
#pragma once

#include "base/bytes.h"

#include <stdatomic.h>

typedef struct {
  bool wanted;
  const char *activity;
  _Atomic uint64_t done, total; /* in any one unit; a total of 0 is unknown */
  uint64_t drawn_at;            /* microseconds; 0 while the line is clear */
} Progress;

/* These three are for the caller's thread. */
void progress_begin(Progress *progress, const char *activity, uint64_t total);
void progress_draw(Progress *progress);
void progress_end(Progress *progress);

static inline void progress_advance(Progress *progress, uint64_t amount) {
  atomic_fetch_add_explicit(&progress->done, amount, memory_order_relaxed);
}
