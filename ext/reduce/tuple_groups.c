/* A group ends where the bits of the key change. */
#include "reduce/tuple_groups.h"

enum { TUPLE_GROUP_STRIDE = 16 };

/* A stretch whose ends share a key is passed over. Any other is searched without branching. */
ALWAYS_INLINE size_t find_tuple_ends(const SortTask *task, uint32_t *restrict ends,
                                     size_t word_count) {
  const uint64_t *tuples = task_tuple(task, 0);
  uint64_t mask[TUPLE_WORDS_MAX];
  copy_tuple(mask, task->scheme->key_mask, word_count);
  size_t total = task_row_count(task), found = 0;
  for (size_t first = 0, last; first + 1 < total; first = last) {
    last = lesser(first + TUPLE_GROUP_STRIDE, total - 1);
    if (tuples_agree(tuples + first * word_count, tuples + last * word_count, mask, word_count))
      continue;
    for (size_t i = first; i < last; i++) {
      ends[found] = (uint32_t)i + 1;
      found +=
          !tuples_agree(tuples + i * word_count, tuples + (i + 1) * word_count, mask, word_count);
    }
  }
  ends[found] = (uint32_t)total;
  return found + 1;
}

static bool show_edge_keys(Context *context, SortTask *task, Piece *first, Piece *last) {
  Records *records = &task->encoder.records;
  records_clear(records);
  if (!task_expand(context, task, task->scheme, task_tuple(task, first->first), 1)) return false;
  size_t first_size = records->bytes.size;
  if (!task_expand(context, task, task->scheme, task_tuple(task, last->first), 1)) return false;
  last->key_record = records->bytes.bytes + first_size;
  first->key_record = records->bytes.bytes;
  return true;
}

bool find_tuple_pieces(Context *context, SortTask *task, uint64_t limit, Buffer *ends,
                       Buffer *pieces) {
  ends->size = pieces->size = 0;
  if (!buffer_reserve(context, ends, task_row_count(task) * sizeof(uint32_t))) return false;
  const uint32_t *end = ITEMS(*ends, uint32_t);
  size_t group_count = WITH_WORD_COUNT(task->scheme, find_tuple_ends, task, ITEMS(*ends, uint32_t));
  Piece *piece = buffer_push(context, pieces, group_count * sizeof *piece);
  if (!piece) return false;
  uint32_t start = 0, kept = 0;
  for (size_t i = 0; i < group_count; start = end[i++]) {
    uint32_t row_count = end[i] - start < limit ? end[i] - start : (uint32_t)limit;
    if (UNLIKELY(kept < start))
      memmove(task_tuple(task, kept), task_tuple(task, start),
              row_count * tuple_size(task->scheme));
    piece[i] = (Piece){.first = kept, .count = row_count, .opens = true};
    kept += row_count;
  }
  task->tuples.size = kept * tuple_size(task->scheme);
  return show_edge_keys(context, task, piece, piece + group_count - 1);
}

void shorten_first_piece(SortTask *task, Piece *piece, size_t row_count) {
  if (row_count >= piece->count) return;
  piece->first = piece->count - (uint32_t)row_count;
  piece->count = (uint32_t)row_count;
  memmove(task_tuple(task, piece->first), task_tuple(task, 0),
          row_count * tuple_size(task->scheme));
}
