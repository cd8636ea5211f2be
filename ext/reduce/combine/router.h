/* One thread's rows on their way to the shared tables, which are called shards.
 *
 * A key's hash says which shard has it. The rows for each shard wait here until they are enough to
 * be worth taking its lock for, and to be folded as a batch. Only their packed keys wait, and what
 * the accumulators read. */
#pragma once

#include "reduce/combine/packed_keys.h"
#include "reduce/reduction.h"

/* What all the routers of a job have in common. */
typedef struct {
  Context *context;
  size_t shard_count; /* a power of two; 0 if nothing is shared */
  size_t capacity;    /* the rows that may wait for one shard */
  size_t width;
  uint8_t *reads; /* for each column, what any accumulator reads of it, and ROUTE_COMPUTES */
} Routing;

/* `reads` has room for `width`, and is zero. */
Routing plan_routing(Context *context, const Reduction *reduction, size_t width, uint8_t *reads);

/* False for a batch with a cell that may be refused, which must happen while its line is known. */
bool can_route_batch(const Routing *routing, const Batch *batch);

/* Zero-initialised is empty. */
typedef struct {
  Arena memory;
  struct Route *routes; /* one for each shard */
  /* In each of these arrays, the rows of shard s start at s × capacity. */
  PackedKey *keys;
  uint32_t *hashes;
  struct RoutedColumn *columns;
  Column *taken;
  size_t row_count;
  bool has_text; /* some has been put aside, as too long to wait in its row */
} Router;

/* Takes rows from `*done` on, and advances that. It stops early when a shard is full. If one is, it
 * sets `*full` to that shard, whose rows must be taken before the next call, and else to SIZE_MAX.
 */
bool route_rows(const Routing *routing, Router *router, const Batch *batch, const KeyList *keys,
                size_t *done, size_t *full);

size_t routed_row_count(const Router *router, size_t shard);

/* Whether a shard's rows, or their text, should wait no longer. */
bool route_is_full(const Routing *routing, const Router *router, size_t shard);

/* Gives a shard's rows, once. Call empty_route when they have been folded. */
void take_routed_rows(const Routing *routing, Router *router, size_t shard, Batch *batch,
                      KeyList *keys);
void empty_route(const Routing *routing, Router *router, size_t shard);

void router_free(const Routing *routing, Router *router);
