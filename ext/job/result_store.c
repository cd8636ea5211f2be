/* Rows lie end to end in a spool. An index is a sorted array of (hash, offset) in another, with a
 * directory in memory that the hash's top bits pick from, so a search reads only a few entries. */
#include "job/result_store.h"

#include "job/plan.h"

#include <stdlib.h>

/* A stored row is this, and then its packed cells. */
typedef struct {
  uint64_t number, n, part;
} StoredRowHead;

typedef struct {
  int64_t hash; /* 63 bits, to sort as an INTEGER */
  uint64_t offset;
} IndexEntry;

void result_store_clear(Context *context, ResultStore *store, size_t cell_count) {
  size_t held = store->rows.tail.capacity + store->block.capacity + store->chosen.capacity;
  if (store->rows.flushed || held > SMALL_BUFFERS_MOST) result_store_free(context, store);
  store->rows.tail.size = store->row_count = 0;
  store->rows.allowance = side_share(context);
  store->cell_count = cell_count;
}

bool result_store_add(Context *context, ResultStore *store, const Result *row) {
  Buffer *block = &store->block;
  StoredRowHead head = {++store->row_count, row->n, row->part};
  block->size = 0;
  if (!buffer_reserve(context, &store->cells, store->cell_count * sizeof(Cell))) return false;
  if (!buffer_append(context, block, &head, sizeof head)) return false;
  if (!pack_cells(context, block, row->cells, store->cell_count)) return false;
  return spool_append_block(context, &store->rows, block->bytes, block->size);
}

bool result_store_fill(Context *context, ResultStore *store, Job *job) {
  for (const Result *row = job_next(job); row; row = job_next(job))
    if (!result_store_add(context, store, row)) return false;
  return !failed(context);
}

bool result_store_seek(Context *context, ResultStore *store, const HashIndex *index,
                       uint64_t hash) {
  store->index = index;
  store->hash = (int64_t)(hash >> 1);
  const uint64_t *bucket = ITEMS(index->directory, uint64_t) + (store->hash >> index->shift);
  uint64_t low = bucket[0];
  for (uint64_t high = bucket[1]; low < high;) {
    uint64_t middle = low + (high - low) / 2;
    IndexEntry entry;
    if (!spool_read(context, &index->entries, middle * sizeof entry, &entry, sizeof entry))
      return false;
    if (entry.hash < store->hash)
      low = middle + 1;
    else
      high = middle;
  }
  store->next = low * sizeof(IndexEntry);
  return true;
}

/* False after the last under the hash, and on failure. */
static bool next_indexed_offset(Context *context, ResultStore *store, uint64_t *offset) {
  IndexEntry entry;
  if (store->next == spool_size(&store->index->entries)) return false;
  if (!spool_read(context, &store->index->entries, store->next, &entry, sizeof entry)) return false;
  store->next += sizeof entry;
  *offset = entry.offset;
  return entry.hash == store->hash;
}

bool result_store_choose(Context *context, ResultStore *store, const HashIndex *index,
                         uint64_t hash) {
  if (!result_store_seek(context, store, index, hash)) return false;
  for (uint64_t offset = 0; next_indexed_offset(context, store, &offset);) {
    if (store->chosen.size > context->options.memory / 32) return false;
    if (!buffer_append(context, &store->chosen, &offset, sizeof offset)) return false;
  }
  return !failed(context);
}

static int compare_offsets(const void *a, const void *b) {
  uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
  return (first > second) - (first < second);
}

void result_store_begin_chosen(ResultStore *store) {
  uint64_t *offsets = ITEMS(store->chosen, uint64_t);
  size_t offset_count = ITEM_COUNT(store->chosen, uint64_t), distinct = 0;
  if (offset_count) qsort(offsets, offset_count, sizeof *offsets, compare_offsets);
  for (size_t i = 0; i < offset_count; i++)
    if (!i || offsets[i] != offsets[i - 1]) offsets[distinct++] = offsets[i];
  store->chosen.size = distinct * sizeof *offsets;
  store->has_chosen = true;
  store->next = 0;
}

