/* The bar that the `progress` option draws on standard error. */
#ifndef SECSORT_BASE_PROGRESS_H
#define SECSORT_BASE_PROGRESS_H

#include "base/context.h"

/* These three are for the caller's thread. */
void progress_begin(Context *context, const char *activity, uint64_t total);
void progress_draw(Context *context);
void progress_end(Context *context);

static inline void progress_advance(Context *context, uint64_t amount) {
  atomic_fetch_add_explicit(&context->progress.done, amount, memory_order_relaxed);
}

#endif
