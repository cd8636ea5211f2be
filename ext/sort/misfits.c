/* All of them together weigh no more than a task, so one thread does this. */
#include "sort/misfits.h"

#include <stdlib.h>

bool misfits_collect(Context *context, Misfits *misfits, const Blocks *blocks) {
  if (!blocks->tally.tuple_count || !blocks->tally.record_count) return true;
  for (size_t i = 0; i < ITEM_COUNT(blocks->list, Block); i++) {
    const Block *block = ITEMS(blocks->list, Block) + i;
    if (!block->scheme && !buffer_append(context, &misfits->records, block->bytes, block->size))
      return false;
  }
  const uint8_t *record = misfits->records.bytes;
  for (; record < buffer_end(&misfits->records); record += record_size(record))
    if (!buffer_append(context, &misfits->list, &(Misfit){.record = record}, sizeof(Misfit)))
      return false;
  return true;
}

static size_t count_entries_up_to(const Entry *entries, size_t entry_count, const uint8_t *record) {
  size_t first = 0;
  for (size_t end = entry_count; first < end;) {
    size_t middle = (first + end) / 2;
    if (compare_records(entries[middle].record, record) <= 0)
      first = middle + 1;
    else
      end = middle;
  }
  return first;
}

void misfits_mark_cuts(const Misfits *misfits, const Entry *sample, size_t sample_count,
                       size_t most, bool *cuts) {
  for (size_t i = 0, marked = 0; i < ITEM_COUNT(misfits->list, Misfit) && marked + 2 <= most; i++) {
    size_t end = count_entries_up_to(sample, sample_count, ITEMS(misfits->list, Misfit)[i].record);
    for (size_t at = end - (end > 0); at <= end && at < sample_count; at++) {
      marked += !cuts[at];
      cuts[at] = true;
    }
  }
}

static int compare_misfits(const void *left, const void *right) {
  const Misfit *a = left, *b = right;
  if (a->bucket != b->bucket) return a->bucket < b->bucket ? -1 : 1;
  return (a->record > b->record) - (a->record < b->record);
}

void misfits_sort(Misfits *misfits) {
  size_t total = ITEM_COUNT(misfits->list, Misfit);
  if (total) qsort(misfits->list.bytes, total, sizeof(Misfit), compare_misfits);
}

void misfits_free(Context *context, Misfits *misfits) {
  FREE_BUFFERS(context, &misfits->list, &misfits->records);
}
