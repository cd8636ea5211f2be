/* Picks the sample. The steps are random so that no pattern in the input can hide from it. */
#include "sort/records.h"

#include "base/os.h"

bool records_mark(Context *context, Records *records) {
  if (!records->random) records->random = os_random_seed();
  records->random = records->random * 6364136223846793005U + 1442695040888963407U;
  size_t stride = mark_stride(context);
  records->until_mark = (ptrdiff_t)(stride / 2 + ((records->random >> 32) * stride >> 32));
  return buffer_append(context, &records->marks, &records->bytes.size, sizeof(size_t));
}

void records_clear(Records *records) {
  records->bytes.size = records->marks.size = records->count = 0;
  records->has_unlisted = false;
}

void records_free(Context *context, Records *records) {
  buffer_free(context, &records->bytes);
  buffer_free(context, &records->marks);
}
