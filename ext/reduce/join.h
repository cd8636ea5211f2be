/* Joins the partial results of a group that spans tasks, within the memory budget.
 *
 * A task's partial results travel as one block: a size_t for where each column's bytes start, one
 * for where the last column's end, and then the bytes. Columns that are not lists are merged as
 * each block comes. Lists stay in their blocks until the group ends and they are read out, one
 * list after another. When the blocks grow large, they become one block in a temporary file. */
#pragma once

#include "base/spool.h"
#include "reduce/reducer.h"

/* Set the first members and the spool's allowance, and zero the rest. */
typedef struct {
  Context *context;
  const Reducer *reducers;
  size_t reducer_count;
  Spool older; /* blocks */

  Buffer recent;       /* blocks that follow the older ones */
  Buffer block_starts; /* uint64_t: of all blocks, as if `recent` were the spool's end */
  size_t older_count;  /* blocks */
  Buffer *states;      /* one for each reducer, used by those that are not lists */
} Joiner;

/* Replaces `block` with the partial results of the reader's rows. Any thread. */
bool make_partials(const Joiner *joiner, FieldReader *rows, Buffer *block);

bool joiner_add(Joiner *joiner, const Buffer *block);

/* A list has some bytes in each block. */
static inline size_t joiner_block_count(const Joiner *joiner) {
  return ITEM_COUNT(joiner->block_starts, uint64_t);
}

/* Appends to `list` what one block has of a column. */
bool joiner_read_list(const Joiner *joiner, size_t column, size_t block, Buffer *list);

/* For the next group. */
void joiner_clear(Joiner *joiner);
void joiner_free(Joiner *joiner);
