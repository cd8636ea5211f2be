/* The rows of a frame, packed, in the order they came. They are numbered from 0, and leave oldest
 * first. The recent ones are in memory, and blocks of older ones in a spool. */
#pragma once

#include "base/spool.h"
#include "value/cell.h"

/* Set the first members and the allowance of `older`, and zero the rest. */
typedef struct {
  Context *context;
  size_t width;      /* cells in a row */
  size_t block_size; /* bytes */

  uint64_t first, end; /* the numbers of the oldest row, and of the next to come */
  Spool older;
  Buffer blocks;      /* where each block of `older` is, and the number of its first row */
  size_t first_block; /* those before it have left */
  Buffer recent;      /* rows that have left take its first `recent_start` bytes */
  size_t recent_start;
  uint64_t recent_first; /* the number of the row that starts there */
  Buffer block, starts;  /* for replaying */
} FrameRows;

static inline bool frame_rows_are_recent(const FrameRows *rows) {
  return rows->first == rows->recent_first;
}

/* Returns the packed row, which lasts until the next is added. NULL on failure. */
const uint8_t *frame_rows_add(FrameRows *rows, const Cell *cells);
void frame_rows_remove_oldest(FrameRows *rows);

/* Stops when `visit` returns false. */
typedef bool RowVisitor(void *self, const uint8_t *row, uint64_t number);
bool frame_rows_replay(FrameRows *rows, bool newest_first, RowVisitor *visit, void *self);

/* The same, oldest first, for some packed rows at a time. */
typedef struct {
  const uint8_t *start, *end;
  uint64_t first; /* the number of the first */
  size_t row_count;
} RowSpan;

typedef bool SpanVisitor(void *self, const RowSpan *span);
bool frame_rows_replay_blocks(FrameRows *rows, SpanVisitor *visit, void *self);

/* Keeps its buffers. */
void frame_rows_clear(FrameRows *rows);
void frame_rows_free(FrameRows *rows);
