/* Records laid end to end in input order, with a random sample of them marked on the way. */
#pragma once

#include "base/sizes.h"
#include "record/record.h"
#include "value/cell.h"

/* Zero-initialised is empty. */
typedef struct {
  Buffer bytes;
  Buffer marks; /* size_t: where a record starts, once in each mark_stride() of weight on average */
  size_t count;
  bool has_unlisted;
  ptrdiff_t until_mark; /* weight */
  uint64_t random;
} Records;

enum { MARKS_PER_TASK = 24 };

/* Any record much heavier than this is marked. */
static inline size_t mark_stride(const Context *context) {
  return task_size(context) / MARKS_PER_TASK;
}

bool records_mark(Context *context, Records *records);

/* Takes in the record that was written from the end of `bytes` to `end`. */
ALWAYS_INLINE bool records_extend(Context *context, Records *records, const uint8_t *end) {
  records->until_mark -= end - buffer_end(&records->bytes) + ENTRY_WEIGHT;
  if (UNLIKELY(records->until_mark < 0) && !records_mark(context, records)) return false;
  buffer_end_at(&records->bytes, end);
  records->count++;
  return true;
}

/* The same for several, each from the end of the one before. */
bool records_extend_many(Context *context, Records *records, const uint8_t *const *ends,
                         size_t record_count);

ALWAYS_INLINE bool records_append(Context *context, Records *records, const uint8_t *record) {
  size_t size = record_size(record);
  records->has_unlisted |= record_is_unlisted(record);
  return buffer_reserve(context, &records->bytes, size) &&
         records_extend(context, records, copy_short(buffer_end(&records->bytes), record, size));
}

/* Adds a plain record, for the sorts that the engine makes of its own data. It sorts by `number`
 * and then by the bytes of `key`, none of which may start another. Either cell may be empty. */
bool records_add_plain(Context *context, Records *records, uint64_t number, Cell key, Cell payload);

static inline uint64_t plain_number(const uint8_t *record) {
  return load_big64(record_body(record));
}

static inline Cell plain_payload(const uint8_t *record) {
  const uint8_t *payload = record_body(record) + record_sort_size(record);
  return text_cell(payload, (size_t)(record + record_size(record) - payload));
}

void records_clear(Records *records);
void records_free(Context *context, Records *records);
