/* Sorted rows as they lie on disk. A page is a header and then whole rows in one form: records, or
 * stored tuples of one scheme. */
#pragma once

#include "sort/task.h"

/* A 32-bit size, and a byte that is 0 for records, or else one more than the scheme's generation.
 */
enum { PAGE_HEADER = sizeof(uint32_t) + 1 };

typedef struct {
  const uint8_t *start, *end;
  const TupleScheme *scheme; /* NULL for records */
} Page;

/* Replaces `pages` with the rows of a sorted task. */
bool pages_from_task(Context *context, Buffer *pages, const SortTask *task);

/* `widest` is the sorter's newest scheme, if it has one. */
Page read_page(const uint8_t *header, const TupleScheme *widest);
void write_page_header(uint8_t *header, size_t size, const TupleScheme *scheme);

static inline size_t page_size_at(const uint8_t *header) { return PAGE_HEADER + load32(header); }

const uint8_t *last_row_of(Page page);
