/* A task of the merge has a page of each run at least, so pages are a small part of a task. */
#include "sort/pages.h"

#include "record/tuple_storage.h"

void write_page_header(uint8_t *header, size_t size, const TupleScheme *scheme) {
  store32(header, (uint32_t)size);
  header[sizeof(uint32_t)] = scheme ? (uint8_t)(scheme->generation + 1) : 0;
}

Page read_page(const uint8_t *header, const TupleScheme *widest) {
  unsigned form = header[sizeof(uint32_t)];
  const TupleScheme *scheme = form ? widest : NULL;
  while (scheme && scheme->generation >= form) scheme = scheme->narrower;
  return (Page){header + PAGE_HEADER, header + page_size_at(header), scheme};
}

const uint8_t *last_row_of(Page page) {
  if (page.scheme) return page.end - page.scheme->stored_size;
  const uint8_t *record = page.start;
  while (record + record_size(record) < page.end) record += record_size(record);
  return record;
}

/* These are small enough to search record by record. */
static bool add_record_pages(Context *context, Buffer *pages, const SortTask *task) {
  size_t full = lesser(task_size(context) / 64, 512), entry_count = task_row_count(task);
  const Entry *entries = ITEMS(task->entries, Entry);
  for (size_t i = 0; i < entry_count;) {
    size_t header = pages->size;
    if (!buffer_push(context, pages, PAGE_HEADER)) return false;
    do {
      const uint8_t *record = entries[i++].record;
      size_t size = record_size(record);
      if (!buffer_reserve(context, pages, size)) return false;
      buffer_end_at(pages, copy_short(buffer_end(pages), record, size));
    } while (i < entry_count && pages->size - header < full);
    write_page_header(pages->bytes + header, pages->size - header - PAGE_HEADER, NULL);
  }
  return true;
}

static bool add_tuple_pages(Context *context, Buffer *pages, const SortTask *task) {
  const TupleScheme *scheme = task->scheme;
  size_t full = lesser(task_size(context) / 64, 2048) / scheme->record_size + 1;
  for (size_t first = 0; first < task_row_count(task); first += full) {
    size_t tuple_count = lesser(task_row_count(task) - first, full);
    size_t size = tuple_count * scheme->stored_size;
    uint8_t *header = buffer_push(context, pages, PAGE_HEADER + size);
    if (!header) return false;
    write_page_header(header, size, scheme);
    store_tuples(scheme, header + PAGE_HEADER, task_tuple(task, first), tuple_count);
  }
  return true;
}

bool pages_from_task(Context *context, Buffer *pages, const SortTask *task) {
  pages->size = 0;
  return (task->scheme ? add_tuple_pages : add_record_pages)(context, pages, task);
}
