/* Writes pages, and reads runs side by side in slices that end at one sort key. */
#include "sort/runs.h"

#include "base/sizes.h"

enum { PAGE_HEADER = sizeof(uint32_t) };

typedef struct {
  uint64_t offset, end; /* what is still in the file */
  Buffer window;        /* read ahead */
  size_t at;            /* the first page in the window that is not taken */
  size_t offered;       /* the end of the pages that the next task may take from */
} RunReader;

/* Small enough to search record by record. */
static size_t page_size(const Context *context) { return lesser(task_size(context) / 64, 512); }

bool pages_from_entries(Context *context, Buffer *pages, const Entry *entries, size_t entry_count) {
  size_t full = page_size(context);
  pages->size = 0;
  for (size_t i = 0; i < entry_count;) {
    size_t header = pages->size;
    if (!buffer_push(context, pages, PAGE_HEADER)) return false;
    do {
      const uint8_t *record = entries[i++].record;
      size_t size = record_size(record);
      if (!buffer_reserve(context, pages, size)) return false;
      buffer_end_at(pages, copy_short(buffer_end(pages), record, size));
    } while (i < entry_count && pages->size - header < full);
    store32(pages->bytes + header, (uint32_t)(pages->size - header - PAGE_HEADER));
  }
  return true;
}

bool merge_open(Context *context, Merge *merge, const Spool *file, const Run *runs,
                size_t run_count) {
  merge->file = file;
  RunReader *readers = buffer_push(context, &merge->readers, run_count * sizeof *readers);
  for (size_t i = 0; readers && i < run_count; i++)
    readers[i] = (RunReader){.offset = runs[i].start, .end = runs[i].end};
  return readers != NULL;
}

static Slice page_at(const RunReader *reader, size_t offset) {
  const uint8_t *start = reader->window.bytes + offset + PAGE_HEADER;
  return (Slice){start, start + load32(start - PAGE_HEADER)};
}

/* Makes the window hold `size` bytes from `at`, or all that is left. */
static bool read_ahead(Context *context, const Merge *merge, RunReader *reader, size_t size) {
  size_t held = reader->window.size - reader->at;
  if (held >= size || reader->offset == reader->end) return true;
  size_t usual = lesser(side_share(context) / ITEM_COUNT(merge->readers, RunReader), 128 * KB);
  size_t wanted = lesser(greater(size, usual) - held, reader->end - reader->offset);
  if (held) memmove(reader->window.bytes, reader->window.bytes + reader->at, held);
  reader->window.size = held;
  reader->at = 0;
  uint8_t *to = buffer_push(context, &reader->window, wanted);
  reader->offset += wanted;
  return to && spool_read(context, merge->file, reader->offset - wanted, to, wanted);
}

/* Offers about `share` bytes of whole pages. `*last` is their last record, unless the run ends
 * there. */
static bool offer_pages(Context *context, const Merge *merge, RunReader *reader, size_t share,
                        const uint8_t **last) {
  *last = NULL;
  if (!read_ahead(context, merge, reader, share + PAGE_HEADER)) return false;
  reader->offered = reader->at;
  if (reader->at == reader->window.size) return true;
  if (!read_ahead(context, merge, reader, PAGE_HEADER + load32(reader->window.bytes + reader->at)))
    return false;
  const uint8_t *bytes = reader->window.bytes;
  size_t limit = lesser(reader->at + share, reader->window.size);
  Slice page = page_at(reader, reader->at);
  while ((size_t)(page.end - bytes) + PAGE_HEADER <= limit &&
         (size_t)(page.end - bytes) + PAGE_HEADER + load32(page.end) <= limit)
    page = page_at(reader, (size_t)(page.end - bytes));
  reader->offered = (size_t)(page.end - bytes);
  if (reader->offered == reader->window.size && reader->offset == reader->end) return true;
  for (const uint8_t *record = page.start; record < page.end; record += record_size(record))
    *last = record;
  return true;
}

/* Where a task ends. Records that tie with it are taken only from its own run and earlier ones,
 * because its run may hold more ties, which must come before those of any later run. */
typedef struct {
  const uint8_t *key; /* NULL to take all */
  size_t size;
  bool takes_ties;
} Ceiling;

static bool is_under(const Ceiling *ceiling, const uint8_t *record) {
  if (!ceiling->key) return true;
  int order = compare_keys(ceiling->key, record_sort_key(record), ceiling->size);
  return order > 0 || (order == 0 && ceiling->takes_ties);
}

static bool take_under(Context *context, RunReader *reader, const Ceiling *ceiling,
                       Buffer *copies) {
  while (reader->at < reader->offered) {
    Slice page = page_at(reader, reader->at);
    size_t next = (size_t)(page.end - reader->window.bytes);
    const uint8_t *cut = page.start;
    if (next < reader->offered && is_under(ceiling, page.end + PAGE_HEADER)) cut = page.end;
    while (cut < page.end && is_under(ceiling, cut)) cut += record_size(cut);
    if (!buffer_append(context, copies, page.start, (size_t)(cut - page.start))) return false;
    reader->at = next;
    if (cut < page.end) { /* the rest becomes a page, with its header over what was taken */
      reader->at = (size_t)(cut - reader->window.bytes) - PAGE_HEADER;
      store32(reader->window.bytes + reader->at, (uint32_t)(page.end - cut));
      break;
    }
  }
  return true;
}

/* Moves the floor up to the ceiling, and finds how many bytes the two share. */
static bool raise_floor(Context *context, Merge *merge, const uint8_t *record, size_t *shared) {
  size_t size = record_sort_size(record);
  *shared = merge->floor.size
                ? shared_prefix(merge->floor.bytes, record_sort_key(record), merge->floor.size)
                : 0;
  merge->floor.size = 0;
  return buffer_append(context, &merge->floor, record_sort_key(record), size);
}

bool merge_claim(Context *context, Merge *merge, SortTask *task) {
  RunReader *readers = ITEMS(merge->readers, RunReader);
  size_t run_count = ITEM_COUNT(merge->readers, RunReader), lowest_run = 0;
  const uint8_t *lowest = NULL, *last;
  for (size_t i = 0; i < run_count; i++) {
    if (!offer_pages(context, merge, &readers[i], task_size(context) / 3 / run_count, &last))
      return false;
    if (!last || (lowest && compare_records(last, lowest) >= 0)) continue;
    lowest = last;
    lowest_run = i;
  }
  task->shared = task->slices.size = task->copies.size = 0;
  if (lowest && !raise_floor(context, merge, lowest, &task->shared)) return false;
  for (size_t i = 0; i < run_count; i++) {
    Ceiling ceiling = {lowest ? merge->floor.bytes : NULL, merge->floor.size, i <= lowest_run};
    if (!take_under(context, &readers[i], &ceiling, &task->copies)) return false;
  }
  if (!task->copies.size) return false;
  return task_add_slice(context, task, (Slice){task->copies.bytes, buffer_end(&task->copies)});
}

void merge_free(Context *context, Merge *merge) {
  for (size_t i = 0; i < ITEM_COUNT(merge->readers, RunReader); i++)
    buffer_free(context, &ITEMS(merge->readers, RunReader)[i].window);
  buffer_free(context, &merge->readers);
  buffer_free(context, &merge->floor);
}
