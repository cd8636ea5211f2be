/* Each row is given a place among its shard's, and each column is then copied to those places. Text
 * is copied too, since a batch lasts only for one call. */
#include "reduce/combine/router.h"

#include "base/simd/vector.h"
#include "base/sizes.h"

/* An accumulator reads only the column's values, and refuses any that is no number. */
enum { ROUTE_COMPUTES = (READS_CELLS | READS_VALUES) + 1 };

/* With a power of two, every shard's rows would start in the same set of the cache. */
enum { SHARDS_MAX = 256, ROUTED_ROWS_MAX = 244, ROUTED_ROWS_LEAST = 16 };

typedef struct Route {
  uint32_t row_count;
  bool has_long_keys;
  Buffer bytes; /* of long keys and of longer cells, which have offsets here until they are taken */
} Route;

typedef struct RoutedColumn {
  Cell *cells;
  uint64_t *taken_texts; /* the bytes of the short cells that were taken last */
  Value *values;
  unsigned value_types; /* of all that it has ever had */
} RoutedColumn;

/* What a router's rows may take, and their text as much again. */
static size_t router_share(const Context *context) { return 2 * chunk_size(context); }

/* A thread holds a shard for a third of its time, so as many shards as threads are enough. */
Routing plan_routing(Context *context, const Reduction *reduction, size_t width, uint8_t *reads) {
  Routing routing = {.context = context, .shard_count = 4, .width = width, .reads = reads};
  for (size_t i = 0; i < reduction->accumulator_count; i++) {
    const AccumulatorSpec *spec = &reduction->accumulators[i];
    reads[spec->column] |= spec->kind->reads;
    if (spec->kind->reads == READS_VALUES) reads[spec->column] |= ROUTE_COMPUTES;
  }
  size_t row_size = sizeof(PackedKey) + sizeof(uint32_t);
  for (size_t i = 0; i < width; i++) {
    if (reads[i] & READS_CELLS) row_size += sizeof(Cell);
    if (reads[i] & READS_VALUES) row_size += sizeof(Value);
  }
  size_t threads = context->options.threads, row_count = router_share(context) / row_size;
  size_t most = lesser(SHARDS_MAX, SIZE_OR_TINY(row_count / ROUTED_ROWS_LEAST, 8));
  while (routing.shard_count < threads && 2 * routing.shard_count <= most) routing.shard_count *= 2;
  routing.capacity = SIZE_OR_TINY(lesser(row_count / routing.shard_count, ROUTED_ROWS_MAX), 3);
  if (threads == 1 || routing.shard_count > most) routing.shard_count = 0;
  return routing;
}

static bool can_route_column(const Column *column, unsigned reads, size_t row_count) {
  unsigned usual = 1U << VALUE_FIXED | 1U << VALUE_REAL | 1U << VALUE_EMPTY;
  if (!(reads & ROUTE_COMPUTES)) usual = ~(1U << VALUE_DECIMAL); /* which borrows its digits */
  if (!(reads & READS_VALUES) || !(column->value_types & ~usual)) return true;
  for (size_t i = 0; i < row_count; i++) {
    ValueType type = value_type(&column->values[i]);
    if (LIKELY(usual >> type & 1)) continue;
    if (type != VALUE_TEXT || !is_missing_mark(&column->cells[i])) return false;
  }
  return true;
}

bool can_route_batch(const Routing *routing, const Batch *batch) {
  for (size_t i = 0; i < routing->width; i++)
    if (!can_route_column(&batch->columns[i], routing->reads[i], batch->row_count)) return false;
  return true;
}

static void *router_array(const Routing *routing, Router *router, size_t count, size_t size) {
  return arena_zeroed(routing->context, &router->memory, count * size);
}

static bool prepare_router(const Routing *routing, Router *router) {
  size_t places = routing->shard_count * routing->capacity;
  router->routes = router_array(routing, router, routing->shard_count, sizeof(Route));
  router->keys = router_array(routing, router, places, sizeof(PackedKey));
  router->hashes = router_array(routing, router, places, sizeof(uint32_t));
  router->taken = router_array(routing, router, routing->width, sizeof(Column));
  router->columns = router_array(routing, router, routing->width, sizeof(RoutedColumn));
  for (size_t i = 0; router->columns && i < routing->width; i++) {
    if (routing->reads[i] & READS_CELLS) {
      router->columns[i].cells = router_array(routing, router, places, sizeof(Cell));
      router->columns[i].taken_texts =
          router_array(routing, router, routing->capacity + SLACK, sizeof(uint64_t));
    }
    if (routing->reads[i] & READS_VALUES)
      router->columns[i].values = router_array(routing, router, places, sizeof(Value));
  }
  return !failed(routing->context);
}

/* Some rows of a batch, and where each is to wait. */
typedef struct {
  size_t first, end;
  const uint32_t *hashes;
  uint32_t shard_mask;
  uint32_t places[BATCH_CELLS];
} Placement;

ALWAYS_INLINE size_t shard_of_row(const Placement *placement, size_t row) {
  return placement->hashes[row] & placement->shard_mask;
}

/* Returns the shard that the last row filled, or SIZE_MAX. */
static size_t place_keys(const Routing *routing, Router *router, const KeyList *keys,
                         Placement *placement) {
  /* Copies, which the compiler can keep in registers while keys are stored. */
  const Router to = *router;
  const KeyList from = *keys;
  const uint32_t capacity = (uint32_t)routing->capacity, shard_mask = placement->shard_mask;
  for (size_t i = placement->first; i < from.count; i++) {
    uint32_t hash = from.hashes[i], shard = hash & shard_mask;
    uint32_t earlier = to.routes[shard].row_count++, place = shard * capacity + earlier;
    placement->places[i] = place;
    to.keys[place] = from.keys[i];
    to.hashes[place] = hash;
    if (LIKELY(earlier + 1 < capacity)) continue;
    placement->end = i + 1;
    return shard;
  }
  placement->end = from.count;
  return SIZE_MAX;
}