static bool next_stored_offset(Context *context, ResultStore *store, uint64_t *offset) {
  if (store->has_chosen) {
    if (store->next == store->chosen.size) return false;
    *offset = load64(store->chosen.bytes + store->next);
    store->next += sizeof *offset;
    return true;
  }
  if (store->index) return next_indexed_offset(context, store, offset);
  *offset = store->next;
  return store->next < spool_size(&store->rows);
}

const Result *result_store_next(Context *context, ResultStore *store, uint64_t *number) {
  if (!next_stored_offset(context, store, &store->row_offset)) return NULL;
  uint64_t end = store->row_offset;
  if (!spool_read_block(context, &store->rows, &end, &store->block)) return NULL;
  if (!store->index && !store->has_chosen) store->next = end;

  const StoredRowHead *head = ITEMS(store->block, StoredRowHead);
  unpack_cells(store->block.bytes + sizeof *head, ITEMS(store->cells, Cell), store->cell_count);
  store->row = (Result){ITEMS(store->cells, Cell), head->n, (uint32_t)head->part};
  *number = head->number;
  return &store->row;
}

void result_store_free(Context *context, ResultStore *store) {
  spool_free(context, &store->rows);
  buffer_free(context, &store->block);
  buffer_free(context, &store->cells);
  buffer_free(context, &store->chosen);
}

/* The entries are sorted by a job of their own, since they may not fit in memory either. */
static bool begin_index_sorter(Context *context, HashIndex *index) {
  static const Term by_hash = {.column = 0, .collation = COLLATE_BINARY};
  static const uint32_t offset_column = 1;
  static const Shape shape = {.width = 2,
                              .keys = &by_hash,
                              .key_count = 1,
                              .values = &offset_column,
                              .value_count = 1,
                              .partitioning = {.parts = 1}};
  if (!index->sorter) index->sorter = job_new(context, &shape, &every_row, NULL);
  return index->sorter != NULL;
}

bool hash_index_add(Context *context, HashIndex *index, const ResultStore *store, uint64_t hash) {
  if (!begin_index_sorter(context, index)) return false;
  Cell entry[] = {{.integer = (int64_t)(hash >> 1), .type = CELL_INTEGER},
                  {.integer = (int64_t)store->row_offset, .type = CELL_INTEGER}};
  return job_add_row(index->sorter, entry);
}

/* Begins the buckets up to this one at the next entry. */
static bool begin_buckets(Context *context, HashIndex *index, uint64_t bucket) {
  uint64_t next_entry = spool_size(&index->entries) / sizeof(IndexEntry);
  while (ITEM_COUNT(index->directory, uint64_t) <= bucket)
    if (!buffer_append(context, &index->directory, &next_entry, sizeof next_entry)) return false;
  return true;
}

bool hash_index_finish(Context *context, HashIndex *index, const ResultStore *store) {
  if (!begin_index_sorter(context, index) || !job_rewind(index->sorter, UINT64_MAX)) return false;
  index->entries.allowance = side_share(context);
  size_t most_buckets = lesser(store->row_count, side_share(context) / 4 / sizeof(uint64_t));
  index->shift = (unsigned)__builtin_clzll(most_buckets | 1);
  for (const Result *row = job_next(index->sorter); row; row = job_next(index->sorter)) {
    IndexEntry entry = {row->cells[0].integer, (uint64_t)row->cells[1].integer};
    if (!begin_buckets(context, index, (uint64_t)entry.hash >> index->shift)) return false;
    if (!spool_append(context, &index->entries, &entry, sizeof entry)) return false;
  }
  job_free(index->sorter);
  index->sorter = NULL;
  return !failed(context) && begin_buckets(context, index, 1ULL << (63 - index->shift));
}

void hash_index_free(Context *context, HashIndex *index) {
  job_free(index->sorter);
  spool_free(context, &index->entries);
  buffer_free(context, &index->directory);
}
