/* Which part a key goes to. Users store part numbers, so these rules never change. */
#pragma once

#include "base/context.h"
#include "value/cell.h"

typedef enum { PARTITION_HADOOP, PARTITION_JAVA, PARTITION_RANGE, PARTITION_COLUMN } Partitioner;

enum { PARTS_MAX = 100000 }; /* part files are numbered with five digits */

typedef struct {
  uint32_t parts; /* at least 1 */
  Partitioner partitioner;
  uint32_t column; /* of the batch, for PARTITION_COLUMN */
} Partitioning;

static inline bool partitions_by_hash(const Partitioning *partitioning) {
  return partitioning->parts > 1 && partitioning->partitioner <= PARTITION_JAVA;
}

/* The part of a key of `cell_count` columns, under PARTITION_HADOOP or PARTITION_JAVA. */
uint32_t part_by_hash(const Partitioning *partitioning, const Cell *key, size_t cell_count);

/* The same for some rows, from an array of cells for each column of the key. */
void parts_by_hash(const Partitioning *partitioning, const Cell *const *keys, size_t key_count,
                   size_t row_count, uint64_t *parts);

/* The part that a source's own cell names. */
bool part_from_cell(Context *context, const Partitioning *partitioning, const Cell *cell,
                    uint32_t *part);

/* The part of a group that has `rows_before` of all `row_count` rows sorted before it. */
uint32_t part_by_range(const Partitioning *partitioning, uint64_t rows_before, uint64_t row_count);
