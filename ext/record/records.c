/* Picks the sample. The steps are random so that no pattern in the input can hide from it. */
#include "record/records.h"

#include "base/hash.h"
#include "os/os.h"

bool records_mark(Context *context, Records *records) {
  if (!records->random) records->random = os_random_seed();
  size_t stride = mark_stride(context);
  records->until_mark = (ptrdiff_t)(stride / 2 + random_below(&records->random, stride));
  return buffer_append(context, &records->marks, &records->bytes.size, sizeof(size_t));
}

/* Finds by halving how many go by before the next mark. */
bool records_extend_many(Context *context, Records *records, const uint8_t *const *ends,
                         size_t record_count) {
  while (record_count) {
    const uint8_t *start = buffer_end(&records->bytes);
    size_t unmarked = 0;
    for (size_t most = record_count, tried = most; unmarked < most;
         tried = (unmarked + most + 1) / 2) {
      bool fits =
          ends[tried - 1] - start + (ptrdiff_t)(tried * ENTRY_WEIGHT) <= records->until_mark;
      unmarked = fits ? tried : unmarked;
      most = fits ? most : tried - 1;
    }
    if (unmarked) {
      records->until_mark -= ends[unmarked - 1] - start + (ptrdiff_t)(unmarked * ENTRY_WEIGHT);
      records->count += unmarked;
      buffer_end_at(&records->bytes, ends[unmarked - 1]);
    }
    if (unmarked == record_count) break;
    if (!records_extend(context, records, ends[unmarked])) return false;
    ends += unmarked + 1;
    record_count -= unmarked + 1;
  }
  return true;
}

bool records_add_plain(Context *context, Records *records, uint64_t number, Cell key,
                       Cell payload) {
  size_t key_size = sizeof number + key.size;
  RecordHeader header = {
      .key_size = key_size, .sort_size = key_size, .body_size = key_size + payload.size};
  if (!buffer_reserve(context, &records->bytes, RECORD_LONG_HEADER + header.body_size))
    return false;
  uint8_t *record = buffer_end(&records->bytes), *body = record + RECORD_HEADER;
  store_big64(body, number);
  if (key.size) copy_exactly(body + sizeof number, key.bytes, key.size);
  if (payload.size) copy_exactly(body + key_size, payload.bytes, payload.size);
  return records_extend(context, records, record_seal(record, header));
}

void records_clear(Records *records) {
  records->bytes.size = records->marks.size = records->count = 0;
  records->has_unlisted = false;
}

void records_free(Context *context, Records *records) {
  buffer_free(context, &records->bytes);
  buffer_free(context, &records->marks);
}
