/* A short frame slides within the recent rows, and never reaches the spool. */
#include "job/frame_rows.h"

#include "value/packed.h"

typedef struct {
  uint64_t offset, first_row;
} RowBlock;

static const uint8_t *skip_row(const FrameRows *rows, const uint8_t *row) {
  Cell cell;
  for (size_t i = 0; i < rows->width; i++) row = unpack_cell(row, &cell);
  return row;
}

static bool flush_recent_rows(FrameRows *rows) {
  const uint8_t *start = rows->recent.bytes + rows->recent_start;
  size_t size = rows->recent.size - rows->recent_start;
  rows->recent.size = rows->recent_start = 0;
  if (size < rows->block_size / 2) {
    memmove(rows->recent.bytes, start, size);
    rows->recent.size = size;
    return true;
  }
  RowBlock block = {spool_size(&rows->older), rows->recent_first};
  rows->recent_first = rows->end;
  if (!buffer_append(rows->context, &rows->blocks, &block, sizeof block)) return false;
  return spool_append_block(rows->context, &rows->older, start, size);
}

const uint8_t *frame_rows_add(FrameRows *rows, const Cell *cells) {
  if (UNLIKELY(rows->recent.size >= rows->block_size) && !flush_recent_rows(rows)) return NULL;
  size_t start = rows->recent.size;
  if (!pack_cells(rows->context, &rows->recent, cells, rows->width)) return NULL;
  rows->end++;
  return rows->recent.bytes + start;
}

static void forget_older_rows(FrameRows *rows) {
  spool_free(rows->context, &rows->older);
  rows->blocks.size = rows->first_block = 0;
}

void frame_rows_remove_oldest(FrameRows *rows) {
  if (frame_rows_are_recent(rows)) {
    const uint8_t *next = skip_row(rows, rows->recent.bytes + rows->recent_start);
    rows->recent_start = (size_t)(next - rows->recent.bytes);
    rows->recent_first = ++rows->first;
    return;
  }
  rows->first++;
  const RowBlock *block = ITEMS(rows->blocks, RowBlock) + rows->first_block;
  bool is_last_block = rows->first_block + 1 == ITEM_COUNT(rows->blocks, RowBlock);
  if (frame_rows_are_recent(rows)) {
    forget_older_rows(rows);
  } else if (!is_last_block && block[1].first_row == rows->first) {
    spool_discard(&rows->older, block->offset, block[1].offset - block->offset);
    rows->first_block++;
  }
}

/* Finds the rows of a block that have not left. The recent rows count as the last block. */
static bool load_row_block(FrameRows *rows, size_t index, RowSpan *span) {
  const RowBlock *blocks = ITEMS(rows->blocks, RowBlock);
  size_t block_count = ITEM_COUNT(rows->blocks, RowBlock);
  uint64_t end = rows->end;
  *span = (RowSpan){rows->recent.bytes + rows->recent_start, buffer_end(&rows->recent),
                    rows->recent_first, 0};
  if (index < block_count) {
    uint64_t offset = blocks[index].offset;
    if (!spool_read_block(rows->context, &rows->older, &offset, &rows->block)) return false;
    *span = (RowSpan){rows->block.bytes, buffer_end(&rows->block), blocks[index].first_row, 0};
    for (; span->first < rows->first; span->first++) span->start = skip_row(rows, span->start);
    end = index + 1 < block_count ? blocks[index + 1].first_row : rows->recent_first;
  }
  span->row_count = (size_t)(end - span->first);
  return keep_going(rows->context);
}

bool frame_rows_replay_blocks(FrameRows *rows, SpanVisitor *visit, void *self) {
  for (size_t i = rows->first_block; i <= ITEM_COUNT(rows->blocks, RowBlock); i++) {
    RowSpan span;
    if (!load_row_block(rows, i, &span)) return false;
    if (span.row_count && !visit(self, &span)) return false;
  }
  return true;
}

static bool find_row_starts(FrameRows *rows, const RowSpan *span) {
  rows->starts.size = 0;
  for (const uint8_t *row = span->start; row < span->end; row = skip_row(rows, row))
    if (!buffer_append(rows->context, &rows->starts, &row, sizeof row)) return false;
  return true;
}

bool frame_rows_replay(FrameRows *rows, bool newest_first, RowVisitor *visit, void *self) {
  size_t last_block = ITEM_COUNT(rows->blocks, RowBlock);
  for (size_t done = 0; done <= last_block - rows->first_block; done++) {
    RowSpan span;
    size_t index = newest_first ? last_block - done : rows->first_block + done;
    if (!load_row_block(rows, index, &span) || !find_row_starts(rows, &span)) return false;
    for (size_t i = 0; i < span.row_count; i++) {
      size_t row = newest_first ? span.row_count - 1 - i : i;
      if (!visit(self, ITEMS(rows->starts, uint8_t *)[row], span.first + row)) return false;
    }
  }
  return true;
}

void frame_rows_clear(FrameRows *rows) {
  if (rows->blocks.size) forget_older_rows(rows);
  rows->first = rows->end = rows->recent_first = 0;
  rows->recent.size = rows->recent_start = 0;
}

void frame_rows_free(FrameRows *rows) {
  spool_free(rows->context, &rows->older);
  FREE_BUFFERS(rows->context, &rows->blocks, &rows->recent, &rows->block, &rows->starts);
}
