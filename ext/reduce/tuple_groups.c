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

/* The last row comes first, where last_tuple_record finds it. */
static bool make_edge_records(Context *context, SortTask *task, Piece *first, Piece *last) {
  size_t rows[] = {task_row_count(task) - 1, first->first_row, last->first_row};
  records_clear(&task->encoder.records);
  for (size_t i = 0; i < COUNT_OF(rows); i++)
    if (!task_expand(context, task, task->scheme, task_tuple(task, rows[i]), 1)) return false;
  const uint8_t *record = last_tuple_record(task) + record_size(last_tuple_record(task));
  last->key_record = record + record_size(record);
  first->key_record = record;
  return true;
}

const uint8_t *last_tuple_record(const SortTask *task) { return task->encoder.records.bytes.bytes; }

/* Both of these move the rows that stay to the front, and return how many those are. */
static uint32_t keep_first_rows(SortTask *task, const uint32_t *ends, size_t group_count,
                                uint64_t limit, Piece *pieces) {
  uint32_t start = 0, kept = 0;
  for (size_t i = 0; i < group_count; start = ends[i++]) {
    uint32_t row_count = (uint32_t)lesser(ends[i] - start, limit);
    if (UNLIKELY(kept < start))
      memmove(task_tuple(task, kept), task_tuple(task, start),
              row_count * tuple_size(task->scheme));
    pieces[i] = (Piece){.first = kept, .count = row_count, .first_row = kept, .opens = true};
    kept += row_count;
  }
  return kept;
}

/* A group's first row shows its key, so it stays even if it is not listed. */
ALWAYS_INLINE uint32_t keep_listed_rows(SortTask *task, const uint32_t *ends, size_t group_count,
                                        uint64_t limit, Piece *pieces, size_t word_count) {
  const TupleScheme *scheme = task->scheme;
  uint64_t *tuples = task_tuple(task, 0);
  uint32_t start = 0, kept = 0;
  for (size_t i = 0; i < group_count; start = ends[i++]) {
    uint32_t first_row = kept, first = kept;
    for (uint32_t row = start; row < ends[i] && kept - first < limit; row++) {
      uint64_t tuple[TUPLE_WORDS_MAX];
      copy_tuple(tuple, tuples + row * word_count, word_count);
      copy_tuple(tuples + kept * word_count, tuple, word_count);
      bool is_unlisted = tuples_agree(tuple, scheme->unlisted, scheme->unlisted_mask, word_count);
      first += is_unlisted & (row == start);
      kept += !is_unlisted | (row == start);
    }
    pieces[i] =
        (Piece){.first = first, .count = kept - first, .first_row = first_row, .opens = true};
  }
  return kept;
}

bool find_tuple_pieces(Context *context, SortTask *task, uint64_t limit, Buffer *ends,
                       Buffer *pieces) {
  ends->size = pieces->size = 0;
  if (!buffer_reserve(context, ends, task_row_count(task) * sizeof(uint32_t))) return false;
  const uint32_t *end = ITEMS(*ends, uint32_t);
  size_t group_count = WITH_WORD_COUNT(task->scheme, find_tuple_ends, task, ITEMS(*ends, uint32_t));
  ends->size = group_count * sizeof *end;
  Piece *piece = buffer_push(context, pieces, group_count * sizeof *piece);
  if (!piece) return false;
  uint32_t kept =
      task->scheme->has_unlisted
          ? WITH_WORD_COUNT(task->scheme, keep_listed_rows, task, end, group_count, limit, piece)
          : keep_first_rows(task, end, group_count, limit, piece);
  for (size_t i = 0; task->scheme->part.count && i < group_count; i++)
    piece[i].part = tuple_part(task->scheme, task_tuple(task, piece[i].first_row));
  task->tuples.size = kept * tuple_size(task->scheme);
  return make_edge_records(context, task, piece, piece + group_count - 1);
}

ALWAYS_INLINE bool drop_repeats_of(SortTask *task, size_t word_count) {
  uint64_t all_bits[TUPLE_WORDS_MAX];
  memset(all_bits, UINT8_MAX, sizeof all_bits);
  uint64_t *next = task_tuple(task, 1), previous[TUPLE_WORDS_MAX], mask[TUPLE_WORDS_MAX];
  const uint64_t *end = task_tuple(task, task_row_count(task));
  copy_tuple(previous, task_tuple(task, 0), word_count);
  copy_tuple(mask, task->scheme->sort_mask, word_count);
  bool has_unlike_ties = false;
  for (const uint64_t *tuple = next; tuple < end; tuple += word_count) {
    bool is_new = !tuples_agree(tuple, previous, all_bits, word_count);
    has_unlike_ties |= is_new & tuples_agree(tuple, previous, mask, word_count);
    copy_tuple(previous, tuple, word_count);
    copy_tuple(next, previous, word_count);
    next += is_new * word_count;
  }
  buffer_end_at(&task->tuples, (const uint8_t *)next);
  return !has_unlike_ties;
}

bool drop_repeated_tuples(SortTask *task) {
  return WITH_WORD_COUNT(task->scheme, drop_repeats_of, task);
}

void shorten_first_piece(SortTask *task, Piece *piece, size_t row_count) {
  if (row_count >= piece->count) return;
  uint32_t first = piece->first;
  piece->first += piece->count - (uint32_t)row_count;
  piece->count = (uint32_t)row_count;
  memmove(task_tuple(task, piece->first), task_tuple(task, first),
          row_count * tuple_size(task->scheme));
}
