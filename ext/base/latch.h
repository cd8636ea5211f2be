/* A lock that is held for a few instructions, with no call between. Zero-initialised is open. */
#pragma once

#include "os/os.h"

#include <stdatomic.h>

typedef _Atomic bool Latch;

static inline void latch_close(Latch *latch) {
  while (atomic_exchange_explicit(latch, true, memory_order_acquire)) os_yield();
}

static inline void latch_open(Latch *latch) {
  atomic_store_explicit(latch, false, memory_order_release);
}