static void route_values(const Placement *placement, const Value *from, Value *to) {
  for (size_t i = placement->first, end = placement->end; i < end; i++)
    to[placement->places[i]] = from[i];
}

static bool route_long_keys(Context *context, Router *router, const Placement *placement,
                            const uint8_t *long_bytes) {
  for (size_t i = placement->first; i < placement->end; i++) {
    PackedKey *key = &router->keys[placement->places[i]];
    Route *route = &router->routes[shard_of_row(placement, i)];
    if (!key_is_long(*key)) continue;
    route->has_long_keys = true;
    if (!move_long_key(context, key, long_bytes, &route->bytes)) return false;
  }
  return true;
}

/* A text of up to a word waits in place of its pointer. */
static bool route_cells(Context *context, Router *router, const Placement *placement,
                        const Cell *from, Cell *to) {
  for (size_t i = placement->first, end = placement->end; i < end; i++) {
    Cell cell = from[i];
    if (cell.type >= CELL_TEXT && cell.size <= sizeof(uint64_t)) {
      memcpy(&cell.integer, cell.bytes, sizeof(uint64_t));
    } else if (cell.type >= CELL_TEXT) {
      Buffer *bytes = &router->routes[shard_of_row(placement, i)].bytes;
      router->has_text = true;
      if (!buffer_reserve(context, bytes, cell.size)) return false;
      size_t offset = bytes->size;
      copy_short(buffer_end(bytes), cell.bytes, cell.size);
      bytes->size = offset + cell.size;
      cell.integer = (int64_t)offset;
    }
    to[placement->places[i]] = cell;
  }
  return true;
}

static size_t route_bytes_most(const Routing *routing) {
  return SIZE_OR_TINY(router_share(routing->context) / routing->shard_count, 100);
}

bool route_is_full(const Routing *routing, const Router *router, size_t shard) {
  const Route *route = &router->routes[shard];
  return route->row_count == routing->capacity || route->bytes.size > route_bytes_most(routing);
}

bool route_rows(const Routing *routing, Router *router, const Batch *batch, const KeyList *keys,
                size_t *done, size_t *full) {
  Context *context = routing->context;
  if (!router->routes && !prepare_router(routing, router)) return false;
  Placement placement; /* its array is large, so it is not zeroed */
  placement.first = *done;
  placement.hashes = keys->hashes;
  placement.shard_mask = (uint32_t)routing->shard_count - 1;
  *full = place_keys(routing, router, keys, &placement);
  *done = placement.end;
  router->row_count += placement.end - placement.first;
  router->has_text |= keys->long_bytes != NULL;
  if (keys->long_bytes && !route_long_keys(context, router, &placement, keys->long_bytes))
    return false;
  for (size_t i = 0; i < routing->width; i++) {
    const Column *from = &batch->columns[i];
    router->columns[i].value_types |= from->value_types;
    RoutedColumn to = router->columns[i];
    if (to.values) route_values(&placement, from->values, to.values);
    if (to.cells && !route_cells(context, router, &placement, from->cells, to.cells)) return false;
  }
  return true;
}

size_t routed_row_count(const Router *router, size_t shard) {
  return router->routes[shard].row_count;
}

static void point_cells_at(const uint8_t *bytes, uint64_t *short_texts, Cell *cells,
                           size_t cell_count) {
  for (size_t i = 0; i < cell_count; i++) {
    if (cells[i].type < CELL_TEXT) continue;
    short_texts[i] = (uint64_t)cells[i].integer;
    bool is_short = cells[i].size <= sizeof(uint64_t);
    cells[i].bytes = is_short ? (const uint8_t *)&short_texts[i] : bytes + cells[i].integer;
  }
}

void take_routed_rows(const Routing *routing, Router *router, size_t shard, Batch *batch,
                      KeyList *keys) {
  Route *route = &router->routes[shard];
  size_t first = shard * routing->capacity, row_count = route->row_count;
  *keys = (KeyList){.keys = router->keys + first,
                    .hashes = router->hashes + first,
                    .count = row_count,
                    .long_bytes = route->has_long_keys ? route->bytes.bytes : NULL};
  *batch =
      (Batch){.columns = router->taken, .column_count = routing->width, .row_count = row_count};
  for (size_t i = 0; i < routing->width; i++) {
    RoutedColumn column = router->columns[i];
    if (column.cells)
      point_cells_at(route->bytes.bytes, column.taken_texts, column.cells + first, row_count);
    router->taken[i] = (Column){.cells = column.cells ? column.cells + first : NULL,
                                .values = column.values ? column.values + first : NULL,
                                .value_types = column.value_types};
  }
}

void empty_route(const Routing *routing, Router *router, size_t shard) {
  Route *route = &router->routes[shard];
  router->row_count -= route->row_count;
  route->row_count = 0;
  route->has_long_keys = false;
  route->bytes.size = 0;
  if (route->bytes.capacity > 2 * route_bytes_most(routing) + KB)
    buffer_free(routing->context, &route->bytes);
}

void router_free(const Routing *routing, Router *router) {
  for (size_t i = 0; router->routes && i < routing->shard_count; i++)
    buffer_free(routing->context, &router->routes[i].bytes);
  arena_free(routing->context, &router->memory);
  *router = (Router){0};
}
