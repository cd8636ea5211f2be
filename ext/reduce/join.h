/* Holds the partial lists of a group that spans tasks, within the memory budget.
 *
 * A task's lists travel as one block: a size_t for where each list starts, one for where the last
 * ends, and then their bytes. They stay in their blocks until the group ends and they are read out,
 * one list after another. When the blocks grow large, they become one block in a temporary file. */
#pragma once

#include "base/spool.h"

/* Set the first members and the spool's allowance, and zero the rest. */
typedef struct {
  Context *context;
  size_t list_count;
  Spool older; /* blocks */

  Buffer recent;       /* blocks that follow the older ones */
  Buffer block_starts; /* uint64_t: of all blocks, as if `recent` were the spool's end */
  size_t older_count;  /* blocks */
} Joiner;

/* Any thread makes a block by beginning it, and then appending and ending each list in turn. */
bool begin_list_block(const Joiner *joiner, Buffer *block);

static inline void end_block_list(Buffer *block, size_t list) {
  ITEMS(*block, size_t)[list + 1] = block->size;
}

bool joiner_add(Joiner *joiner, const Buffer *block);

static inline size_t joiner_block_count(const Joiner *joiner) {
  return ITEM_COUNT(joiner->block_starts, uint64_t);
}

/* Appends to `text` what one block has of a list. */
bool joiner_read_list(const Joiner *joiner, size_t list, size_t block, Buffer *text);

/* For the next group. */
void joiner_clear(Joiner *joiner);
void joiner_free(Joiner *joiner);
