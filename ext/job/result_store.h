/* A job's results, kept to be read many times, and hash indexes on them. Each keeps a share of the
 * budget in memory, and the rest in a temporary file. Zero-initialised is empty. */
#pragma once

#include "base/spool.h"
#include "job/job.h"

typedef struct {
  Job *sorter;      /* of the entries, until it is finished */
  Spool entries;    /* by hash, and then in the order of the results */
  unsigned shift;   /* that leaves a hash its bucket */
  Buffer directory; /* uint64_t: the first entry of each bucket, and the end of the last */
} HashIndex;

typedef struct {
  Spool rows;
  uint64_t row_count;
  size_t cell_count;

  Result row; /* the one that was read last */
  Buffer block, cells;
  uint64_t row_offset;
  const HashIndex *index; /* that the scan follows, or NULL */
  int64_t hash;           /* that it follows */
  Buffer chosen;          /* uint64_t: the offsets of the rows to scan, if `has_chosen` */
  bool has_chosen;
  uint64_t next; /* the offset of the next entry, chosen offset or row */
} ResultStore;

/* Leaves it empty, for results of this many cells. A small store keeps its buffers. */
void result_store_clear(Context *context, ResultStore *store, size_t cell_count);

bool result_store_add(Context *context, ResultStore *store, const Result *row);

/* Takes all the results that the job has yet to give. */
bool result_store_fill(Context *context, ResultStore *store, Job *job);

/* Begins a scan of every row. */
static inline void result_store_rewind(ResultStore *store) {
  store->index = NULL;
  store->has_chosen = false;
  store->chosen.size = 0;
  store->next = 0;
}

/* Begins a scan of the rows that the index has under this hash. */
bool result_store_seek(Context *context, ResultStore *store, const HashIndex *index, uint64_t hash);

/* A scan of the rows under several hashes: rewind, choose each hash, and begin. Choosing is false
 * on failure, and if the rows are too many to list; the scan is then to be of every row. */
bool result_store_choose(Context *context, ResultStore *store, const HashIndex *index,
                         uint64_t hash);
void result_store_begin_chosen(ResultStore *store);

/* Also sets the row's number among all, from 1. NULL at the end or on failure. */
const Result *result_store_next(Context *context, ResultStore *store, uint64_t *number);

void result_store_free(Context *context, ResultStore *store);

/* Enters the row that the store gave last. */
bool hash_index_add(Context *context, HashIndex *index, const ResultStore *store, uint64_t hash);
bool hash_index_finish(Context *context, HashIndex *index, const ResultStore *store);
void hash_index_free(Context *context, HashIndex *index);
