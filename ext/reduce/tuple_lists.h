/* The lists of a task of tuples. Each value column is written as one long list, with no regard to
 * the groups, and a group's own list is then a stretch of that:
 *
 *   text     ,1,3,2,10,9      rows 2 and 3 are "2,10"
 *   offsets  0 2 4 6  9 11 */
#pragma once

#include "record/tuple_text.h"
#include "reduce/list.h"
#include "sort/task.h"

/* Zero-initialised is empty. */
typedef struct {
  Buffer text;
  Buffer offsets; /* uint32_t: for each value, one for each row and one more */
  size_t row_count, separator_size;
  bool are_plain; /* every item is */
} TupleLists;

/* Lists the rows from `first_row` on. Bit i of `used_values` asks for value i. */
bool make_tuple_lists(Context *context, const ListStyle *style, const SortTask *task,
                      size_t first_row, uint64_t used_values, TupleDecoder *decoder,
                      TupleLists *lists);

/* The items of a piece that has some, with nothing before the first. */
ALWAYS_INLINE Cell tuple_list_of(const TupleLists *lists, size_t value, const Piece *piece) {
  const uint32_t *offset =
      ITEMS(lists->offsets, uint32_t) + value * (lists->row_count + 1) + piece->first;
  size_t start = offset[0] + lists->separator_size;
  return text_cell(lists->text.bytes + start, offset[piece->count] - start);
}

void tuple_lists_free(Context *context, TupleLists *lists);
